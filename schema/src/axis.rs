//! One axis of a sweep, written as a list, a range or labelled cases.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::{Diagnostic, Diagnostics, Form, Interval, Span, Yaml, conform, limits, suggest};

#[derive(Debug, Clone)]
pub struct Axis {
    pub name: Arc<str>,
    pub span: Span,
    pub choices: Vec<Choice>,
    /// The file's choices, when `--set` has replaced them.
    pub replaced: Vec<Choice>,
    /// If it has one, a search adds to the choices. The first three stand for the rest in checks:
    /// a value inside the interval, and its ends.
    pub interval: Option<Interval>,
    labelled: bool,
}

/// One value of an axis, and what tables call it.
#[derive(Debug, Clone)]
pub struct Choice {
    pub label: Arc<str>,
    pub value: Yaml,
}

impl Choice {
    pub fn unlabelled(value: Yaml) -> Self {
        Self { label: value.to_string().into(), value }
    }
}

/// Whether two labels are one: equal as text, or as numbers (`1e-3` and `0.001`).
pub fn same_label(a: &str, b: &str) -> bool {
    a == b || matches!((a.parse::<f64>(), b.parse::<f64>()), (Ok(a), Ok(b)) if a == b)
}

pub(crate) fn range_schema() -> Value {
    json!({
        "type": "object",
        "required": ["from", "to"],
        "additionalProperties": false,
        "properties": {
            "from": {"type": "number", "description": "The first value."},
            "to": {"type": "number", "description": "The last value, included if a step lands on it."},
            "step": {"type": "number", "description": "What is added each time. Default 1."},
            "factor": {"type": "number", "exclusiveMinimum": 0, "description": "What multiplies each value, in place of `step`."},
            "scale": {"type": "string", "enum": ["linear", "log"], "description": "In place of `step`: a search draws any value, evenly on this scale."},
            "integer": {"type": "boolean", "description": "A search draws whole numbers only."},
        },
    })
}

impl Axis {
    pub(crate) fn empty(name: Arc<str>, span: Span) -> Self {
        let (choices, replaced) = (Vec::new(), Vec::new());
        Self { name, span, choices, replaced, interval: None, labelled: false }
    }

    /// The choice with this label or, failing that, this value.
    pub fn find(&self, text: &str) -> Option<usize> {
        position(&self.choices, text)
    }

    /// The error for a value that this axis does not have.
    pub fn unknown(&self, value: &Yaml) -> Diagnostic {
        Diagnostic::new(value.span, format!("the axis `{}` has no value `{value}`", self.name))
            .hint(suggest(&value.to_string(), self.choices.iter().map(|choice| &choice.label)))
    }

    /// Whether the file lists this value, though `--set` has replaced it.
    pub fn once_had(&self, text: &str) -> bool {
        position(&self.replaced, text).is_some()
    }

    /// Reads the axis's values. An axis with an error is left without any.
    pub(crate) fn define(&mut self, definition: &Yaml, errors: &mut Diagnostics) {
        (self.labelled, self.interval) = (definition.get("cases").is_some(), None);
        let choices = match &definition.form {
            Form::Map(_) if self.labelled => cases(definition, errors),
            Form::Map(_) => self.range(definition, errors),
            _ if definition.is_null() => Some(Vec::new()),
            _ => Some(definition.items().iter().cloned().map(Choice::unlabelled).collect()),
        };
        self.choices =
            choices.and_then(|choices| self.checked(choices, errors)).unwrap_or_default();
    }

    /// Applies `--set`: labels pick among cases, and anything else is a new definition.
    pub(crate) fn replace(&mut self, definition: &Yaml, errors: &mut Diagnostics) {
        let written = self.choices.clone();
        if self.labelled && !matches!(definition.form, Form::Map(_)) {
            let picked: Result<Vec<_>, _> = (definition.items().iter())
                .map(|item| match self.find(&item.to_string()) {
                    Some(at) => Ok(written[at].clone()),
                    None => Err(self.unknown(item)),
                })
                .collect();
            let picked = picked.map_err(|error| errors.push(error)).ok();
            self.choices = picked.and_then(|list| self.checked(list, errors)).unwrap_or_default();
        } else {
            self.define(definition, errors);
        }
        self.replaced.extend(written);
    }

    fn checked(&self, choices: Vec<Choice>, errors: &mut Diagnostics) -> Option<Vec<Choice>> {
        if choices.is_empty() {
            let error = Diagnostic::new(self.span, format!("the axis `{}` is empty", self.name));
            errors.push(error.hint("list its values, as in `[50, 100]`"));
            return None;
        }
        if choices.len() > limits::AXIS_VALUES {
            errors.push(self.too_long());
            return None;
        }
        let mut seen = HashMap::new();
        for Choice { label, value } in &choices {
            if let Some(first) = seen.insert(label, value.span) {
                let message = format!("the axis `{}` has `{label}` twice", self.name);
                let error = Diagnostic::new(value.span, message).related(first, "first here");
                errors.push(error.hint("remove one; for several runs of a point, use `repeats`"));
                return None;
            }
        }
        Some(choices)
    }

