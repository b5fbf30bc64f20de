//! Statistics, as functions of numbers.

mod line;

pub use line::Line;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::metrics::mean;

/// The sample standard deviation, of two values or more.
pub fn standard_deviation(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied())?;
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt())
}

/// The standard error of a mean score over resampled splits (Nadeau and Bengio, 2003).
///
/// Training sets overlap, so the scores are correlated and s/√k would be too small. `overlap` is
/// the ratio of held-out to training samples, or 0 if every score is of the same split.
pub fn corrected_standard_error(values: &[f64], overlap: f64) -> Option<f64> {
    Some(standard_deviation(values)? * (1.0 / values.len() as f64 + overlap).sqrt())
}

/// How many standard errors each side make a 95% interval.
pub fn t_95(degrees_of_freedom: usize) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, degrees_of_freedom as f64).ok()?.inverse_cdf(0.975))
}
