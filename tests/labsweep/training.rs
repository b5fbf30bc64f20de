//! Models through the `train` node: that they learn, stop, continue and fail as they should.

use crate::lab::{Lab, real_data};
use crate::study::study;

/// Series of two channels and unequal lengths, whose level in the second gives their target.
fn levels(task: &str, model: &str) -> Lab {
    let lab = Lab::new(&format!(
        "nodes:
  raw: {{type: load, path: a.csv, as: series, layout: long, id: run, time: t, target: dose, group: none}}
  parts: {{type: split, input: raw, parts: {{validation: 0.2, test: 0.2}}}}
  scaled: {{type: normalize, input: parts, per: dataset}}
  net: {{type: train, input: scaled, task: {task}, model: {model}, optimizer: {{type: adam, learning_rate: 0.02}}, epochs: 40}}
  scores: {{type: evaluate, input: net, parts: test}}"
    ));
    let mut text = "run,t,a,b,dose\n".to_owned();
    for run in 0..90 {
        let dose = ["100 nM", "0.5 µM", ["1 µM", "1000 nM"][run % 2]][run % 3];
        for t in 0..if model.contains("mlp") { 6 } else { 4 + run % 5 } {
            let wobble = ((run * 31 + t * 17) as f64).sin();
            text += &format!("r{run},{t},{wobble},{},{dose}\n", (run % 3) as f64 + 0.1 * wobble);
        }
    }
    lab.write("a.csv", text);
    lab
}

fn score(lab: &Lab, metric: &str) -> f64 {
    lab.show("scores")[0][metric].parse().unwrap()
}

#[test]
fn every_model_learns_classes_and_quantities() {
    for model in [
        "{type: lstm, hidden: 9, bidirectional: true}",
        "{type: gru, hidden: 9, layers: 2, dropout: 0.1}",
        "{type: rnn, hidden: 9}",
        "{type: mlp, hidden: [20, 10]}",
    ] {
        assert_eq!(score(&levels("classification", model), "accuracy"), 1.0, "{model}");
        let lab = levels("regression", model);
        assert!(
            score(&lab, "r2") > 0.95 && (0.1..70.0).contains(&score(&lab, "mae")),
            "{model}, in nM"
        );
    }
}

#[test]
fn early_stopping_ends_a_training_that_would_run_for_hours() {
    let lab = levels("classification", "{type: gru, hidden: 50}");
    lab.edit(
        "e.yaml",
        "epochs: 40",
        "epochs: 1000000, early_stopping: {patience: 2, min_delta: 0.01}",
    );
    assert_eq!(score(&lab, "accuracy"), 1.0);
}

#[test]
fn class_weights_set_the_odds_of_samples_that_look_alike() {
    for (weights, odds) in [("null", 0.25), ("balanced", 0.5), ("{1000 nM: 9}", 0.75)] {
        let lab = Lab::new(&format!(
            "nodes:
  raw: {{type: load, path: a.csv, target: y}}
  net: {{type: train, input: raw, task: classification, model: mlp, epochs: 300, class_weights: {weights}}}"
        ));
        lab.write("a.csv", "x,y\n1,Blank\n1,Blank\n1,Blank\n1,1 µM\n");
        let found: f64 = lab.show("net")[0]["p(1 µM)"].parse().unwrap();
        assert!((found - odds).abs() < 0.01, "{weights}: {found}");
    }
}

