//! The mean of a signal, its variance, and the like.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Statistics {
    /// Which to take.
    #[schemars(length(min = 1))]
    pub of: Vec<Statistic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    /// The mean.
    Mean,
    /// The mean of the magnitudes.
    MeanAbs,
    /// The root of the mean of the squares.
    Rms,
    /// The middle value.
    Median,
    /// The mean squared distance from the mean.
    Variance,
    /// The root of the variance.
    Sd,
    /// The lowest value.
    Min,
    /// The highest value.
    Max,
    /// The highest value less the lowest.
    Range,
    /// The third standardised moment; 0 for a constant signal.
    Skewness,
    /// The fourth standardised moment less 3; 0 for a constant signal.
    Kurtosis,
    /// The share of the steps at which the sign changes. Zeros keep the sign before them.
    SignChanges,
    /// The slope of the least-squares line against time.
    Slope,
    /// The integral over time, by the trapezoid rule.
    Area,
    /// The last value less the first.
    Change,
}

impl Default for Statistics {
    fn default() -> Self {
        use Statistic::*;
        Self { of: vec![Mean, Sd, Min, Max, Slope] }
    }
}

impl Statistics {
    pub(super) fn measure(&self, times: &[f64], values: &[f64]) -> Vec<f64> {
        self.of.iter().map(|statistic| statistic.of(times, values)).collect()
    }
}

fn mean_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| term(value)).sum::<f64>() / values.len() as f64
}

impl Statistic {
    pub(super) fn name(self) -> &'static str {
        use Statistic::*;
        match self {
            Mean => "mean",
            MeanAbs => "mean_abs",
            Rms => "rms",
            Median => "median",
            Variance => "variance",
            Sd => "sd",
            Min => "min",
            Max => "max",
            Range => "range",
            Skewness => "skewness",
            Kurtosis => "kurtosis",
            SignChanges => "sign_changes",
            Slope => "slope",
            Area => "area",
            Change => "change",
        }
    }

    pub(super) fn of(self, times: &[f64], values: &[f64]) -> f64 {
        use Statistic::*;
        let other = |statistic: Self| statistic.of(times, values);
        let moment = |order| {
            let mean = other(Mean);
            mean_of(values, |value| (value - mean).powi(order))
        };
        match self {
            Mean => mean_of(values, |value| value),
            MeanAbs => mean_of(values, f64::abs),
            Rms => mean_of(values, |value| value * value).sqrt(),
            Median => {
                let mut sorted = values.to_vec();
                sorted.sort_unstable_by(f64::total_cmp);
                sorted[(values.len() - 1) / 2].midpoint(sorted[values.len() / 2])
            }
            Variance => moment(2),
            Sd => moment(2).sqrt(),
            Min => values.iter().copied().fold(f64::MAX, f64::min),
            Max => values.iter().copied().fold(f64::MIN, f64::max),
            Range => other(Max) - other(Min),
            Skewness | Kurtosis | Slope if other(Range) == 0.0 => 0.0,
            Skewness => moment(3) / moment(2).powf(1.5),
            Kurtosis => moment(4) / moment(2).powi(2) - 3.0,
            SignChanges => {
                let signs = || values.iter().filter(|it| **it != 0.0).map(|it| *it > 0.0);
                let changes = signs().zip(signs().skip(1)).filter(|(a, b)| a != b).count();
                changes as f64 / (values.len() - 1).max(1) as f64
            }
            Slope => {
                let (time, value) = (Mean.of(&[], times), other(Mean));
                let products = times.iter().zip(values).map(|(t, v)| (t - time) * (v - value));
                products.sum::<f64>() / times.len() as f64 / Variance.of(&[], times)
            }
            Area => {
                let steps = times.windows(2).zip(values.windows(2));
                steps.map(|(t, v)| (t[1] - t[0]).abs() * v[0].midpoint(v[1])).sum()
            }
            Change => values[values.len() - 1] - values[0],
        }
    }
}
