//! Tables, figures, comparisons, the report and the methods, from YAML to their files.

use crate::lab::{Lab, Row, real_data};
use crate::study::{ran, study};

const OUT: &str = "results/e";

/// Twelve sensors at four levels. `signal` follows the level, and `noise` does not.
fn sensors(nodes: &str) -> Lab {
    let lab = Lab::new(&format!(
        "sweep:
  model:
    cases:
      =1+1: {{type: mlp, hidden: [8]}}
      <script>: baseline
nodes:
  raw: {{type: load, path: data.csv, as: table, target: level, group: sensor, simulated: true}}
  folds: {{type: split, input: raw, folds: 4}}
  net:
    type: train
    input: folds
    task: classification
    model: $model
    optimizer: {{type: adam, learning_rate: 0.05}}
    epochs: 40
  scores: {{type: evaluate, input: net}}
{nodes}"
    ));
    let mut csv = "sensor,level,signal,noise\n".to_owned();
    for at in 0..48 {
        let (level, noise) = (at % 4, (f64::from(at * at) * 0.618).fract() - 0.5);
        csv += &format!("S{},{level} µM,{},{noise}\n", at / 4, f64::from(level) + 0.3 * noise);
    }
    lab.write("data.csv", csv);
    lab
}

fn result(lab: &Lab, name: &str) -> String {
    lab.read(&format!("{OUT}/{name}"))
}

