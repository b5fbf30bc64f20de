//! A scratch project folder, and the program run in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A row of a CSV file, by column name.
pub type Row = BTreeMap<String, String>;

pub struct Lab(TempDir);

/// What a finished command left behind.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.out, self.err);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no `{text}` in\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the folder of real data.
pub fn real_data(path: &str) -> PathBuf {
    let folder = std::env::var_os("LABSWEEP_DATA").expect("LABSWEEP_DATA names the real data");
    repository("").join(folder).join(path)
}

pub fn parse_csv(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// Copies a folder, without caches and results.
fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name(), entry.path());
        if path.is_file() {
            fs::copy(path, to.join(name)).unwrap();
        } else if name != ".labsweep" && name != "results" {
            copy(&path, &to.join(name));
        }
    }
}

impl Lab {
    /// A folder whose `e.yaml` is `experiment`.
    pub fn new(experiment: &str) -> Self {
        let lab = Self(TempDir::new().unwrap());
        lab.write("e.yaml", experiment);
        lab
    }

    /// A copy of a folder of `experiments/`, whose `e.yaml` is its `file`.
    pub fn example(folder: &str, file: &str) -> Self {
        let folder = repository("experiments").join(folder);
        let lab = Self::new(&fs::read_to_string(folder.join(file)).unwrap());
        copy(&folder, lab.0.path());
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn csv(&self, name: &str) -> Vec<Row> {
        parse_csv(&self.read(name))
    }

    /// Replaces text in a file, which must hold it.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "no `{from}` in {name}");
        self.write(name, text.replace(from, to));
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_labsweep"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs `e.yaml`, which must succeed, and gives the counts of `--json`.
    #[track_caller]
    pub fn run(&self, more: &[&str]) -> Value {
        self.call(&[&["run", "e.yaml", "--json"], more].concat()).exits(0).json()
    }

    /// The output of a node of `e.yaml`.
    #[track_caller]
    pub fn show(&self, node: &str) -> Vec<Row> {
        parse_csv(&self.call(&["show", "e.yaml", node, "--format", "csv"]).exits(0).out)
    }
}
