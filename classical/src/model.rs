//! The kinds of model, as the user describes them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ensure};
use crate::fitted::State;
use crate::{Examples, Fitted, Host, Knn, Task};

/// The classical model to fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[schemars(rename = "ClassicalModel")]
pub enum Model {
    /// Nearest neighbours: the vote or the mean of the closest training samples.
    Knn(Knn),
}

/// How much there is to learn from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    pub samples: usize,
    /// The values of one sample: steps times channels, on average.
    pub features: usize,
    /// The number of classes, or 1 in regression.
    pub outputs: usize,
}

/// Round figures for a recent core. A scheduler needs only the proportions between models.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    /// To fit and then predict as many samples, on one core.
    pub seconds: f64,
    /// At the peak, without the samples themselves.
    pub bytes: u64,
}

impl Model {
    /// Its `type`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Knn(_) => "knn",
        }
    }

    /// Whether the seed changes what is fitted.
    pub fn is_random(&self) -> bool {
        match self {
            Self::Knn(_) => false,
        }
    }

    /// Whether it reads a sample as steps in time, so that a table will not do.
    pub fn needs_series(&self) -> bool {
        match self {
            Self::Knn(_) => false,
        }
    }

    /// Whether its outputs in classification are probabilities. If not, they are scores of any sign.
    pub fn gives_probabilities(&self) -> bool {
        match self {
            Self::Knn(_) => true,
        }
    }

    /// Refuses a setting that is out of range, or a task that the model cannot do.
    pub fn check(&self, _task: Task) -> Result<(), Error> {
        match self {
            Self::Knn(knn) => knn.check(),
        }
    }

    pub fn cost(&self, size: Size) -> Cost {
        let [samples, features] = [size.samples, size.features].map(|it| it as f64);
        let values = samples * features;
        let (seconds, bytes) = match self {
            Self::Knn(_) => (samples * (values * 2e-11 + 1e-6), 20.0 * values),
        };
        Cost { seconds, bytes: bytes as u64 }
    }

    /// `class_weights` has a weight above 0 for each class; regression ignores it.
    pub fn fit(
        &self,
        examples: &Examples,
        class_weights: Option<&[f64]>,
        _seed: u64,
        host: &dyn Host,
    ) -> Result<Fitted, Error> {
        let Examples { inputs, targets } = examples;
        self.check(targets.task())?;
        inputs.check()?;
        ensure(!inputs.is_empty(), || "there are no samples to learn from".into())?;
        let equal = vec![1.0; targets.outputs().min(inputs.len())];
        let goal = targets.goal(inputs.len(), class_weights.unwrap_or(&equal))?;
        let state = match self {
            Self::Knn(knn) => State::Knn(knn.fit(inputs.features()?, goal)?),
        };
        host.progress(1.0);
        Ok(Fitted {
            channels: inputs.channels,
            steps: (!self.needs_series()).then(|| inputs.steps(0)),
            outputs: targets.outputs(),
            notes: Vec::new(),
            state,
        })
    }
}
