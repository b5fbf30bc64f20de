//! `select`, and its searches.

use std::collections::HashSet;
use std::process::Stdio;

use serde_json::Value;

use crate::lab::{Lab, Row};
use crate::study::files;

pub fn nested() -> Lab {
    let lab = Lab::new(include_str!("fixtures/nested.yaml"));
    lab.write("nested.csv", include_str!("fixtures/nested.csv"));
    lab
}

/// A search for a small network on the same table, in two outer folds.
pub fn searching(search: &str) -> Lab {
    let lab = nested();
    let sweep =
        "hidden: {from: 2, to: 40, integer: true}\n  rate: {from: 1e-4, to: 0.1, scale: log}";
    lab.edit("e.yaml", "k: [1, 3, 5, 9, 15, 25]", sweep);
    let network =
        "mlp, hidden: $hidden}, optimizer: {type: adam, learning_rate: $rate}, epochs: 27";
    lab.edit("e.yaml", "knn, k: $k}", network);
    lab.edit("e.yaml", "over: k", &format!("over: [hidden, rate], search: {search}"));
    lab.edit("e.yaml", "folds: 5", "folds: 2");
    lab.edit("e.yaml", "folds: 3,", "folds: 2,");
    lab
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn results(lab: &Lab) -> Vec<Vec<u8>> {
    files(lab.path("results/e")).iter().map(|path| std::fs::read(path).unwrap()).collect()
}

#[test]
fn nested_cross_validation_matches_scikit_learn() {
    let lab = nested();
    lab.run(&[]);
    let expected: Vec<Value> = serde_json::from_str(include_str!("fixtures/nested.json")).unwrap();
    let (trials, table) = (lab.csv("results/e/best.csv"), lab.csv("results/e/results.csv"));
    assert_eq!((trials.len(), table.len()), (30, 5));
    let is_near = |ours: f64, theirs: &Value| (ours - theirs.as_f64().unwrap()).abs() < 1e-12;
    for ((trials, row), fold) in trials.chunks(6).zip(&table).zip(&expected) {
        let scores = trials.iter().map(|it| number(it, "validation_accuracy"));
        assert!(scores.zip(fold["validation"].as_array().unwrap()).all(|(a, b)| is_near(a, b)));
        let winner = trials.iter().find(|it| it["winner"] == "true").unwrap();
        assert!(
            is_near(number(winner, "k"), &fold["k"])
                && is_near(number(row, "Accuracy"), &fold["test"])
        );
    }
}

#[test]
fn the_best_of_200_models_on_noise_tests_at_chance() {
    let lab = Lab::new(
        "repeats: 12
sweep: {start: {from: 1, to: 200}}
nodes:
  raw: {type: simulate, signal: {type: noise, samples: 120, length: 6, classes: 2}}
  parts: {type: split, input: raw, parts: {train: 0.3, validation: 0.2, test: 0.5}}
  net: {type: train, input: parts, task: classification, model: {type: mlp, hidden: 4}, epochs: 1, seed: $start}
  scores: {type: evaluate, input: net, metrics: accuracy}
  best: {type: select, input: scores, over: start}
  results: {type: table, input: best, kind: scores}",
    );
    lab.call(&["run", "e.yaml"]).exits(0).says("on validation among 200 settings of start");
    let trials = lab.csv("results/e/best.csv");
    let won = trials.iter().filter(|it| it["winner"] == "true");
    let flattered = won.map(|it| number(it, "validation_accuracy")).sum::<f64>() / 12.0;
    // The mean of 720 coin tosses has an SD of 0.019.
    let honest = number(&lab.csv("results/e/results.csv")[0], "Accuracy");
    assert!(flattered > 0.68 && (honest - 0.5).abs() < 0.06, "{flattered} and {honest}");
}

#[test]
fn a_search_is_the_same_for_any_jobs_and_a_larger_budget_repeats_no_trial() {
    for search in [
        "{type: random, trials: 13}",
        "{type: tpe, trials: 13}",
        "{type: tpe, batch: 2, trials: 13}",
    ] {
        let (lab, other) = (searching(search), searching(search));
        assert_eq!(lab.run(&["-j", "1"])["nodes"]["net"]["ran"], 2 * (13 * 2 + 1));
        other.run(&["-j", "5"]);
        assert!(results(&lab) == results(&other), "{search}");
        assert_eq!(lab.run(&[])["ran"], 0);

        let before = lab.csv("results/e/best.csv");
        lab.edit("e.yaml", "trials: 13", "trials: 17");
        let trained = lab.run(&[])["nodes"]["net"]["ran"].as_u64().unwrap();
        assert!((2 * 4 * 2..=2 * (4 * 2 + 1)).contains(&trained), "{search}: {trained}");
        let after = lab.csv("results/e/best.csv");
        let point = |row: &Row| ["fold", "trial", "hidden", "rate"].map(|it| row[it].clone());
        let points: HashSet<_> = after.iter().map(point).collect();
        assert!(points.len() == 34 && before.iter().all(|row| points.contains(&point(row))));
        let within =
            |row: &Row| (1e-4..=0.1).contains(&number(row, "rate")) && row["rate"].len() < 11;
        assert!(
            after
                .iter()
                .all(|row| within(row) && (2..=40).contains(&row["hidden"].parse().unwrap()))
        );
    }
}

#[test]
fn a_killed_search_resumes_to_the_same_winner() {
    for search in ["{type: tpe, trials: 16}", "{type: halving, trials: 16}"] {
        let (lab, unbroken) = (searching(search), searching(search));
        unbroken.run(&[]);
        let records = |lab: &Lab| files(lab.path(".labsweep/v1/records")).len();
        for quarter in 1..4 {
            let mut run = lab.command(&["run", "e.yaml"]);
            let mut child = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            while records(&lab) < records(&unbroken) * quarter / 4
                && child.try_wait().unwrap().is_none()
            {}
            child.kill().unwrap();
            child.wait().unwrap();
        }
        lab.run(&[]);
        assert!(results(&lab) == results(&unbroken), "{search}");
    }
}

#[test]
fn halving_promotes_the_best_third_and_ends_as_a_full_training_does() {
    let (lab, grid) = (searching("halving"), searching("grid"));
    for lab in [&lab, &grid] {
        lab.edit("e.yaml", "{from: 2, to: 40, integer: true}", "{from: 2, to: 18, step: 2}");
        lab.edit("e.yaml", "{from: 1e-4, to: 0.1, scale: log}", "[0.0001, 0.003, 0.03]");
        lab.run(&[]);
    }
    let mut trials = lab.csv("results/e/best.csv");
    trials.retain(|row| row["fold"] == "1");
    let rungs: Vec<_> =
        trials.chunk_by(|a, b| a["epochs_divided_by"] == b["epochs_divided_by"]).collect();
    let sizes: Vec<_> = rungs.iter().map(|it| (it.len(), &*it[0]["epochs_divided_by"])).collect();
    assert_eq!(sizes, [(27, "27"), (9, "9"), (3, "3"), (1, "1")]);
    let is_same = |a: &Row, b: &Row| ["fold", "hidden", "rate"].iter().all(|it| a[*it] == b[*it]);
    let score = |row: &Row| number(row, "validation_accuracy");
    for pair in rungs.windows(2) {
        let (on, out): (Vec<_>, Vec<_>) =
            pair[0].iter().partition(|a| pair[1].iter().any(|b| is_same(a, b)));
        assert!(on.iter().all(|on| out.iter().all(|out| score(on) >= score(out) - 1e-9)));
    }
    let whole = grid.csv("results/e/best.csv");
    assert_eq!(
        score(whole.iter().find(|it| is_same(it, &rungs[3][0])).unwrap()),
        score(&rungs[3][0])
    );
}

#[test]
fn a_search_spends_no_trial_on_unused_axes_or_excluded_points() {
    let lab = nested();
    let cases = "model: {cases: {Mean: baseline, kNN: {type: knn, k: $k}}}\n  k: [1, 3, 5, 9]\nexclude: {k: 5}";
    lab.edit("e.yaml", "k: [1, 3, 5, 9, 15, 25]", cases);
    lab.edit("e.yaml", "model: {type: knn, k: $k}}\n  scores", "model: $model}\n  scores");
    lab.edit("e.yaml", "over: k", "over: [k, model], search: {type: tpe, trials: 50}");
    lab.run(&[]);
    let trials = lab.csv("results/e/best.csv");
    let first = trials.iter().filter(|row| row["fold"] == "1");
    let mut points: Vec<_> = first.map(|row| format!("{}{}", row["model"], row["k"])).collect();
    points.sort();
    assert_eq!(points, ["Mean", "kNN1", "kNN3", "kNN9"]);
}

#[test]
fn a_refit_takes_in_validation_and_trains_for_the_epochs_that_early_stopping_chose() {
    let lab = searching("{type: random, trials: 2}");
    lab.edit("e.yaml", "epochs: 27", "epochs: 100000, early_stopping: {patience: 3}");
    lab.edit("e.yaml", "from: 1e-4", "from: 0.03");
    lab.run(&[]);
    let scores = lab.csv("results/e/scores.csv");
    let refits: Vec<_> = scores.iter().filter(|row| !row["fitting"].is_empty()).collect();
    assert_eq!(refits.len(), 2);
    for row in refits {
        assert!(row["fitting"].starts_with("refit for ") && row["part"] == "test", "{row:?}");
        assert_eq!(number(row, "n") + number(row, "n_train"), 120.0);
    }
}

#[test]
fn a_winner_without_a_test_part_is_marked_and_one_that_saw_its_test_is_refused() {
    let lab = nested();
    lab.edit("e.yaml", "input: outer", "input: raw");
    lab.edit("e.yaml", ", kind: scores, rows: fold", "");
    lab.call(&["run", "e.yaml"]).exits(0).says("†");

    let lab = nested();
    lab.edit("e.yaml", "input: raw, folds: 5", "input: raw, folds: 5, seed: $k");
    lab.call(&["run", "e.yaml"]).exits(1).says("were in `validation` when it was picked");
    lab.edit("e.yaml", "over: k", "over: k, allow_leakage: true");
    lab.call(&["run", "e.yaml"]).exits(0).says("†");
}

#[test]
fn mistakes_are_found_before_any_work() {
    for (from, to, message) in [
        ("into: validation", "into: control", "a winner is picked on `validation`"),
        ("over: k", "over: [k, fold]", "`fold` is no setting"),
        ("over: k", "over: kk", "has no axis `kk`"),
        ("over: k", "over: k, metric: mcc", "`mcc` has not been scored"),
        ("over: k", "over: k, refit: false", "the winner must be refitted"),
        ("[1, 3, 5, 9, 15, 25]", "{from: 1, to: 9, integer: true}", "which has no steps"),
        ("[1, 3, 5, 9, 15, 25]", "{from: 0, to: 9, scale: log}", "starts above 0"),
        ("[1, 3, 5, 9, 15, 25]", "{from: 1, to: 9, scale: linear}", "whole number"),
    ] {
        let lab = nested();
        lab.edit("e.yaml", from, to);
        lab.call(&["check", "e.yaml"]).exits(2).says(message);
    }
    let lab = searching("random");
    lab.edit("e.yaml", "from: 2,", "from: 0,");
    lab.call(&["check", "e.yaml"]).exits(2).says("cannot be 0");
}
