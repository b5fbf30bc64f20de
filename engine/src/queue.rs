//! Which task goes next.
//!
//! ```text
//! waiting ──inputs settled──▶ fresh ──cached or slight──────────────▶ settled
//!    ▲                         │ │ └──costly──▶ weighed ──room──▶ running ─┘
//!    └──────asks for more──────┘ └──────────────▶ busy ◀──claimed by another
//! ```
//!
//! With an executor, a costly task is away in place of being weighed, and comes back fresh.
//! Fresh tasks come first, so every costly one is weighed early and the longest start first.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use labsweep_cache::{Digest, Error};

use crate::execute::{Attempt, Finished, Order};
use crate::job::Done;
use crate::{Cost, Event, Failure, Graph, Options, Outcome, Status, TaskId, Ticket, Verdict};

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Unwanted,
    /// So many of its inputs are not settled.
    Waiting(usize),
    Queued,
    Done(Done),
    /// It or an input failed.
    Failed,
    /// It must wait for the next pass, once what was lost has been cleared away.
    Deferred,
}

#[derive(Clone, Default)]
struct Slot {
    state: State,
    dependents: Vec<TaskId>,
    tries: u32,
    /// Whether the user asked for this task's own output.
    is_root: bool,
    /// Once an executor has done it, the seconds that it took if it was computed.
    returned: Option<Option<f64>>,
}

/// What one node's costly tasks were expected to take and what they took, in seconds.
#[derive(Clone, Copy, Default)]
struct Pace {
    unsettled: usize,
    weighed: usize,
    expected: f64,
    finished_expected: f64,
    finished_actual: f64,
}

struct Running {
    cost: Cost,
    progress: Arc<AtomicU32>,
    since: Instant,
}

/// What outlasts a pass over the graph.
#[derive(Default)]
pub(crate) struct Ledger {
    pub outcome: Outcome,
    /// Each distinct piece of work by node, and whether it was computed.
    pub work: HashMap<(usize, Digest), bool>,
    pub lost: Vec<(TaskId, Digest)>,
    pub fatal: Option<Error>,
    pub events: Vec<Event>,
}

pub(crate) struct Queue<'a> {
    graph: &'a mut Graph,
    options: &'a Options,
    pub ledger: &'a mut Ledger,
    slots: Vec<Slot>,
    fresh: Vec<TaskId>,
    /// By expected seconds, whose bits sort as the numbers do.
    weighed: BTreeMap<(u64, std::cmp::Reverse<TaskId>), Cost>,
    busy: Vec<(Instant, TaskId, Option<Cost>)>,
    running: BTreeMap<TaskId, Running>,
    /// The tasks of each key that the executor has, or is about to get from `tickets`.
    away: HashMap<Digest, Vec<TaskId>>,
    pub tickets: Vec<Ticket>,
    /// How many tasks workers are trying.
    in_hand: usize,
    paces: Vec<Pace>,
    total: usize,
    unsettled: usize,
}

impl<'a> Queue<'a> {
    pub fn new(graph: &'a mut Graph, options: &'a Options, ledger: &'a mut Ledger) -> Self {
        ledger.outcome.skipped = 0;
        let (roots, paces) = (graph.roots.clone(), vec![Pace::default(); graph.steps.len()]);
        let mut queue = Self {
            graph,
            options,
            ledger,
            slots: Vec::new(),
            fresh: Vec::new(),
            weighed: BTreeMap::new(),
            busy: Vec::new(),
            running: BTreeMap::new(),
            away: HashMap::new(),
            tickets: Vec::new(),
            in_hand: 0,
            paces,
            total: 0,
            unsettled: 0,
        };
        queue.want(&roots);
        roots.iter().for_each(|root| queue.slots[root.0].is_root = true);
        queue.fresh.reverse();
        queue
    }

    pub fn is_finished(&self) -> bool {
        self.unsettled == 0
    }

    pub fn has_work(&self) -> bool {
        !self.fresh.is_empty() || !self.weighed.is_empty()
    }

    /// Whether all that is left waits for the executor.
    pub fn is_waiting(&self) -> bool {
        !self.has_work() && self.busy.is_empty() && self.in_hand == 0
    }

    /// The next task to try, if any can start now.
    pub fn next(&mut self) -> Option<(TaskId, Order)> {
        let now = Instant::now();
        for (_, task, cost) in self.busy.extract_if(.., |(until, ..)| *until <= now) {
            match cost {
                Some(cost) => drop(self.weighed.insert(rank(task, cost), cost)),
                None => self.fresh.push(task),
            }
        }
        if let Some(task) = self.fresh.pop() {
            return Some((task, self.order(task, None)));
        }
        let room = self.options.memory - self.running.values().map(|it| it.cost.bytes).sum::<u64>();
        let (&place, &cost) = self.weighed.iter().rev().find(|(_, cost)| cost.bytes <= room)?;
        self.weighed.remove(&place);
        let (task, order) = (place.1.0, self.order(place.1.0, Some(cost)));
        self.running.insert(task, Running { cost, progress: order.progress.clone(), since: now });
        Some((task, order))
    }

