//! Neural networks, their fused CPU layers and the training loop.
//!
//! [`train`] checks its input, then hands a [`Backend`] to [`fit`], the one training loop. The
//! CPU back end (`cpu`) lays a network's layers over the SIMD routines in `kernels`, and with the
//! feature `gpu` it can leave the passes to a graphics card.

mod backend;
mod checkpoint;
mod cnn;
mod cost;
mod cpu;
mod device;
mod error;
mod examples;
mod fit;
#[cfg(feature = "gpu")]
mod gpu;
mod host;
#[allow(unsafe_code)]
mod kernels;
mod layout;
mod loss;
mod model;
mod network;
mod optimizer;
mod random;
mod tensors;
mod training;

pub use backend::{Backend, Saved, Step};
pub use cnn::{
    Cnn, ConvNet, Images, Labelled, Pretrained, Small, Weights, check_safetensors, train_cnn,
};
pub use cost::Cost;
pub use device::Device;
pub use error::Error;
pub use examples::{Examples, Inputs, Targets};
pub use fit::{Epoch, Fitted, Plan, fit};
pub use host::{Alone, Host, Position};
pub use kernels::instruction_set;
pub use loss::{Loss, Tally};
pub use model::{Activation, Gated, MAX_PARAMETERS, Mlp, Model, Rnn};
pub use network::Network;
pub use optimizer::{Adam, Optimizer, RmsProp, Sgdm};
pub use training::{EarlyStopping, Schedule, Trained, Training, train};
