//! The CPU back end: recurrent and dense layers over the kernels.

mod dense;
mod direction;
#[cfg(test)]
mod parity;
mod pass;
mod stack;
mod timeline;
mod trainer;
mod weights;

pub(crate) use pass::Pass;
pub(crate) use trainer::Trainer;
pub(crate) use weights::{read_matrices, write_matrices, zeros};
