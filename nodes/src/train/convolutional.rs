//! What a `train` node does with a convolutional network.

use anyhow::Result;
use labsweep_data::{Parts, TRAIN, VALIDATION};
use labsweep_engine::{Artifact, Context, Cost};
use labsweep_learn::{self as learn, Cnn, ConvNet, Labelled};
use serde_json::{Map, Value};

use super::examples::View;
use super::predictor::{Standard, in_single};
use super::{Samples, Train};
use crate::host::Host;
use crate::value::Stored;
use crate::value::model::History;
use crate::value::pictures::{self, Feed, Pictures};
use crate::weights;

/// The blob of the trained network, as safetensors.
pub(super) const CONVOLUTIONAL: &str = "convolutional network";

fn some(task: &Context, samples: &[usize]) -> Result<Pictures> {
    let Pictures(all) = Stored::read(task, task.input())?;
    Ok(Pictures(samples.iter().map(|&sample| all[sample].clone()).collect()))
}

impl Train {
    pub(super) fn cnn_cost(&self, model: &Cnn, task: &Context) -> Result<Cost> {
        let (images, epochs) =
            (Parts::read(task, task.input())?.samples(TRAIN).len(), self.descent.epochs);
        let (own, reading) = (
            model.cost(images, Some(self.descent.batch_size.min(images))),
            pictures::cost(task, 1)?,
        );
        Ok(Cost {
            seconds: (own.seconds + reading.seconds) * f64::from(epochs),
            bytes: own.bytes + reading.bytes,
        })
    }

    /// The pictures of a training view: those to learn from, and then those to validate on.
    pub(super) fn pictures_seen(&self, samples: &Samples, task: &Context) -> Result<Pictures> {
        let validation = self.stops_early().then(|| samples.scorable(VALIDATION)).transpose()?;
        some(task, &[samples.parts.samples(TRAIN), validation.unwrap_or_default()].concat())
    }

    pub(super) fn fit_cnn(&self, model: &Cnn, view: View, task: &Context) -> Result<Artifact> {
        let (View { train, validation, class_weights }, Pictures(all)) =
            (view, Stored::read(task, task.input())?);
        let (standard, (seen, held)) =
            (Standard::of(&train.targets), all.split_at(train.inputs.len()));
        let (seen, held) = (Feed::new(task, seen), Feed::new(task, held));
        let (targets, held_targets) =
            (standard.targets(train.targets), validation.map(|it| standard.targets(it.targets)));
        let training =
            self.descent.training(model, class_weights.as_deref().map(in_single), task.seed());
        let (examples, pretrained) =
            (Labelled { images: &seen, targets: &targets }, weights::read(task, model)?);
        let validation = held_targets.as_ref().map(|targets| Labelled { images: &held, targets });
        let trained = Host::lend(task, |host| {
            learn::train_cnn(&training, pretrained.as_deref(), examples, validation, host)
        });
        seen.close().and(held.close())?;
        let (network, learn::Fitted { history, best_epoch }) = trained?;
        let state = standard.onto(History { epochs: history, best_epoch }.alone());
        Ok(state.with(CONVOLUTIONAL, network.to_safetensors(Map::new())))
    }
}

/// The outputs for some samples of a task's input.
pub(super) fn predict(task: &Context, samples: &[usize]) -> Result<Vec<f64>> {
    let network = ConvNet::from_safetensors(&task.read(task.fitted(), CONVOLUTIONAL)?)?;
    let (Pictures(pictures), standard) =
        (some(task, samples)?, Standard::read(task, task.fitted())?);
    let feed = Feed::new(task, &pictures);
    let outputs = Host::lend(task, |host| network.predict(&feed, host));
    feed.close()?;
    Ok(standard.restore(outputs?))
}

pub(super) fn safetensors(task: &Context, model: &Artifact, about: Value) -> Result<Vec<u8>> {
    let network = ConvNet::from_safetensors(&task.read(model, CONVOLUTIONAL)?)?;
    Ok(network.to_safetensors(serde_json::from_value(about)?))
}
