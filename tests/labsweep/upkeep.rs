//! Damage to the cache, and the `cache` commands.

use std::fs;
use std::path::PathBuf;

use labsweep_cache::Store;

use crate::lab::Lab;
use crate::study::{files, ran, study, tables};

/// The record of a node's first task, and its largest blob.
fn entry(lab: &Lab, node: &str) -> (PathBuf, PathBuf) {
    let store = Store::at(&lab.path(".labsweep"));
    let entries = store.runs().unwrap().pop().unwrap().read().unwrap().0;
    let key = entries.iter().find(|entry| entry.node == node).unwrap().key;
    let record = store.record(&key).unwrap().unwrap();
    let blob = record.output.iter().max_by_key(|(_, blob)| blob.size()).unwrap().1.digest();
    let find =
        |name: String| files(lab.path(".labsweep")).into_iter().find(|it| it.ends_with(&name));
    (find(key.to_string()).unwrap(), find(blob.to_string()).unwrap())
}

#[test]
fn only_the_damaged_entry_is_computed_again() {
    let lab = study();
    // Windows that tile the recordings would share their blob of numbers with them.
    lab.edit("e.yaml", "length: 30", "length: 28");
    lab.run(&[]);
    let before = tables(&lab, "results/study");
    let (record, blob) = entry(&lab, "segments");
    fs::write(&record, &fs::read(&record).unwrap()[..40]).unwrap();
    lab.call(&["cache", "verify"]).exits(1).says("1 damaged");
    assert_eq!(ran(&lab.run(&[])), ["segments"]);
    assert_eq!(tables(&lab, "results/study"), before);

    // A blob is missed only when something reads it.
    let mut bytes = fs::read(&blob).unwrap();
    bytes[100] ^= 1;
    fs::write(&blob, bytes).unwrap();
    lab.edit("e.yaml", "per_class: 20", "per_class: 21");
    assert_eq!(ran(&lab.run(&[]))[..2], ["segments", "mixed"]);
    fs::remove_file(&blob).unwrap();
    lab.call(&["cache", "verify", "e.yaml"]).exits(1).says("missing");
    lab.edit("e.yaml", "per_class: 21", "per_class: 22");
    assert_eq!(ran(&lab.run(&[]))[..2], ["segments", "mixed"]);
    lab.call(&["cache", "verify"]).exits(0).says("0 damaged");
}

#[test]
fn repair_clears_damage_that_no_run_has_met() {
    let lab = study();
    lab.run(&[]);
    fs::write(entry(&lab, "raw").1, "rot").unwrap();
    lab.call(&["cache", "verify", "--repair"]).exits(0).says("damaged: ");
    assert_eq!(ran(&lab.run(&[])), ["raw"]);
    lab.call(&["cache", "verify"]).exits(0);
}

#[test]
fn gc_removes_what_no_current_result_needs() {
    let lab = study();
    lab.run(&[]);
    lab.run(&["--set", "hidden=7"]);
    lab.edit("e.yaml", "[3, 5]", "[3, 4]");
    lab.run(&[]);
    let trainings = |arguments: &[&str]| {
        let out = lab.call(&[&["cache"], arguments].concat()).exits(0).out;
        let line = out.lines().find(|line| line.starts_with("train "));
        // Each has a record for its fit, and one for its predictions.
        line.map_or(0, |line| line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 2)
    };
    assert_eq!(trainings(&["info"]), 4);
    assert_eq!(trainings(&["gc", "--older-than", "1d"]), 0);
    assert_eq!(trainings(&["gc", "--max-size", "1GB"]), 0);
    let before = files(lab.path(".labsweep"));
    assert_eq!(trainings(&["gc", "--dry-run"]), 1);
    assert_eq!(files(lab.path(".labsweep")), before);
    assert_eq!(trainings(&["gc", "--max-size", "1KB"]), 1);
    assert_eq!(
        (&lab.run(&[])["ran"], &lab.run(&["--set", "hidden=7"])["ran"]),
        (&0.into(), &0.into())
    );

    fs::remove_dir_all(lab.path("results/study+hidden=7")).unwrap();
    assert_eq!(trainings(&["gc", "--older-than", "0s"]), 1);
    lab.call(&["cache", "verify"]).exits(0);
}
