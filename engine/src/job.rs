//! A task as plain data. One text gives both its key and the reason why it differs from before.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use labsweep_cache::Digest;
use labsweep_schema::{Axis, Interval};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::chain::Ancestor;
use crate::files::{Found, Hashes};
use crate::step::Step;
use crate::{Bindings, Graph, Request, TaskId};

/// A finished task, as those that follow it know it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Done {
    pub key: Digest,
    pub output: Digest,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Edge {
    pub node: Arc<str>,
    /// Where it lies along the gathered axes.
    pub point: Bindings,
    /// `None` if it failed.
    pub done: Option<Done>,
    pub request: Option<usize>,
}

/// All that computing a task needs, apart from the store.
pub(crate) struct Job {
    pub step: Arc<Step>,
    pub seed: Option<u64>,
    pub fold: Option<usize>,
    pub files: Found,
    pub edges: Vec<Edge>,
    /// The gathered axes, each with the labels of its values in order.
    pub axes: Vec<(Arc<str>, Vec<Arc<str>>)>,
    /// Those of them that list no values, and so have no labels.
    pub intervals: Vec<(Arc<str>, Interval)>,
    pub asks: bool,
    pub requests: Vec<Request>,
    /// Empty unless the node reads its chain.
    pub ancestors: Vec<Ancestor>,
}

/// What is hashed, as JSON with its keys in this order.
#[derive(Serialize)]
struct Text<'a> {
    r#type: &'a str,
    version: u32,
    stage: &'a str,
    params: &'a RawValue,
    seed: Option<u64>,
    fold: Option<usize>,
    files: BTreeMap<&'a str, Vec<(&'a str, Digest)>>,
    inputs: Vec<Digest>,
}

impl Graph {
    pub(crate) fn job(&self, id: TaskId, done: impl Fn(TaskId) -> Option<Done>) -> Job {
        let task = self.task(id);
        let gathered = || task.gathered.iter().map(|&axis| self.experiment.sweep.axis(axis));
        let labels = |axis: &Axis| {
            let listed = if axis.interval.is_some() { &[][..] } else { &axis.choices };
            (axis.name.clone(), listed.iter().map(|choice| choice.label.clone()).collect())
        };
        let axes: Vec<(_, Vec<_>)> = gathered().map(labels).collect();
        let named = task.step.action.names_inputs() && task.step.inputs.len() > 1;
        let edge = |(at, &input): (usize, &TaskId)| {
            let mut point = if axes.is_empty() { Vec::new() } else { self.bindings(input) };
            point.retain(|(name, _)| axes.iter().any(|(gathered, _)| gathered == name));
            let node = if named { self.name(input).clone() } else { "".into() };
            let request = task.requests.partition_point(|(_, first)| *first <= at).checked_sub(1);
            Edge { node, point, done: done(input), request }
        };
        Job {
            step: task.step.clone(),
            seed: task.seed,
            fold: task.fold,
            files: task.files.clone(),
            edges: task.inputs.iter().enumerate().map(edge).collect(),
            intervals: gathered().filter_map(|it| Some((it.name.clone(), it.interval?))).collect(),
            asks: task.asks,
            requests: task.requests.iter().map(|(request, _)| request.clone()).collect(),
            ancestors: match task.step.action.reads_chain() {
                true => self.ancestors(id, &done),
                false => Vec::new(),
            },
            axes,
        }
    }
}

impl Job {
    /// A step with no inputs, files or seed.
    pub fn of(step: Arc<Step>) -> Self {
        Self {
            step,
            seed: None,
            fold: None,
            files: Vec::new(),
            edges: Vec::new(),
            axes: Vec::new(),
            intervals: Vec::new(),
            asks: false,
            requests: Vec::new(),
            ancestors: Vec::new(),
        }
    }

    pub fn has_inputs(&self) -> bool {
        self.edges.iter().all(|edge| edge.done.is_some())
    }

    /// The text of the task as a whole. Its digest is the key.
    pub fn text(&self, hashes: &Hashes) -> Result<String> {
        let outputs = || self.edges.iter().map(|edge| edge.done.map(|done| done.output));
        let is_plain = self.axes.is_empty() && self.edges.iter().all(|edge| edge.node.is_empty());
        let mut inputs: Vec<_> = match outputs().collect() {
            Some(outputs) if is_plain => outputs,
            _ => {
                let places = self.edges.iter().map(|edge| (&edge.node, &edge.point));
                let all = (&self.axes, places.zip(outputs()).collect::<Vec<_>>());
                vec![Digest::of(&postcard::to_stdvec(&all)?)]
            }
        };
        if !self.requests.is_empty() {
            let answered: Vec<_> = self.edges.iter().map(|edge| edge.request).collect();
            inputs.push(Digest::of(&postcard::to_stdvec(&(&self.requests, answered))?));
        }
        if !self.ancestors.is_empty() {
            let keys = self.ancestors.iter().map(|it| (&it.name, it.done.map(|done| done.key)));
            inputs.push(Digest::of(&postcard::to_stdvec(&keys.collect::<Vec<_>>())?));
        }
        self.write("run", &self.step.params, inputs, hashes)
    }

