//! Turning nodes into tasks.
//!
//! A node is tried at a point that binds no axis. Each time it or an ancestor turns out to need
//! one, the attempt forks for that axis's values. So a node is multiplied only by the axes that
//! its own case uses, and a shared prefix is found again by the few axes that it does use.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use labsweep_cache::Digest;
use labsweep_schema::{AxisId, Diagnostic, Point, Span, Unresolved, limits};

use crate::check::Problem;
use crate::files::Found;
use crate::graph::Task;
use crate::step::Step;
use crate::{Bindings, Check, Facts, Gather, Graph, TaskId};

/// Values by the point that decides them. Any point that extends that one finds the value.
pub(crate) struct ByPoint<T> {
    axis_sets: Vec<Vec<AxisId>>,
    values: HashMap<Point, T>,
}

impl<T> Default for ByPoint<T> {
    fn default() -> Self {
        Self { axis_sets: Vec::new(), values: HashMap::new() }
    }
}

impl<T> ByPoint<T> {
    fn get(&self, point: &Point) -> Option<&T> {
        (self.axis_sets.iter())
            .filter(|axes| axes.iter().all(|&axis| point.get(axis).is_some()))
            .find_map(|axes| self.values.get(&point.only(|axis| axes.contains(&axis))))
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.values.values()
    }

    fn insert(&mut self, point: Point, value: T) {
        if !self.axis_sets.iter().any(|axes| axes.iter().copied().eq(point.axes())) {
            self.axis_sets.push(point.axes().collect());
        }
        self.values.insert(point, value);
    }
}

/// Why a node has no task at a point.
#[derive(Clone, Copy)]
enum Stop {
    /// The point must bind this axis, to one of its first so many values.
    Needs(AxisId, usize),
    /// There is no such point: all its inputs are excluded, or its fold does not exist.
    Absent,
    /// An error has been reported.
    Broken,
    /// A limit has been passed and reported, and nothing more is tried.
    TooLarge,
}

/// Where an attempt stands: its point, and how many points the forks so far make.
struct At {
    point: Point,
    size: usize,
}

type Attempt<'a> = dyn FnMut(&mut Graph, &At) -> Result<(), Stop> + 'a;

/// The tasks that one step takes as input.
#[derive(Default)]
struct Inputs {
    tasks: Vec<TaskId>,
    /// Tasks at the first value of each axis that is gathered on request. They show what the
    /// answers will be like, and do not run.
    probes: Vec<TaskId>,
}

impl Graph {
    /// Decodes a node for every choice of its own axes. Gives `false` if there are too many.
    pub(crate) fn decode_all(&mut self, node: usize) -> bool {
        self.try_all(node, &mut |graph, at| graph.step(node, &at.point).map(drop))
    }

    /// Checks a node at every point. Gives `false` if there are too many.
    pub(crate) fn check_all(&mut self, node: usize) -> bool {
        self.try_all(node, &mut |graph, at| graph.resolve(node, at).map(drop))
    }

    fn try_all(&mut self, node: usize, attempt: &mut Attempt) -> bool {
        let start = At { point: Point::default(), size: 1 };
        !matches!(self.fork(node, start, &|_| Gather::Every, attempt), Err(Stop::TooLarge))
    }

    /// The tasks of a node at every point that extends `point`.
    pub(crate) fn expand(&mut self, node: usize, point: &Point) -> Vec<TaskId> {
        let mut tasks = Vec::new();
        let start = At { point: point.clone(), size: 1 };
        let mut attempt =
            |graph: &mut Self, at: &At| graph.resolve(node, at).map(|t| tasks.push(t));
        if self.fork(node, start, &|_| Gather::Every, &mut attempt).is_ok() && tasks.is_empty() {
            let message = format!("every point of `{}` is excluded", self.node_name(node));
            let error = Diagnostic::new(self.experiment.nodes[node].span, message);
            self.errors.push(error.hint("remove an item from `exclude`"));
        }
        self.sort(&mut tasks);
        tasks
    }

    /// Adds the points that a running task asks for to its inputs.
    pub(crate) fn answer(&mut self, task: TaskId, requests: &[Bindings]) -> Result<(), String> {
        let (step, before) = (self.task(task).step.clone(), self.inputs(task).len());
        for request in requests {
            let mut point = self.point(task).clone();
            for (name, label) in request {
                let sweep = &mut self.experiment.sweep;
                let axis = sweep.find(name).ok_or_else(|| format!("there is no axis `{name}`"))?;
                point.bind(axis, sweep.admit(axis, label));
            }
            let mut answers = Inputs::default();
            let gathered = self.gather(&step, step.inputs[0], At { point, size: 1 }, &mut answers);
            if let Some(error) = std::mem::take(&mut self.errors).iter().next() {
                return Err(error.message.clone());
            }
            if gathered.is_err() || !answers.probes.is_empty() {
                return Err("it asked for a point that leaves an axis open".to_owned());
            }
            answers.tasks.retain(|answer| !self.inputs(task).contains(answer));
            self.tasks[task.0].inputs.extend(answers.tasks);
        }
        match self.inputs(task).len() > before {
            true => Ok(()),
            false => Err("it asked only for points that it has, or that are excluded".to_owned()),
        }
    }

