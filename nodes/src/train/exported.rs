//! What a `train` node does for a refit or a search, and what it hands to an export.

use anyhow::Result;
use labsweep_engine::{Artifact, Context, Rounds};
use serde_json::{Value, json};

use super::predictor::Standard;
use super::{Legend, Predictor, Train};
use crate::value::Stored;

impl Train {
    /// The parameters that make it train for so long.
    pub(super) fn lasting(&self, rounds: Rounds) -> Option<Value> {
        let epochs = u64::from(self.descent.epochs);
        match rounds {
            _ if !self.is_network() => None,
            Rounds::AsWritten => None,
            Rounds::DividedBy(divisor) => Some(json!({"epochs": epochs.div_ceil(divisor)})),
            Rounds::Exactly(epochs) => Some(json!({"epochs": epochs, "early_stopping": null})),
        }
    }
}

/// The weights of a model, if it is a network.
pub(crate) fn safetensors(task: &Context, model: &Artifact) -> Result<Option<Vec<u8>>> {
    let settings = Train::behind(task, model)?;
    if settings.forecast.is_some() {
        return super::forecast::safetensors(task, model, &settings);
    }
    if !settings.is_network() {
        return Ok(None);
    }
    let (standard, legend) = (Standard::read(task, model)?, Legend::read(task, model)?);
    let about = json!({
        "model": settings.model,
        "classes": legend.classes.iter().map(|class| &class.text).collect::<Vec<_>>(),
        "mean": standard.mean,
        "sd": standard.sd,
        "transform": settings.transform,
    });
    if settings.cnn().is_some() {
        return super::convolutional::safetensors(task, model, about).map(Some);
    }
    let Predictor::Network(network, ..) = Predictor::read(task, model)? else { return Ok(None) };
    Ok(Some(network.to_safetensors(about.to_string())))
}
