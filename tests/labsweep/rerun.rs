//! The rerun rules of docs/caching.md, each shown by running an experiment twice.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::lab::Lab;
use crate::study::{STUDY, files, ran, study, tables};

fn warm() -> Lab {
    let lab = study();
    lab.run(&[]);
    lab
}

#[test]
fn changing_or_removing_any_parameter_reruns_its_node_and_nothing_before() {
    let lab = warm();
    for (node, from, to) in [
        ("raw", "time: time_s", "time: time_s\n    simulated: true"),
        ("clean", "threshold: 6", "threshold: 7"),
        ("clean", ", threshold: 6", ""),
        ("clean", "threshold: 6", "threshold: 6, on: [spread]"),
        ("scaled", "method: zscore", "method: minmax"),
        ("scaled", "per: sample", "per: sample, baseline: {to: 300}"),
        ("segments", "length: 30", "length: 25"),
        ("segments", "length: 30", "length: 30, stride: 20"),
        ("segments", "length: 30", "length: 30, skip: 8"),
        ("parts", "train: 0.7, test: 0.3", "train: 0.6, test: 0.4"),
        ("parts", "type: split", "type: split, stratify: false"),
        ("parts", "type: split", "type: split, seed: 9"),
        ("parts", "seed: 1", "seed: 2"),
        ("mixed", "per_class: 20", "per_class: 21"),
        ("mixed", "method: mixup", "method: {type: mixup, weight: beta}"),
        ("net", "type: lstm", "type: gru"),
        ("net", "type: lstm", "type: lstm, layers: 2"),
        ("net", "type: lstm", "type: lstm, dropout: 0.1"),
        ("net", "type: lstm", "type: lstm, bidirectional: true"),
        ("net", "type: adam", "type: sgdm"),
        ("net", "0.001", "0.002"),
        ("net", "    l2: 0.01\n", ""),
        ("net", "l2: 0.01", "l2: 0.01\n    clip: 1"),
        ("net", "l2: 0.01", "l2: 0.01\n    class_weights: balanced"),
        ("net", "l2: 0.01", "l2: 0.01\n    schedule: {drop_every: 1}"),
        ("net", "epochs: 2", "epochs: 3"),
        ("net", "batch_size: 20", "batch_size: 19"),
        ("scores", "accuracy, macro_f1", "accuracy"),
        ("scores", "type: evaluate", "type: evaluate, parts: [train, test]"),
        ("results", "rows: [hidden]", "columns: [hidden]"),
        ("results", "rows: [hidden]", "rows: [hidden], caption: Scores"),
    ] {
        lab.write("e.yaml", STUDY);
        lab.edit("e.yaml", from, to);
        assert_eq!(ran(&lab.run(&[])).first(), Some(&node), "`{from}` -> `{to}`");
    }
}

