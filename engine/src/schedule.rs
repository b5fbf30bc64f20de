//! Running a graph on worker threads until every task is settled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use labsweep_cache::{Error, Store};

use crate::execute::{Attempt, Workshop};
use crate::queue::{Ledger, Queue};
use crate::{Counts, Event, Executor, Graph, Offer, Outcome, Progress, Status, recover};

/// How often progress is shown, and how often the run shows other processes that it is alive.
const TICK: Duration = Duration::from_millis(100);
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long an idle worker waits before it looks for tasks that others had claimed.
const NAP: Duration = Duration::from_millis(10);
/// An entry that is lost this often in one run will not stay, and the run gives up.
const MOST_LOSSES: usize = 8;

#[derive(Debug, Clone)]
pub struct Options {
    /// How many cores to use; at least 1.
    pub jobs: usize,
    /// The bytes that running tasks may be expected to need together.
    pub memory: u64,
    pub checkpoint_every: Duration,
    /// Whether the roots give what [`Node::show`](crate::Node::show) does in place of their reports.
    pub show: bool,
    /// Set this to stop the run. Tasks keep their progress.
    pub cancel: Arc<AtomicBool>,
    /// Files that may grow during the run, each with the bytes that count. A node that reads one
    /// must stop at [`Context::length`](crate::Context::length).
    pub lengths: HashMap<PathBuf, u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            memory: u64::MAX,
            checkpoint_every: Duration::from_secs(20),
            show: false,
            cancel: Arc::default(),
            lengths: HashMap::new(),
        }
    }
}

/// Computes what the cache lacks of a graph. With `results`, the name of the experiment and its
/// results folder, the run keeps a journal. An error means that the store cannot be used.
pub fn run(
    graph: &mut Graph,
    store: &Store,
    options: &Options,
    results: Option<(&str, &Path)>,
    progress: &mut dyn Progress,
) -> Result<Outcome, Error> {
    run_with(graph, store, options, results, progress, None)
}

/// The same, leaving the costly tasks to an executor if there is one.
pub fn run_with(
    graph: &mut Graph,
    store: &Store,
    options: &Options,
    results: Option<(&str, &Path)>,
    progress: &mut dyn Progress,
    mut executor: Option<&mut dyn Executor>,
) -> Result<Outcome, Error> {
    let journal = results.map(|(name, folder)| store.start_journal(name, folder)).transpose()?;
    let workshop =
        Workshop { delegates: executor.is_some(), ..Workshop::new(store, options, journal) };
    let mut ledger = Ledger::default();
    let mut losses = HashMap::new();
    loop {
        pass(Queue::new(graph, options, &mut ledger), &workshop, progress, &mut executor);
        if let Some(error) = ledger.fatal {
            return Err(error);
        }
        if ledger.lost.is_empty() || workshop.stopping() {
            break;
        }
        let lost: HashMap<_, _> = ledger.lost.drain(..).map(|(task, it)| (it, task)).collect();
        for (digest, task) in lost {
            let count = losses.entry(digest).or_insert(0);
            *count += 1;
            if *count > MOST_LOSSES {
                return Err(Error::Lost(digest));
            }
            for producer in recover::clear(graph, &workshop, &ledger.outcome.keys, task, digest)? {
                progress.event(Event::Restoring { label: graph.label(producer) });
            }
        }
    }

    let Ledger { mut outcome, work, .. } = ledger;
    outcome.cancelled = workshop.stopping();
    outcome.nodes = vec![Counts::default(); graph.experiment.nodes.len()];
    for ((node, _), ran) in work {
        let counts = &mut outcome.nodes[node];
        *if ran { &mut counts.ran } else { &mut counts.cached } += 1;
    }
    outcome.failures.sort_by(|a, b| {
        graph.node(a.task).cmp(&graph.node(b.task)).then_with(|| graph.compare(a.task, b.task))
    });
    outcome.failures.iter().for_each(|failure| outcome.nodes[graph.node(failure.task)].failed += 1);
    let relative = |path: PathBuf| path.strip_prefix(graph.folder()).unwrap_or(&path).to_owned();
    outcome.files =
        workshop.hashes.digests().into_iter().map(|(path, it)| (relative(path), it)).collect();
    let journal = workshop.journal.into_inner().unwrap_or_else(PoisonError::into_inner);
    // Until the results are replaced, the journal of the run that wrote them must stay.
    if let Some((journal, (_, folder))) = journal.zip(results)
        && outcome.has_results(graph)
    {
        store.finish_journal(journal, folder)?;
    }
    Ok(outcome)
}

