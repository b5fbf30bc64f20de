//! Linking beads that touch into chains.

use petgraph::unionfind::UnionFind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Bead;
use crate::beads::Squares;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Linking {
    /// The widest gap between two beads of a chain, in radii.
    #[schemars(range(min = -1, max = 20))]
    pub gap: f64,
    /// The sharpest turn of a chain at a bead, in degrees. With 180, all beads that touch are linked.
    #[schemars(range(min = 0, max = 180))]
    pub bend: f64,
}

impl Default for Linking {
    fn default() -> Self {
        Self { gap: 0.25, bend: 45.0 }
    }
}

impl Linking {
    /// The links, and the number of each bead's chain. The shortest links are made first.
    pub fn link(self, beads: &[Bead]) -> (Vec<[usize; 2]>, Vec<usize>) {
        let reach = 2.0 + self.gap as f32;
        let (mut squares, mut near) = (Squares::new(beads, reach), Vec::new());
        for (at, &bead) in beads.iter().enumerate() {
            let distances =
                squares.around(bead).map(|other| (bead.distance(beads[other]), other, at));
            near.extend(
                distances.filter(|it| it.0 < reach * bead.radius.midpoint(beads[it.1].radius)),
            );
            squares.add(bead, at);
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0));

        let heading = |from: usize, to: usize| {
            (beads[to].y - beads[from].y).atan2(beads[to].x - beads[from].x)
        };
        let straightest = self.bend.to_radians().cos() as f32;
        let (mut links, mut chains) = (Vec::new(), UnionFind::new(beads.len()));
        let mut neighbours = vec![Vec::new(); beads.len()];
        for (_, a, b) in near {
            let goes_on = |at: usize, to: usize| {
                neighbours[at]
                    .iter()
                    .all(|&from| (heading(at, to) - heading(from, at)).cos() >= straightest)
            };
            if goes_on(a, b) && goes_on(b, a) && chains.union(a, b) {
                neighbours[a].push(b);
                neighbours[b].push(a);
                links.push([a, b]);
            }
        }
        // Chains are numbered from 0, in the order of their first beads.
        let (mut numbers, mut count) = (vec![None; beads.len()], 0..);
        let number =
            |root: usize| *numbers[root].get_or_insert_with(|| count.next().unwrap_or_default());
        (links, chains.into_labeling().into_iter().map(number).collect())
    }
}
