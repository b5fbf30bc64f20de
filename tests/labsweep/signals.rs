//! The nodes that prepare data, in an experiment.

use crate::lab::{Lab, Row};

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

fn numbers(rows: &[Row], name: &str) -> Vec<f64> {
    let rounded = |text: &str| (text.parse::<f64>().unwrap() * 1e9).round() / 1e9;
    column(rows, name).into_iter().map(rounded).collect()
}

const TABLE: &str = "site,y,a,b\nx,NO,1,5\nx,y,,6\nx,012,3,7\nz,1E3,100,8\nz,y,,9\n";

#[test]
fn series_pass_through_each_step() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: '*.csv', layout: files, missing: keep, file_pattern: '{chip}_{stage}'}
  filled: {type: impute, input: raw, method: linear}
  even: {type: resample, input: filled, every: 1}
  pairs: {type: pair, input: even, by: chip, first: {stage: before}, combine: difference}
  slope: {type: smooth, input: pairs, window: 3, derivative: 1}
  flat: {type: baseline, input: slope, method: polynomial, order: 0, windows: {to: 0}}
  cut: {type: crop, input: flat, from: 1, to: 3}
  scaled: {type: derive, input: cut, columns: {twice: 2 * I}, drop: I}
  both: {type: concat, input: [cut, scaled], along: features}",
    );
    lab.write("c1_before.csv", "t,I\n0,0\n1,\n4,4\n");
    lab.write("c1_after.csv", "t,I\n0,0\n1,2\n2,6\n3,12\n4,20\n");
    let rows = lab.show("both");
    assert_eq!(column(&rows, "id"), ["c1_after"; 3]);
    assert_eq!(numbers(&rows, "I"), [2., 4., 6.]);
    assert_eq!(numbers(&rows, "twice"), [4., 8., 12.]);
}

#[test]
fn gaps_are_filled_from_train_alone() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: t.csv, target: y, group: site, missing: keep}
  parts: {type: split, input: raw, where: {site: z}}
  filled: {type: impute, input: parts, method: mean}",
    );
    lab.write("t.csv", TABLE);
    let rows = lab.show("filled");
    assert_eq!(numbers(&rows, "a"), [1., 2., 3., 100., 2.]);
    assert_eq!(column(&rows, "target"), ["NO", "y", "012", "1E3", "y"]);
    lab.write("e.yaml", lab.read("e.yaml") + "\n  late: {type: split, input: filled, folds: 2}");
    lab.call(&["check", "e.yaml"]).exits(2).says("filled");
}

#[test]
fn a_fitted_input_of_concat_still_bars_a_split() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: t.csv, group: site, missing: keep}
  filled: {type: impute, input: raw, method: median}
  both: {type: concat, input: [raw, filled], along: features}
  parts: {type: split, input: both, folds: 2}",
    );
    lab.write("t.csv", TABLE);
    lab.call(&["check", "e.yaml"]).exits(2).says("filled");
}

#[test]
fn inputs_that_were_split_differently_are_refused() {
    for node in ["concat, along: features", "concat, along: samples", "pair"] {
        let lab = Lab::new(&format!(
            "nodes:
  raw: {{type: load, path: t.csv, group: site, values: b}}
  one: {{type: split, input: raw, where: {{site: z}}}}
  other: {{type: split, input: raw, where: {{site: x}}}}
  both: {{type: {node}, input: [one, other]}}"
        ));
        lab.write("t.csv", TABLE);
        lab.call(&["run", "e.yaml"]).exits(1).says("split differently");
    }
}

#[test]
fn a_filter_reports_what_it_drops_and_an_equal_outcome_reruns_nothing_after_it() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: t.csv, target: y, values: b}
  few: {type: filter, input: raw, keep: 'b > 5.5', drop: 'y in [\"012\", \"NOO\"]'}
  next: {type: derive, input: few, columns: {c: b ^ 2}}",
    );
    lab.write("t.csv", TABLE);
    lab.call(&["run", "e.yaml"]).exits(0).says("kept 3 of 5").says("\"NOO\", which no sample has");
    assert_eq!(column(&lab.csv("results/e/few.csv"), "id"), ["1", "3"]);
    lab.edit("e.yaml", "5.5", "5.7");
    lab.write("t.csv", TABLE.replace('\n', "\r\n"));
    let counts = lab.run(&[]);
    assert_eq!(
        (&counts["nodes"]["few"]["ran"], &counts["nodes"]["next"]["ran"]),
        (&1.into(), &0.into())
    );
}

#[test]
fn wrong_settings_are_all_reported_before_any_work() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: t.csv, layout: rows}
  long: {type: load, path: t.csv, layout: long}
  a: {type: smooth, input: raw, window: 4}
  b: {type: derive, input: raw, columns: {x: log(value)}}
  c: {type: filter, input: raw, keep: (a > 1}
  d: {type: resample, input: raw}
  e: {type: pair, input: raw}
  f: {type: baseline, input: raw, method: als, order: 2}",
    );
    lab.write("t.csv", TABLE);
    let ran = lab.call(&["check", "e.yaml"]).exits(2);
    for line in 3..=9 {
        assert!(ran.err.contains(&format!("e.yaml:{line}:")), "{}", ran.err);
    }
}
