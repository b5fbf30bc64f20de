//! The `features` node.

use std::collections::HashSet;

use anyhow::{Context as _, Result, bail};
use labsweep_data::{Channel, Dataset};
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report};
use labsweep_features::Matrix;
use labsweep_features::extract::Extract;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::value::{dataset, features};

/// Sums each series up as a row of a table: wavelet scales, Fourier bands, statistics, peaks and
/// valleys.
///
/// Each sample is treated on its own, so nothing is fitted. With several channels, each column's
/// name starts with its channel's.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Features {
    /// The features to take of each channel.
    #[schemars(length(min = 1))]
    extract: Vec<Extract>,
}

impl Features {
    fn names(&self) -> Vec<String> {
        self.extract.iter().flat_map(Extract::names).collect()
    }

    /// The rows of samples that share their times.
    fn rows(
        &self,
        data: &Dataset,
        samples: &[usize],
        host: &dyn labsweep_features::Host,
    ) -> Result<Vec<Vec<f64>>> {
        let times = &data.times.grids[samples[0]].0;
        let extractors =
            self.extract.iter().map(|it| it.prepare(times)).collect::<Result<Vec<_>>>();
        let extractors =
            extractors.with_context(|| format!("sample `{}`", data.ids[samples[0]]))?;
        Ok(host.map(samples, |&sample| {
            let mut row = Vec::new();
            for channel in 0..data.values.width() {
                let values: Vec<_> = data.values.channel(sample, channel).collect();
                row.extend(extractors.iter().flat_map(|extract| extract(&values)));
            }
            Ok(row)
        })?)
    }
}

impl Node for Features {
    fn identity() -> (&'static str, u32) {
        ("features", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        let mut seen = HashSet::new();
        if let Some(name) = self.names().into_iter().find(|name| !seen.insert(name.clone())) {
            let hint = "give a peak or valley a `name`, or use two nodes and `concat`";
            check.refuse("extract", format!("two features would be called `{name}`"), hint);
        }
        check.input(&[Kind::Series]).giving(Kind::Table)
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        let bytes = dataset::size(task.input());
        Ok(Cost { seconds: bytes as f64 * self.names().len() as f64 * 1e-9, bytes: 3 * bytes })
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (data, names) = (dataset::read(task, task.input())?, self.names());
        let channels = &data.values.shape.channels;
        let column = |of: &Channel, name: &String| match channels.len() {
            1 => Channel::named(name),
            _ => Channel::named(format!("{}_{name}", of.name)),
        };
        let columns: Vec<_> =
            channels.iter().flat_map(|of| names.iter().map(|name| column(of, name))).collect();
        let mut by_grid = vec![Vec::new(); data.times.grids.distinct().len()];
        for sample in 0..data.len() {
            features::usable(&data.values, &data.ids, sample)?;
            by_grid[data.times.grids.code(sample)].push(sample);
        }
        let mut matrix = Matrix::zeros(data.len(), columns.len());
        for samples in by_grid {
            let rows = Host::lend(task, |host| self.rows(&data, &samples, host))?;
            for (sample, row) in samples.into_iter().zip(rows) {
                if let Some(at) = row.iter().position(|value| !value.is_finite()) {
                    bail!("`{}` has no finite `{}`", data.ids[sample], columns[at].name);
                }
                matrix.values[sample * row.len()..][..row.len()].copy_from_slice(&row);
            }
        }
        Ok(features::table(task, columns, matrix).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
