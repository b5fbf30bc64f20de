//! The model that ignores its input: the score that any other must beat.

use labsweep_learn::{Examples, Targets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::Stored;

/// A model that is not a network.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Simple {
    /// Ignores the measurements, and predicts the commonest class or the mean target of `train`.
    Baseline,
}

/// What the baseline outputs for every sample.
#[derive(Serialize, Deserialize)]
pub struct Constant(pub Vec<f32>);

impl Stored for Constant {
    const NAME: &'static str = "constant";
}

impl Constant {
    /// Each class's share, or the mean target, which is zero once z-scored.
    pub fn fit(train: &Examples) -> Self {
        let Targets::Classes { count, index } = &train.targets else { return Self(vec![0.0]) };
        let mut counts = vec![0usize; *count];
        index.iter().for_each(|&class| counts[class as usize] += 1);
        Self(counts.into_iter().map(|count| count as f32 / index.len() as f32).collect())
    }
}
