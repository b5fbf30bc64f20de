//! The results folder and its manifest.

use serde_json::Value;

use crate::study::{files, study, tables};

#[test]
fn the_manifest_says_how_the_results_came_about() {
    let lab = study();
    lab.run(&["--set", "epochs=1", "--out", "out"]);
    let manifest: Value = serde_json::from_str(&lab.read("out/manifest.json")).unwrap();
    let digest = |file| labsweep_cache::Digest::of(lab.read(file).as_bytes()).to_string();
    assert_eq!(manifest["complete"], true);
    assert_eq!(manifest["files"]["results.md"], digest("out/results.md"));
    assert_eq!(manifest["inputs"]["data/additions.csv"], digest("data/additions.csv"));
    assert_eq!(manifest["inputs"].as_object().unwrap().len(), 13);
    assert_eq!(manifest["experiment"]["params"]["epochs"], 1);
    assert_eq!(manifest["versions"]["labsweep"], env!("CARGO_PKG_VERSION"));
    assert!(manifest["versions"]["nodes"]["train"].is_u64());
    assert_eq!(manifest["instruction_set"], labsweep::nodes::instruction_set());
    let seeded: Vec<_> =
        manifest["seeds"].as_array().unwrap().iter().map(|it| &it["node"]).collect();
    assert_eq!(seeded, ["mixed", "net", "parts"]);
}

#[test]
fn a_trial_with_set_never_replaces_the_real_results() {
    let lab = study();
    lab.run(&[]);
    let real = tables(&lab, "results/study");
    lab.run(&["--set", "hidden=4", "--set", "epochs=1"]);
    assert_eq!(tables(&lab, "results/study"), real);
    assert_ne!(tables(&lab, "results/study+epochs=1+hidden=4"), real);
}

#[test]
fn only_listed_files_are_replaced_or_removed() {
    let lab = study();
    lab.write("results/study/results.tex", "mine");
    lab.call(&["run", "e.yaml"]).exits(1).says("was not written by labsweep");
    assert_eq!(files(lab.path("results")), [lab.path("results/study/results.tex")]);

    std::fs::rename(lab.path("results/study/results.tex"), lab.path("results/study/notes.tex"))
        .unwrap();
    lab.run(&[]);
    lab.write("results/beside.txt", "mine");
    let listed = format!("\"files\": {{\"../beside.txt\": \"{}\",", "0".repeat(64));
    lab.edit("results/study/manifest.json", "\"files\": {", &listed);
    lab.edit("e.yaml", "[md, csv, tex]", "[md]");
    lab.run(&[]);
    assert!(!lab.path("results/study/results.tex").exists());
    assert_eq!(
        [lab.read("results/study/notes.tex"), lab.read("results/beside.txt")],
        ["mine", "mine"]
    );
}

#[test]
fn a_run_that_gets_nowhere_leaves_the_last_results() {
    let lab = study();
    lab.run(&[]);
    let before = tables(&lab, "results/study");
    lab.edit("data/device01.csv", "\n4,", "\nfour,");
    lab.call(&["run", "e.yaml"]).exits(1).says("device01.csv");
    assert_eq!(tables(&lab, "results/study"), before);
}

#[test]
fn any_axis_value_gives_a_short_legal_file_name() {
    let lab = study();
    let long = "x".repeat(300);
    let values = format!("['a:<b>/c', 'a:<b>/d', CON, con, 5 µM, '../up', {long}]");
    lab.edit("e.yaml", "sweep:", &format!("sweep:\n  title: {values}"));
    lab.edit("e.yaml", "formats: [md, csv, tex]", "formats: md, caption: $title");
    lab.edit("e.yaml", "name: study", "name: NUL");
    lab.run(&[]);
    let paths = files(lab.path("results"));
    let names = paths.iter().map(|path| path.strip_prefix(lab.path("results")).unwrap());
    let names: Vec<_> =
        names.map(|name| name.to_str().unwrap().to_lowercase().replace('\\', "/")).collect();
    let tables = names.iter().filter(|name| name.contains("/results-") && name.ends_with(".md"));
    assert_eq!(tables.collect::<std::collections::HashSet<_>>().len(), 7);
    for name in &names {
        let is_legal = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        assert!(
            is_legal
                && name.len() < 100
                && name.matches('/').count() == 1
                && !name.starts_with("nul"),
            "{name}"
        );
    }
}
