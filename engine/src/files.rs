//! Finding and hashing the files that nodes read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use labsweep_cache::Digest;
use serde::{Deserialize, Serialize};

/// Files that a node reads for one purpose.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// The dotted key that gives the patterns, such as `path` or `path.train`.
    pub role: String,
    /// Paths or globs, relative to the experiment file.
    pub patterns: Vec<String>,
    /// They describe the data, as labels do, so no node's wildcard takes them for data.
    pub side: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// The path below the folder that the patterns share, with `/`. A node's output may depend on
    /// this and on the content.
    pub name: String,
    /// For opening it and for messages only.
    pub path: PathBuf,
}

/// The files of each role of one task.
pub(crate) type Found = Vec<(String, Arc<[File]>)>;

pub(crate) struct Finder {
    folder: PathBuf,
    side: HashSet<PathBuf>,
    found: HashMap<Wanted, Arc<[File]>>,
}

impl Finder {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), side: HashSet::new(), found: HashMap::new() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn note_side_files(&mut self, wanted: &Wanted) {
        if wanted.side {
            let paths = wanted.patterns.iter().map(|pattern| tidy(&self.folder.join(pattern)));
            self.side.extend(paths);
        }
    }

    /// Each file that has been found, with whether it is a side file.
    pub fn files(&self) -> impl Iterator<Item = (&Path, bool)> {
        let files = self.found.values().flat_map(|files| files.iter());
        files.map(|file| (&*file.path, self.side.contains(&file.path)))
    }

    /// The matches of each pattern in turn, in natural order: `run2` before `run10`.
    pub fn find(&mut self, wanted: &Wanted) -> Result<Arc<[File]>> {
        if let Some(found) = self.found.get(wanted) {
            return Ok(found.clone());
        }
        let (mut paths, mut shared) = (Vec::new(), None::<PathBuf>);
        for pattern in &wanted.patterns {
            let (fixed, matches) = self.matches(pattern)?;
            let common = |other: PathBuf| {
                fixed.iter().zip(&other).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
            };
            shared = Some(shared.map_or_else(|| fixed.clone(), common));
            paths.extend(matches);
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        let shared = shared.unwrap_or_default();
        let file = |path: PathBuf| {
            let pieces = path.strip_prefix(&shared).unwrap_or(&path).iter();
            let name = pieces.map(|piece| piece.to_string_lossy()).collect::<Vec<_>>().join("/");
            File { name, path }
        };
        let found: Arc<[File]> = paths.into_iter().map(file).collect();
        self.found.insert(wanted.clone(), found.clone());
        Ok(found)
    }

    /// The folder before the pattern's first wildcard, and the files that match.
    fn matches(&self, pattern: &str) -> Result<(PathBuf, Vec<PathBuf>)> {
        let literal = tidy(&self.folder.join(pattern));
        if literal.is_file() {
            return Ok((literal.parent().unwrap_or(&literal).to_owned(), vec![literal]));
        }
        ensure!(
            !literal.is_dir(),
            "`{pattern}` is a folder; name its files, as in `{pattern}/*.csv`"
        );
        let is_fixed =
            |piece: &&std::ffi::OsStr| !piece.to_string_lossy().contains(['*', '?', '[']);
        let pieces = || Path::new(pattern).iter();
        let fixed = tidy(&self.folder.join(pieces().take_while(is_fixed).collect::<PathBuf>()));
        let wild: PathBuf = pieces().skip_while(is_fixed).collect();
        if wild.as_os_str().is_empty() {
            bail!("there is no file `{}`", literal.display());
        }
        let escaped = Path::new(&glob::Pattern::escape(&fixed.to_string_lossy())).join(wild);
        // Windows saves `.CSV` as readily as `.csv`.
        let options = glob::MatchOptions {
            case_sensitive: false,
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        let results = tidy(&self.folder.join("results"));
        let mut paths = Vec::new();
        for path in glob::glob_with(&escaped.to_string_lossy(), options)? {
            let path = tidy(&path?);
            let is_result = path.starts_with(&results) && !fixed.starts_with(&results);
            let is_office_lock =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"~$"));
            if path.is_file() && !self.side.contains(&path) && !is_result && !is_office_lock {
                paths.push(path);
            }
        }
        ensure!(!paths.is_empty(), "no file matches `{}`", literal.display());
        alphanumeric_sort::sort_path_slice(&mut paths);
        Ok((fixed, paths))
    }
}

