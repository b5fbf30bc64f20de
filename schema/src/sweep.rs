//! The params, axes and exclusions of an experiment.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::{Axis, AxisId, Choice, Diagnostic, Diagnostics, Form, Point, Span, Yaml, suggest};

/// The axis along which a chain is fitted otherwise than as written. No file lists its values.
pub const FITTING: &str = "fitting";

#[derive(Debug, Clone, Default)]
pub struct Sweep {
    pub(crate) params: HashMap<Arc<str>, Yaml>,
    pub(crate) axes: Vec<Axis>,
    /// A point is left out if, for every axis of one rule, it has one of the listed choices.
    exclusions: Vec<Vec<(AxisId, Vec<usize>)>>,
}

impl Sweep {
    pub fn axis(&self, id: AxisId) -> &Axis {
        &self.axes[id.0 as usize]
    }

    pub fn find(&self, name: &str) -> Option<AxisId> {
        self.axes.iter().position(|axis| &*axis.name == name).map(|at| AxisId(at as u32))
    }

    pub fn axes(&self) -> impl Iterator<Item = (AxisId, &Axis)> {
        self.axes.iter().enumerate().map(|(at, axis)| (AxisId(at as u32), axis))
    }

    /// An axis that counts from 1, such as `repeat` or `fold`, created or lengthened as needed.
    pub fn counter(&mut self, name: &str, count: usize) -> AxisId {
        let id = self.find(name).unwrap_or_else(|| {
            self.axes.push(Axis::empty(name.into(), Span::default()));
            AxisId(self.axes.len() as u32 - 1)
        });
        let choices = &mut self.axes[id.0 as usize].choices;
        let numbered = |n: usize| Choice::unlabelled(Yaml::plain(Span::default(), &n.to_string()));
        choices.extend((choices.len() + 1..=count).map(numbered));
        id
    }

    /// The position of a value on an axis, which gains it if it is new. A search tries values
    /// that the file does not list.
    pub fn admit(&mut self, id: AxisId, text: &str) -> usize {
        let axis = &mut self.axes[id.0 as usize];
        axis.choices.iter().position(|choice| &*choice.label == text).unwrap_or_else(|| {
            axis.choices.push(Choice::unlabelled(Yaml::plain(axis.span, text)));
            axis.choices.len() - 1
        })
    }

    /// The order in which points are shown. Values that were admitted came in the order of the
    /// work, which varies, so those go by their labels.
    pub fn compare(&self, a: &Point, b: &Point) -> Ordering {
        let by_label = |axis: &Axis, a: usize, b: usize| {
            let [a, b] = [a, b].map(|at| &axis.choices[at].label);
            let number = |label: &str| label.parse().unwrap_or(f64::NAN);
            number(a).total_cmp(&number(b)).then(a.cmp(b))
        };
        let one = |(a, b): ((AxisId, usize), (AxisId, usize))| match self.axis(a.0) {
            axis if a.0 == b.0 && (axis.interval.is_some() || &*axis.name == FITTING) => {
                by_label(axis, a.1, b.1)
            }
            _ => a.cmp(&b),
        };
        let first = a.iter().zip(b.iter()).map(one).find(|order| order.is_ne());
        first.unwrap_or_else(|| a.axes().count().cmp(&b.axes().count()))
    }

    /// The sweep with the choices that `--set` took away put back, and nothing excluded.
    pub fn as_written(&self) -> Self {
        let mut whole = Self { exclusions: Vec::new(), ..self.clone() };
        whole.axes.iter_mut().for_each(|axis| axis.choices.append(&mut axis.replaced));
        whole
    }

    pub fn excludes(&self, point: &Point) -> bool {
        self.exclusions.iter().any(|rule| {
            rule.iter().all(|(axis, listed)| point.get(*axis).is_some_and(|c| listed.contains(&c)))
        })
    }

    /// Reads `exclude`: a list of mappings from an axis to one value or several.
    pub(crate) fn exclude(&mut self, rules: &Yaml, errors: &mut Diagnostics) {
        for rule in rules.items().iter().filter(|rule| !rule.is_null()) {
            if rule.entries().is_empty() {
                let error = Diagnostic::new(rule.span, "each item of `exclude` must name axes");
                errors.push(error.hint("write `- {hidden: 500, optimizer: SGDM}`"));
                continue;
            }
            let mut conditions = Vec::new();
            for entry in rule.entries() {
                let Some(id) = self.find(&entry.key) else {
                    let message = format!("there is no axis `{}`", entry.key);
                    let hint = suggest(&entry.key, self.axes.iter().map(|axis| &axis.name));
                    errors.push(Diagnostic::new(entry.key_span, message).hint(hint));
                    continue;
                };
                conditions.push((id, self.listed(id, &entry.value, errors)));
            }
            if conditions.len() == rule.entries().len() {
                self.exclusions.push(conditions);
            }
        }
    }

    pub(crate) fn resolved_exclusions(&self) -> Value {
        let condition = |(id, listed): &(AxisId, Vec<usize>)| {
            let axis = self.axis(*id);
            (axis.name.to_string(), listed.iter().map(|&c| &*axis.choices[c].label).collect())
        };
        let rule = |rule: &Vec<_>| Value::Object(rule.iter().map(condition).collect());
        self.exclusions.iter().map(rule).collect()
    }

    fn listed(&self, id: AxisId, values: &Yaml, errors: &mut Diagnostics) -> Vec<usize> {
        let axis = self.axis(id);
        // On an axis of lists, such as layer sizes, `[100, 50]` is one value.
        if let (Form::List(_), Some(whole)) = (&values.form, axis.find(&values.to_string())) {
            return vec![whole];
        }
        let find = |value: &Yaml| {
            let found = axis.find(&value.to_string());
            if found.is_none() && !axis.once_had(&value.to_string()) && !axis.choices.is_empty() {
                errors.push(axis.unknown(value));
            }
            found
        };
        values.items().iter().filter_map(find).collect()
    }
}
