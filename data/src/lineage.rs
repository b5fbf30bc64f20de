//! Where each sample came from, which is what shows a leak.

use serde::{Deserialize, Serialize};

use crate::Ragged;

/// A name reduced to 64 bits, the same on every machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key([u8; 8]);

impl Key {
    pub fn of(pieces: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for piece in pieces {
            hasher.update(piece.as_bytes()).update(&[0xff]);
        }
        let hash = hasher.finalize();
        Self(std::array::from_fn(|at| hash.as_bytes()[at]))
    }
}

impl From<Key> for u64 {
    fn from(key: Key) -> Self {
        Self::from_le_bytes(key.0)
    }
}

/// A stretch of one original sample that went into a sample.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub origin: Key,
    /// The original's group. An independent sample is a group of its own.
    pub group: Key,
    /// The first and last time of the stretch; 0 in a table.
    pub start: f64,
    pub end: f64,
    /// A time up to which the original has shaped every value, as z-scoring a whole recording
    /// does. Minus infinity if each value depends on its own past alone.
    pub horizon: f64,
}

impl Source {
    /// The last time that these values know anything about.
    pub fn last_seen(&self) -> f64 {
        self.end.max(self.horizon)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// At least one for each sample.
    pub sources: Ragged<Source>,
    /// Whether a sample was made up by augmentation.
    pub synthetic: Vec<bool>,
}

impl Lineage {
    pub fn select(&self, samples: &[usize]) -> Self {
        let synthetic = samples.iter().map(|&sample| self.synthetic[sample]).collect();
        Self { sources: self.sources.select(samples), synthetic }
    }

    /// Notes that the values of `sample` now depend on its data up to `time`, or up to its end.
    pub fn look_ahead(&mut self, sample: usize, time: Option<f64>) {
        for source in self.sources.get_mut(sample) {
            source.horizon = source.horizon.max(time.unwrap_or(source.end));
        }
    }

    /// How many groups these samples come from.
    pub fn count_groups(&self, samples: &[usize]) -> usize {
        let sources = samples.iter().flat_map(|&sample| &self.sources[sample]);
        sources.map(|source| source.group).collect::<std::collections::HashSet<_>>().len()
    }
}
