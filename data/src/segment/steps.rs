//! Steps as users list them, and matching them to recordings.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Dataset;
use crate::read::Table;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The recording's file name or id. Without it, the step is in every recording.
    pub file: Option<String>,
    /// Its first time, in the unit of the recording's times.
    pub start: f64,
    /// The time just past it. By default, the next start, or the end of the recording.
    pub end: Option<f64>,
    /// Its target, such as `10 nM`.
    pub label: Option<String>,
}

impl From<f64> for Step {
    fn from(start: f64) -> Self {
        Self { file: None, start, end: None, label: None }
    }
}

/// Reads a table with the column `start`, and any of `file`, `end` and `label`.
pub fn read_steps(path: &Path) -> Result<Vec<Step>> {
    let table = Table::open(path)?;
    let start = table.column("start").with_context(|| {
        format!("{} needs the column `start`, beside `file`, `end` and `label`", path.display())
    })?;
    let filled =
        |row, name| table.column(name).filter(|&at| !table.text(row, at).trim().is_empty());
    let text = |row, name| filled(row, name).map(|at| table.text(row, at).trim().to_owned());
    let step = |row| {
        for name in ["file", "label"] {
            ensure!(
                table.column(name).is_none() || filled(row, name).is_some(),
                "{}: step {} has no `{name}`; repeat it on each row",
                path.display(),
                row + 1
            );
        }
        let end = filled(row, "end").map(|at| table.number(row, at)).transpose()?;
        let start = table.number(row, start)?;
        Ok(Step { file: text(row, "file"), start, end, label: text(row, "label") })
    };
    (0..table.len()).map(step).collect()
}

/// The steps of each recording, in order of time.
pub(super) fn of_each(
    steps: &[Step],
    data: &Dataset,
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<Step>>> {
    // A name may be written with or without its folders and its extension, in any case.
    let mut names: HashMap<String, BTreeSet<usize>> = HashMap::new();
    for (recording, id) in data.ids.iter().enumerate() {
        let file = data.metadata.get("file").map(|files| &files[recording]);
        for name in [Some(id), file].into_iter().flatten().flat_map(|name| tails(name)) {
            names.entry(name).or_default().insert(recording);
        }
    }
    let (mut each, mut unknown) = (vec![Vec::new(); data.len()], BTreeSet::new());
    for step in steps {
        let Some(file) = &step.file else {
            each.iter_mut().for_each(|steps| steps.push(step.clone()));
            continue;
        };
        // Folders in front of a recording's whole name are those that the `path` shares.
        let is_whole = |tail: &String, recording: usize| {
            let file = data.metadata.get("file").map(|files| &files[recording]);
            [Some(&data.ids[recording]), file].into_iter().flatten().any(|it| tails(it)[0] == *tail)
        };
        let found = tails(file).into_iter().enumerate().find_map(|(cut, tail)| {
            let found = names.get(&tail)?.iter().filter(|&&it| cut == 0 || is_whole(&tail, it));
            Some(found.copied().collect::<Vec<_>>()).filter(|found| !found.is_empty())
        });
        match found {
            Some(found) => found.into_iter().for_each(|it| each[it].push(step.clone())),
            None => drop(unknown.insert(file.as_str())),
        }
    }
    let unknown = unknown.into_iter().collect::<Vec<_>>().join(", ");
    for (id, steps) in data.ids.iter().zip(&mut each) {
        let hint =
            if unknown.is_empty() { "" } else { "; steps are listed for no recording under: " };
        ensure!(!steps.is_empty(), "no steps are listed for `{id}`{hint}{unknown}");
        steps.sort_by(|a, b| a.start.total_cmp(&b.start));
    }
    if !unknown.is_empty() {
        notes.push(format!("steps are listed for recordings that are not in the input: {unknown}"));
    }
    Ok(each)
}

/// A name in lower case, then without its first folder, and so on.
fn tails(name: &str) -> Vec<String> {
    let name = name.to_lowercase().replace('\\', "/");
    let starts = name.match_indices('/').map(|(at, _)| at + 1);
    [0].into_iter().chain(starts).map(|at| name[at..].to_owned()).collect()
}

/// Each of one recording's steps with the time just past it.
pub(crate) fn with_ends(steps: &[Step]) -> impl Iterator<Item = (&Step, f64)> {
    steps.iter().enumerate().map(|(at, step)| {
        let next = steps.get(at + 1).map(|next| next.start);
        (step, step.end.or(next).unwrap_or(f64::INFINITY))
    })
}
