//! Classical models and target transforms through the `train` node.

use crate::features::{mean, number};
use crate::lab::Lab;
use crate::study::ran;

/// Curves that grow with the logarithm of a dose, which is 0 in blanks.
fn doses(head: &str, train: &str) -> Lab {
    let lab = Lab::new(&format!(
        "{head}
nodes:
  raw: {{type: load, path: a.csv, as: series, layout: rows, target: dose, group: none}}
  parts: {{type: split, input: raw, parts: {{test: 0.25}}}}
  net: {{type: train, input: parts, {train}}}
  scores: {{type: evaluate, input: net}}"
    ));
    let titles: Vec<_> = (1..=12).map(|at| at.to_string()).collect();
    let mut text = format!("dose,{}\n", titles.join(","));
    for run in 0..80 {
        let value = |at: usize| {
            let wobble = (((run * 12 + at) as f64).powi(2)).sin();
            format!(",{}", (run % 4) as f64 * (at as f64).sin() + 0.05 * wobble)
        };
        text += ["0", "10 nM", "100 nM", "1 µM"][run % 4];
        text += &((0..12).map(value).collect::<String>() + "\n");
    }
    lab.write("a.csv", text);
    lab
}

#[test]
fn every_classical_model_learns_what_it_is_for() {
    let sweep = "sweep: {model: [MODELS, lda, naive-bayes]}".replace("MODELS", BOTH);
    let scores = doses(&sweep, "task: classification, model: $model").show("scores");
    assert_eq!(scores.len(), 9);
    for row in scores.iter().filter(|row| row["model"] != "pls") {
        assert_eq!(number(row, "accuracy"), 1.0, "{}", row["model"]);
    }
    let sweep = format!("sweep: {{model: [{BOTH}]}}");
    let lab = doses(&sweep, "task: regression, model: $model, transform: {type: log, floor: 1}");
    lab.edit("e.yaml", "input: net", "input: net, transformed: true");
    lab.show("scores").iter().for_each(|row| assert!(number(row, "r2") > 0.95, "{row:?}"));

    let lab = doses("", "task: regression, model: lda");
    lab.call(&["check", "e.yaml"]).exits(2).says("`lda` does no regression");
}

const BOTH: &str = "svm, forest, knn, linear, pls, tree, minirocket";

#[test]
fn a_networks_settings_neither_rerun_nor_describe_the_other_cases_of_its_node() {
    let lab = doses(
        "repeats: 2\nsweep: {model: {cases: {LSTM: {type: lstm, hidden: 3}, kNN: knn}}}",
        "task: classification, model: $model, epochs: 2, optimizer: adam",
    );
    assert_eq!(lab.run(&[])["nodes"]["net"]["ran"], 4);
    lab.edit("e.yaml", "epochs: 2, optimizer: adam", "epochs: 3, optimizer: sgdm, l2: 0.1");
    let net = &lab.run(&[])["nodes"]["net"];
    assert_eq!((&net["ran"], &net["cached"]), (&2.into(), &2.into()));
    lab.run(&["--set", "model=kNN", "--out", "alone"]);
    let methods = lab.read("alone/methods.md");
    assert!(methods.contains("nearest-neighbour models (k 5") && !methods.contains("epochs"));
}

#[test]
fn a_networks_settings_are_refused_where_there_is_no_network() {
    let lab = doses("", "task: classification, model: knn, epochs: 5, optimizer: sgdm");
    let ran = lab.call(&["check", "e.yaml"]).exits(2);
    ran.says("`epochs` is for networks, and would have no effect on `knn`").says("`optimizer` is");
}

#[test]
fn each_transform_is_undone_in_the_predictions() {
    // The baseline predicts the mean on the transformed scale, of 0, 10, 100 and 1,000 nM.
    let mean_of =
        |scale: fn(f64) -> f64| [0.0, 10.0, 100.0, 1000.0].map(scale).iter().sum::<f64>() / 4.0;
    for (transform, expected) in [
        ("{type: log, floor: 1}", 10f64.powf(1.5)),
        ("{type: log, floor: 0.1 µM}", 10f64.powf(2.25)),
        ("sqrt", mean_of(f64::sqrt).powi(2)),
        ("{type: asinh, scale: 5 nM}", 5.0 * mean_of(|it| (it / 5.0).asinh()).sinh()),
    ] {
        let lab = doses("", &format!("task: regression, model: baseline, transform: {transform}"));
        let found = mean(&lab.show("net"), "prediction");
        assert!((found / expected - 1.0).abs() < 1e-6, "{transform}: {found}");
    }
    let lab = doses("", "task: regression, model: baseline, transform: {type: logit, of: 2 µM}");
    lab.call(&["run", "e.yaml"]).exits(1).says("strictly between 0 and 2000");
    lab.edit("a.csv", "\n0,", "\n1 µM,");
    let odds = (10.0 / 1990.0 * 100.0 / 1900.0f64).powf(0.25);
    assert!((mean(&lab.show("net"), "prediction") - 2000.0 * odds / (1.0 + odds)).abs() < 1e-4);
}

#[test]
fn scores_are_in_the_original_unit_unless_the_transformed_scale_is_asked_for() {
    let lab = doses("", "task: regression, model: baseline, transform: {type: log, floor: 1}");
    let guess = 10f64.powf(1.5);
    let error = (guess + (guess - 10.0) + (100.0 - guess) + (1000.0 - guess)) / 4.0;
    assert!((mean(&lab.show("scores"), "mae") - error).abs() < 1e-9);
    lab.edit("e.yaml", "input: net", "input: net, transformed: true");
    assert_eq!(ran(&lab.run(&[])), ["scores"]);
    assert!((mean(&lab.show("scores"), "mae") - 1.0).abs() < 1e-9);
}

#[test]
fn a_logarithm_of_blanks_needs_a_floor_in_their_unit() {
    let lab = doses("", "task: regression, model: knn, transform: log");
    lab.call(&["run", "e.yaml"]).exits(1).says("a target is 0").says("floor: ...");
    lab.edit("e.yaml", "transform: log", "transform: {type: log, floor: 1 mV}");
    lab.call(&["run", "e.yaml"]).exits(1).says("the targets are in nM");
    lab.edit("e.yaml", "1 mV", "0");
    lab.call(&["check", "e.yaml"]).exits(2).says("`floor` must be above 0");
}
