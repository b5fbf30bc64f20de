//! Gaussian naive Bayes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::{Result, require_positive};
use crate::examples::Classes;
use crate::matrix::{Matrix, View};
use crate::simd::{softmax, vectorized};

const SAMPLES_PER_PIECE: usize = 1024;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NaiveBayes {
    /// This share of the largest variance of any feature is added to every variance.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub smoothing: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gaussians(Vec<Gaussian>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Gaussian {
    means: Vec<f64>,
    /// One over each variance.
    precisions: Vec<f64>,
    /// The logarithm of the prior times the density at the mean, but for a constant.
    peak: f64,
}

impl Default for NaiveBayes {
    fn default() -> Self {
        Self { smoothing: 1e-9 }
    }
}

impl NaiveBayes {
    pub(crate) fn check(&self) -> Result<()> {
        require_positive("smoothing", self.smoothing)
    }

    pub(crate) fn fit(&self, samples: View, classes: Classes) -> Gaussians {
        let moments = |samples: View| {
            let means = samples.means();
            (samples.variances(&means), means)
        };
        let added = self.smoothing * moments(samples).0.into_iter().fold(0.0, f64::max);
        // If nothing varies, any variance gives the priors.
        let added = if added.is_normal() { added } else { 1.0 };
        let gaussian = |(members, prior): (Vec<u32>, f64)| {
            let (variances, means) = moments(samples.select(&members).view());
            let precisions: Vec<_> = variances.iter().map(|it| 1.0 / (it + added)).collect();
            let peak = prior.ln() + 0.5 * precisions.iter().map(|it| it.ln()).sum::<f64>();
            Gaussian { means, precisions, peak }
        };
        Gaussians(classes.members().into_iter().zip(classes.priors()).map(gaussian).collect())
    }
}

impl Gaussians {
    pub fn predict(&self, samples: View, host: &dyn Host) -> Result<Vec<f64>> {
        let pieces = host.map(samples.blocks(SAMPLES_PER_PIECE), |samples| {
            let mut outputs = Matrix::zeros(samples.height(), self.0.len());
            vectorized!(for (outputs, sample) in outputs.rows_mut().zip(samples.rows()) {
                for (output, class) in outputs.iter_mut().zip(&self.0) {
                    let terms = sample.iter().zip(&class.means).zip(&class.precisions);
                    let squares: f64 = terms.map(|((x, mean), by)| (x - mean).powi(2) * by).sum();
                    *output = class.peak - 0.5 * squares;
                }
                softmax(outputs);
            });
            Ok(outputs.values)
        })?;
        Ok(pieces.concat())
    }
}
