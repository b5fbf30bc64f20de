//! Reads any text as an experiment, expands it and renders its errors. Lines that start with `!`
//! are taken as `--set`.

#![no_main]

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use labsweep_engine::{Check, Context, Facts, Gather, Graph, Kind, Node, Output, Registry};
use labsweep_schema::{Diagnostics, Experiment};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A node with a key of each shape that real ones have.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Any {
    rate: f64,
    random: bool,
    gathers: Vec<String>,
    #[schemars(range(min = 2, max = 20))]
    folds: Option<usize>,
    model: Option<Model>,
    parts: Option<Parts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Model {
    Plain {},
    Net { hidden: Vec<u32> },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Parts {
    Switch(bool),
    Names(Vec<String>),
    Shares(BTreeMap<String, f64>),
}

impl Node for Any {
    fn identity() -> (&'static str, u32) {
        ("any", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        if self.rate < 0.0 {
            check.refuse("model.hidden.1", "refused", "as a test");
        }
        if self.gathers.is_empty() { Facts::new(Kind::Table) } else { check.input(&[Kind::Table]) }
    }

    fn is_random(&self) -> bool {
        self.random
    }

    fn folds(&self) -> Option<usize> {
        self.folds
    }

    fn gathers(&self, axis: &str) -> Gather {
        if self.gathers.iter().any(|name| name == axis) { Gather::Every } else { Gather::No }
    }

    fn run(&self, _: &Context) -> anyhow::Result<Output> {
        Ok(Output::default())
    }
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::default().with::<Any>());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (sets, lines): (Vec<_>, Vec<_>) = text.split('\n').partition(|line| line.starts_with('!'));
    let sets: Vec<_> = sets.iter().map(|set| set[1..].to_owned()).collect();
    let mut errors = Diagnostics::default();
    let experiment = Experiment::read("e.yaml", &lines.join("\n"), &sets, &mut errors);
    experiment.resolved();
    // A large sweep that is within the limits would only slow the search down.
    let sizes = experiment.sweep.axes().map(|(_, axis)| axis.choices.len().max(1));
    let sources = experiment.sources.clone();
    if sizes.fold(experiment.repeats, usize::saturating_mul) < 200 {
        let graph = Graph::build(experiment, Path::new(""), &REGISTRY, &mut errors);
        graph.needed().into_iter().for_each(|task| drop(graph.label(task)));
    }
    sources.render(&errors, false);
});
