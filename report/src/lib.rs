//! What a paper needs from an experiment, as functions of plain data.
//!
//! [`metrics`] turn predictions into numbers. [`Scores`] holds those numbers for a whole sweep, and
//! [`Swept`] holds anything else that each run gave. From them come a [`table`], a [`figure`] or a
//! [`compare`] of models, and a [`page`] gathers all of a run.

pub mod calibration;
pub mod compare;
mod error;
pub mod figure;
mod grid;
mod markup;
pub mod metrics;
pub mod page;
mod predictions;
mod scores;
pub mod stats;
mod summary;
mod swept;
pub mod table;

pub use error::{Error, Result};
pub use grid::{Labels, Selection};
pub use predictions::{CLASS, FEWEST_GROUPS, Predictions};
pub use scores::{Axis, AxisKind, Measured, Score, Scores};
pub use summary::SpreadKind;
pub use swept::{Run, Swept, merge_orders};
