//! The spectra and impedance examples, and their methods on real data.

use crate::features::{mean, number};
use crate::lab::{Lab, Row, real_data};

pub fn those(rows: &[Row], column: &str, value: &str) -> Vec<Row> {
    rows.iter().filter(|row| row[column] == value).cloned().collect()
}

#[test]
fn the_quick_examples_end_in_tables() {
    let lab = Lab::example("spectra", "quick.yaml");
    lab.call(&["run", "e.yaml"]).exits(0).says("Specificity").says("Simulated data");
    let scores = those(&lab.csv("results/spectra-quick/scores.csv"), "reading", "Features");
    assert!(mean(&scores, "sensitivity") > 0.75 && mean(&scores, "specificity") > 0.9);

    let lab = Lab::example("impedance", "quick.yaml");
    lab.call(&["run", "e.yaml", "--set", "epochs=5", "--out", "out"]).exits(0).says("Hybrid");
    assert!(mean(&lab.csv("out/decades.csv"), "r2") > 0.6);
    assert!(lab.read("out/methods.md").contains("folds that kept groups whole"));
}

#[test]
fn the_spectra_study_has_83_features_and_fails_on_its_control_set() {
    let lab = Lab::example("spectra", "paper.yaml");
    lab.edit("e.yaml", "points: 2048", "points: 256");
    lab.edit("e.yaml", "reach: 6", "reach: 1");
    lab.run(&["--set", "formats=md", "--out", "out"]);
    let (features, described) =
        (lab.show("features"), ["id", "part", "target", "chip", "stage", "source"]);
    assert_eq!((features.len(), features[0].len() - described.len()), (594 + 768, 83));
    let scores = lab.csv("out/scores.csv");
    assert!(scores.iter().all(|row| row["leakage"] == "false"));
    let scores = those(&those(&scores, "reading", "Difference"), "model", "SVM (scaled gamma)");
    assert!(mean(&those(&scores, "part", "test"), "sensitivity") > 0.7);
    assert!(mean(&those(&scores, "part", "control"), "sensitivity") < 0.2);
    assert!(lab.read("out/clusters.svg").contains("Control, Features"));
}

#[test]
fn the_impedance_study_trains_ten_architectures_and_a_hybrid_of_15_features() {
    let lab = Lab::example("impedance", "paper.yaml");
    lab.edit("e.yaml", "beads: 13138", "beads: 140");
    lab.run(&["--set", "epochs=2", "--set", "screening_epochs=2", "--out", "out"]);
    assert_eq!(["classes", "decades"].map(|it| lab.csv(&format!("out/{it}.csv")).len()), [20, 20]);
    let described = ["id", "part", "target", "bead"];
    assert_eq!(lab.show("stacked")[0].len() - described.len(), 15);
    assert!(lab.read("out/levels.svg").contains(" of means"));
}

/// The scores of an experiment in which `DATA` is the folder of real data.
fn scores_of(experiment: &str) -> Vec<Row> {
    let folder = real_data("").canonicalize().unwrap();
    let lab = Lab::new(&experiment.replace("DATA", folder.to_str().unwrap()));
    lab.call(&["run", "e.yaml"]).exits(0);
    lab.csv("results/e/scores.csv")
}

