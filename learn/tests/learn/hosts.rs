//! A host that tests can interrupt, and that can run pieces on threads.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use labsweep_learn::{Host, Position};

#[derive(Default)]
pub struct TestHost {
    /// Cancels once it has been asked this often.
    pub cancel_after: Option<usize>,
    pub threads: bool,
    pub always_due: bool,
    pub asked: AtomicUsize,
    pub shared: AtomicUsize,
    pub reported: Mutex<Vec<f64>>,
    pub checkpoints: Mutex<BTreeMap<Position, Vec<u8>>>,
}

impl TestHost {
    /// A new process that finds this one's checkpoints.
    pub fn restarted(self) -> Self {
        Self { checkpoints: self.checkpoints, ..Self::default() }
    }

    pub fn positions(&self) -> Vec<(u32, u32)> {
        self.checkpoints.lock().unwrap().keys().map(|at| (at.epoch, at.batch)).collect()
    }

    /// Progress is reported after each step, and once more at the end.
    pub fn steps(&self) -> usize {
        self.reported.lock().unwrap().len() - 1
    }
}

pub fn flushes_denormals() -> bool {
    black_box(black_box(f32::MIN_POSITIVE) / black_box(4.0)).to_bits() == 0
}

impl Host for TestHost {
    fn cancelled(&self) -> bool {
        let asked = self.asked.fetch_add(1, Relaxed);
        self.cancel_after.is_some_and(|after| asked >= after)
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        assert!(!flushes_denormals(), "a host may run other work while it waits");
        self.shared.fetch_add(1, Relaxed);
        if !self.threads {
            return (0..count).for_each(work);
        }
        std::thread::scope(|scope| {
            scope.spawn(|| (0..count / 2).rev().for_each(work));
            (count / 2..count).for_each(work);
        });
    }

    fn progress(&self, done: f64) {
        self.reported.lock().unwrap().push(done);
    }

    fn checkpoint_due(&self) -> bool {
        self.always_due
    }

    fn save_checkpoint(&self, at: Position, state: &[u8]) {
        self.checkpoints.lock().unwrap().insert(at, state.to_vec());
    }

    fn load_checkpoint(&self, epochs: u32) -> Option<Vec<u8>> {
        let checkpoints = self.checkpoints.lock().unwrap();
        let latest = checkpoints.range(..=Position { epoch: epochs, batch: 0 }).next_back();
        latest.map(|(_, state)| state.clone())
    }
}
