//! The `resample` node.

use anyhow::Result;
use labsweep_data::signal;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::refuse_unless;
use crate::value::dataset;

/// Puts each series on evenly spaced, rising times.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Resample(signal::Resample);

impl Node for Resample {
    fn identity() -> (&'static str, u32) {
        ("resample", 1)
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
