//! The built-in nodes, a file each. They join the engine to `data`, `learn` and `report`.
//!
//! [`value`] says how what passes between them is stored, and [`facts`] what they tell each other
//! before any data is read.

pub mod facts;
pub mod value;

mod augment;
mod evaluate;
mod load;
mod normalize;
mod outlier_filter;
mod segment;
mod simulate;
mod split;
mod table;
mod train;

use labsweep_engine::Registry;
pub use labsweep_learn::instruction_set;

/// Every built-in node type, in the order of the reference.
pub fn registry() -> Registry {
    Registry::default()
        .with::<load::Load>()
        .with::<simulate::Simulate>()
        .with::<outlier_filter::OutlierFilter>()
        .with::<normalize::Normalize>()
        .with::<segment::Segment>()
        .with::<augment::Augment>()
        .with::<split::Split>()
        .with::<train::Train>()
        .with::<evaluate::Evaluate>()
        .with::<table::Table>()
}
