//! The tasks of an experiment, checked and ready to plan or run.

use std::cmp::Ordering;
use std::path::Path;
use std::sync::Arc;

use labsweep_schema::{AxisId, Diagnostics, Experiment, FITTING, Point, Yaml, suggest};

use crate::by_point::ByPoint;
use crate::files::{Finder, Found};
use crate::step::Step;
use crate::{Facts, Fitting, NodeType, Registry, Request, wiring};

/// Axes by name, each with the label of one value.
pub type Bindings = Vec<(Arc<str>, Arc<str>)>;

/// A task's position in its [`Graph`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(pub(crate) usize);

/// A step with its inputs chosen.
pub(crate) struct Task {
    pub step: Arc<Step>,
    /// The axes that it and its ancestors use, less those that it gathers.
    pub point: Point,
    pub inputs: Vec<TaskId>,
    /// The axes that tell its inputs apart.
    pub gathered: Vec<AxisId>,
    /// Whether it asks for more inputs as it runs.
    pub asks: bool,
    /// What it has asked for, each with the position in `inputs` at which the answers start.
    pub requests: Vec<(Request, usize)>,
    pub facts: Facts,
    pub seed: Option<u64>,
    pub fold: Option<usize>,
    pub files: Found,
}

/// One node at some of its points, in place of the whole experiment.
#[derive(Debug, Clone)]
pub struct Selection {
    pub node: usize,
    pub point: Point,
}

impl Selection {
    /// Reads a node's name and `axis=value` pairs.
    pub fn parse(graph: &mut Graph, name: &str, at: &[String]) -> Result<Self, String> {
        let Experiment { nodes, sweep, .. } = &mut graph.experiment;
        let node = nodes.iter().position(|node| &*node.name == name).ok_or_else(|| {
            format!("there is no node `{name}`: {}", suggest(name, nodes.iter().map(|n| &n.name)))
        })?;
        let mut point = Point::default();
        for pair in at {
            let (name, value) = (pair.split_once('='))
                .ok_or_else(|| format!("`{pair}` is not of the form `axis=value`"))?;
            let id = sweep.find(name.trim()).ok_or_else(|| {
                let known = sweep.axes().map(|(_, axis)| &axis.name);
                format!("there is no axis `{name}`: {}", suggest(name, known))
            })?;
            if sweep.axis(id).interval.is_some() {
                sweep.admit(id, value.trim());
            }
            let axis = sweep.axis(id);
            let choice = axis.find(value.trim()).ok_or_else(|| {
                let error = axis.unknown(&Yaml::plain(axis.span, value));
                format!("{}: {}", error.message, error.hint.unwrap_or_default())
            })?;
            point.bind(id, choice);
        }
        Ok(Self { node, point })
    }
}

pub struct Graph {
    pub experiment: Experiment,
    pub(crate) registry: Registry,
    pub(crate) finder: Finder,
    /// By node. A step that cannot be decoded is `None`.
    pub(crate) steps: Vec<ByPoint<Option<Arc<Step>>>>,
    pub(crate) known: Vec<ByPoint<TaskId>>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) roots: Vec<TaskId>,
    pub(crate) errors: Diagnostics,
    pub(crate) fitting_axis: AxisId,
    /// The values of that axis.
    pub(crate) fittings: Vec<Fitting>,
    /// The nodes whose folds validate, each with its axis.
    pub(crate) validating: Vec<(usize, AxisId)>,
    /// By node, all that it may depend on.
    pub(crate) upstream: Vec<Vec<usize>>,
}

impl Graph {
    /// Expands and checks an experiment whose file lies in `folder`. The graph may be run only if
    /// `errors` is empty afterwards.
    pub fn build(
        mut experiment: Experiment,
        folder: &Path,
        registry: &Registry,
        errors: &mut Diagnostics,
    ) -> Self {
        let count = experiment.nodes.len();
        let (sinks, upstream) = wiring::trace(&experiment, errors).unzip();
        experiment.sweep.counter("repeat", experiment.repeats);
        let fitting_axis = experiment.sweep.counter(FITTING, 0);
        let mut graph = Self {
            experiment,
            registry: registry.clone(),
            finder: Finder::new(folder),
            steps: (0..count).map(|_| ByPoint::default()).collect(),
            known: (0..count).map(|_| ByPoint::default()).collect(),
            tasks: Vec::new(),
            roots: Vec::new(),
            errors: Diagnostics::default(),
            fitting_axis,
            fittings: Vec::new(),
            validating: Vec::new(),
            upstream: upstream.unwrap_or_default(),
        };
        if (0..count).all(|node| graph.decode_all(node))
            && let Some(sinks) = sinks
        {
            for node in sinks {
                let tasks = graph.expand(node, &Point::default());
                graph.roots.extend(tasks);
            }
            // A node that cannot be decoded hides its inputs, which may have errors of their own.
            if graph.steps.iter().any(|steps| steps.values().any(Option::is_none)) {
                _ = (0..count).all(|node| graph.check_all(node));
            }
        }
        errors.append(std::mem::take(&mut graph.errors));
        graph
    }

