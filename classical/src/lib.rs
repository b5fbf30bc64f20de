//! Classical models, with scikit-learn's defaults and predictions.
//!
//! A [`Model`] holds the user's settings. [`Model::fit`] checks its input and gives a [`Fitted`],
//! which predicts and can be saved. Work is divided by its shape alone, so no result depends on
//! how many cores the [`Host`] lends.

mod error;
mod examples;
mod fitted;
mod host;
mod knn;
mod matrix;
mod model;
#[allow(unsafe_code)]
pub mod product;
mod simd;

pub use error::Error;
pub use examples::{Examples, Inputs, Targets, Task};
pub use fitted::Fitted;
pub use host::{Alone, Host};
pub use knn::{Knn, Votes};
pub use matrix::{Matrix, View};
pub use model::{Cost, Model, Size};
