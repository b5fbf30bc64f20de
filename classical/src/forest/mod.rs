//! Decision trees and random forests. A tree is a forest of one, grown on all samples.

mod criterion;
mod grow;
mod ranks;
mod trees;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::criterion::{Gini, SquaredError};
use self::grow::{Limits, grow};
use self::ranks::Ranks;
pub(crate) use self::trees::Trees;
use crate::error::{Result, ensure, require, require_count};
use crate::examples::Goal;
use crate::matrix::View;
use crate::random::stream;
use crate::{Host, Task};

const MAX_TREES: usize = 100_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Forest {
    /// The number of trees.
    #[schemars(range(min = 1, max = MAX_TREES))]
    pub trees: usize,
    /// The most questions on the way to a leaf. Without it, trees grow until their leaves are pure.
    #[schemars(range(min = 1))]
    pub max_depth: Option<usize>,
    /// The fewest training samples in a leaf.
    #[schemars(range(min = 1))]
    pub min_samples_leaf: usize,
    /// How many features, drawn at random, compete for each question: a rule or a number.
    pub max_features: MaxFeatures,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tree {
    /// The most questions on the way to a leaf. Without it, the tree grows until its leaves are pure.
    #[schemars(range(min = 1))]
    pub max_depth: Option<usize>,
    /// The fewest training samples in a leaf.
    #[schemars(range(min = 1))]
    pub min_samples_leaf: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum MaxFeatures {
    Rule(FeatureRule),
    Count(#[schemars(range(min = 1))] usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FeatureRule {
    /// `sqrt` in classification, and `all` in regression.
    Auto,
    /// The square root of the number of features.
    Sqrt,
    /// Its logarithm to base 2.
    Log2,
    /// A third of the features.
    Third,
    /// Every feature.
    All,
}

impl Default for Forest {
    fn default() -> Self {
        let max_features = MaxFeatures::Rule(FeatureRule::Auto);
        Self { trees: 100, max_depth: None, min_samples_leaf: 1, max_features }
    }
}

impl Default for Tree {
    fn default() -> Self {
        Self { max_depth: None, min_samples_leaf: 1 }
    }
}

impl MaxFeatures {
    pub(crate) fn of(self, features: usize, task: Task) -> usize {
        let count = match (self, task) {
            (Self::Count(count), _) => count,
            (Self::Rule(FeatureRule::Sqrt), _)
            | (Self::Rule(FeatureRule::Auto), Task::Classification) => features.isqrt(),
            (Self::Rule(FeatureRule::Log2), _) => features.max(1).ilog2() as usize,
            (Self::Rule(FeatureRule::Third), _) => features / 3,
            (Self::Rule(FeatureRule::All | FeatureRule::Auto), _) => features,
        };
        count.max(1)
    }
}

impl Tree {
    pub(crate) fn as_forest(&self) -> Forest {
        let Self { max_depth, min_samples_leaf } = *self;
        let max_features = MaxFeatures::Rule(FeatureRule::All);
        Forest { trees: 1, max_depth, min_samples_leaf, max_features }
    }

    pub(crate) fn fit(
        &self,
        samples: View,
        goal: Goal,
        seed: u64,
        host: &dyn Host,
    ) -> Result<Trees> {
        self.as_forest().plant(samples, goal, seed, host, |_| goal.sample_weights())
    }
}

impl Forest {
    pub(crate) fn check(&self) -> Result<()> {
        require_count("trees", self.trees, MAX_TREES)?;
        require(self.max_depth != Some(0), "max_depth", 0, "at least 1")?;
        require(self.min_samples_leaf > 0, "min_samples_leaf", 0, "at least 1")?;
        require(self.max_features != MaxFeatures::Count(0), "max_features", 0, "at least 1")
    }

    pub(crate) fn fit(
        &self,
        samples: View,
        goal: Goal,
        seed: u64,
        host: &dyn Host,
    ) -> Result<Trees> {
        // As in scikit-learn, a class's weight is its samples' chance of being drawn.
        let mut running = goal.sample_weights();
        let are_equal = running.iter().all(|&weight| weight == running[0]);
        (1..running.len()).for_each(|at| running[at] += running[at - 1]);
        let count = running.len();
        self.plant(samples, goal, seed, host, |random| {
            let mut draws = vec![0.0; count];
            for _ in 0..count {
                let sample = if are_equal {
                    random.random_range(0..count)
                } else {
                    let point = random.random::<f64>() * running[count - 1];
                    running[..count - 1].partition_point(|&end| end <= point)
                };
                draws[sample] += 1.0;
            }
            draws
        })
    }

    /// Grows each tree on the samples to which `weigh` gives a weight.
    fn plant(
        &self,
        samples: View,
        goal: Goal,
        seed: u64,
        host: &dyn Host,
        weigh: impl Fn(&mut ChaCha8Rng) -> Vec<f64> + Sync,
    ) -> Result<Trees> {
        let features = self.max_features.of(samples.width, goal.task());
        ensure(features <= samples.width, || {
            format!("`max_features` is {features}, and there are only {}; lower it", samples.width)
        })?;
        let depth = self.max_depth.unwrap_or(usize::MAX);
        let limits = Limits { depth, leaf: self.min_samples_leaf, features };
        let ranks = Ranks::new(samples, host)?;
        let trees = host.map_with_progress(0..self.trees, |tree| {
            let mut random = stream(seed, tree);
            let weights = weigh(&mut random);
            match goal {
                Goal::Classes(classes) => {
                    let criterion = Gini::new(classes.count());
                    grow(&ranks, classes.index, &weights, criterion, limits, random, host)
                }
                Goal::Values(values) => {
                    grow(&ranks, values, &weights, SquaredError::default(), limits, random, host)
                }
            }
        })?;
        Ok(Trees { classes: goal.classes().map(|it| it.count()), trees })
    }
}
