//! The one way in which files are written, read and checked.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Digest;
use crate::error::{At, Result};

/// What the names of files that are still being written start with.
pub const STAGED: &str = ".staged-";

/// Writes `chunks` to a new hidden file in `folder`, ready to be renamed into place.
pub fn stage(folder: &Path, chunks: &[&[u8]], sync: bool) -> io::Result<NamedTempFile> {
    // Opened by hand because a temporary file is private by default, and a cache may be shared.
    let mut file = in_folder(folder, || {
        tempfile::Builder::new().prefix(STAGED).make_in(folder, |path| fs::File::create_new(path))
    })?;
    for chunk in chunks {
        file.as_file_mut().write_all(chunk)?;
    }
    if sync {
        file.as_file().sync_data()?;
    }
    Ok(file)
}

/// Runs `create`, making `folder` first if that turns out to be needed.
pub(crate) fn in_folder<T>(folder: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match create() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| create())
        }
        created => created,
    }
}

/// Creates `path` whole or not at all. Gives `false` if it exists, and leaves it as it is.
pub(crate) fn publish(path: &Path, chunks: &[&[u8]], sync: bool) -> Result<bool> {
    let folder = path.parent().unwrap_or(path);
    loop {
        match stage(folder, chunks, sync).at(path)?.persist_noclobber(path) {
            Ok(_) => return Ok(true),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            // A clean-up took the staged file away.
            Err(failed) if failed.error.kind() == ErrorKind::NotFound => {}
            Err(failed) => return Err(failed.error).at(path),
        }
    }
}

/// Publishes `payload` behind a checksum that ties it to `owner`, so that neither a changed byte
/// nor a file under the wrong name can pass.
pub(crate) fn publish_sealed(
    path: &Path,
    owner: &Digest,
    payload: &[u8],
    sync: bool,
) -> Result<bool> {
    publish(path, &[seal(owner, payload).as_bytes(), payload], sync)
}

/// The payload of a sealed file, if it is intact.
pub(crate) fn unseal<'a>(bytes: &'a [u8], owner: &Digest) -> Option<&'a [u8]> {
    let (checksum, payload) = bytes.split_first_chunk::<32>()?;
    (checksum == seal(owner, payload).as_bytes()).then_some(payload)
}

fn seal(owner: &Digest, payload: &[u8]) -> Digest {
    Digest::of_parts([owner.as_bytes(), payload])
}

fn absent_as_none<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).at(path),
    }
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    absent_as_none(fs::read(path), path)
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    absent_as_none(fs::remove_file(path), path).map(drop)
}

/// The entries of a folder in name order; none if it does not exist.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = absent_as_none(fs::read_dir(folder), folder)?.into_iter().flatten();
    let mut paths = entries.map(|e| Ok(e?.path())).collect::<io::Result<Vec<_>>>().at(folder)?;
    paths.sort();
    Ok(paths)
}

pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}
