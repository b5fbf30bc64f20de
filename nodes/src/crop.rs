//! The `crop` node.

use anyhow::Result;
use labsweep_data::signal;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::refuse_unless;
use crate::value::dataset;

/// Keeps a stretch of each series: a range of times or wavelengths, or its first points.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Crop(signal::Crop);

impl Node for Crop {
    fn identity() -> (&'static str, u32) {
        ("crop", 1)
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