    /// Takes in how an attempt ended.
    pub fn take(&mut self, task: TaskId, attempt: Attempt) {
        self.in_hand -= 1;
        self.conclude(task, attempt);
    }

    /// Takes in what the executor says of a ticket.
    pub fn take_back(&mut self, key: Digest, verdict: Verdict) {
        for task in self.away.remove(&key).unwrap_or_default() {
            match verdict.clone() {
                Verdict::Done(seconds) => {
                    self.slots[task.0].returned = Some(seconds);
                    self.fresh.push(task);
                }
                Verdict::Failed(message) => self.conclude(task, Attempt::Failed(message)),
                Verdict::Lost(digest) => self.conclude(task, Attempt::Lost(digest)),
                Verdict::Stopped(_) => self.fresh.push(task),
            }
        }
    }

    fn conclude(&mut self, task: TaskId, attempt: Attempt) {
        let cost = self.running.remove(&task).map(|running| running.cost);
        match attempt {
            Attempt::Finished(finished) => self.finish(task, *finished, cost),
            Attempt::Costly(cost) if cost.bytes > self.options.memory => {
                let (needs, budget) = (cost.bytes >> 20, self.options.memory >> 20);
                let message = format!(
                    "it needs about {needs} MiB of memory, and the budget is {budget} MiB: \
                     make the model or the batch smaller, or raise `--memory`"
                );
                self.fail(task, message);
            }
            Attempt::Costly(cost) => {
                let pace = &mut self.paces[self.graph.node(task)];
                (pace.weighed, pace.expected) = (pace.weighed + 1, pace.expected + cost.seconds);
                self.weighed.insert(rank(task, cost), cost);
            }
            Attempt::Leaves(ticket) if ticket.cost.bytes > self.options.memory => {
                self.conclude(task, Attempt::Costly(ticket.cost));
            }
            Attempt::Leaves(mut ticket) => {
                let tasks = self.away.entry(ticket.key).or_default();
                tasks.push(task);
                if tasks.len() == 1 {
                    ticket.label = self.graph.label(task);
                    self.tickets.push(*ticket);
                }
            }
            Attempt::Busy => {
                let pause = Duration::from_millis(4 << self.slots[task.0].tries.min(7));
                self.busy.push((Instant::now() + pause, task, cost));
            }
            Attempt::Asks(requests) => {
                let known = self.graph.inputs(task).len();
                match self.graph.answer(task, requests) {
                    Ok(()) => {
                        let answers = self.graph.inputs(task)[known..].to_vec();
                        self.want(&answers);
                        self.slots[task.0].tries = 0;
                        self.wait_for(task, known);
                    }
                    Err(message) => self.fail(task, message),
                }
            }
            Attempt::Failed(message) => self.fail(task, message),
            Attempt::Lost(digest) => {
                self.ledger.lost.push((task, digest));
                self.settle(task, State::Deferred);
            }
            Attempt::Cancelled => self.settle(task, State::Deferred),
            Attempt::Fatal(error) => drop(self.ledger.fatal.get_or_insert(error)),
        }
    }

    pub fn status(&self) -> Status {
        let share = |running: &Running| f32::from_bits(running.progress.load(Relaxed));
        let running = self.running.iter().map(|(&task, it)| (self.graph.label(task), share(it)));
        Status {
            settled: self.total - self.unsettled,
            total: self.total,
            running: running.collect(),
            elsewhere: None,
            remaining: self.remaining(),
        }
    }

    /// The estimates of what is left, corrected by how those of the same node have turned out.
    /// A task that has not been weighed counts as the mean of its node's.
    fn remaining(&self) -> Option<Duration> {
        let mut paces = self.paces.clone();
        let mut left = vec![0.0; paces.len()];
        let mut in_sight = vec![0; paces.len()];
        let waiting = self.weighed.iter().map(|(place, cost)| (place.1.0, cost.seconds));
        let running = self.running.iter().map(|(&task, running)| {
            let share = f64::from(f32::from_bits(running.progress.load(Relaxed)));
            let pace = &mut paces[self.graph.node(task)];
            if share > 0.0 {
                pace.finished_expected += share * running.cost.seconds;
                pace.finished_actual += running.since.elapsed().as_secs_f64();
            }
            (task, (1.0 - share) * running.cost.seconds)
        });
        for (task, seconds) in waiting.chain(running) {
            left[self.graph.node(task)] += seconds;
            in_sight[self.graph.node(task)] += 1;
        }
        let mut seconds = None;
        for (node, pace) in paces.iter().enumerate().filter(|(_, pace)| pace.weighed > 0) {
            let unseen = (pace.unsettled - in_sight[node]) as f64;
            let expected = left[node] + unseen * pace.expected / pace.weighed as f64;
            let correction = (pace.finished_actual + 0.1) / (pace.finished_expected + 0.1);
            *seconds.get_or_insert(0.0) += expected * correction;
        }
        Duration::try_from_secs_f64(seconds? / self.options.jobs as f64).ok()
    }

