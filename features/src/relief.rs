//! ReliefF and RReliefF, which weigh a feature by how it differs between near neighbours.
//!
//! Both are as in Robnik-Šikonja and Kononenko (2003), with the neighbours weighted equally.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::columns::{fold_columns, map_columns};
use crate::neighbours::{Cloud, Distance, nearest};
use crate::{Host, Matrix};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Relief {
    /// How many nearest samples each is compared with. In classification, so many of each class.
    #[schemars(range(min = 1, max = 10_000))]
    pub neighbors: usize,
    /// The most samples whose neighbours are looked at, evenly picked. All can be neighbours.
    #[schemars(range(min = 1))]
    pub samples: usize,
}

impl Default for Relief {
    fn default() -> Self {
        Self { neighbors: 10, samples: 5000 }
    }
}

/// A sample, one of its neighbours, and what the pair counts for.
type Pair = (usize, usize, f64);

impl Relief {
    /// ReliefF: how much more each feature differs between neighbours of unlike classes than of
    /// one class, as a share of its range.
    pub fn for_classes(
        &self,
        samples: &Matrix,
        classes: &[usize],
        host: &dyn Host,
    ) -> Result<Vec<f64>> {
        let mut members = vec![Vec::new(); classes.iter().max().map_or(0, |last| last + 1)];
        classes.iter().enumerate().for_each(|(sample, &class)| members[class].push(sample));
        let (scaled, pairs) = self.pairs(samples, host, |sample, distances| {
            let others = (classes.len() - members[classes[sample]].len()) as f64;
            let of_class = |(class, members): (usize, &Vec<usize>)| {
                let distances: Vec<_> = members.iter().map(|&it| distances[it]).collect();
                let near = nearest(&distances, self.neighbors);
                let share =
                    if class == classes[sample] { -1.0 } else { members.len() as f64 / others };
                let weight = share / near.len() as f64;
                near.into_iter().map(|at| (sample, members[at], weight)).collect::<Vec<_>>()
            };
            members.iter().enumerate().flat_map(of_class).collect()
        })?;
        differences(&scaled, &pairs, host)
    }

    /// RReliefF: how much more each feature differs between neighbours whose targets differ than
    /// between those whose targets agree.
    pub fn for_quantities(
        &self,
        samples: &Matrix,
        targets: &[f64],
        host: &dyn Host,
    ) -> Result<Vec<f64>> {
        let targets = scaled(&Matrix { width: 1, values: targets.to_vec() }).values;
        let (scaled, mut pairs) = self.pairs(samples, host, |sample, distances| {
            let near = nearest(distances, self.neighbors);
            near.iter().map(|&other| (sample, other, 1.0 / near.len() as f64)).collect()
        })?;
        let apart = |pair: &Pair| (targets[pair.0] - targets[pair.1]).abs();
        let unlike: f64 = pairs.iter().map(|pair| pair.2 * apart(pair)).sum();
        let alike: f64 = pairs.iter().map(|pair| pair.2 * (1.0 - apart(pair))).sum();
        ensure!(
            unlike > 0.0 && alike > 0.0,
            "the targets of near neighbours never differ, or never agree, so they say nothing of \
             the features: raise `neighbors`, or write `task: classification`"
        );
        for pair in &mut pairs {
            pair.2 *= apart(pair) / unlike - (1.0 - apart(pair)) / alike;
        }
        differences(&scaled, &pairs, host)
    }

    /// The samples scaled to their ranges, and the pairs that `find` makes of each that is looked
    /// at, with their weights divided by the number of those.
    fn pairs(
        &self,
        samples: &Matrix,
        host: &dyn Host,
        find: impl Fn(usize, &[f32]) -> Vec<Pair> + Sync,
    ) -> Result<(Matrix, Vec<Pair>)> {
        let (count, scaled) = (samples.height(), scaled(samples));
        ensure!(count > 1, "ranking features takes at least two samples");
        // Steps of the golden ratio cover the samples evenly, and fall in with no period of theirs.
        let picked = self.samples.min(count);
        let pick = |at: usize| {
            let (from, to) = (at * count / picked, (at + 1) * count / picked);
            from + ((at as f64 * 0.618_033_988_749_895).fract() * (to - from) as f64) as usize
        };
        let queries: Vec<_> = (0..picked).map(pick).collect();
        let found = Cloud::new(&scaled).scan(&queries, Distance::Manhattan, host, find)?;
        let shared = |(sample, other, weight): Pair| (sample, other, weight / picked as f64);
        Ok((scaled, found.into_iter().flatten().map(shared).collect()))
    }
}

/// Each column from 0 to 1. One that is constant becomes 0.
fn scaled(samples: &Matrix) -> Matrix {
    let (low, high) =
        (fold_columns(samples, f64::MAX, f64::min), fold_columns(samples, f64::MIN, f64::max));
    map_columns(samples, |at, value| {
        (value - low[at]) / (high[at] - low[at]).max(f64::MIN_POSITIVE)
    })
}

/// For each feature, the weighted sum of its differences within the pairs.
fn differences(samples: &Matrix, pairs: &[Pair], host: &dyn Host) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; samples.width];
    for &(sample, other, weight) in pairs {
        host.check()?;
        for ((sum, a), b) in sums.iter_mut().zip(samples.row(sample)).zip(samples.row(other)) {
            *sum += weight * (a - b).abs();
        }
    }
    Ok(sums)
}
