//! The samples and targets that a network learns from.

use serde::{Deserialize, Serialize};

use crate::Error;

/// Samples of any length. A row of a table is a sample of one step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub channels: usize,
    /// Sample `i` is the steps `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<usize>,
    /// Step after step, each with its `channels` values.
    pub values: Vec<f32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Targets {
    /// Each sample's class, as a number below `count`.
    Classes { count: usize, index: Vec<u32> },
    /// `width` values for each sample.
    Values { width: usize, values: Vec<f32> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Examples {
    pub inputs: Inputs,
    pub targets: Targets,
}

impl Inputs {
    /// The number of samples.
    pub fn len(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn steps(&self, sample: usize) -> usize {
        self.offsets[sample + 1] - self.offsets[sample]
    }

    pub fn sample(&self, sample: usize) -> &[f32] {
        &self.values[self.offsets[sample] * self.channels..self.offsets[sample + 1] * self.channels]
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let end = self.offsets.last().map_or(Some(0), |end| end.checked_mul(self.channels));
        if !self.offsets.is_sorted() || end != Some(self.values.len()) {
            return Err(Error::Data("the samples' offsets do not match their values".into()));
        }
        for sample in 0..self.len() {
            let fault = match self.sample(sample) {
                [] => "has no values; drop it before training",
                values if all_finite(values) => continue,
                _ => "has a missing or infinite value; fill it in or drop the sample",
            };
            return Err(Error::Data(format!("sample {} {fault}", sample + 1)));
        }
        Ok(())
    }
}

impl Targets {
    /// The number of outputs that a network needs for them.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Classes { count, .. } => *count,
            Self::Values { width, .. } => *width,
        }
    }

    pub(crate) fn select(&self, samples: &[usize]) -> Self {
        match *self {
            Self::Classes { count, ref index } => Self::Classes {
                count,
                index: samples.iter().map(|&sample| index[sample]).collect(),
            },
            Self::Values { width, ref values } => {
                let selected = samples.iter().flat_map(|sample| &values[sample * width..][..width]);
                Self::Values { width, values: selected.copied().collect() }
            }
        }
    }

    pub(crate) fn are_classes(&self) -> bool {
        matches!(self, Self::Classes { .. })
    }

    pub(crate) fn check(&self, samples: usize) -> Result<(), Error> {
        let (complete, faulty) = match self {
            Self::Classes { count, index } => {
                (index.len() == samples, index.iter().position(|&class| class as usize >= *count))
            }
            Self::Values { width, values } => (
                *width > 0 && samples.checked_mul(*width) == Some(values.len()),
                values.chunks((*width).max(1)).position(|target| !all_finite(target)),
            ),
        };
        match faulty {
            _ if !complete => {
                Err(Error::Data(format!("the {samples} samples do not have one target each")))
            }
            Some(sample) => Err(Error::Data(format!(
                "sample {} has a missing, infinite or unknown target; correct it or drop the sample",
                sample + 1
            ))),
            None => Ok(()),
        }
    }
}

pub(crate) fn all_finite(values: &[f32]) -> bool {
    // Without an early exit, the loop is vectorised.
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}
