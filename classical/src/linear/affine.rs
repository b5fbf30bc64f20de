//! What the linear models share: their centred data, and their fitted form.

use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::Result;
use crate::examples::Goal;
use crate::matrix::{Matrix, View};
use crate::simd::{dot, softmax, vectorized};

const VALUES_PER_PIECE: usize = 1 << 18;

/// Features and targets less their weighted means, with each row times the root of its weight.
/// Plain least squares on these is weighted least squares with a free intercept.
pub(crate) struct Centred {
    pub x: Matrix,
    pub y: Matrix,
    pub roots: Vec<f64>,
    x_means: Vec<f64>,
    y_means: Vec<f64>,
}

/// `weights · (x − centre) + intercepts`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Affine {
    pub(super) centre: Vec<f64>,
    /// A row for each output.
    pub(super) weights: Matrix,
    pub(super) intercepts: Vec<f64>,
    /// Whether softmax turns the sums into probabilities.
    pub(super) is_softmax: bool,
}

impl Centred {
    /// A class's target is 1 for its samples and `other` for the rest.
    pub fn new(mut x: Matrix, goal: Goal, other: f64) -> Self {
        let (mut y, weights) = (goal.columns(other), goal.sample_weights());
        let roots: Vec<_> = weights.iter().map(|weight| weight.sqrt()).collect();
        let [x_means, y_means] = [&mut x, &mut y].map(|matrix| {
            let means = matrix.view().weighted_means(&weights);
            matrix.change_columns(&means, |value, mean| value - mean);
            matrix.scale_rows(&roots);
            means
        });
        Self { x, y, roots, x_means, y_means }
    }

    pub fn with_weights(self, weights: Matrix) -> Affine {
        Affine { centre: self.x_means, weights, intercepts: self.y_means, is_softmax: false }
    }
}

impl Affine {
    pub fn predict(&self, samples: View, host: &dyn Host) -> Result<Vec<f64>> {
        let blocks = samples.blocks(VALUES_PER_PIECE.div_ceil(samples.width));
        Ok(host.map(blocks, |samples| Ok(self.outputs(samples)))?.concat())
    }

    pub fn outputs(&self, samples: View) -> Vec<f64> {
        let mut outputs = Matrix::zeros(samples.height(), self.intercepts.len());
        let centred = samples.minus(&self.centre);
        vectorized!(for (outputs, sample) in outputs.rows_mut().zip(centred.view().rows()) {
            for (at, output) in outputs.iter_mut().enumerate() {
                *output = self.intercepts[at] + dot(sample, self.weights.row(at));
            }
            if self.is_softmax {
                softmax(outputs);
            }
        });
        outputs.values
    }
}
