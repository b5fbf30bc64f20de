//! Logistic regression: multinomial, or with one row of weights for two classes.

use super::Affine;
use super::descent::minimise;
use crate::Host;
use crate::error::Result;
use crate::examples::{Classes, Goal};
use crate::matrix::{Matrix, View, unit_scales};
use crate::simd::{add_scaled, dot, softmax, vectorized};

const VALUES_PER_PIECE: usize = 1 << 18;

/// Minimises `c Σ loss + ½‖w‖²`, where intercepts are free.
pub(super) fn logistic(
    samples: View,
    classes: Classes,
    c: f64,
    notes: &mut Vec<String>,
    host: &dyn Host,
) -> Result<Affine> {
    let (features, count) = (samples.width, classes.count());
    let total: f64 = Goal::Classes(classes).sample_weights().iter().sum();
    let penalty = 1.0 / (c * total);
    // The search runs on centred and scaled features, so their units do not slow it down. The
    // penalty is scaled to match, and the minimum is the same.
    let centre = samples.means();
    let mut x = samples.minus(&centre);
    let scales =
        unit_scales(&x.view().mean_squares().iter().map(|it| it + penalty).collect::<Vec<_>>());
    x.change_columns(&scales, |value, scale| value * scale);

    // A point has a row for each free class: its weights, then its intercept.
    let (free, width) = (if count == 2 { 1 } else { count }, features + 1);
    let height = VALUES_PER_PIECE.div_ceil(features).max(256);
    let (point, converged) = minimise(free * width, |point| {
        let blocks = x.view().blocks(height).zip(classes.index.chunks(height));
        let pieces = host.map(blocks, |(x, index)| {
            Ok(vectorized!(loss(View::new(point, width), x, Classes { index, ..classes })))
        })?;
        let (mut value, mut gradient) = (0.0, vec![0.0; point.len()]);
        for (loss, slopes) in pieces {
            value += loss / total;
            add_scaled(&mut gradient, 1.0 / total, &slopes.values);
        }
        for (slopes, weights) in gradient.chunks_mut(width).zip(point.chunks(width)) {
            for ((slope, weight), scale) in slopes.iter_mut().zip(weights).zip(&scales) {
                value += 0.5 * penalty * (weight * scale).powi(2);
                *slope += penalty * weight * scale * scale;
            }
        }
        Ok((value, gradient))
    })?;
    if !converged {
        notes.push(
            "the logistic model stopped before it converged; add `normalize`, or lower `c`".into(),
        );
    }
    let (mut weights, mut intercepts) =
        (Matrix::zeros(count - free, features), vec![0.0; count - free]);
    for row in point.chunks(width) {
        weights.values.extend(row.iter().zip(&scales).map(|(weight, scale)| weight * scale));
        intercepts.push(row[features]);
    }
    Ok(Affine { centre, weights, intercepts, is_softmax: true })
}

/// The summed cross-entropy and its gradient.
#[inline(always)]
fn loss(point: View, x: View, classes: Classes) -> (f64, Matrix) {
    let (mut loss, mut gradient) = (0.0, Matrix::zeros(point.height(), point.width));
    let (mut scores, fixed) = (vec![0.0; classes.count()], classes.count() - point.height());
    for (sample, &class) in x.rows().zip(classes.index) {
        scores[0] = 0.0;
        for (score, row) in scores[fixed..].iter_mut().zip(point.rows()) {
            *score = dot(sample, row) + row[x.width];
        }
        let (own, weight) = (scores[class as usize], classes.weights[class as usize]);
        loss += weight * (softmax(&mut scores) - own);
        scores[class as usize] -= 1.0;
        for (error, row) in scores[fixed..].iter().zip(gradient.rows_mut()) {
            add_scaled(row, weight * error, sample);
            row[x.width] += weight * error;
        }
    }
    (loss, gradient)
}
