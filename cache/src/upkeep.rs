//! Looking after the store: what it holds, whether it is intact, and what can go.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::checkpoint::CHECKPOINTS;
use crate::claim::{self, CLAIMS};
use crate::store::{BLOBS, RECORDS};
use crate::{Digest, Result, Store, file};

/// What a tally calls files that belong to no record: the remains of interrupted writes.
const LEFTOVERS: &str = "leftovers";
/// File times can lag the clock, by seconds on a network file system.
const CLOCK_SLACK: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

/// Usage by node type, with `checkpoints` and `leftovers` beside them.
pub type Tally = BTreeMap<String, Usage>;

/// What a clean-up removes, of the entries that nothing needs. With neither limit, all of them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Policy {
    pub older_than: Option<Duration>,
    /// Removes the oldest until the store is no larger than this.
    pub max_bytes: Option<u64>,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Damage {
    pub path: PathBuf,
    pub what: &'static str,
}

struct Stored {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

/// A record, a checkpoint or a leftover, with the blobs that it needs.
struct Entry {
    file: Stored,
    kind: String,
    key: Option<Digest>,
    fit: Option<Digest>,
    blobs: Vec<Digest>,
}

impl Store {
    /// What the store holds. A blob that several records share counts once, for the oldest.
    pub fn usage(&self) -> Result<Tally> {
        let (entries, mut blobs) = self.inventory()?;
        let mut tally = Tally::new();
        for entry in entries {
            let own: u64 =
                entry.blobs.iter().filter_map(|b| blobs.remove(b)).map(|b| b.bytes).sum();
            count(&mut tally, entry.kind, entry.file.bytes + own);
        }
        Ok(tally)
    }

    /// Reads every file against its checksum. Gives how many were read, and what is wrong.
    pub fn verify(&self) -> Result<(usize, Vec<Damage>)> {
        let (mut checked, mut damage) = (0, Vec::new());
        let mut absent = HashSet::new();
        for kind in [RECORDS, BLOBS, CHECKPOINTS] {
            for Stored { path, .. } in self.files(kind)? {
                let Some(owner) = owner(kind, &path) else { continue };
                let Some(bytes) = file::read(&path)? else { continue };
                checked += 1;
                let intact = match kind {
                    BLOBS => Digest::of(&bytes) == owner,
                    _ => file::unseal(&bytes, &owner).is_some(),
                };
                if !intact {
                    damage.push(Damage { path, what: "damaged" });
                } else if kind == RECORDS
                    && let Some(record) = self.record(&owner)?
                {
                    let paths = record.files().map(|blob| self.path(BLOBS, &blob.digest()));
                    let missing =
                        paths.filter(|path| !path.exists() && absent.insert(path.clone()));
                    damage.extend(missing.map(|path| Damage { path, what: "missing" }));
                }
            }
        }
        Ok((checked, damage))
    }

    /// Removes damaged files and the records that need them, so that the next run restores both.
    pub fn repair(&self, damage: &[Damage]) -> Result<()> {
        let lost: HashSet<_> = damage.iter().filter_map(|d| owner(BLOBS, &d.path)).collect();
        for entry in self.inventory()?.0 {
            if entry.blobs.iter().any(|blob| lost.contains(blob)) {
                file::remove(&entry.file.path)?;
            }
        }
        damage.iter().try_for_each(|damage| file::remove(&damage.path))
    }

    /// Removes what no live run, unfinished run or current result needs. Gives what went, and
    /// the bytes that stay.
    pub fn collect_garbage(&self, policy: Policy) -> Result<(Tally, u64)> {
        // The inventory comes first: whatever a run writes after it cannot be touched.
        let (entries, blobs) = self.inventory()?;
        let (mut needed, busy_since) = self.needed(policy)?;
        let fits = entries.iter().filter(|entry| entry.key.is_some_and(|k| needed.contains(&k)));
        let fits: Vec<_> = fits.filter_map(|entry| entry.fit).collect();
        needed.extend(fits);

        let mut holders: HashMap<Digest, usize> = HashMap::new();
        entries.iter().flat_map(|e| &e.blobs).for_each(|b| *holders.entry(*b).or_default() += 1);
        let files = entries.iter().map(|entry| &entry.file).chain(blobs.values());
        let mut remaining: u64 = files.map(|file| file.bytes).sum();
        let mut removed = Tally::new();
        for entry in entries {
            let age = entry.file.modified.elapsed().unwrap_or_default();
            let spared = entry.key.is_some_and(|key| needed.contains(&key))
                || busy_since.is_some_and(|since| entry.file.modified + CLOCK_SLACK >= since);
            let wanted_gone = match (policy.older_than, policy.max_bytes) {
                (None, None) => true,
                (old, most) => {
                    old.is_some_and(|old| age > old) || most.is_some_and(|most| remaining > most)
                }
            };
            if spared || !wanted_gone {
                continue;
            }
            let last_holder = |blob: &&Digest| {
                holders.get_mut(blob).is_some_and(|count| {
                    *count -= 1;
                    *count == 0
                })
            };
            let orphans = entry.blobs.iter().filter(last_holder).filter_map(|b| blobs.get(b));
            let doomed: Vec<_> = [&entry.file].into_iter().chain(orphans).collect();
            if !policy.dry_run {
                doomed.iter().try_for_each(|stored| file::remove(&stored.path))?;
            }
            let bytes = doomed.iter().map(|stored| stored.bytes).sum();
            remaining -= bytes;
            count(&mut removed, entry.kind, bytes);
        }
        if !policy.dry_run && busy_since.is_none() {
            self.tidy()?;
        }
        Ok((removed, remaining))
    }

