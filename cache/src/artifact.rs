//! What a task leaves behind: named blobs, and the record that lists them.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// Blobs up to this size live in their record and get no file.
pub(crate) const INLINE_BYTES: u64 = 2048;

/// Bytes known by their digest. They may be at hand, or still in the store.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Blob {
    digest: Digest,
    size: u64,
    pub(crate) bytes: Option<Bytes>,
}

impl Blob {
    /// Takes any owner of bytes, without copying them.
    pub fn new(owner: impl AsRef<[u8]> + Send + 'static) -> Self {
        let bytes = Bytes::from_owner(owner);
        Self { digest: Digest::of(&bytes), size: bytes.len() as u64, bytes: Some(bytes) }
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the store keeps it in a file of its own.
    pub fn has_file(&self) -> bool {
        self.size > INLINE_BYTES
    }
}

/// The value on an edge of the graph: separately hashed blobs by name. A node can pass on the
/// blobs that it does not change without reading them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Artifact(pub(crate) BTreeMap<String, Blob>);

impl Artifact {
    pub fn get(&self, name: &str) -> Option<&Blob> {
        self.0.get(name)
    }

    pub fn insert(&mut self, name: &str, blob: Blob) {
        self.0.insert(name.to_owned(), blob);
    }

    /// This artifact with `bytes` under `name`.
    pub fn with(mut self, name: &str, bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        self.insert(name, Blob::new(bytes));
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Blob)> {
        self.0.iter().map(|(name, blob)| (name.as_str(), blob))
    }

    pub fn size(&self) -> u64 {
        self.0.values().map(Blob::size).sum()
    }

    /// The digest of each name and its blob's digest, in name order.
    pub fn digest(&self) -> Digest {
        Digest::of_parts(
            self.iter().flat_map(|(name, blob)| [name.as_bytes(), blob.digest.as_bytes()]),
        )
    }
}

/// A finished task.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub node_type: String,
    /// The text whose digest is the key, kept to explain why a later task differs.
    pub task: String,
    pub output: Artifact,
    /// What the task has to tell the user. It is no part of what later tasks are keyed on.
    pub report: Artifact,
    /// The key of the record with the fitted state that this task applied.
    pub fit: Option<Digest>,
    pub seconds: f64,
    /// The seconds that were expected, to correct later estimates.
    pub expected_seconds: f64,
}

impl Record {
    pub fn key(&self) -> Digest {
        Digest::of(self.task.as_bytes())
    }

    /// The blobs that have files of their own.
    pub fn files(&self) -> impl Iterator<Item = &Blob> {
        self.output.0.values().chain(self.report.0.values()).filter(|blob| blob.has_file())
    }
}
