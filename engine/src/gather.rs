//! Finding the inputs of a node that gathers axes: at once, or as it asks for them.

use labsweep_schema::AxisId;

use crate::expand::{At, Stop};
use crate::step::Step;
use crate::{Gather, Graph, Request, TaskId};

/// Of an axis with more values than this, only the first and the last are probed.
const MOST_PROBES: usize = 64;

/// The tasks that one step takes as input.
#[derive(Default)]
pub(crate) struct Inputs {
    pub tasks: Vec<TaskId>,
    /// Tasks along the axes that are gathered on request. They show what the answers will be
    /// like, and do not run.
    pub probes: Vec<TaskId>,
}

impl Graph {
    /// What a step does with an axis of its inputs.
    pub(crate) fn gathers(&self, step: &Step, axis: AxisId) -> Gather {
        let is_own = |&(node, made): &(usize, AxisId)| {
            made == axis && self.upstream[step.node].contains(&node)
        };
        match step.action.chooses() && self.validating.iter().any(is_own) {
            true => Gather::Every,
            false => step.action.gathers(&self.experiment.sweep.axis(axis).name),
        }
    }

    /// Finds the tasks of `input` that `step` takes at `at`. Axes that it gathers on request are
    /// probed one at a time, as the whole space may be far too large.
    pub(crate) fn gather_and_probe(
        &mut self,
        step: &Step,
        input: usize,
        at: At,
        into: &mut Inputs,
    ) -> Result<(), Stop> {
        let (point, size) = (at.point.clone(), at.size);
        self.gather(step, input, at, into)?;
        if into.probes.is_empty() && !step.action.chooses() {
            return Ok(());
        }
        let axes = self.experiment.sweep.axes();
        let open = axes.filter(|(id, _)| point.get(*id).is_none());
        let requested = open.filter(|(id, _)| self.gathers(step, *id) == Gather::OnRequest);
        for (axis, count) in requested.map(|(id, it)| (id, it.choices.len())).collect::<Vec<_>>() {
            for choice in (1..count).filter(|&choice| count <= MOST_PROBES || choice + 1 == count) {
                let (mut point, mut found) = (point.clone(), Inputs::default());
                point.bind(axis, choice);
                self.gather(step, input, At { point, size }, &mut found)?;
                let along = |task: &TaskId| self.point(*task).get(axis).is_some();
                into.probes.extend(found.tasks.into_iter().chain(found.probes).filter(along));
            }
        }
        Ok(())
    }

    fn gather(&mut self, step: &Step, input: usize, at: At, into: &mut Inputs) -> Result<(), Stop> {
        let (bound, mut found) = (at.point.clone(), Vec::new());
        let mut attempt =
            |graph: &mut Self, at: &At| graph.resolve(input, at).map(|t| found.push(t));
        self.fork(input, at, &|graph, axis| graph.gathers(step, axis), &mut attempt)?;
        self.sort(&mut found);
        for task in found {
            let is_open =
                |axis| bound.get(axis).is_none() && self.gathers(step, axis) == Gather::OnRequest;
            let is_probe = self.point(task).axes().any(is_open);
            if is_probe { into.probes.push(task) } else { into.tasks.push(task) }
        }
        Ok(())
    }

    /// Adds the points that a running task asks for to its inputs.
    pub(crate) fn answer(&mut self, task: TaskId, requests: Vec<Request>) -> Result<(), String> {
        let step = self.task(task).step.clone();
        if requests.iter().all(|new| self.task(task).requests.iter().any(|(old, _)| old == new)) {
            return Err("it asked only for points that it has".to_owned());
        }
        for request in requests {
            let mut point = self.refitted(&self.point(task).clone(), request.fitting);
            // A value that `--set` has taken away is answered as an excluded one is.
            let mut is_gone = false;
            for (name, label) in &request.point {
                let sweep = &mut self.experiment.sweep;
                let axis = sweep.find(name).ok_or_else(|| format!("there is no axis `{name}`"))?;
                let listed = Some(sweep.axis(axis)).filter(|it| it.interval.is_none());
                match listed.map(|it| (it.find(label), it.once_had(label))) {
                    Some((Some(choice), _)) => point.bind(axis, choice),
                    Some((None, true)) => is_gone = true,
                    Some((None, false)) => return Err(format!("`{name}` has no value `{label}`")),
                    None => point.bind(axis, sweep.admit(axis, label)),
                }
            }
            let mut answers = Inputs::default();
            let gathered = match is_gone {
                true => Ok(()),
                false => self.gather(&step, step.inputs[0], At { point, size: 1 }, &mut answers),
            };
            if let Some(error) = std::mem::take(&mut self.errors).iter().next() {
                let hint = error.hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default();
                return Err(error.message.clone() + &hint);
            }
            if gathered.is_err() || !answers.probes.is_empty() {
                return Err("it asked for a point that leaves an axis open".to_owned());
            }
            let task = &mut self.tasks[task.0];
            task.requests.push((request, task.inputs.len()));
            task.inputs.extend(answers.tasks);
        }
        Ok(())
    }
}
