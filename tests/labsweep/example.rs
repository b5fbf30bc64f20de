//! The examples in `experiments/`, run as the README says.

use crate::lab::{Lab, parse_csv, repository};
use crate::study::files;

#[test]
fn the_quick_example_ends_in_a_table_and_repeats_no_work() {
    let lab = Lab::example("aptasensor", "quick.yaml");
    lab.edit("e.yaml", "epochs: 20", "epochs: 2");
    let ran = lab
        .call(&["run", "e.yaml"])
        .exits(0)
        .says("BLSTM")
        .says("MiniRocket")
        .says("Simulated data");
    assert_eq!(ran.err.matches("clean: dropped").count(), 1, "only the dead device: {}", ran.err);
    for file in ["results.md", "results.csv", "results.tex", "manifest.json"] {
        assert!(!lab.read(&format!("results/aptasensor-quick/{file}")).is_empty());
    }
    let scores = lab.read("results/aptasensor-quick/scores.csv");
    let header = "hidden,per_class,bidirectional,optimizer,repeat,fold,part,n,n_train,leakage,accuracy,macro_f1";
    assert_eq!(scores.lines().next(), Some(header));
    assert_eq!(parse_csv(&scores).len(), 48);

    assert_eq!(lab.run(&[])["ran"], 0);
    lab.edit("e.yaml", "hidden: [25, 50]", "hidden: [25, 33, 50]");
    let net = &lab.run(&[])["nodes"]["net"];
    assert_eq!((&net["ran"], &net["cached"]), (&24.into(), &48.into()));
}

#[test]
fn the_paper_example_marks_its_published_protocol_and_not_its_control() {
    let lab = Lab::example("aptasensor", "paper.yaml");
    let plan = lab.call(&["plan", "e.yaml", "--json"]).exits(0).json();
    assert_eq!(plan["nodes"]["net"]["will_run"], 3 * 180);
    let small = ["epochs=1", "hidden=4", "optimizer=Adam", "bidirectional=ULSTM"];
    lab.run(&[small.map(|set| ["--set", set]).as_flattened(), &["--out", "out"]].concat());
    let scores = lab.csv("out/scores.csv");
    assert_eq!(scores.len(), 3 * 3 * 2);
    assert!(scores.iter().all(|row| (row["leakage"] == "true") == (row["part"] == "test")));
}

#[test]
fn drift_alone_predicts_the_labels_of_blank_recordings() {
    let lab = Lab::example("aptasensor", "drift.yaml");
    lab.run(&["--set", "repeats=1", "--out", "out"]);
    let scores = lab.csv("out/scores.csv");
    let mean = |drift: &str, scaling: &str| {
        let rows = scores.iter().filter(|row| row["drift"] == drift && row["scaling"] == scaling);
        rows.map(|row| row["accuracy"].parse::<f64>().unwrap()).sum::<f64>() / 3.0
    };
    assert!(mean("steady", "whole recording") < 0.3);
    assert!(mean("drifting", "whole recording") > 0.8);
    assert!(mean("drifting", "baseline window") < 0.7);
}

#[test]
fn each_study_is_a_template_with_all_its_files() {
    let lab = Lab::new("");
    for study in ["aptasensor", "spectra", "impedance", "qpcr", "pearl-chains"] {
        lab.call(&["init", "--template", study]).exits(0);
        let source = repository("experiments").join(study);
        for path in files(source.clone()) {
            let file = path.strip_prefix(&source).unwrap();
            if !file.iter().any(|piece| piece == "results" || piece == ".labsweep") {
                assert!(lab.path(study).join(file).exists(), "{study} lacks {}", file.display());
            }
        }
        lab.call(&["check", &format!("{study}/quick.yaml")]).exits(0);
        lab.call(&["init", "--template", study]).exits(2).says("exists already");
    }
}

#[test]
fn a_shell_is_told_of_the_commands_and_their_options() {
    Lab::new("").call(&["completions", "bash"]).exits(0).says("predict").says("--executor");
}
