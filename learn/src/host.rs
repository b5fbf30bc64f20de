//! What a training asks of the program around it: cores, checkpoints and a signal to stop.

use serde::{Deserialize, Serialize};

/// How far a training has come: `epoch` whole epochs, and `batch` steps into the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub epoch: u32,
    pub batch: u32,
}

pub trait Host: Sync {
    /// Asked at every time step, so it must be cheap.
    fn cancelled(&self) -> bool;

    /// Calls `work` once for each number below `count`, on this thread and on any idle cores.
    /// Pieces never wait for each other, but one may call `for_each` itself.
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync));

    /// The share of the training that is done, from 0 to 1. Called after every step.
    fn progress(&self, done: f64);

    /// Asked after every step.
    fn checkpoint_due(&self) -> bool;

    /// A state depends on the training and validation samples and on every setting but `epochs`.
    fn save_checkpoint(&self, at: Position, state: &[u8]);

    /// The furthest saved state that is not past the end of `epochs`.
    fn load_checkpoint(&self, epochs: u32) -> Option<Vec<u8>>;
}

/// A host with one core, no checkpoints and no interruptions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Alone;

impl Host for Alone {
    fn cancelled(&self) -> bool {
        false
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    fn progress(&self, _done: f64) {}

    fn checkpoint_due(&self) -> bool {
        false
    }

    fn save_checkpoint(&self, _at: Position, _state: &[u8]) {}

    fn load_checkpoint(&self, _epochs: u32) -> Option<Vec<u8>> {
        None
    }
}
