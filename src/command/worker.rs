//! `labsweep worker`, which each Slurm job runs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use clap::Args;
use labsweep_cache::{Patience, Store};
use labsweep_engine::{Options, Registry, Ticket, Verdict};

use crate::console::{log, roughly};
use crate::exit::Exit;
use crate::session::{self, CLUSTER_GRACE};
use crate::slurm::papers::{self, BRIEF, Brief, Job, Line};

/// The version stays the first argument in every release, so that any worker can refuse any run.
#[derive(Args)]
pub struct Worker {
    version: String,
    #[arg(value_parser = humantime::parse_duration)]
    latency: Duration,
    array: PathBuf,
}

fn append(path: &Path, line: &str) -> std::io::Result<()> {
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}

impl Worker {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let Self { version, latency, array } = self;
        let own = papers::version(registry);
        if own != version {
            return Err(Exit::usage(format!(
                "the worker is labsweep {own}, and the run is {version}; give the nodes the same \
                 build, or name it with `--worker`"
            )));
        }
        let variable = |name| std::env::var(name).unwrap_or_default();
        let index = variable("SLURM_ARRAY_TASK_ID").parse();
        let job = Job(&array, index.map_err(|_| Exit::usage("only Slurm may start a worker"))?);
        let patience = Patience::new(latency);
        [array.join(BRIEF), job.tickets()].iter().for_each(|path| patience.wait_for(path));
        let Brief { folder, cache, results, jobs, memory, checkpoint_every, files } =
            papers::read(&array.join(BRIEF))?;
        let tickets: Vec<Ticket> = papers::read(&job.tickets())?;
        std::env::set_current_dir(&folder)
            .map_err(|error| anyhow::anyhow!("{}: {error}", folder.display()))?;
        let options = Options { jobs, memory, checkpoint_every, ..Options::default() };
        let mut store = Store::at(&cache);
        store.allow_latency(latency);
        session::begin(&options, CLUSTER_GRACE)?;

        let (run, turn) = (array.parent().unwrap_or(&array), Mutex::new(()));
        fs_err::create_dir_all(run.join(papers::TASKS))?;
        let say = |line: Line| {
            let _turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
            append(&job.verdicts(), &serde_json::to_string(&line)?)
        };
        let [id, host] = ["SLURM_ARRAY_JOB_ID", "SLURMD_NODENAME"].map(variable);
        let tell = |ticket: &Ticket, verdict: Option<Verdict>| {
            let news = match &verdict {
                None => format!("started in the job {id}_{} on {host}", job.1),
                Some(Verdict::Done(None)) => "was cached".to_owned(),
                Some(Verdict::Done(Some(seconds))) => {
                    format!("took {}", roughly(Duration::from_secs_f64(*seconds)))
                }
                Some(Verdict::Failed(message)) => format!("failed: {message}"),
                Some(Verdict::Lost(_)) => "lacks an input, which will be computed again".to_owned(),
                Some(Verdict::Stopped(saved)) => {
                    format!("stopped with {:.0}% saved", saved * 100.0)
                }
            };
            let now = humantime::format_rfc3339_seconds(SystemTime::now());
            let logged =
                append(&papers::task_log(run, ticket), &format!("{now} {} {news}", ticket.label));
            let said = verdict.map_or(Ok(()), |verdict| say(Line::Verdict(ticket.key, verdict)));
            logged.and(said).unwrap_or_else(|error| log(&format!("error: {error}")));
        };
        let journal = store.start_journal("", &results)?;
        labsweep_engine::serve(&tickets, files, registry, (&store, &options, journal), &tell);
        say(Line::End)?;
        if options.cancel.load(Relaxed) { Err(Exit::Interrupted) } else { Ok(()) }
    }
}
