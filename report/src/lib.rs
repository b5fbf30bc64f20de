//! What a paper needs from an experiment, as functions of plain data.
//!
//! [`metrics`] turn predictions into numbers, [`Scores`] holds those numbers for a whole sweep,
//! and a [`table`] lays them out.

mod error;
mod grid;
pub mod metrics;
mod scores;
pub mod stats;
mod summary;
pub mod table;

pub use error::{Error, Result};
pub use grid::{Labels, Selection};
pub use scores::{Axis, AxisKind, Measured, Score, Scores};
pub use summary::SpreadKind;
