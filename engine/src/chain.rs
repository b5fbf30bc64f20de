//! The slice of a graph that turns raw files into a model's predictions, and running its links
//! outside any graph.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use anyhow::{Context as _, Result, ensure};
use labsweep_cache::{Artifact, Error, Record, Store};
use serde_json::Value;

use crate::execute::Workshop;
use crate::files::Hashes;
use crate::job::{Done, Job};
use crate::step::Step;
use crate::{AtPrediction, Context, Graph, Input, NodeType, Options, Output, TaskId};
use crate::{Wanted, find_files};

/// The blob in which a node that [chooses](crate::Node::chooses) gives the position of the input
/// that it chose, written with `postcard`.
pub const CHOSEN: &str = "chosen input";

/// A task on which another depends, however remotely.
pub(crate) struct Ancestor {
    pub name: Arc<str>,
    step: Arc<Step>,
    seed: Option<u64>,
    /// Positions among the ancestors.
    inputs: Vec<usize>,
    gathers: bool,
    pub done: Option<Done>,
}

/// A node that acts at prediction time, as it was fitted.
pub struct Link {
    pub name: Arc<str>,
    pub node_type: Arc<NodeType>,
    /// With the defaults filled in and paths left out.
    pub params: Value,
    pub seed: Option<u64>,
    /// Positions of earlier links.
    pub inputs: Vec<usize>,
    /// Its fitted state, and what it [keeps](crate::Node::keep) beside that.
    pub fitted: Artifact,
    /// What it gave in the run.
    pub output: Artifact,
}

impl Graph {
    /// The ancestry of a task's last input, which comes last.
    pub(crate) fn ancestors(
        &self,
        task: TaskId,
        done: impl Fn(TaskId) -> Option<Done>,
    ) -> Vec<Ancestor> {
        let tasks = self.ancestry(self.inputs(task).last().copied().as_slice());
        let positions: HashMap<_, _> = tasks.iter().copied().zip(0..).collect();
        let ancestor = |&task: &TaskId| Ancestor {
            name: self.name(task).clone(),
            step: self.task(task).step.clone(),
            seed: self.seed(task),
            inputs: self.inputs(task).iter().map(|input| positions[input]).collect(),
            gathers: !self.task(task).gathered.is_empty(),
            done: done(task),
        };
        tasks.iter().map(ancestor).collect()
    }
}

pub(crate) struct Slicer<'a> {
    task: &'a Context<'a>,
    store: &'a Store,
    ancestors: &'a [Ancestor],
    links: Vec<Link>,
    /// The link that each ancestor became.
    placed: HashMap<usize, usize>,
}

impl<'a> Slicer<'a> {
    pub fn slice(task: &'a Context, store: &'a Store, job: &'a Job) -> Result<Vec<Link>> {
        let ancestors = &job.ancestors[..];
        let mut slicer = Self { task, store, ancestors, links: Vec::new(), placed: HashMap::new() };
        slicer.follow(ancestors.len().checked_sub(1).context("it has no input")?)?;
        Ok(slicer.links)
    }

    /// The position of the link that stands for an ancestor.
    fn follow(&mut self, at: usize) -> Result<usize> {
        if let Some(&link) = self.placed.get(&at) {
            return Ok(link);
        }
        let Ancestor { name, step, seed, inputs, gathers, done } = &self.ancestors[at];
        let key = done.with_context(|| format!("`{name}` failed"))?.key;
        let record = self.store.record(&key)?.ok_or(Error::Lost(key))?;
        if step.action.chooses() {
            return self.follow(inputs[self.task.decode::<usize>(&record.output, CHOSEN)?]);
        }
        ensure!(
            !gathers,
            "`{name}` takes several models at once: export the `train` node before it"
        );
        if step.action.at_prediction() == AtPrediction::Skip && !inputs.is_empty() {
            return self.follow(inputs[0]);
        }
        let inputs = inputs.iter().map(|&input| self.follow(input)).collect::<Result<_>>()?;
        let mut fitted = self.fitted(&record)?;
        let kept = step.action.keep(&record.output, self.task)?;
        kept.iter().for_each(|(name, blob)| fitted.insert(name, blob.clone()));
        self.placed.insert(at, self.links.len());
        self.links.push(Link {
            name: name.clone(),
            node_type: step.node_type.clone(),
            params: serde_json::from_str(step.params.get())?,
            seed: *seed,
            inputs,
            fitted,
            output: record.output,
        });
        Ok(self.links.len() - 1)
    }

    fn fitted(&self, record: &Record) -> Result<Artifact> {
        let Some(fit) = record.fit else { return Ok(Artifact::default()) };
        let Some(fit) = self.store.expected_record(&fit)? else {
            // Only running the task again brings its fit back.
            self.store.discard_record(&record.key())?;
            return Err(Error::Lost(record.key()).into());
        };
        Ok(fit.output)
    }
}

/// Runs nodes on new data, in memory. It never touches a cache.
pub struct Predictor {
    store: Store,
    options: Options,
    /// A link may read the files that an earlier one was given.
    hashes: Arc<Hashes>,
}

impl Default for Predictor {
    fn default() -> Self {
        Self {
            store: Store::at(Path::new("")),
            options: Options::default(),
            hashes: Arc::default(),
        }
    }
}

impl Predictor {
    /// Runs a link whose blobs are all at hand.
    pub fn apply(&self, link: &Link, inputs: Vec<Artifact>) -> Result<Output> {
        let wanted = link.wanted()?;
        let found = find_files(Path::new(""), &wanted)?;
        found
            .iter()
            .flat_map(|files| files.iter())
            .try_for_each(|file| self.hashes.of(&file.path).map(drop))?;
        let files = wanted.into_iter().map(|wanted| wanted.role).zip(found).collect();
        let job = Job { seed: link.seed, files, ..Job::of(link.step()?) };
        self.enter(link, &job, inputs, |task| job.step.action.run(task))
    }

    /// Gives `work` the means to read blobs, and a link's fitted state.
    pub fn within<T>(&self, link: &Link, work: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
        self.enter(link, &Job::of(link.step()?), Vec::new(), work)
    }

    fn enter<T>(
        &self,
        link: &Link,
        job: &Job,
        inputs: Vec<Artifact>,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        let workshop = Workshop {
            hashes: self.hashes.clone(),
            ..Workshop::new(&self.store, &self.options, None)
        };
        let progress = AtomicU32::default();
        let _core = workshop.cores.occupy();
        let inputs = inputs.into_iter().map(Input::of).collect();
        let mut task = Context::new(&workshop, job, inputs, &progress);
        (task.fitted, task.predicting) = (link.fitted.clone(), true);
        work(&task)
    }
}

impl Link {
    /// The files that it has been given, from the current folder. Those of the run were left out.
    pub fn wanted(&self) -> Result<Vec<Wanted>> {
        let mut wanted = self.step()?.action.files();
        wanted.retain(|wanted| wanted.patterns.iter().all(|pattern| !pattern.is_empty()));
        Ok(wanted)
    }

    /// The parameters that name files.
    pub fn file_keys(&self) -> Result<Vec<String>> {
        let key = |wanted: Wanted| wanted.role.split('.').next().map(str::to_owned);
        Ok(self.step()?.action.files().into_iter().filter_map(key).collect())
    }

    fn step(&self) -> Result<Arc<Step>> {
        Ok(Arc::new(Step::restore(self.node_type.clone(), self.params.clone())?))
    }
}
