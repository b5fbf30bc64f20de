//! `task: forecast`, and the `call` and `cq` nodes.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::features::{mean, number};
use crate::lab::{Lab, Row, parse_csv};
use crate::studies::those;

/// A CSV file with a row for each curve, whose times count from 1.
fn rows(curves: &[Vec<f64>], label: impl Fn(usize) -> &'static str) -> String {
    let times: String = (1..=curves[0].len()).map(|time| format!(",{time}")).collect();
    let row = |(at, curve): (usize, &Vec<f64>)| {
        format!(
            "w{at},{}{}\n",
            label(at),
            curve.iter().map(|it| format!(",{it}")).collect::<String>()
        )
    };
    format!("well,result{times}\n{}", curves.iter().enumerate().map(row).collect::<String>())
}

const LOAD: &str = "type: load, layout: rows, id: well, target: result, group: none";

/// Straight lines of 20 points, of which every other is steep.
fn lines(count: usize, shift: f64) -> Vec<Vec<f64>> {
    let slope = |at: usize| (at % 2 * 4) as f64 + 0.1 * at as f64 + shift;
    (0..count)
        .map(|at| (1..=20).map(|time| at as f64 + slope(at) * f64::from(time)).collect())
        .collect()
}

fn by_slope(at: usize) -> &'static str {
    ["negative", "positive"][at % 2]
}

/// Twelve lines in `train` and four in `test`, as `raw`, and then these nodes.
fn lab(sweep: &str, nodes: &str) -> Lab {
    let lab = Lab::new(&format!(
        "sweep: {{{sweep}}}\nnodes:\n  raw: {{{LOAD}, path: {{train: train.csv, test: test.csv}}}}\n{nodes}"
    ));
    lab.write("train.csv", rows(&lines(12, 0.0), by_slope));
    lab.write("test.csv", rows(&lines(4, 0.25), by_slope).replace("\nw", "\nnew"));
    lab
}

fn forecasts(rows: Vec<Row>) -> Vec<String> {
    those(&rows, "part", "test").iter().map(|row| row["forecast"].clone()).collect()
}

#[test]
fn no_value_after_the_origin_changes_a_forecast_by_a_bit() {
    let mut random = ChaCha8Rng::seed_from_u64(8);
    for round in 0..12 {
        let origin = random.random_range(11..16);
        let method = ["bezier", "linear", "cubic", "pchip", "previous"][round % 5];
        let settings = format!(
            "origin: {origin}.{}, to: 18, per: $per, strategy: $strategy, window: {}, interpolate: {}, \
             interpolation: {method}, changes: {}",
            round % 2 * 5,
            random.random_range(1..4),
            random.random_range(0..4),
            random.random_bool(0.5),
        );
        let lab = lab(
            "per: [dataset, sample], strategy: [direct, recursive], model: {cases: {GRU: {type: gru, \
             hidden: 3}, Forest: {type: forest, trees: 3}, Last: last-value, Sigmoid: sigmoid}}",
            &format!(
                "  calm: {{type: smooth, input: raw, method: moving-average, window: 3, causal: true}}
  level: {{type: normalize, input: calm, per: sample, baseline: {{to: 5}}}}
  scaled: {{type: normalize, input: level, per: dataset}}
  net: {{type: train, input: scaled, task: forecast, forecast: {{{settings}}}, model: $model, epochs: 2}}"
            ),
        );
        let mut curves = lines(4, 0.25);
        curves.iter_mut().flatten().for_each(|value| *value += random.random::<f64>());
        let run = |curves: &[Vec<f64>]| {
            lab.write("test.csv", rows(curves, by_slope).replace("\nw", "\nnew"));
            _ = std::fs::remove_dir_all(lab.path(".labsweep"));
            forecasts(lab.show("net"))
        };
        let before = run(&curves);
        assert_eq!(before.len(), 16 * 4 * (18 - origin), "{settings}");
        let later = curves.iter_mut().flat_map(|curve| &mut curve[origin..]);
        later.for_each(|value| *value = random.random_range(-1e4..1e4));
        assert_eq!(run(&curves), before, "{settings}");
        // Nor does it matter whether they have been measured yet.
        curves.iter_mut().for_each(|curve| curve.truncate(origin));
        if round % 3 == 0 {
            curves[0][origin - 1] += 1.0;
            assert_ne!(run(&curves), before, "{settings}");
        } else {
            assert_eq!(run(&curves), before, "{settings}");
        }
    }
}

