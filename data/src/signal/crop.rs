//! Keeping a stretch of each series.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Stretch, extent, narrow};
use crate::{Dataset, Grid, Ragged, Refusal};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Crop {
    /// The first time, wavelength or cycle to keep.
    pub from: Option<f64>,
    /// The last one to keep.
    pub to: Option<f64>,
    /// Keeps only this many points from there on. A series with fewer is an error.
    #[schemars(range(min = 1))]
    pub points: Option<usize>,
}

impl Crop {
    pub fn check(&self) -> Result<(), Refusal> {
        Refusal::unless(
            *self != Self::default(),
            "from",
            "`crop` keeps everything",
            "write `from`, `to` or `points`",
        )?;
        self.stretch().check("from")
    }

    fn stretch(&self) -> Stretch {
        Stretch { from: self.from, to: self.to }
    }

    pub fn apply(&self, data: &mut Dataset) -> Result<()> {
        self.check()?;
        let inside = |grid: &Grid| -> Vec<usize> {
            let steps = (0..grid.0.len()).filter(|&step| self.stretch().contains(grid.0[step]));
            steps.take(self.points.unwrap_or(usize::MAX)).collect()
        };
        let (grids, width) = (&data.times.grids, data.values.width());
        let kept: Vec<_> = grids.distinct().iter().map(inside).collect();
        let mut numbers = Ragged::default();
        for (sample, old) in data.values.numbers.iter().enumerate() {
            let (grid, steps) = (&grids[sample], &kept[grids.code(sample)]);
            if steps.len() < self.points.unwrap_or(1) {
                let (first, last) = grid.extent();
                bail!(
                    "sample `{}` runs from {first} to {last}, and has {} points in the stretch to \
                     keep; change `from`, `to` or `points`, or drop it with a `filter` node",
                    data.ids[sample],
                    steps.len()
                );
            }
            numbers.push(steps.iter().flat_map(|step| &old[step * width..][..width]).copied());
            narrow(
                data.lineage.sources.get_mut(sample),
                grid,
                extent(steps.iter().map(|&step| grid.0[step])),
            );
        }
        data.times.grids =
            grids.map(|grid| Grid(inside(grid).iter().map(|&step| grid.0[step]).collect()));
        data.values.numbers = numbers;
        Ok(())
    }
}
