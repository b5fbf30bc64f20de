//! The optimizers, as the user describes them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{require_fraction, require_positive};

/// How the weights are changed after each batch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Optimizer {
    /// Follows the mean of recent gradients, scaled by their size. A good first choice.
    Adam(Adam),
    /// Follows the gradient, scaled by the size of recent gradients.
    Rmsprop(RmsProp),
    /// Stochastic gradient descent with momentum.
    Sgdm(Sgdm),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Adam {
    /// The size of each step, before any schedule lowers it.
    #[schemars(range(min = 1e-12))]
    pub learning_rate: f64,
    /// How much of the mean gradient is kept at each step (MATLAB's GradientDecayFactor).
    #[schemars(range(min = 0.0, max = 0.999999))]
    pub beta1: f64,
    /// How much of the mean squared gradient is kept (MATLAB's SquaredGradientDecayFactor).
    #[schemars(range(min = 0.0, max = 0.999999))]
    pub beta2: f64,
    /// Added to the divisor, so that it is never zero.
    #[schemars(range(min = 1e-30))]
    pub epsilon: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RmsProp {
    /// The size of each step, before any schedule lowers it.
    #[schemars(range(min = 1e-12))]
    pub learning_rate: f64,
    /// How much of the mean squared gradient is kept (MATLAB's SquaredGradientDecayFactor).
    #[schemars(range(min = 0.0, max = 0.999999))]
    pub decay: f64,
    /// Added to the divisor, so that it is never zero.
    #[schemars(range(min = 1e-30))]
    pub epsilon: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sgdm {
    /// The size of each step, before any schedule lowers it.
    #[schemars(range(min = 1e-12))]
    pub learning_rate: f64,
    /// How much of the last step is added to the next.
    #[schemars(range(min = 0.0, max = 0.999999))]
    pub momentum: f64,
}

impl Default for Optimizer {
    fn default() -> Self {
        Self::Adam(Adam::default())
    }
}

impl Default for Adam {
    fn default() -> Self {
        Self { learning_rate: 0.001, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 }
    }
}

impl Default for RmsProp {
    fn default() -> Self {
        Self { learning_rate: 0.001, decay: 0.9, epsilon: 1e-8 }
    }
}

impl Default for Sgdm {
    fn default() -> Self {
        Self { learning_rate: 0.01, momentum: 0.9 }
    }
}

impl Optimizer {
    pub fn learning_rate(&self) -> f64 {
        match self {
            Self::Adam(Adam { learning_rate, .. })
            | Self::Rmsprop(RmsProp { learning_rate, .. })
            | Self::Sgdm(Sgdm { learning_rate, .. }) => *learning_rate,
        }
    }

    /// How many running averages it keeps for each weight.
    pub(crate) fn moments(&self) -> usize {
        match self {
            Self::Adam(_) => 2,
            Self::Rmsprop(_) | Self::Sgdm(_) => 1,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        require_positive("learning_rate", self.learning_rate())?;
        match self {
            Self::Adam(adam) => {
                require_fraction("beta1", adam.beta1)?;
                require_fraction("beta2", adam.beta2)?;
                require_positive("epsilon", adam.epsilon)
            }
            Self::Rmsprop(rmsprop) => {
                require_fraction("decay", rmsprop.decay)?;
                require_positive("epsilon", rmsprop.epsilon)
            }
            Self::Sgdm(sgdm) => require_fraction("momentum", sgdm.momentum),
        }
    }
}