struct Shared<'a> {
    queue: Mutex<Queue<'a>>,
    work_added: Condvar,
    ended: Condvar,
}

impl<'a> Shared<'a> {
    fn lock(&self) -> MutexGuard<'_, Queue<'a>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Settles every task once. This thread reports progress while the workers compute.
fn pass(
    queue: Queue,
    workshop: &Workshop,
    progress: &mut dyn Progress,
    executor: &mut Option<&mut dyn Executor>,
) {
    let (work_added, ended) = (Condvar::new(), Condvar::new());
    let shared = Shared { queue: Mutex::new(queue), work_added, ended };
    std::thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| work(&shared, workshop));
        let workers: Vec<_> = (0..workshop.options.jobs).map(spawn).collect();
        let mut heartbeat = Instant::now();
        loop {
            let gone = workers.iter().all(|worker| worker.is_finished());
            let waited = shared
                .ended
                .wait_timeout_while(shared.lock(), TICK, |queue| !queue.is_finished() && !gone);
            let mut queue = waited.unwrap_or_else(PoisonError::into_inner).0;
            let (mut events, mut status) =
                (std::mem::take(&mut queue.ledger.events), queue.status());
            let finished = queue.is_finished() || gone;
            drop(queue);
            if let Some(executor) = executor.as_mut().filter(|_| !workshop.stopping()) {
                events.extend(exchange(&shared, workshop, *executor, &mut status));
            }
            events.into_iter().for_each(|event| progress.event(event));
            progress.status(&status);
            if finished {
                break;
            }
            if heartbeat.elapsed() >= HEARTBEAT {
                heartbeat = Instant::now();
                if let Err(error) = workshop.keep_alive() {
                    workshop.halted.store(true, Relaxed);
                    shared.lock().ledger.fatal.get_or_insert(error);
                }
            }
        }
    });
}

/// Trades tickets for verdicts, and gives the executor's notices.
fn exchange(
    shared: &Shared,
    workshop: &Workshop,
    executor: &mut dyn Executor,
    status: &mut Status,
) -> Vec<Event> {
    let mut queue = shared.lock();
    let (tickets, is_waiting) = (std::mem::take(&mut queue.tickets), queue.is_waiting());
    drop(queue);
    let files = &|| workshop.hashes.digests();
    let Some(reply) = executor.exchange(Offer { tickets, is_waiting, files }) else {
        workshop.halted.store(true, Relaxed);
        return Vec::new();
    };
    let mut queue = shared.lock();
    reply.verdicts.into_iter().for_each(|(key, verdict)| queue.take_back(key, verdict));
    status.elsewhere = reply.summary;
    reply.notices.into_iter().map(Event::Notice).collect()
}

fn work(shared: &Shared, workshop: &Workshop) {
    let mut queue = shared.lock();
    while !queue.is_finished() && !workshop.stopping() {
        let Some((task, order)) = queue.next() else {
            let waited = shared.work_added.wait_timeout(queue, NAP);
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
            continue;
        };
        let has_more = queue.has_work();
        drop(queue);
        if has_more {
            shared.work_added.notify_one();
        }
        let attempt = workshop.attempt(&order);
        drop(order);
        if matches!(attempt, Attempt::Fatal(_)) {
            workshop.halted.store(true, Relaxed);
        }
        queue = shared.lock();
        queue.take(task, attempt);
    }
    shared.work_added.notify_all();
    shared.ended.notify_all();
}
