//! The `load` node.

use anyhow::Result;
use labsweep_data::{TRAIN, read};
use labsweep_engine::{Artifact, Check, Context, Facts, File, Kind, Node, Output, Report, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{HELD_OUT, refuse_unless};
use crate::value::dataset;

/// Reads delimited text, Excel, MATLAB, NumPy, Parquet or RDML files as a table or as series.
///
/// `labsweep inspect FILE` shows how a file is understood, and writes this node for it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Load(read::Load);

impl Node for Load {
    fn identity() -> (&'static str, u32) {
        ("load", 1)
    }

    fn files(&self) -> Vec<Wanted> {
        wanted_files(&self.0)
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.no_input();
        let checked = self.0.check();
        let kind = if checked == Ok(None) { Kind::Table } else { Kind::Series };
        refuse_unless(checked.map(drop), check);
        let roles = self.0.patterns();
        let parts = roles.iter().filter_map(|(role, _)| role.strip_prefix("path."));
        parts
            .filter(|part| *part != TRAIN)
            .fold(Facts::new(kind), |facts, part| facts.with(HELD_OUT, part))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let loaded = self.0.read_with_notes(&|role| readable(task.files(role)))?;
        let notes = [loaded.summary()].into_iter().chain(loaded.notes).collect();
        Ok(Output {
            value: dataset::write(loaded.data),
            report: Report { notes, ..Report::default() },
        })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}

/// The files that the engine must find for these settings.
pub fn wanted_files(load: &read::Load) -> Vec<Wanted> {
    let wanted =
        |(role, patterns): (String, _)| Wanted { side: !role.starts_with("path"), role, patterns };
    load.patterns().into_iter().map(wanted).collect()
}

/// What the engine found, as the readers take it.
pub fn readable(files: &[File]) -> Vec<read::File> {
    files
        .iter()
        .map(|file| read::File { name: file.name.clone(), path: file.path.clone() })
        .collect()
}
