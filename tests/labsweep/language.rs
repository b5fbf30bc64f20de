//! Sweeps.

use serde_json::json;

use crate::lab::Lab;

/// An experiment on noise, with `sweep` at the top and `more` among the keys of its `train` node.
fn sweep(sweep: &str, more: &str) -> Lab {
    Lab::new(&format!(
        "{sweep}
nodes:
  raw: {{type: simulate, signal: {{type: noise, samples: 12, length: 6}}}}
  parts: {{type: split, input: raw, parts: {{test: 0.3}}}}
  net: {{type: train, input: parts, task: classification, epochs: 1, {more}}}
  scores: {{type: evaluate, input: net}}"
    ))
}

/// The labels of these axes in each row of the scores.
fn points(lab: &Lab, axes: &[&str]) -> Vec<String> {
    let labels =
        |row: &crate::lab::Row| axes.iter().map(|&axis| row[axis].clone()).collect::<Vec<_>>();
    lab.show("scores").iter().map(|row| labels(row).join(" ")).collect()
}

#[test]
fn ranges_step_and_multiply_without_binary_noise() {
    let lab = sweep(
        "sweep: {drop: {from: 0.1, to: 0.3, step: 0.1}, l2: {from: 1e-3, to: 0.01, factor: 10}}",
        "model: {type: gru, hidden: 2, dropout: $drop}, l2: $l2",
    );
    let all = ["0.1 0.001", "0.1 0.01", "0.2 0.001", "0.2 0.01", "0.3 0.001", "0.3 0.01"];
    assert_eq!(points(&lab, &["drop", "l2"]), all);
}

#[test]
fn a_case_is_multiplied_only_by_the_axes_that_it_uses() {
    let lab = sweep(
        "sweep:
  model: {cases: {LSTM: {type: lstm, hidden: $hidden}, MLP: mlp}}
  hidden: [2, 3, 4]
exclude: [{model: LSTM, hidden: 3}]",
        "model: $model",
    );
    let counts = lab.run(&[]);
    assert_eq!(
        (&counts["nodes"]["parts"]["ran"], &counts["nodes"]["net"]["ran"]),
        (&1.into(), &3.into())
    );
    assert_eq!(points(&lab, &["model", "hidden"]), ["LSTM 2", "LSTM 4", "MLP "]);
}

#[test]
fn fields_of_one_axis_are_paired() {
    let lab = sweep(
        "sweep: {size: {cases: {small: {units: [2], batch: 4}, large: {units: [5, 3], batch: 8}}}}",
        "model: {type: mlp, hidden: $size.units}, batch_size: $size.batch",
    );
    assert_eq!(points(&lab, &["size"]), ["small", "large"]);
}

#[test]
fn an_axis_can_choose_between_branches_and_set_cuts_one_off() {
    let lab = sweep("sweep: {features: [raw, scaled]}", "model: mlp");
    lab.edit("e.yaml", "  parts: {type: split, input: raw", "  scaled: {type: normalize, input: raw, per: sample}\n  parts: {type: split, input: $features");
    assert_eq!(lab.run(&["--set", "features=raw"])["nodes"]["scaled"]["ran"], 0);
    assert_eq!(lab.run(&[])["nodes"]["net"], json!({"ran": 1, "cached": 1, "failed": 0}));
}

#[test]
fn each_split_has_a_fold_axis_of_its_own() {
    let lab = sweep("repeats: 2", "model: mlp, early_stopping: {patience: 1}");
    let nested = "outer: {type: split, input: raw, folds: 3}\n  parts: {type: split, input: outer, folds: 2, into: validation}";
    lab.edit("e.yaml", "parts: {type: split, input: raw, parts: {test: 0.3}}", nested);
    assert_eq!(lab.run(&[])["nodes"]["net"]["ran"], 2 * 3 * 2);
    let scores = lab.csv("results/e/scores.csv");
    assert_eq!(scores.len(), 2 * 3 * 2 * 2);
    assert!(
        scores
            .iter()
            .all(|row| row["n"] == "4" && row["n_train"] == "4" && row.contains_key("fold_2"))
    );
    let at = lab.call(&[
        "show", "e.yaml", "scores", "--at", "fold=3", "--at", "repeat=2", "--format", "csv",
    ]);
    assert_eq!(at.exits(0).out.lines().count(), 1 + 2 * 2);
}

#[test]
fn labels_that_look_like_other_things_stay_as_typed() {
    let lab = Lab::new(
        "nodes:
  raw: {type: simulate, signal: {type: noise, samples: 1, length: 4}}
  cut:
    type: segment
    input: raw
    steps: [{start: 0, label: NO}, {start: 1, label: y}, {start: 2, label: 012}, {start: 3, label: 1E3}]",
    );
    let labels: Vec<_> = lab.show("cut").iter().map(|row| row["target"].clone()).collect();
    assert_eq!(labels, ["NO", "y", "012", "1E3"]);
}

#[test]
fn names_go_inside_text_and_paths() {
    let lab = Lab::new(
        "params: {folder: in}\nsweep: {site: [a, b]}\nnodes: {raw: {type: load, path: '${folder}/${site}.csv'}}",
    );
    lab.write("in/a.csv", "x,y\n1,2\n");
    lab.write("in/b.csv", "x,y\n3,4\n");
    let rows: Vec<_> =
        lab.show("raw").iter().map(|row| format!("{} {}", row["site"], row["x"])).collect();
    assert_eq!(rows, ["a 1", "b 3"]);
}
