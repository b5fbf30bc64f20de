//! Turns the files and folders on the command line into the `path` of a `load` node.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use labsweep_data::read::{Paths, is_image};
use labsweep_engine::{Wanted, find_files};
use labsweep_nodes::export::EXTENSION;

const NO_DATA: [&str; 10] =
    ["", EXTENSION, "safetensors", "md", "yaml", "yml", "json", "pdf", "py", "sh"];
/// Plots often lie beside data, so images count as the data only if they are this many times more.
const IMAGES_A_FILE: usize = 5;

/// The path, and a file of labels if a folder has one.
pub fn describe(data: &[String]) -> Result<(Paths, Option<String>)> {
    let (mut patterns, mut labels) = (Vec::new(), None);
    for given in data {
        if !Path::new(given).is_dir() {
            patterns.push(given.clone());
            continue;
        }
        let folder = given.trim_end_matches(['/', '\\']);
        let (sides, all): (Vec<_>, Vec<_>) = matches(&format!("{folder}/**/*"))
            .into_iter()
            .partition(|it| has_word(it, &["label", "labels", "metadata"]));
        labels = labels.or(sides.into_iter().next());
        let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
        all.iter().for_each(|file| kinds.entry(extension(file)).or_default().push(file));
        kinds.retain(|extension, _| !NO_DATA.contains(&extension.as_str()));
        let (extension, files) = kinds
            .into_iter()
            .max_by_key(|(_, files)| {
                files.len() * if is_image(files[0]) { 1 } else { IMAGES_A_FILE }
            })
            .with_context(|| format!("`{given}` holds no data files"))?;
        let flat = format!("{folder}/*.{extension}");
        let deep = matches(&flat).iter().all(|file| !files.contains(&file));
        patterns.push(if deep { format!("{folder}/**/*.{extension}") } else { flat });
    }
    let files: Vec<_> = patterns.iter().flat_map(|pattern| matches(pattern)).collect();
    if let Some(parts) = parts(&files) {
        return Ok((Paths::Parts(parts), labels));
    }
    // The shell has expanded a pattern, which reads better than its matches.
    if let [first, _, _, _, ..] = &patterns[..] {
        let pattern = Path::new(first).with_file_name(format!("*.{}", extension(first)));
        let pattern = pattern.to_string_lossy().into_owned();
        let sorted =
            |files: Vec<String>| files.into_iter().collect::<std::collections::BTreeSet<_>>();
        if sorted(matches(&pattern)) == sorted(files) {
            patterns = vec![pattern];
        }
    }
    Ok((Paths::List(patterns), labels))
}

fn matches(pattern: &str) -> Vec<String> {
    let wanted = Wanted { role: String::new(), patterns: vec![pattern.to_owned()], side: false };
    let found = find_files(Path::new(""), &[wanted]).unwrap_or_default();
    found
        .iter()
        .flat_map(|files| files.iter())
        .map(|file| file.path.to_string_lossy().into_owned())
        .collect()
}

fn extension(file: &str) -> String {
    Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn has_word(file: &str, words: &[&str]) -> bool {
    let name = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}

/// Two or three files that are named for their parts.
fn parts(files: &[String]) -> Option<BTreeMap<String, Vec<String>>> {
    let names: [&[&str]; 3] = [&["train", "training"], &["validation", "val", "valid"], &["test"]];
    let part = |file: &String| {
        Some((names.iter().find(|it| has_word(file, it))?[0].to_owned(), vec![file.clone()]))
    };
    let parts: BTreeMap<_, _> = files.iter().map(part).collect::<Option<_>>()?;
    (parts.len() == files.len() && parts.contains_key("train") && parts.contains_key("test"))
        .then_some(parts)
}
