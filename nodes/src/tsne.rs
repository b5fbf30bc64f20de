//! The `tsne` node.

use anyhow::Result;
use labsweep_data::Channel;
use labsweep_engine::{
    Artifact, AtPrediction, Check, Context, Cost, Facts, Kind, Node, Output, Report,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::MAPPED;
use crate::host::Host;
use crate::value::dataset::{self, Ends};
use crate::value::{Stored, features};

/// Maps samples to two dimensions by t-SNE, for a scatter `plot`.
///
/// It uses the values of all parts and no targets. It cannot place new samples, so no model may
/// follow it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Tsne(labsweep_features::tsne::Tsne);

/// The divergence that was reached, beside the map itself.
#[derive(Serialize, Deserialize)]
struct Divergence(f64);

impl Stored for Divergence {
    const NAME: &'static str = "divergence";
}

impl Node for Tsne {
    fn identity() -> (&'static str, u32) {
        ("tsne", 1)
    }

    fn is_random(&self) -> bool {
        true
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(&[Kind::Table, Kind::Series]).giving(Kind::Table).with(MAPPED, check.name())
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        let (count, bytes) =
            (Ends::read(task, task.input())?.0.len() as f64, dataset::size(task.input()));
        Ok(Cost {
            seconds: count * (self.0.iterations as f64 * 3e-7 + bytes as f64 * 3e-12),
            bytes: 5 * bytes + (count * self.0.perplexity.min(count) * 150.0) as u64,
        })
    }

    /// The values alone, so that correcting a label does not draw the map again.
    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        Ok(Some(features::matrix(task, None)?.alone()))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let samples = Stored::read(task, task.input())?;
        let map = Host::lend(task, |host| self.0.embed(&samples, task.seed(), host))?;
        Ok(Divergence(map.divergence).onto(map.points.alone()))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let columns = ["t-SNE 1", "t-SNE 2"].map(Channel::named).into();
        let value = features::table(task, columns, Stored::read(task, task.fitted())?);
        let Divergence(divergence) = Stored::read(task, task.fitted())?;
        let notes = vec![format!("the Kullback-Leibler divergence is {divergence:.3}")];
        Ok(Output { value, report: Report { notes, ..Report::default() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
