//! The scores of a whole sweep: a row per point, repeat, fold and part.

use serde::{Deserialize, Serialize};

use crate::metrics::Metric;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores {
    pub axes: Vec<Axis>,
    pub metrics: Vec<Metric>,
    pub rows: Vec<Score>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    pub kind: AxisKind,
    /// Its values, in the order in which to show them.
    pub labels: Vec<String>,
}

impl Axis {
    pub fn swept(name: &str, labels: impl IntoIterator<Item = impl ToString>) -> Axis {
        let labels = labels.into_iter().map(|label| label.to_string()).collect();
        Axis { name: name.into(), kind: AxisKind::Swept, labels }
    }
}

/// Only repeats and folds may be averaged over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AxisKind {
    Swept,
    Repeat,
    Fold,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Score {
    /// For each axis the position of its label, or `None` if this point does not use the axis.
    pub at: Vec<Option<usize>>,
    /// `None` if the point failed: one such row stands for all its parts.
    pub measured: Option<Measured>,
}

/// The scores of one model on one part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub part: String,
    pub n: usize,
    pub n_train: usize,
    /// How many groups the part holds, or `None` if its samples are independent.
    pub groups: Option<usize>,
    /// A fingerprint of the ids of the part's samples, to tell whether two scores share a split.
    pub samples: u64,
    pub leakage: bool,
    pub simulated: bool,
    /// One for each metric; `None` where it is undefined.
    pub values: Vec<Option<f64>>,
    /// A 95% interval for each metric, from resampling groups. Empty unless asked for.
    pub intervals: Vec<Option<(f64, f64)>>,
}
