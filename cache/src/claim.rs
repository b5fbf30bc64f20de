//! Claims, which keep two processes from doing the same work. They are advice only.
//!
//! A claim ends when its process does, because the system then releases the file's lock. Where
//! there are no locks, or the process is frozen, it ends when the file is no longer renewed.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use crate::error::At;
use crate::{Digest, Result, Store, file};

pub(crate) const CLAIMS: &str = "claims";
const EXPIRY: Duration = Duration::from_secs(30);

/// Held while a task is being computed.
#[derive(Debug)]
pub struct Claim {
    path: PathBuf,
    _file: Arc<File>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A claim that stays behind is unlocked, and so is free to take.
        let _ = file::remove(&self.path);
    }
}

impl Store {
    /// Claims a task, or gives `None` while someone else is working on it.
    pub fn claim(&self, key: &Digest) -> Result<Option<Claim>> {
        let folder = self.root.join(CLAIMS);
        let path = folder.join(key.to_string());
        let open = || File::options().create(true).append(true).open(&path);
        let file = file::in_folder(&folder, open).at(&path)?;
        let taken = match file.try_lock() {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => is_fresh(&file),
            Err(TryLockError::Error(_)) => {
                is_fresh(&file) && file.metadata().is_ok_and(|about| about.len() > 0)
            }
        };
        if taken {
            return Ok(None);
        }
        let file = Arc::new(file);
        renew(&file);
        let mut held = self.claims.lock().unwrap_or_else(PoisonError::into_inner);
        held.retain(|claim| claim.strong_count() > 0);
        held.push(Arc::downgrade(&file));
        Ok(Some(Claim { path, _file: file }))
    }

    /// Keeps this process's claims from expiring. Call it every few seconds.
    pub fn renew_claims(&self) {
        let held = self.claims.lock().unwrap_or_else(PoisonError::into_inner);
        held.iter().filter_map(|claim| claim.upgrade()).for_each(|file| renew(&file));
    }
}

/// Writing moves the file's time, and unlike setting it needs no ownership of the file.
fn renew(mut file: &File) {
    // If this fails the claim expires early, which costs double work at worst.
    let _ = file.write_all(b"\n");
}

fn is_fresh(file: &File) -> bool {
    let modified = file.metadata().and_then(|about| about.modified());
    modified.is_ok_and(|time| time.elapsed().map_or(true, |age| age < EXPIRY))
}

/// Whether the process that locked this file is still at work.
pub(crate) fn is_held(file: &File) -> bool {
    match file.try_lock_shared() {
        Ok(()) => false,
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(_)) => is_fresh(file),
    }
}
