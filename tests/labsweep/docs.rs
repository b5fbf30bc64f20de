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
