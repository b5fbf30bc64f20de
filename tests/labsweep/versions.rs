//! The guard against stale hits: under one key, a node must give one output for ever.
//!
//! `versions/all.yaml` runs every node type, and `versions/pinned.txt` holds each key with a digest
//! of what it gave. `docs/testing.md` says what to do when this fails.

use std::collections::{BTreeMap, BTreeSet};

use labsweep_cache::{Digest, Record, Store};

use crate::lab::{Lab, Ran, repository};

const PINNED: &str = "tests/labsweep/versions/pinned.txt";

/// Every record of a run, those of fits included.
fn records(lab: &Lab) -> Vec<Record> {
    let store = Store::at(&lab.path(".labsweep"));
    let entries = store.runs().unwrap().pop().unwrap().read().unwrap().0;
    let tasks: Vec<_> = entries.iter().filter_map(|it| store.record(&it.key).unwrap()).collect();
    let fits = tasks.iter().filter_map(|task| store.record(&task.fit?).unwrap());
    fits.collect::<Vec<_>>().into_iter().chain(tasks).collect()
}

fn short(digest: Digest) -> String {
    digest.to_string()[..16].to_owned()
}

#[test]
fn an_output_changes_only_with_its_nodes_version() {
    let lab = Lab::example("aptasensor", "quick.yaml");
    lab.write("e.yaml", include_str!("versions/all.yaml"));
    let run = lab.command(&["run", "e.yaml"]).env("LABSWEEP_SIMD", "scalar").output();
    Ran::from(run.unwrap()).exits(0);
    let given = |record: &Record| {
        let output = format!("{}{}", record.output.digest(), record.report.digest());
        let place = format!("{} {}", record.node_type, short(record.key()));
        (place, short(Digest::of(output.as_bytes())))
    };
    let now: BTreeMap<_, _> = records(&lab).iter().map(given).collect();
    let node_type = |place: &str| place.split(' ').next().unwrap().to_owned();

    let covered: BTreeSet<_> = now.keys().map(|place| node_type(place)).collect();
    for node in labsweep::registry().iter() {
        assert!(covered.contains(node.name), "add a `{}` node to versions/all.yaml", node.name);
    }

    let pinned = std::fs::read_to_string(repository(PINNED)).unwrap();
    let stale: BTreeSet<_> = (pinned.lines().filter_map(|line| line.rsplit_once(' ')))
        .filter(|(place, then)| now.get(*place).is_some_and(|output| output != then))
        .map(|(place, _)| node_type(place))
        .collect();
    assert!(stale.is_empty(), "these give a new output, so their versions must rise: {stale:?}");

    let text: String = now.iter().map(|(place, output)| format!("{place} {output}\n")).collect();
    if std::env::var_os("LABSWEEP_PIN").is_some() {
        std::fs::write(repository(PINNED), text).unwrap();
    } else {
        assert!(text == pinned, "there are new keys: pin them with LABSWEEP_PIN=1");
    }
}
