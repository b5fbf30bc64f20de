//! The samples and targets that a model learns from.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure, require_positive};
use crate::matrix::{Matrix, View};
use crate::simd::vectorized;

/// Squares of larger values, summed, would overflow.
const LARGEST: f64 = 1e100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    Classification,
    Regression,
}

/// Samples of any length. A row of a table is a sample of one step. All models but MiniRocket take
/// a sample's values as its features, and so need samples of one length.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub channels: usize,
    /// Sample `i` is the steps `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<usize>,
    /// Step after step, each with its `channels` values.
    pub values: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Targets {
    /// Each sample's class, as a number below `count`. Every class must have a sample.
    Classes { count: usize, index: Vec<u32> },
    /// Each sample's target in its own unit: settings such as `epsilon` and `alpha` refer to it.
    Values(Vec<f64>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Examples {
    pub inputs: Inputs,
    pub targets: Targets,
}

/// Checked targets, with what each class counts for.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    Classes(Classes<'a>),
    Values(&'a [f64]),
}

#[derive(Clone, Copy)]
pub(crate) struct Classes<'a> {
    pub index: &'a [u32],
    /// One for each class.
    pub weights: &'a [f64],
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
        })
    }
}

impl Inputs {
    /// The rows of a table, one after another.
    pub fn table(columns: usize, values: Vec<f64>) -> Self {
        Self { channels: columns, offsets: (0..=values.len() / columns.max(1)).collect(), values }
    }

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

    pub fn sample(&self, sample: usize) -> &[f64] {
        &self.values[self.offsets[sample] * self.channels..self.offsets[sample + 1] * self.channels]
    }

    pub(crate) fn check(&self) -> Result<()> {
        let end = self.offsets.last().map_or(Some(0), |end| end.checked_mul(self.channels));
        let is_ordered = self.offsets.is_sorted() && self.offsets.first().is_none_or(|&it| it == 0);
        ensure(is_ordered && end == Some(self.values.len()), || {
            "the samples' offsets do not match their values".into()
        })?;
        (0..self.len()).try_for_each(|sample| {
            let (values, number) = (self.sample(sample), sample + 1);
            ensure(!values.is_empty(), || format!("sample {number} has no values; drop it"))?;
            ensure(all_usable(values), || {
                format!(
                    "sample {number} has a value that is missing or beyond ±{LARGEST:e}; \
                     fill it in or drop the sample"
                )
            })
        })
    }

    /// A row of features for each sample. There must be a sample.
    pub(crate) fn features(&self) -> Result<View<'_>> {
        let other = (0..self.len()).map(|it| self.steps(it)).find(|&it| it != self.steps(0));
        ensure(other.is_none(), || {
            format!(
                "this model needs samples of one length, and these have {} and {} steps; \
                 add `resample`, or use `model: minirocket`",
                self.steps(0),
                other.unwrap_or_default()
            )
        })?;
        Ok(View::new(&self.values, self.steps(0) * self.channels))
    }
}

impl Targets {
    pub fn task(&self) -> Task {
        match self {
            Self::Classes { .. } => Task::Classification,
            Self::Values(_) => Task::Regression,
        }
    }

    /// The number of outputs that a model gives for each sample.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Classes { count, .. } => *count,
            Self::Values(_) => 1,
        }
    }

    pub(crate) fn goal<'a>(&'a self, samples: usize, weights: &'a [f64]) -> Result<Goal<'a>> {
        let incomplete = || format!("the {samples} samples do not have one target each");
        match self {
            Self::Values(values) => {
                ensure(values.len() == samples, incomplete)?;
                ensure(all_usable(values), || {
                    format!("a target is missing or beyond ±{LARGEST:e}; drop its sample")
                })?;
                Ok(Goal::Values(values))
            }
            Self::Classes { count, index } => {
                let are_known = index.iter().all(|&class| (class as usize) < *count);
                ensure(index.len() == samples && are_known, incomplete)?;
                ensure(*count > 1, || "classification needs two classes or more".into())?;
                ensure(weights.len() == *count, || {
                    format!("there are {} class weights for {count} classes", weights.len())
                })?;
                weights.iter().try_for_each(|&it| require_positive("class_weights", it))?;
                let classes = Classes { index, weights };
                ensure(!classes.priors().contains(&0.0), || "a class has no sample".into())?;
                Ok(Goal::Classes(classes))
            }
        }
    }
}

impl<'a> Goal<'a> {
    pub fn classes(self) -> Option<Classes<'a>> {
        match self {
            Self::Classes(classes) => Some(classes),
            Self::Values(_) => None,
        }
    }

    pub fn task(self) -> Task {
        self.classes().map_or(Task::Regression, |_| Task::Classification)
    }

    pub fn sample_weights(self) -> Vec<f64> {
        match self {
            Self::Classes(it) => it.index.iter().map(|&class| it.weights[class as usize]).collect(),
            Self::Values(values) => vec![1.0; values.len()],
        }
    }

    /// A column of values, or one for each class, with 1 for its samples and `other` for the rest.
    pub fn columns(self, other: f64) -> Matrix {
        match self {
            Self::Values(values) => View::new(values, 1).to_matrix(),
            Self::Classes(classes) => {
                let width = classes.count();
                let mut columns =
                    Matrix { values: vec![other; classes.index.len() * width], width };
                columns.rows_mut().zip(classes.index).for_each(|(row, &it)| row[it as usize] = 1.0);
                columns
            }
        }
    }
}

impl Classes<'_> {
    pub fn count(&self) -> usize {
        self.weights.len()
    }

    /// The samples of each class.
    pub fn members(&self) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.count()];
        (0..).zip(self.index).for_each(|(sample, &class)| members[class as usize].push(sample));
        members
    }

    /// Each class's share of all the weight.
    pub fn priors(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.count()];
        self.index.iter().for_each(|&class| totals[class as usize] += self.weights[class as usize]);
        let sum: f64 = totals.iter().sum();
        totals.iter().map(|total| total / sum).collect()
    }
}

fn all_usable(values: &[f64]) -> bool {
    // Without an early exit, the loop is vectorised.
    vectorized!({
        let mut usable = true;
        for value in values {
            usable &= value.abs() <= LARGEST;
        }
        usable
    })
}