    /// Calls `attempt` at `at`, and again for the values of each axis that it needs. An axis that
    /// is not gathered is left for the caller to bind.
    fn fork(
        &mut self,
        node: usize,
        at: At,
        gathers: &dyn Fn(&str) -> Gather,
        attempt: &mut Attempt,
    ) -> Result<(), Stop> {
        if self.experiment.sweep.excludes(&at.point) {
            return Ok(());
        }
        let (axis, count) = match attempt(self, &at) {
            Err(Stop::Needs(axis, count)) => (axis, count),
            Err(Stop::Absent) => return Ok(()),
            other => return other,
        };
        let count = match gathers(&self.experiment.sweep.axis(axis).name) {
            Gather::No => return Err(Stop::Needs(axis, count)),
            Gather::Every => count,
            Gather::OnRequest => 1,
        };
        let size = at.size.saturating_mul(count);
        if size > limits::POINTS {
            let name = self.node_name(node);
            return Err(
                self.too_large(node, format!("`{name}` has over {} points", limits::POINTS))
            );
        }
        let mut outcome = Ok(());
        for choice in 0..count {
            let mut point = at.point.clone();
            point.bind(axis, choice);
            match self.fork(node, At { point, size }, gathers, attempt) {
                Err(Stop::Broken) => outcome = Err(Stop::Broken),
                other => other?,
            }
        }
        outcome
    }

    fn step(&mut self, node: usize, point: &Point) -> Result<Arc<Step>, Stop> {
        if let Some(known) = self.steps[node].get(point) {
            return known.clone().ok_or(Stop::Broken);
        }
        let (nodes, sweep) = (&self.experiment.nodes, &self.experiment.sweep);
        let mut used = Point::default();
        let step = match sweep.substitute(&nodes[node].body, point, &mut used) {
            Ok(body) => {
                Step::decode(nodes, node, (&body, used.clone()), &self.registry, &mut self.errors)
            }
            Err(Unresolved::Needs(axis)) => {
                return Err(Stop::Needs(axis, sweep.axis(axis).choices.len()));
            }
            Err(Unresolved::Invalid(error)) => {
                self.errors.push(error);
                None
            }
            Err(Unresolved::Reported) => None,
        };
        let wanted = step.iter().flat_map(|step| step.action.files());
        wanted.for_each(|wanted| self.finder.note_side_files(&wanted));
        let step = step.map(Arc::new);
        self.steps[node].insert(used, step.clone());
        step.ok_or(Stop::Broken)
    }

    fn resolve(&mut self, node: usize, at: &At) -> Result<TaskId, Stop> {
        if let Some(&task) = self.known[node].get(&at.point) {
            return Ok(task);
        }
        let step = self.step(node, &at.point)?;
        let keeps = |graph: &Self, axis| {
            step.point.get(axis).is_some()
                || step.action.gathers(&graph.experiment.sweep.axis(axis).name) == Gather::No
        };
        let mut inputs = Inputs::default();
        for &input in &step.inputs {
            let point = at.point.only(|axis| keeps(self, axis));
            self.gather(&step, input, At { point, size: at.size }, &mut inputs)?;
        }
        let sources = [&inputs.tasks[..], &inputs.probes].concat();
        if sources.is_empty() && !step.inputs.is_empty() {
            return Err(Stop::Absent);
        }
        let (mut point, mut gathered) = (step.point.clone(), BTreeSet::new());
        for (axis, choice) in sources.iter().flat_map(|&source| self.point(source).iter()) {
            match keeps(self, axis) {
                true => point.bind(axis, choice),
                false => drop(gathered.insert(axis)),
            }
        }
        let seed = self.seed_of(&step, &sources, at, &mut point)?;
        let fold = self.fold_of(&step, &sources, at, &mut point)?;
        if self.tasks.len() >= limits::TASKS {
            return Err(self.too_large(node, format!("there are over {} tasks", limits::TASKS)));
        }
        let gathered: Vec<_> = gathered.into_iter().collect();
        let (facts, files) = self.check(&step, &sources, &gathered);
        let (task, asks) = (TaskId(self.tasks.len()), !inputs.probes.is_empty());
        self.known[node].insert(point.clone(), task);
        let inputs = inputs.tasks;
        self.tasks.push(Task { step, point, inputs, gathered, asks, facts, seed, fold, files });
        Ok(task)
    }

    /// Finds the tasks of `input` that `step` takes at `at`.
    fn gather(&mut self, step: &Step, input: usize, at: At, into: &mut Inputs) -> Result<(), Stop> {
        let (bound, mut found) = (at.point.clone(), Vec::new());
        let mut attempt =
            |graph: &mut Self, at: &At| graph.resolve(input, at).map(|t| found.push(t));
        self.fork(input, at, &|axis| step.action.gathers(axis), &mut attempt)?;
        self.sort(&mut found);
        for task in found {
            let is_probe = self.point(task).axes().any(|axis| {
                let name = &self.experiment.sweep.axis(axis).name;
                bound.get(axis).is_none() && step.action.gathers(name) == Gather::OnRequest
            });
            if is_probe { into.probes.push(task) } else { into.tasks.push(task) }
        }
        Ok(())
    }

