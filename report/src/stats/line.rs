//! The least-squares line.

use serde::{Deserialize, Serialize};

use crate::metrics::mean;

/// y = intercept + slope·x.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
    pub r2: f64,
    /// The standard deviation of the residuals. It and the standard errors need three points.
    pub residual_sd: f64,
    pub slope_error: f64,
    pub intercept_error: f64,
}

impl Line {
    /// `None` unless there are two distinct values of x.
    pub fn fit(points: &[(f64, f64)]) -> Option<Line> {
        points.iter().find(|point| point.0 != points[0].0)?;
        let n = points.len() as f64;
        let (x0, y0) = (mean(points.iter().map(|p| p.0))?, mean(points.iter().map(|p| p.1))?);
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            points.iter().map(|&(x, y)| term(x - x0, y - y0)).sum()
        };
        let (xx, yy) = (sum(&|x, _| x * x), sum(&|_, y| y * y));
        let slope = sum(&|x, y| x * y) / xx;
        let residual = sum(&|x, y| (y - slope * x).powi(2));
        let residual_sd = (residual / (n - 2.0)).sqrt();
        Some(Line {
            slope,
            intercept: y0 - slope * x0,
            r2: if yy == 0.0 { 0.0 } else { 1.0 - residual / yy },
            residual_sd,
            slope_error: residual_sd / xx.sqrt(),
            intercept_error: residual_sd * (1.0 / n + x0 * x0 / xx).sqrt(),
        })
    }
}
