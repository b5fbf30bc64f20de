//! Running a project's graph from the command line: its resources, signals and progress.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use labsweep_engine::{Options, Outcome};
use sysinfo::System;

use crate::exit::{Exit, INTERRUPTED};
use crate::progress::Display;
use crate::project::Project;

/// How long tasks get to save their progress after a signal. Whatever is cut off is harmless, as
/// no file counts until it is whole.
const GRACE: Duration = Duration::from_millis(1700);

#[derive(Args)]
pub struct Resources {
    /// How many cores to use [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The memory that running tasks may take together, such as 8GB [default: 80% of the machine's]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// How often a training saves its progress
    #[arg(long, value_name = "TIME", default_value = "20s", value_parser = humantime::parse_duration)]
    checkpoint_every: Duration,
}

impl Resources {
    pub fn options(&self) -> Options {
        const MOST_JOBS: usize = 4096;
        let usual = Options::default();
        Options {
            jobs: self.jobs.map_or(usual.jobs, usize::from).min(MOST_JOBS),
            memory: self.memory.map_or_else(usual_memory, |size| size.as_u64()),
            checkpoint_every: self.checkpoint_every,
            ..usual
        }
    }
}

fn usual_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    match system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) {
        0 => u64::MAX,
        total => total / 5 * 4,
    }
}

/// Makes Ctrl-C and SIGTERM cancel the runs that have these options. Call it once.
pub fn begin(options: &Options) -> Result<(), Exit> {
    // Reading and hashing large files draws on this pool.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(options.jobs).build_global();
    let cancel = options.cancel.clone();
    Ok(ctrlc::set_handler(move || {
        cancel.store(true, Relaxed);
        std::thread::sleep(GRACE);
        Exit::Interrupted.report();
        std::process::exit(INTERRUPTED.into());
    })?)
}

/// Computes what the cache lacks, until it is done or the user stops it.
pub fn run(
    project: &mut Project,
    options: &Options,
    results: Option<&Path>,
) -> Result<Outcome, Exit> {
    let mut display = Display::new();
    let journal = results.map(|folder| (project.name.as_str(), folder));
    let outcome =
        labsweep_engine::run(&mut project.graph, &project.store, options, journal, &mut display);
    drop(display);
    Some(outcome?).filter(|outcome| !outcome.cancelled).ok_or(Exit::Interrupted)
}
