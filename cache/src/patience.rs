//! Waiting for a file that another machine has written, as a shared file system may show it late.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Debug, Default)]
pub struct Patience {
    longest: Duration,
    /// When each file was last given up on. The many tasks that need it do not each wait again.
    given_up: Mutex<HashMap<PathBuf, Instant>>,
}

impl Patience {
    pub fn new(longest: Duration) -> Self {
        Self { longest, ..Self::default() }
    }

    /// Returns once the file is there, or has had its time.
    pub fn wait_for(&self, path: &Path) {
        let given_up = || self.given_up.lock().unwrap_or_else(PoisonError::into_inner);
        let is_recent = |since: &Instant| since.elapsed() < self.longest;
        if self.longest.is_zero() || given_up().get(path).is_some_and(is_recent) {
            return;
        }
        let started = Instant::now();
        while !path.exists() {
            if !is_recent(&started) {
                given_up().insert(path.to_owned(), Instant::now());
                return;
            }
            // NFS remembers that a name was absent until its folder is opened again.
            path.ancestors().skip(1).take(3).for_each(|folder| drop(folder.read_dir()));
            let pause = (started.elapsed() / 4).max(Duration::from_millis(10));
            std::thread::sleep(pause.min(Duration::from_secs(2)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_file_is_waited_for_and_a_lost_one_is_given_up() {
        let folder = tempfile::tempdir().unwrap();
        let [late, lost] = ["late", "lost"].map(|name| folder.path().join(name));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(50));
                std::fs::write(&late, "").unwrap();
            });
            Patience::new(Duration::from_secs(60)).wait_for(&late);
            assert!(late.exists());
        });
        let patience = Patience::new(Duration::from_millis(30));
        patience.wait_for(&lost);
        assert!(patience.given_up.lock().unwrap().contains_key(&lost));
    }
}
