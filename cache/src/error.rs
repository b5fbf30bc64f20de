//! What can go wrong with the store.

use std::io;
use std::path::{Path, PathBuf};

use crate::Digest;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A blob or record is gone or damaged. Running its producer again restores it.
    #[error("the cache entry {} is missing or damaged", .0.short())]
    Lost(Digest),
    #[error("cannot use the cache at {}: {cause}{}", path.display(), remedy(cause))]
    Io { path: PathBuf, cause: io::Error },
}

fn remedy(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => {
            "\nThe disk is full. Finished work is kept: free some space (`labsweep cache gc`) and run the same command again."
        }
        PermissionDenied | ReadOnlyFilesystem => {
            "\nThe cache is read-only for you. Make it writable, or choose another with `--cache`."
        }
        _ => "",
    }
}

/// Adds the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
