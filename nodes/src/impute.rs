//! The `impute` node.

use anyhow::Result;
use labsweep_data::About;
use labsweep_data::signal::{Fill, Fills, fill_gaps};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::FITTED;
use crate::value::{Stored, dataset};

/// Fills in the missing values that `load` kept with `missing: keep`.
///
/// A median or mean is fitted on `train` and applied to every part.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Impute {
    /// What stands in for a missing value.
    method: Fill,
    /// The number that `constant` fills in.
    value: Option<f64>,
    /// Fits on every sample, and lets a split follow. Every score after it is marked.
    #[serde(default)]
    allow_leakage: bool,
}

impl Stored for Fills {
    const NAME: &'static str = "fills";
}

impl Impute {
    fn is_fitted(&self) -> bool {
        matches!(self.method, Fill::Mean | Fill::Median)
    }

    fn follows_series(&self) -> bool {
        matches!(self.method, Fill::Linear | Fill::Previous)
    }
}

impl Node for Impute {
    fn identity() -> (&'static str, u32) {
        ("impute", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        let facts = check.input(&[Kind::Series, Kind::Table]);
        if self.follows_series() && facts.kind == Kind::Table {
            check.refuse(
                "method",
                "the values of a table have no neighbours in time",
                "write `median`, `mean` or `constant`",
            );
        }
        if self.value.is_some() != (self.method == Fill::Constant) {
            check.refuse(
                "value",
                "`value` and `method: constant` need each other",
                "write both or neither",
            );
        }
        match self.is_fitted() && !self.allow_leakage {
            true => facts.with(FITTED, check.name()),
            false => facts,
        }
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        let view = || dataset::view_of(task, &dataset::training_samples(task, self.allow_leakage)?);
        self.is_fitted().then(view).transpose()
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        Ok(Fills::fit(&dataset::read_values(task, task.input())?, self.method).alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let input = task.input();
        let (value, count) = if self.follows_series() {
            let mut data = dataset::read(task, input)?;
            let count = fill_gaps(&mut data, self.method)?;
            (dataset::write(data), count)
        } else {
            let (mut values, mut about) =
                (dataset::read_values(task, input)?, About::read(task, input)?);
            let fills = match self.value {
                Some(value) => Fills(vec![value; values.width()]),
                None => Fills::read(task, task.fitted())?,
            };
            let count = fills.apply(&mut values)?;
            if self.allow_leakage && self.is_fitted() {
                about.leak = Some("missing values were filled in from every sample".to_owned());
            }
            (about.onto(dataset::with_values(input.clone(), values)), count)
        };
        let notes = vec![format!("filled in {count} missing values")];
        Ok(Output { value, report: Report { notes, ..Report::default() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
