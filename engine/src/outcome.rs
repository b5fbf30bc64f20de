//! What came of a run.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use labsweep_cache::Digest;
use serde::Serialize;

use crate::{Graph, Report, TaskId};

/// Distinct pieces of work. A fitted node has run only if its fit was computed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub ran: usize,
    pub cached: usize,
    pub failed: usize,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub task: TaskId,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// The key of each finished task's record.
    pub keys: HashMap<TaskId, Digest>,
    /// The reports that say anything.
    pub reports: BTreeMap<TaskId, Report>,
    pub failures: Vec<Failure>,
    /// How many tasks did not run because an input failed.
    pub skipped: usize,
    pub cancelled: bool,
    /// Each file that was read, with the digest of its content.
    pub files: Vec<(PathBuf, Digest)>,
    /// By the position of the node in the file.
    pub nodes: Vec<Counts>,
}

impl Outcome {
    /// Whether the run got far enough to take the place of earlier results.
    pub fn has_results(&self, graph: &Graph) -> bool {
        !self.cancelled && graph.roots().iter().any(|root| self.keys.contains_key(root))
    }

    pub fn total(&self) -> Counts {
        self.nodes.iter().fold(Counts::default(), |sum, node| Counts {
            ran: sum.ran + node.ran,
            cached: sum.cached + node.cached,
            failed: sum.failed + node.failed,
        })
    }
}
