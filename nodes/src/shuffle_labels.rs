//! The `shuffle-labels` node.

use anyhow::Result;
use labsweep_data::shuffle::shuffled_order;
use labsweep_data::{Lineage, Parts, Targets};
use labsweep_engine::{Artifact, AtPrediction, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::SHUFFLED;
use crate::value::{Stored, dataset};

/// Shuffles the targets, to find what a model scores by luck. `compare` makes that a p-value.
///
/// Targets move within each part. If every group has one target they move between whole groups,
/// and otherwise within each group.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShuffleLabels {
    /// Which shuffle this is, as `$shuffle` of an axis that counts from 0. Round 0 changes nothing.
    round: u32,
}

impl Node for ShuffleLabels {
    fn identity() -> (&'static str, u32) {
        ("shuffle-labels", 1)
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(Kind::DATASETS).with(SHUFFLED, check.name())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let input = task.input();
        let (targets, parts) = (Targets::read(task, input)?, Parts::read(task, input)?);
        // A repeat reseeds the training but not the shuffle, so each round is one labelling.
        let order =
            shuffled_order(&targets, &parts, &Lineage::read(task, input)?, self.round.into())?;
        Ok(if self.round == 0 { input.clone() } else { targets.select(&order).onto(input.clone()) }
            .into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
