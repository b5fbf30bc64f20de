//! Working on a matrix of samples feature by feature.

use crate::Matrix;

/// Folds each column into one value.
pub(crate) fn fold_columns(samples: &Matrix, start: f64, step: fn(f64, f64) -> f64) -> Vec<f64> {
    let mut folded = vec![start; samples.width];
    for row in samples.view().rows() {
        folded.iter_mut().zip(row).for_each(|(so_far, &value)| *so_far = step(*so_far, value));
    }
    folded
}

/// Each value changed in the light of its column.
pub(crate) fn map_columns(samples: &Matrix, change: impl Fn(usize, f64) -> f64) -> Matrix {
    let mut changed = samples.clone();
    for row in changed.rows_mut() {
        row.iter_mut().enumerate().for_each(|(column, value)| *value = change(column, *value));
    }
    changed
}

/// The mean of each column, and the samples less that.
pub(crate) fn centre(samples: &Matrix) -> anyhow::Result<(Vec<f64>, Matrix)> {
    let varies = samples.view().rows().any(|row| row != samples.row(0));
    anyhow::ensure!(varies, "all the samples are equal, so there is nothing to tell them apart by");
    let means = samples.view().means();
    let centred = map_columns(samples, |column, value| value - means[column]);
    Ok((means, centred))
}