    fn too_long(&self) -> Diagnostic {
        let message = format!("the axis `{}` has over {} values", self.name, limits::AXIS_VALUES);
        Diagnostic::new(self.span, message).hint("use fewer values or a larger step")
    }

    fn range(&mut self, definition: &Yaml, errors: &mut Diagnostics) -> Option<Vec<Choice>> {
        let is_range = |key| ["from", "to", "step", "factor"].contains(&key);
        if !definition.entries().iter().any(|entry| is_range(&*entry.key)) {
            let message = format!("the axis `{}` is neither a range nor cases", self.name);
            errors.push(
                Diagnostic::new(self.span, message).hint(
                    "write a list, `{from: 1, to: 9, step: 2}`, or `{cases: {label: value}}`",
                ),
            );
            return None;
        }
        let range = conform(definition, &range_schema(), &self.name, self.span, errors)?;
        let (from, to) = (range["from"].as_f64()?, range["to"].as_f64()?);
        let (step, factor) = (range["step"].as_f64(), range["factor"].as_f64());
        let (scale, integer) = (range["scale"].as_str(), range["integer"] == true);
        if scale.is_some() || integer {
            let interval = Interval { from, to, log: scale == Some("log"), integer };
            let stepped =
                step.or(factor).map(|_| "remove `step` and `factor`, or `scale` and `integer`");
            if let Some(hint) = stepped.or(interval.fault()) {
                let message = format!("no value can be drawn from the range `{}`", self.name);
                errors.push(Diagnostic::new(self.span, message).hint(hint));
                return None;
            }
            self.interval = Some(interval);
            let mut labels = vec![interval.label(0.382), from.to_string(), to.to_string()];
            labels.retain({
                let mut seen = HashSet::new();
                move |label| seen.insert(label.clone())
            });
            let plain = |label: &String| Choice::unlabelled(Yaml::plain(definition.span, label));
            return Some(labels.iter().map(plain).collect());
        }
        let steps = match (step, factor) {
            (step, None) => (to - from) / step.unwrap_or(1.0),
            (None, Some(factor)) => (to / from).ln() / factor.ln(),
            (Some(_), Some(_)) => f64::NAN,
        };
        if !(steps.is_finite() && steps >= 0.0) {
            let message = format!("the range `{}` never gets from {from} to {to}", self.name);
            let hint = "give either a `step` or a `factor` that leads from one to the other";
            errors.push(Diagnostic::new(self.span, message).hint(hint));
            return None;
        }
        if steps >= limits::AXIS_VALUES as f64 {
            errors.push(self.too_long());
            return None;
        }
        let values = (0..=(steps + 1e-9) as i32).map(|i| match factor {
            Some(factor) => tidy(from * factor.powi(i), 0.0),
            None => tidy(from + f64::from(i) * step.unwrap_or(1.0), from.abs().max(to.abs())),
        });
        let plain = |value: f64| Yaml::plain(definition.span, &value.to_string());
        Some(values.map(plain).map(Choice::unlabelled).collect())
    }
}

fn position(choices: &[Choice], text: &str) -> Option<usize> {
    (choices.iter().position(|choice| &*choice.label == text))
        .or_else(|| choices.iter().position(|choice| same_label(&choice.label, text)))
        .or_else(|| choices.iter().position(|choice| choice.value.text() == Some(text)))
}

/// Rounds away binary noise, so that 0.1 + 0.2 gives the label and the key of 0.3.
fn tidy(value: f64, scale: f64) -> f64 {
    if value.abs() < scale * 1e-13 { 0.0 } else { format!("{value:.12e}").parse().unwrap_or(value) }
}

fn cases(definition: &Yaml, errors: &mut Diagnostics) -> Option<Vec<Choice>> {
    if let Some(other) = definition.entries().iter().find(|entry| &*entry.key != "cases") {
        let error = Diagnostic::new(other.key_span, format!("`{}` is beside `cases`", other.key));
        errors.push(error.hint("indent it under `cases`, or remove it"));
        return None;
    }
    let cases = definition.get("cases")?;
    if !matches!(cases.form, Form::Map(_)) {
        let error = Diagnostic::new(cases.span, "`cases` must map labels to values");
        errors.push(error.hint("write `cases: {small: 50, large: 500}`"));
        return None;
    }
    let choice =
        |case: &crate::Entry| Choice { label: case.key.clone(), value: case.value.clone() };
    Some(cases.entries().iter().map(choice).collect())
}
