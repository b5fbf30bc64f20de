//! The centre and spread of some numbers. Missing values are passed over; with none left, NaN.

/// Turns a median absolute deviation into the SD of a normal distribution.
const MAD_TO_SD: f64 = 1.482602218505602;

fn present(values: &[f64]) -> impl Iterator<Item = f64> + '_ {
    values.iter().copied().filter(|value| !value.is_nan())
}

pub fn mean(values: &[f64]) -> f64 {
    present(values).sum::<f64>() / present(values).count() as f64
}

/// The mean, and the SD with n in the denominator.
pub fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let centre = mean(values);
    let squares: f64 = present(values).map(|value| (value - centre).powi(2)).sum();
    (centre, (squares / present(values).count() as f64).sqrt())
}

/// Interpolates linearly between ranks, as NumPy does.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values: Vec<_> = present(values).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = share * last as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    if rank.fract() == 0.0 || low == high { low } else { low + rank.fract() * (high - low) }
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The median, and an SD that outliers do not inflate. Where most values are equal, that SD comes
/// from the mean deviation, so that it is zero only if all are.
pub fn median_and_robust_sd(values: &[f64]) -> (f64, f64) {
    let centre = median(values);
    let mut deviations: Vec<_> = values.iter().map(|value| (value - centre).abs()).collect();
    let typical = median(&deviations);
    if typical > 0.0 {
        return (centre, typical * MAD_TO_SD);
    }
    deviations.retain(|deviation| deviation.is_finite());
    (centre, mean(&deviations) * std::f64::consts::FRAC_PI_2.sqrt())
}
