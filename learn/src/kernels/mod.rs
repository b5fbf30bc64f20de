//! The SIMD routines, written once for every instruction set. All `unsafe` code lives here.

mod cells;
mod elementwise;
mod float_mode;
mod lanes;
mod machine;
mod matrix;
mod panels;
mod product;
mod tile;
mod update;

pub(crate) use cells::{Backward, Cell, Forward};
pub(crate) use elementwise::{Dropout, activate, add_scaled, dot, scale_by_slope};
pub use machine::instruction_set;
pub(crate) use machine::{InstructionSet, Machine};
pub(crate) use matrix::{Matrix, Rows};
pub(crate) use panels::Panels;
pub(crate) use product::{Left, Start, multiply};
pub(crate) use update::{Rule, Update};
