//! Datasets and their lineage, file readers, and operations on signals.
//!
//! Errors here are messages for the user: they say what is wrong, where, and what to write instead.

pub mod augment;
mod column;
pub mod combine;
mod dataset;
pub mod expression;
pub mod forecast;
pub mod leakage;
mod lineage;
pub mod normalize;
pub mod outlier;
mod part;
mod quantity;
pub mod read;
mod refusal;
pub mod segment;
pub mod shuffle;
pub mod signal;
pub mod simulate;
pub mod split;
pub mod statistics;
mod target;
mod values;

pub use column::{Coded, Ragged};
pub use dataset::{About, Dataset, Grouping, Metadata, Removal};
pub use lineage::{Key, Lineage, Source};
pub use part::{Part, Parts, TRAIN, VALIDATION};
pub use quantity::Quantity;
pub use refusal::Refusal;
pub use target::{Label, Targets};
pub use values::{Channel, Form, Grid, Shape, Times, Values};
