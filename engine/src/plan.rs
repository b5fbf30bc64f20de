//! What a run would do, and why, without doing any of it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use anyhow::Result;
use labsweep_cache::{Digest, Record, Store};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::execute::Workshop;
use crate::job::{Done, Job, differences};
use crate::{Context, Graph, Options, TaskId};

/// Changes past this many are counted, not listed.
const MOST_CHANGES: usize = 4;
/// How many records are held at once.
const LOOKUPS: usize = 4096;
const NEW: &str = "not run before";

#[derive(Debug, Clone, Default, Serialize)]
pub struct NodePlan {
    pub cached: usize,
    pub will_run: usize,
    /// These run only if what runs before them gives another output than it did last time.
    pub may_run: usize,
    /// The root causes, each with the number of tasks that it reaches.
    pub causes: BTreeMap<Arc<str>, usize>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// By the position of the node in the file.
    pub nodes: Vec<NodePlan>,
    /// The time for all that will or may run, as far as it can be told.
    pub remaining: Duration,
    /// How many tasks have no estimate, because their data is not there yet.
    pub unestimated: usize,
}

#[derive(Clone)]
enum Verdict {
    Cached(Done),
    WillRun(Arc<str>),
    MayRun(Arc<str>),
}

/// Estimated seconds of one node's tasks, and how earlier estimates turned out.
#[derive(Clone, Default)]
struct Timing {
    estimated: f64,
    measured: f64,
    unknown: usize,
    finished: usize,
    finished_expected: f64,
    finished_actual: f64,
    finished_total: f64,
}

impl Timing {
    fn learn(&mut self, record: &Record) {
        (self.finished, self.finished_total) =
            (self.finished + 1, self.finished_total + record.seconds);
        if record.expected_seconds > 0.0 {
            self.finished_expected += record.expected_seconds;
            self.finished_actual += record.seconds;
        }
    }

    fn seconds(&self) -> f64 {
        let correction = (self.finished_actual + 0.1) / (self.finished_expected + 0.1);
        let mean = self.finished_total / self.finished.max(1) as f64;
        self.estimated * correction + self.measured + self.unknown as f64 * mean
    }
}

struct Planner<'a> {
    graph: &'a Graph,
    workshop: Workshop<'a>,
    /// The keys that each node and point had in earlier runs, oldest first.
    history: HashMap<(String, String), Vec<Digest>>,
    verdicts: HashMap<TaskId, Verdict>,
    timings: Vec<Timing>,
}

/// Compares a graph with the cache, and with the journals of the experiment of this name.
pub fn plan(graph: &Graph, store: &Store, options: &Options, experiment: &str) -> Result<Plan> {
    let mut history: HashMap<_, Vec<_>> = HashMap::new();
    for run in store.runs()?.iter().filter(|run| run.experiment == experiment) {
        for entry in run.read()?.0 {
            history.entry((entry.node, entry.point)).or_default().push(entry.key);
        }
    }
    let count = graph.experiment.nodes.len();
    let mut planner = Planner {
        graph,
        workshop: Workshop::new(store, options, None),
        history,
        verdicts: HashMap::new(),
        timings: vec![Timing::default(); count],
    };
    let mut plan = Plan { nodes: vec![NodePlan::default(); count], ..Plan::default() };
    let needed = graph.needed();
    planner.find_cached(&needed)?;
    for task in needed {
        let verdict = match planner.verdicts.get(&task) {
            Some(cached) => cached.clone(),
            None => planner.judge(task)?,
        };
        let node = &mut plan.nodes[graph.node(task)];
        match &verdict {
            Verdict::Cached(_) => node.cached += 1,
            Verdict::WillRun(_) => node.will_run += 1,
            Verdict::MayRun(_) => node.may_run += 1,
        }
        if let Verdict::WillRun(cause) | Verdict::MayRun(cause) = &verdict {
            *node.causes.entry(cause.clone()).or_default() += 1;
        }
        planner.verdicts.insert(task, verdict);
    }
    let seconds: f64 = planner.timings.iter().map(Timing::seconds).sum();
    plan.remaining = Duration::try_from_secs_f64(seconds / options.jobs as f64).unwrap_or_default();
    plan.unestimated =
        planner.timings.iter().filter(|it| it.finished == 0).map(|it| it.unknown).sum();
    Ok(plan)
}

