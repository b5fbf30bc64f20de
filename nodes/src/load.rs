//! The `load` node.

use anyhow::Result;
use labsweep_data::read::{self, Precedent};
use labsweep_data::{Form, TRAIN, VALIDATION};
use labsweep_engine::{
    Artifact, Check, Context, Facts, File, Fitting, Kind, Link, Node, NodeType, Output, Report,
    Wanted,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::facts::{HELD_OUT, refuse_unless};
use crate::value::{Stored, dataset};

/// Reads delimited text, Excel, MATLAB, NumPy, Parquet or RDML files as a table or as series, and PNG,
/// JPEG or TIFF files as images.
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

    fn adapt(&self, fitting: Fitting) -> Option<Value> {
        let read::Paths::Parts(mut parts) = self.0.path.clone() else { return None };
        let validation = parts.remove(VALIDATION).filter(|_| fitting.with_validation)?;
        parts.entry(TRAIN.to_owned()).or_default().extend(validation);
        Some(json!({"path": parts}))
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.no_input();
        let checked = self.0.check();
        let kind = match checked {
            _ if self.0.reads_images() => Kind::Images,
            Ok(None) => Kind::Table,
            _ => Kind::Series,
        };
        refuse_unless(checked.map(drop), check);
        let roles = self.0.patterns();
        let parts = roles.iter().filter_map(|(role, _)| role.strip_prefix("path."));
        parts
            .filter(|part| *part != TRAIN)
            .fold(Facts::new(kind), |facts, part| facts.with(HELD_OUT, part))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let files = |role: &str| {
            let limited = |(found, file)| read::File { length: task.length(found), ..file };
            task.files(role).iter().zip(readable(task.files(role))).map(limited).collect()
        };
        let loaded = match task.is_predicting() {
            true => self.0.read_like(&Precedent::read(task, task.fitted())?, &files)?,
            false => self.0.read_with_notes(&files)?,
        };
        let notes = [loaded.summary()].into_iter().chain(loaded.notes).collect();
        Ok(Output {
            value: dataset::write(loaded.data),
            report: Report { notes, ..Report::default() },
        })
    }

    fn keep(&self, output: &Artifact, task: &Context) -> Result<Artifact> {
        Ok(Precedent::of(&dataset::read(task, output)?).alone())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}

impl Stored for Precedent {
    const NAME: &'static str = "precedent";
}

/// Turns a link that made its data up into one that reads such data, laid out as `show` writes it.
pub(crate) fn stand_in(task: &Context, link: &mut Link) -> Result<()> {
    let data = dataset::read(task, &link.output)?;
    let load = read::Load {
        path: read::Paths::List(vec![String::new()]),
        layout: (data.values.shape.form == Form::Series).then_some(read::Layout::Long),
        id: vec!["id".into()],
        ..read::Load::default()
    };
    (link.node_type, link.params) = (NodeType::of::<Load>().into(), serde_json::to_value(load)?);
    link.fitted = Precedent::of(&data).onto(link.fitted.clone());
    Ok(())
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
        .map(|file| read::File { name: file.name.clone(), path: file.path.clone(), length: None })
        .collect()
}
