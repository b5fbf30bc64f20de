//! An experiment file as a whole, with `--set` applied.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::conform::untyped;
use crate::substitute::is_name;
use crate::{Axis, Diagnostic, Diagnostics, Entry, Form, Point, Sources, Span, Sweep};
use crate::{FITTING, Unresolved, Yaml, conform, limits};

/// Names that result files and tables use for columns of their own.
const RESERVED: [&str; 8] =
    ["repeat", "fold", FITTING, "part", "metric", "n", "n_train", "leakage"];
/// The keys that `--set` can give beside params and axes.
const SETTINGS: [&str; 2] = ["seed", "repeats"];

#[derive(Debug, Clone, Default)]
pub struct Experiment {
    pub name: Option<String>,
    pub seed: u64,
    pub repeats: usize,
    pub sweep: Sweep,
    pub nodes: Vec<NodeDefinition>,
    pub sources: Sources,
}

/// A node as written, with its `$names` still in place.
#[derive(Debug, Clone)]
pub struct NodeDefinition {
    pub name: Arc<str>,
    pub span: Span,
    pub body: Yaml,
}

/// The top level of the file. What lies under `params`, `sweep` and `nodes` is checked later.
pub(crate) fn top_level_schema() -> Value {
    let open = |description| json!({"type": "object", "additionalProperties": true, "description": description});
    json!({
        "type": "object",
        "required": ["nodes"],
        "additionalProperties": false,
        "properties": {
            "name": {"type": "string", "description": "Names the results folder. Default: the file's name."},
            "seed": {"type": "integer", "minimum": 0, "default": 0, "description": "Seeds every random step."},
            "repeats": {"type": "integer", "minimum": 1, "maximum": limits::AXIS_VALUES, "default": 1,
                "description": "How many times every random step is run, each time with a new seed."},
            "params": open("Constants, used as `$name`. `--set name=value` overrides one."),
            "sweep": open("Axes, used as `$name`. `--set name=a,b` replaces the values of one."),
            "exclude": {"description": "Combinations of axis values to leave out."},
            "nodes": open("The steps of the experiment, by name."),
        },
    })
}

impl Experiment {
    /// Reads as much of an experiment as it can, so that all errors can be reported together.
    /// Each of `overrides` is `name=value`.
    pub fn read(file: &str, text: &str, overrides: &[String], errors: &mut Diagnostics) -> Self {
        let mut experiment = Self { repeats: 1, ..Self::default() };
        if text.len() > limits::FILE_BYTES {
            experiment.sources.add(file, "");
            let message = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
            errors.push(Diagnostic::new(Span::default(), message).hint("keep data in data files"));
            return experiment;
        }
        let text = text.trim_start_matches('\u{feff}');
        let source = experiment.sources.add(file, text);
        let Some(root) = Yaml::parse(text, source, errors) else { return experiment };
        if root.entries().is_empty() {
            let error = Diagnostic::new(root.span, "this is not an experiment");
            errors.push(error.hint("an experiment is a mapping with a `nodes` key"));
            return experiment;
        }
        let section = |key| root.get(key).map_or(&[][..], Yaml::entries);
        let mut top = root.entries().to_vec();
        let params = section("params").iter().map(|e| (e.key.clone(), e.value.clone()));
        experiment.sweep.params = params.collect();
        check_names(section("params"), "param", errors);

        let overrides: Vec<_> =
            overrides.iter().filter_map(|text| experiment.parse_override(text, errors)).collect();
        for set in &overrides {
            if let Some(param) = experiment.sweep.params.get_mut(&set.key) {
                *param = set.value.clone();
            } else if SETTINGS.contains(&&*set.key) {
                top.retain(|entry| entry.key != set.key);
                top.push(set.clone());
            }
        }
        experiment.read_axes(section("sweep"), &overrides, errors);
        for rules in [root.get("exclude"), root.get("sweep").and_then(|s| s.get("exclude"))] {
            rules.inspect(|rules| experiment.sweep.exclude(rules, errors));
        }
        experiment.read_nodes(&root, errors);
        experiment.read_settings(&root, top, errors);
        experiment.check_uses(&root, &overrides, errors);
        experiment
    }

