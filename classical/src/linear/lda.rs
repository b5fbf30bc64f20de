//! Linear discriminant analysis.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Affine;
use crate::Host;
use crate::algebra::{Spectrum, gram, is_wide, product};
use crate::error::{Result, ensure};
use crate::examples::Classes;
use crate::matrix::{Matrix, View, unit_scales};
use crate::simd::{add_scaled, dot};

/// Directions are dropped in which the standardised variance within classes is no more than this,
/// as in scikit-learn.
const LEAST_VARIANCE: f64 = 1e-8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lda {}

impl Lda {
    pub(crate) fn fit(&self, samples: View, classes: Classes, host: &dyn Host) -> Result<Affine> {
        let (mut means, mut within) = (Matrix::zeros(0, samples.width), samples.to_matrix());
        for members in classes.members() {
            means.values.extend(samples.select(&members).view().means());
        }
        for (row, &class) in within.rows_mut().zip(classes.index) {
            add_scaled(row, -1.0, means.row(class as usize));
        }
        let variances = within.view().mean_squares();
        ensure(variances.iter().any(|&variance| variance > 0.0), || {
            "`lda` needs samples that differ within a class, and these do not; use `model: knn`"
                .into()
        })?;
        let scales = unit_scales(&variances);
        let root = (samples.height() as f64).sqrt();
        within.change_columns(&scales, |value, scale| value * scale / root);
        let priors = classes.priors();
        let centre = means.view().weighted_means(&priors);
        let mut offsets = means.view().minus(&centre);
        offsets.change_columns(&scales, |value, scale| value * scale);

        // The covariance is `AᵀA`, and its pseudo-inverse is also `Aᵀ(AAᵀ)⁻²A`.
        let a = within.view();
        let spectrum = Spectrum::new(gram(a, host)?, host)?;
        let mut weights = if is_wide(a) {
            let projected = product(offsets.view().into(), a.transposed(), host)?;
            let solved =
                spectrum.apply(LEAST_VARIANCE, |it| it.powi(-2), projected.view(), host)?;
            product(solved.view().into(), a.into(), host)?
        } else {
            spectrum.apply(LEAST_VARIANCE, f64::recip, offsets.view(), host)?
        };
        let intercept = |at: usize| priors[at].ln() - 0.5 * dot(offsets.row(at), weights.row(at));
        let intercepts = (0..priors.len()).map(intercept).collect();
        weights.change_columns(&scales, |weight, scale| weight * scale);
        Ok(Affine { centre, weights, intercepts, is_softmax: true })
    }
}