/// The files of each of `wanted`, as a node in `folder` would be given them.
pub fn find_files(folder: &Path, wanted: &[Wanted]) -> Result<Vec<Arc<[File]>>> {
    let mut finder = Finder::new(folder);
    wanted.iter().for_each(|wanted| finder.note_side_files(wanted));
    wanted.iter().map(|wanted| finder.find(wanted)).collect()
}

fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|piece| *piece != Component::CurDir).collect()
}

fn changed(path: &Path) -> String {
    format!("{} changed during the run; run again once it is written", path.display())
}

type Stamp = (u64, Option<SystemTime>);

fn stamp(path: &Path) -> Result<Stamp> {
    let about = fs_err::metadata(path)?;
    Ok((about.len(), about.modified().ok()))
}

/// The digest of each file's content, read once a run. Times and sizes never stand in for it.
#[derive(Default)]
pub(crate) struct Hashes {
    known: Mutex<BTreeMap<PathBuf, (Digest, Stamp)>>,
    paths: Mutex<HashMap<Digest, PathBuf>>,
    /// As in [`Options::lengths`](crate::Options::lengths).
    lengths: HashMap<PathBuf, u64>,
}

impl Hashes {
    pub fn new(lengths: &HashMap<PathBuf, u64>) -> Self {
        Self { lengths: lengths.clone(), ..Self::default() }
    }

    fn digest(&self, path: &Path) -> Result<Digest> {
        let length = self.lengths.get(path).copied().unwrap_or(u64::MAX);
        Ok(Digest::of_reader(fs_err::File::open(path)?.take(length))?)
    }

    pub fn of(&self, path: &Path) -> Result<Digest> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((digest, _)) = known.get(path) {
            return Ok(*digest);
        }
        let before = stamp(path)?;
        let digest = self.digest(path)?;
        known.insert(path.to_owned(), (digest, before));
        self.paths.lock().unwrap_or_else(PoisonError::into_inner).insert(digest, path.to_owned());
        Ok(digest)
    }

    /// Takes note of files that another process has hashed, for [`content`](Self::content) alone.
    pub fn locate(&self, files: Vec<(PathBuf, Digest)>) {
        let mut paths = self.paths.lock().unwrap_or_else(PoisonError::into_inner);
        paths.extend(files.into_iter().map(|(path, digest)| (digest, path)));
    }

    /// The content of the file that had this digest, if one had.
    pub fn content(&self, digest: &Digest) -> Result<Option<Vec<u8>>> {
        let path = self.paths.lock().unwrap_or_else(PoisonError::into_inner).get(digest).cloned();
        let Some(path) = path else { return Ok(None) };
        let bytes = fs_err::read(&path)?;
        ensure!(Digest::of(&bytes) == *digest, changed(&path));
        Ok(Some(bytes))
    }

    /// Fails if a file was written after it was hashed, as an output would get the wrong key.
    pub fn ensure_unchanged(&self, found: &Found) -> Result<()> {
        for File { path, .. } in found.iter().flat_map(|(_, files)| files.iter()) {
            let known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
            let (digest, before) = known.get(path).copied().unzip();
            let has_only_grown = || {
                anyhow::Ok(self.lengths.contains_key(path) && digest == Some(self.digest(path)?))
            };
            ensure!(before == Some(stamp(path)?) || has_only_grown()?, changed(path));
        }
        Ok(())
    }

    pub fn digests(&self) -> Vec<(PathBuf, Digest)> {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().map(|(path, (digest, _))| (path.clone(), *digest)).collect()
    }
}