    fn parse_override(&mut self, text: &str, errors: &mut Diagnostics) -> Option<Entry> {
        let Some((name, value)) = text.split_once('=') else {
            let span = Span::new(self.sources.add("--set", text), 0..text.len());
            let error = Diagnostic::new(span, "`--set` needs a name and a value");
            errors.push(error.hint("write `--set epochs=2` or `--set hidden=50,100`"));
            return None;
        };
        let (name, value) = (name.trim(), value.trim());
        let key_span = Span::new(self.sources.add("--set", text), 0..name.len());
        let is_axis = !self.sweep.params.contains_key(name) && !SETTINGS.contains(&name);
        let bare_list = is_axis && !value.starts_with(['[', '{']);
        let value = if bare_list { format!("[{value}]") } else { value.to_owned() };
        let source = self.sources.add(&format!("--set {name}"), &value);
        Some(Entry { key: name.into(), key_span, value: Yaml::parse(&value, source, errors)? })
    }

    fn read_axes(&mut self, written: &[Entry], overrides: &[Entry], errors: &mut Diagnostics) {
        if let Some(extra) = written.get(limits::AXES) {
            let message = format!("a sweep has at most {} axes", limits::AXES);
            return errors.push(Diagnostic::new(extra.key_span, message));
        }
        check_names(written, "axis", errors);
        for Entry { key, key_span, value } in written.iter().filter(|e| &*e.key != "exclude") {
            let numbered_fold = key.strip_prefix("fold_").is_some_and(|n| n.parse::<u8>().is_ok());
            if RESERVED.contains(&&**key) || numbered_fold {
                let message = format!("an axis cannot be called `{key}`");
                let hint = "results have a column of that name already: choose another";
                errors.push(Diagnostic::new(*key_span, message).hint(hint));
            }
            if self.sweep.params.contains_key(key) {
                let error = Diagnostic::new(*key_span, format!("`{key}` is a param and an axis"));
                errors.push(error.hint("remove it from `params` or from `sweep`"));
            }
            let mut axis = Axis::empty(key.clone(), *key_span);
            // The bounds of a range may be params. The values of cases wait for a point.
            let is_range = value.get("from").is_some() || value.text().is_some();
            let definition =
                if is_range { self.constant(value, errors) } else { Some(value.clone()) };
            definition.inspect(|definition| axis.define(definition, errors));
            for set in overrides.iter().filter(|set| set.key == *key) {
                axis.replace(&set.value, errors);
            }
            self.sweep.axes.push(axis);
        }
    }

    fn read_nodes(&mut self, root: &Yaml, errors: &mut Diagnostics) {
        let Some(nodes) = root.get("nodes") else { return };
        if matches!(nodes.form, Form::Map(_))
            && !(1..=limits::NODES).contains(&nodes.entries().len())
        {
            let message = format!("an experiment has from 1 to {} nodes", limits::NODES);
            return errors.push(Diagnostic::new(nodes.span, message));
        }
        check_names(nodes.entries(), "node", errors);
        let define = |e: &Entry| NodeDefinition {
            name: e.key.clone(),
            span: e.key_span,
            body: e.value.clone(),
        };
        self.nodes = nodes.entries().iter().map(define).collect();
    }

    fn read_settings(&mut self, root: &Yaml, mut top: Vec<Entry>, errors: &mut Diagnostics) {
        top.retain_mut(|entry| {
            if !is_setting(entry) {
                return true;
            }
            self.constant(&entry.value, errors).map(|value| entry.value = value).is_some()
        });
        let top = Yaml { span: root.span, form: Form::Map(top.into()) };
        let Some(top) = conform(&top, &top_level_schema(), "experiment", root.span, errors) else {
            return;
        };
        self.name = top["name"].as_str().map(str::to_owned);
        self.seed = top["seed"].as_u64().unwrap_or(0);
        self.repeats = top["repeats"].as_u64().unwrap_or(1) as usize;
    }

