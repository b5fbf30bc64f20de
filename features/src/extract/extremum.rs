//! The position and shape of a signal's highest peak or deepest valley.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Extractor;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Extremum {
    /// The first time of the stretch to search. By default, the start of the series.
    pub from: Option<f64>,
    /// Its last time. By default, the end of the series.
    pub to: Option<f64>,
    /// A parabola is fitted to the extreme point and so many on each side. More average out noise.
    #[schemars(range(max = 100_000))]
    pub reach: usize,
    /// What to take of it.
    #[schemars(length(min = 1))]
    pub of: Vec<Measure>,
    /// What its columns' names start with, to tell it from another. By default, its type.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The time of the parabola's vertex.
    Position,
    /// The value at that vertex.
    Value,
    /// How far the extreme point stands out from the nearer in value of the bases on its two sides.
    Prominence,
    /// Its width in time at half its prominence.
    Width,
}

impl Default for Extremum {
    fn default() -> Self {
        Self { from: None, to: None, reach: 1, of: vec![Measure::Position], name: None }
    }
}

impl Extremum {
    pub(super) fn names(&self, usual: &str) -> Vec<String> {
        let word = |it: &Measure| ["position", "value", "prominence", "width"][*it as usize];
        let name = self.name.as_deref().unwrap_or(usual);
        self.of.iter().map(|it| format!("{name}_{}", word(it))).collect()
    }

    /// `sign` is 1 for a peak and -1 for a valley.
    pub(super) fn prepare<'a>(&'a self, times: &'a [f64], sign: f64) -> Result<Extractor<'a>> {
        ensure!(
            times.is_sorted_by(|a, b| a < b) || times.is_sorted_by(|a, b| a > b),
            "its times repeat or turn back: `crop` it to one sweep, or write `sort: true` in `load`"
        );
        let stretch = self.from.unwrap_or(f64::MIN)..=self.to.unwrap_or(f64::MAX);
        let first = times.iter().take_while(|time| !stretch.contains(time)).count();
        let count = times[first..].iter().take_while(|time| stretch.contains(time)).count();
        ensure!(
            count > 0,
            "it runs from {} to {}, and has no point between `from` and `to`",
            times[0],
            times[times.len() - 1]
        );
        let times = &times[first..][..count];
        Ok(Box::new(move |values| {
            let values: Vec<_> = values[first..][..count].iter().map(|it| sign * it).collect();
            let top = (0..count).fold(0, |top, at| if values[at] > values[top] { at } else { top });
            let (position, value) = self.vertex(times, &values, top);
            let (prominence, width) = outline(times, &values, top);
            self.of
                .iter()
                .map(|it| [position, sign * value, prominence, width][*it as usize])
                .collect()
        }))
    }

    /// The top of the least-squares parabola around `top`, or that point if it has none nearby.
    fn vertex(&self, times: &[f64], values: &[f64], top: usize) -> (f64, f64) {
        let reach = self.reach.min(top).min(values.len() - 1 - top);
        let point = |at: usize| (times[at] - times[top], values[at] - values[top]);
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            let terms = (top - reach..=top + reach).map(point).map(|(x, y)| term(x, y));
            terms.sum::<f64>() / (2 * reach + 1) as f64
        };
        let (x, xx, y) = (mean(&|x, _| x), mean(&|x, _| x * x), mean(&|_, y| y));
        let spread = xx - x * x;
        let (skew, tails) = (mean(&|x, _| x.powi(3)) - x * xx, mean(&|x, _| x.powi(4)) - xx * xx);
        let (linear, square) = (mean(&|x, y| x * y) - x * y, mean(&|x, y| x * x * y) - xx * y);
        let curvature = (square * spread - linear * skew) / (tails * spread - skew * skew);
        let slope = (linear - curvature * skew) / spread;
        let shift = -slope / (2.0 * curvature);
        let is_inside = (point(top - reach).0 - shift) * (point(top + reach).0 - shift) <= 0.0;
        match curvature < 0.0 && is_inside {
            true => {
                let rise = y + slope * (shift - x) + curvature * (shift * shift - xx);
                (times[top] + shift, values[top] + rise)
            }
            false => (times[top], values[top]),
        }
    }
}

/// The prominence of the highest point, and its width at half of that.
fn outline(times: &[f64], values: &[f64], top: usize) -> (f64, f64) {
    let lowest = |side: &[f64]| side.iter().copied().fold(f64::MAX, f64::min);
    let prominence = values[top] - lowest(&values[..=top]).max(lowest(&values[top..]));
    let half = values[top] - prominence / 2.0;
    let crossing = |outer: usize, inner: usize| {
        let share = (half - values[outer]) / (values[inner] - values[outer]);
        times[outer] + share * (times[inner] - times[outer])
    };
    let before = (0..top).rfind(|&at| values[at] <= half).map(|at| crossing(at, at + 1));
    let after =
        (top + 1..values.len()).find(|&at| values[at] <= half).map(|at| crossing(at, at - 1));
    match before.zip(after).filter(|_| half < values[top]) {
        Some((before, after)) => (prominence, (after - before).abs()),
        None => (prominence, 0.0),
    }
}