#[test]
fn one_changed_byte_reruns_though_size_and_time_are_kept() {
    let lab = warm();
    let path = lab.path("data/device01.csv");
    let (mut bytes, time) =
        (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
    let digit = bytes.iter().position(|&byte| byte == b'.').unwrap() + 3;
    bytes[digit] = if bytes[digit] == b'1' { b'2' } else { b'1' };
    fs::write(&path, bytes).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    lab.call(&["plan", "e.yaml"]).exits(0).says("raw: device01.csv changed");
    assert!(ran(&lab.run(&[])).starts_with(&["raw", "clean", "scaled", "segments"]));

    lab.edit("data/additions.csv", "device01.csv,0,", "device01.csv,4,");
    assert_eq!(ran(&lab.run(&[]))[0], "segments");
}

#[test]
fn touching_files_or_moving_the_project_runs_nothing() {
    let lab = warm();
    for path in files(lab.path("data")) {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    }
    fs::create_dir(lab.path("else [where]")).unwrap();
    for name in ["e.yaml", "data", ".labsweep"] {
        fs::rename(lab.path(name), lab.path("else [where]").join(name)).unwrap();
    }
    assert_eq!(lab.call(&["run", "else [where]/e.yaml", "--json"]).exits(0).json()["ran"], 0);
}

#[test]
fn spelling_order_comments_and_names_run_nothing() {
    let lab = warm();
    for (from, to) in [
        ("0.001", "1e-3"),
        ("{train: 0.7, test: 0.3}", "{test: 0.30, train: 0.7}"),
        ("seed: 1", "# A comment.\nseed: 1"),
        ("method: zscore, per: sample", "per: sample"),
        ("type: lstm", "layers: 1, type: lstm"),
        ("method: mixup", "method: {type: mixup, weight: uniform}"),
        ("mixed", "blended"),
        ("scores", "marks"),
        ("path: data/*.csv", "path: ./data/device*.csv"),
    ] {
        lab.edit("e.yaml", from, to);
        assert_eq!(lab.run(&[])["ran"], 0, "`{from}` -> `{to}`");
    }
}

#[test]
fn a_step_with_the_same_output_stops_the_rerun() {
    let lab = warm();
    lab.edit("e.yaml", "threshold: 6", "threshold: 6.5");
    assert_eq!(ran(&lab.run(&[])), ["clean"]);
    lab.edit("data/device02.csv", "\n", "\r\n");
    assert_eq!(ran(&lab.run(&[])), ["raw"]);
}

#[test]
fn a_new_value_of_an_axis_runs_only_the_new_points() {
    let lab = warm();
    lab.edit("e.yaml", "[3, 5]", "[4, 3, 5]");
    let counts = lab.run(&[]);
    assert_eq!(ran(&counts), ["net", "scores", "results"]);
    assert_eq!(
        (&counts["nodes"]["net"]["ran"], &counts["nodes"]["net"]["cached"]),
        (&1.into(), &2.into())
    );
}

#[test]
fn correcting_a_test_label_retrains_nothing() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: {train: a.csv, test: b.csv}, as: table, target: y}
  scaled: {type: normalize, input: raw, per: feature}
  net: {type: train, input: scaled, task: classification, model: {type: mlp, hidden: 4}}
  scores: {type: evaluate, input: net}",
    );
    lab.write("a.csv", "u,v,y\n1,2,low\n2,1.5,low\n8,9,high\n9,7,high\n");
    lab.write("b.csv", "u,v,y\n1,1,high\n9,9,high\n");
    lab.run(&[]);
    let before = lab.read("results/e/scores.csv");
    lab.edit("b.csv", "1,1,high", "1,1,low");
    assert_eq!(ran(&lab.run(&[])), ["raw", "scores"]);
    assert_ne!(lab.read("results/e/scores.csv"), before);
}

#[test]
fn plan_names_the_changed_field_for_its_node_and_all_that_follow() {
    let lab = study();
    lab.call(&["plan", "e.yaml"]).exits(0).says("0 cached, 11 will run");
    assert!(!lab.path(".labsweep").exists());
    lab.run(&[]);
    lab.call(&["plan", "e.yaml"]).exits(0).says("Nothing is left to do");
    lab.edit("e.yaml", "length: 30", "length: 25");
    let plan = lab.call(&["plan", "e.yaml", "--json"]).exits(0).json();
    assert_eq!(
        (&plan["cached"], &plan["will_run"], &plan["may_run"]),
        (&3.into(), &1.into(), &7.into())
    );
    for node in ["segments", "parts", "mixed", "net", "scores", "results"] {
        assert!(plan["nodes"][node]["causes"].get("segments.length: 30 -> 25").is_some(), "{plan}");
    }
    assert!(plan["seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn results_do_not_depend_on_jobs_the_cache_or_the_order_of_axes() {
    let sweep = |axes: &str| {
        let lab = study();
        lab.edit("e.yaml", "sweep:\n  hidden: [3, 5]", &format!("repeats: 2\nsweep: {{{axes}}}"));
        lab.edit("e.yaml", "type: lstm,", "type: lstm, dropout: 0.2, bidirectional: $both,");
        lab.edit("e.yaml", "rows: [hidden]", "rows: [hidden, both]");
        lab
    };
    let (one, eight) = (
        sweep("hidden: [3, 130], both: [false, true]"),
        sweep("hidden: [3, 130], both: [false, true]"),
    );
    one.run(&["-j", "1"]);
    eight.run(&["-j", "2", "--set", "hidden=130", "--set", "both=true", "--set", "repeats=1"]);
    eight.run(&["-j", "8"]);
    assert_eq!(tables(&one, "results/study"), tables(&eight, "results/study"));
    assert_eq!(one.show("net"), eight.show("net"));
    let reordered = sweep("both: [false, true], hidden: [3, 130]");
    reordered.run(&[]);
    assert_eq!(tables(&one, "results/study")[1..], tables(&reordered, "results/study")[1..]);

    let predictions = one.show("net");
    let held_out = |hidden: &str, repeat: &str| {
        let at = |row: &&crate::lab::Row| {
            row["hidden"] == hidden && row["repeat"] == repeat && row["part"] == "test"
        };
        predictions.iter().filter(at).map(|row| row["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(held_out("3", "1"), held_out("130", "1"), "compared models share splits");
    assert_ne!(held_out("3", "1"), held_out("3", "2"), "repeats differ");
}
