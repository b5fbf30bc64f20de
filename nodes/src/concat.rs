//! The `concat` node.

use std::collections::HashSet;

use anyhow::Result;
use labsweep_data::combine;
use labsweep_engine::{Artifact, AtPrediction, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::of_like_datasets;
use crate::value::dataset;

/// Puts several datasets together: more samples, or more features of the same samples.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Concat {
    /// What each further input adds.
    along: Along,
    /// A name for each input, to tell equal ids or columns apart. The default is 1, 2 and so on.
    #[serde(default)]
    names: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Along {
    /// Other samples with the same columns. Each gets its input's name as the metadata `source`.
    Samples,
    /// Other columns or channels of the same samples, which are matched by id.
    Features,
}

impl Node for Concat {
    fn identity() -> (&'static str, u32) {
        ("concat", 1)
    }

    fn at_prediction(&self) -> AtPrediction {
        if matches!(self.along, Along::Samples) { AtPrediction::Skip } else { AtPrediction::Apply }
    }

    fn check(&self, check: &mut Check) -> Facts {
        let (facts, inputs) = of_like_datasets(
            check,
            &Kind::DATASETS[..if matches!(self.along, Along::Samples) { 3 } else { 2 }],
        );
        let distinct = self.names.iter().collect::<HashSet<_>>().len();
        if check.is_wired()
            && !self.names.is_empty()
            && (distinct, self.names.len()) != (inputs, inputs)
        {
            check.refuse(
                "names",
                "`names` does not fit the inputs",
                format!("list {inputs} different names"),
            );
        }
        facts
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let sets = dataset::read_all(task)?;
        let name = |at: usize| self.names.get(at).cloned().unwrap_or_else(|| (at + 1).to_string());
        let names: Vec<_> = (0..sets.len()).map(name).collect();
        let all = match self.along {
            Along::Samples => combine::samples(sets, &names),
            Along::Features => combine::features(sets, &names),
        };
        Ok(dataset::write(all?).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
