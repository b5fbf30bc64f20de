//! Choosing the test that suits a design, and pairing the right scores.

use labsweep_report::compare::{Comparison, Test};
use labsweep_report::metrics::Metric;
use labsweep_report::table::{Pivot, Table};
use labsweep_report::{Axis, Result, Score, Scores, stats};

use crate::assert_close;
use crate::sweep::{classified, models, names, score};

fn p(table: &Table, row: usize) -> f64 {
    table.rows[row].cells.iter().rev().nth(1).unwrap().number().unwrap().value
}

/// Two models with 28 and 18 of 30 right on one split.
fn one_split(group: u64, test: Test) -> Result<Table> {
    let right = |score: &Score| [28, 18][score.at[0].unwrap()];
    let mut rows = vec![score(&[Some(0)], &[28.0 / 30.0]), score(&[Some(1)], &[0.6])];
    for measured in rows.iter_mut().flat_map(|row| &mut row.measured) {
        (measured.n, measured.samples, measured.groups) =
            (30, 0, (group > 1).then_some(30 / group as usize));
    }
    let scores = Scores {
        axes: vec![Axis::swept("model", ["A", "B"])],
        metrics: vec![Metric::Accuracy],
        rows,
    };
    let how = Comparison { test, ..Comparison::default() };
    Ok(Pivot::default()
        .comparison(&scores, &how, &|score| Some(classified(right(score), group)))?
        .remove(0))
}

fn over_folds(scores: &Scores, how: &Comparison) -> Result<Vec<Table>> {
    Pivot::default().comparison(scores, how, &|_| panic!("scores are enough"))
}

#[test]
fn one_split_of_independent_samples_gets_mcnemar() {
    let table = one_split(1, Test::Auto).unwrap();
    assert_eq!(table.notes[0], "McNemar's exact test.");
    assert_close(p(&table, 0), 2.0 / 1024.0, 1e-9, "ten discordant samples");
}

#[test]
fn grouped_samples_are_not_counted_as_independent() {
    // The ten samples that differ lie in two of the three groups.
    assert_eq!(p(&one_split(10, Test::Auto).unwrap(), 0), 0.5);
    assert!(one_split(10, Test::Mcnemar).unwrap_err().to_string().contains("test: swap"));
    assert!(one_split(1, Test::Wilcoxon).unwrap_err().to_string().contains("several scores"));
}

#[test]
fn folds_get_the_corrected_t_test() {
    let mut scores = models();
    scores.rows[5].measured.as_mut().unwrap().values[0] = Some(0.7);
    let table = &over_folds(&scores, &Comparison::default()).unwrap()[0];
    assert_eq!(table.rows.len(), 3);
    assert_eq!(table.rows[0].labels, ["LSTM, hidden 100", "SVM"]);
    let expected = stats::corrected_t(&[0.02, 0.1, 0.1, 0.1, 0.1], 0.25).unwrap();
    assert_close(p(table, 0), expected.p, 1e-9, "p");
}

#[test]
fn a_reference_is_set_against_each_other_point() {
    let against = [("model".to_string(), names(&["SVM"]))].into();
    let how = Comparison { against, test: Test::Wilcoxon, ..Comparison::default() };
    let table = &over_folds(&models(), &how).unwrap()[0];
    assert!(table.rows.len() == 2 && table.rows.iter().all(|row| row.labels[1] == "SVM"));
    assert_eq!(p(table, 0), 2.0 / 32.0);
    assert!(table.notes[1].starts_with("Friedman's test of all 3: χ²(2) = 10.00"));
}

#[test]
fn different_splits_are_not_paired_and_failed_points_are_left_out() {
    let mut scores = models();
    scores.rows[0].measured.as_mut().unwrap().samples = 99;
    let error = over_folds(&scores, &Comparison::default()).unwrap_err();
    assert!(error.message.contains("different samples"), "{error}");
    scores.rows[0].measured = None;
    let table = &over_folds(&scores, &Comparison::default()).unwrap()[0];
    assert_eq!(
        table.notes.last().unwrap(),
        "Left out for failed or undefined runs: LSTM, hidden 50."
    );
}

#[test]
fn shuffles_that_tie_with_the_true_labels_count_against_them() {
    let rows =
        [0.8, 0.5, 0.8, 0.4, 0.3].iter().enumerate().map(|(at, &y)| score(&[Some(at)], &[y]));
    let axes = vec![Axis::swept("shuffle", 0..5)];
    let scores = Scores { axes, metrics: vec![Metric::Accuracy], rows: rows.collect() };
    let tables = Pivot::default().chance(&scores, "shuffle").unwrap();
    assert_eq!(tables[0].rows[0].cells[3].number().unwrap().value, 2.0 / 5.0);
}
