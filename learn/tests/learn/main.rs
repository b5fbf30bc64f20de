//! The crate through its public interface.

mod convolutional;
#[cfg(feature = "gpu")]
mod gpu;
mod hosts;
mod learning;
mod refusals;
mod resuming;
mod samples;
mod settings;
