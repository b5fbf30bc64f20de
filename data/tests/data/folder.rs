//! Loads files that a test writes, or that lie in a folder.

use std::path::Path;

use anyhow::Result;
use labsweep_data::Dataset;
use labsweep_data::read::{File, Load, Loaded};
use serde_json::{Value, json};

/// Settings as JSON, in which a lone value stands for a list of one, as it does in YAML.
pub fn settings(mut value: Value) -> Load {
    fn listify(value: &mut Value, keys: &[&str]) {
        for key in keys {
            if let Some(lone) =
                value.get_mut(key).filter(|it| !(it.is_array() || it.is_object() && *key == "path"))
            {
                *lone = json!([lone]);
            }
        }
    }
    listify(&mut value, &["path", "values", "ignore", "group", "id", "join", "na"]);
    for join in value.get_mut("join").and_then(Value::as_array_mut).into_iter().flatten() {
        listify(join, &["path", "key", "matches"]);
    }
    serde_json::from_value(value).unwrap()
}

/// Every path is a file's name; there are no wildcards.
pub fn load_in(folder: &Path, load: &Load) -> Result<Loaded> {
    let roles = load.patterns();
    load.read_with_notes(&|role| {
        let names = roles.iter().filter(|it| it.0 == role).flat_map(|it| &it.1);
        names
            .map(|name| File { name: name.clone(), path: folder.join(name), length: None })
            .collect()
    })
}

/// Without a `path`, the first file is read.
pub fn try_load<T: AsRef<[u8]>>(files: &[(&str, T)], mut value: Value) -> Result<Loaded> {
    let folder = tempfile::tempdir()?;
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())?;
        std::fs::write(path, content)?;
    }
    if value.get("path").is_none() {
        value["path"] = files[0].0.into();
    }
    load_in(folder.path(), &settings(value))
}

#[track_caller]
pub fn load(content: impl AsRef<[u8]>, value: Value) -> Dataset {
    load_all(&[("data.csv", content)], value)
}

#[track_caller]
pub fn load_all<T: AsRef<[u8]>>(files: &[(&str, T)], value: Value) -> Dataset {
    match try_load(files, value) {
        Ok(loaded) => loaded.data,
        Err(error) => panic!("{error:#}"),
    }
}

#[track_caller]
pub fn refused(content: impl AsRef<[u8]>, value: Value, expected: &str) {
    refused_all(&[("data.csv", content)], value, expected);
}

#[track_caller]
pub fn refused_all<T: AsRef<[u8]>>(files: &[(&str, T)], value: Value, expected: &str) {
    let message = format!("{:#}", try_load(files, value).unwrap_err());
    assert!(message.contains(expected), "expected `{expected}` in: {message}");
}

pub fn numbers(data: &Dataset) -> Vec<Vec<f64>> {
    data.values.numbers.iter().map(<[f64]>::to_vec).collect()
}

pub fn times(data: &Dataset) -> Vec<Vec<f64>> {
    data.times.grids.iter().map(|grid| grid.0.clone()).collect()
}

pub fn channels(data: &Dataset) -> Vec<&str> {
    data.values.shape.channels.iter().map(|channel| channel.name.as_str()).collect()
}

pub fn labels(data: &Dataset) -> Vec<String> {
    data.targets.texts().iter().cloned().collect()
}

pub fn column<'a>(data: &'a Dataset, name: &str) -> Vec<&'a str> {
    data.column(name).unwrap().iter().map(String::as_str).collect()
}