#[test]
fn raising_epochs_continues_to_the_same_weights() {
    let (continued, unbroken) = (study(), study());
    continued.run(&[]);
    let checkpoints = || {
        let paths = crate::study::files(continued.path(".labsweep/v1/checkpoints"));
        paths
            .iter()
            .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(checkpoints(), ["2-0", "2-0"]);
    [&continued, &unbroken].iter().for_each(|lab| lab.edit("e.yaml", "epochs: 2", "epochs: 5"));
    assert_eq!(continued.show("net"), unbroken.show("net"));
    assert_eq!(
        checkpoints(),
        ["5-0", "5-0"],
        "a checkpoint is replaced only by one that grew from it"
    );
}

#[test]
fn points_that_diverge_are_reported_and_the_rest_finish() {
    let lab = levels("regression", "{type: mlp, hidden: [8, 8]}");
    lab.edit("e.yaml", "{type: adam, learning_rate: 0.02}", "{type: sgdm, learning_rate: $rate}");
    let rates = "[0.001, 0.002, 1e6, 0.003, 0.004, 1e7, 0.005, 0.006, 0.007, 1e8]";
    lab.write(
        "e.yaml",
        format!(
            "sweep: {{rate: {rates}}}\n{}\n  results: {{type: table, input: scores}}",
            lab.read("e.yaml")
        ),
    );
    let ran = lab
        .call(&["run", "e.yaml", "--json"])
        .exits(1)
        .says("net [rate=1e7]: the training diverged");
    assert_eq!(ran.json()["nodes"]["net"], serde_json::json!({"ran": 7, "cached": 0, "failed": 3}));
    assert_eq!(lab.csv("results/e/scores.csv").len(), 7);
    assert!(lab.read("results/e/results.md").contains("failed"));
    assert!(lab.read("results/e/manifest.json").contains("diverged"));
}

#[test]
fn a_cell_with_a_diverged_fold_says_so_and_is_never_best() {
    let lab = Lab::new(
        "sweep: {model: {cases: {linear: {type: mlp, hidden: 4, activation: linear}, tanh: {type: mlp, hidden: 4, activation: tanh}}}}
nodes:
  raw: {type: load, path: a.csv, target: y, group: none}
  parts: {type: split, input: raw, folds: 5}
  net: {type: train, input: parts, task: regression, model: $model, optimizer: sgdm}
  scores: {type: evaluate, input: net, metrics: mae}
  results: {type: table, input: scores}",
    );
    // Only the fold that holds the wild row out has a training that stays finite.
    let rows: String = (0..19).map(|at| format!("{},{at}\n", f64::from(at) / 10.0)).collect();
    lab.write("a.csv", format!("x,y\n{rows}1e6,3\n"));
    lab.call(&["run", "e.yaml"]).exits(1).says("1 of 5");
    let table = lab.read("results/e/results.md");
    assert!(!table.lines().find(|line| line.contains("1 of 5")).unwrap().contains("**"), "{table}");
}

fn kinetics(sweep: &str, nodes: &str) -> Lab {
    let lab = Lab::new(&format!(
        "{sweep}
nodes:
  raw: {{type: load, path: curves.csv, as: series, layout: rows, target: Concentration, group: none}}
  scaled: {{type: normalize, input: parts, per: dataset}}
  scores: {{type: evaluate, input: net, metrics: accuracy}}
{nodes}"
    ));
    lab.write(
        "curves.csv",
        std::fs::read(real_data("bsa-kinetics/ExperimentalTrainingSet.csv")).unwrap(),
    );
    lab
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn a_sweep_on_real_kinetics_ends_in_a_table() {
    let lab = kinetics(
        "sweep:
  bidirectional: {cases: {ULSTM: false, BLSTM: true}}
  optimizer: [adam, rmsprop, sgdm]
  hidden: [20, 50]
  per_class: [0, 40]",
        "  parts: {type: split, input: raw, parts: {test: 0.2}}
  mixed: {type: augment, input: scaled, method: mixup, per_class: $per_class}
  net:
    type: train
    input: mixed
    task: classification
    model: {type: lstm, hidden: $hidden, bidirectional: $bidirectional}
    optimizer: {type: $optimizer, learning_rate: 0.005}
    epochs: 5
    batch_size: 20
  results: {type: table, input: scores, rows: [per_class, hidden], columns: [optimizer, bidirectional]}",
    );
    lab.call(&["run", "e.yaml"]).exits(0).says("BLSTM").says("rmsprop");
    let scores = lab.csv("results/e/scores.csv");
    assert_eq!(scores.len(), 24);
    assert!(
        scores.iter().any(|row| row["accuracy"].parse::<f64>().unwrap() > 0.25),
        "chance is 1 in 13"
    );
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn a_bilstm_on_real_kinetics_scores_as_pytorch_does() {
    let lab = kinetics(
        "repeats: 2",
        "  parts: {type: split, input: raw, folds: 5}
  net:
    type: train
    input: scaled
    task: classification
    model: {type: lstm, hidden: 50, bidirectional: true}
    optimizer: {type: adam, learning_rate: 0.005}
    epochs: 30
    batch_size: 20",
    );
    let scores: Vec<f64> =
        lab.show("scores").iter().map(|row| row["accuracy"].parse().unwrap()).collect();
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    // PyTorch's 5-fold accuracy is 0.374, and the SD of such a mean over seeds about 0.02.
    assert!(mean > 0.374 - 0.04, "{mean}");
}