/// Asserts that each model's mean accuracy is at most `slack` below its reference.
#[track_caller]
fn reaches(scores: &[Row], references: &[(&str, f64, f64)]) {
    for (model, reference, slack) in references {
        let found = mean(&those(scores, "model", model), "accuracy");
        println!("{model}: {found:.4} against {reference}");
        assert!(found >= reference - slack - 1e-4, "{model}: {found} against {reference}");
    }
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn ecg200_and_coffee_score_as_in_scikit_learn_and_aeon() {
    for (files, [knn, svm, rocket]) in
        [("ecg200/ECG200", [0.88, 0.86, 0.91]), ("coffee/Coffee", [1.0, 0.9286, 1.0])]
    {
        let scores = scores_of(&format!(
            "repeats: 5
sweep: {{model: {{cases: {{1-NN: {{type: knn, k: 1}}, SVM: svm, MiniRocket: minirocket}}}}}}
nodes:
  raw:
    type: load
    path: {{train: DATA/{files}_TRAIN.tsv, test: DATA/{files}_TEST.tsv}}
    layout: rows
    header: false
    target: 1
  net: {{type: train, input: raw, task: classification, model: $model}}
  scores: {{type: evaluate, input: net, metrics: accuracy}}"
        ));
        reaches(&scores, &[("1-NN", knn, 0.0), ("SVM", svm, 0.0), ("MiniRocket", rocket, 0.01)]);
    }
}

/// Each reference is of one shuffle into five folds, and such a score has an SD of about 0.015.
fn cross_validated(load: &str, cases: &str) -> Vec<Row> {
    scores_of(&format!(
        "repeats: 3
sweep:
  model:
    cases: {{SVM: {{input: scaled, model: svm}}, Forest: {{input: parts, model: forest}}, {cases}}}
nodes:
  raw: {{type: load, layout: rows, group: none, {load}}}
  parts: {{type: split, input: raw, folds: 5}}
  scaled: {{type: normalize, input: parts, per: feature}}
  net: {{type: train, input: $model.input, task: classification, model: $model.model}}
  scores: {{type: evaluate, input: net, metrics: accuracy}}"
    ))
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn covid_raman_scores_as_in_scikit_learn() {
    let scores = cross_validated("path: DATA/covid-raman/raw_spectra.mat, target: Y", "");
    reaches(&scores, &[("SVM", 0.841, 0.025), ("Forest", 0.830, 0.025)]);
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn bsa_kinetics_scores_as_in_scikit_learn_and_aeon() {
    let scores = cross_validated(
        "path: DATA/bsa-kinetics/ExperimentalTrainingSet.csv, target: Concentration",
        "1-NN: {input: parts, model: {type: knn, k: 1}}, MiniRocket: {input: parts, model: minirocket}",
    );
    let references = [("MiniRocket", 0.853), ("Forest", 0.563), ("1-NN", 0.514), ("SVM", 0.452)];
    reaches(&scores, &references.map(|(model, reference)| (model, reference, 0.025)));
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn pls_finds_the_fat_in_tecator() {
    let scores = scores_of(
        "nodes:
  raw: {type: load, path: DATA/tecator/TecatorX.mat, layout: rows, join: DATA/tecator/TecatorY.mat, target: TecatorY, group: none}
  parts: {type: split, input: raw, folds: 5}
  net: {type: train, input: parts, task: regression, model: {type: pls, components: 12}}
  scores: {type: evaluate, input: net, pool: true}",
    );
    println!("{scores:?}");
    assert!(number(&scores[0], "r2") > 0.95 && number(&scores[0], "rmse") < 3.0);
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn the_hybrid_runs_on_h5n1_impedance_with_each_sensor_held_out() {
    let scores = scores_of(
        "sweep: {regressor: [scaled, stacked]}
nodes:
  raw: {type: load, path: DATA/h5n1-impedance/h5n1_eis_long.csv, as: table, target: copies_per_ml, group: sensor}
  parts: {type: split, input: raw, folds: 3}
  logs: {type: derive, input: parts, columns: {Frequency: log10(Frequency), Z: log10(Z)}, drop: [ZRe, ZIm]}
  scaled: {type: normalize, input: logs, per: feature}
  classifier: {type: train, input: scaled, task: classification, model: {type: mlp, hidden: [100, 80, 60, 50, 20, 10]}, epochs: 100}
  stacked: {type: stack, input: classifier}
  net:
    type: train
    input: $regressor
    task: regression
    transform: {type: log, floor: 0.2}
    model: {type: mlp, hidden: [80, 60, 40, 30, 20]}
    epochs: 100
  scores: {type: evaluate, input: net, transformed: true, metrics: [rmse, r2]}",
    );
    scores.iter().for_each(|row| println!("{row:?}"));
    assert_eq!(scores.len(), 6);
    for row in scores {
        assert_eq!([&row["n"], &row["n_train"], &row["leakage"]], ["357", "714", "false"]);
        assert!(number(&row, "rmse").is_finite());
    }
}
