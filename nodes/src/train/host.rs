//! Gives a training the engine's cores, checkpoints and signal to stop.

use labsweep_engine::{Cancelled, Context};
use labsweep_learn::{Error, Position};

pub struct Host<'a>(pub &'a Context<'a>);

impl labsweep_learn::Host for Host<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.0.for_each(count, work);
    }

    fn progress(&self, done: f64) {
        self.0.progress(done);
    }

    fn checkpoint_due(&self) -> bool {
        self.0.checkpoint_due()
    }

    fn save_checkpoint(&self, at: Position, state: &[u8]) {
        self.0.save_checkpoint((at.epoch.into(), at.batch.into()), state);
    }

    fn load_checkpoint(&self, epochs: u32) -> Option<Vec<u8>> {
        self.0.load_checkpoint(epochs.into())
    }
}

/// A training's error as the engine knows it.
pub fn error(error: Error) -> anyhow::Error {
    if error == Error::Cancelled { Cancelled.into() } else { error.into() }
}
