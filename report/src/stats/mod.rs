//! Statistics, as functions of numbers.

mod line;
mod logistic;
mod paired;

pub use line::Line;
pub use logistic::Logistic;
pub use paired::{
    Tested, corrected_t, friedman, holm, mcnemar, permutation_p, swap_test, wilcoxon,
};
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

/// The 95% t interval of a mean, with the error of [`corrected_standard_error`].
pub fn interval(values: &[f64], overlap: f64) -> Option<(f64, f64)> {
    let error = corrected_standard_error(values, overlap)?;
    let t = StudentsT::new(0.0, 1.0, values.len() as f64 - 1.0).ok()?.inverse_cdf(0.975);
    let centre = mean(values.iter().copied())?;
    Some((centre - t * error, centre + t * error))
}

/// The value below which a share of the sorted values lie, interpolating as NumPy does.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

/// η²: the share of the variance of all values that lies between the groups' means.
pub fn variance_explained(groups: &[Vec<f64>]) -> Option<f64> {
    let all = || groups.iter().flatten().copied();
    let centre = mean(all())?;
    let total: f64 = all().map(|value| (value - centre).powi(2)).sum();
    let between = groups.iter().filter_map(|group| {
        Some(group.len() as f64 * (mean(group.iter().copied())? - centre).powi(2))
    });
    all().any(|value| Some(value) != all().next()).then(|| between.sum::<f64>() / total)
}
