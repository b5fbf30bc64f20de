//! Partial least squares by NIPALS. For classes it fits a column of ones and zeros to each (PLS-DA).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Affine, Centred};
use crate::Host;
use crate::algebra::product;
use crate::error::{Result, ensure, require_count};
use crate::examples::Goal;
use crate::matrix::{Matrix, View, unit_scales};
use crate::simd::{add_scaled, dot, squared_distance, vectorized};

const MAX_COMPONENTS: usize = 1000;
/// The power iteration ends as scikit-learn's does, so that the components are the same.
const MAX_ITERATIONS: usize = 500;
const TOLERANCE: f64 = 1e-6;
/// What is left of the data's sum of squares when only rounding error is.
const EXHAUSTED: f64 = 1e-26;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pls {
    /// The number of latent variables.
    #[schemars(range(min = 1, max = MAX_COMPONENTS))]
    pub components: usize,
    /// First divides each feature and target by its standard deviation.
    pub scale: bool,
}

impl Default for Pls {
    fn default() -> Self {
        Self { components: 2, scale: true }
    }
}

impl Pls {
    pub(crate) fn check(&self) -> Result<()> {
        require_count("components", self.components, MAX_COMPONENTS)
    }

    pub(crate) fn fit(&self, samples: View, goal: Goal, host: &dyn Host) -> Result<Affine> {
        let (components, count, features) = (self.components, samples.height(), samples.width);
        ensure(components <= count.min(features), || {
            format!(
                "`components` is {components}, and there are {count} samples and {features} \
                 features; it must be no more than either"
            )
        })?;
        let mut data = Centred::new(samples.to_matrix(), goal, 0.0);
        let [x_scales, y_scales] = [&mut data.x, &mut data.y].map(|matrix| {
            let mut squares = matrix.view().mean_squares();
            if !self.scale {
                // One scale for all changes no prediction, and keeps products within range.
                let largest = squares.iter().copied().fold(0.0, f64::max);
                squares.fill(largest);
            }
            let scales = unit_scales(&squares);
            matrix.change_columns(&scales, |value, scale| value * scale);
            scales
        });
        let mut weights = Matrix::zeros(data.y.width, features);
        let mut earlier: Vec<[Vec<f64>; 2]> = Vec::new();
        for component in 0..components {
            host.progress(component as f64 / components as f64);
            let (x, y) = (&mut data.x, &mut data.y);
            let is_spent =
                |it: &Matrix| dot(&it.values, &it.values) <= EXHAUSTED * it.values.len() as f64;
            let covariances = product(y.view().transposed(), x.view().into(), host)?;
            let Some(direction) =
                leading(covariances.view()).filter(|_| !is_spent(x) && !is_spent(y))
            else {
                break;
            };
            let scores: Vec<_> =
                x.view().rows().map(|row| vectorized!(dot(row, &direction))).collect();
            let (x_loadings, y_loadings) = (deflate(x, &scores), deflate(y, &scores));
            // The direction that gives the same scores from the features as they first were.
            let mut rotation = direction.clone();
            for [earlier, loadings] in &earlier {
                add_scaled(&mut rotation, -dot(loadings, &direction), earlier);
            }
            for ((row, loading), scale) in weights.rows_mut().zip(y_loadings).zip(&y_scales) {
                add_scaled(row, loading / scale, &rotation);
            }
            earlier.push([rotation, x_loadings]);
        }
        weights.change_columns(&x_scales, |weight, scale| weight * scale);
        Ok(data.with_weights(weights))
    }
}

/// The first right singular vector, unless the matrix is zero.
fn leading(matrix: View) -> Option<Vec<f64>> {
    let unit = |vector: &[f64]| {
        let length = dot(vector, vector).sqrt();
        length.is_normal().then(|| vector.iter().map(|value| value / length).collect::<Vec<_>>())
    };
    let mut direction = matrix.rows().find_map(unit)?;
    for _ in 1..MAX_ITERATIONS {
        let mut next = vec![0.0; matrix.width];
        matrix.rows().for_each(|row| add_scaled(&mut next, dot(row, &direction), row));
        let previous = std::mem::replace(&mut direction, unit(&next)?);
        if squared_distance(&previous, &direction) < TOLERANCE {
            break;
        }
    }
    Some(direction)
}

/// Takes from each column what the scores explain of it, and gives the columns' loadings.
fn deflate(matrix: &mut Matrix, scores: &[f64]) -> Vec<f64> {
    let (mut loadings, square) = (vec![0.0; matrix.width], dot(scores, scores));
    vectorized!({
        for (row, score) in matrix.view().rows().zip(scores) {
            add_scaled(&mut loadings, score / square, row);
        }
        for (row, score) in matrix.rows_mut().zip(scores) {
            add_scaled(row, -score, &loadings);
        }
    });
    loadings
}
