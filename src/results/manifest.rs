//! The account of how a run's results came about.

use std::collections::{BTreeMap, BTreeSet};

use labsweep_engine::Outcome;
use serde_json::{Map, Value, json};

use crate::project::Project;

/// It holds no time and no count of cache hits, so equal results have equal manifests.
pub fn describe(project: &Project, outcome: &Outcome) -> Value {
    let graph = &project.graph;
    let repeat = graph.experiment.sweep.find("repeat");
    let (mut versions, mut seeds) = (BTreeMap::new(), BTreeSet::new());
    for task in graph.needed() {
        versions.insert(graph.node_type(task).name, graph.node_type(task).version);
        let repeat = repeat.and_then(|axis| graph.point(task).get(axis)).unwrap_or(0) + 1;
        seeds.extend(graph.seed(task).map(|seed| (graph.name(task), repeat, seed)));
    }
    let seeds = seeds
        .into_iter()
        .map(|(node, repeat, seed)| json!({"node": node, "repeat": repeat, "seed": seed}));
    let inputs = outcome
        .files
        .iter()
        .map(|(path, digest)| (path.to_string_lossy().replace('\\', "/"), json!(digest)));
    let failures = outcome
        .failures
        .iter()
        .map(|it| json!({"task": graph.label(it.task), "error": it.message}));
    json!({
        "name": project.name,
        "file": project.file,
        "set": project.overrides,
        "versions": {"labsweep": env!("CARGO_PKG_VERSION"), "cache": labsweep_cache::FORMAT, "nodes": versions},
        "platform": format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
        "instruction_set": labsweep_nodes::instruction_set(),
        "experiment": graph.experiment.resolved(),
        "inputs": inputs.collect::<Map<_, _>>(),
        "seeds": seeds.collect::<Vec<_>>(),
        "failures": failures.collect::<Vec<_>>(),
    })
}