    /// The text of its fitting, which has the training view as its only input.
    pub fn fit_text(&self, view: Digest, hashes: &Hashes) -> Result<String> {
        self.write("fit", &self.step.params, vec![view], hashes)
    }

    /// What the checkpoints of its fitting are filed under.
    pub fn family(&self, view: Digest, hashes: &Hashes) -> Result<Option<Digest>> {
        let Some(key) = self.step.action.rounds_key() else { return Ok(None) };
        let mut params: Value = serde_json::from_str(self.step.params.get())?;
        params[key] = Value::Null;
        let text = self.write("checkpoint", &to_raw_value(&params)?, vec![view], hashes)?;
        Ok(Some(Digest::of(text.as_bytes())))
    }

    fn write(
        &self,
        stage: &str,
        params: &RawValue,
        inputs: Vec<Digest>,
        hashes: &Hashes,
    ) -> Result<String> {
        let mut files = BTreeMap::new();
        for (role, found) in &self.files {
            let hashed = found.iter().map(|file| Ok((file.name.as_str(), hashes.of(&file.path)?)));
            files.insert(role.as_str(), hashed.collect::<Result<_>>()?);
        }
        let (r#type, version) = (self.step.node_type.name, self.step.node_type.version);
        // The fold picks rows for the training view, and has no other say in a fit.
        let fold = self.fold.filter(|_| stage == "run");
        let text = Text { r#type, version, stage, params, seed: self.seed, fold, files, inputs };
        Ok(serde_json::to_string(&text)?)
    }
}

/// How a task of `node` differs from an earlier one in itself, leaving its inputs aside.
pub(crate) fn differences(node: &str, before: &str, now: &str) -> Vec<String> {
    let parse = |text| serde_json::from_str(text).unwrap_or(Value::Null);
    let (before, now) = (parse(before), parse(now));
    let mut found = Vec::new();
    if before["type"] != now["type"] {
        compare(&format!("{node}.type"), &before["type"], &now["type"], &mut found);
        return found;
    }
    if before["version"] != now["version"] {
        let (name, before) = (now["type"].as_str().unwrap_or(""), &before["version"]);
        found.push(format!("`{name}` was upgraded: version {before} -> {}", now["version"]));
    }
    compare(node, &before["params"], &now["params"], &mut found);
    if before["seed"] != now["seed"] && before["seed"].is_null() == now["seed"].is_null() {
        found.push(format!("the seed of {node} changed"));
    }
    let files = |task: &Value| -> BTreeMap<String, Value> {
        let roles = task["files"].as_object().into_iter().flat_map(|roles| roles.values());
        let pairs = roles.filter_map(Value::as_array).flatten();
        pairs.map(|pair| (pair[0].as_str().unwrap_or("").to_owned(), pair[1].clone())).collect()
    };
    let (old, new) = (files(&before), files(&now));
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        match (old.get(name), new.get(name)) {
            (None, _) => found.push(format!("{node}: {name} is new")),
            (_, None) => found.push(format!("{node}: {name} is gone")),
            (old, new) if old != new => found.push(format!("{node}: {name} changed")),
            _ => {}
        }
    }
    if found.is_empty() && before["files"] != now["files"] {
        found.push(format!("{node}: its files are listed in another order or role"));
    }
    found
}

fn compare(path: &str, before: &Value, now: &Value, found: &mut Vec<String>) {
    let show = |value: &Value| match value {
        Value::Null => "(none)".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or(0.0).to_string(),
        other => other.to_string(),
    };
    match (before.as_object(), now.as_object()) {
        (Some(_), Some(_)) if before["type"] != now["type"] => {
            compare(&format!("{path}.type"), &before["type"], &now["type"], found);
        }
        (Some(old), Some(new)) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                compare(&format!("{path}.{key}"), &before[key], &now[key], found);
            }
        }
        _ if before != now => found.push(format!("{path}: {} -> {}", show(before), show(now))),
        _ => {}
    }
}
