//! The `derive` node.

use anyhow::Result;
use labsweep_data::expression::{self, Expression};
use labsweep_engine::{Artifact, AtPrediction, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{refuse_unless, refuse_with};
use crate::value::dataset;

/// Works out new columns, channels or a target from expressions, and drops others.
///
/// An expression sees one sample at a time: its values, its time and its metadata.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Derive(expression::Derive);

impl Node for Derive {
    fn identity() -> (&'static str, u32) {
        ("derive", 1)
    }

    fn at_prediction(&self) -> AtPrediction {
        let expression::Derive { columns, drop, keep, .. } = &self.0;
        let changes_values = !columns.is_empty() || !drop.is_empty() || !keep.is_empty();
        if changes_values { AtPrediction::Apply } else { AtPrediction::Skip }
    }

    fn check(&self, check: &mut Check) -> Facts {
        refuse_unless(self.0.check(), check);
        let columns = self.0.columns.iter().map(|(name, text)| (format!("columns.{name}"), text));
        for (key, text) in
            columns.chain(self.0.target.iter().map(|text| ("target".to_owned(), text)))
        {
            if let Err(error) = Expression::parse(text) {
                refuse_with(&error, &key, check);
            }
        }
        check.input(&[Kind::Series, Kind::Table])
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let target = self.0.target.clone().filter(|_| !task.is_predicting());
        let derive = expression::Derive { target, ..self.0.clone() };
        dataset::change(task, |data| derive.apply(data))
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
