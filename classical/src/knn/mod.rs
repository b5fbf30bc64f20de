//! Nearest neighbours. Both searches are exact, and of equally near samples they take the earlier.

mod boxes;
mod sieve;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::boxes::Boxes;
use self::sieve::Sieve;
use crate::Host;
use crate::error::{Result, ensure, require_count};
use crate::examples::Goal;
use crate::matrix::{Matrix, View};

const MAX_K: usize = 10_000;
const QUERIES_PER_PIECE: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Knn {
    /// The number of neighbours, by Euclidean distance.
    #[schemars(range(min = 1, max = MAX_K))]
    pub k: usize,
    /// How much each neighbour counts.
    pub weights: Votes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Votes {
    /// All count equally.
    Uniform,
    /// Each counts by the inverse of its distance.
    Distance,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    k: usize,
    votes: Votes,
    samples: Matrix,
    answers: Answers,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Answers {
    Classes { index: Vec<u32>, weights: Vec<f64> },
    Values(Vec<f64>),
}

/// The `k` nearest so far, nearest first, as squared distance and sample.
struct Nearest {
    k: usize,
    found: Vec<(f64, u32)>,
}

impl Default for Knn {
    fn default() -> Self {
        Self { k: 5, weights: Votes::Uniform }
    }
}

impl Knn {
    pub(crate) fn check(&self) -> Result<()> {
        require_count("k", self.k, MAX_K)
    }

    pub(crate) fn fit(&self, samples: View, goal: Goal) -> Result<Memory> {
        let (k, count) = (self.k, samples.height());
        ensure(k <= count, || format!("`k` is {k}, and there are only {count} samples; lower it"))?;
        let answers = match goal {
            Goal::Classes(it) => {
                Answers::Classes { index: it.index.to_vec(), weights: it.weights.to_vec() }
            }
            Goal::Values(values) => Answers::Values(values.to_vec()),
        };
        Ok(Memory { k, votes: self.weights, samples: samples.to_matrix(), answers })
    }
}

impl Memory {
    pub fn predict(&self, queries: View, host: &dyn Host) -> Result<Vec<f64>> {
        let samples = self.samples.view();
        if Boxes::suit(samples) {
            let boxes = Boxes::new(samples, host)?;
            self.answer(queries, host, |queries| boxes.search(queries, self.k, host))
        } else {
            let sieve = Sieve::new(samples);
            self.answer(queries, host, |queries| sieve.search(queries, self.k, host))
        }
    }

    fn answer(
        &self,
        queries: View,
        host: &dyn Host,
        search: impl Fn(View) -> Result<Vec<Nearest>> + Sync,
    ) -> Result<Vec<f64>> {
        let pieces = host.map_with_progress(queries.blocks(QUERIES_PER_PIECE), |queries| {
            let mut outputs = Vec::new();
            search(queries)?.iter().for_each(|nearest| self.vote(&nearest.found, &mut outputs));
            Ok(outputs)
        })?;
        Ok(pieces.concat())
    }

    fn vote(&self, neighbours: &[(f64, u32)], outputs: &mut Vec<f64>) {
        let least = neighbours[0].0;
        let votes = neighbours.iter().map(|&(distance, sample)| {
            let vote = match self.votes {
                // Samples at no distance share the whole vote.
                Votes::Distance if distance > least => (least / distance).sqrt(),
                _ => 1.0,
            };
            (vote, sample as usize)
        });
        let (start, mut total) = (outputs.len(), 0.0);
        match &self.answers {
            Answers::Classes { index, weights } => {
                outputs.resize(start + weights.len(), 0.0);
                for (vote, sample) in votes {
                    let class = index[sample] as usize;
                    outputs[start + class] += vote * weights[class];
                    total += vote * weights[class];
                }
            }
            Answers::Values(values) => {
                outputs.push(0.0);
                for (vote, sample) in votes {
                    outputs[start] += vote * values[sample];
                    total += vote;
                }
            }
        }
        outputs[start..].iter_mut().for_each(|output| *output /= total);
    }
}

impl Nearest {
    fn new(k: usize) -> Self {
        Self { k, found: Vec::with_capacity(k) }
    }

    /// No sample that is further than this can be among the nearest.
    #[inline(always)]
    fn reach(&self) -> f64 {
        self.found.get(self.k - 1).map_or(f64::INFINITY, |furthest| furthest.0)
    }

    #[inline(always)]
    fn offer(&mut self, distance: f64, sample: u32) {
        let new = (distance, sample);
        if self.found.len() < self.k {
            self.found.push(new);
        } else if new >= self.found[self.k - 1] {
            return;
        }
        let mut at = self.found.len() - 1;
        while at > 0 && new < self.found[at - 1] {
            self.found[at] = self.found[at - 1];
            at -= 1;
        }
        self.found[at] = new;
    }
}
