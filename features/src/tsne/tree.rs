//! Nested boxes around the points of the map, so that a distant crowd can act as one point.

use super::Point;
use crate::lanes::LANES;

/// A box acts as one point on those that lie further from its centre of mass than its longer side
/// over this. It is scikit-learn's `angle`.
const ANGLE: f32 = 0.5;

/// A position, and how many points it stands for.
pub(super) type Mass = (Point, f32);

#[derive(Clone, Copy, Default)]
struct Cell {
    low: Point,
    high: Point,
    centre: Point,
    /// Points nearer to the centre than the root of this must look inside.
    reach: f32,
    /// The stretch of the order that it holds.
    start: u32,
    count: u32,
    /// The cells from this one up to that one are its own.
    next: u32,
}

/// Each run of [`LANES`] points in `order` is a leaf.
pub(super) struct Tree {
    pub order: Vec<u32>,
    /// The points in that order.
    pub points: Vec<Point>,
    /// Each before its two halves.
    cells: Vec<Cell>,
    leaves: Vec<usize>,
}

/// How many of a cell's points go in its first half: whole leaves.
fn first_half(count: usize) -> usize {
    count.div_ceil(2 * LANES) * LANES
}

fn bounds(points: impl Iterator<Item = Point>) -> (Point, Point) {
    points.fold(([f32::MAX; 2], [f32::MIN; 2]), |(low, high), point| {
        ([0, 1].map(|at| low[at].min(point[at])), [0, 1].map(|at| high[at].max(point[at])))
    })
}

impl Tree {
    pub fn new(count: usize) -> Self {
        let (order, points) = ((0..count as u32).collect(), vec![[0.0; 2]; count]);
        Self { order, points, cells: Vec::new(), leaves: Vec::new() }
    }

    /// Deals the points to the leaves anew, by halving each box across its longer side.
    pub fn sort(&mut self, points: &[Point]) {
        fn halve(entries: &mut [(Point, u32)]) {
            if entries.len() > LANES {
                let (low, high) = bounds(entries.iter().map(|entry| entry.0));
                let (axis, half) =
                    (usize::from(high[1] - low[1] > high[0] - low[0]), first_half(entries.len()));
                entries.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
                let (first, second) = entries.split_at_mut(half);
                halve(first);
                halve(second);
            }
        }
        let mut entries: Vec<_> = self.order.iter().map(|&at| (points[at as usize], at)).collect();
        halve(&mut entries);
        self.order = entries.into_iter().map(|entry| entry.1).collect();
    }

    /// Fits the boxes to where the points are now. Boxes that have come to overlap cost time, but
    /// no accuracy.
    pub fn fit(&mut self, points: &[Point]) {
        self.points.iter_mut().zip(&self.order).for_each(|(own, &at)| *own = points[at as usize]);
        self.cells.clear();
        self.leaves.clear();
        self.add(0, points.len());
    }

    fn add(&mut self, start: usize, count: usize) -> Cell {
        let at = self.cells.len();
        self.cells.push(Cell::default());
        let ((low, high), sum) = if count <= LANES {
            self.leaves.push(at);
            let own = &self.points[start..][..count];
            (bounds(own.iter().copied()), [0, 1].map(|at| own.iter().map(|it| it[at]).sum::<f32>()))
        } else {
            let half = first_half(count);
            let (a, b) = (self.add(start, half), self.add(start + half, count - half));
            let sum = |at: usize| a.centre[at] * a.count as f32 + b.centre[at] * b.count as f32;
            (bounds([a.low, a.high, b.low, b.high].into_iter()), [0, 1].map(sum))
        };
        self.cells[at] = Cell {
            low,
            high,
            centre: sum.map(|sum| sum / count as f32),
            reach: ((high[0] - low[0]).max(high[1] - low[1]) / ANGLE).powi(2),
            start: start as u32,
            count: count as u32,
            next: self.cells.len() as u32,
        };
        self.cells[at]
    }

    /// All the points as a leaf sees them, its own included: the near ones singly.
    #[inline(always)]
    pub fn seen_from(&self, leaf: usize, masses: &mut Vec<Mass>) {
        let Cell { low, high, .. } = self.cells[self.leaves[leaf]];
        masses.clear();
        let mut at = 0;
        while let Some(cell) = self.cells.get(at) {
            let gap = |at: usize| {
                (low[at] - cell.centre[at]).max(cell.centre[at] - high[at]).max(0.0).powi(2)
            };
            if gap(0) + gap(1) >= cell.reach {
                masses.push((cell.centre, cell.count as f32));
                at = cell.next as usize;
                continue;
            }
            if cell.count as usize <= LANES {
                let own = &self.points[cell.start as usize..][..cell.count as usize];
                masses.extend(own.iter().map(|&point| (point, 1.0)));
            }
            at += 1;
        }
    }
}
