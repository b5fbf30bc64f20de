//! The `filter` node.

use anyhow::{Result, ensure};
use labsweep_data::expression::Expression;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::refuse_with;
use crate::value::dataset;

/// Keeps the samples that meet a condition, in every part, and lists the others in `<node>.csv`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// The samples to keep, as in `sensor != "S3" and level >= 10 nM`.
    keep: Option<String>,
    /// The samples to drop, as in `max(current) > 5 µA`.
    drop: Option<String>,
}

impl Filter {
    /// Each key that is stated, its condition, and what that must come to for a sample to stay.
    fn conditions(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        let keep = self.keep.as_deref().map(|text| ("keep", text, true));
        keep.into_iter().chain(self.drop.as_deref().map(|text| ("drop", text, false)))
    }
}

impl Node for Filter {
    fn identity() -> (&'static str, u32) {
        ("filter", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        if self.conditions().next().is_none() {
            check.refuse(
                "keep",
                "`filter` has no condition",
                "write `keep:` or `drop:`, as in `keep: level > 0`",
            );
        }
        for (key, text, _) in self.conditions() {
            if let Err(error) = Expression::parse(text) {
                refuse_with(&error, key, check);
            }
        }
        check.input(Kind::DATASETS)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let mut data = dataset::read(task, task.input())?;
        let (count, mut dropped, mut notes) =
            (data.len(), Rows::new(["id", "part", "reason"]), Vec::new());
        for (key, text, wanted) in self.conditions() {
            let condition = Expression::parse(text)?;
            if task.is_predicting() && !condition.suits_new(&data) {
                notes.push(format!(
                    "`{key}: {text}` is not applied, as new data lacks what it names"
                ));
                continue;
            }
            let strangers = condition.strangers(&data).into_iter();
            notes.extend(
                strangers.map(|word| format!("`{key}` names \"{word}\", which no sample has")),
            );
            let truths = condition.test(&data)?;
            let (kept, lost): (Vec<_>, Vec<_>) =
                (0..data.len()).partition(|&at| truths[at] == wanted);
            let reason = format!("{key}: {text}");
            if task.is_predicting() && kept.is_empty() {
                let flags = vec![Some(format!("rejected by `{reason}`")); lost.len()];
                dataset::flag(&mut data, flags);
                continue;
            }
            ensure!(
                !kept.is_empty(),
                "`{key}: {text}` leaves no sample{}",
                notes.iter().map(|it| format!("; {it}")).collect::<String>()
            );
            for sample in lost {
                dropped.push([&data.ids[sample], &data.parts[sample].name, &reason]);
                if task.is_predicting() {
                    data.note_removal(sample, format!("rejected by `{reason}`"));
                }
            }
            data = data.select(&kept);
        }
        notes.insert(0, format!("kept {} of {count} samples", data.len()));
        Ok(Output { value: dataset::write(data), report: Report { notes, ..dropped.into() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