fn rows(lab: &Lab, name: &str) -> Vec<Row> {
    lab.csv(&format!("{OUT}/{name}.csv"))
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn changing_a_caption_trains_nothing() {
    let lab = study();
    lab.edit("e.yaml", "rows: [hidden],", "rows: [hidden], caption: Before,");
    lab.run(&[]);
    lab.edit("e.yaml", "caption: Before", "caption: After");
    assert_eq!(ran(&lab.run(&[])), ["results"]);
    for file in ["results.md", "results.tex", "report.html"] {
        assert!(lab.read(&format!("results/study/{file}")).contains("After (part: test)"));
    }
}

#[test]
fn a_baseline_scores_chance_and_is_beaten() {
    let lab = sensors(
        "  tested: {type: compare, input: scores, metrics: macro_f1, against: {model: <script>}}",
    );
    lab.run(&[]);
    let baseline = rows(&lab, "scores").into_iter().filter(|row| row["model"] == "<script>");
    assert_eq!(baseline.map(|row| number(&row, "accuracy")).collect::<Vec<_>>(), [0.25; 4]);
    let pair = &rows(&lab, "tested")[0];
    assert_eq!((&*pair["A"], &*pair["B"]), ("'=1+1", "<script>"));
    assert!(number(pair, "Macro F1 / A") > 0.9 && number(pair, "Macro F1 / B") == 0.1);
    assert!(result(&lab, "tested.md").contains("corrected resampled t-test"));
}

#[test]
fn pooled_folds_score_each_sample_once_and_resample_groups() {
    let lab = sensors(
        "  tested: {type: compare, input: scores, metrics: accuracy}\n  results: {type: table, input: scores}",
    );
    lab.edit("e.yaml", "input: net}", "input: net, pool: true, intervals: true}");
    lab.run(&["--set", "repeats=2", "--out", OUT]);
    let scores = rows(&lab, "scores");
    assert!(scores.len() == 4 && scores.iter().all(|row| row["n"] == "48"));
    // Every sensor has one sample of each class, so no draw of whole sensors moves the baseline.
    assert_eq!([&scores[3]["accuracy_low"], &scores[3]["accuracy_high"]], ["0.25", "0.25"]);
    assert!(result(&lab, "results.md").contains("over 2 repeats, all with the same held-out"));
    assert_eq!(number(&rows(&lab, "tested")[0], "p"), 2.0 / 4096.0, "better on all 12 sensors");
}

#[test]
fn only_a_model_that_learns_beats_shuffled_labels() {
    let lab = sensors(
        "  luck: {type: compare, input: scores, kind: permutation, between: shuffle, metrics: accuracy}",
    );
    lab.edit("e.yaml", "sweep:", "sweep:\n  shuffle: {from: 0, to: 19}");
    lab.edit(
        "e.yaml",
        "  folds: {type: split, input: raw",
        "  mixed: {type: shuffle-labels, input: raw, round: $shuffle}\n  folds: {type: split, input: mixed",
    );
    lab.run(&[]);
    let luck = rows(&lab, "luck");
    assert_eq!([number(&luck[0], "p"), number(&luck[1], "p")], [0.05, 1.0]);
    assert!((number(&luck[0], "Accuracy / Shuffled") - 0.25).abs() < 0.08);
}

#[test]
fn every_kind_of_table_and_figure_is_written_and_keeps_labels_as_text() {
    let lab = sensors(
        "  results: {type: table, input: scores, caption: 50%_a&b, formats: [md, csv, tex, docx, xlsx, html, txt]}
  classes: {type: table, input: scores, kind: per-class, rows: [model, class]}
  matrix: {type: table, input: scores, kind: confusion, where: {model: <script>}}
  counts: {type: table, input: folds}
  effects: {type: compare, input: scores, kind: importance}
  curve: {type: calibrate, input: raw, response: signal}
  fit: {type: plot, input: curve, formats: svg}
  bars: {type: plot, input: scores, kind: bar, caption: 50%_a&b}
  losses: {type: plot, input: net, formats: svg}
  roc: {type: plot, input: scores, kind: roc, panels: model, formats: svg}
  tiles: {type: plot, input: scores, kind: confusion, formats: svg}",
    );
    lab.run(&[]);
    assert_eq!(rows(&lab, "classes").len(), 8);
    assert_eq!(rows(&lab, "matrix")[3]["Predicted / 0 µM"], "12");
    let total = rows(&lab, "counts").pop().unwrap();
    assert_eq!((&*total["train"], &*total["test"]), ("36", "12"));
    assert!((number(&rows(&lab, "curve")[0], "Value") - 1.0).abs() < 0.05);
    let files = crate::study::files(lab.path(OUT));
    let has =
        |extension: &str| files.iter().filter(|it| it.extension().unwrap() == extension).count();
    assert_eq!(["svg", "pdf", "png", "docx", "xlsx"].map(has), [6, 1, 1, 1, 1]);
    for file in ["bars.svg", "results.html"] {
        let text = result(&lab, file);
        assert!(text.contains("&lt;script&gt;") && !text.contains("<script"), "{file}");
        assert!(text.contains("50%_a&amp;b") && text.contains("Simulated data"), "{file}");
    }
    let report = result(&lab, "report.html");
    assert_eq!(report.matches("<script>").count(), 1, "only the page's own");
    assert_eq!(report.matches("class=\"plot\"").count(), 6);
}

#[test]
fn the_data_table_and_plot_show_what_was_excluded() {
    let lab = study();
    let more = "  normal: {type: outlier-filter, input: segments, exclude: {device01#1: a bubble}}
  counts: {type: table, input: normal}
  signals: {type: plot, input: [raw, normal], panels: sample, formats: svg}\n";
    lab.write("e.yaml", lab.read("e.yaml") + more);
    lab.run(&["--out", OUT]);
    assert_eq!(rows(&lab, "counts")[0]["excluded"], "1");
    assert!(result(&lab, "counts.md").contains("(a bubble)"));
    let figure = result(&lab, "signals.svg");
    assert!(
        [">rejected<", ">partly rejected<", ">Rejected segment<", ">10 nM<"]
            .iter()
            .all(|it| figure.contains(it))
    );
}

#[test]
fn the_methods_tell_the_settings_that_were_used() {
    let lab = study();
    lab.run(&["--set", "hidden=2,4,6,8", "--set", "epochs=1", "--out", OUT]);
    let methods = result(&lab, "methods.md");
    for expected in [
        "more than 6 robust standard deviations from the median, which removed 1.",
        "train (70%) and test (30%), keeping groups whole",
        "LSTM networks (2 to 8 in steps of 2 hidden units)",
        "1 epoch in batches of 20, using Adam (beta1 0.9; beta2 0.999; epsilon 1e-8; learning",
        "by accuracy, macro F1 and ROC AUC.",
    ] {
        assert!(methods.contains(expected), "no `{expected}` in {methods}");
    }
}

#[test]
fn a_point_that_diverges_is_never_best_and_is_in_the_report() {
    let lab = sensors("  results: {type: table, input: scores}");
    lab.edit("e.yaml", "{type: adam, learning_rate: 0.05}", "{type: sgdm, learning_rate: 1e30}");
    lab.call(&["run", "e.yaml"]).exits(1).says("failed (0 of 4)");
    assert!(!result(&lab, "results.md").contains("| **"));
    assert!(result(&lab, "report.html").contains("train: 4 of 8 failed"));
}

#[test]
fn a_trial_that_leaves_out_the_values_in_where_still_runs() {
    let lab = sensors("  results: {type: table, input: scores, where: {model: =1+1}}");
    lab.call(&["run", "e.yaml", "--set", "model=<script>"]).exits(0).says("selects no point");
}

#[test]
fn mistakes_are_found_before_any_training() {
    for (node, expected) in [
        ("type: table, input: scores, rows: modle", "has no axis `modle`"),
        ("type: table, input: scores, rows: model, columns: model", "placed twice"),
        ("type: table, input: scores, where: {model: svm}", "has no value `svm`"),
        ("type: table, input: scores, metrics: mcc", "`mcc` has not been scored"),
        ("type: table, input: scores, kind: per-class, metrics: mcc", "one class has no `mcc`"),
        ("type: table, input: raw, kind: confusion", "shows scores, not a table"),
        ("type: plot, input: scores, kind: predicted", "is for regression"),
        ("type: plot, input: scores, kind: roc, x: model", "has no use for `x`"),
        ("type: compare, input: scores, kind: permutation", "needs an axis of shuffles"),
    ] {
        sensors(&format!("  wrong: {{{node}}}")).call(&["check", "e.yaml"]).exits(2).says(expected);
    }
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn a_real_biosensor_is_calibrated_as_scipy_does() {
    let folder = real_data("bsa-kinetics");
    let lab = Lab::new(&format!(
        "nodes:
  raw: {{type: load, path: '{}/*.csv', as: series, layout: rows, target: Concentration, group: none}}
  curve: {{type: calibrate, input: raw, curve: logistic, reading: last}}
  fit: {{type: plot, input: curve}}",
        folder.display()
    ));
    lab.run(&[]);
    let fitted = rows(&lab, "curve");
    let value =
        |name: &str| number(fitted.iter().find(|it| it["Quantity"] == name).unwrap(), "Value");
    assert!(
        (value("EC50") / 0.603_638 - 1.0).abs() < 1e-4
            && (value("Hill slope") / 0.920_386 - 1.0).abs() < 1e-4
    );
}
