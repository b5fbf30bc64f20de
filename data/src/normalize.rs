//! Putting values on a common scale.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::statistics::{mean, mean_and_sd, median, quantile};
use crate::{Dataset, Form, Values};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Subtract the mean and divide by the SD.
    #[default]
    Zscore,
    /// Put the lowest value at 0 and the highest at 1.
    Minmax,
    /// Subtract the median and divide by the interquartile range.
    Robust,
    /// Subtract the mean.
    Center,
    /// Subtract the mean and divide by it, as in ΔI/I₀.
    Relative,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Per {
    /// Each channel of each series, or each row of a table, by its own values. Nothing is fitted.
    Sample,
    /// Each column of a table, or each point of equally long series, by its values in `train`.
    Feature,
    /// Each channel of the series, or the whole table, by all its values in `train`.
    Dataset,
}

/// A stretch of each series, on its own time axis.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Window {
    /// Its first time. By default, the start of the series.
    pub from: Option<f64>,
    /// Its last time.
    pub to: f64,
}

/// Offsets and divisors, which repeat along a sample's numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scaling(Vec<(f64, f64)>);

impl Method {
    fn measure(self, values: &[f64]) -> Result<(f64, f64)> {
        let (offset, divisor) = match self {
            Method::Zscore => mean_and_sd(values),
            Method::Minmax => {
                (quantile(values, 0.0), quantile(values, 1.0) - quantile(values, 0.0))
            }
            Method::Robust => (median(values), quantile(values, 0.75) - quantile(values, 0.25)),
            Method::Center => (mean(values), 1.0),
            Method::Relative => (mean(values), mean(values)),
        };
        if self == Method::Relative {
            let size = mean(&values.iter().map(|value| value.abs()).collect::<Vec<_>>());
            ensure!(offset.abs() > size * 1e-9, "its mean is zero, so no change is relative to it");
        }
        // What is constant but for rounding is only shifted.
        let is_constant = self != Method::Center && divisor.abs() <= offset.abs() * 1e-13;
        Ok((offset, if is_constant { 1.0 } else { divisor }))
    }
}

impl Scaling {
    /// Measures every `period`th number, from each start.
    fn measure(numbers: &[f64], period: usize, method: Method) -> Result<Self> {
        let strand =
            |start| numbers.iter().skip(start).step_by(period).copied().collect::<Vec<_>>();
        (0..period).map(|start| method.measure(&strand(start))).collect::<Result<_>>().map(Self)
    }

    pub fn fit(values: &Values, method: Method, per: Per) -> Result<Self> {
        ensure!(!values.numbers.is_empty(), "there are no training samples to measure");
        let period = if per == Per::Feature { common_length(values)? } else { channels(values) };
        Self::measure(&values.numbers.items, period, method)
    }

    pub fn apply(&self, values: &mut Values, per: Per) -> Result<()> {
        if per == Per::Feature {
            let (found, fitted) = (common_length(values)?, self.0.len());
            ensure!(found == fitted, "the samples have {found} values, and the scaling {fitted}");
        }
        self.scale(&mut values.numbers.items);
        Ok(())
    }

    fn scale(&self, numbers: &mut [f64]) {
        for (number, (offset, divisor)) in numbers.iter_mut().zip(self.0.iter().cycle()) {
            *number = (*number - offset) / divisor;
        }
    }
}

fn channels(values: &Values) -> usize {
    if values.shape.form == Form::Table { 1 } else { values.width() }
}

fn common_length(values: &Values) -> Result<usize> {
    let mut lengths = values.numbers.iter().map(<[f64]>::len);
    let first = lengths.next().unwrap_or(0);
    if let Some(other) = lengths.find(|&length| length != first) {
        let (first, other) = (first / values.width(), other / values.width());
        bail!(
            "`per: feature` scales each point of a series, but these have {first} and {other} \
             points: write `per: dataset` to scale each channel"
        );
    }
    Ok(first)
}

/// Scales each sample by its own values: all of them, or those in a baseline window.
pub fn each_sample(dataset: &mut Dataset, method: Method, baseline: Option<Window>) -> Result<()> {
    let (period, width) = (channels(&dataset.values), dataset.values.width());
    for sample in 0..dataset.len() {
        let (id, times) = (&dataset.ids[sample], &dataset.times.grids[sample].0);
        let mut measured = dataset.values.numbers[sample].to_vec();
        let mut horizon = None;
        if let Some(Window { from, to }) = baseline {
            let inside = |time: &f64| (from.unwrap_or(f64::MIN)..=to).contains(time);
            let steps = measured.chunks(width).zip(times).filter(|(_, time)| inside(time));
            measured = steps.flat_map(|(step, _)| step).copied().collect();
            let (first, last) = (times[0], times[times.len() - 1]);
            let least = if matches!(method, Method::Center | Method::Relative) { 1 } else { 2 };
            ensure!(
                measured.len() >= least * width,
                "the baseline window holds too few points of `{id}`, which runs from {first} to {last}"
            );
            horizon = Some(dataset.lineage.sources[sample][0].start + to - first);
        }
        let scaling = Scaling::measure(&measured, period, method);
        let scaling = scaling.map_err(|error| error.context(format!("`{id}`")))?;
        scaling.scale(dataset.values.numbers.get_mut(sample));
        dataset.lineage.look_ahead(sample, horizon);
    }
    Ok(())
}
