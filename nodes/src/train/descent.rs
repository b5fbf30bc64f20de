//! The settings of gradient descent, which only networks have.

use labsweep_engine::Check;
use labsweep_learn::{Device, EarlyStopping, MAX_PARAMETERS, Model, Optimizer, Schedule, Training};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Descent {
    /// How a network's weights are updated.
    optimizer: Optimizer,
    /// Lowers a network's learning rate in steps.
    schedule: Option<Schedule>,
    /// Adds this times each of a network's weights to its gradient. Biases are spared.
    #[schemars(range(min = 0))]
    l2: f64,
    /// Scales a network's gradient down whenever its norm is above this.
    #[schemars(extend("exclusiveMinimum" = 0))]
    clip: Option<f64>,
    /// Stops a network when the loss on `validation` no longer falls, and keeps the best weights.
    pub early_stopping: Option<EarlyStopping>,
    /// A network's passes over the training samples.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub epochs: u32,
    /// The samples in each update of a network.
    #[schemars(range(min = 1))]
    pub batch_size: usize,
    /// Where a network is trained. Once trained, it predicts on the CPU.
    device: Device,
}

impl Default for Descent {
    fn default() -> Self {
        Self {
            optimizer: Optimizer::default(),
            schedule: None,
            l2: 0.0,
            clip: None,
            early_stopping: None,
            epochs: 30,
            batch_size: 32,
            device: Device::Cpu,
        }
    }
}

impl Descent {
    pub fn training<M: Clone>(
        &self,
        model: &M,
        class_weights: Option<Vec<f32>>,
        seed: u64,
    ) -> Training<M> {
        let Self { optimizer, schedule, l2, clip, early_stopping, epochs, batch_size, device } =
            self.clone();
        Training {
            model: model.clone(),
            optimizer,
            schedule,
            l2,
            clip,
            class_weights,
            early_stopping,
            epochs,
            batch_size,
            seed,
            device,
        }
    }

    /// A convolutional network has no `model` to check here.
    pub fn check(&self, model: Option<&Model>, check: &mut Check) {
        if !self.device.is_built() {
            let hint = "build it with `--features gpu`, or write `device: cpu`";
            check.refuse("device", "this labsweep has no GPU back end", hint);
        }
        if model.is_some_and(|model| model.parameters(1, 1) > MAX_PARAMETERS) {
            let message = format!("the model has over {MAX_PARAMETERS} parameters");
            check.refuse("model", message, "lower `hidden` or `layers`");
        }
        if let Err(labsweep_learn::Error::Setting { name, value, allowed }) = model.map_or_else(
            || self.training(&(), None, 0).check_settings(),
            |model| self.training(model, None, 0).check(),
        ) {
            check.refuse(
                &format!("optimizer.{name}"),
                format!("`{name}` cannot be {value}"),
                format!("it must be {allowed}"),
            );
        }
    }

    /// Refuses each setting that is not at its default, for a model that is no network.
    pub fn refuse_all(&self, model: &str, check: &mut Check) {
        let [own, usual] = [self, &Self::default()].map(|it| serde_json::json!(it));
        for (key, _) in own.as_object().into_iter().flatten().filter(|it| usual[it.0] != *it.1) {
            let message = format!("`{key}` is for networks, and would have no effect on `{model}`");
            check.refuse(key, message, "remove it; a model's own settings go under `model`");
        }
    }
}
