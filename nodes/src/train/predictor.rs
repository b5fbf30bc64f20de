//! Every kind of model behind one face: what the user asks for, and what fitting makes of it.

use anyhow::Result;
use labsweep_classical::{self as classical, Examples, Inputs, Targets};
use labsweep_data::statistics::mean_and_sd;
use labsweep_engine::{Artifact, Context, Cost};
use labsweep_learn::{self as learn, Network};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Train;
use super::examples::View;
use crate::host::Host;
use crate::value::Stored;
use crate::value::model::History;

pub const NETWORK: &str = "network";
pub const CLASSICAL: &str = "classical";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Learner {
    Network(learn::Model),
    Convolutional(learn::Cnn),
    Classical(classical::Model),
    Simple(Simple),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Simple {
    /// Ignores the measurements, and predicts the commonest class or the mean target of `train`.
    Baseline,
    /// Forecasts that each series stays at its last value.
    LastValue,
    /// Forecasts by a four-parameter logistic curve, fitted to each series up to the origin.
    Sigmoid,
}

impl Simple {
    pub fn name(self) -> &'static str {
        ["baseline", "last-value", "sigmoid"][self as usize]
    }
}

/// A fitted model. For each sample it gives a number for each class, or one on the target's scale.
pub enum Predictor {
    Network(Box<Network>, Standard, History),
    Classical(Box<classical::Fitted>),
    Constant(Constant),
}

/// A network learns a quantity as a z-score.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Standard {
    pub mean: f64,
    pub sd: f64,
}

impl Stored for Standard {
    const NAME: &'static str = "target z-score";
}

/// What the baseline outputs for every sample: each class's share, or the mean target.
#[derive(Serialize, Deserialize)]
pub struct Constant(pub Vec<f64>);

impl Stored for Constant {
    const NAME: &'static str = "constant";
}

impl Constant {
    pub fn fit(targets: &Targets) -> Self {
        Self(match targets {
            Targets::Values(values) => vec![mean_and_sd(values).0],
            Targets::Classes { count, index } => {
                let mut counts = vec![0usize; *count];
                index.iter().for_each(|&class| counts[class as usize] += 1);
                counts.into_iter().map(|count| count as f64 / index.len() as f64).collect()
            }
        })
    }
}

impl Standard {
    pub fn of(targets: &Targets) -> Self {
        let Targets::Values(values) = targets else { return Self { mean: 0.0, sd: 1.0 } };
        let (mean, sd) = mean_and_sd(values);
        Self { mean, sd: if sd > 0.0 { sd } else { 1.0 } }
    }

    pub fn targets(self, targets: Targets) -> learn::Targets {
        match targets {
            Targets::Classes { count, index } => learn::Targets::Classes { count, index },
            Targets::Values(values) => {
                let values = values.iter().map(|it| ((it - self.mean) / self.sd) as f32).collect();
                learn::Targets::Values { width: 1, values }
            }
        }
    }

    fn examples(self, Examples { inputs, targets }: Examples) -> learn::Examples {
        learn::Examples { inputs: in_single_precision(&inputs), targets: self.targets(targets) }
    }

    pub fn restore(self, outputs: Vec<f32>) -> Vec<f64> {
        outputs.into_iter().map(|output| self.mean + self.sd * f64::from(output)).collect()
    }
}

pub fn in_single(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

pub fn in_single_precision(inputs: &Inputs) -> learn::Inputs {
    let values = in_single(&inputs.values);
    learn::Inputs { channels: inputs.channels, offsets: inputs.offsets.clone(), values }
}

impl Train {
    pub(crate) fn learn(&self, view: View, seed: u64, host: &Host) -> Result<Predictor> {
        let View { train, validation, class_weights } = view;
        Ok(match &self.model {
            Learner::Convolutional(_) => anyhow::bail!("this model needs images"),
            Learner::Simple(_) => Predictor::Constant(Constant::fit(&train.targets)),
            Learner::Classical(model) => Predictor::Classical(
                model.fit(&train, class_weights.as_deref(), seed, host)?.into(),
            ),
            Learner::Network(model) => {
                let standard = Standard::of(&train.targets);
                let weights = class_weights.as_deref().map(in_single);
                let (train, validation) =
                    (standard.examples(train), validation.map(|it| standard.examples(it)));
                let training = self.descent.training(model, weights, seed);
                let trained = learn::train(&training, &train, validation.as_ref(), host)?;
                let history = History { epochs: trained.history, best_epoch: trained.best_epoch };
                Predictor::Network(trained.network.into(), standard, history)
            }
        })
    }

    /// The cost of fitting samples of these numbers of steps.
    pub(super) fn cost_of(&self, channels: usize, outputs: usize, lengths: &[usize]) -> Cost {
        match &self.model {
            Learner::Simple(_) | Learner::Convolutional(_) => Cost::default(),
            Learner::Classical(model) => {
                let features = channels * lengths.iter().sum::<usize>() / lengths.len().max(1);
                let cost =
                    model.cost(classical::Size { samples: lengths.len(), features, outputs });
                Cost { seconds: cost.seconds, bytes: cost.bytes }
            }
            Learner::Network(model) => {
                let cost = self.descent.training(model, None, 0).cost(channels, 1, lengths);
                Cost { seconds: cost.seconds, bytes: cost.bytes }
            }
        }
    }
}

impl Predictor {
    pub fn predict(&self, inputs: &Inputs, host: &Host) -> Result<Vec<f64>> {
        Ok(match self {
            Self::Constant(constant) => constant.0.repeat(inputs.len()),
            Self::Classical(model) => model.predict(inputs, host)?,
            Self::Network(network, standard, _) => {
                standard.restore(network.predict(&in_single_precision(inputs), host)?)
            }
        })
    }

    pub fn write(&self) -> Artifact {
        match self {
            Self::Constant(constant) => constant.alone(),
            Self::Classical(model) => Artifact::default().with(CLASSICAL, model.to_bytes()),
            Self::Network(network, standard, history) => {
                standard.onto(history.alone()).with(NETWORK, network.to_bytes())
            }
        }
    }

    /// From a `train` node's fitted state, or from its output, which includes that.
    pub fn read(task: &Context, from: &Artifact) -> Result<Self> {
        Ok(if from.get(NETWORK).is_some() {
            let network = Network::from_bytes(&task.read(from, NETWORK)?)?;
            Self::Network(network.into(), Stored::read(task, from)?, Stored::read(task, from)?)
        } else if from.get(CLASSICAL).is_some() {
            Self::Classical(classical::Fitted::from_bytes(&task.read(from, CLASSICAL)?)?.into())
        } else {
            Self::Constant(Constant::read(task, from)?)
        })
    }
}
