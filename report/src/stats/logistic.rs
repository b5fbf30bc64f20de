//! The four-parameter logistic curve, fitted by least squares.

use serde::{Deserialize, Serialize};

use crate::stats::Line;

/// y = top + (bottom − top) / (1 + (x / midpoint)^hill), with `hill` above zero. So `bottom` is the
/// response at zero and `top` at saturation, also for a response that falls.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Logistic {
    pub bottom: f64,
    pub top: f64,
    pub midpoint: f64,
    pub hill: f64,
    /// The standard errors of those four, in order.
    pub errors: [f64; 4],
    pub r2: f64,
    pub residual_sd: f64,
}

/// Bottom, top, and the logarithms of the midpoint and the Hill slope, which keep both positive.
type Parameters = [f64; 4];
type Matrix = [[f64; 4]; 4];

impl Logistic {
    pub fn at(&self, x: f64) -> f64 {
        value(&[self.bottom, self.top, self.midpoint.ln(), self.hill.ln()], x).0
    }

    /// The x at which the response has moved `change` from `bottom`, if it ever does.
    pub fn reaching(&self, change: f64) -> Option<f64> {
        let left = (self.top - self.bottom).abs() - change;
        (left > 0.0).then(|| self.midpoint * (change / left).powf(1.0 / self.hill))
    }

    /// Levenberg-Marquardt from the best of a grid of starts. No x may be negative. `None` if the
    /// points do not settle the four parameters.
    pub fn fit(points: &[(f64, f64)]) -> Option<Logistic> {
        let mut best = start(points)?;
        let (mut least, mut damping) = (squares(&best, points), 1e-3);
        for _ in 0..2000 {
            let (mut normal, gradient) = normal_equations(&best, points);
            (0..4).for_each(|at| normal[at][at] *= 1.0 + damping);
            let step = solve(normal, gradient)?;
            let trial: Parameters = std::array::from_fn(|at| best[at] + step[at]);
            let sum = squares(&trial, points);
            if sum < least {
                (best, least, damping) = (trial, sum, damping / 5.0);
            } else if damping > 1e10 {
                return Logistic::settled(best, least, points);
            } else {
                damping = (damping * 4.0).max(1e-9);
            }
        }
        None
    }

    fn settled(best: Parameters, least: f64, points: &[(f64, f64)]) -> Option<Logistic> {
        let centre = points.iter().map(|point| point.1).sum::<f64>() / points.len() as f64;
        let total: f64 = points.iter().map(|point| (point.1 - centre).powi(2)).sum();
        let residual_sd = (least / (points.len() as f64 - 4.0)).sqrt();
        let (midpoint, hill) = (best[2].exp(), best[3].exp());
        let normal = normal_equations(&best, points).0;
        let mut errors = [1.0, 1.0, midpoint, hill];
        for (at, error) in errors.iter_mut().enumerate() {
            let column = solve(normal, std::array::from_fn(|row| f64::from(row == at)))?;
            *error *= residual_sd * column[at].sqrt();
        }
        let r2 = 1.0 - least / total;
        let curve =
            Logistic { bottom: best[0], top: best[1], midpoint, hill, errors, r2, residual_sd };
        errors.iter().all(|error| error.is_finite()).then_some(curve)
    }
}

/// The response, and its derivative by each parameter.
fn value(&[bottom, top, log_midpoint, log_hill]: &Parameters, x: f64) -> (f64, Parameters) {
    if x == 0.0 {
        return (bottom, [1.0, 0.0, 0.0, 0.0]);
    }
    let z = log_hill.exp() * (x.ln() - log_midpoint);
    let share = 1.0 / (1.0 + (-z).exp());
    let slope = (top - bottom) * share * (1.0 - share);
    (bottom + (top - bottom) * share, [1.0 - share, share, -slope * log_hill.exp(), slope * z])
}

fn squares(parameters: &Parameters, points: &[(f64, f64)]) -> f64 {
    points.iter().map(|&(x, y)| (y - value(parameters, x).0).powi(2)).sum()
}

/// For a given midpoint and Hill slope, the two plateaus follow from a straight line.
fn start(points: &[(f64, f64)]) -> Option<Parameters> {
    let logs = points.iter().filter(|point| point.0 > 0.0).map(|point| point.0.ln());
    let (low, high) = (logs.clone().reduce(f64::min)?, logs.reduce(f64::max)?);
    let starts = (0..=12).flat_map(|step| {
        [0.5f64, 1.0, 2.0].into_iter().filter_map(move |hill| {
            let shape = [0.0, 1.0, low + (high - low) * f64::from(step) / 12.0, hill.ln()];
            let shares: Vec<_> = points.iter().map(|&(x, y)| (value(&shape, x).0, y)).collect();
            let line = Line::fit(&shares)?;
            Some((line.r2, [line.intercept, line.intercept + line.slope, shape[2], shape[3]]))
        })
    });
    starts.max_by(|a, b| a.0.total_cmp(&b.0)).map(|start| start.1)
}

/// JᵀJ and Jᵀr.
fn normal_equations(parameters: &Parameters, points: &[(f64, f64)]) -> (Matrix, Parameters) {
    let (mut normal, mut gradient) = ([[0.0; 4]; 4], [0.0; 4]);
    for &(x, y) in points {
        let (fitted, slopes) = value(parameters, x);
        for row in 0..4 {
            gradient[row] += slopes[row] * (y - fitted);
            (0..4).for_each(|column| normal[row][column] += slopes[row] * slopes[column]);
        }
    }
    (normal, gradient)
}

/// Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix.
fn solve(mut matrix: Matrix, mut side: Parameters) -> Option<Parameters> {
    for pivot in 0..4 {
        let line = matrix[pivot];
        for row in (0..4).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / line[pivot];
            (0..4).for_each(|column| matrix[row][column] -= factor * line[column]);
            side[row] -= factor * side[pivot];
        }
    }
    let solution: Parameters = std::array::from_fn(|at| side[at] / matrix[at][at]);
    solution.iter().all(|value| value.is_finite()).then_some(solution)
}
