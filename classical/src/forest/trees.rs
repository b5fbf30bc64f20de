//! Grown trees, and their predictions.

use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::Result;
use crate::matrix::View;

/// Many, so that a tree is used often once it is in the cache.
const SAMPLES_PER_PIECE: usize = 4096;
/// Samples that descend side by side, so that their waits for memory overlap.
const ABREAST: usize = 16;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trees {
    pub(super) classes: Option<usize>,
    pub(super) trees: Vec<Grown>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Grown {
    pub nodes: Vec<Node>,
    /// Each class's share, for each leaf that has several.
    pub shares: Vec<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    /// The threshold, above which a sample goes right. In a leaf it is the prediction: a quantity,
    /// a class, or the number of classes plus where the leaf's `shares` start.
    pub value: f64,
    pub feature: u32,
    /// The left child, which the right one follows. It is 0 in a leaf.
    pub left: u32,
}

impl Trees {
    pub fn predict(&self, samples: View, host: &dyn Host) -> Result<Vec<f64>> {
        let width = self.classes.unwrap_or(1);
        let pieces = host.map_with_progress(samples.blocks(SAMPLES_PER_PIECE), |samples| {
            let mut sums = vec![0.0; samples.height() * width];
            for tree in &self.trees {
                host.check()?;
                for (samples, sums) in samples.blocks(ABREAST).zip(sums.chunks_mut(ABREAST * width))
                {
                    for (leaf, sums) in tree.leaves(samples).into_iter().zip(sums.chunks_mut(width))
                    {
                        tree.add(leaf, self.classes, sums);
                    }
                }
            }
            sums.iter_mut().for_each(|sum| *sum /= self.trees.len() as f64);
            Ok(sums)
        })?;
        Ok(pieces.concat())
    }
}

impl Grown {
    fn leaves(&self, samples: View) -> [u32; ABREAST] {
        let mut places = [0; ABREAST];
        loop {
            let mut descending = 0;
            for (place, sample) in places.iter_mut().zip(samples.rows()) {
                let Node { value, feature, left } = self.nodes[*place as usize];
                let child = left + u32::from(sample[feature as usize] > value);
                *place = std::hint::select_unpredictable(left == 0, *place, child);
                descending |= left;
            }
            if descending == 0 {
                return places;
            }
        }
    }

    fn add(&self, leaf: u32, classes: Option<usize>, sums: &mut [f64]) {
        let answer = self.nodes[leaf as usize].value;
        match classes.map(|classes| (answer as usize).checked_sub(classes)) {
            None => sums[0] += answer,
            Some(None) => sums[answer as usize] += 1.0,
            Some(Some(start)) => {
                sums.iter_mut().zip(&self.shares[start..]).for_each(|(sum, share)| *sum += share);
            }
        }
    }
}
