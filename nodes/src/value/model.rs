//! What a `train` node adds to its dataset: the fitted state, and a prediction for each sample.

use anyhow::{Context as _, Result};
use labsweep_data::{Label, Targets};
use labsweep_learn::Epoch;
use serde::{Deserialize, Serialize};

use super::Stored;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Predictions {
    /// The samples predicted, rising: all but the synthetic ones in `train`.
    pub samples: Vec<usize>,
    /// The classes of the training samples, in order. Empty in regression.
    pub classes: Vec<Label>,
    /// For each sample, a probability or score for each class, or one value in the target's unit.
    pub outputs: Vec<f64>,
    /// Whether the `validation` part had a say in the model.
    pub used_validation: bool,
}

impl Stored for Predictions {
    const NAME: &'static str = "predictions";
}

impl Predictions {
    /// What was predicted for one of [`samples`](Self::samples).
    pub fn of(&self, sample: usize) -> &[f64] {
        let (at, width) =
            (self.samples.partition_point(|&it| it < sample), self.classes.len().max(1));
        &self.outputs[at * width..][..width]
    }

    /// The position of the likeliest class; of equals, the first.
    pub fn class_of(&self, sample: usize) -> usize {
        likeliest(self.of(sample))
    }
}

/// The position of the highest output; of equals, the first.
pub fn likeliest(outputs: &[f64]) -> usize {
    (0..outputs.len()).fold(0, |best, at| if outputs[at] > outputs[best] { at } else { best })
}

/// How a network's training went.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct History {
    pub epochs: Vec<Epoch>,
    /// With early stopping, the epoch whose weights were kept, from 1.
    pub best_epoch: Option<u32>,
}

impl History {
    /// The mean losses of several regressions, up to the first to stop.
    pub fn mean(histories: impl Iterator<Item = Self>) -> Option<Self> {
        let all: Vec<_> = histories.map(|it| it.epochs).collect();
        let epoch = |at: usize| {
            let mean = |of: fn(&Epoch) -> Option<f64>| {
                Some(all.iter().map(|it| of(&it[at])).sum::<Option<f64>>()? / all.len() as f64)
            };
            let loss = mean(|it| Some(it.loss)).unwrap_or_default();
            Epoch { loss, validation_loss: mean(|it| it.validation_loss), ..all[0][at].clone() }
        };
        Some(Self {
            epochs: (0..all.iter().map(Vec::len).min()?).map(epoch).collect(),
            best_epoch: None,
        })
    }
}

impl Stored for History {
    const NAME: &'static str = "history";
}

/// A sample's label, which it must have to be learned from.
pub fn label<'a>(targets: &'a Targets, ids: &[String], sample: usize) -> Result<&'a Label> {
    targets.labels[sample].as_ref().with_context(|| {
        format!("`{}` has no target: give `load` a `target`, or `segment` labels", ids[sample])
    })
}

/// A label as the number that regression needs.
pub fn quantity(label: &Label) -> Result<f64> {
    label.quantity.with_context(|| {
        format!(
            "regression needs targets that are numbers in like units, and `{0}` is not: \
             write it as one, as with `relabel: {{{0}: 0}}` in `load`",
            label.text
        )
    })
}
