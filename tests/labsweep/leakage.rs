//! The leakage rules of docs/leakage.md.

use std::collections::{HashMap, HashSet};

use crate::lab::{Lab, Row};
use crate::study::study;

fn mean(rows: &[Row], column: &str) -> f64 {
    rows.iter().map(|row| row[column].parse::<f64>().unwrap()).sum::<f64>() / rows.len() as f64
}

/// Twelve recordings of pure noise, cut into six arbitrary classes, mixed and then split.
fn noise() -> Lab {
    use rand::{RngExt, SeedableRng};
    let lab = Lab::new(
        "repeats: 8
nodes:
  raw: {type: load, path: data/*.csv, as: series, layout: files, time: t}
  clean: {type: outlier-filter, input: raw}
  cut: {type: segment, input: clean, steps: data/steps.csv}
  mixed: {type: augment, input: cut, method: mixup, per_class: 100}
  parts: {type: split, input: mixed, parts: {train: 0.7, test: 0.3}}
  net: {type: train, input: parts, task: classification, model: mlp, optimizer: {type: adam, learning_rate: 0.01}}
  scores: {type: evaluate, input: net, metrics: accuracy}
  results: {type: table, input: scores, formats: [md, csv, tex]}",
    );
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for file in 0..12 {
        let rows: String =
            (0..240).map(|t| format!("{t},{}\n", random.random_range(-2.0..2.0))).collect();
        lab.write(&format!("data/r{file}.csv"), format!("t,current\n{rows}"));
    }
    let steps: String = (0..6).map(|class| format!("{},class {class}\n", class * 40)).collect();
    lab.write("data/steps.csv", format!("start,label\n{steps}"));
    lab
}

#[test]
fn mixing_and_then_splitting_pure_noise_scores_at_chance() {
    let lab = noise();
    lab.call(&["run", "e.yaml"]).exits(0).says("with a held-out parent");
    let scores = lab.csv("results/e/scores.csv");
    assert!((0.07..0.27).contains(&mean(&scores, "accuracy")), "{scores:?}");
    assert!(scores.iter().all(|row| row["leakage"] == "false" && row["n"] == "24"));
    assert!(mean(&scores, "n_train") > 200.0, "the mixtures of training parents stay");
    assert!(!lab.read("results/e/results.md").to_lowercase().contains("leak"));
}

#[test]
fn the_same_with_leakage_allowed_scores_far_above_chance_and_is_marked() {
    let lab = noise();
    lab.edit("e.yaml", "type: split", "type: split, allow_leakage: true");
    assert!(lab.call(&["run", "e.yaml"]).exits(0).out.to_lowercase().contains("leak"));
    let scores = lab.csv("results/e/scores.csv");
    assert!(mean(&scores, "accuracy") > 0.8 && scores.iter().all(|row| row["leakage"] == "true"));
    for format in ["md", "csv", "tex"] {
        assert!(lab.read(&format!("results/e/results.{format}")).to_lowercase().contains("leak"));
    }
}

const SUPPLIED: &str = "nodes:
  raw: {type: load, path: {train: a.csv, test: b.csv}, as: series, layout: rows, target: y, group: sensor}
  scaled: {type: normalize, input: raw, per: dataset}
  net: {type: train, input: scaled, task: classification, model: {type: rnn, hidden: 2}, epochs: 1}
  scores: {type: evaluate, input: net}";

fn supplied(test: &str) -> Lab {
    let lab = Lab::new(SUPPLIED);
    lab.write("a.csv", "sensor,y,p1,p2\nS1,low,1,1\nS1,high,3,3\nS2,low,1,3\nS2,high,3,1\n");
    lab.write("b.csv", format!("sensor,y,p1,p2\n{test}\n"));
    lab
}

fn leaks(lab: &Lab) -> bool {
    lab.show("scores")[0]["leakage"].parse().unwrap()
}

#[test]
fn a_scale_is_fitted_on_train_alone_unless_it_may_leak() {
    let lab = supplied("S3,low,102,-8");
    let values: Vec<_> = lab.show("scaled").iter().map(|row| row["value"].clone()).collect();
    assert_eq!(values, ["-1", "-1", "1", "1", "-1", "1", "1", "-1", "100", "-10"]);
    assert!(!leaks(&lab));
    lab.edit("e.yaml", "per: dataset", "per: dataset, allow_leakage: true");
    assert!(leaks(&lab) && lab.show("scaled")[0]["value"] != "-1");
}

#[test]
fn a_shared_group_is_refused() {
    let lab = supplied("S2,low,5,6");
    lab.call(&["run", "e.yaml"]).exits(1).says("`test` overlaps").says("are of one group");
    lab.edit("e.yaml", "type: evaluate", "type: evaluate, allow_leakage: true");
    assert!(leaks(&lab));
}

#[test]
fn identical_series_in_supplied_parts_mark_the_score_and_equal_rows_do_not() {
    let lab = supplied("S3,low,1,3");
    assert!(leaks(&lab));
    lab.edit("e.yaml", "as: series, layout: rows", "as: table");
    lab.edit("e.yaml", "type: rnn", "type: mlp");
    assert!(!leaks(&lab));
}

#[test]
fn a_split_needs_groups_stated_and_keeps_them_and_identical_series_whole() {
    let lab = Lab::new(
        "repeats: 10
nodes:
  raw: {type: load, path: a.csv, as: series, layout: rows, target: y}
  parts: {type: split, input: raw, parts: {test: 0.5}}",
    );
    let rows: String =
        (0..24).map(|at| format!("S{},{},{},7\n", at / 2, at % 2, at % 23)).collect();
    lab.write("a.csv", format!("sensor,y,p1,p2\n{rows}"));
    lab.call(&["run", "e.yaml"]).exits(1).says("`group: none`");
    lab.edit("e.yaml", "target: y", "target: y, group: sensor");
    let mut parts: HashMap<_, HashSet<_>> = HashMap::new();
    for row in lab.show("parts") {
        let unit = row["sensor"].replace("S11", "S0");
        parts.entry((row["repeat"].clone(), unit)).or_default().insert(row["part"].clone());
    }
    assert!(parts.len() == 10 * 11 && parts.values().all(|parts| parts.len() == 1));

    lab.edit("e.yaml", "parts: {test: 0.5}", "where: {sensor: [S3, S4]}");
    assert!(
        lab.show("parts")
            .iter()
            .all(|row| (row["part"] == "test") == ["S3", "S4"].contains(&&*row["sensor"]))
    );
    lab.edit("e.yaml", "[S3, S4]", "S0");
    lab.call(&["run", "e.yaml"]).exits(1).says("hold out whole groups");
}

#[test]
fn a_split_in_time_is_refused_if_the_whole_recording_was_normalised() {
    let lab = study();
    lab.edit("e.yaml", "length: 30", "length: 30, stride: 10");
    lab.edit("e.yaml", "type: split", "type: split, time: true");
    lab.call(&["run", "e.yaml"]).exits(1).says("was made from values as late as");
    lab.edit("e.yaml", "per: sample", "per: sample, baseline: {to: 300}");
    lab.call(&["run", "e.yaml"]).exits(0).says("windows that reach into a later part");
    assert!(!leaks(&lab));
}

#[test]
fn after_a_split_outliers_leave_train_and_are_only_flagged_elsewhere() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: {train: a.csv, test: b.csv}, target: y}
  clean: {type: outlier-filter, input: raw, per_class: true}",
    );
    let rows: String =
        (0..40).map(|at| format!("{},{}\n", at % 2 * 1000 + at % 7, ["a", "b"][at % 2])).collect();
    lab.write("a.csv", format!("x,y\n{rows}1001,a\n"));
    lab.write("b.csv", "x,y\n1001,a\n500,b\n");
    let rows = lab.show("clean");
    assert_eq!(rows.iter().filter(|row| row["part"] == "train").count(), 40);
    let flags: Vec<_> = rows
        .iter()
        .filter(|row| row["part"] == "test")
        .map(|row| !row["flag"].is_empty())
        .collect();
    assert_eq!(flags, [false, true], "a held-out sample's label is not looked at");
}

#[test]
fn augmentation_draws_on_train_only_and_zero_adds_nothing() {
    let lab = supplied("S3,low,1000,1000\nS3,high,1000,1000");
    lab.edit(
        "e.yaml",
        "type: normalize, input: raw, per: dataset",
        "type: augment, input: raw, method: mixup, per_class: 9",
    );
    let rows = lab.show("scaled");
    let train: Vec<_> = rows.iter().filter(|row| row["part"] == "train").collect();
    assert_eq!((train.len(), rows.len()), (2 * 9 * 2, 2 * 9 * 2 + 4));
    assert!(
        train.iter().all(|row| (1.0..=3.0 + 1e-12).contains(&row["value"].parse::<f64>().unwrap()))
    );
    lab.edit("e.yaml", "per_class: 9", "per_class: 0");
    assert_eq!(lab.show("scaled"), lab.show("raw"));
}
