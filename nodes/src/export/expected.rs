//! What the training data was like at one place in a chain, to hold new data against.

use anyhow::{Result, bail};
use labsweep_data::{Dataset, Form, Grid, TRAIN};
use serde::{Deserialize, Serialize};

use crate::value::Stored;

/// A value is outside a range if it passes an end by this share of the range. Without a margin,
/// most new samples of many features would be flagged.
const MARGIN: f64 = 0.1;
/// By this share of a step, times and intervals may differ from those in training.
const TOLERANCE: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub struct Expected {
    grid: Option<Spacing>,
    /// The least and the greatest value of each channel or column. Empty if they are not checked.
    ranges: Vec<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
enum Spacing {
    /// All series had these times.
    Fixed(Grid),
    /// They differed, with mean intervals from the first to the second.
    Between(f64, f64),
}

impl Stored for Expected {
    const NAME: &'static str = "expected";
}

fn interval(grid: &Grid) -> Option<f64> {
    Some((grid.0.last()? - grid.0[0]) / (grid.0.len() - 1) as f64).filter(|it| it.is_finite())
}

fn are_alike(a: &Grid, b: &Grid) -> bool {
    let slack = TOLERANCE * interval(a).unwrap_or(0.0).abs();
    a.0.len() == b.0.len() && a.0.iter().zip(&b.0).all(|(a, b)| (a - b).abs() <= slack)
}

fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)))
}

fn brief(number: f64) -> String {
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    let is_plain = rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs());
    if is_plain { rounded.to_string() } else { format!("{rounded:e}") }
}

fn describe(grid: &Grid) -> String {
    let ends = grid.0.first().zip(grid.0.last());
    let ends = ends.map(|(first, last)| format!(" from {} to {}", brief(*first), brief(*last)));
    format!("{} points{}", grid.0.len(), ends.unwrap_or_default())
}

impl Expected {
    pub fn grid(data: &Dataset) -> Self {
        let grids = data.times.grids.distinct();
        let (least, most) = extent(grids.iter().filter_map(interval));
        let spacing = match grids.iter().all(|grid| are_alike(&grids[0], grid)) {
            true => Spacing::Fixed(grids[0].clone()),
            false => Spacing::Between(least, most),
        };
        Self {
            grid: (data.values.shape.form == Form::Series).then_some(spacing),
            ranges: Vec::new(),
        }
    }

    pub fn ranges(data: &Dataset) -> Self {
        let train = data.parts.samples(TRAIN);
        let range = |channel| extent(train.iter().flat_map(|&it| data.values.channel(it, channel)));
        Self { grid: None, ranges: (0..data.values.width()).map(range).collect() }
    }

    pub fn grid_and_ranges(data: &Dataset) -> Self {
        Self { grid: Self::grid(data).grid, ..Self::ranges(data) }
    }

    /// Refuses series on another grid. Gives for each sample why it lies outside the ranges, if it does.
    pub fn hold(&self, data: &Dataset) -> Result<Vec<Option<String>>> {
        let faults = data.times.grids.map(|grid| self.fault(grid));
        if let Some(sample) = faults.iter().position(Option::is_some) {
            bail!(
                "`{}` has {}, but the model was trained on {}. Measure as for the training data, or \
                 train with `crop` and `resample` nodes that bring all series to one grid",
                data.ids[sample],
                describe(&data.times.grids[sample]),
                faults[sample].as_deref().unwrap_or_default()
            );
        }
        let outside = |sample: usize| {
            self.ranges.iter().enumerate().find_map(|(channel, &(low, high))| {
                let margin = MARGIN * (high - low) + 1e-9 * high.abs();
                let mut values = data.values.channel(sample, channel);
                let value = values.find(|it| *it < low - margin || *it > high + margin)?;
                let name = &data.values.shape.channels[channel].name;
                let [value, low, high] = [value, low, high].map(brief);
                Some(format!("{name} is {value}, outside the training range of {low} to {high}"))
            })
        };
        Ok((0..data.len()).map(outside).collect())
    }

    /// What a grid should have been, if it is wrong.
    fn fault(&self, grid: &Grid) -> Option<String> {
        match self.grid.as_ref()? {
            Spacing::Fixed(usual) if are_alike(usual, grid) => None,
            Spacing::Fixed(usual) if describe(usual) == describe(grid) => {
                Some("other times in between".to_owned())
            }
            Spacing::Fixed(usual) => Some(describe(usual)),
            &Spacing::Between(least, most) => {
                let allowed = least - TOLERANCE * least.abs()..=most + TOLERANCE * most.abs();
                let ends =
                    if brief(least) == brief(most) { vec![least] } else { vec![least, most] };
                let ends: Vec<_> = ends.into_iter().map(brief).collect();
                (!allowed.contains(&interval(grid)?))
                    .then(|| format!("a point every {}", ends.join(" to ")))
            }
        }
    }
}
