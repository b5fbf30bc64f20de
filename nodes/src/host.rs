//! Gives a model or a feature the engine's cores, checkpoints and signal to stop.

use labsweep_engine::{Cancelled, Context};
use labsweep_learn::Position;

pub struct Host<'a> {
    pub task: &'a Context<'a>,
    /// If this is one of several fits in a task, it keeps their progress and checkpoints apart.
    pub member: Option<&'a dyn Member>,
}

pub trait Member: Sync {
    fn progress(&self, done: f64);
    fn checkpoint_due(&self) -> bool;
    fn save_checkpoint(&self, state: &[u8]);
    fn load_checkpoint(&self) -> Option<Vec<u8>>;
}

impl<'a> Host<'a> {
    /// Does `work`, and words its being cancelled as the engine knows that.
    pub fn lend<T, E: Into<anyhow::Error>>(
        task: &'a Context<'a>,
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> anyhow::Result<T> {
        let worded = |error: E| if task.cancelled() { Cancelled.into() } else { error.into() };
        work(&Self { task, member: None }).map_err(worded)
    }
}

impl labsweep_classical::Host for Host<'_> {
    fn cancelled(&self) -> bool {
        self.task.cancelled()
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.task.for_each(count, work);
    }

    fn progress(&self, done: f64) {
        self.member.map_or_else(|| self.task.progress(done), |member| member.progress(done));
    }
}

impl labsweep_learn::Host for Host<'_> {
    fn cancelled(&self) -> bool {
        self.task.cancelled()
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.task.for_each(count, work);
    }

    fn progress(&self, done: f64) {
        labsweep_classical::Host::progress(self, done);
    }

    fn checkpoint_due(&self) -> bool {
        self.member.map_or_else(|| self.task.checkpoint_due(), Member::checkpoint_due)
    }

    fn save_checkpoint(&self, at: Position, state: &[u8]) {
        match self.member {
            Some(member) => member.save_checkpoint(state),
            None => self.task.save_checkpoint((at.epoch.into(), at.batch.into()), state),
        }
    }

    fn load_checkpoint(&self, epochs: u32) -> Option<Vec<u8>> {
        self.member
            .map_or_else(|| self.task.load_checkpoint(epochs.into()), Member::load_checkpoint)
    }
}
