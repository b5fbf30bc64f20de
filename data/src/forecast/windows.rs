//! Sliding windows: turning curves into a model's examples, and its outputs into forecasts.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Curve, Forecast, Per, Strategy};
use crate::statistics::mean_and_sd;

/// 1.6 GB of numbers.
const MOST_VALUES: usize = 200_000_000;
/// By this share, a series' interval may differ from that of the series that were learned from.
const TOLERANCE: f64 = 0.1;

/// What a model reads, and what it is to give for each.
#[derive(Debug, Clone, PartialEq)]
pub struct Windows {
    pub channels: usize,
    /// Window `i` is the steps `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<usize>,
    pub values: Vec<f64>,
    /// A row of [`Reader::outputs`] for each window, in training.
    pub targets: Vec<f64>,
}

/// How one model reads curves. It is measured on what that model learns from, and nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    interval: f64,
    /// The measured intervals from the origin to the end.
    steps: usize,
    /// How many values the model gives for a window.
    pub outputs: usize,
    /// A value is read as `(value − offset) / range`, and a change from one point to the next in
    /// units of `change`.
    offset: f64,
    range: f64,
    change: f64,
    /// The unit of the outputs, if they are changes.
    reach: f64,
}

/// Even values, and the positions before which a window ends.
struct Track {
    values: Vec<f64>,
    ends: std::ops::Range<usize>,
    /// The points from one target to the next.
    gap: usize,
}

impl Track {
    fn targets(&self, end: usize, count: usize) -> impl Iterator<Item = f64> + '_ {
        (1..=count).map(move |step| self.values[end - 1 + step * self.gap])
    }
}

fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it * it, count + 1.0));
    or_one((sum / count).sqrt())
}

fn or_one(scale: f64) -> f64 {
    if scale > 0.0 { scale } else { 1.0 }
}

impl Forecast {
    /// The interval, the steps and a model's outputs, which follow from the first curve.
    fn frame(&self, curves: &[Curve]) -> Result<(f64, usize, usize)> {
        let past = self.cut(curves.first().context("there are no samples in `train`")?)?;
        let steps = self.steps(&past)?;
        Ok((past.interval(), steps, if self.strategy() == Strategy::Direct { steps } else { 1 }))
    }

    fn cut(&self, curve: &Curve) -> Result<Curve> {
        curve.until(self.origin)?.context("a series ends before the origin")
    }

    fn track(&self, curve: &Curve, outputs: usize) -> Result<Track> {
        let (window, is_direct) = (self.window().unwrap_or(1), self.strategy() == Strategy::Direct);
        let track = if self.slides() {
            let (values, gap) = (self.even(curve)?, if is_direct { self.density() } else { 1 });
            Track { ends: window..(values.len() + 1).saturating_sub(outputs * gap), values, gap }
        } else {
            // Interpolated without its future, as a new series will be.
            let past = self.cut(curve)?;
            let mut values = self.even(&past)?;
            let seen = values.len();
            let known = |time| curve.at(time).context("a series ends before the forecast does");
            for time in self.times(&past, outputs) {
                values.push(known(time)?);
            }
            Track { values, ends: seen.max(window)..seen + 1, gap: 1 }
        };
        let hint = if is_direct && self.slides() { ", or write `strategy: recursive`" } else { "" };
        ensure!(
            !track.ends.is_empty(),
            "there are too few points for a window of {window} and what follows it; lower `window`, \
             or raise `origin` or `interpolate`{hint}"
        );
        Ok(track)
    }

    fn tracks(&self, curves: &[Curve], outputs: usize) -> Result<Vec<Track>> {
        let points = curves.iter().map(|it| it.times.len() * self.density());
        let each = 2 * self.window().filter(|_| self.slides()).unwrap_or(1)
            + outputs * usize::from(self.slides());
        ensure!(
            points.sum::<usize>().saturating_mul(each) <= MOST_VALUES,
            "the windows would hold over {MOST_VALUES} values; lower `interpolate` or `window`"
        );
        curves.iter().map(|curve| self.track(curve, outputs)).collect()
    }

    /// The number of windows that a curve gives, and the points in each.
    pub fn size(&self, curve: &Curve) -> (usize, usize) {
        let points = curve.times.len() * self.density();
        let seen = curve.times.partition_point(|time| *time <= self.origin) * self.density();
        (if self.slides() { points } else { 1 }, self.window().unwrap_or(seen))
    }
}

