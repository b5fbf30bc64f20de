//! Taking one task from its key to its record.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use labsweep_cache::{Artifact, Claim, Digest, Error, Journal, JournalEntry, Record, Store};

use crate::cores::Cores;
use crate::files::Hashes;
use crate::job::{Done, Job};
use crate::step::Step;
use crate::{Cancelled, Context, Cost, Input, Options, Output, Report, Request, Ticket};

/// A task that is expected to take less than this, in time and memory, runs as soon as it is found.
const SLIGHT: Cost = Cost { seconds: 0.05, bytes: 32 << 20 };
const REPORT: &str = "report";

/// What all the workers of a run share.
pub(crate) struct Workshop<'a> {
    pub store: &'a Store,
    pub options: &'a Options,
    pub cores: Cores,
    pub hashes: Arc<Hashes>,
    pub journal: Mutex<Option<Journal>>,
    /// Set when the store cannot be used or the executor gives up, which ends the run.
    pub halted: AtomicBool,
    /// Whether costly tasks go to an executor.
    pub delegates: bool,
}

/// A job as a worker gets it.
pub(crate) struct Order {
    pub job: Job,
    /// Its node's name and its point, for the journal. Given only the first time that it is tried.
    pub entry: Option<(String, String)>,
    /// The nodes that take its output, unless one of them gathers it or the user wants it.
    pub followers: Vec<(Arc<str>, Arc<Step>)>,
    /// Its cost, once the scheduler has weighed that and found room.
    pub admitted: Option<Cost>,
    /// Whether an executor has said that it is done.
    pub has_returned: bool,
    pub show: bool,
    pub progress: Arc<AtomicU32>,
}

pub(crate) struct Finished {
    pub done: Done,
    /// The key of its fit if it has one, or else its own: tasks that share it are one piece of work.
    pub work: Digest,
    /// How long that work took, if it was computed now.
    pub seconds: Option<f64>,
    pub report: Report,
}

/// How an attempt at a task ended.
pub(crate) enum Attempt {
    Finished(Box<Finished>),
    /// It is not cached, and waits for its turn.
    Costly(Cost),
    /// It is not cached, and goes to the executor.
    Leaves(Box<Ticket>),
    /// Another worker or process is computing it.
    Busy,
    Asks(Vec<Request>),
    Failed(String),
    /// A record or blob that it needs is gone or damaged.
    Lost(Digest),
    Cancelled,
    /// The store cannot be used.
    Fatal(Error),
}

enum Found {
    Record(Record),
    Claimed(Claim),
    Busy,
}

impl<'a> Workshop<'a> {
    pub fn new(store: &'a Store, options: &'a Options, journal: Option<Journal>) -> Self {
        Self {
            store,
            options,
            cores: Cores::new(options.jobs),
            hashes: Hashes::new(&options.lengths).into(),
            journal: Mutex::new(journal),
            halted: AtomicBool::new(false),
            delegates: false,
        }
    }

    pub fn stopping(&self) -> bool {
        self.options.cancel.load(Relaxed) || self.halted.load(Relaxed)
    }

