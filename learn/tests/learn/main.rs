//! The crate through its public interface.

mod convolutional;
mod hosts;
mod learning;
mod refusals;
mod resuming;
mod samples;
mod settings;
