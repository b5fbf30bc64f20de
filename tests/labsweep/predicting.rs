//! `export` and `predict`.

use std::collections::HashMap;
use std::fs;

use crate::lab::{Lab, Row, parse_csv, repository};
use crate::selecting::nested;
use crate::study::study;

/// Adds an `export` to `e.yaml`, runs it, and gives an empty folder with the model as `m`.
pub fn exported(lab: &Lab, keys: &str) -> Lab {
    lab.write(
        "e.yaml",
        format!("{}\n  out: {{type: export, {keys}}}\n", lab.read("e.yaml").trim_end()),
    );
    lab.run(&["--out", "out"]);
    let elsewhere = Lab::new("");
    elsewhere.write("m", fs::read(lab.path("out/out.lsmodel")).unwrap());
    elsewhere
}

#[track_caller]
pub fn predict(lab: &Lab, arguments: &[&str]) -> Vec<Row> {
    parse_csv(&lab.call(&[&["predict", "m", "--format", "csv"], arguments].concat()).exits(0).out)
}

/// Asserts that each prediction of a run is among those of `predict`, to the last digit.
#[track_caller]
pub fn assert_reproduced(lab: &Lab, node: &str, at: &[&str], predicted: &[Row]) {
    let at: Vec<_> = at.iter().flat_map(|pair| ["--at", pair]).collect();
    let shown = lab.call(&[&["show", "e.yaml", node, "--format", "csv"], &at[..]].concat());
    let by_id: HashMap<_, _> = predicted.iter().map(|row| (&row["id"], row)).collect();
    let mut run = parse_csv(&shown.exits(0).out);
    // In a stack, training samples have the outputs of other models than the exported one.
    let is_stacked = lab.read("e.yaml").contains("type: stack");
    run.retain(|row| !is_stacked || row["part"] != "train");
    assert!(run.len() > 9);
    for row in &run {
        let outputs = row.iter().filter(|(name, _)| name.contains('(') || *name == "prediction");
        assert!(outputs.clone().count() > 0);
        outputs.for_each(|(name, value)| assert_eq!(&by_id[&row["id"]][name], value, "{row:?}"));
    }
}

fn recordings() -> (Lab, Lab) {
    let lab = study();
    let elsewhere = exported(&lab, "input: net, where: {hidden: 5}");
    let steps = lab.read("data/additions.csv");
    let unlabelled = steps.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0));
    elsewhere.write("new/times.csv", unlabelled.collect::<String>());
    for name in (1..=12).map(|at| format!("device{at:02}.csv")) {
        elsewhere.write(&format!("new/{name}"), lab.read(&format!("data/{name}")));
    }
    (lab, elsewhere)
}

#[test]
fn recordings_are_predicted_as_in_the_run_and_the_dead_one_is_flagged() {
    let (lab, elsewhere) = recordings();
    let rows = predict(&elsewhere, &["new", "--set", "steps=new/times.csv"]);
    assert_reproduced(&lab, "net", &["hidden=5"], &rows);
    for row in &rows {
        assert_eq!(row["id"].starts_with("device12"), !row["flag"].is_empty(), "{row:?}");
    }
    assert_eq!(files_in(&elsewhere), ["e.yaml", "m", "new"], "it writes nothing");

    let one = ["predict", "m", "new/device01.csv"];
    elsewhere.call(&one).exits(1).says("`--set steps=FILE`");
    elsewhere
        .call(&[&one[..], &["--set", "length=9"]].concat())
        .exits(2)
        .says("no setting `length`");
    assert_eq!(predict(&elsewhere, &[one[2], "--set", "steps=[{start: 0, end: 250}]"]).len(), 2);
}

