//! The gradient of t-SNE: neighbours attract each other, and all points repel each other.

use std::ops::Range;

use anyhow::Result;

use super::Point;
use super::affinity::Affinities;
use super::tree::{Mass, Tree};
use crate::Host;
use crate::lanes::{LANES, Lanes, lanes, vectorized};

/// The leaves in a piece of work.
const PIECE: usize = 32;
/// The iterations for which points stay in their leaves.
const SORT_EVERY: usize = 8;

/// What acts on one point.
#[derive(Clone, Copy, Default)]
struct Acting {
    pull: Point,
    push: Point,
    /// The sum of 1 / (1 + distance²) over all points, itself included.
    closeness: f32,
}

pub(super) struct Forces {
    /// Each sample's neighbours and their affinities, padded with affinities of zero.
    links: Vec<Vec<([u32; LANES], Lanes)>>,
    tree: Tree,
    calls: usize,
}

impl Forces {
    pub fn new(affinities: &Affinities, points: &[Point]) -> Self {
        let padded = |run: &[(u32, f32)]| {
            let entry = |lane: usize| run.get(lane).copied().unwrap_or_default();
            (std::array::from_fn(|lane| entry(lane).0), lanes(|lane| entry(lane).1))
        };
        let links = affinities.0.iter().map(|row| row.chunks(LANES).map(padded).collect());
        Self { links: links.collect(), tree: Tree::new(points.len()), calls: 0 }
    }

    pub fn gradient(
        &mut self,
        points: &[Point],
        exaggeration: f32,
        host: &dyn Host,
    ) -> Result<Vec<Point>> {
        let acting = self.acting(points, host)?;
        let (pull, push) = (4.0 * exaggeration, (4.0 / total(&acting)) as f32);
        let mut gradient = vec![[0.0; 2]; points.len()];
        for (&sample, it) in self.tree.order.iter().zip(&acting) {
            gradient[sample as usize] = [0, 1].map(|at| pull * it.pull[at] - push * it.push[at]);
        }
        Ok(gradient)
    }

    /// The closeness of all pairs together.
    pub fn total(&mut self, points: &[Point], host: &dyn Host) -> Result<f64> {
        Ok(total(&self.acting(points, host)?))
    }

    /// For each point in the tree's order.
    fn acting(&mut self, points: &[Point], host: &dyn Host) -> Result<Vec<Acting>> {
        if self.calls.is_multiple_of(SORT_EVERY) {
            self.tree.sort(points);
        }
        self.calls += 1;
        self.tree.fit(points);
        let leaves = points.len().div_ceil(LANES);
        let pieces = host.map((0..leaves).step_by(PIECE), |first| {
            Ok(vectorized(
                #[inline(always)]
                || self.on_leaves(first..leaves.min(first + PIECE), points),
            ))
        })?;
        Ok(pieces.concat())
    }

    #[inline(always)]
    fn on_leaves(&self, leaves: Range<usize>, points: &[Point]) -> Vec<Acting> {
        let (mut acting, mut masses) = (Vec::with_capacity(leaves.len() * LANES), Vec::new());
        for leaf in leaves {
            let members = leaf * LANES..points.len().min((leaf + 1) * LANES);
            let own = &self.tree.points[members.clone()];
            self.tree.seen_from(leaf, &mut masses);
            let [x, y, closeness] = repel(own, &masses);
            for (lane, &sample) in self.tree.order[members].iter().enumerate() {
                let pull = attract(own[lane], &self.links[sample as usize], points);
                acting.push(Acting { pull, push: [x[lane], y[lane]], closeness: closeness[lane] });
            }
        }
        acting
    }
}

fn total(acting: &[Acting]) -> f64 {
    acting.iter().map(|it| f64::from(it.closeness) - 1.0).sum::<f64>().max(f64::EPSILON)
}

/// The push along x and y on each of a leaf's points, and its closeness.
#[inline(always)]
fn repel(own: &[Point], masses: &[Mass]) -> [Lanes; 3] {
    let [x, y] = [0, 1].map(|at| lanes(|lane| own[lane.min(own.len() - 1)][at]));
    let [mut along_x, mut along_y, mut sum] = [[0.0; LANES]; 3];
    for &([a, b], mass) in masses {
        for lane in 0..LANES {
            let (dx, dy) = (x[lane] - a, y[lane] - b);
            let closeness = 1.0 / dx.mul_add(dx, dy.mul_add(dy, 1.0));
            let weight = mass * closeness;
            sum[lane] += weight;
            along_x[lane] = (weight * closeness).mul_add(dx, along_x[lane]);
            along_y[lane] = (weight * closeness).mul_add(dy, along_y[lane]);
        }
    }
    [along_x, along_y, sum]
}

#[inline(always)]
fn attract([x, y]: Point, links: &[([u32; LANES], Lanes)], points: &[Point]) -> Point {
    let [mut along_x, mut along_y] = [[0.0; LANES]; 2];
    for (others, affinities) in links {
        let mut theirs = [[0.0; 2]; LANES];
        theirs.iter_mut().zip(others).for_each(|(point, &at)| *point = points[at as usize]);
        for lane in 0..LANES {
            let (dx, dy) = (x - theirs[lane][0], y - theirs[lane][1]);
            let weight = affinities[lane] / dx.mul_add(dx, dy.mul_add(dy, 1.0));
            along_x[lane] = weight.mul_add(dx, along_x[lane]);
            along_y[lane] = weight.mul_add(dy, along_y[lane]);
        }
    }
    [along_x.iter().sum(), along_y.iter().sum()]
}