    /// A seed comes from the experiment's, the repeat, the node's type, its count of ancestors of
    /// that type, and its own `seed`. Names, other axes and the order of work are not in it, so
    /// models that are compared get the same splits and the same start.
    fn seed_of(
        &mut self,
        step: &Step,
        sources: &[TaskId],
        at: &At,
        point: &mut Point,
    ) -> Result<Option<u64>, Stop> {
        if !step.action.is_random() {
            return Ok(None);
        }
        let repeat = match self.experiment.repeats {
            1 => 0,
            repeats => self.count_along("repeat", repeats, at, point)?,
        };
        let name = step.node_type.name;
        let before = self.count_ancestors(sources, |other| other.node_type.name == name);
        let text = format!("{} {repeat} {name} {before} {:?}", self.experiment.seed, step.seed);
        // Cut to 53 bits, which a manifest's readers can hold in any language.
        Ok(Some(Digest::of(text.as_bytes()).to_seed() >> 11))
    }

    /// The first node in a chain to make folds has the axis `fold`, the next `fold_2`.
    fn fold_of(
        &mut self,
        step: &Step,
        sources: &[TaskId],
        at: &At,
        point: &mut Point,
    ) -> Result<Option<usize>, Stop> {
        let Some(folds) = step.action.folds() else { return Ok(None) };
        let name = match self.count_ancestors(sources, |other| other.action.folds().is_some()) {
            0 => "fold".to_owned(),
            outer => format!("fold_{}", outer + 1),
        };
        self.count_along(&name, folds, at, point).map(Some)
    }

    /// Where `at` stands on an axis that counts to `count`, which is then added to `point`.
    fn count_along(
        &mut self,
        name: &str,
        count: usize,
        at: &At,
        point: &mut Point,
    ) -> Result<usize, Stop> {
        let axis = self.experiment.sweep.counter(name, count);
        let choice = at.point.get(axis).ok_or(Stop::Needs(axis, count))?;
        point.bind(axis, choice);
        if choice < count { Ok(choice) } else { Err(Stop::Absent) }
    }

    fn count_ancestors(&self, sources: &[TaskId], counts: impl Fn(&Step) -> bool) -> usize {
        let steps = self.ancestry(sources).into_iter().map(|task| &self.task(task).step);
        steps.filter(|step| counts(step)).map(|step| step.node).collect::<HashSet<_>>().len()
    }

    /// Lets the node check its inputs, and finds its files.
    fn check(&mut self, step: &Step, sources: &[TaskId], gathered: &[AxisId]) -> (Facts, Found) {
        let (mut files, mut problems) = (Found::new(), Vec::new());
        for wanted in step.action.files() {
            match self.finder.find(&wanted) {
                Ok(found) => files.push((wanted.role, found)),
                Err(error) => problems.push(Problem {
                    key: wanted.role,
                    message: error.to_string(),
                    hint: "paths start from the folder of the experiment file".to_owned(),
                }),
            }
        }
        let mut edges: Vec<_> = sources.iter().map(|&t| (&**self.name(t), self.facts(t))).collect();
        if !gathered.is_empty() {
            let mut seen = HashSet::new();
            edges.retain(|edge| seen.insert(*edge));
        }
        let mut check = Check {
            name: self.node_name(step.node),
            node_type: step.node_type.name,
            written: &self.experiment.nodes[step.node].body,
            listed: step.inputs.len(),
            edges,
            axes: gathered.iter().map(|&axis| self.experiment.sweep.axis(axis)).collect(),
            problems,
        };
        let facts = step.action.check(&mut check);
        for Problem { key, message, hint } in check.problems {
            self.errors.push(Diagnostic::new(self.span(step, &key), message).hint(hint));
        }
        (facts, files)
    }

    fn span(&self, step: &Step, key: &str) -> Span {
        let definition = &self.experiment.nodes[step.node];
        let sweep = &self.experiment.sweep;
        let body = sweep.substitute(&definition.body, &step.point, &mut Point::default());
        body.ok().and_then(|body| body.span_at(key)).unwrap_or(definition.span)
    }

    fn too_large(&mut self, node: usize, message: String) -> Stop {
        let error = Diagnostic::new(self.experiment.nodes[node].span, message);
        self.errors.push(error.hint("use fewer axes, values, repeats or folds"));
        Stop::TooLarge
    }

    fn node_name(&self, node: usize) -> &str {
        &self.experiment.nodes[node].name
    }

    fn sort(&self, tasks: &mut Vec<TaskId>) {
        tasks.sort_by(|&a, &b| self.point(a).cmp(self.point(b)));
        tasks.dedup();
    }
}
