//! The list of tasks that each run used. It tells `plan` what changed, and `gc` what to spare.
//!
//! A journal is JSON lines: a heading, an entry for each task, and `"finished"`. It affects no
//! result, so a line that cannot be read is passed over.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Digest, Result, Store, claim, file};

const RUNS: &str = "runs";
const FINISHED: &[u8] = b"\"finished\"";

#[derive(Serialize, Deserialize)]
struct Heading {
    experiment: String,
    /// Relative to the cache if it lies beside it, so that the two can move together.
    results: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JournalEntry {
    /// The key of a task or, with an empty `node`, a family of checkpoints.
    pub key: Digest,
    pub node: String,
    pub point: String,
}

/// The journal of the run in progress. Its lock shows that the run is alive.
pub struct Journal {
    path: PathBuf,
    file: BufWriter<File>,
}

/// A run, as its journal tells it.
#[derive(Debug)]
pub struct Run {
    pub(crate) path: PathBuf,
    pub experiment: String,
    pub results: PathBuf,
    pub started: SystemTime,
    pub live: bool,
}

impl Store {
    pub fn start_journal(&self, experiment: &str, results: &Path) -> Result<Journal> {
        let folder = self.root.join(RUNS);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = folder.join(format!("{now}-{}.jsonl", std::process::id()));
        let file = file::in_folder(&folder, || File::create_new(&path)).at(&path)?;
        // Without locks, the file's age shows whether the run is alive.
        let _ = file.lock();
        let mut journal = Journal { path, file: BufWriter::new(file) };
        let results = self.portable(results);
        journal.line(&Heading { experiment: experiment.to_owned(), results })?;
        journal.keep_alive()?;
        Ok(journal)
    }

    /// How a journal spells a results folder.
    pub fn portable(&self, results: &Path) -> PathBuf {
        let absolute = std::path::absolute(results).unwrap_or_else(|_| results.to_owned());
        let path = absolute.strip_prefix(self.project()).unwrap_or(&absolute);
        path.to_string_lossy().into_owned().into()
    }

    /// The folder that holds the cache.
    pub(crate) fn project(&self) -> PathBuf {
        let cache = std::path::absolute(self.folder()).unwrap_or_default();
        cache.parent().map(Path::to_owned).unwrap_or_default()
    }

    /// The runs that have a journal, oldest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let open = |path: PathBuf| {
            let nanos = file::name(&path).split_once('-')?.0.parse().ok()?;
            let file = File::open(&path).ok()?;
            let mut lines = serde_json::Deserializer::from_reader(std::io::BufReader::new(&file));
            let Heading { experiment, results } = Heading::deserialize(&mut lines).ok()?;
            let started = SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos);
            Some(Run { experiment, results, started, live: claim::is_held(&file), path })
        };
        Ok(file::list(&self.root.join(RUNS))?.into_iter().filter_map(open).collect())
    }

    /// Ends a journal. It takes the place of those of earlier runs into the same results folder.
    pub fn finish_journal(&self, mut journal: Journal, results: &Path) -> Result<()> {
        journal.line(&"finished")?;
        journal.keep_alive()?;
        let results = self.portable(results);
        for run in self.runs()? {
            if run.results == results && !run.live && run.path != journal.path {
                file::remove(&run.path)?;
            }
        }
        Ok(())
    }
}

impl Journal {
    pub fn add(&mut self, entry: &JournalEntry) -> Result<()> {
        self.line(entry)
    }

    /// Shows other processes what has been added. Call it every few seconds.
    pub fn keep_alive(&mut self) -> Result<()> {
        self.file.write_all(b"\n").and_then(|()| self.file.flush()).at(&self.path)
    }

    fn line(&mut self, value: &impl Serialize) -> Result<()> {
        let written = serde_json::to_writer(&mut self.file, value).map_err(Into::into);
        written.and_then(|()| self.file.write_all(b"\n")).at(&self.path)
    }
}

impl Run {
    /// The time since it last showed a sign of life.
    pub(crate) fn idle(&self) -> Duration {
        let written = self.path.metadata().and_then(|about| about.modified());
        written.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
    }

    /// Its entries, and whether it got to the end with nothing left to resume.
    pub fn read(&self) -> Result<(Vec<JournalEntry>, bool)> {
        let bytes = file::read(&self.path)?.unwrap_or_default();
        let lines = bytes.split(|&byte| byte == b'\n').skip(1);
        let entries = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok((entries, bytes.trim_ascii_end().ends_with(FINISHED)))
    }
}
