//! Running a project's graph from the command line: its resources, signals and progress.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use labsweep_engine::{Executor, Options, Outcome};
use signal_hook::consts::{SIGINT, SIGTERM};
use sysinfo::System;

use crate::exit::{Exit, INTERRUPTED};
use crate::progress::Display;
use crate::project::Project;

/// How long tasks get to save their progress after a signal. Whatever is cut off is harmless, as
/// no file counts until it is whole.
pub const GRACE: Duration = Duration::from_millis(1650);
/// A cluster needs longer, and by default Slurm waits 30 s before it kills a job.
pub const CLUSTER_GRACE: Duration = Duration::from_secs(25);

#[derive(Args)]
pub struct Resources {
    /// How many cores to use [default: all]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The memory that running tasks may take together, such as 8GB; on Slurm, that of each job [default: 80% of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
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

/// Makes Ctrl-C and SIGTERM cancel the runs that have these options, and end the process after
/// `grace`. Call it once. A hang-up is left alone, so that `nohup` works.
pub fn begin(options: &Options, grace: Duration) -> Result<(), Exit> {
    // Reading and hashing large files draws on this pool.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(options.jobs).build_global();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, options.cancel.clone())?;
    }
    let cancel = options.cancel.clone();
    std::thread::spawn(move || {
        while !cancel.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(50));
        }
        std::thread::sleep(grace);
        Exit::Interrupted.report();
        std::process::exit(INTERRUPTED.into());
    });
    Ok(())
}

/// Computes what the cache lacks, until it is done or the user stops it.
pub fn run(
    project: &mut Project,
    options: &Options,
    results: Option<&Path>,
    executor: Option<&mut dyn Executor>,
) -> Result<Outcome, Exit> {
    let (Project { name, graph, store, .. }, mut display) = (project, Display::new());
    let journal = results.map(|folder| (name.as_str(), folder));
    let outcome = labsweep_engine::run_with(graph, store, options, journal, &mut display, executor);
    drop(display);
    Some(outcome?).filter(|outcome| !outcome.cancelled).ok_or(Exit::Interrupted)
}
