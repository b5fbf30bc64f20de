//! The `embed` node.

use anyhow::Result;
use labsweep_data::Channel;
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report, Wanted};
use labsweep_features::Matrix;
use labsweep_learn::{Cnn, ConvNet, Weights};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::value::pictures::{Feed, Pictures};
use crate::value::{Stored, dataset, features};
use crate::weights;

/// The blob that keeps the network for an exported model.
const BACKBONE: &str = "backbone";

/// Turns each image into the features that a frozen, pretrained network gives it.
///
/// Nothing is fitted. Ahead of the split it runs once for a whole sweep, and any model can learn
/// from its table.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Embed {
    /// The network. Its last layer is left off.
    model: Cnn,
}

impl Node for Embed {
    fn identity() -> (&'static str, u32) {
        ("embed", 1)
    }

    fn is_random(&self) -> bool {
        self.model.weights() == Some(&Weights::Random)
    }

    fn files(&self) -> Vec<Wanted> {
        weights::files(&self.model)
    }

    fn check(&self, check: &mut Check) -> Facts {
        weights::check(&self.model, check);
        check.input(&[Kind::Images]).giving(Kind::Table)
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        let images = Pictures::read(task, task.input())?.0.len();
        let (own, reading) =
            (self.model.cost(images, None), crate::value::pictures::cost(task, 1)?);
        Ok(Cost { seconds: own.seconds + reading.seconds, bytes: own.bytes + reading.bytes })
    }

    fn keep(&self, output: &Artifact, task: &Context) -> Result<Artifact> {
        Ok(Artifact::default().with(BACKBONE, task.read(output, BACKBONE)?.into_owned()))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let weights = match task.is_predicting() {
            true => Some(task.read(task.fitted(), BACKBONE)?.into_owned()),
            false => weights::read(task, &self.model)?,
        };
        let network = ConvNet::backbone(&self.model, weights.as_deref(), task.seed())?;
        let Pictures(all) = Stored::read(task, task.input())?;
        let feed = Feed::new(task, &all);
        let outputs = Host::lend(task, |host| network.predict(&feed, host));
        feed.close()?;
        let (values, width) = (outputs?.into_iter().map(f64::from).collect(), network.outputs());
        let columns = (1..=width).map(|at| Channel::named(format!("feature_{at}"))).collect();
        let table = features::table(task, columns, Matrix { values, width });
        Ok(table
            .with(BACKBONE, weights.unwrap_or_else(|| network.to_safetensors(Default::default())))
            .into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
