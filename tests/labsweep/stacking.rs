//! One model's outputs as another's features: no training sample may meet a model that saw it.

use crate::features::{mean, number};
use crate::lab::{Lab, Row};

/// The share of some rows whose own class has the higher output.
fn hits(rows: &[Row], keep: impl Fn(&Row) -> bool) -> f64 {
    let rows: Vec<_> = rows.iter().filter(|row| keep(row)).collect();
    let is_hit = |row: &&&Row| number(row, &format!("p({})", row["target"])) > 0.5;
    rows.iter().filter(is_hit).count() as f64 / rows.len() as f64
}

fn in_train(row: &Row) -> bool {
    row["part"] == "train"
}

/// A nearest neighbour knows the label of all that it has seen, and of nothing else in noise.
fn noise(before: &str) -> Lab {
    Lab::new(&format!(
        "nodes:
  raw: {{type: simulate, signal: {{type: noise, samples: 300, length: 40}}}}
  parts: {{type: split, input: raw, parts: {{test: 0.3}}}}
  ready: {before}
  first: {{type: train, input: ready, task: classification, model: {{type: knn, k: 1}}}}
  stacked: {{type: stack, input: first}}
  second: {{type: train, input: stacked, task: classification, model: knn}}
  scores: {{type: evaluate, input: second, parts: [train, test]}}"
    ))
}

#[test]
fn outputs_on_pure_noise_are_at_chance_in_train_too() {
    let lab = noise("{type: normalize, input: parts, per: dataset}");
    let rows = lab.show("stacked");
    assert_eq!(rows.len(), 300);
    assert!(hits(&rows, in_train) < 0.62 && mean(&lab.show("scores"), "accuracy") < 0.62);
    let held = |rows: Vec<Row>| -> Vec<_> {
        rows.iter().filter(|row| !in_train(row)).map(|row| number(row, "p(1)")).collect()
    };
    assert_eq!(held(rows), held(lab.show("first")));

    lab.edit("e.yaml", "input: first}", "input: first, out_of_fold: false}");
    assert_eq!(hits(&lab.show("stacked"), in_train), 1.0);
}

#[test]
fn no_sample_meets_a_model_that_saw_its_parent_or_its_child() {
    for (method, is_whole) in [("{type: noise}", true), ("mixup", false)] {
        let lab =
            noise(&format!("{{type: augment, input: parts, method: {method}, per_class: 600}}"));
        let rows = lab.show("stacked");
        let is_original = |row: &Row| row["id"].parse::<u32>().is_ok();
        assert_eq!(rows.iter().filter(|row| is_original(row)).count(), 300);
        assert_eq!(rows.len() == 1290, is_whole, "{}", rows.len());
        assert!(hits(&rows, |row| in_train(row) && is_original(row)) < 0.62, "{method}");
        assert!(hits(&rows, |row| !is_original(row)) < 0.65, "{method}");
    }
}

/// 60 sensors with an arbitrary label each, whose four rows are nearly equal.
fn sensors(model: &str) -> Lab {
    let lab = Lab::new(&format!(
        "nodes:
  raw: {{type: load, path: a.csv, target: y, group: sensor}}
  parts: {{type: split, input: raw, parts: {{test: 0.2}}}}
  first: {{type: train, input: parts, task: classification, model: {model}}}
  stacked: {{type: stack, input: first}}"
    ));
    let row = |at: u32| {
        let [a, b] = [1.0, 2.3].map(|pace| (f64::from(at / 4 * (at / 4)) * pace).sin());
        format!("S{},{},{b},{}\n", at / 4, a + f64::from(at) * 1e-6, at / 4 % 2)
    };
    lab.write("a.csv", "sensor,a,b,y\n".to_owned() + &(0..240).map(row).collect::<String>());
    lab
}

#[test]
fn no_sample_meets_a_model_that_saw_its_group() {
    let lab = sensors("{type: knn, k: 1}");
    let rows = lab.show("stacked");
    assert!(hits(&rows, in_train) < 0.7 && rows[0].contains_key("b"));
    lab.edit("e.yaml", "group: sensor", "group: none");
    assert!(hits(&lab.show("stacked"), in_train) > 0.95);
}

#[test]
fn a_class_of_one_group_is_never_predicted_for_that_group() {
    for model in ["{type: knn, k: 1}", "mlp"] {
        let lab = sensors(model);
        lab.edit("e.yaml", "parts: {test: 0.2}", "where: {sensor: S1}");
        lab.write("a.csv", lab.read("a.csv") + "rare,0,0,-1\n");
        let rows = lab.show("stacked");
        assert_eq!(number(&rows[240], "p(-1)"), 0.0);
        assert!((number(&rows[240], "p(0)") + number(&rows[240], "p(1)") - 1.0).abs() < 1e-6);
    }
}

#[test]
fn correcting_a_test_label_fits_no_fold_again() {
    let lab = sensors("knn");
    lab.edit("e.yaml", "parts: {test: 0.2}", "where: {sensor: S60}");
    let rows = lab.read("a.csv");
    lab.write("a.csv", format!("{rows}S60,0,0,0\n"));
    lab.run(&[]);
    lab.write("a.csv", format!("{rows}S60,0,0,1\n"));
    assert_eq!(crate::study::ran(&lab.run(&[])), ["raw", "parts"]);
}

#[test]
#[cfg(unix)]
fn folds_that_were_killed_resume_to_the_same_outputs() {
    let [lab, unbroken] = [(); 2].map(|()| sensors("mlp, epochs: 3000"));
    lab.show("first");
    let checkpoints = || crate::study::files(lab.path(".labsweep/v1/checkpoints"));
    let (before, run) = (checkpoints(), ["run", "e.yaml", "--checkpoint-every", "10ms"]);
    let mut child = lab.command(&run).stderr(std::process::Stdio::null()).spawn().unwrap();
    let is_far = |path: &std::path::PathBuf| {
        let saves = path.file_name().unwrap().to_string_lossy();
        !before.contains(path) && saves.strip_suffix("-0").is_some_and(|it| it != "1")
    };
    while !checkpoints().iter().any(is_far) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let saved = checkpoints();
    lab.call(&run).exits(0);
    assert_eq!(lab.show("stacked"), unbroken.show("stacked"));
    assert!(saved.iter().any(|it| is_far(it) && !it.exists()), "it was taken up and replaced");
}
