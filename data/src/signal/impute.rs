//! Filling in missing values: from other samples, or from the neighbours in a series.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::statistics::{mean, median};
use crate::{Dataset, Values};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fill {
    /// The median of the column or channel in `train`.
    Median,
    /// Its mean in `train`.
    Mean,
    /// The stated `value`.
    Constant,
    /// A straight line across each gap of a series, and the nearest value at its ends.
    Linear,
    /// The last value so far in a series, and the first value at its start.
    Previous,
}

/// What stands in for a missing value of each channel; NaN if nothing is known of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fills(pub Vec<f64>);

impl Fills {
    pub fn fit(values: &Values, method: Fill) -> Self {
        let centre = if method == Fill::Mean { mean } else { median };
        let column = |at| {
            values
                .numbers
                .items
                .iter()
                .skip(at)
                .step_by(values.width())
                .copied()
                .collect::<Vec<_>>()
        };
        Self((0..values.width()).map(|at| centre(&column(at))).collect())
    }

    /// Gives the number of values that were filled in.
    pub fn apply(&self, values: &mut Values) -> Result<usize> {
        let mut count = 0;
        let slots = values.numbers.items.iter_mut().zip((0..self.0.len()).cycle());
        for (slot, channel) in slots.filter(|(slot, _)| slot.is_nan()) {
            if self.0[channel].is_nan() {
                let name = &values.shape.channels[channel].name;
                bail!(
                    "`{name}` has no value in `train` to fill its gaps with; leave it out with `ignore` in `load`"
                );
            }
            *slot = self.0[channel];
            count += 1;
        }
        Ok(count)
    }
}

/// Fills gaps along each series, and gives the number of values that were filled in.
pub fn fill_gaps(data: &mut Dataset, method: Fill) -> Result<usize> {
    let (width, mut count) = (data.values.width(), 0);
    for (sample, channel) in
        (0..data.len()).flat_map(|sample| (0..width).map(move |at| (sample, at)))
    {
        let old: Vec<_> = data.values.channel(sample, channel).collect();
        let (times, mut start) = (&data.times.grids[sample].0, 0);
        for run in old.chunk_by(|a, b| a.is_nan() == b.is_nan()) {
            let gap = start..start + run.len();
            start = gap.end;
            if !run[0].is_nan() {
                continue;
            }
            let (before, after) =
                (gap.start.checked_sub(1), Some(gap.end).filter(|end| *end < old.len()));
            let (a, b) = match (before, after) {
                (Some(a), Some(b)) if method == Fill::Linear => (a, b),
                (Some(only), _) | (_, Some(only)) => (only, only),
                (None, None) => bail!(
                    "sample `{}` has no value at all in `{}`; drop it with a `filter` node, or write `method: median`",
                    data.ids[sample],
                    data.values.shape.channels[channel].name
                ),
            };
            if b > gap.start {
                data.lineage.look_ahead(sample, None);
            }
            count += gap.len();
            for step in gap {
                let share = if times[a] == times[b] {
                    0.0
                } else {
                    (times[step] - times[a]) / (times[b] - times[a])
                };
                data.values.numbers.get_mut(sample)[step * width + channel] =
                    old[a] + share.clamp(0.0, 1.0) * (old[b] - old[a]);
            }
        }
    }
    Ok(count)
}
