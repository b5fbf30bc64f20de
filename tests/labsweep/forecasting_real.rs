//! Forecasts and Cq on real data.

use std::fs;

use crate::features::{mean, number};
use crate::lab::{Lab, Row, real_data, repository};
use crate::studies::those;

/// Runs an experiment of `benches/forecast`.
fn bench(name: &str, sets: &[&str]) -> Lab {
    let lab = Lab::new(&fs::read_to_string(repository("benches/forecast").join(name)).unwrap());
    let data = format!("--set=data={}", real_data("").display());
    lab.run(&[&["--out", "out", &data], sets].concat());
    lab
}

fn mean_of(rows: &[Row], (axis, value): (&str, &str), metric: &str) -> f64 {
    mean(&those(rows, axis, value), metric)
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn on_unseen_plates_a_network_beats_both_baselines_at_cycles_25_and_30() {
    let methods = ["RNN", "LSTM", "GRU", "Last value", "Sigmoid"];
    let chosen = format!("--set=method={}", methods.join(","));
    let lab = bench("pcredux.yaml", &["--set=cycle=25,30", "--set=repeats=1", &chosen]);
    for cycle in ["25", "30"] {
        let errors = those(&lab.csv("out/errors.csv"), "cycle", cycle);
        assert!(errors.iter().all(|row| row["n"] == "784" && row["leakage"] == "false"));
        let [rnn, lstm, gru, last, sigmoid] =
            methods.map(|it| mean_of(&errors, ("method", it), "mae"));
        assert!(rnn.min(lstm).min(gru) < last.min(sigmoid), "{errors:?}");
    }
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn the_same_nodes_forecast_the_final_values_of_bsa_kinetics() {
    let errors = bench("bsa.yaml", &["--set=origin=1 h"]).csv("out/errors.csv");
    let [gru, last] = ["GRU", "Last value"].map(|it| mean_of(&errors, ("model", it), "mae"));
    assert!(gru < last && errors[0]["n"] == "387", "{errors:?}");
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn cq_is_within_half_a_cycle_of_the_quantstudios() {
    let workbook = real_data("instruments/quantstudio/*.xlsx");
    let lab = Lab::new(&format!(
        "nodes:
  raw: {{type: load, path: &book '{}', sheet: Amplification Data, layout: long, id: Well, time: Cycle Number, values: Rn}}
  own: {{type: load, path: *book, sheet: Results, id: Well, values: [Cq, Threshold], na: Undetermined, missing: keep}}
  cq: {{type: cq, input: raw, threshold: 0.074218}}",
        workbook.display()
    ));
    let mut gaps = Vec::new();
    for (ours, theirs) in lab.show("cq").iter().zip(lab.show("own")) {
        assert_eq!(ours["id"], theirs["id"]);
        assert!((number(&theirs, "Threshold") - 0.074218).abs() < 1e-6);
        match theirs["Amp Status"].as_str() {
            "AMP" => gaps.push((number(ours, "cq") - number(&theirs, "Cq")).abs()),
            _ => assert_eq!(ours["cq"], "", "{theirs:?}"),
        }
    }
    let widest = gaps.iter().copied().fold(0.0, f64::max);
    println!("{} wells, at most {widest:.3} cycles apart", gaps.len());
    assert!(gaps.len() > 80 && widest < 0.5, "{gaps:?}");
}
