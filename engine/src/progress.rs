//! How a run tells its caller what is happening.

use std::time::Duration;

#[derive(Debug, Clone)]
pub enum Event {
    /// A task was computed, or was cached (`seconds` is `None`) and has notes.
    Finished {
        node: usize,
        label: String,
        seconds: Option<f64>,
        notes: Vec<String>,
    },
    Failed {
        node: usize,
        label: String,
        message: String,
    },
    /// A line from the executor.
    Notice(String),
    /// Part of the cache was damaged, and is being computed again.
    Restoring {
        label: String,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Status {
    pub settled: usize,
    pub total: usize,
    /// The costly tasks in hand, each with the share of it that is done.
    pub running: Vec<(String, f32)>,
    /// What the executor has in hand.
    pub elsewhere: Option<String>,
    /// Unknown until a costly task has been weighed.
    pub remaining: Option<Duration>,
}

/// Called on the thread that started the run, several times a second.
pub trait Progress {
    fn event(&mut self, _event: Event) {}
    fn status(&mut self, _status: &Status) {}
}

/// Shows nothing.
impl Progress for () {}