#[test]
fn a_step_that_looks_past_the_origin_is_refused_unless_it_is_marked() {
    for step in [
        "type: normalize, per: sample",
        "type: normalize, per: sample, baseline: {to: 11}",
        "type: smooth, window: 5",
        "type: resample, points: 39, method: bezier",
        "type: baseline, method: polynomial",
        "type: derive, columns: {value: value - max(value)}",
    ] {
        let lab = lab(
            "",
            &format!(
                "  step: {{{step}, input: raw}}
  net: {{type: train, input: step, task: forecast, forecast: {{origin: 10, to: 20}}, model: last-value}}
  scores: {{type: evaluate, input: net}}"
            ),
        );
        lab.call(&["run", "e.yaml"]).exits(1).says("by its values after 10");
        lab.edit("e.yaml", "to: 20}", "to: 20, allow_leakage: true}");
        assert_eq!(lab.show("scores")[0]["leakage"], "true");
    }
}

#[test]
fn every_strategy_continues_a_straight_line() {
    let lab = lab(
        "per: [dataset, sample], strategy: [direct, recursive], points: [0, 3]",
        "  net:
    type: train
    input: raw
    task: forecast
    forecast: {origin: 14, to: 20, per: $per, strategy: $strategy, window: 2, interpolate: $points}
    model: linear
  scores: {type: evaluate, input: net, span: whole, metrics: mae}",
    );
    let scores = lab.show("scores");
    assert_eq!(scores.len(), 8);
    for row in scores {
        assert!(number(&row, "mae") < 1e-4 && row["n"] == "24", "{row:?}");
    }
}

#[test]
fn the_baselines_keep_the_last_value_and_complete_a_sigmoid() {
    let lab = Lab::new(&format!(
        "sweep: {{model: [last-value, sigmoid]}}
nodes:
  raw: {{{LOAD}, path: curves.csv}}
  net: {{type: train, input: raw, task: forecast, forecast: {{origin: 22, to: 40}}, model: $model}}
  scores: {{type: evaluate, input: net, metrics: [mae, mape, smape]}}"
    ));
    let at = |cycle: i32| 900.0 - 800.0 / (1.0 + (f64::from(cycle) / 20.0).powi(9));
    lab.write("curves.csv", rows(&[(1..=40).map(at).collect()], by_slope));
    let (scores, error) = (lab.show("scores"), at(40) - at(22));
    for (metric, expected) in
        [("mae", error), ("mape", error / at(40)), ("smape", 2.0 * error / (at(40) + at(22)))]
    {
        assert!((number(&scores[0], metric) - expected).abs() < 1e-9, "{metric}");
    }
    assert!(number(&scores[1], "mae") < 1e-4);
    assert_eq!([&scores[1]["part"], &scores[1]["n_train"]], ["test", "0"]);
}

#[test]
fn the_critical_cycle_is_the_first_of_three_running_above_the_threshold() {
    let lab = Lab::new(&format!(
        "params: {{until: 9}}
sweep: {{cycle: {{from: 2, to: 9}}}}
nodes:
  raw: {{{LOAD}, path: curves.csv, ragged: true}}
  net: {{type: train, input: raw, task: forecast, forecast: {{origin: $cycle, to: 10}}, model: last-value}}
  calls: {{type: call, input: net, threshold: 5, over: cycle, until: $until}}
  scores: {{type: evaluate, input: calls, metrics: accuracy}}"
    ));
    lab.write(
        "curves.csv",
        "well,result,1,2,3,4,5,6,7,8,9,10\nspike,negative,0,0,9,9,0,9,0,0,9,9\nlate,positive,0,0,9,5,6,7,8,9,9,9\n\
         early,positive,0,6,7,8,,,,,,\nshort,negative,0,0,0,9,9,,,,,\n",
    );
    let calls: Vec<_> = lab
        .show("calls")
        .iter()
        .map(|it| format!("{} {} {}", it["call"], it["critical"], it["decided"]))
        .collect();
    assert_eq!(calls, ["negative  ", "positive 5 7", "positive 2 4", "pending  "]);
    let scores = lab
        .call(&["show", "e.yaml", "scores", "--format", "csv"])
        .exits(0)
        .says("1 samples in `test` are too short");
    assert_eq!(
        [&parse_csv(&scores.out)[0]["n"], &parse_csv(&scores.out)[0]["accuracy"]],
        ["3", "1"]
    );
    lab.edit("e.yaml", "until: 9", "until: 6");
    assert_eq!(lab.show("calls")[1]["call"], "negative");
}