    fn order(&mut self, task: TaskId, admitted: Option<Cost>) -> Order {
        self.slots[task.0].tries += 1;
        self.in_hand += 1;
        let (graph, slot) = (&*self.graph, &self.slots[task.0]);
        let done = |input: TaskId| match self.slots[input.0].state {
            State::Done(done) => Some(done),
            _ => None,
        };
        let vets =
            !slot.is_root && slot.dependents.iter().all(|&it| graph.task(it).gathered.is_empty());
        let follower = |&it: &TaskId| (graph.name(it).clone(), graph.task(it).step.clone());
        Order {
            job: graph.job(task, done),
            entry: (slot.tries == 1)
                .then(|| (graph.name(task).to_string(), graph.point_text(task))),
            followers: slot.dependents.iter().filter(|_| vets).map(follower).collect(),
            admitted,
            has_returned: slot.returned.is_some(),
            show: self.options.show && slot.is_root,
            progress: Arc::default(),
        }
    }

    /// Adds tasks and their ancestors to what must be settled.
    fn want(&mut self, tasks: &[TaskId]) {
        self.slots.resize(self.graph.tasks.len(), Slot::default());
        let failed: std::collections::HashSet<_> =
            self.ledger.outcome.failures.iter().map(|failure| failure.task).collect();
        for task in self.graph.ancestry(tasks) {
            if !matches!(self.slots[task.0].state, State::Unwanted) {
                continue;
            }
            (self.total, self.unsettled) = (self.total + 1, self.unsettled + 1);
            self.paces[self.graph.node(task)].unsettled += 1;
            match failed.contains(&task) {
                true => self.settle(task, State::Failed),
                false => self.wait_for(task, 0),
            }
        }
    }

    /// Makes a task wait for its inputs from the `first` on.
    fn wait_for(&mut self, task: TaskId, first: usize) {
        let mut unsettled = 0;
        for input in &self.graph.inputs(task)[first..] {
            let slot = &mut self.slots[input.0];
            if matches!(slot.state, State::Waiting(_) | State::Queued) {
                slot.dependents.push(task);
                unsettled += 1;
            }
        }
        self.count_down(task, unsettled);
    }

    /// Queues a task once no input is unsettled, unless its inputs rule that out.
    fn count_down(&mut self, task: TaskId, unsettled: usize) {
        self.slots[task.0].state = State::Waiting(unsettled);
        if unsettled > 0 {
            return;
        }
        let states = || self.graph.inputs(task).iter().map(|input| self.slots[input.0].state);
        let failed = states().filter(|state| matches!(state, State::Failed)).count();
        let gathers = !self.graph.task(task).gathered.is_empty();
        if states().any(|state| matches!(state, State::Deferred)) {
            self.settle(task, State::Deferred);
        } else if failed > 0 && (!gathers || failed == states().count()) {
            self.ledger.outcome.skipped += 1;
            self.settle(task, State::Failed);
        } else {
            self.slots[task.0].state = State::Queued;
            self.fresh.push(task);
        }
    }

    fn settle(&mut self, task: TaskId, state: State) {
        self.slots[task.0].state = state;
        self.unsettled -= 1;
        self.paces[self.graph.node(task)].unsettled -= 1;
        for dependent in std::mem::take(&mut self.slots[task.0].dependents).into_iter().rev() {
            if let State::Waiting(unsettled) = self.slots[dependent.0].state {
                self.count_down(dependent, unsettled - 1);
            }
        }
    }

    fn finish(&mut self, task: TaskId, finished: Finished, cost: Option<Cost>) {
        let Finished { done, work, seconds, report } = finished;
        let (node, seconds) =
            (self.graph.node(task), self.slots[task.0].returned.unwrap_or(seconds));
        if let Some((cost, seconds)) = cost.zip(seconds) {
            self.paces[node].finished_expected += cost.seconds;
            self.paces[node].finished_actual += seconds;
        }
        *self.ledger.work.entry((node, work)).or_default() |= seconds.is_some();
        let is_news = self.ledger.outcome.keys.insert(task, done.key).is_none();
        if seconds.is_some() || is_news && !report.notes.is_empty() {
            let (label, notes) = (self.graph.label(task), report.notes.clone());
            self.ledger.events.push(Event::Finished { node, label, seconds, notes });
        }
        if !report.is_empty() {
            self.ledger.outcome.reports.insert(task, report);
        }
        self.settle(task, State::Done(done));
    }

    fn fail(&mut self, task: TaskId, message: String) {
        let (node, label) = (self.graph.node(task), self.graph.label(task));
        self.ledger.events.push(Event::Failed { node, label, message: message.clone() });
        self.ledger.outcome.failures.push(Failure { task, message });
        self.settle(task, State::Failed);
    }
}

fn rank(task: TaskId, cost: Cost) -> (u64, std::cmp::Reverse<TaskId>) {
    (cost.seconds.to_bits(), std::cmp::Reverse(task))
}
