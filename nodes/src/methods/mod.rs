//! A paragraph for a paper's methods section, written from the settings that a run really used.

mod features;
mod forecasting;
mod imaging;
mod selection;
mod sentences;
mod settings;

use std::collections::HashSet;

use indexmap::IndexMap;
use labsweep_engine::{Fitting, Graph, Kind, Outcome, Rows, TaskId};
pub use settings::Settings;
pub(crate) use settings::list;

/// One node, over all its points.
pub struct Account<'a> {
    /// Its position in the file.
    pub node: usize,
    pub name: &'a str,
    pub kind: &'static str,
    pub gives: Kind,
    /// The positions of its inputs in the file.
    pub inputs: Vec<usize>,
    pub tasks: usize,
    pub settings: Settings,
    /// The rows that each of its points reported.
    pub rows: Vec<&'a Rows>,
}

impl Account<'_> {
    /// Whether the node makes up its data, or loads data that is declared to be made up.
    pub fn is_simulated(&self) -> bool {
        self.kind == "simulate" || self.settings.is("/simulated", true)
    }
}

/// The nodes that a run needed, each after its inputs. A node whose type is swept is here once for
/// each type.
pub fn accounts<'a>(graph: &'a Graph, outcome: &'a Outcome) -> Vec<Account<'a>> {
    let mut accounts: IndexMap<_, Account> = IndexMap::new();
    let (mut seen, needed) = (HashSet::new(), graph.needed());
    // Refits and shortened trainings are told by the `select` that asked for them.
    let is_as_written = |task: &TaskId| graph.fitting(*task) == Fitting::default();
    let written: HashSet<_> =
        needed.iter().filter(|it| is_as_written(it)).map(|&it| graph.node(it)).collect();
    for task in needed {
        let (node, kind) = (graph.node(task), graph.node_type(task).name);
        let account = accounts.entry((node, kind)).or_insert_with(|| Account {
            node,
            name: graph.name(task),
            kind,
            gives: graph.facts(task).kind,
            inputs: Vec::new(),
            tasks: 0,
            settings: Settings::default(),
            rows: Vec::new(),
        });
        account.tasks += 1;
        for input in graph.inputs(task).iter().map(|&input| graph.node(input)) {
            account.inputs.extend((!account.inputs.contains(&input)).then_some(input));
        }
        if !is_as_written(&task) && written.contains(&node) {
            continue;
        }
        if seen.insert((node, kind, graph.params(task))) {
            account.settings.0.extend(serde_json::from_str(graph.params(task)).ok());
        }
        account.rows.extend(outcome.reports.get(&task).and_then(|report| report.rows.as_ref()));
    }
    let mut waiting: Vec<_> = accounts.into_values().collect();
    waiting.sort_by_key(|account| account.node);
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |it: &Account| waiting.iter().all(|other| !it.inputs.contains(&other.node));
        ordered.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    ordered
}

/// `version` is the program's.
pub fn paragraph(graph: &Graph, outcome: &Outcome, accounts: &[Account], version: &str) -> String {
    let (mut text, mut last) = (Vec::new(), None);
    for account in accounts {
        let Some(sentence) = sentences::describe(account) else { continue };
        // Where the graph branches, the reader must be told where the next branch starts.
        let is_result = ["compare", "calibrate"].contains(&account.kind);
        let follows =
            account.inputs.is_empty() || last.is_some_and(|last| account.inputs == [last]);
        if !follows && !is_result {
            let starts = accounts.iter().filter(|it| account.inputs.contains(&it.node));
            let starts: Vec<_> = starts.map(|it| format!("“{}”", it.name)).collect();
            text.push(format!("A further branch started from {}.", settings::list(&starts, "or")));
        }
        let is_fork = accounts
            .iter()
            .filter(|it| it.inputs.contains(&account.node) && sentences::is_step(it))
            .count()
            > 1;
        match sentence.strip_suffix('.').filter(|_| is_fork) {
            Some(sentence) => text.push(format!("{sentence} (“{}”).", account.name)),
            None if is_result && text.contains(&sentence) => {}
            None => text.push(sentence),
        }
        last = if is_result { last } else { Some(account.node) };
    }
    let (repeats, seed) = (graph.experiment.repeats, graph.experiment.seed);
    if repeats > 1 {
        text.push(format!("Every random step was repeated {repeats} times with different seeds."));
    }
    if !outcome.failures.is_empty() {
        text.push(format!(
            "Of the computations, {} failed and gave no result.",
            outcome.failures.len()
        ));
    }
    text.push(format!("The analysis was run with labsweep {version} and the seed {seed}."));
    text.join(" ")
}
