//! `labsweep run`.

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};
use labsweep_engine::{Counts, Graph, Options, Outcome, Registry, Report};
use labsweep_nodes::present::Exhibits;
use labsweep_report::table::terminal;
use serde_json::{Map, Value, json};

use crate::console::{counted, log, print, print_json, roughly, table_style};
use crate::exit::Exit;
use crate::project::{Project, ProjectArgs};
use crate::results;
use crate::session::{self, CLUSTER_GRACE, GRACE, Resources};
use crate::slurm::{self, Profile, Slurm};
use crate::watch::Watch;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    resources: Resources,
    /// The results folder [default: results/<name> beside the file]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Prints counts of the work done as JSON, in place of the tables
    #[arg(long)]
    json: bool,
    /// Runs again whenever the file or its data changes, as when an instrument appends to it
    #[arg(long)]
    watch: bool,
    /// Where the costly tasks run
    #[arg(long, value_enum, default_value = "local")]
    executor: Executor,
    /// A YAML file of the options below, and `memory`
    #[arg(long, value_name = "FILE", help_heading = "Slurm")]
    profile: Option<PathBuf>,
    /// Submits what is ready and leaves. The same command goes on from there
    #[arg(long, help_heading = "Slurm")]
    detach: bool,
    #[command(flatten)]
    slurm: slurm::Settings,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Executor {
    /// On this machine
    Local,
    /// As jobs on a Slurm cluster that shares this file system
    Slurm,
}

impl Run {
    pub fn execute(&self, registry: &Registry) -> Result<(), Exit> {
        let (started, mut options) = (Instant::now(), self.resources.options());
        if self.executor == Executor::Slurm {
            return self.on_slurm(registry, options, started);
        } else if self.profile.is_some() || self.detach || self.slurm != Default::default() {
            return Err(Exit::usage("the options for Slurm need `--executor slurm`"));
        } else if !self.watch {
            let project = self.project.open(registry)?;
            session::begin(&options, GRACE)?;
            return self.once(project, &options, started);
        }
        session::begin(&options, GRACE)?;
        let mut watch = Watch::default();
        loop {
            let project;
            (project, options.lengths) = watch.next(&self.project, registry, &options.cancel)?;
            match self.once(project, &options, Instant::now()) {
                Err(Exit::Interrupted) => return Err(Exit::Interrupted),
                // The next change may mend it, as when a spreadsheet lets go of a result.
                Err(exit) => _ = exit.report(),
                Ok(()) => {}
            }
            log("Watching for changes. Ctrl-C stops.");
        }
    }

    fn folder(&self, project: &Project) -> PathBuf {
        self.out.clone().unwrap_or_else(|| project.results_folder())
    }

    fn once(&self, mut project: Project, options: &Options, started: Instant) -> Result<(), Exit> {
        let folder = self.folder(&project);
        let outcome = session::run(&mut project, options, Some(&folder), None)?;
        self.conclude(project, outcome, started)
    }

    fn on_slurm(
        &self,
        registry: &Registry,
        mut options: Options,
        started: Instant,
    ) -> Result<(), Exit> {
        if self.watch {
            return Err(Exit::usage("`--watch` runs on this machine only: remove `--executor`"));
        }
        let profile = self.profile.as_deref().map(Profile::read).transpose()?.unwrap_or_default();
        let profile = profile.overridden(self.slurm.clone(), self.resources.memory);
        if self.resources.jobs.is_none() {
            // A login node has many cores, and many users.
            options.jobs = options.jobs.min(4);
        }
        options.memory = profile.memory.map_or(u64::MAX, |size| size.as_u64());
        let mut project = self.project.open(registry)?;
        project.store.allow_latency(profile.latency());
        let folder = self.folder(&project);
        let mut slurm =
            Slurm::attach((&project.store, &folder), (profile, self.detach), &options, registry)?;
        session::begin(&options, CLUSTER_GRACE)?;
        let outcome = session::run(&mut project, &options, Some(&folder), Some(&mut slurm));
        let Some(tasks) = slurm.finish()? else { return self.conclude(project, outcome?, started) };
        log(&format!("Detached from {}. Run the same command to go on.", counted(tasks, "task")));
        Ok(())
    }

    /// Writes and prints the results.
    fn conclude(&self, project: Project, outcome: Outcome, started: Instant) -> Result<(), Exit> {
        let folder = self.folder(&project);
        let has_results = outcome.has_results(&project.graph);
        // Files come before printing, so that a closed terminal loses nothing.
        let published = has_results.then(|| results::publish(&project, &outcome, &folder));
        if self.json {
            print_json(&counts(&project.graph, &outcome))?;
        } else {
            let reports = results::by_node(&project.graph, &outcome).into_values().flatten();
            let texts = reports.map(|(_, report)| for_display(report)).filter(|it| !it.is_empty());
            print(&texts.collect::<Vec<_>>().join("\n"))?;
        }

        let Counts { ran, cached, failed } = outcome.total();
        let mut summary = format!("{} ran, {cached} cached", counted(ran, "task"));
        if failed > 0 {
            summary += &format!(", {failed} failed, {} skipped for that", outcome.skipped);
        }
        log(&format!("{summary}, in {}.", roughly(started.elapsed())));
        if published.transpose()?.is_some() {
            log(&format!("Results are in {}", folder.display()));
        }
        if failed > 0 { Err(Exit::TasksFailed) } else { Ok(()) }
    }
}

/// A report's text, with its tables fitted to the terminal if there is one.
fn for_display(report: &Report) -> String {
    let fitted =
        Exhibits::of(report).and_then(|it| Some(terminal::render(&it.tables, table_style()?)));
    fitted.unwrap_or_else(|| report.text.clone())
}

fn counts(graph: &Graph, outcome: &Outcome) -> Value {
    let nodes = graph.experiment.nodes.iter().zip(&outcome.nodes);
    let mut counts = json!(outcome.total());
    counts["nodes"] =
        nodes.map(|(node, it)| (node.name.to_string(), json!(it))).collect::<Map<_, _>>().into();
    counts
}
