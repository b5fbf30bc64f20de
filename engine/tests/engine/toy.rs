//! Nodes that pass a number along, and a bench to run them on.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use anyhow::{Result, ensure};
use labsweep_cache::{Digest, Store};
use labsweep_engine::*;
use labsweep_schema::{Diagnostics, Experiment};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

pub fn number(task: &Context, artifact: &Artifact) -> Result<u64> {
    Ok(u64::from_le_bytes(task.read(artifact, "number")?[..8].try_into()?))
}

/// Padded, so that the blob gets a file of its own.
pub fn give(number: u64) -> Output {
    let value = Artifact::default().with("number", number.to_le_bytes().repeat(400));
    Output { value, report: Report { text: number.to_string(), ..Report::default() } }
}

/// Hashes its inputs with `add / 2`, so that some edits leave its output as it was.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Mix {
    add: u64,
    random: bool,
    fail: bool,
    panic: bool,
}

impl Node for Mix {
    fn identity() -> (&'static str, u32) {
        ("mix", 1)
    }

    fn check(&self, _: &mut Check) -> Facts {
        Facts::new(Kind::Table)
    }

    fn is_random(&self) -> bool {
        self.random
    }

    fn run(&self, task: &Context) -> Result<Output> {
        ensure!(!self.fail, "it was told to fail");
        assert!(!self.panic, "it was told to panic");
        let inputs = task.inputs().iter().flat_map(|input| &input.output);
        let numbers = inputs.map(|input| number(task, input)).collect::<Result<Vec<_>>>()?;
        Ok(give(
            Digest::of(format!("{numbers:?} {} {}", self.add / 2, task.seed()).as_bytes())
                .to_seed(),
        ))
    }
}

/// Counts the inputs that did not fail, along every axis, and adds them to that.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Total {}

impl Node for Total {
    fn identity() -> (&'static str, u32) {
        ("total", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(&[Kind::Table])
    }

    fn gathers(&self, _: &str) -> Gather {
        Gather::Every
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let inputs = task.inputs().iter().flat_map(|input| &input.output);
        let numbers = inputs.map(|input| number(task, input)).collect::<Result<Vec<_>>>()?;
        let mut output = give(numbers.iter().fold(0, |sum, number| number.wrapping_add(sum)));
        output.report.notes.push(format!("{} of {}", numbers.len(), task.inputs().len()));
        Ok(output)
    }
}

/// Claims a cost, and reports its turn and how many like it were running beside it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Heavy {
    seconds: f64,
    bytes: u64,
    /// Which counters to use, as tests run side by side.
    counter: usize,
}

impl Node for Heavy {
    fn identity() -> (&'static str, u32) {
        ("heavy", 1)
    }

    fn check(&self, _: &mut Check) -> Facts {
        Facts::new(Kind::Table)
    }

    fn cost(&self, _: &Context) -> Result<Cost> {
        Ok(Cost { seconds: self.seconds, bytes: self.bytes })
    }

    fn run(&self, _: &Context) -> Result<Output> {
        static COUNTERS: [[AtomicUsize; 2]; 2] = [const { [const { AtomicUsize::new(0) }; 2] }; 2];
        let [turns, running] = &COUNTERS[self.counter];
        let turn = turns.fetch_add(1, SeqCst);
        running.fetch_add(1, SeqCst);
        std::thread::sleep(Duration::from_millis(20));
        let mut output = give(turn as u64);
        output.report.notes.push(running.fetch_sub(1, SeqCst).to_string());
        Ok(output)
    }
}

pub struct Bench {
    pub registry: Registry,
    pub options: Options,
    pub store: Store,
    folder: TempDir,
}

pub struct Run {
    pub graph: Graph,
    pub outcome: Outcome,
}

impl Run {
    /// Each task's report by its label.
    pub fn reports(&self) -> BTreeMap<String, Report> {
        self.outcome
            .reports
            .iter()
            .map(|(&task, it)| (self.graph.label(task), it.clone()))
            .collect()
    }

    pub fn ran(&self) -> Vec<usize> {
        self.outcome.nodes.iter().map(|counts| counts.ran).collect()
    }
}

impl Bench {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            registry: Registry::default().with::<Mix>().with::<Total>().with::<Heavy>(),
            options: Options { jobs: 3, ..Options::default() },
            store: Store::at(&folder.path().join("cache")),
            folder,
        }
    }

    pub fn graph(&self, text: &str) -> Graph {
        let mut errors = Diagnostics::default();
        let experiment = Experiment::read("e.yaml", text, &[], &mut errors);
        let graph = Graph::build(experiment, self.folder.path(), &self.registry, &mut errors);
        assert!(errors.is_empty(), "{}", graph.experiment.sources.render(&errors, false));
        graph
    }

    pub fn run(&self, text: &str) -> Run {
        let mut graph = self.graph(text);
        let results = Some(("e", self.folder.path()));
        let outcome = run(&mut graph, &self.store, &self.options, results, &mut ()).unwrap();
        Run { graph, outcome }
    }

    pub fn plan(&self, text: &str) -> Plan {
        plan(&self.graph(text), &self.store, &self.options, "e").unwrap()
    }
}
