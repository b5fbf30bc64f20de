//! The `chains` node.

use anyhow::{Result, ensure};
use labsweep_data::Channel;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use labsweep_features::Matrix;
use labsweep_imaging::Linking;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::DETECTED;
use crate::value::pictures::{Finds, Pictures};
use crate::value::{Stored, dataset, features};

/// Links the beads that `detect` found into chains, and counts the chains of each length.
///
/// It gives a table with the columns `chains_1`, `chains_2` and so on. A `plot` draws the chains.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Chains {
    #[serde(flatten)]
    linking: Linking,
    /// The length of the last column, which also counts all longer chains.
    #[schemars(range(min = 1, max = 10_000))]
    longest: usize,
}

impl Default for Chains {
    fn default() -> Self {
        Self { linking: Linking::default(), longest: 18 }
    }
}

impl Node for Chains {
    fn identity() -> (&'static str, u32) {
        ("chains", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        let facts = check.input(&[Kind::Table]);
        if check.is_wired() && facts.get(DETECTED).is_none() {
            check.refuse("input", "there are no beads to link", "name a `detect` node");
        }
        facts
    }

    fn run(&self, task: &Context) -> Result<Output> {
        ensure!(task.input().get(Finds::NAME).is_some(), "it must come right after `detect`");
        let Finds(mut finds) = Stored::read(task, task.input())?;
        let mut counts = Matrix::zeros(finds.len(), self.longest);
        for (found, counts) in finds.iter_mut().zip(counts.rows_mut()) {
            (found.links, found.chains) = self.linking.link(&found.beads);
            let mut lengths = vec![0; found.beads.len() - found.links.len()];
            found.chains.iter().for_each(|&chain| lengths[chain] += 1);
            lengths
                .into_iter()
                .for_each(|length: usize| counts[length.min(self.longest) - 1] += 1.0);
        }
        let columns = (1..=self.longest).map(|length| Channel::named(format!("chains_{length}")));
        let table = Finds(finds).onto(features::table(task, columns.collect(), counts));
        Ok(Pictures::read(task, task.input())?.onto(table).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
