//! Turning nodes into tasks.
//!
//! A node is tried at a point that binds no axis. Each time it or an ancestor turns out to need
//! one, the attempt forks for that axis's values. So a node is multiplied only by the axes that
//! its own case uses, and a shared prefix is found again by the few axes that it does use.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use labsweep_cache::Digest;
use labsweep_schema::{AxisId, Diagnostic, Point, Span, Unresolved, limits};
use serde_json::{Map, Value};

use crate::check::Problem;
use crate::files::Found;
use crate::gather::Inputs;
use crate::graph::Task;
use crate::step::Step;
use crate::{Check, Facts, Fitting, Gather, Graph, TaskId};

/// Why a node has no task at a point.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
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
pub(crate) struct At {
    pub point: Point,
    pub size: usize,
}

type Attempt<'a> = dyn FnMut(&mut Graph, &At) -> Result<(), Stop> + 'a;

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
        let gathers = |graph: &Self, axis| match graph.experiment.sweep.axis(axis).interval {
            Some(_) => Gather::OnRequest,
            None => Gather::Every,
        };
        !matches!(self.fork(node, start, &gathers, attempt), Err(Stop::TooLarge))
    }

    /// The tasks of a node at every point that extends `point`.
    pub(crate) fn expand(&mut self, node: usize, point: &Point) -> Vec<TaskId> {
        let mut tasks = Vec::new();
        let start = At { point: point.clone(), size: 1 };
        let mut attempt =
            |graph: &mut Self, at: &At| graph.resolve(node, at).map(|t| tasks.push(t));
        if self.fork(node, start, &|_, _| Gather::Every, &mut attempt).is_ok() && tasks.is_empty() {
            let message = format!("every point of `{}` is excluded", self.node_name(node));
            let error = Diagnostic::new(self.experiment.nodes[node].span, message);
            self.errors.push(error.hint("remove an item from `exclude`"));
        }
        self.sort(&mut tasks);
        tasks
    }

    /// Calls `attempt` at `at`, and again for the values of each axis that it needs. An axis that
    /// is not gathered is left for the caller to bind.
    pub(crate) fn fork(
        &mut self,
        node: usize,
        at: At,
        gathers: &dyn Fn(&Self, AxisId) -> Gather,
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
        let count = match gathers(self, axis) {
            Gather::No => return Err(Stop::Needs(axis, count)),
            Gather::Every if self.experiment.sweep.axis(axis).interval.is_some() => {
                return Err(self.unsearched(node, axis));
            }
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
        let mut used = Point::default();
        let step = self.decode(node, point, &mut used, Map::new())?;
        let wanted = step.iter().flat_map(|step| step.action.files());
        wanted.for_each(|wanted| self.finder.note_side_files(&wanted));
        let step = step.map(Arc::new);
        self.steps[node].insert(used, step.clone());
        step.ok_or(Stop::Broken)
    }

    /// The step that a fitting makes of one as written, if it makes another.
    fn adapted(&mut self, step: &Step, fitting: Fitting) -> Result<Option<Arc<Step>>, Stop> {
        let changes = (fitting != Fitting::default()).then(|| step.action.adapt(fitting));
        let Some(Some(Value::Object(changes))) = changes else { return Ok(None) };
        let adapted = self.decode(step.node, &step.point, &mut Point::default(), changes)?;
        Ok(Some(Arc::new(Step { has_folds: step.has_folds, ..adapted.ok_or(Stop::Broken)? })))
    }

    fn decode(
        &mut self,
        node: usize,
        point: &Point,
        used: &mut Point,
        changes: Map<String, Value>,
    ) -> Result<Option<Step>, Stop> {
        let (nodes, sweep) = (&self.experiment.nodes, &self.experiment.sweep);
        Ok(match sweep.substitute(&nodes[node].body, point, used) {
            Ok(body) => {
                let written = (&body, used.clone(), changes);
                Step::decode(nodes, node, written, &self.registry, &mut self.errors)
            }
            Err(Unresolved::Needs(axis)) => {
                return Err(Stop::Needs(axis, sweep.axis(axis).choices.len()));
            }
            Err(Unresolved::Invalid(error)) => {
                self.errors.push(error);
                None
            }
            Err(Unresolved::Reported) => None,
        })
    }

    pub(crate) fn resolve(&mut self, node: usize, at: &At) -> Result<TaskId, Stop> {
        let refits = at.point.get(self.fitting_axis).map(|_| self.fitting_axis);
        if let Some(&task) = self.known[node].get_along(&at.point, refits) {
            return Ok(task);
        }
        let (written, fitting) = (self.step(node, &at.point)?, self.fitting_at(&at.point));
        let adapted = self.adapted(&written, fitting)?;
        let step = adapted.clone().unwrap_or_else(|| written.clone());
        let keeps = |graph: &Self, axis| {
            step.point.get(axis).is_some() || graph.gathers(&step, axis) == Gather::No
        };
        let mut inputs = Inputs::default();
        for &input in &step.inputs {
            let point = at.point.only(|axis| keeps(self, axis));
            let point = self.refitted(&point, step.action.input_fitting(fitting));
            self.gather_and_probe(&step, input, At { point, size: at.size }, &mut inputs)?;
        }
        let sources = [&inputs.tasks[..], &inputs.probes].concat();
        if sources.is_empty() && !step.inputs.is_empty() {
            return Err(Stop::Absent);
        }
        let (mut point, mut gathered) = (step.point.clone(), BTreeSet::new());
        let mut is_refitted = adapted.is_some();
        for (axis, choice) in sources.iter().flat_map(|&source| self.point(source).iter()) {
            match keeps(self, axis) {
                _ if axis == self.fitting_axis => is_refitted = true,
                true => point.bind(axis, choice),
                false => drop(gathered.insert(axis)),
            }
        }
        let seed = self.seed_of(&step, &sources, at, &mut point)?;
        let fold = self.fold_of(&step, &sources, at, &mut point)?;
        if refits.is_some() && is_refitted {
            point = self.refitted(&point, fitting);
        } else if let Some(&task) = refits.and_then(|_| self.known[node].get(&point)) {
            return Ok(task);
        }
        if self.tasks.len() >= limits::TASKS {
            return Err(self.too_large(node, format!("there are over {} tasks", limits::TASKS)));
        }
        let gathered: Vec<_> = gathered.into_iter().collect();
        let (facts, files) = self.check(&step, &sources, &gathered);
        let (id, asks) =
            (TaskId(self.tasks.len()), !inputs.probes.is_empty() || step.action.chooses());
        self.known[node].insert(point.clone(), id);
        let (inputs, requests) = (inputs.tasks, Vec::new());
        self.tasks.push(Task {
            step,
            point,
            inputs,
            gathered,
            asks,
            requests,
            facts,
            seed,
            fold,
            files,
        });
        Ok(id)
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
        let name = match self.count_ancestors(sources, |other| other.has_folds) {
            0 => "fold".to_owned(),
            outer => format!("fold_{}", outer + 1),
        };
        let made = (step.node, self.experiment.sweep.counter(&name, folds));
        if step.action.validates() && !self.validating.contains(&made) {
            self.validating.push(made);
        }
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

    fn unsearched(&mut self, node: usize, axis: AxisId) -> Stop {
        let (axis, name) = (self.experiment.sweep.axis(axis), self.node_name(node));
        let message = format!("`{name}` needs every value of `{}`, which has no steps", axis.name);
        let hint =
            "name the axis under `over` in a `select` that has a `search`, or give it a `step`";
        self.errors.push(Diagnostic::new(axis.span, message).hint(hint));
        Stop::Broken
    }

    fn too_large(&mut self, node: usize, message: String) -> Stop {
        let error = Diagnostic::new(self.experiment.nodes[node].span, message);
        self.errors.push(error.hint("use fewer axes, values, repeats or folds"));
        Stop::TooLarge
    }

    fn node_name(&self, node: usize) -> &str {
        &self.experiment.nodes[node].name
    }

    pub(crate) fn sort(&self, tasks: &mut Vec<TaskId>) {
        tasks.sort_by(|&a, &b| self.point(a).cmp(self.point(b)));
        tasks.dedup();
    }
}