fn files_in(lab: &Lab) -> Vec<String> {
    let entries = fs::read_dir(lab.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn another_sampling_interval_is_refused() {
    let (_lab, elsewhere) = recordings();
    let text = elsewhere.read("new/device01.csv");
    elsewhere.write("slow.csv", text.lines().step_by(2).collect::<Vec<_>>().join("\n"));
    let call = ["predict", "m", "slow.csv", "--set", "steps=[{start: 0}]"];
    elsewhere.call(&call).exits(1).says(
        "`slow#1` has 30 points from 0 to 232, but the model was trained on 30 points from 0 to 116",
    );
}

/// Levels in nM from a current and a voltage, with a condition on the voltage.
fn levels() -> (Lab, Lab) {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: d.csv, target: 1, group: chip, missing: drop}
  some: {type: filter, input: raw, keep: V < 5 V, drop: level > 5 µM}
  parts: {type: split, input: some, parts: {test: 0.3}}
  scaled: {type: normalize, input: parts, per: feature}
  net: {type: train, input: scaled, task: regression, transform: log, model: {type: knn, k: 1}}",
    );
    let row = |at: u32| {
        format!("{} nM,c{},{}.5,{}\n", 10 * (at % 9 + 1), at / 9, at % 9, f64::from(at % 4) / 8.0)
    };
    lab.write(
        "d.csv",
        format!("level,chip,I (µA),V (V)\n{}", (0..36).map(row).collect::<String>()),
    );
    let elsewhere = exported(&lab, "input: net");
    (lab, elsewhere)
}

#[test]
fn columns_go_by_name_and_unit_and_every_sample_has_a_row() {
    let (lab, elsewhere) = levels();
    elsewhere.write("d.csv", lab.read("d.csv"));
    assert_reproduced(&lab, "net", &[], &predict(&elsewhere, &["d.csv"]));

    elsewhere.write(
        "n.csv",
        "v (mV);note;extra;I (nA)\n250;a;7;2500\n250;b;7;90000\n9000;c;7;2500\n;d;7;2500\n",
    );
    let rows = predict(&elsewhere, &["n.csv"]);
    let cell =
        |id: &str, column: &str| rows.iter().find(|row| row["id"] == id).unwrap()[column].clone();
    assert_eq!([cell("1", "prediction"), cell("1", "unit"), cell("1", "flag")], ["30", "nM", ""]);
    assert_eq!(cell("2", "flag"), "I is 90, outside the training range of 0.5 to 8.5");
    assert_eq!(
        [cell("3", "prediction"), cell("3", "flag")],
        ["", "not predicted: rejected by `keep: V < 5 V`"]
    );
    assert_eq!(
        (cell("4", "flag"), rows.len()),
        ("not predicted: a value is missing".to_owned(), 4)
    );

    elsewhere.write("n.csv", "V (V),I (mV)\n1,2\n");
    elsewhere.call(&["predict", "m", "n.csv"]).exits(1).says("cannot be converted to µA");
    elsewhere.write("n.csv", "V (V),J\n1,2\n");
    elsewhere.call(&["predict", "m", "n.csv"]).exits(1).says("`I`, but there is no such column");
}

#[test]
fn rows_without_titles_are_read_with_or_without_their_label() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: d.tsv, layout: rows, header: false, target: 1}
  net: {type: train, input: raw, task: classification, model: {type: gru, hidden: 3}, epochs: 2}",
    );
    let values =
        |at: u32| (0..5).map(|step| format!("{}.25", at * step % 7)).collect::<Vec<_>>().join("\t");
    let text = |row: &dyn Fn(u32) -> String| (0..12).map(|at| row(at) + "\n").collect::<String>();
    lab.write("d.tsv", text(&|at| format!("{}\t{}", at % 2, values(at))));
    let elsewhere = exported(&lab, "input: net");
    for new in [lab.read("d.tsv"), text(&values)] {
        elsewhere.write("n.tsv", new);
        assert_reproduced(&lab, "net", &[], &predict(&elsewhere, &["n.tsv"]));
    }
    elsewhere.write("n.tsv", "1.5\t2\t3\n");
    elsewhere.call(&["predict", "m", "n.tsv"]).exits(1).says("not of the length");
}

#[test]
fn a_refit_is_the_model_that_all_development_data_gives() {
    let lab = nested();
    let elsewhere = exported(&lab, "input: best, refit: true");
    let trials = lab.csv("out/best.csv");
    let winner =
        trials.iter().find(|row| !row["fitting"].is_empty() && row["winner"] == "true").unwrap();
    let direct = nested();
    let text = direct.read("e.yaml").replace("input: inner", "input: raw");
    direct.write("e.yaml", text.split("  scores:").next().unwrap());
    elsewhere.write("n.csv", lab.read("nested.csv"));
    assert_reproduced(
        &direct,
        "net",
        &[&format!("k={}", winner["k"])],
        &predict(&elsewhere, &["n.csv"]),
    );
}

