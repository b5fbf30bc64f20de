//! What a running task can reach: its inputs, its files, idle cores and its checkpoints.

use std::borrow::Cow;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use anyhow::{Result, anyhow};
use labsweep_cache::{Artifact, Blob, Checkpoints, Digest, Error};
use labsweep_schema::Interval;
use serde::de::DeserializeOwned;

use crate::chain::Slicer;
use crate::execute::Workshop;
use crate::job::Job;
use crate::{Bindings, File, Link, Request};

/// The error with which a task stops when the run is cancelled.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

#[derive(Debug, Clone)]
pub struct Input {
    /// Empty unless the node [names its inputs](crate::Node::names_inputs) and has several.
    pub node: Arc<str>,
    /// Where it lies along the gathered axes. It lacks those that its case does not use.
    pub point: Bindings,
    /// `None` if it failed, which only a node that gathers an axis ever sees.
    pub output: Option<Artifact>,
    /// The position of the [request](Context::requests) that it answers, if any.
    pub request: Option<usize>,
}

impl Input {
    pub(crate) fn of(output: Artifact) -> Self {
        Self { node: "".into(), point: Vec::new(), output: Some(output), request: None }
    }
}

pub struct Context<'a> {
    workshop: &'a Workshop<'a>,
    job: &'a Job,
    inputs: Vec<Input>,
    progress: &'a AtomicU32,
    pub(crate) fitted: Artifact,
    pub(crate) predicting: bool,
    pub(crate) checkpoints: Option<Mutex<Checkpoints>>,
    saved: Mutex<Instant>,
    /// Why a checkpoint could not be written or read. It stops the task.
    pub(crate) fault: OnceLock<Error>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        workshop: &'a Workshop<'a>,
        job: &'a Job,
        inputs: Vec<Input>,
        progress: &'a AtomicU32,
    ) -> Self {
        Self {
            workshop,
            job,
            inputs,
            progress,
            fitted: Artifact::default(),
            predicting: false,
            checkpoints: None,
            saved: Mutex::new(Instant::now()),
            fault: OnceLock::new(),
        }
    }

    /// The first input that did not fail.
    ///
    /// # Panics
    /// If the node has no input, which its `check` must rule out.
    pub fn input(&self) -> &Artifact {
        self.inputs.iter().find_map(|input| input.output.as_ref()).expect("the node has an input")
    }

    /// Each listed input in turn, and for each its points in the order of the sweep.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The gathered axes, each with the labels of its values in order.
    pub fn axes(&self) -> &[(Arc<str>, Vec<Arc<str>>)] {
        &self.job.axes
    }

    /// The range of a gathered axis that lists no values.
    pub fn interval(&self, axis: &str) -> Option<Interval> {
        self.job.intervals.iter().find(|(name, _)| **name == *axis).map(|(_, interval)| *interval)
    }

    /// All that it has [asked](crate::Node::ask) for so far. An excluded point has no answer.
    pub fn requests(&self) -> &[Request] {
        &self.job.requests
    }

    /// The nodes that lead from raw files to its last input, each after its own inputs.
    pub fn chain(&self) -> Result<Vec<Link>> {
        Slicer::slice(self, self.workshop.store, self.job)
    }

    /// Whether the input is new data for an exported model, with no targets and no `train` part.
    pub fn is_predicting(&self) -> bool {
        self.predicting
    }

    /// What [`Node::fit`](crate::Node::fit) gave.
    pub fn fitted(&self) -> &Artifact {
        &self.fitted
    }

    /// Zero unless the node [is random](crate::Node::is_random).
    pub fn seed(&self) -> u64 {
        self.job.seed.unwrap_or(0)
    }

    /// Which of the node's own [folds](crate::Node::folds) this is, from 0.
    pub fn fold(&self) -> usize {
        self.job.fold.unwrap_or(0)
    }

    pub fn files(&self, role: &str) -> &[File] {
        self.job.files.iter().find(|(known, _)| known == role).map_or(&[], |(_, files)| files)
    }

    /// How many bytes of a file to read, if it is still being written.
    pub fn length(&self, file: &File) -> Option<u64> {
        self.workshop.options.lengths.get(&file.path).copied()
    }

    /// The parameters of the node, as JSON.
    pub fn params(&self) -> &str {
        self.job.step.params.get()
    }

    /// One blob of an artifact. Pass an error on as it is: the engine restores what is lost.
    pub fn read<'b>(&self, artifact: &'b Artifact, name: &str) -> Result<Cow<'b, [u8]>> {
        let blob = artifact.get(name).ok_or_else(|| anyhow!("its input has no `{name}`"))?;
        Ok(self.workshop.store.read(blob)?)
    }

    /// The bytes with this digest: a file that an ancestor was given, or what one has [spilled](Self::spill).
    pub fn fetch(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.workshop
            .hashes
            .content(digest)?
            .map_or_else(|| Ok(self.workshop.store.fetch(digest)?), Ok)
    }

    /// Stores a blob now, to be named in the output. A short one is padded with zeros.
    pub fn spill(&self, bytes: Vec<u8>) -> Result<Blob> {
        Ok(self.workshop.store.spill(bytes)?)
    }

    /// A blob that was written with `postcard`.
    pub fn decode<T: DeserializeOwned>(&self, artifact: &Artifact, name: &str) -> Result<T> {
        Ok(postcard::from_bytes(&self.read(artifact, name)?)?)
    }

    /// Runs `work` for each of `0..count`, on this core and on any that are idle. Divide work by
    /// its shape alone, so that the result does not depend on how many there are.
    pub fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.workshop.cores.for_each(count, work);
    }

    /// Whether the task should save what it can and return [`Cancelled`].
    pub fn cancelled(&self) -> bool {
        self.workshop.stopping() || self.fault.get().is_some()
    }

    /// Reports the share of the task that is done.
    pub fn progress(&self, share: f64) {
        self.progress.store((share as f32).to_bits(), Relaxed);
    }

    pub fn checkpoint_due(&self) -> bool {
        let saved = self.saved.lock().unwrap_or_else(PoisonError::into_inner);
        self.checkpoints.is_some() && saved.elapsed() >= self.workshop.options.checkpoint_every
    }

    /// Saves the state of a fit after so many whole rounds, and steps into the next.
    pub fn save_checkpoint(&self, position: (u64, u64), state: &[u8]) {
        // A checkpoint that is due has earned a flush. When stopping, there is no time for one.
        let sync = self.checkpoint_due() && !self.cancelled();
        self.with_checkpoints(|checkpoints| checkpoints.save(position, state, sync));
        *self.saved.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    /// The furthest state saved that is not past the end of `rounds`.
    pub fn load_checkpoint(&self, rounds: u64) -> Option<Vec<u8>> {
        self.with_checkpoints(|checkpoints| checkpoints.load(rounds)).flatten()
    }

    fn with_checkpoints<T>(
        &self,
        action: impl FnOnce(&mut Checkpoints) -> Result<T, Error>,
    ) -> Option<T> {
        let checkpoints = self.checkpoints.as_ref()?;
        let outcome = action(&mut checkpoints.lock().unwrap_or_else(PoisonError::into_inner));
        outcome.map_err(|error| self.fault.set(error)).ok()
    }
}
