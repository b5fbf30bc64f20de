//! Replacing the files of a results folder, and only those that its manifest lists.
//!
//! Every new file is written in full before any old one is touched, so a full disk leaves the old
//! results whole. The renames that follow take a moment, during which the manifest says so and
//! lists the files of both runs: if the process is killed then, the next run finishes the job.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};
use labsweep_cache::{Digest, STAGED, stage};
use serde::Deserialize;
use serde_json::{Value, json};

pub const MANIFEST: &str = "manifest.json";
/// The version of the manifest's layout.
const FORMAT: u32 = 1;

/// Each file's name, and the BLAKE3 of its content.
type Listing = BTreeMap<String, Digest>;

pub fn replace(folder: &Path, files: &[(String, Vec<u8>)], account: Value) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    // Runs take turns where a folder can be locked. Elsewhere, each file is still replaced whole.
    let lock = std::fs::File::open(folder).ok().filter(|handle| handle.lock().is_ok());
    if lock.is_some() {
        remove_staged(folder)?;
    }
    let old = listed(folder)?;
    let new: Listing =
        files.iter().map(|(name, bytes)| (name.clone(), Digest::of(bytes))).collect();
    let write = |bytes: &[u8]| {
        stage(folder, &[bytes], true).with_context(|| {
            format!(
                "cannot write to {}; its results are as they were, and the work is cached",
                folder.display()
            )
        })
    };
    let mut staged = Vec::new();
    for (name, bytes) in files {
        match read(&folder.join(name))? {
            Some(present) if present == *bytes => {}
            Some(_) if !old.contains_key(name) => bail!(
                "{} is in the way, and was not written by labsweep: move it, or choose another \
                 folder with `--out`. The work is cached",
                folder.join(name).display()
            ),
            _ => staged.push((write(bytes)?, name.as_str())),
        }
    }

    let manifest = |complete: bool, files: &Listing| {
        let mut manifest = json!({"format": FORMAT, "complete": complete, "files": files});
        let keys = account.as_object().into_iter().flatten();
        keys.for_each(|(key, value)| manifest[key] = value.clone());
        format!("{manifest:#}\n").into_bytes()
    };
    let last = manifest(true, &new);
    if staged.is_empty() && read(&folder.join(MANIFEST))?.is_some_and(|present| present == last) {
        return Ok(());
    }
    let both = old.clone().into_iter().chain(new.clone()).collect();
    let (first, last) = (write(&manifest(false, &both))?, write(&last)?);
    for (file, name) in [(first, MANIFEST)].into_iter().chain(staged) {
        let path = folder.join(name);
        file.persist(&path)
            .with_context(|| format!("cannot replace {}; is it open?", path.display()))?;
    }
    // On some systems a new name that differs only in case is the same file.
    for name in old.keys().filter(|old| !new.keys().any(|new| new.eq_ignore_ascii_case(old))) {
        match fs_err::remove_file(folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    last.persist(folder.join(MANIFEST))?;
    Ok(())
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// The files that the folder's manifest lists, leaving out any that lie outside the folder.
fn listed(folder: &Path) -> Result<Listing> {
    #[derive(Deserialize)]
    struct Manifest {
        format: u32,
        files: Listing,
    }
    let path = folder.join(MANIFEST);
    let Some(bytes) = read(&path)? else { return Ok(Listing::new()) };
    let Ok(Manifest { format: FORMAT, mut files }) = serde_json::from_slice(&bytes) else {
        bail!(
            "{} is damaged, or not from this version of labsweep: move the folder away, or choose \
             another with `--out`. The work is cached",
            path.display()
        );
    };
    files.retain(|name, _| Path::new(name).file_name().is_some_and(|whole| whole == name.as_str()));
    Ok(files)
}

/// Removes what a killed run was in the middle of writing.
fn remove_staged(folder: &Path) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(STAGED) {
            fs_err::remove_file(entry.path())?;
        }
    }
    Ok(())
}
