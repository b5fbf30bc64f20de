//! Tasks that are computed on other machines, which share the store.
//!
//! The run keeps the graph. It hands each costly task to an [`Executor`] as a [`Ticket`], and when
//! that comes back it finds the task's record in the store like any other.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use labsweep_cache::{Digest, Journal, Store};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::execute::{Attempt, Order, Workshop};
use crate::files::Found;
use crate::job::{Edge, Job};
use crate::schedule::HEARTBEAT;
use crate::step::Step;
use crate::{Cost, Options, Registry};

/// A task whose inputs are in the store, as plain data. It must be written as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    pub key: Digest,
    /// Its node and point.
    pub label: String,
    pub cost: Cost,
    node_type: String,
    written: Box<RawValue>,
    params: Box<RawValue>,
    seed: Option<u64>,
    fold: Option<usize>,
    files: Found,
    edges: Vec<Edge>,
    axes: Vec<(Arc<str>, Vec<Arc<str>>)>,
}

/// How a ticket ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Verdict {
    /// With the seconds that it took, unless it turned out to be cached.
    Done(Option<f64>),
    Failed(String),
    /// A record or blob that it needs is gone or damaged.
    Lost(Digest),
    /// It was told to stop, and its checkpoint holds this share of its work.
    Stopped(f32),
}

/// Files by the digest of their content, for the nodes that [fetch](crate::Context::fetch) them.
pub type KnownFiles = Vec<(PathBuf, Digest)>;

/// What a run has for its executor.
pub struct Offer<'a> {
    /// No key comes again before its verdict is given.
    pub tickets: Vec<Ticket>,
    /// Whether the run can do no more until there is a verdict.
    pub is_waiting: bool,
    pub files: &'a dyn Fn() -> KnownFiles,
}

#[derive(Default)]
pub struct Reply {
    pub verdicts: Vec<(Digest, Verdict)>,
    /// A line on what is going on, if anything is.
    pub summary: Option<String>,
    /// Lines for the log.
    pub notices: Vec<String>,
}

/// Has tickets [served](serve) elsewhere.
pub trait Executor {
    /// Called several times a second. `None` ends the run as if it were cancelled.
    fn exchange(&mut self, offer: Offer) -> Option<Reply>;
}

impl Ticket {
    /// `None` for a task that steers the graph or reads its chain, and so must stay with the run.
    pub(crate) fn of(job: &Job, key: Digest, cost: Cost) -> Option<Self> {
        let stays = job.asks || !job.requests.is_empty() || !job.ancestors.is_empty();
        (!stays).then(|| Self {
            key,
            label: String::new(),
            cost,
            node_type: job.step.node_type.name.to_owned(),
            written: job.step.written.clone(),
            params: job.step.params.clone(),
            seed: job.seed,
            fold: job.fold,
            files: job.files.clone(),
            edges: job.edges.clone(),
            axes: job.axes.clone(),
        })
    }

    fn order(&self, registry: &Registry, workshop: &Workshop) -> Result<Order> {
        let Self { key, cost, node_type, written, params, seed, fold, files, edges, axes, .. } =
            self.clone();
        let node_type = registry.get(&node_type).context("the worker lacks its node type")?;
        let step = Step::restore(node_type.clone(), serde_json::from_str(written.get())?)?;
        let job = Job { seed, fold, files, edges, axes, ..Job::of(Step { params, ..step }.into()) };
        ensure!(
            Digest::of(job.text(&workshop.hashes)?.as_bytes()) == key,
            "its files have changed since it was submitted; run again"
        );
        Ok(Order {
            job,
            entry: None,
            followers: Vec::new(),
            admitted: Some(cost),
            has_returned: false,
            show: false,
            progress: Arc::<AtomicU32>::default(),
        })
    }

    fn serve(&self, registry: &Registry, workshop: &Workshop) -> Verdict {
        let order = match self.order(registry, workshop) {
            Ok(order) => order,
            Err(error) => return Verdict::Failed(format!("{error:#}")),
        };
        loop {
            return match workshop.attempt(&order) {
                Attempt::Finished(finished) => Verdict::Done(finished.seconds),
                Attempt::Busy if !workshop.stopping() => {
                    std::thread::sleep(Duration::from_millis(500));
                    continue;
                }
                Attempt::Busy | Attempt::Cancelled => {
                    let is_saved = order.job.step.action.rounds_key().is_some();
                    let share = f32::from_bits(order.progress.load(Relaxed));
                    Verdict::Stopped(if is_saved { share } else { 0.0 })
                }
                Attempt::Failed(message) => Verdict::Failed(message),
                Attempt::Fatal(error) => Verdict::Failed(format!("{:#}", anyhow::anyhow!(error))),
                Attempt::Lost(digest) => Verdict::Lost(digest),
                Attempt::Costly(_) | Attempt::Asks(_) | Attempt::Leaves(_) => {
                    unreachable!("a ticket is admitted, asks nothing, and has arrived")
                }
            };
        }
    }
}

/// Computes tickets in their order, until all are done or the run is cancelled. `tell` hears of
/// each as it starts, and then of its verdict. The journal keeps their checkpoints from `gc`.
pub fn serve(
    tickets: &[Ticket],
    files: KnownFiles,
    registry: &Registry,
    (store, options, journal): (&Store, &Options, Journal),
    tell: &(dyn Fn(&Ticket, Option<Verdict>) + Sync),
) {
    let (workshop, next) = (Workshop::new(store, options, Some(journal)), AtomicUsize::new(0));
    workshop.hashes.locate(files);
    let largest = tickets.iter().map(|ticket| ticket.cost.bytes).fold(1, u64::max);
    let threads = (options.memory / largest).clamp(1, options.jobs as u64);
    let (alive, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        for alive in std::iter::repeat_n(alive, threads as usize) {
            scope.spawn(|| {
                let _alive = { alive };
                while !workshop.stopping()
                    && let Some(ticket) = tickets.get(next.fetch_add(1, Relaxed))
                {
                    tell(ticket, None);
                    tell(ticket, Some(ticket.serve(registry, &workshop)));
                }
            });
        }
        while ended.recv_timeout(HEARTBEAT) == Err(mpsc::RecvTimeoutError::Timeout) {
            // If the journal cannot be written, nor can a record, and the task says so.
            let _ = workshop.keep_alive();
        }
    });
}
