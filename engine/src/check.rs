//! What is known of an edge before any data is read, and a node's means of refusing it.

use std::fmt;
use std::sync::Arc;

use labsweep_schema::{Axis, Yaml};

/// The type of the value on an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Table,
    Series,
    Images,
    Model,
    Scores,
    Curves,
    Files,
}

impl Kind {
    pub const DATASETS: &[Kind] = &[Kind::Table, Kind::Series, Kind::Images];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Table => "a table",
            Kind::Series => "series",
            Kind::Images => "images",
            Kind::Model => "a model",
            Kind::Scores => "scores",
            Kind::Curves => "calibration curves",
            Kind::Files => "files",
        })
    }
}

/// A kind, and named facts that nodes hand down to those that follow them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Facts {
    pub kind: Kind,
    stated: Arc<Vec<(&'static str, Arc<str>)>>,
}

impl Facts {
    pub fn new(kind: Kind) -> Self {
        Self { kind, stated: Arc::default() }
    }

    /// The same facts about another kind of value.
    pub fn giving(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        Arc::make_mut(&mut self.stated).push((name, value.into()));
        self
    }

    /// These facts, less what `drops` picks of those under one name.
    pub fn without(mut self, name: &str, drops: impl Fn(&str) -> bool) -> Self {
        Arc::make_mut(&mut self.stated).retain(|(known, value)| *known != name || !drops(value));
        self
    }

    /// What was last stated under this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    /// All that was stated under this name, from the source downwards.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.stated.iter().filter(move |(known, _)| *known == name).map(|(_, value)| &**value)
    }
}

pub(crate) struct Problem {
    pub key: String,
    pub message: String,
    pub hint: String,
}

/// One node at one point, with what is known of its inputs.
pub struct Check<'a> {
    pub(crate) name: &'a str,
    pub(crate) node_type: &'a str,
    /// The node as the file has it, with its `$names`.
    pub(crate) written: &'a Yaml,
    /// How many inputs the node lists.
    pub(crate) listed: usize,
    /// Each input's name and facts. A gathered input is here once for each distinct set of facts.
    pub(crate) edges: Vec<(&'a str, &'a Facts)>,
    pub(crate) axes: Vec<&'a Axis>,
    pub(crate) problems: Vec<Problem>,
}

impl<'a> Check<'a> {
    /// The node's name, for messages and facts.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The axes that the node gathers its inputs along.
    pub fn axes(&self) -> &[&'a Axis] {
        &self.axes
    }

    pub fn has_several_inputs(&self) -> bool {
        self.listed > 1
    }

    /// Whether a key, or its `type`, comes from a param or an axis, and so may differ elsewhere.
    pub fn varies(&self, key: &str) -> bool {
        let has_name = |value: &Yaml| value.text().is_some_and(|text| text.contains('$'));
        let value = self.written.get(key).unwrap_or(self.written);
        has_name(value) || value.get("type").is_some_and(has_name)
    }

    /// Reports an error at a dotted `key` of the node, or at its name if it has no such key.
    pub fn refuse(&mut self, key: &str, message: impl Into<String>, hint: impl Into<String>) {
        let (key, message, hint) = (key.to_owned(), message.into(), hint.into());
        self.problems.push(Problem { key, message, hint });
    }

    pub fn no_input(&mut self) {
        if self.listed > 0 {
            self.refuse("input", format!("`{}` takes no input", self.node_type), "remove `input`");
        }
    }

    /// The facts of the node's only input, which must be of one of these kinds.
    pub fn input(&mut self, kinds: &[Kind]) -> Facts {
        if self.listed > 1 {
            let message = format!("`{}` takes one input, not {}", self.node_type, self.listed);
            self.refuse(
                "input",
                message,
                "to try each, make them an axis and write `input: $axis`",
            );
        }
        self.inputs(kinds).swap_remove(0)
    }

    /// The facts of one or more inputs, which must be of these kinds. There is always a first.
    pub fn inputs(&mut self, kinds: &[Kind]) -> Vec<Facts> {
        let wanted = || kinds.iter().map(Kind::to_string).collect::<Vec<_>>().join(" or ");
        if self.listed == 0 {
            let hint = format!("add `input:` with a node that gives {}", wanted());
            self.refuse("input", format!("`{}` needs an input", self.name), hint);
        }
        let mut all = Vec::new();
        for (name, facts) in self.edges.clone() {
            if kinds.contains(&facts.kind) {
                all.push(facts.clone());
                continue;
            }
            let (node_type, found) = (self.node_type, facts.kind);
            let message = format!("`{node_type}` takes {}, but `{name}` gives {found}", wanted());
            self.refuse("input", message, format!("name a node that gives {}", wanted()));
        }
        if all.is_empty() { vec![Facts::new(kinds[0])] } else { all }
    }

    /// Whether every input is there and of the right kind, so that their facts can be trusted.
    pub fn is_wired(&self) -> bool {
        self.problems.iter().all(|problem| problem.key != "input")
    }
}
