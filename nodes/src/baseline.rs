//! The `baseline` node.

use anyhow::Result;
use labsweep_data::signal;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::refuse_unless;
use crate::value::dataset;

/// Subtracts the drift or background of each series, found from that series alone.
///
/// To scale a series by a stretch before the analyte arrives, use `normalize` with `baseline`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Baseline(signal::Baseline);

impl Node for Baseline {
    fn identity() -> (&'static str, u32) {
        ("baseline", 1)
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
