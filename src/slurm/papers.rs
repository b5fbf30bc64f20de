//! The files through which a run and its jobs talk.
//!
//! ```text
//! <run>/<array>/brief.json     what all its jobs need to know
//!               <index>.json   one job's tickets
//!               <index>.jsonl  its verdicts, as they come
//!               <index>.log    what it printed
//! <run>/tasks/<task>.log       each try of a task
//! ```

use std::path::{Path, PathBuf};

use anyhow::Result;
use labsweep_cache::Digest;
use labsweep_engine::{KnownFiles, Registry, Ticket, Verdict};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::results::legal_name;

pub const BRIEF: &str = "brief.json";
pub const TASKS: &str = "tasks";

#[derive(Serialize, Deserialize)]
pub struct Brief {
    /// The run's current folder, from which its paths start.
    pub folder: PathBuf,
    pub cache: PathBuf,
    pub results: PathBuf,
    pub jobs: usize,
    pub memory: u64,
    pub checkpoint_every: std::time::Duration,
    pub files: KnownFiles,
}

#[derive(Serialize, Deserialize)]
pub enum Line {
    Verdict(Digest, Verdict),
    /// The job has said all that it will.
    End,
}

/// The program's version, with a digest of its node types and theirs.
pub fn version(registry: &Registry) -> String {
    let types: String = registry.iter().map(|it| format!("{} {};", it.name, it.version)).collect();
    format!("{}+{}", env!("CARGO_PKG_VERSION"), Digest::of(types.as_bytes()).short())
}

/// The files of one job.
pub struct Job<'a>(pub &'a Path, pub usize);

impl Job<'_> {
    fn file(&self, extension: &str) -> PathBuf {
        self.0.join(format!("{}.{extension}", self.1))
    }

    pub fn tickets(&self) -> PathBuf {
        self.file("json")
    }

    pub fn verdicts(&self) -> PathBuf {
        self.file("jsonl")
    }

    pub fn log(&self) -> PathBuf {
        self.file("log")
    }

    /// The lines that can be seen so far. One that is half written is left out.
    pub fn lines(&self) -> Vec<Line> {
        let text = fs_err::read_to_string(self.verdicts()).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The last thing that it or Slurm printed.
    pub fn last_words(&self) -> Option<String> {
        let bytes = fs_err::read(self.log()).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().lines().last()?.to_owned())
    }
}

pub fn task_log(run: &Path, ticket: &Ticket) -> PathBuf {
    let node = ticket.label.split(' ').next().unwrap_or_default();
    let key = &ticket.key.to_string()[..16];
    run.join(TASKS).join(format!("{}-{key}.log", legal_name(node)))
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    Ok(serde_json::from_slice(&fs_err::read(path)?)?)
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    Ok(fs_err::write(path, serde_json::to_vec(value)?)?)
}
