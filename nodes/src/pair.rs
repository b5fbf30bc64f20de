//! The `pair` node.

use anyhow::Result;
use labsweep_data::combine;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{of_like_datasets, refuse_unless};
use crate::value::dataset;

/// Makes one sample of two measurements, such as a spectrum before and after binding.
///
/// The members come from two inputs, or from one in which metadata tells them apart.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Pair(combine::Pair);

impl Node for Pair {
    fn identity() -> (&'static str, u32) {
        ("pair", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        let (facts, inputs) = of_like_datasets(check, &[Kind::Series, Kind::Table]);
        if check.is_wired() {
            refuse_unless(self.0.check(inputs), check);
        }
        facts
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (pairs, lone) = self.0.apply(dataset::read_all(task)?)?;
        let mut report = Report::default();
        if !lone.is_empty() {
            report.notes.push(format!("dropped {} samples without a partner", lone.len()));
            let cells = lone.into_iter().map(|id| vec![id]).collect();
            report.rows = Some(Rows { cells, ..Rows::new(["unpaired"]) });
        }
        Ok(Output { value: dataset::write(pairs), report })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
