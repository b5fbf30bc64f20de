//! The manual agrees with the program.

use std::fs;

use crate::lab::{Lab, repository};
use crate::study::files;

#[test]
fn the_node_reference_is_current() {
    let now = Lab::new("").call(&["nodes", "--all"]).exits(0).out;
    let written = fs::read_to_string(repository("docs/nodes.md")).unwrap();
    assert!(now == written, "run `cargo run -- nodes --all > docs/nodes.md`");
}

#[test]
fn the_experiment_in_the_readme_runs_and_gives_a_table_of_the_shape_shown() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let block = |opening: &str| readme.split(opening).nth(1).unwrap().split("```").next().unwrap();
    let lab = Lab::example("aptasensor", "quick.yaml");
    lab.write("e.yaml", block("```yaml\n"));
    let printed = lab.call(&["run", "e.yaml"]).exits(0).out;
    // Another instruction set rounds differently, and so may give other scores.
    let words = |text: &str| text.chars().filter(|it| it.is_alphabetic()).collect::<String>();
    assert_eq!(words(&printed), words(block("```text\n")));
}

#[test]
fn links_between_pages_lead_somewhere() {
    let pages = ["README.md", "ARCHITECTURE.md", "docs"].map(|it| files(repository(it))).concat();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0)) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(link.starts_with("https:") || target.exists(), "{}: {link}", page.display());
            let names_it = |line: &str| {
                let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#') && title.replace(['`', ','], "") == anchor
            };
            let has_it = || fs::read_to_string(&target).unwrap().lines().any(names_it);
            assert!(anchor.is_empty() || has_it(), "{}: {link}", page.display());
        }
    }
}

/// An example from the manual as a whole experiment, or `None` for a Slurm profile.
fn completed(example: &str) -> Option<String> {
    let indented = |by: &str| example.lines().map(|it| format!("{by}{it}\n")).collect::<String>();
    let has = |key: &str| example.lines().any(|line| line.starts_with(key));
    Some(match () {
        () if has("partition:") => return None,
        () if has("nodes:") => example.to_owned(),
        () if has("sweep:") => format!("{example}nodes:\n  raw: {{type: simulate, signal: noise}}"),
        () if has("optimizer:") => {
            format!("nodes:\n  net:\n    type: train\n    task: regression\n{}", indented("    "))
        }
        () => format!("params: {{depth: 3}}\nnodes:\n{}", indented("  ")),
    })
}

#[test]
fn no_example_in_the_manual_has_a_fault_but_what_it_leaves_out() {
    let left_out = [
        "there is no node `",
        "there is no file",
        "no file matches",
        "needs an input",
        "no node uses the axis",
    ];
    let mut faults = Vec::new();
    for page in files(repository("docs")) {
        let text = fs::read_to_string(&page).unwrap();
        for example in text.split("```yaml\n").skip(1).filter_map(|it| it.split("```").next()) {
            let lab = Lab::new("");
            let Some(whole) = completed(example) else {
                lab.write("e.yaml", crate::study::STUDY);
                lab.write("profile.yaml", example);
                let call = ["run", "e.yaml", "--executor", "slurm", "--profile", "profile.yaml"];
                assert!(!lab.call(&call).exits(2).err.contains("profile.yaml"));
                continue;
            };
            // Named weights would be downloaded.
            lab.write("e.yaml", whole.replace("timm/", "").replace("_in1k", ".safetensors"));
            let errors = lab.call(&["check", "e.yaml"]).err;
            let errors = errors.lines().filter(|line| line.starts_with("error"));
            let own = errors.filter(|line| !left_out.iter().any(|it| line.contains(it)));
            faults.extend(own.map(|line| format!("{}: {line}", page.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_tutorial_works_as_written() {
    let lab = Lab::new("");
    let mut curves = "sensor,level,time,current\n".to_owned();
    for (sensor, level, time) in (0..6 * 3 * 20).map(|at| (at / 60 + 1, at / 20 % 3, at % 20)) {
        let current = f64::from((level + 1) * time) + 0.1 * f64::from(sensor * (time % 3));
        curves += &format!("S{sensor},{} nM,{time},{current:.3}\n", 10_i32.pow(level as u32));
    }
    lab.write("curves.csv", curves);
    lab.call(&["inspect", "curves.csv"]).exits(0).says("18 series").says("6, by `sensor`");
    lab.call(&["init", "curves.csv"]).exits(0);
    lab.call(&["run", "experiment.yaml"]).exits(0).says("GRU");
    let page = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    lab.write(
        "experiment.yaml",
        page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap(),
    );
    lab.call(&["run", "experiment.yaml"]).exits(0).says("Baseline");
    for file in ["results.tex", "results.docx", "mistakes.pdf", "methods.md", "report.html"] {
        assert!(lab.path("results/experiment").join(file).exists(), "{file}");
    }
}
