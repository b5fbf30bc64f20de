//! The lasso, by coordinate descent.

use super::{Affine, Centred};
use crate::Host;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::simd::{add_scaled, dot, vectorized};

/// The duality gap, as a share of `‖y‖²`, that is aimed at, and the one that scikit-learn accepts.
const AIM: f64 = 1e-10;
const ACCEPTABLE: f64 = 1e-4;
const ROUNDS: usize = 1000;
/// In a round, one pass over all features is followed by this many over those in use.
const PASSES_OVER_USED: usize = 10;

struct Descent {
    columns: Matrix,
    squares: Vec<f64>,
    penalty: f64,
    weights: Vec<f64>,
    residuals: Vec<f64>,
}

/// Minimises `‖y − Xw‖² / 2n + α‖w‖₁`.
pub(super) fn lasso(
    data: Centred,
    alpha: f64,
    notes: &mut Vec<String>,
    host: &dyn Host,
) -> Result<Affine> {
    let (columns, y, width) = (data.x.view().to_transposed(), &data.y.values, data.x.width);
    let mut descent = Descent {
        squares: columns.view().rows().map(|column| dot(column, column)).collect(),
        columns,
        penalty: alpha * y.len() as f64,
        weights: vec![0.0; width],
        residuals: y.clone(),
    };
    let (all, size): (Vec<_>, _) = ((0..width).collect(), dot(y, y));
    for round in 0..ROUNDS {
        if descent.gap(y) <= AIM * size {
            break;
        }
        host.progress(round as f64 / ROUNDS as f64);
        descent.pass(&all, host)?;
        let used: Vec<_> = (0..width).filter(|&it| descent.weights[it] != 0.0).collect();
        (0..PASSES_OVER_USED).try_for_each(|_| descent.pass(&used, host))?;
    }
    if descent.gap(y) > ACCEPTABLE * size {
        notes.push(
            "the lasso stopped before it converged; add `normalize`, or raise `alpha`".into(),
        );
    }
    if descent.weights.iter().all(|&weight| weight == 0.0) {
        notes.push("the lasso kept no feature, so it predicts the mean; lower `alpha`".into());
    }
    Ok(data.with_weights(Matrix { values: descent.weights, width }))
}

impl Descent {
    fn pass(&mut self, features: &[usize], host: &dyn Host) -> Result<()> {
        host.check()?;
        vectorized!(for &feature in features {
            let (column, square) = (self.columns.row(feature), self.squares[feature]);
            let old = self.weights[feature];
            let pull = dot(column, &self.residuals) + square * old;
            let excess = pull.abs() - self.penalty;
            let new = if excess > 0.0 { excess.copysign(pull) / square } else { 0.0 };
            if new != old {
                add_scaled(&mut self.residuals, old - new, column);
                self.weights[feature] = new;
            }
        });
        Ok(())
    }

    /// How far the objective, times `n`, can be from its minimum.
    fn gap(&self, y: &[f64]) -> f64 {
        let residuals = &self.residuals;
        let pulls =
            self.columns.view().rows().map(|column| vectorized!(dot(column, residuals)).abs());
        let shrink = self.penalty / pulls.fold(self.penalty, f64::max);
        let norm: f64 = self.weights.iter().map(|weight| weight.abs()).sum();
        0.5 * (1.0 + shrink * shrink) * dot(residuals, residuals) + self.penalty * norm
            - shrink * dot(residuals, y)
    }
}
