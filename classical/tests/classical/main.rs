//! The models, through the crate's public interface.

mod guarantees;
mod neighbours;
mod parity;
mod real_data;
mod refusals;
mod simulated;
