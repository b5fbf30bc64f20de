//! The `smooth` node.

use anyhow::Result;
use labsweep_data::signal;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::refuse_unless;
use crate::value::dataset;

/// Smooths each series, or takes its derivative.
///
/// The series keeps its length. Near the ends, Savitzky-Golay uses the first and last whole window,
/// and the other methods repeat the first and last value.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Smooth(signal::Smooth);

impl Node for Smooth {
    fn identity() -> (&'static str, u32) {
        ("smooth", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        refuse_unless(self.0.check(), check);
        check.input(&[Kind::Series])
    }

    fn run(&self, task: &Context) -> Result<Output> {
        dataset::change(task, |data| self.0.apply(data))
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
