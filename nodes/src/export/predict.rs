//! Taking raw files through an exported model.

use std::collections::HashSet;

use anyhow::{Context as _, Result, ensure};
use labsweep_data::{Dataset, Metadata, Removal};
use labsweep_engine::{Artifact, Context, Link, Predictor, Rows, Wanted, find_files};
use serde_json::json;

use super::Model;
use super::expected::Expected;
use crate::train;
use crate::value::Stored;
use crate::value::dataset::{self, FLAG};
use crate::value::model::Predictions;

pub struct Predicted {
    /// A row for each sample, predicted or not.
    pub rows: Rows,
    /// What the steps had to say, each after its name.
    pub notes: Vec<String>,
}

impl Model {
    /// `data` are paths or patterns for the first step that reads files.
    pub fn predict(&mut self, data: &[String]) -> Result<Predicted> {
        self.direct(data)?;
        let predictor = Predictor::default();
        let (mut outputs, mut notes) = (Vec::<Artifact>::new(), Vec::new());
        for link in &self.links {
            let mut inputs: Vec<_> = link.inputs.iter().map(|&at| outputs[at].clone()).collect();
            let hold = |data: &mut Artifact| predictor.within(link, |task| hold(task, data));
            let mut step = || {
                inputs.iter_mut().take(1).try_for_each(hold)?;
                let mut output = predictor.apply(link, std::mem::take(&mut inputs))?;
                if link.inputs.is_empty() {
                    hold(&mut output.value)?;
                }
                anyhow::Ok(output)
            };
            let output = step().with_context(|| format!("in the step `{}`", link.name))?;
            notes.extend(output.report.notes.iter().map(|note| format!("{}: {note}", link.name)));
            outputs.push(output.value);
        }
        let last = &self.links[self.links.len() - 1];
        let rows = predictor.within(last, |task| self.rows(task, &outputs))?;
        Ok(Predicted { rows, notes })
    }

    /// Points the first source at the data, less any file that a step has been given beside it.
    fn direct(&mut self, data: &[String]) -> Result<()> {
        let mut beside = HashSet::new();
        for link in &self.links {
            let files = find_files("".as_ref(), &link.wanted()?)?;
            beside.extend(
                files.iter().flat_map(|it| it.iter()).map(|it| it.path.canonicalize().ok()),
            );
        }
        let wanted = Wanted { role: String::new(), patterns: data.to_vec(), side: false };
        let found = find_files("".as_ref(), &[wanted])?.remove(0);
        let paths =
            found.iter().map(|it| &it.path).filter(|it| !beside.contains(&it.canonicalize().ok()));
        let paths: Vec<_> = paths.map(|path| path.to_string_lossy()).collect();
        // A pattern says where the names of its files start, which a list of them does not.
        self.links[0].params["path"] =
            if paths.len() == found.len() { json!(data) } else { json!(paths) };
        for link in self.links.iter().filter(|link| link.inputs.is_empty()) {
            let Link { name, .. } = link;
            ensure!(
                link.wanted()?.iter().any(|wanted| !wanted.side),
                "the model reads a second set of files: name them with `--set {name}.path=FILES`"
            );
        }
        Ok(())
    }

    fn rows(&self, task: &Context, outputs: &[Artifact]) -> Result<Rows> {
        let output = &outputs[outputs.len() - 1];
        let (data, predictions) = (dataset::read(task, output)?, Predictions::read(task, output)?);
        let classes = &predictions.classes;
        let unit = self.unit.as_ref().filter(|_| classes.is_empty());
        let headings =
            ["id", "prediction"].into_iter().chain(unit.map(|_| "unit")).map(str::to_owned);
        let outputs_headings = train::headings(task, output, classes)?;
        let mut rows = Rows::new(headings.chain(outputs_headings).chain([FLAG.to_owned()]));
        let mut unpredicted = Vec::new();
        for (sample, id) in data.ids.iter().enumerate() {
            if predictions.samples.binary_search(&sample).is_err() {
                unpredicted
                    .push((id.clone(), "it ends before the origin of the forecast".to_owned()));
                continue;
            }
            let class = classes.get(predictions.class_of(sample)).map(|it| it.text.clone());
            let numbers = predictions.of(sample).iter().map(|&it| (it as f32).to_string());
            let flag = data.metadata.get(FLAG).map(|flags| flags[sample].clone());
            let cells = [id.clone()].into_iter().chain(class).chain(numbers).chain(unit.cloned());
            rows.push(cells.chain([flag.unwrap_or_default()]));
        }
        unpredicted.extend(lost(task, outputs, &data)?.into_iter().map(|it| (it.id, it.reason)));
        for (id, reason) in unpredicted {
            let blanks = vec![String::new(); rows.columns.len() - 2];
            rows.push([vec![id], blanks, vec![format!("not predicted: {reason}")]].concat());
        }
        Ok(rows)
    }
}

/// Holds data against what a link expects, and flags the samples that lie outside it.
fn hold(task: &Context, artifact: &mut Artifact) -> Result<()> {
    if task.fitted().get(Expected::NAME).is_none() {
        return Ok(());
    }
    let mut data = dataset::read(task, artifact)?;
    let flags = Expected::read(task, task.fitted())?.hold(&data)?;
    dataset::flag(&mut data, flags);
    *artifact = Metadata::onto(&data.metadata, artifact.clone());
    Ok(())
}

/// The samples that have no part in any prediction, each with the reason. One that a `filter`
/// dropped from one branch may have come through another.
fn lost(task: &Context, outputs: &[Artifact], predicted: &Dataset) -> Result<Vec<Removal>> {
    let span = |it: &labsweep_data::Source| (it.origin, it.start.to_bits(), it.end.to_bits());
    let used = &predicted.lineage.sources.items;
    let mut origins: HashSet<_> = used.iter().map(|source| source.origin).collect();
    let mut spans: HashSet<_> = used.iter().map(span).collect();
    let mut lost = predicted.about.removed.clone();
    lost.retain(|removal| spans.insert(span(&removal.source)));
    origins.extend(lost.iter().map(|removal| removal.source.origin));

    let first = dataset::read(task, &outputs[0])?;
    for (id, sources) in first.ids.iter().zip(first.lineage.sources.iter()) {
        if origins.insert(sources[0].origin) {
            let reason = "it is too short for a window, or has no partner".to_owned();
            lost.push(Removal { id: id.clone(), target: None, source: sources[0], reason });
        }
    }
    Ok(lost)
}
