//! The progress and checkpoints of several trainings that make up one task.

use std::sync::{Mutex, MutexGuard, PoisonError};

use labsweep_engine::Context;
use serde::{Deserialize, Serialize};

use crate::host::Member;

pub struct Crew<'a> {
    task: &'a Context<'a>,
    roll: Mutex<Roll>,
}

/// How far each training has come. All their states make one checkpoint.
#[derive(Serialize, Deserialize)]
struct Roll {
    saves: u64,
    states: Vec<Option<Vec<u8>>>,
    /// What those gave that have finished and need their state no longer.
    results: Vec<Option<Vec<u8>>>,
    progress: Vec<f64>,
    done: f64,
    /// Checkpoints are numbered as they fall due. The last, and the last that each has answered.
    due: u64,
    answered: Vec<u64>,
}

impl<'a> Crew<'a> {
    pub fn load(task: &'a Context<'a>, count: usize) -> Self {
        let saved = task.load_checkpoint(u64::MAX).and_then(|it| postcard::from_bytes(&it).ok());
        let roll = saved.unwrap_or_else(|| Roll {
            saves: 0,
            states: vec![None; count],
            results: vec![None; count],
            progress: vec![0.0; count],
            done: 0.0,
            due: 0,
            answered: vec![0; count],
        });
        Self { task, roll: Mutex::new(roll) }
    }

    /// The place of a training that is about to start.
    pub fn place(&'a self, at: usize) -> Place<'a> {
        let mut roll = self.roll();
        roll.answered[at] = roll.due;
        Place { crew: self, at }
    }

    fn roll(&self) -> MutexGuard<'_, Roll> {
        self.roll.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes the roll if that is asked for. Until then, a finished training waits in memory.
    fn save(&self, roll: &mut Roll, at: usize) {
        let is_asked = std::mem::replace(&mut roll.answered[at], roll.due) < roll.due;
        if is_asked || self.task.checkpoint_due() || self.task.cancelled() {
            roll.saves += 1;
            let bytes = postcard::to_stdvec(&*roll).expect("a checkpoint is plain data");
            self.task.save_checkpoint((roll.saves, 0), &bytes);
        }
    }
}

pub struct Place<'a> {
    crew: &'a Crew<'a>,
    at: usize,
}

impl Place<'_> {
    /// What it gave before the task was stopped, if it had finished.
    pub fn result(&self) -> Option<Vec<u8>> {
        self.crew.roll().results[self.at].clone()
    }

    pub fn finish(&self, result: Vec<u8>) {
        self.progress(1.0);
        let mut roll = self.crew.roll();
        (roll.states[self.at], roll.results[self.at]) = (None, Some(result));
        self.crew.save(&mut roll, self.at);
    }
}

impl Member for Place<'_> {
    fn progress(&self, done: f64) {
        let mut roll = self.crew.roll();
        roll.done += done - std::mem::replace(&mut roll.progress[self.at], done);
        self.crew.task.progress(roll.done / roll.progress.len() as f64);
    }

    fn checkpoint_due(&self) -> bool {
        // The first to save resets the task's clock, so the others must be told.
        let mut roll = self.crew.roll();
        if roll.answered[self.at] == roll.due && self.crew.task.checkpoint_due() {
            roll.due += 1;
        }
        roll.answered[self.at] < roll.due
    }

    fn save_checkpoint(&self, state: &[u8]) {
        let mut roll = self.crew.roll();
        roll.states[self.at] = Some(state.to_vec());
        self.crew.save(&mut roll, self.at);
    }

    fn load_checkpoint(&self) -> Option<Vec<u8>> {
        self.crew.roll().states[self.at].clone()
    }
}
