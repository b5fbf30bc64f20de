//! One channel of one series, with its times.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::Dataset;
use crate::signal::Interpolation;

/// Times this share of an interval apart count as the same.
const SLACK: f64 = 1e-6;
/// A series has a value this share of an interval past its last point, as loggers jitter.
const REACH: f64 = 0.1;

/// Its times rise.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub times: Vec<f64>,
    pub values: Vec<f64>,
}

impl Curve {
    pub fn of(data: &Dataset, sample: usize, channel: usize) -> Result<Self> {
        let times = data.times.grids[sample].0.clone();
        ensure!(
            times.is_sorted_by(|a, b| a < b),
            "the times of `{}` do not rise; write `sort: true` in `load`",
            data.ids[sample]
        );
        Ok(Self { times, values: data.values.channel(sample, channel).collect() })
    }

    pub fn points(&self) -> Vec<(f64, f64)> {
        self.times.iter().copied().zip(self.values.iter().copied()).collect()
    }

    /// The last time and value.
    pub fn end(&self) -> (f64, f64) {
        (self.times[self.times.len() - 1], self.values[self.values.len() - 1])
    }

    /// The mean time between points.
    pub fn interval(&self) -> f64 {
        (self.end().0 - self.times[0]) / (self.times.len() - 1) as f64
    }

    /// The value at a time, on a line between the points around it, if it is known.
    pub fn at(&self, time: f64) -> Option<f64> {
        let (next, last) = (self.times.partition_point(|it| *it < time), self.times.len() - 1);
        let value = match next {
            _ if self.times.get(next) == Some(&time) => self.values[next],
            0 => return None,
            _ if next > last => {
                (time - self.times[last] <= REACH * self.interval()).then(|| self.values[last])?
            }
            _ => {
                let share =
                    (time - self.times[next - 1]) / (self.times[next] - self.times[next - 1]);
                self.values[next - 1] + share * (self.values[next] - self.values[next - 1])
            }
        };
        Some(value).filter(|value| value.is_finite())
    }

    /// The points up to `origin`, or `None` if there may be more of them to come.
    pub(super) fn until(&self, origin: f64) -> Result<Option<Self>> {
        let count = self.times.partition_point(|time| *time <= origin + 1e-12 * origin.abs());
        let is_last = count == self.times.len();
        if is_last && (count < 2 || self.end().0 + (1.0 - SLACK) * self.interval() <= origin) {
            return Ok(None);
        }
        ensure!(count > 1, "it has fewer than two points up to {origin}; raise `origin`");
        self.first(count).map(Some)
    }

    /// The points that it takes to reach `time`.
    pub(super) fn through(&self, time: f64) -> Result<Self> {
        self.first(self.times.len().min(self.times.partition_point(|it| *it < time) + 1))
    }

    fn first(&self, count: usize) -> Result<Self> {
        let (times, values) = (self.times[..count].to_vec(), self.values[..count].to_vec());
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "it has missing values; put an `impute` node with `method: previous` before this one"
        );
        Ok(Self { times, values })
    }

    /// The values at the ends of so many equal intervals, from its first time to its last.
    pub(super) fn evenly(&self, intervals: usize, method: Interpolation) -> Result<Vec<f64>> {
        let (first, last) = (self.times[0], self.end().0);
        let step = (last - first) / intervals as f64;
        let times = (0..intervals).map(|at| first + at as f64 * step).chain([last]);
        method.at(&self.times, &self.values, &times.collect::<Vec<_>>(), step)
    }
}
