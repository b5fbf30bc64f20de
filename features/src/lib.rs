//! Features of signals, principal components, the ranking of features, and t-SNE.
//!
//! Errors here are messages for the user, apart from [`labsweep_classical::Error::Cancelled`].
//! A [`Matrix`] of samples has a row for each, and only finite values.

mod columns;
pub mod extract;
mod lanes;
mod neighbours;
pub mod pca;
pub mod permutation;
pub mod relief;
mod subspace;
pub mod tsne;

pub use labsweep_classical::{Alone, Host, Matrix};