impl Reader {
    /// `curves` are finished ones, or the one past of a model for a single series.
    pub fn measure(forecast: &Forecast, curves: &[Curve]) -> Result<Self> {
        let (interval, steps, outputs) = forecast.frame(curves)?;
        let tracks = forecast.tracks(curves, outputs)?;
        // With a window at the origin alone, what follows is never read.
        let read = |it: &Track| if forecast.slides() { it.values.len() } else { it.ends.start };
        let read = || tracks.iter().map(|track| &track.values[..read(track)]);
        let values: Vec<_> = read().flatten().copied().collect();
        let (offset, range) = match forecast.per {
            Per::Dataset => mean_and_sd(&values),
            Per::Sample => {
                let low = values.iter().copied().fold(f64::MAX, f64::min);
                (low, values.iter().map(|value| value - low).fold(0.0, f64::max))
            }
        };
        let changes = read().flat_map(|values| values.windows(2).map(|pair| pair[1] - pair[0]));
        let reaches = tracks.iter().flat_map(|track| {
            let from =
                move |end| track.targets(end, outputs).map(move |it| it - track.values[end - 1]);
            track.ends.clone().flat_map(from)
        });
        let (change, reach) = (root_mean_square(changes), root_mean_square(reaches));
        Ok(Self { interval, steps, outputs, offset, range: or_one(range), change, reach })
    }

    /// Refuses a series that was measured at another rate.
    pub fn admit(&self, forecast: &Forecast, curve: &Curve) -> Result<()> {
        let interval = forecast.cut(curve)?.interval();
        ensure!(
            (interval - self.interval).abs() <= TOLERANCE * self.interval,
            "its points are {} apart, and those that the model learns from {}; put all on one grid \
             with `resample` and `method: previous`",
            interval as f32,
            self.interval as f32
        );
        Ok(())
    }

    /// Every window of these curves in order of time, with its targets.
    pub fn examples(&self, forecast: &Forecast, curves: &[Curve]) -> Result<Windows> {
        let mut windows = Windows::new(forecast);
        for track in forecast.tracks(curves, self.outputs)? {
            for end in track.ends.clone() {
                self.read(forecast, &track.values[..end], &mut windows);
                let (offset, unit) = self.output_scale(forecast, track.values[end - 1]);
                windows
                    .targets
                    .extend(track.targets(end, self.outputs).map(|it| (it - offset) / unit));
            }
        }
        Ok(windows)
    }

    /// The forecast that follows each past. `predict` gives a row of outputs for each window.
    pub fn forecast(
        &self,
        forecast: &Forecast,
        pasts: &[Curve],
        mut predict: impl FnMut(Windows) -> Result<Vec<f64>>,
    ) -> Result<Vec<Curve>> {
        let mut tracks = pasts.iter().map(|it| forecast.even(it)).collect::<Result<Vec<_>>>()?;
        let (rounds, gap) = match forecast.strategy() {
            Strategy::Direct => (1, 1),
            Strategy::Recursive => (self.steps * forecast.density(), forecast.density()),
        };
        for _ in 0..if pasts.is_empty() { 0 } else { rounds } {
            let mut windows = Windows::new(forecast);
            tracks.iter().for_each(|values| self.read(forecast, values, &mut windows));
            for (values, row) in tracks.iter_mut().zip(predict(windows)?.chunks(self.outputs)) {
                let (offset, unit) = self.output_scale(forecast, values[values.len() - 1]);
                values.extend(row.iter().map(|output| offset + unit * output));
            }
        }
        let curve = |(past, values): (&Curve, Vec<f64>)| {
            let made = &values[values.len() - self.steps * gap..];
            let values = made.chunks(gap).map(|step| step[gap - 1]).collect();
            Curve { times: forecast.times(past, self.steps), values }
        };
        Ok(pasts.iter().zip(tracks).map(curve).collect())
    }

    /// Adds the window at the end of `values`.
    fn read(&self, forecast: &Forecast, values: &[f64], windows: &mut Windows) {
        let window = &values[forecast.window().map_or(0, |it| values.len().saturating_sub(it))..];
        for (at, value) in window.iter().enumerate() {
            windows.values.push((value - self.offset) / self.range);
            let change = (value - window[at.saturating_sub(1)]) / self.change;
            windows.values.extend(forecast.changes.then_some(change));
        }
        windows.offsets.push(windows.values.len() / windows.channels);
    }

    /// What an output of zero stands for, and the unit of outputs.
    fn output_scale(&self, forecast: &Forecast, last: f64) -> (f64, f64) {
        if forecast.changes { (last, self.reach) } else { (self.offset, self.range) }
    }
}

impl Windows {
    fn new(forecast: &Forecast) -> Self {
        let channels = 1 + usize::from(forecast.changes);
        Self { channels, offsets: vec![0], values: Vec::new(), targets: Vec::new() }
    }

    /// Takes away the latest share of the windows: at least one, if that leaves one.
    pub fn split_off(&mut self, share: f64) -> Option<Self> {
        let count = self.offsets.len() - 1;
        let kept = count - ((share * count as f64).ceil() as usize).min(count - 1);
        let start = self.offsets[kept];
        (kept < count).then(|| Self {
            channels: self.channels,
            offsets: [start]
                .into_iter()
                .chain(self.offsets.drain(kept + 1..))
                .map(|it| it - start)
                .collect(),
            values: self.values.split_off(start * self.channels),
            targets: self.targets.split_off(self.targets.len() / count * kept),
        })
    }
}