#[test]
fn an_export_survives_the_loss_of_any_record() {
    let (lab, elsewhere) = levels();
    let records = || crate::study::files(lab.path(".labsweep/v1/records"));
    for (at, record) in records().into_iter().enumerate() {
        fs::remove_file(record).unwrap();
        // Another name makes the export run again, and read its chain.
        lab.edit("e.yaml", "scaled", "scaledx");
        lab.run(&["--out", "out"]);
        let size = |path| fs::metadata(path).unwrap().len() as usize;
        assert_eq!(size(lab.path("out/out.lsmodel")), size(elsewhere.path("m")) + at + 1);
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let (lab, elsewhere) = levels();
    elsewhere.write("d.csv", lab.read("d.csv"));
    let whole = fs::read(elsewhere.path("m")).unwrap();
    let refused = |bytes: &[u8], message: &str| {
        elsewhere.write("m", bytes);
        elsewhere.call(&["predict", "m", "d.csv"]).exits(1).says(message);
    };
    for at in (20..whole.len()).step_by(whole.len() / 12) {
        refused(&whole[..at], "damaged");
        refused(&[&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat(), "damaged");
    }
    refused(&[b"labsweep model 2", &whole[16..]].concat(), "a newer labsweep");
    refused(b"a,b\n1,2\n", "no labsweep model");
}

/// `fixtures/make_stored_model.py` wrote these, and checked the weights in PyTorch.
#[test]
fn a_stored_model_predicts_as_it_did_and_as_pytorch_does() {
    let fixture = |name: &str| repository("tests/labsweep/fixtures").join(name);
    let lab = Lab::new("");
    for name in ["lstm", "gru", "mlp"] {
        lab.write("m", fs::read(fixture(&format!("{name}.lsmodel"))).unwrap());
        let rows = predict(&lab, &[fixture("curves.csv").to_str().unwrap()]);
        let expected = parse_csv(&fs::read_to_string(fixture(&format!("{name}.csv"))).unwrap());
        assert_eq!(rows.len(), expected.len());
        for (row, expected) in rows.iter().zip(&expected) {
            let number = |text: &String| text.parse::<f64>().unwrap();
            assert!(
                expected.iter().all(|(name, it)| (number(&row[name]) - number(it)).abs() < 1e-5)
            );
        }
    }
}

#[test]
fn the_model_of_each_example_reproduces_its_run_from_raw_files() {
    let network =
        ["hidden=25", "per_class=40", "bidirectional=BLSTM", "optimizer=Adam", "repeat=1"];
    for (example, at) in [
        ("aptasensor", &network[..]),
        ("impedance", &["regressor=Hybrid", "repeat=1"]),
        ("spectra", &["reading=Features", "model=SVM", "fold=2"]),
        ("spectra", &["reading=Raw spectra", "model=Forest", "fold=1"]),
    ] {
        let lab = Lab::example(example, "quick.yaml");
        lab.write(
            "e.yaml",
            lab.read("e.yaml")
                .replace("epochs: 20", "epochs: 2")
                .replace("epochs: 30", "epochs: 2"),
        );
        let keys: Vec<_> = at.iter().map(|pair| pair.replace('=', ": ")).collect();
        let elsewhere = exported(&lab, &format!("input: net, where: {{{}}}", keys.join(", ")));
        let rows = if example == "aptasensor" {
            let (data, steps) = (lab.path("data/device*.csv"), lab.path("data/additions.csv"));
            predict(
                &elsewhere,
                &[data.to_str().unwrap(), "--set", &format!("steps={}", steps.display())],
            )
        } else {
            let first = ["show", "e.yaml", "raw", "--format", "csv", "--at", "repeat=1"];
            elsewhere.write("raw.csv", lab.call(&first).exits(0).out);
            predict(&elsewhere, &["raw.csv"])
        };
        assert_reproduced(&lab, "net", at, &rows);
    }
}
