//! The SIMD routines, written once for every instruction set. All `unsafe` code lives here.

mod blocking;
mod cells;
mod elementwise;
mod float_mode;
mod lanes;
mod machine;
mod matrix;
mod normalization;
mod operand;
mod pages;
mod pairing;
mod panels;
mod product;
mod spatial;
#[cfg(test)]
mod tests;
mod tile;
mod update;

pub(crate) use blocking::DEPTH;
pub(crate) use cells::{Backward, Cell, Forward};
pub(crate) use elementwise::{Dropout, activate, add_scaled, dot, scale_by_slope};
pub use machine::instruction_set;
pub(crate) use machine::{InstructionSet, Machine};
pub(crate) use matrix::{Matrix, Rows};
pub(crate) use normalization::{Affine, Sums};
pub(crate) use operand::{Left, Start};
pub(crate) use panels::{Panels, Usage};
pub(crate) use product::{multiply, multiply_and_fetch};
pub(crate) use spatial::{Maps, Window};
pub(crate) use tile::prefetch;
pub(crate) use update::{Rule, Update};
