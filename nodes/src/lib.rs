//! The built-in nodes, a file each. They join the engine to `data`, `learn` and `report`.
//!
//! [`value`] says how what passes between them is stored, and [`facts`] what they tell each other
//! before any data is read.

pub mod export;
pub mod facts;
pub mod methods;
pub mod present;
pub mod value;

mod augment;
mod call;
mod chains;
mod command;
mod concat;
mod cq;
mod derive;
mod detect;
mod embed;
mod evaluate;
mod features;
mod filter;
mod host;
mod image;
mod impute;
mod load;
mod normalize;
mod operations;
mod outlier_filter;
mod pair;
mod pca;
mod rank;
mod segment;
mod select;
mod shuffle_labels;
mod simulate;
mod split;
mod stack;
mod train;
mod tsne;
mod weights;

use labsweep_engine::Registry;
pub use labsweep_learn::instruction_set;
pub use load::{readable, wanted_files};

/// Every built-in node type, in the order of the reference.
pub fn registry() -> Registry {
    Registry::default()
        .with::<load::Load>()
        .with::<simulate::Simulate>()
        .with::<filter::Filter>()
        .with::<derive::Derive>()
        .with::<impute::Impute>()
        .with::<operations::Crop>()
        .with::<operations::Resample>()
        .with::<operations::Smooth>()
        .with::<operations::Baseline>()
        .with::<image::Image>()
        .with::<pair::Pair>()
        .with::<concat::Concat>()
        .with::<outlier_filter::OutlierFilter>()
        .with::<normalize::Normalize>()
        .with::<segment::Segment>()
        .with::<augment::Augment>()
        .with::<shuffle_labels::ShuffleLabels>()
        .with::<split::Split>()
        .with::<features::Features>()
        .with::<cq::Cq>()
        .with::<detect::Detect>()
        .with::<chains::Chains>()
        .with::<embed::Embed>()
        .with::<pca::Pca>()
        .with::<rank::Rank>()
        .with::<tsne::Tsne>()
        .with::<train::Train>()
        .with::<command::Command>()
        .with::<stack::Stack>()
        .with::<call::Call>()
        .with::<evaluate::Evaluate>()
        .with::<select::Select>()
        .with::<export::Export>()
        .with::<present::Table>()
        .with::<present::Plot>()
        .with::<present::Compare>()
        .with::<present::Calibrate>()
}
