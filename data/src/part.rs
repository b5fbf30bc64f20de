//! The part that each sample is in: `train`, or one that is held out.

use serde::{Deserialize, Serialize};

use crate::Coded;

pub const TRAIN: &str = "train";
pub const VALIDATION: &str = "validation";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    /// Held out as the later part of its recordings, which it therefore shares with `train`.
    pub in_time: bool,
    /// Why scores on this part are not honest, if a leak was allowed.
    pub leak: Option<String>,
}

impl Part {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), in_time: false, leak: None }
    }

    pub fn is_train(&self) -> bool {
        self.name == TRAIN
    }
}

pub type Parts = Coded<Part>;

impl Parts {
    /// The samples in the part of this name.
    pub fn samples(&self, name: &str) -> Vec<usize> {
        self.iter().enumerate().filter(|(_, part)| part.name == name).map(|(at, _)| at).collect()
    }

    /// The names in use: `train`, `validation`, `test`, then the others alphabetically.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.distinct().iter().map(|part| part.name.as_str()).collect();
        let usual = |name| [TRAIN, VALIDATION, "test"].iter().position(|usual| *usual == name);
        names.sort_by_key(|&name| (usual(name).unwrap_or(usize::MAX), name));
        names.dedup();
        names
    }
}
