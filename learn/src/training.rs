//! The settings of one training, and the function that carries it out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cpu::Trainer;
use crate::error::{require, require_not_negative, require_positive};
use crate::kernels::Machine;
use crate::{Device, Epoch, Error, Examples, Host, Model, Network, Optimizer, Plan, fit};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Training<M = Model> {
    pub model: M,
    pub optimizer: Optimizer,
    pub schedule: Option<Schedule>,
    /// `l2 · weight` is added to the gradient of each weight, but not of biases.
    pub l2: f64,
    /// A gradient whose overall norm is larger is scaled down to this.
    pub clip: Option<f64>,
    /// A factor on the loss of each class's samples.
    pub class_weights: Option<Vec<f32>>,
    pub early_stopping: Option<EarlyStopping>,
    pub epochs: u32,
    pub batch_size: usize,
    pub seed: u64,
    #[serde(default)]
    pub device: Device,
}

/// Lowers the learning rate in steps as the training goes on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    /// The learning rate is multiplied by this at each drop.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub drop_factor: f64,
    /// The number of epochs between drops.
    #[schemars(range(min = 1))]
    pub drop_every: u32,
}

/// Stops when the loss on the `validation` part no longer falls, and keeps the best weights.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EarlyStopping {
    /// The training stops after this many epochs in a row without an improvement.
    #[schemars(range(min = 1))]
    pub patience: u32,
    /// The loss must fall by more than this to count as an improvement.
    #[schemars(range(min = 0.0))]
    pub min_delta: f64,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { drop_factor: 0.1, drop_every: 10 }
    }
}

impl Default for EarlyStopping {
    fn default() -> Self {
        Self { patience: 10, min_delta: 0.0 }
    }
}

#[derive(Debug, Clone)]
pub struct Trained {
    pub network: Network,
    /// One entry for each epoch that ran.
    pub history: Vec<Epoch>,
    /// With early stopping, the epoch whose weights were kept, counted from 1.
    pub best_epoch: Option<u32>,
}

impl Training {
    /// Refuses settings that are wrong for any data. [`train`] calls it too.
    pub fn check(&self) -> Result<(), Error> {
        self.model.check()?;
        self.check_settings()
    }
}

impl<M> Training<M> {
    /// The same for all but the model.
    pub fn check_settings(&self) -> Result<(), Error> {
        self.optimizer.check()?;
        require_not_negative("l2", self.l2)?;
        self.clip.map_or(Ok(()), |clip| require_positive("clip", clip))?;
        let mut class_weights = self.class_weights.iter().flatten();
        class_weights.try_for_each(|&w| require_not_negative("class_weights", w.into()))?;
        if let Some(Schedule { drop_factor, drop_every }) = self.schedule {
            require((0.0..=1.0).contains(&drop_factor), "drop_factor", drop_factor, "from 0 to 1")?;
            require(drop_every > 0, "drop_every", drop_every, "at least 1")?;
        }
        if let Some(EarlyStopping { patience, min_delta }) = self.early_stopping {
            require(patience > 0, "patience", patience, "at least 1")?;
            require_not_negative("min_delta", min_delta)?;
        }
        require(self.batch_size > 0, "batch_size", self.batch_size, "at least 1")
    }

    pub(crate) fn plan(&self, samples: usize) -> Plan {
        Plan {
            samples,
            batch_size: self.batch_size,
            epochs: self.epochs,
            learning_rate: self.optimizer.learning_rate(),
            schedule: self.schedule,
            early_stopping: self.early_stopping,
            seed: self.seed,
        }
    }
}

/// Trains a network, from the host's latest checkpoint if it has one.
pub fn train(
    training: &Training,
    examples: &Examples,
    validation: Option<&Examples>,
    host: &dyn Host,
) -> Result<Trained, Error> {
    training.check()?;
    let validation = validation.filter(|validation| !validation.inputs.is_empty());
    let mut trainer = Trainer::new(training, examples, validation, Machine::new(host)?)?;
    let fitted = fit(&training.plan(examples.inputs.len()), &mut trainer, host)?;
    Ok(Trained {
        network: trainer.into_network(),
        history: fitted.history,
        best_epoch: fitted.best_epoch,
    })
}
