//! The CPU back end: recurrent and dense layers over the kernels.

mod dense;
mod descent;
mod direction;
#[cfg(test)]
mod parity;
mod pass;
mod stack;
mod timeline;
mod trainer;
mod weights;

pub(crate) use descent::Descent;
pub(crate) use pass::Pass;
pub(crate) use timeline::Timeline;
pub(crate) use trainer::Trainer;
pub(crate) use weights::{read_matrices, stored_size, write_matrices, zeros};