impl Planner<'_> {
    fn done(&self, task: TaskId) -> Option<Done> {
        let Verdict::Cached(done) = self.verdicts.get(&task)? else { return None };
        Some(*done)
    }

    /// Gives each cached task its verdict. Each takes a read from the disk, so all cores look up
    /// those that lie equally deep in the graph.
    fn find_cached(&mut self, needed: &[TaskId]) -> Result<()> {
        let (graph, mut depths, mut waves) = (self.graph, HashMap::new(), Vec::<Vec<_>>::new());
        for &task in needed {
            let depth = graph.inputs(task).iter().map(|input| depths[input] + 1).max().unwrap_or(0);
            depths.insert(task, depth);
            waves.resize(waves.len().max(depth + 1), Vec::new());
            waves[depth].push(task);
        }
        for tasks in waves.iter().flat_map(|wave| wave.chunks(LOOKUPS)) {
            let look_up = |&task: &TaskId| {
                if graph.task(task).asks
                    || graph.inputs(task).iter().any(|&it| self.done(it).is_none())
                {
                    return Ok(None);
                }
                let key = Digest::of(
                    graph.job(task, |it| self.done(it)).text(&self.workshop.hashes)?.as_bytes(),
                );
                let record = self.workshop.store.record(&key)?;
                anyhow::Ok(
                    record
                        .map(|record| (task, Done { key, output: record.output.digest() }, record)),
                )
            };
            for (task, done, record) in
                tasks.par_iter().map(look_up).collect::<Result<Vec<_>>>()?.into_iter().flatten()
            {
                self.timings[graph.node(task)].learn(&record);
                self.verdicts.insert(task, Verdict::Cached(done));
            }
        }
        Ok(())
    }

    /// Why a task that is not cached will or may run.
    fn judge(&mut self, task: TaskId) -> Result<Verdict> {
        let (graph, store) = (self.graph, self.workshop.store);
        let job = graph.job(task, |input| self.done(input));
        let text = job.text(&self.workshop.hashes)?;
        let key = Digest::of(text.as_bytes());
        let place = (graph.name(task).to_string(), graph.point_text(task));
        let keys = self.history.get(&place).map_or(&[][..], Vec::as_slice);
        let (was_tried, last_was_this) = (!keys.is_empty(), keys.last() == Some(&key));
        let mut records = keys.iter().rev().filter_map(|key| store.record(key).transpose());
        let earlier = records.next().transpose()?;
        self.estimate(task, &job, earlier.as_ref(), was_tried);

        let mut changes = earlier.iter().flat_map(|it| differences(&place.0, &it.task, &text));
        let listed: Vec<_> = changes.by_ref().take(MOST_CHANGES).collect();
        if !listed.is_empty() {
            let more = match changes.count() {
                0 => String::new(),
                more => format!("; and {more} more changes"),
            };
            return Ok(Verdict::WillRun((listed.join("; ") + &more).into()));
        }
        let upstream = graph.inputs(task).iter().find_map(|input| match &self.verdicts[input] {
            Verdict::Cached(_) => None,
            Verdict::WillRun(cause) | Verdict::MayRun(cause) => Some(cause.clone()),
        });
        Ok(match upstream {
            Some(cause) if earlier.is_none() || &*cause == NEW => Verdict::WillRun(cause),
            Some(cause) => Verdict::MayRun(cause),
            None if job.asks => Verdict::MayRun("it chooses its inputs as it runs".into()),
            None if !was_tried => Verdict::WillRun(NEW.into()),
            None if last_was_this || earlier.is_none() => {
                Verdict::WillRun(format!("{} did not finish, or left the cache", place.0).into())
            }
            None => Verdict::WillRun(format!("the input of {} changed", place.0).into()),
        })
    }

    fn estimate(&mut self, task: TaskId, job: &Job, earlier: Option<&Record>, was_tried: bool) {
        let progress = AtomicU32::default();
        let context = job.has_inputs().then(|| self.workshop.context(job, &progress).ok());
        let context = context.flatten();
        let cost = context.as_ref().and_then(|task| job.step.action.cost(task).ok());
        // Finding a checkpoint takes a look at the data, which a point never tried is spared.
        let saved = context.filter(|_| was_tried).and_then(|task| self.saved_share(job, &task));
        let timing = &mut self.timings[self.graph.node(task)];
        earlier.inspect(|record| timing.learn(record));
        match (cost.filter(|cost| cost.seconds > 0.0), earlier) {
            (Some(cost), _) => timing.estimated += cost.seconds * (1.0 - saved.unwrap_or(0.0)),
            (None, Some(record)) => timing.measured += record.seconds,
            (None, None) => timing.unknown += 1,
        }
    }

    /// The share of a fit's rounds that a checkpoint holds.
    fn saved_share(&self, job: &Job, task: &Context) -> Option<f64> {
        let params: Value = serde_json::from_str(job.step.params.get()).ok()?;
        let rounds = params[job.step.action.rounds_key()?].as_u64()?;
        let view = job.step.action.training_view(task).ok()??;
        let family = job.family(view.digest(), &self.workshop.hashes).ok()??;
        let (round, _) = *self.workshop.store.checkpoints(family).positions(rounds).ok()?.last()?;
        Some(round as f64 / rounds as f64)
    }
}