    /// Narrows what will be planned or run. Gives the tasks selected.
    pub fn select(&mut self, selection: &Selection, errors: &mut Diagnostics) -> Vec<TaskId> {
        self.roots = self.expand(selection.node, &selection.point);
        errors.append(std::mem::take(&mut self.errors));
        self.roots.clone()
    }

    /// The folder of the experiment file.
    pub fn folder(&self) -> &Path {
        self.finder.folder()
    }

    /// Each file that a task reads, with whether it only describes the data, as labels do.
    pub fn files(&self) -> impl Iterator<Item = (&Path, bool)> {
        self.finder.files()
    }

    /// The tasks that nothing else takes as input.
    pub fn roots(&self) -> &[TaskId] {
        &self.roots
    }

    /// The tasks that the roots need, inputs first.
    pub fn needed(&self) -> Vec<TaskId> {
        self.ancestry(&self.roots)
    }

    /// These tasks and all that they depend on, inputs first.
    pub(crate) fn ancestry(&self, tasks: &[TaskId]) -> Vec<TaskId> {
        let (mut order, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut pending: Vec<_> = tasks.iter().rev().map(|&task| (task, false)).collect();
        while let Some((task, inputs_done)) = pending.pop() {
            if inputs_done {
                order.push(task);
            } else if seen.insert(task) {
                pending.push((task, true));
                pending.extend(self.inputs(task).iter().rev().map(|&input| (input, false)));
            }
        }
        order
    }

    pub(crate) fn task(&self, task: TaskId) -> &Task {
        &self.tasks[task.0]
    }

    pub fn inputs(&self, task: TaskId) -> &[TaskId] {
        &self.task(task).inputs
    }

    /// The position of a task's node in the file.
    pub fn node(&self, task: TaskId) -> usize {
        self.task(task).step.node
    }

    pub fn name(&self, task: TaskId) -> &Arc<str> {
        &self.experiment.nodes[self.node(task)].name
    }

    pub fn node_type(&self, task: TaskId) -> &NodeType {
        &self.task(task).step.node_type
    }

    /// A task's parameters as JSON, with the defaults filled in and paths left out.
    pub fn params(&self, task: TaskId) -> &str {
        self.task(task).step.params.get()
    }

    pub fn facts(&self, task: TaskId) -> &Facts {
        &self.task(task).facts
    }

    pub fn seed(&self, task: TaskId) -> Option<u64> {
        self.task(task).seed
    }

    pub fn point(&self, task: TaskId) -> &Point {
        &self.task(task).point
    }

    /// The order in which two tasks of a node are shown.
    pub fn compare(&self, a: TaskId, b: TaskId) -> Ordering {
        self.experiment.sweep.compare(self.point(a), self.point(b))
    }

    /// How it is fitted, if otherwise than as written.
    pub fn fitting(&self, task: TaskId) -> Fitting {
        self.fitting_at(self.point(task))
    }

    pub fn bindings(&self, task: TaskId) -> Bindings {
        let label = |(id, choice): (AxisId, usize)| {
            let axis = self.experiment.sweep.axis(id);
            (axis.name.clone(), axis.choices[choice].label.clone())
        };
        self.point(task).iter().map(label).collect()
    }

    /// A task's point as text, such as `hidden=50, repeat=2`, whatever the order of the axes.
    pub(crate) fn point_text(&self, task: TaskId) -> String {
        let mut pairs: Vec<_> =
            self.bindings(task).iter().map(|(axis, label)| format!("{axis}={label}")).collect();
        pairs.sort();
        pairs.join(", ")
    }

    /// What messages call a task, such as `net [hidden=50, repeat=2]`.
    pub fn label(&self, task: TaskId) -> String {
        match self.point_text(task) {
            point if point.is_empty() => self.name(task).to_string(),
            point => format!("{} [{point}]", self.name(task)),
        }
    }
}