    /// A value that may use params but no axis.
    fn constant(&self, value: &Yaml, errors: &mut Diagnostics) -> Option<Yaml> {
        match self.sweep.substitute(value, &Point::default(), &mut Point::default()) {
            Ok(value) => return Some(value),
            Err(Unresolved::Invalid(error)) => errors.push(error),
            Err(Unresolved::Reported) => drop(self.sweep.reachable([value].into_iter(), errors)),
            Err(Unresolved::Needs(_)) => errors.push(
                Diagnostic::new(value.span, "this cannot depend on an axis")
                    .hint("use a param; to try several seeds, set `repeats`"),
            ),
        }
        None
    }

    /// Reports unknown names, unused axes, and a `--set` that would change nothing.
    fn check_uses(&self, root: &Yaml, overrides: &[Entry], errors: &mut Diagnostics) {
        let settings = root.entries().iter().filter(|entry| is_setting(entry));
        let ranges = root.get("sweep").map_or(&[][..], Yaml::entries).iter();
        let ranges = ranges.filter(|e| e.value.get("from").is_some() || e.value.text().is_some());
        let roots = (self.nodes.iter().map(|node| &node.body))
            .chain(settings.chain(ranges).map(|entry| &entry.value));
        let mut unknown = Diagnostics::default();
        let used = self.sweep.reachable(roots, &mut unknown);
        for axis in self.sweep.axes.iter().filter(|axis| !used.contains(&*axis.name)) {
            // A misspelt use is one mistake, and has been reported as an unknown name.
            let misspelt = Some(crate::suggest(&axis.name, [&axis.name]));
            if !self.nodes.is_empty() && !unknown.iter().any(|error| error.hint == misspelt) {
                let message = format!("no node uses the axis `{}`", axis.name);
                let hint = format!("write `${}` where its values belong, or remove it", axis.name);
                errors.push(Diagnostic::new(axis.span, message).hint(hint));
            }
        }
        errors.append(unknown);
        for Entry { key, key_span, .. } in overrides {
            if self.sweep.params.contains_key(key) {
                if !used.contains(&**key) {
                    let error = Diagnostic::new(*key_span, format!("nothing uses `{key}`"));
                    errors.push(error.hint(format!("write `${key}` where its value belongs")));
                }
            } else if self.sweep.find(key).is_none() && !SETTINGS.contains(&&**key) {
                errors.push(self.sweep.unknown(key, *key_span));
            }
        }
    }

    /// The experiment with `--set` applied and ranges written out, for a run's manifest.
    pub fn resolved(&self) -> Value {
        let mut params: Vec<_> = self.sweep.params.iter().collect();
        params.sort_by_key(|(name, _)| *name);
        let object = |pairs: Vec<(&Arc<str>, Value)>| {
            Value::Object(pairs.into_iter().map(|(k, v)| (k.to_string(), v)).collect::<Map<_, _>>())
        };
        let cases = |axis: &Axis| match axis.interval {
            Some(it) => {
                let scale = if it.log { "log" } else { "linear" };
                json!({"from": it.from, "to": it.to, "scale": scale, "integer": it.integer})
            }
            None => object(axis.choices.iter().map(|c| (&c.label, untyped(&c.value))).collect()),
        };
        let axes = self.sweep.axes.iter().filter(|axis| &*axis.name != FITTING);
        json!({
            "seed": self.seed,
            "repeats": self.repeats,
            "params": object(params.into_iter().map(|(k, v)| (k, untyped(v))).collect()),
            "sweep": object(axes.map(|a| (&a.name, cases(a))).collect()),
            "exclude": self.sweep.resolved_exclusions(),
            "nodes": object(self.nodes.iter().map(|n| (&n.name, untyped(&n.body))).collect()),
        })
    }
}

fn is_setting(entry: &Entry) -> bool {
    &*entry.key == "name" || SETTINGS.contains(&&*entry.key)
}

fn check_names(entries: &[Entry], what: &str, errors: &mut Diagnostics) {
    for entry in entries.iter().filter(|entry| !is_name(&entry.key)) {
        errors.push(
            Diagnostic::new(entry.key_span, format!("`{}` is no valid {what} name", entry.key))
                .hint("start with a letter, and use letters, digits, `_` and `-`"),
        );
    }
}
