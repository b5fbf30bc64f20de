//! Datasets and their lineage, file readers, and operations on signals.
//!
//! Errors here are messages for the user: they say what is wrong, where, and what to write instead.

mod column;
mod dataset;
mod lineage;
mod part;
mod quantity;
pub mod read;
mod target;
mod values;

pub use column::{Coded, Ragged};
pub use dataset::{About, Dataset, Grouping, Metadata};
pub use lineage::{Key, Lineage, Source};
pub use part::{Part, Parts, TRAIN, VALIDATION};
pub use quantity::Quantity;
pub use target::{Label, Targets};
pub use values::{Channel, Form, Grid, Shape, Times, Values};
