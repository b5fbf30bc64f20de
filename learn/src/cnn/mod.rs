//! Convolutional networks.
//!
//! [`architectures`] builds each as a [`graph`] of layers. [`pass`] takes a batch through that on
//! the CPU, with [`convolution`] for its main layer.

mod architectures;
mod convolution;
pub(crate) mod graph;
mod model;
mod network;
#[cfg(test)]
mod parity;
mod pass;
mod storage;
mod trainer;

pub use model::{Cnn, Pretrained, Small, Weights};
pub use network::{ConvNet, Images};
pub use storage::check_safetensors;
pub use trainer::{Labelled, train_cnn};
