//! A k-d tree: the search for few features, which skips whole boxes of samples.

use super::Nearest;
use crate::Host;
use crate::error::Result;
use crate::matrix::View;
use crate::simd::vectorized;

const LEAF: usize = 32;
const MAX_FEATURES: usize = 15;

pub(super) struct Boxes {
    features: usize,
    /// Each is followed by its lower half.
    nodes: Vec<Node>,
    /// For each leaf, a run of its samples' values for each feature. Infinity fills spare places.
    values: Vec<[f64; LEAF]>,
    samples: Vec<[u32; LEAF]>,
}

#[derive(Clone, Copy)]
enum Node {
    Leaf(usize),
    Split { feature: usize, at: f64, upper: usize },
}

/// A box still to visit, and the query's distance from it along each feature.
#[derive(Clone, Copy)]
struct Visit {
    node: usize,
    distance: f64,
    gaps: [f64; MAX_FEATURES],
}

impl Boxes {
    pub fn suit(samples: View) -> bool {
        samples.width <= MAX_FEATURES
    }

    pub fn new(samples: View, host: &dyn Host) -> Result<Self> {
        let features = samples.width;
        let mut boxes = Self { features, nodes: vec![], values: vec![], samples: vec![] };
        let mut members: Vec<_> = (0..samples.height() as u32).map(|it| (0.0, it)).collect();
        boxes.grow(samples, &mut members, host)?;
        Ok(boxes)
    }

    fn grow(&mut self, samples: View, members: &mut [(f64, u32)], host: &dyn Host) -> Result<()> {
        let value = |member: &(f64, u32), feature: usize| samples.row(member.1 as usize)[feature];
        let node = self.nodes.len();
        self.nodes.push(Node::Leaf(self.samples.len()));
        if members.len() <= LEAF {
            self.samples.push(std::array::from_fn(|at| members.get(at).map_or(0, |it| it.1)));
            self.values.extend((0..self.features).map(|feature| {
                std::array::from_fn(|at| {
                    members.get(at).map_or(f64::INFINITY, |it| value(it, feature))
                })
            }));
            return Ok(());
        }
        host.check()?;
        // The choice of feature affects only speed, so a few samples are enough to judge by.
        let spread = |feature: usize| {
            let judges = members.iter().step_by(members.len() / LEAF).map(|it| value(it, feature));
            let ends = (f64::INFINITY, f64::NEG_INFINITY);
            let (low, high) = judges.fold(ends, |(low, high), it| (low.min(it), high.max(it)));
            (high - low).to_bits()
        };
        let feature = (0..self.features).max_by_key(|&feature| spread(feature)).unwrap_or(0);
        members.iter_mut().for_each(|member| member.0 = value(member, feature));
        let half = members.len().div_ceil(LEAF) / 2 * LEAF;
        let at = members.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0)).1.0;
        let (lower, upper) = members.split_at_mut(half);
        self.grow(samples, lower, host)?;
        self.nodes[node] = Node::Split { feature, at, upper: self.nodes.len() };
        self.grow(samples, upper, host)
    }

    pub fn search(&self, queries: View, k: usize, host: &dyn Host) -> Result<Vec<Nearest>> {
        let mut visits = Vec::new();
        let nearest = |query| {
            host.check()?;
            Ok(vectorized!(self.nearest(query, k, &mut visits)))
        };
        queries.rows().map(nearest).collect()
    }

    #[inline(always)]
    fn nearest(&self, query: &[f64], k: usize, visits: &mut Vec<Visit>) -> Nearest {
        // Rounding in a box's distance must not hide a sample that ties with the furthest.
        const MARGIN: f64 = 1.0 + 1e-12;
        let mut nearest = Nearest::new(k);
        visits.push(Visit { node: 0, distance: 0.0, gaps: [0.0; MAX_FEATURES] });
        while let Some(Visit { mut node, distance, gaps }) = visits.pop() {
            let reach = nearest.reach() * MARGIN;
            if distance > reach {
                continue;
            }
            loop {
                match self.nodes[node] {
                    Node::Leaf(leaf) => break self.scan(leaf, query, &mut nearest),
                    Node::Split { feature, at, upper } => {
                        let offset = query[feature] - at;
                        let far;
                        (node, far) =
                            if offset < 0.0 { (node + 1, upper) } else { (upper, node + 1) };
                        let distance = distance + (offset * offset - gaps[feature]);
                        if distance <= reach {
                            let mut gaps = gaps;
                            gaps[feature] = offset * offset;
                            visits.push(Visit { node: far, distance, gaps });
                        }
                    }
                }
            }
        }
        nearest
    }

    #[inline(always)]
    fn scan(&self, leaf: usize, query: &[f64], nearest: &mut Nearest) {
        let mut distances = [0.0; LEAF];
        for (values, own) in self.values[leaf * self.features..].iter().zip(query) {
            for at in 0..LEAF {
                distances[at] += (values[at] - own) * (values[at] - own);
            }
        }
        let reach = nearest.reach().min(f64::MAX);
        let mut within = 0_u32;
        for (at, &distance) in distances.iter().enumerate() {
            within |= u32::from(distance <= reach) << at;
        }
        while within != 0 {
            let at = within.trailing_zeros() as usize % LEAF;
            nearest.offer(distances[at], self.samples[leaf][at]);
            within &= within - 1;
        }
    }
}
