//! `labsweep cache`.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use labsweep_cache::{FORMAT, Policy, Store, Tally};
use labsweep_engine::Rows;
use labsweep_report::table::terminal;

use crate::console::{counted, print};
use crate::exit::Exit;
use crate::project::CACHE_FOLDER;

#[derive(Args)]
pub struct Cache {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Says what the cache holds
    Info {
        #[command(flatten)]
        place: Place,
    },
    /// Checks every file against its checksum
    Verify {
        #[command(flatten)]
        place: Place,
        /// Removes what is damaged, so that the next run computes it again
        #[arg(long)]
        repair: bool,
    },
    /// Removes entries that no live run, unfinished run or current result needs
    Gc {
        #[command(flatten)]
        place: Place,
        /// Removes only entries older than this, such as 30d
        #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
        older_than: Option<Duration>,
        /// Removes only the oldest, until the cache is no larger than this, such as 5GB
        #[arg(long, value_name = "SIZE")]
        max_size: Option<ByteSize>,
        /// Lists what would go, and removes nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
struct Place {
    /// An experiment file or its folder, whose cache is meant [default: this folder]
    project: Option<PathBuf>,
    /// The cache folder itself
    #[arg(long, value_name = "FOLDER", conflicts_with = "project")]
    cache: Option<PathBuf>,
}

impl Place {
    fn open(self) -> Result<Store, Exit> {
        let mut project = self.project.unwrap_or_default();
        if project.is_file() {
            project.pop();
        }
        let folder = self.cache.unwrap_or_else(|| project.join(CACHE_FOLDER));
        if !folder.join(FORMAT).is_dir() {
            let hint = "name the experiment file, or the cache with `--cache`";
            return Err(Exit::usage(format!("there is no cache at {}: {hint}", folder.display())));
        }
        Ok(Store::at(&folder))
    }
}

impl Cache {
    pub fn execute(self) -> Result<(), Exit> {
        match self.action {
            Action::Info { place } => {
                let store = place.open()?;
                let live = store.runs()?.iter().filter(|run| run.live).count();
                let (folder, table) = (store.folder().display(), table(&store.usage()?));
                print(&format!(
                    "{folder}, format {FORMAT}, {} in progress\n\n{table}",
                    counted(live, "run")
                ))?;
            }
            Action::Verify { place, repair } => return verify(&place.open()?, repair),
            Action::Gc { place, older_than, max_size, dry_run } => {
                let max_bytes = max_size.map(|size| size.as_u64());
                let (removed, left) =
                    place.open()?.collect_garbage(Policy { older_than, max_bytes, dry_run })?;
                let (verb, table) =
                    (if dry_run { "Would remove" } else { "Removed" }, table(&removed));
                let over = match max_bytes.is_some_and(|most| left > most) {
                    true => {
                        " Runs and current results need that much: delete a results folder to free its share."
                    }
                    false => "",
                };
                print(&format!("{verb}:\n\n{table}\nThat leaves {}.{over}\n", size(left)))?;
            }
        }
        Ok(())
    }
}

fn verify(store: &Store, repair: bool) -> Result<(), Exit> {
    let (checked, damage) = store.verify()?;
    let lines: Vec<_> =
        damage.iter().map(|it| format!("{}: {}\n", it.what, it.path.display())).collect();
    print(&format!(
        "{}Checked {}; {} damaged or missing.\n",
        lines.concat(),
        counted(checked, "file"),
        damage.len()
    ))?;
    match damage.is_empty() {
        true => Ok(()),
        false if repair => {
            store.repair(&damage)?;
            Ok(print("Removed them. The next run computes them again.\n")?)
        }
        false => Err(anyhow::anyhow!(
            "the cache is damaged: a run restores what it needs, and `--repair` clears the rest"
        )
        .into()),
    }
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

fn table(tally: &Tally) -> String {
    let mut rows = Rows::new(["node type", "entries", "size"]);
    let (mut entries, mut bytes) = (0, 0);
    for (kind, usage) in tally {
        rows.push([kind.clone(), usage.entries.to_string(), size(usage.bytes)]);
        (entries, bytes) = (entries + usage.entries, bytes + usage.bytes);
    }
    rows.push(["total".to_owned(), entries.to_string(), size(bytes)]);
    terminal::columns(&rows.columns, &rows.cells)
}
