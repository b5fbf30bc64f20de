//! The saved states of a long computation, named by how far it had come.

use std::path::PathBuf;

use crate::{Digest, Result, Store, file};

pub(crate) const CHECKPOINTS: &str = "checkpoints";

/// One computation's view of its checkpoints. Computations that differ only in how far they go
/// share a `family`, so one can start where another ended.
#[derive(Debug)]
pub struct Checkpoints {
    folder: PathBuf,
    family: Digest,
    /// The one last loaded or saved, which the next replaces.
    latest: Option<PathBuf>,
}

impl Store {
    pub fn checkpoints(&self, family: Digest) -> Checkpoints {
        let folder = self.root.join(CHECKPOINTS).join(family.to_string());
        Checkpoints { folder, family, latest: None }
    }
}

impl Checkpoints {
    /// The positions saved, as whole rounds and steps into the next, up to the end of `rounds`.
    pub fn positions(&self, rounds: u64) -> Result<Vec<(u64, u64)>> {
        let parse = |path: PathBuf| {
            let (round, step) = file::name(&path).split_once('-')?;
            Some((round.parse().ok()?, step.parse().ok()?))
        };
        let mut saved: Vec<_> = file::list(&self.folder)?.into_iter().filter_map(parse).collect();
        saved.retain(|&position| position <= (rounds, 0));
        saved.sort_unstable();
        Ok(saved)
    }

    /// The furthest intact state that is not past the end of `rounds`.
    pub fn load(&mut self, rounds: u64) -> Result<Option<Vec<u8>>> {
        for position in self.positions(rounds)?.into_iter().rev() {
            let path = self.path(position);
            let Some(bytes) = file::read(&path)? else { continue };
            if let Some(state) = file::unseal(&bytes, &self.family) {
                self.latest = Some(path);
                return Ok(Some(state.to_vec()));
            }
            file::remove(&path)?;
        }
        Ok(None)
    }

    /// Saves a state, then drops the one before it.
    pub fn save(&mut self, position: (u64, u64), state: &[u8], sync: bool) -> Result<()> {
        let path = self.path(position);
        file::publish_sealed(&path, &self.family, state, sync)?;
        match self.latest.replace(path.clone()) {
            Some(earlier) if earlier != path => file::remove(&earlier),
            _ => Ok(()),
        }
    }

    fn path(&self, (round, step): (u64, u64)) -> PathBuf {
        self.folder.join(format!("{round}-{step}"))
    }
}
