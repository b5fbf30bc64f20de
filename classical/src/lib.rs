//! Classical models, with scikit-learn's defaults and predictions.
//!
//! A [`Model`] holds the user's settings. [`Model::fit`] checks its input and gives a [`Fitted`],
//! which predicts and can be saved. Work is divided by its shape alone, so no result depends on
//! how many cores the [`Host`] lends.

mod algebra;
mod bayes;
mod cost;
mod error;
mod examples;
mod fitted;
mod forest;
mod host;
mod knn;
mod linear;
mod matrix;
mod minirocket;
mod model;
#[allow(unsafe_code)]
pub mod product;
mod random;
mod simd;
mod svm;

pub use bayes::NaiveBayes;
pub use cost::{Cost, Size};
pub use error::Error;
pub use examples::{Examples, Inputs, Targets, Task};
pub use fitted::Fitted;
pub use forest::{FeatureRule, Forest, MaxFeatures, Tree};
pub use host::{Alone, Host};
pub use knn::{Knn, Votes};
pub use linear::{Lda, Linear, LinearMethod, Pls};
pub use matrix::{Matrix, View};
pub use minirocket::MiniRocket;
pub use model::Model;
pub use svm::{Gamma, GammaRule, Kernel, Svm};
