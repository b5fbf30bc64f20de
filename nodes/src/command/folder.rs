//! The folder that a program runs in, and files on their way between it and the cache.

use std::path::{Component, Path};

use anyhow::{Result, ensure};
use labsweep_engine::{Artifact, Context};
use tempfile::TempDir;

/// The names that labsweep itself gives to things in the folder.
pub const JOB: &str = "job.json";
pub const INPUT: &str = "input.csv";
pub const TARGETS: &str = "targets.csv";
pub const OUTPUT: &str = "output.csv";
pub const STATE: &str = "state";

/// A blob whose name starts with this is a file, at the path that follows.
const FILE: &str = "file:";

/// Whether a path stays inside the folder.
pub fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
}

pub fn with_file(artifact: Artifact, path: &str, bytes: Vec<u8>) -> Artifact {
    artifact.with(&format!("{FILE}{path}"), bytes)
}

pub struct Folder(TempDir);

impl Folder {
    /// A new temporary folder with the files in these artifacts.
    pub fn with(task: &Context, artifacts: &[&Artifact]) -> Result<Self> {
        let folder = Self(TempDir::with_prefix("labsweep-")?);
        fs_err::create_dir(folder.path().join(STATE))?;
        for artifact in artifacts {
            for (name, _) in artifact.iter() {
                let Some(path) = name.strip_prefix(FILE) else { continue };
                ensure!(is_inside(path), "`{path}` lies outside the program's folder");
                let path = folder.path().join(path);
                path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
                fs_err::write(&path, task.read(artifact, name)?)?;
                // Modes are in no key, so every file may be the program.
                #[cfg(unix)]
                fs_err::set_permissions(
                    &path,
                    std::os::unix::fs::PermissionsExt::from_mode(0o700),
                )?;
            }
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `artifact` with every file that is now at or below `path`.
    pub fn gather(&self, path: &str, artifact: Artifact) -> Result<Artifact> {
        let place = self.path().join(path);
        if !fs_err::symlink_metadata(&place)?.is_dir() {
            return Ok(with_file(artifact, path, fs_err::read(place)?));
        }
        fs_err::read_dir(place)?.try_fold(artifact, |artifact, entry| {
            self.gather(&format!("{path}/{}", entry?.file_name().to_string_lossy()), artifact)
        })
    }
}
