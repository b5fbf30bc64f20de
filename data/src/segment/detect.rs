//! Finding the times at which a recording steps to a new level.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Step;
use crate::Dataset;
use crate::statistics::{median, median_and_robust_sd};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Detection {
    /// The label of each segment in turn, the first being the stretch before any step. With
    /// labels, the clearest steps that give that many segments are taken.
    pub labels: Vec<String>,
    /// The shortest time between two steps. By default, a fortieth of the recording.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub min_gap: Option<f64>,
    /// How many robust SDs a change of level must stand out by.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub threshold: f64,
    /// Which way the signal steps.
    pub direction: Direction,
    /// The channel to look at. By default, the first.
    pub channel: Option<String>,
}

impl Default for Detection {
    fn default() -> Self {
        let direction = Direction::Both;
        Self { labels: Vec::new(), min_gap: None, threshold: 6.0, direction, channel: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Both,
}

impl Detection {
    /// The start of the recording, and each step in it.
    pub(super) fn steps(&self, data: &Dataset, recording: usize) -> Result<Vec<Step>> {
        let (id, times) = (&data.ids[recording], &data.times.grids[recording].0);
        let channels = &data.values.shape.channels;
        let channel = match &self.channel {
            None => 0,
            Some(name) => (channels.iter().position(|it| it.name.eq_ignore_ascii_case(name)))
                .with_context(|| {
                    format!("there is no channel `{name}`; the first is `{}`", channels[0].name)
                })?,
        };
        let series: Vec<_> = data.values.channel(recording, channel).collect();
        ensure!(!series.iter().any(|value| value.is_nan()), "`{id}` has missing values");
        let share =
            self.min_gap.map_or(1.0 / 40.0, |gap| gap / (times[times.len() - 1] - times[0]));
        let mut found = self.find(&series, ((share * series.len() as f64) as usize).max(4));
        if let Some(wanted) = self.labels.len().checked_sub(1) {
            ensure!(
                found.len() >= wanted,
                "`labels` needs {wanted} steps, and `{id}` shows {}: lower `threshold` or \
                 `min_gap`, or list the times under `steps`",
                found.len()
            );
            found.truncate(wanted);
        }
        found.push(0);
        found.sort_unstable();
        let step = |(at, point): (usize, usize)| Step {
            label: self.labels.get(at).cloned(),
            ..Step::from(times[point])
        };
        Ok(found.into_iter().enumerate().map(step).collect())
    }

    /// The first point of each step, the clearest first. A step is where the mean of the next
    /// points differs from that of the last ones by more than it usually does, drift included.
    fn find(&self, series: &[f64], gap: usize) -> Vec<usize> {
        // Additions are made by hand, so two may be a little closer than was meant.
        let (reach, apart) = (gap / 2, gap - gap / 4);
        let series = without_spikes(series, apart);
        let mut sums = vec![0.0];
        series.iter().for_each(|value| sums.push(sums[sums.len() - 1] + (value - series[0])));
        let change = |at: usize| sums[at + reach] - 2.0 * sums[at] + sums[at - reach];
        let inside = reach..(series.len() + 1).saturating_sub(reach);
        let largest = sums.iter().fold(0.0, |largest, sum| sum.abs().max(largest));
        let peaks_above = |drift: f64, sd: f64| {
            let least = (self.threshold * sd).max(largest * 1e-12);
            let height = |at: usize| match (self.direction, change(at) - drift) {
                (Direction::Up, rise) => rise,
                (Direction::Down, rise) => -rise,
                (Direction::Both, rise) => rise.abs(),
            };
            // The tail of a slow step stays high long after it, but is nowhere the highest around.
            let is_peak = |&at: &usize| {
                let mut nearest_first = (1..reach).flat_map(|by| [at + by, at.saturating_sub(by)]);
                at > inside.start
                    && nearest_first
                        .all(|other| !inside.contains(&other) || height(other) <= height(at))
            };
            let mut peaks: Vec<_> =
                inside.clone().filter(|&at| height(at) > least).filter(is_peak).collect();
            peaks.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
            let mut taken = std::collections::BTreeSet::new();
            peaks.retain(|&at| {
                taken.range(at.saturating_sub(apart - 1)..at + apart).next().is_none()
                    && taken.insert(at)
            });
            peaks
        };
        // Many steps inflate the usual change and hide the smaller ones, so it is measured again
        // away from those that have been found.
        let (mut peaks, mut drift, mut quiet) = (Vec::new(), 0.0, vec![true; series.len() + 1]);
        loop {
            let changes: Vec<_> = inside.clone().filter(|&at| quiet[at]).map(change).collect();
            let (usual, sd) = median_and_robust_sd(&changes);
            let found = peaks_above(usual, sd);
            if found.len() <= peaks.len() || changes.len() * 4 < inside.len() {
                break;
            }
            found.iter().for_each(|&at| quiet[at - reach..at + reach].fill(false));
            (peaks, drift) = (found, usual);
        }
        // A slow step peaks late. Its onset is where the series bends away from the level before.
        let onset = |peak: usize| {
            let (first, last) = (peak - reach, peak + reach - 1);
            let slope = (series[last] - series[first]) / (last - first) as f64;
            let sign = (change(peak) - drift).signum();
            let sag = |at: usize| sign * (slope * (at - first) as f64 - series[at]);
            (first..peak).max_by(|&a, &b| sag(a).total_cmp(&sag(b))).map_or(peak, |bend| bend + 1)
        };
        peaks.into_iter().map(onset).collect()
    }
}

/// A series without the excursions that last under `width` points, such as stirring and bubbles
/// cause. Noise and the edges of steps are left as they are.
fn without_spikes(series: &[f64], width: usize) -> Vec<f64> {
    let jumps: Vec<_> = series.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let noise = 6.0 * median_and_robust_sd(&jumps).1 * std::f64::consts::FRAC_1_SQRT_2;
    let flipped = |values: Vec<f64>| values.into_iter().map(|value| -value).collect::<Vec<_>>();
    // A morphological opening: the highest that a flat rod of this width reaches from below.
    let trimmed = |values: Vec<f64>| {
        let pad = |at: usize| std::iter::repeat_n(values[at], width - 1);
        let padded: Vec<_> =
            pad(0).chain(values.iter().copied()).chain(pad(values.len() - 1)).collect();
        let floor = flipped(lowest(&flipped(lowest(&padded, width)), width));
        values.iter().zip(floor).map(|(value, floor)| value.min(floor + noise)).collect::<Vec<_>>()
    };
    // Trimming the side without spikes first would fill the spaces between them. Spikes stand out
    // from a running median, which follows steps and drift; a few points of it are enough.
    let sparse: Vec<_> = series.iter().copied().step_by(width / 31 + 1).collect();
    let excess = |run: &[f64]| run[run.len() / 2] - median(run);
    match sparse.windows((width / (width / 31 + 1)) | 1).map(excess).sum::<f64>() >= 0.0 {
        true => flipped(trimmed(flipped(trimmed(series.to_vec())))),
        false => trimmed(flipped(trimmed(flipped(series.to_vec())))),
    }
}

/// The lowest value of each window.
fn lowest(values: &[f64], width: usize) -> Vec<f64> {
    let (mut rising, mut lows) = (std::collections::VecDeque::new(), Vec::new());
    for (at, value) in values.iter().enumerate() {
        while rising.pop_back_if(|last| values[*last] >= *value).is_some() {}
        rising.push_back(at);
        rising.pop_front_if(|first| *first + width <= at);
        lows.extend((at + 1 >= width).then(|| values[rising[0]]));
    }
    lows
}
