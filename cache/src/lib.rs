//! The content-addressed store: plain files named by hash, written aside, renamed, checked on read.
//!
//! Correctness needs no lock and no database. Blobs are written first, then the one record that
//! names them, and a record is never replaced. Whatever is missing or damaged is computed again.

mod artifact;
mod checkpoint;
mod claim;
mod digest;
mod error;
mod file;
mod journal;
mod patience;
mod store;
mod upkeep;

pub use artifact::{Artifact, Blob, Record};
pub use checkpoint::Checkpoints;
pub use claim::Claim;
pub use digest::Digest;
pub use error::{Error, Result};
pub use file::{STAGED, stage};
pub use journal::{Journal, JournalEntry, Run};
pub use patience::Patience;
pub use store::{FORMAT, Store};
pub use upkeep::{Damage, Policy, Tally, Usage};
