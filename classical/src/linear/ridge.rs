//! Least squares and ridge regression, through the smaller of the data's two Gram matrices.

use super::{Affine, Centred};
use crate::Host;
use crate::algebra::{Cholesky, Spectrum, gram, is_wide, product};
use crate::error::{Error, Result};
use crate::matrix::{Matrix, View, unit_scales};
use crate::simd::add_scaled;

/// Without a penalty, directions are dropped whose singular value is under a millionth of the
/// largest, as in scikit-learn. This is the square of that.
const CUTOFF: f64 = 1e-12;
/// The entries that the factors for several `α` may have at one time.
const FACTORED_AT_ONCE: usize = 1 << 26;

/// Minimises `‖y − Xw‖² + α‖w‖²`. If `α` is 0 and many `w` fit, it takes the shortest.
pub(super) fn ridge(data: Centred, alpha: f64, host: &dyn Host) -> Result<Affine> {
    let x = data.x.view();
    let (mut gram, mut sides) = (gram(x, host)?, right_sides(&data, host)?);
    let floor = |spectrum: &Spectrum| if alpha > 0.0 { 0.0 } else { CUTOFF * spectrum.largest() };
    let factor = if alpha > 0.0 { Cholesky::new(gram.view(), alpha, host)? } else { None };
    let solution = if let Some(factor) = factor {
        factor.solve(sides.view(), host)?
    } else if is_wide(x) {
        let spectrum = Spectrum::new(gram, host)?;
        spectrum.apply(floor(&spectrum), |value| 1.0 / (value + alpha), sides.view(), host)?
    } else {
        // With a diagonal of ones, a feature in a small unit is not lost beside one in a large.
        gram.rows_mut().enumerate().for_each(|(at, row)| row[at] += alpha);
        let scales = unit_scales(&(0..x.width).map(|at| gram.row(at)[at]).collect::<Vec<_>>());
        gram.scale_rows(&scales);
        gram.change_columns(&scales, |value, scale| value * scale);
        sides.change_columns(&scales, |value, scale| value * scale);
        let spectrum = Spectrum::new(gram, host)?;
        let mut weights = spectrum.apply(floor(&spectrum), f64::recip, sides.view(), host)?;
        weights.change_columns(&scales, |value, scale| value * scale);
        weights
    };
    let weights = weights(x, solution.view(), host)?;
    Ok(data.with_weights(weights))
}

/// Ridge regression with the `α` that has the least squared error on samples left out one at a
/// time. The weights are multiplied by `scales`, as the features are before they are penalised.
pub(crate) fn ridge_by_leaving_one_out(
    mut data: Centred,
    scales: &[f64],
    alphas: &[f64],
    host: &dyn Host,
) -> Result<Affine> {
    data.x.change_columns(scales, |value, scale| value * scale);
    let x = data.x.view();
    let total: f64 = data.roots.iter().map(|root| root * root).sum();
    let mut gram = gram(x, host)?;
    // Centring leaves `XXᵀ` a zero eigenvalue along `roots`, whose 1/α would drown the rest.
    let lift = if is_wide(x) { x.width as f64 } else { 0.0 };
    for (row, root) in gram.rows_mut().zip(&data.roots) {
        add_scaled(row, lift * root / total, &data.roots);
    }
    let sides = right_sides(&data, host)?;

    let attempt = |&alpha: &f64| {
        let Some(factor) = Cholesky::new(gram.view(), alpha, host)? else { return Ok(None) };
        let solution = factor.solve(sides.view(), host)?;
        let quadratics = factor.quadratics((!is_wide(x)).then_some(x), host)?;
        // Left out, a sample's residual is divided by one less its leverage. For wide data both
        // have a factor of α, which cancels.
        let residuals = if is_wide(x) {
            solution.view().to_transposed()
        } else {
            let mut fitted = product(x.into(), solution.view().transposed(), host)?;
            add_scaled(&mut fitted.values, -1.0, &data.y.values);
            fitted
        };
        let mut error = 0.0;
        for ((residuals, root), quadratic) in
            residuals.view().rows().zip(&data.roots).zip(quadratics)
        {
            let share = root * root / total;
            let rest = if is_wide(x) {
                quadratic - share / (lift + alpha)
            } else {
                1.0 - share - quadratic
            };
            error += residuals.iter().map(|residual| (residual / rest).powi(2)).sum::<f64>();
        }
        Ok(error.is_finite().then_some((error, solution)))
    };
    let mut attempts = Vec::new();
    for alphas in alphas.chunks((2 * FACTORED_AT_ONCE / gram.values.len()).max(1)) {
        attempts.extend(host.map(alphas, attempt)?.into_iter().flatten());
    }
    let (_, solution) = attempts.iter().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or_else(|| {
        Error::Data(
            "no penalty gives a stable fit; it needs more samples, or milder `class_weights`"
                .into(),
        )
    })?;
    let mut weights = weights(x, solution.view(), host)?;
    weights.change_columns(scales, |weight, scale| weight * scale);
    Ok(data.with_weights(weights))
}

