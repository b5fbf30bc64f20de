//! The kinds of network, as the user describes them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{require, require_fraction};
use crate::layout::Layout;

pub const MAX_PARAMETERS: u64 = 500_000_000;
const MAX_HIDDEN: usize = 16_384;
const MAX_LAYERS: usize = 64;

/// The neural network to train.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Model {
    /// Long short-term memory: reads a series step by step and predicts from its last state.
    Lstm(Gated),
    /// Gated recurrent unit: like an LSTM, with a quarter fewer weights.
    Gru(Gated),
    /// A plain recurrent network, without gates. It suits short series.
    Rnn(Rnn),
    /// Multilayer perceptron: fully connected layers, for tables or equally long series.
    Mlp(Mlp),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gated {
    /// The number of units in each layer and direction.
    #[schemars(range(min = 1, max = MAX_HIDDEN))]
    pub hidden: usize,
    /// The number of layers, each reading the states of the one below.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    pub layers: usize,
    /// Also reads each series from its end to its start.
    pub bidirectional: bool,
    /// The share of each layer's outputs that is set to zero at random while training.
    #[schemars(range(min = 0.0, max = 0.99))]
    pub dropout: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rnn {
    /// The number of units in each layer and direction.
    #[schemars(range(min = 1, max = MAX_HIDDEN))]
    pub hidden: usize,
    /// The number of layers, each reading the states of the one below.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    pub layers: usize,
    /// Also reads each series from its end to its start.
    pub bidirectional: bool,
    /// The share of each layer's outputs that is set to zero at random while training.
    #[schemars(range(min = 0.0, max = 0.99))]
    pub dropout: f64,
    /// The function that gives each unit's new state.
    pub activation: Activation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mlp {
    /// The number of units in each hidden layer, such as `[100, 50]`.
    #[schemars(length(max = MAX_LAYERS), inner(range(min = 1, max = MAX_HIDDEN)))]
    pub hidden: Vec<usize>,
    /// The function applied after each hidden layer.
    pub activation: Activation,
    /// The share of each hidden layer's outputs that is set to zero at random while training.
    #[schemars(range(min = 0.0, max = 0.99))]
    pub dropout: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    /// The hyperbolic tangent, between -1 and 1.
    Tanh,
    /// The value if it is positive, else 0.
    Relu,
    /// The value itself.
    Linear,
}

impl Default for Gated {
    fn default() -> Self {
        Self { hidden: 100, layers: 1, bidirectional: false, dropout: 0.0 }
    }
}

impl Default for Rnn {
    fn default() -> Self {
        let Gated { hidden, layers, bidirectional, dropout } = Gated::default();
        Self { hidden, layers, bidirectional, dropout, activation: Activation::Tanh }
    }
}

impl Default for Mlp {
    fn default() -> Self {
        Self { hidden: vec![100], activation: Activation::Relu, dropout: 0.0 }
    }
}

impl Model {
    pub fn is_recurrent(&self) -> bool {
        !matches!(self, Self::Mlp(_))
    }

    /// The number of weights and biases. For an MLP, `channels` counts all of a sample's values.
    pub fn parameters(&self, channels: usize, outputs: usize) -> u64 {
        Layout::new(self, channels, outputs).parameters()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let (hidden, layers, dropout) = match self {
            Self::Lstm(Gated { hidden, layers, dropout, .. })
            | Self::Gru(Gated { hidden, layers, dropout, .. })
            | Self::Rnn(Rnn { hidden, layers, dropout, .. }) => {
                (std::slice::from_ref(hidden), *layers, *dropout)
            }
            Self::Mlp(mlp) => (&mlp.hidden[..], mlp.hidden.len().max(1), mlp.dropout),
        };
        let within = |name, value, most| {
            require((1..=most).contains(&value), name, value, format_args!("from 1 to {most}"))
        };
        hidden.iter().try_for_each(|&units| within("hidden", units, MAX_HIDDEN))?;
        within("layers", layers, MAX_LAYERS)?;
        require_fraction("dropout", dropout)
    }
}
