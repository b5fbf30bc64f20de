//! Where a network's passes are computed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cnn::graph::Graph;
use crate::kernels::{Machine, Matrix};
use crate::layout::Layout;
use crate::{Error, Inputs, Loss, Tally};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    /// The processor's cores.
    #[default]
    Cpu,
    /// A graphics card, through Vulkan, Metal or DirectX 12.
    Gpu,
}

impl Device {
    /// Whether this build has a back end for it.
    pub fn is_built(self) -> bool {
        self == Self::Cpu || cfg!(feature = "gpu")
    }
}

/// Some samples and a network, to be taken through the GPU.
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub(crate) struct Batch<'a> {
    pub machine: Machine<'a>,
    pub weights: &'a [Matrix],
    pub samples: &'a [usize],
    pub loss: Loss<'a>,
    pub layers: Layers<'a>,
}

#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub(crate) enum Layers<'a> {
    Series {
        layout: &'a Layout,
        inputs: &'a Inputs,
    },
    /// `pixels` are those of the batch, as the CPU's pass takes them.
    Images {
        graph: &'a Graph,
        statistics: &'a [Matrix],
        pixels: &'a [f32],
    },
}

/// What makes a pass one of training.
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub(crate) struct Learning<'a> {
    /// The key of its dropout masks.
    pub dropout: u64,
    /// Replaced by those of the batch's mean loss.
    pub gradients: &'a mut [Matrix],
    /// Replaced by the batch's means and variances at each normalisation.
    pub moments: &'a mut Vec<Matrix>,
}

#[cfg(not(feature = "gpu"))]
impl Batch<'_> {
    pub fn run(self, _learning: Option<Learning>) -> Result<Tally, Error> {
        Err(Error::Gpu("this labsweep was built without `--features gpu`".into()))
    }
}

#[cfg(feature = "gpu")]
impl Batch<'_> {
    pub fn run(self, learning: Option<Learning>) -> Result<Tally, Error> {
        crate::gpu::run(self, learning)
    }
}
