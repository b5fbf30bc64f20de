//! Forecasting the end of a series from its start: what may be seen, and what is to be foreseen.
//!
//! A forecast is computed from a [`Curve`] that was cut at the origin before anything else was done
//! to it, so no later value can reach it.

mod curve;
mod windows;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::curve::Curve;
pub use self::windows::{Reader, Windows};
use crate::signal::Interpolation;
use crate::{Dataset, Refusal};

/// The most points that a forecast may have, interpolated ones included.
const MOST_STEPS: usize = 1_000_000;
const USUAL_WINDOW: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forecast {
    /// The last time or cycle that the forecast may see.
    pub origin: f64,
    /// The time or cycle at which it ends.
    pub to: f64,
    /// What a model learns from.
    #[serde(default)]
    pub per: Per,
    /// How it gets to the end. By default `direct`, or `recursive` with `per: sample`.
    pub strategy: Option<Strategy>,
    /// How many points a model reads, interpolated ones included. By default 5, or all up to the
    /// origin in a direct forecast with `per: dataset`.
    #[schemars(range(min = 1))]
    pub window: Option<usize>,
    /// How many points to put between each two measured ones.
    #[serde(default)]
    #[schemars(range(max = 10_000))]
    pub interpolate: usize,
    /// How those points are found.
    #[serde(default = "bezier")]
    pub interpolation: Interpolation,
    /// Whether a model learns the change from the last value, and reads changes beside values.
    /// With `false`, it reads and learns values alone.
    #[serde(default = "yes")]
    pub changes: bool,
    /// With `per: sample`, the share of each series' latest windows that is held out as `validation`.
    #[serde(default)]
    #[schemars(range(min = 0, max = 0.9))]
    pub validation: f64,
    /// The channel to read and forecast, if there are several.
    pub channel: Option<String>,
    /// Accepts series that an earlier node has shaped by values after the origin. Every score is marked.
    #[serde(default)]
    pub allow_leakage: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ForecastPer")]
pub enum Per {
    /// One model learns from the finished series in `train`.
    #[default]
    Dataset,
    /// Each series gets a model of its own, which learns from its points up to the origin.
    Sample,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ForecastStrategy")]
pub enum Strategy {
    /// The model gives all the remaining points at once.
    Direct,
    /// The model gives the next point, and is then fed its own output.
    Recursive,
}

fn bezier() -> Interpolation {
    Interpolation::Bezier
}

fn yes() -> bool {
    true
}

impl Forecast {
    pub fn check(&self) -> Result<(), Refusal> {
        let message = "the forecast would end at or before its origin";
        Refusal::unless(self.to > self.origin, "forecast.to", message, "raise `to`")?;
        Refusal::unless(
            self.validation == 0.0 || self.per == Per::Sample,
            "forecast.validation",
            "a model of many series is validated on whole series",
            "hold out `validation` in a `split`, or write `per: sample`",
        )?;
        Refusal::unless(
            self.interpolation != Interpolation::Mean,
            "forecast.interpolation",
            "`mean` thins points out, and cannot add any",
            "write `bezier`, `linear`, `cubic`, `pchip` or `previous`",
        )
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy.unwrap_or(match self.per {
            Per::Dataset => Strategy::Direct,
            Per::Sample => Strategy::Recursive,
        })
    }

    /// `None` if a model reads the whole past.
    fn window(&self) -> Option<usize> {
        self.window.or(self.slides().then_some(USUAL_WINDOW))
    }

    /// Whether a series gives an example at every point, and not only at the origin.
    fn slides(&self) -> bool {
        self.per == Per::Sample || self.strategy() == Strategy::Recursive
    }

    /// The points to each measured interval.
    fn density(&self) -> usize {
        self.interpolate + 1
    }

    /// The position of the channel that is forecast.
    pub fn channel(&self, data: &Dataset) -> Result<usize> {
        data.values.shape.choose(self.channel.as_deref())
    }

    /// A sample as it was measured up to the origin, or `None` if it has not got that far.
    pub fn past(&self, data: &Dataset, sample: usize) -> Result<Option<Curve>> {
        let curve = Curve::of(data, sample, self.channel(data)?)?;
        curve.until(self.origin).with_context(|| format!("sample `{}`", data.ids[sample]))
    }

    /// A sample from its start to the end of the forecast, to learn from.
    pub fn finished(&self, data: &Dataset, sample: usize) -> Result<Curve> {
        let curve = Curve::of(data, sample, self.channel(data)?)?;
        let finished = || {
            ensure!(
                curve.until(self.origin)?.is_some() && curve.at(self.to).is_some(),
                "it has no value at {}, so it cannot teach a forecast that far; lower `to`, or \
                 drop it with a `filter` node",
                self.to
            );
            curve.through(self.to)
        };
        finished().with_context(|| {
            format!("sample `{}` in `{}`", data.ids[sample], data.parts[sample].name)
        })
    }

    /// The first sample whose past an earlier step has shaped by later values.
    pub fn first_leak(&self, data: &Dataset) -> Option<usize> {
        (0..data.len()).find(|&sample| {
            let seen = self.origin - data.times.grids[sample].extent().0;
            data.lineage.sources[sample]
                .iter()
                .any(|it| it.horizon > it.start + seen + 1e-9 * seen.abs())
        })
    }

    /// How many measured intervals lie between the end of a past and the end of the forecast.
    pub fn steps(&self, past: &Curve) -> Result<usize> {
        let steps = ((self.to - past.end().0) / past.interval()).round().max(1.0);
        ensure!(
            steps * self.density() as f64 <= MOST_STEPS as f64,
            "the forecast would have over {MOST_STEPS} points; check the unit of `to`, or lower `interpolate`"
        );
        Ok(steps as usize)
    }

    /// The times of a forecast of so many steps. The last is exactly `to`.
    pub fn times(&self, past: &Curve, steps: usize) -> Vec<f64> {
        let gap = (self.to - past.end().0) / steps as f64;
        (0..steps).rev().map(|left| self.to - left as f64 * gap).collect()
    }

    /// A curve's values at even times, with the interpolated ones among them.
    fn even(&self, curve: &Curve) -> Result<Vec<f64>> {
        let method = if self.interpolate == 0 { Interpolation::Linear } else { self.interpolation };
        curve.evenly((curve.times.len() - 1) * self.density(), method)
    }
}