    /// The keys that journals protect, and when the oldest live run started.
    fn needed(&self, policy: Policy) -> Result<(HashSet<Digest>, Option<SystemTime>)> {
        let (mut keys, mut busy_since) = (HashSet::new(), None);
        for run in self.runs()? {
            let (entries, finished) = run.read()?;
            let is_released = match finished {
                true => !self.project().join(&run.results).exists(),
                false => policy.older_than.is_some_and(|old| run.idle() > old),
            };
            if run.live {
                busy_since.get_or_insert(run.started);
            } else if is_released {
                if !policy.dry_run {
                    file::remove(&run.path)?;
                }
                continue;
            }
            let wanted = entries.into_iter().filter(|entry| !finished || !entry.node.is_empty());
            keys.extend(wanted.map(|entry| entry.key));
        }
        Ok((keys, busy_since))
    }

    /// Removes the claims of dead processes, and checkpoint folders that are empty.
    fn tidy(&self) -> Result<()> {
        for path in file::list(&self.root.join(CLAIMS))? {
            if fs::File::open(&path).is_ok_and(|file| !claim::is_held(&file)) {
                file::remove(&path)?;
            }
        }
        for family in file::list(&self.root.join(CHECKPOINTS))? {
            // This fails for a folder that still holds something, as it should.
            let _ = fs::remove_dir(family);
        }
        Ok(())
    }

    /// Every entry, oldest first, and the blobs that records name.
    fn inventory(&self) -> Result<(Vec<Entry>, HashMap<Digest, Stored>)> {
        let plain = |file, kind: &str, key| Entry {
            file,
            kind: kind.to_owned(),
            key,
            fit: None,
            blobs: Vec::new(),
        };
        let blob_files = self.files(BLOBS)?;
        let mut entries = Vec::new();
        for file in self.files(RECORDS)? {
            let key = owner(RECORDS, &file.path);
            entries.push(match key.map(|key| self.record(&key)).transpose()?.flatten() {
                Some(record) => Entry {
                    fit: record.fit,
                    blobs: record.files().map(|blob| blob.digest()).collect(),
                    ..plain(file, &record.node_type, key)
                },
                None => plain(file, LEFTOVERS, None),
            });
        }
        for file in self.files(CHECKPOINTS)? {
            let family = owner(CHECKPOINTS, &file.path);
            entries.push(plain(
                file,
                if family.is_some() { CHECKPOINTS } else { LEFTOVERS },
                family,
            ));
        }
        let named: HashSet<Digest> = entries.iter().flat_map(|e| e.blobs.clone()).collect();
        let mut blobs = HashMap::new();
        for file in blob_files {
            match owner(BLOBS, &file.path).filter(|digest| named.contains(digest)) {
                Some(digest) => drop(blobs.insert(digest, file)),
                None => entries.push(plain(file, LEFTOVERS, None)),
            }
        }
        entries.sort_by_key(|entry| entry.file.modified);
        Ok((entries, blobs))
    }

    /// The files of one kind that the store wrote. Any other file is not its to touch.
    fn files(&self, kind: &str) -> Result<Vec<Stored>> {
        let mut files = Vec::new();
        for folder in file::list(&self.root.join(kind))?.iter().filter(|path| path.is_dir()) {
            files.extend(file::list(folder)?.into_iter().filter_map(|path| {
                let ours =
                    owner(kind, &path).is_some() || file::name(&path).starts_with(file::STAGED);
                let about = path.metadata().ok().filter(|about| ours && about.is_file())?;
                Some(Stored { bytes: about.len(), modified: about.modified().ok()?, path })
            }));
        }
        Ok(files)
    }
}

/// The digest that a file is stored under, unless it is still being written.
fn owner(kind: &str, path: &Path) -> Option<Digest> {
    match kind {
        _ if file::name(path).starts_with(file::STAGED) => None,
        CHECKPOINTS => file::name(path.parent()?).parse().ok(),
        _ => file::name(path).parse().ok(),
    }
}

fn count(tally: &mut Tally, kind: String, bytes: u64) {
    let usage = tally.entry(kind).or_default();
    usage.entries += 1;
    usage.bytes += bytes;
}