    /// Tries a task. Whatever goes wrong in a node, a panic included, ends this task alone.
    pub fn attempt(&self, order: &Order) -> Attempt {
        let _core = self.cores.occupy();
        match catch_unwind(AssertUnwindSafe(|| self.execute(order))) {
            Ok(Ok(attempt)) => attempt,
            Ok(Err(error)) if error.is::<Cancelled>() => Attempt::Cancelled,
            Ok(Err(error)) => match error.downcast::<Error>() {
                Ok(Error::Lost(digest)) => Attempt::Lost(digest),
                Ok(fatal) => Attempt::Fatal(fatal),
                Err(error) => Attempt::Failed(format!("{error:#}")),
            },
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                Attempt::Failed(format!("the node panicked, which is a bug in it: {text}"))
            }
        }
    }

    /// Reads the records of a job's inputs. Their blobs stay in the store until a node asks.
    pub fn context<'b>(&'b self, job: &'b Job, progress: &'b AtomicU32) -> Result<Context<'b>> {
        let mut inputs = Vec::new();
        for edge in &job.edges {
            let output = edge.done.map(|Done { key, output }| {
                let record = self.store.expected_record(&key)?;
                record
                    .filter(|it| it.output.digest() == output)
                    .map(|record| record.output)
                    .ok_or(Error::Lost(key))
            });
            let (node, point) = (edge.node.clone(), edge.point.clone());
            inputs.push(Input { node, point, output: output.transpose()?, request: edge.request });
        }
        Ok(Context::new(self, job, inputs, progress))
    }

    /// The key of a job's fit, if it has one and its inputs can be read.
    pub fn fit_key(&self, job: &Job) -> Option<Digest> {
        let progress = AtomicU32::default();
        let task = self.context(job, &progress).ok().filter(|_| job.has_inputs())?;
        let view = job.step.action.training_view(&task).ok()??;
        Some(Digest::of(job.fit_text(view.digest(), &self.hashes).ok()?.as_bytes()))
    }

    fn execute(&self, order: &Order) -> Result<Attempt> {
        let (job, action) = (&order.job, &order.job.step.action);
        if job.asks {
            let requests = action.ask(&self.context(job, &order.progress)?)?;
            if !requests.is_empty() {
                return Ok(Attempt::Asks(requests));
            }
        }
        let text = job.text(&self.hashes)?;
        let key = Digest::of(text.as_bytes());
        if let Some((node, point)) = order.entry.clone() {
            self.note(JournalEntry { key, node, point })?;
        }
        if order.has_returned {
            let record = self.store.expected_record(&key)?.ok_or(Error::Lost(key))?;
            return self.finish(order, record, None);
        } else if let Some(record) = self.store.record(&key)? {
            return self.finish(order, record, None);
        }

        let mut task = self.context(job, &order.progress)?;
        let cost = match order.admitted {
            Some(cost) => cost,
            None => {
                if let Some(refusal) = refusal(order, &task)? {
                    return Ok(Attempt::Failed(refusal));
                }
                let cost = action.cost(&task)?;
                let is_slight = cost.seconds < SLIGHT.seconds && cost.bytes < SLIGHT.bytes;
                // Even the smallest trainings leave, as a sweep may have thousands of them.
                if self.delegates
                    && (!is_slight || action.rounds_key().is_some())
                    && let Some(ticket) = Ticket::of(job, key, cost)
                {
                    return Ok(Attempt::Leaves(ticket.into()));
                } else if !is_slight {
                    return Ok(Attempt::Costly(cost));
                }
                cost
            }
        };
        let _claim = match self.find_or_claim(&key)? {
            Found::Record(record) => return self.finish(order, record, None),
            Found::Busy => return Ok(Attempt::Busy),
            Found::Claimed(claim) => claim,
        };
        let started = Instant::now();
        let (mut fit, mut computed) = (None, true);
        if let Some(view) = action.training_view(&task)? {
            let Some((record, fresh)) = self.fit(order, view)? else { return Ok(Attempt::Busy) };
            (fit, computed) = (Some(record.key()), fresh);
            task.fitted = record.output;
        }
        let Output { value, report } = action.run(&task)?;
        let mut record = self.record(job, text, value, started)?;
        if !report.is_empty() {
            record.report = Artifact::default().with(REPORT, postcard::to_stdvec(&report)?);
        }
        record.fit = fit;
        record.expected_seconds = if computed { cost.seconds } else { 0.0 };
        let seconds = computed.then_some(record.seconds);
        self.finish(order, self.store.commit(record)?, seconds)
    }

    /// The record of a fit and whether it was computed now, or `None` while another has it in hand.
    fn fit(&self, order: &Order, view: Artifact) -> Result<Option<(Record, bool)>> {
        let job = &order.job;
        let text = job.fit_text(view.digest(), &self.hashes)?;
        let _claim = match self.find_or_claim(&Digest::of(text.as_bytes()))? {
            Found::Record(record) => return Ok(Some((record, false))),
            Found::Busy => return Ok(None),
            Found::Claimed(claim) => claim,
        };
        let family = job.family(view.digest(), &self.hashes)?;
        if let Some(key) = family {
            self.note(JournalEntry { key, node: String::new(), point: String::new() })?;
        }
        let mut task = Context::new(self, job, vec![Input::of(view)], &order.progress);
        task.checkpoints = family.map(|family| Mutex::new(self.store.checkpoints(family)));
        let started = Instant::now();
        let state = job.step.action.fit(&task);
        if let Some(fault) = task.fault.take() {
            return Err(fault.into());
        }
        Ok(Some((self.store.commit(self.record(job, text, state?, started)?)?, true)))
    }

    fn find_or_claim(&self, key: &Digest) -> Result<Found> {
        // The record is looked for second, as another may commit it just before letting go.
        let claim = self.store.claim(key)?;
        Ok(match (self.store.record(key)?, claim) {
            (Some(record), _) => Found::Record(record),
            (None, Some(claim)) => Found::Claimed(claim),
            (None, None) => Found::Busy,
        })
    }

    fn record(&self, job: &Job, task: String, output: Artifact, since: Instant) -> Result<Record> {
        self.hashes.ensure_unchanged(&job.files)?;
        Ok(Record {
            node_type: job.step.node_type.name.to_owned(),
            task,
            output,
            report: Artifact::default(),
            fit: None,
            seconds: since.elapsed().as_secs_f64(),
            expected_seconds: 0.0,
        })
    }

    fn finish(&self, order: &Order, record: Record, seconds: Option<f64>) -> Result<Attempt> {
        let task = Context::new(self, &order.job, Vec::new(), &order.progress);
        let mut report = match record.report.get(REPORT) {
            Some(_) => task.decode(&record.report, REPORT)?,
            None => Report::default(),
        };
        if order.show
            && let Some(shown) = order.job.step.action.show(&record.output, &task)?
        {
            report = Report { notes: report.notes, ..shown };
        }
        let done = Done { key: record.key(), output: record.output.digest() };
        let work = record.fit.unwrap_or(done.key);
        Ok(Attempt::Finished(Box::new(Finished { done, work, seconds, report })))
    }

    /// Shows other processes that this one is at work. Call it every few seconds.
    pub fn keep_alive(&self) -> Result<(), Error> {
        self.store.renew_claims();
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        journal.as_mut().map_or(Ok(()), Journal::keep_alive)
    }

    fn note(&self, entry: JournalEntry) -> Result<(), Error> {
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        journal.as_mut().map_or(Ok(()), |journal| journal.add(&entry))
    }
}

/// Why there is no use in running a task: every node that follows it would refuse its output.
fn refusal(order: &Order, task: &Context) -> Result<Option<String>> {
    let mut first = None;
    for (name, step) in &order.followers {
        match step.action.vet(task) {
            Ok(()) => return Ok(None),
            Err(error) if error.is::<Error>() => return Err(error),
            Err(error) => drop(first.get_or_insert(format!("`{name}` would refuse it: {error:#}"))),
        }
    }
    Ok(first)
}
