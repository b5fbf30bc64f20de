//! Putting series on evenly spaced times.

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Stretch, narrow, refuse_gaps, rises};
use crate::{Dataset, Grid, Ragged, Refusal};

/// 8 GB of numbers.
const MOST_VALUES: usize = 1_000_000_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resample {
    /// How many points each series gets, with one at each end.
    #[schemars(range(min = 2))]
    pub points: Option<usize>,
    /// The time from one point to the next, instead of `points`.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub every: Option<f64>,
    /// The first time. The default is each series' own; state `from` and `to` for one common grid.
    pub from: Option<f64>,
    /// The last time. Nothing is extrapolated.
    pub to: Option<f64>,
    /// How a new point comes from the old ones.
    #[serde(default)]
    pub method: Interpolation,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Interpolation {
    /// A straight line between neighbours.
    #[default]
    Linear,
    /// A cubic spline with not-a-knot ends.
    Cubic,
    /// A cubic that never overshoots its points.
    Pchip,
    /// Quadratic Bézier arcs between the middles of the intervals. They round the points off, and
    /// pass through only the first and the last.
    Bezier,
    /// The last value so far, so that none depends on a later one.
    Previous,
    /// The mean of the old points within half a step, which lowers noise when thinning out.
    Mean,
}

impl Resample {
    pub fn check(&self) -> Result<(), Refusal> {
        let one = self.points.is_some() != self.every.is_some();
        Refusal::unless(
            one,
            "points",
            "`resample` needs either `points` or `every`",
            "write one of the two",
        )?;
        Stretch { from: self.from, to: self.to }.check("from")
    }

    /// The first new time, the last possible one, the step, and the number of points.
    fn spacing(&self, old: &[f64]) -> Result<(f64, f64, f64, usize)> {
        rises(old)?;
        let (first, last) = super::extent(old.iter().copied());
        let (from, to) = (self.from.unwrap_or(first), self.to.unwrap_or(last));
        let slack = 1e-7 * (last - first);
        ensure!(
            from >= first - slack && to <= last + slack && from < to,
            "it runs from {first} to {last}, and nothing is extrapolated; narrow `from` and `to`, \
             or drop it with a `filter` node"
        );
        Ok(match (self.points, self.every) {
            (Some(points), _) => (from, to, (to - from) / (points.max(2) - 1) as f64, points),
            (_, every) => {
                let every = every.unwrap_or(1.0);
                (from, to, every, (((to - from) / every + 1e-9) as usize).saturating_add(1))
            }
        })
    }

    pub fn apply(&self, data: &mut Dataset) -> Result<()> {
        self.check()?;
        let (mut spacings, mut steps) = (Vec::new(), 0usize);
        for (sample, grid) in data.times.grids.iter().enumerate() {
            let code = data.times.grids.code(sample);
            if code == spacings.len() {
                spacings.push(
                    self.spacing(&grid.0)
                        .with_context(|| format!("sample `{}`", data.ids[sample]))?,
                );
            }
            steps = steps.saturating_add(spacings[code].3);
        }
        let width = data.values.width();
        ensure!(
            steps <= MOST_VALUES / width,
            "that would make more than a billion values; check the unit of `every`, or lower `points`"
        );
        let grid = |&(from, to, step, count): &(f64, f64, f64, usize)| {
            let last = |at| at + 1 == count && self.points.is_some();
            Grid(
                (0..count)
                    .map(|at| if last(at) { to } else { to.min(from + at as f64 * step) })
                    .collect(),
            )
        };
        let grids: Vec<_> = spacings.iter().map(grid).collect();
        let mut numbers = Ragged { ends: Vec::new(), items: Vec::with_capacity(steps * width) };
        for sample in 0..data.len() {
            refuse_gaps(data, sample)?;
            let (old, code) = (&data.times.grids[sample], data.times.grids.code(sample));
            let new = &grids[code].0;
            let forwards = |mut series: Vec<f64>| {
                if old.0[0] > old.0[old.0.len() - 1] {
                    series.reverse();
                }
                series
            };
            let times = forwards(old.0.clone());
            numbers.push(std::iter::repeat_n(0.0, new.len() * width));
            for channel in 0..width {
                let values = forwards(data.values.channel(sample, channel).collect());
                let found = self.method.at(&times, &values, new, spacings[code].2);
                let found = found.with_context(|| format!("sample `{}`", data.ids[sample]))?;
                numbers.get_mut(sample)[channel..]
                    .iter_mut()
                    .step_by(width)
                    .zip(found)
                    .for_each(|(slot, it)| *slot = it);
            }
            if self.method != Interpolation::Previous {
                data.lineage.look_ahead(sample, None);
            }
            narrow(data.lineage.sources.get_mut(sample), old, (new[0], new[new.len() - 1]));
        }
        let mut grids = grids.into_iter();
        data.times.grids = data.times.grids.map(|_| grids.next().unwrap_or_default());
        data.values.numbers = numbers;
        Ok(())
    }
}

impl Interpolation {
    /// The values at `new` times, which are `step` apart. Both kinds of times rise.
    pub(crate) fn at(
        self,
        times: &[f64],
        values: &[f64],
        new: &[f64],
        step: f64,
    ) -> Result<Vec<f64>> {
        if self == Self::Mean {
            let mean = |time: &f64| {
                let bound = |bound: f64| times.partition_point(|old| *old < bound - 1e-9 * step);
                match &values[bound(time - step / 2.0)..bound(time + step / 2.0)] {
                    [] => bail!(
                        "no point lies within half a step of {time}; take larger steps, or `method: linear`"
                    ),
                    near => Ok(near.iter().sum::<f64>() / near.len() as f64),
                }
            };
            return new.iter().map(mean).collect();
        }
        if self == Self::Bezier {
            return Ok(new.iter().map(|&time| bezier(times, values, time)).collect());
        }
        let widths: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let secants: Vec<_> = values
            .windows(2)
            .zip(&widths)
            .map(|(pair, width)| (pair[1] - pair[0]) / width)
            .collect();
        let slopes = match self {
            Self::Cubic if widths.len() > 1 => spline_slopes(&widths, &secants),
            Self::Pchip if widths.len() > 1 => pchip_slopes(&widths, &secants),
            _ => Vec::new(),
        };
        let mut at = 0;
        let slack = if self == Self::Previous { 1e-9 * step } else { 0.0 };
        let value = |time: &f64| {
            at += times[at + 1..].iter().take_while(|old| **old <= time + slack).count();
            let into = (time - times[at]).max(0.0);
            if self == Self::Previous || at == widths.len() {
                return values[at];
            }
            let Some(&[left, right]) = slopes.get(at..at + 2) else {
                return values[at] + into * secants[at];
            };
            let bend = (left + right - 2.0 * secants[at]) / widths[at];
            let square = (secants[at] - left) / widths[at] - bend;
            values[at] + into * (left + into * (square + into * bend / widths[at]))
        };
        Ok(new.iter().map(value).collect())
    }
}

/// The arc that has the point nearest to `time` as its control point. At the ends it is straight.
fn bezier(times: &[f64], values: &[f64], time: f64) -> f64 {
    let last = times.len() - 1;
    let next = times.partition_point(|old| *old < time).clamp(1, last);
    let near = next - usize::from(time < times[next - 1].midpoint(times[next]));
    if near == 0 || near == last {
        let slope = (values[next] - values[next - 1]) / (times[next] - times[next - 1]);
        return values[near] + slope * (time - times[near]);
    }
    let [[t0, t1, t2], [v0, v1, v2]] = [times, values]
        .map(|it| [it[near - 1].midpoint(it[near]), it[near], it[near].midpoint(it[near + 1])]);
    // The root of t(u) = time, in the form that holds for even times too.
    let (bend, pace, into) = (t0 - 2.0 * t1 + t2, t1 - t0, time - t0);
    let u = into / (pace + (pace * pace + bend * into).sqrt());
    (1.0 - u).powi(2) * v0 + 2.0 * u * (1.0 - u) * v1 + u * u * v2
}

/// The slope at an end of the parabola through its three points, from the two nearest intervals.
fn end_slope((h0, h1): (f64, f64), (s0, s1): (f64, f64)) -> f64 {
    ((2.0 * h0 + h1) * s0 - h0 * s1) / (h0 + h1)
}

/// The slopes that make the second derivative continuous, and the third next to each end.
fn spline_slopes(h: &[f64], s: &[f64]) -> Vec<f64> {
    let n = h.len();
    if n == 2 {
        let middle = (h[1] * s[0] + h[0] * s[1]) / (h[0] + h[1]);
        return vec![
            end_slope((h[0], h[1]), (s[0], s[1])),
            middle,
            end_slope((h[1], h[0]), (s[1], s[0])),
        ];
    }
    let end = |a: usize, b: usize| {
        ((3.0 * h[a] + 2.0 * h[b]) * h[b] * s[a] + h[a] * h[a] * s[b]) / (h[a] + h[b])
    };
    // Each row of a tridiagonal system: below, on and above the diagonal, and the right side.
    let mut rows = vec![[0.0, h[1], h[0] + h[1], end(0, 1)]];
    rows.extend((1..n).map(|i| {
        [h[i], 2.0 * (h[i - 1] + h[i]), h[i - 1], 3.0 * (h[i] * s[i - 1] + h[i - 1] * s[i])]
    }));
    rows.push([h[n - 1] + h[n - 2], h[n - 2], 0.0, end(n - 1, n - 2)]);
    for i in 1..=n {
        let factor = rows[i][0] / rows[i - 1][1];
        rows[i][1] -= factor * rows[i - 1][2];
        rows[i][3] -= factor * rows[i - 1][3];
    }
    let mut slopes = vec![0.0; n + 2];
    for i in (0..=n).rev() {
        slopes[i] = (rows[i][3] - rows[i][2] * slopes[i + 1]) / rows[i][1];
    }
    slopes.truncate(n + 1);
    slopes
}

/// After Fritsch and Butland: a weighted harmonic mean of the secants, and zero at a turn.
fn pchip_slopes(h: &[f64], s: &[f64]) -> Vec<f64> {
    let alike = |a: f64, b: f64| a > 0.0 && b > 0.0 || a < 0.0 && b < 0.0;
    let end = |a: usize, b: usize| match end_slope((h[a], h[b]), (s[a], s[b])) {
        slope if !alike(slope, s[a]) => 0.0,
        slope if !alike(s[a], s[b]) && slope.abs() > 3.0 * s[a].abs() => 3.0 * s[a],
        slope => slope,
    };
    let inner = |i: usize| {
        let (left, right) = (2.0 * h[i] + h[i - 1], h[i] + 2.0 * h[i - 1]);
        if alike(s[i - 1], s[i]) { (left + right) / (left / s[i - 1] + right / s[i]) } else { 0.0 }
    };
    let n = h.len();
    [end(0, 1)].into_iter().chain((1..n).map(inner)).chain([end(n - 1, n - 2)]).collect()
}
