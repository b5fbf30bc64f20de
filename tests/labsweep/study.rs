//! A small simulated study that many tests share.

use std::path::PathBuf;

use serde_json::Value;

use crate::lab::Lab;

pub const STUDY: &str = "name: study
seed: 1
params:
  epochs: 2
sweep:
  hidden: [3, 5]
nodes:
  raw:
    type: load
    path: data/*.csv
    as: series
    layout: files
    time: time_s
    values: [drain_current]
  clean: {type: outlier-filter, input: raw, threshold: 6}
  scaled: {type: normalize, input: clean, method: zscore, per: sample}
  segments: {type: segment, input: scaled, steps: data/additions.csv, length: 30}
  parts: {type: split, input: segments, parts: {train: 0.7, test: 0.3}}
  mixed: {type: augment, input: parts, method: mixup, per_class: 20}
  net:
    type: train
    input: mixed
    task: classification
    model: {type: lstm, hidden: $hidden}
    optimizer: {type: adam, learning_rate: 0.001}
    l2: 0.01
    epochs: $epochs
    batch_size: 20
  scores: {type: evaluate, input: net, metrics: [accuracy, macro_f1, roc_auc]}
  results: {type: table, input: scores, rows: [hidden], formats: [md, csv, tex]}
";

/// The quick example's recordings, with [`STUDY`] as `e.yaml`.
pub fn study() -> Lab {
    let lab = Lab::example("aptasensor", "quick.yaml");
    lab.write("e.yaml", STUDY);
    lab
}

/// The nodes that ran, in the order of the file.
pub fn ran(counts: &Value) -> Vec<&str> {
    let nodes = counts["nodes"].as_object().unwrap().iter();
    nodes.filter(|(_, counts)| counts["ran"] != 0).map(|(name, _)| name.as_str()).collect()
}

/// The study's scores and tables, as they stand in `folder`.
pub fn tables(lab: &Lab, folder: &str) -> Vec<String> {
    let files = ["scores.csv", "results.md", "results.csv", "results.tex"];
    files.map(|file| lab.read(&format!("{folder}/{file}"))).into()
}

/// Every file below a folder, in order.
pub fn files(folder: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(&folder) else {
        return Vec::from_iter(folder.is_file().then_some(folder));
    };
    let mut all: Vec<_> = entries.flat_map(|entry| files(entry.unwrap().path())).collect();
    all.sort();
    all
}