/// What the Gram matrix is solved for, as a row for each output.
fn right_sides(data: &Centred, host: &dyn Host) -> Result<Matrix> {
    let (x, y) = (data.x.view(), data.y.view());
    if is_wide(x) { Ok(y.to_transposed()) } else { product(y.transposed(), x.into(), host) }
}

/// The weights that such solutions stand for.
fn weights(x: View, solution: View, host: &dyn Host) -> Result<Matrix> {
    if is_wide(x) { product(solution.into(), x.into(), host) } else { Ok(solution.to_matrix()) }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::Alone;
    use crate::examples::{Classes, Goal};

    const ALPHAS: [f64; 7] = [1e-3, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0];

    #[test]
    fn the_shortcut_chooses_as_refitting_without_each_sample_does() {
        let mut choices = std::collections::BTreeSet::new();
        for seed in 0..16 {
            let mut random = crate::random::stream(seed, 0);
            let (count, width) = (36, [5, 30, 36, 70][seed as usize % 4]);
            let index: Vec<_> = (0..count as u32).map(|it| it % 3).collect();
            let signal = random.random_range(0.0..0.5);
            let value = |at: usize| {
                random.random::<f64>() + signal * f64::from(at / width % 3 == at % width % 3)
            };
            let x = Matrix { values: (0..count * width).map(value).collect(), width };
            let weights = [1.0, 2.0, 0.5];
            let data = |rows: &[u32]| {
                let index: Vec<_> = rows.iter().map(|&it| index[it as usize]).collect();
                let goal = Goal::Classes(Classes { index: &index, weights: &weights });
                Centred::new(x.view().select(rows), goal, -1.0)
            };
            let all: Vec<_> = (0..count as u32).collect();
            let error_on = |alpha: f64, out: usize| {
                let model = ridge(data(&[&all[..out], &all[out + 1..]].concat()), alpha, &Alone);
                let mut outputs = model.unwrap().outputs(x.view().slice(out..out + 1));
                outputs[out % 3] -= 2.0;
                weights[out % 3] * outputs.iter().map(|it| (it + 1.0).powi(2)).sum::<f64>()
            };
            let errors =
                ALPHAS.map(|alpha| (0..count).map(|out| error_on(alpha, out)).sum::<f64>());
            let best = (0..ALPHAS.len()).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap();
            choices.insert(best);
            let expected = ridge(data(&all), ALPHAS[best], &Alone).unwrap().weights.values;
            let found = ridge_by_leaving_one_out(data(&all), &vec![1.0; width], &ALPHAS, &Alone);
            for (found, expected) in found.unwrap().weights.values.iter().zip(expected) {
                assert!((found - expected).abs() < 1e-9, "seed {seed}: {found} {expected}");
            }
        }
        assert!(choices.len() > 2);
    }
}