#[test]
fn calls_find_their_threshold_on_train_and_are_exported_with_the_forecast() {
    let lab = lab(
        "",
        "  net: {type: train, input: raw, task: forecast, forecast: {origin: 8, to: 20}, model: {type: gru, hidden: 8}, epochs: 60, optimizer: {type: adam, learning_rate: 0.02}}
  calls: {type: call, input: net}
  errors: {type: evaluate, input: net, metrics: mae}
  scores: {type: evaluate, input: calls, metrics: [accuracy, roc_auc]}
  both: {type: table, input: [errors, scores]}
  ends: {type: export, input: net}
  model: {type: export, input: calls}",
    );
    lab.run(&["--out", "out"]);
    // Between the highest end of a shallow line, 30, and the lowest of a steep one, 83.
    assert_eq!(lab.csv("out/calls.csv")[0]["threshold"], "56.5");
    let both = lab.csv("out/both.csv");
    assert_eq!(
        (both.len(), number(&both[0], "Accuracy"), number(&both[0], "ROC AUC")),
        (1, 1.0, 1.0)
    );
    assert!(number(&both[0], "MAE") < 10.0);

    let mut new = lines(4, 0.25);
    new.iter_mut().for_each(|curve| curve.truncate(8));
    lab.write("new.csv", rows(&new, by_slope));
    let predict = |model| {
        parse_csv(&lab.call(&["predict", model, "new.csv", "--format", "csv"]).exits(0).out)
    };
    let in_run = those(&lab.csv("out/calls.csv"), "part", "test");
    for ((end, call), run) in
        predict("out/ends.lsmodel").iter().zip(predict("out/model.lsmodel")).zip(&in_run)
    {
        assert_eq!(number(end, "prediction") as f32, number(run, "forecast") as f32);
        assert_eq!(call["prediction"], run["call"]);
    }
    new.iter_mut().for_each(|curve| curve.truncate(7));
    lab.write("new.csv", rows(&new, by_slope));
    assert!(predict("out/model.lsmodel")[3]["flag"].contains("ends before the origin"));
}

#[test]
fn later_points_retrain_no_model_of_a_single_series_and_cores_change_nothing() {
    let lab = lab(
        "",
        "  net: {type: train, input: raw, task: forecast, model: {type: lstm, hidden: 6}, epochs: 3, early_stopping: {patience: 1},
        forecast: {origin: 12, to: 20, per: sample, interpolate: 4, validation: 0.1}}
  losses: {type: plot, input: net, kind: learning, formats: svg}",
    );
    assert_eq!(lab.run(&["-j", "1", "--out", "out"])["nodes"]["net"]["ran"], 1);
    assert!(lab.read("out/losses.svg").contains("validation"));
    let before = forecasts(lab.show("net"));
    lab.edit("test.csv", ",5\n", ",6\n");
    assert_eq!(lab.run(&[])["nodes"]["net"]["ran"], 0);
    std::fs::remove_dir_all(lab.path(".labsweep")).unwrap();
    lab.run(&["-j", "3"]);
    assert_eq!(forecasts(lab.show("net")), before);
}

#[test]
fn models_of_single_series_that_were_killed_resume_to_the_same_forecasts() {
    let train = "  net: {type: train, input: raw, task: forecast, model: {type: gru, hidden: 8}, epochs: 2000,
        forecast: {origin: 12, to: 20, per: sample, interpolate: 4}}";
    let [lab, unbroken] = [(); 2].map(|()| lab("", train));
    let run = ["run", "e.yaml", "-j", "2", "--checkpoint-every", "10ms"];
    let mut child = lab.command(&run).stderr(std::process::Stdio::null()).spawn().unwrap();
    let saves = || {
        let files = crate::study::files(lab.path(".labsweep/v1/checkpoints"));
        let count =
            |it: &std::path::PathBuf| it.file_name()?.to_str()?.strip_suffix("-0")?.parse().ok();
        files.iter().filter_map(count).max().unwrap_or(0_u64)
    };
    while saves() < 4 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(forecasts(lab.show("net")), forecasts(unbroken.show("net")));
}

#[test]
fn mistakes_in_a_forecast_are_named() {
    let train = "  net: {type: train, input: raw, task: forecast, model: knn, forecast: {origin: 10, to: 20}}\n";
    for (from, to, code, message) in [
        (", forecast: {origin: 10, to: 20}", "", 2, "needs an origin and an end"),
        ("task: forecast", "task: regression", 2, "the task is not `forecast`"),
        ("to: 20", "to: 10", 2, "at or before its origin"),
        ("knn", "baseline", 2, "`last-value` or `sigmoid`"),
        ("to: 20", "to: 20, validation: 0.1", 2, "validated on whole series"),
        ("20}}\n", "20}}\n  more: {type: stack, input: net}", 2, "cannot take the forecasts"),
        ("20}}\n", "20}}\n  more: {type: call, input: net, over: cycle}", 2, "has no axis `cycle`"),
        (
            "20}}\n",
            "20}}\n  more: {type: call, input: net, positive: y}",
            1,
            "`y`, which is no class",
        ),
        ("to: 20", "to: 21", 1, "`w0` in `train`: it has no value at 21"),
        ("origin: 10", "origin: 1", 1, "fewer than two points"),
        ("to: 20", "to: 20, window: 11", 1, "too few points for a window of 11"),
        ("to: 20", "to: 20, channel: rn", 1, "name one of them in `channel`"),
        ("to: 20", "to: 1e9, per: sample", 1, "check the unit of `to`"),
    ] {
        lab("", &train.replace(from, to)).call(&["run", "e.yaml"]).exits(code).says(message);
    }
}

#[test]
fn cq_is_where_a_curve_leaves_its_drifting_baseline_for_good() {
    let lab = Lab::new(&format!(
        "nodes:\n  raw: {{{LOAD}, path: curves.csv}}\n  cq: {{type: cq, input: raw, threshold: 100}}"
    ));
    let curve = |cq: f64, spike: i32| -> Vec<_> {
        let at = |cycle: i32| {
            let product = (100.0 * (f64::from(cycle) - cq).exp2()).min(5000.0);
            500.0 + 3.0 * f64::from(cycle) + product + if cycle == spike { 900.0 } else { 0.0 }
        };
        (1..=40).map(at).collect()
    };
    lab.write("curves.csv", rows(&[curve(30.3, 0), curve(34.75, 20), curve(99.0, 25)], by_slope));
    let found = lab.show("cq");
    assert!(
        (number(&found[0], "cq") - 30.3).abs() < 1e-3
            && (number(&found[1], "cq") - 34.75).abs() < 1e-3
    );
    assert_eq!(found[2]["cq"], "");

    // Of residuals +1, −2, +1 about any line, the SD is √3.
    lab.edit("e.yaml", "threshold: 100", "baseline: {from: 3, to: 5}");
    let mut noisy = curve(99.0, 0);
    noisy[3] -= 3.0;
    lab.write("curves.csv", rows(&[noisy], by_slope));
    assert!((number(&lab.show("cq")[0], "threshold") - 10.0 * 3f64.sqrt()).abs() < 1e-4);
}

#[test]
fn the_examples_end_in_tables_and_figures() {
    let lab = Lab::example("qpcr", "quick.yaml");
    lab.call(&["run", "e.yaml", "--set", "cycle=18,20,26", "--out", "out"])
        .exits(0)
        .says("Simulated data");
    let errors = those(&lab.csv("out/errors.csv"), "cycle", "26");
    let error = |model| mean(&those(&errors, "model", model), "mae");
    assert!(error("GRU") < 0.5 * error("Last value"));
    assert!(lab.read("out/forecasts.svg").contains("Measured"));
    assert!(lab.read("out/methods.md").contains("direct model of the finished training series"));

    let lab = Lab::example("qpcr", "paper.yaml");
    let small =
        ["epochs=1", "repeats=2", "hidden=4", "points=2,10"].map(|it| format!("--set={it}"));
    lab.run(&[&small.each_ref().map(String::as_str)[..], &["--out", "out"]].concat());
    assert_eq!(lab.csv("out/errors.csv").len(), 3 * 2 * 2);
    assert!(lab.read("out/ends.svg").contains("Mean ± SD over 2 runs"));
}
