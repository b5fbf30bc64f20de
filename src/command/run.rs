//! `labsweep run`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use labsweep_engine::{Counts, Graph, Options, Outcome, Registry, Report};
use labsweep_nodes::present::Exhibits;
use labsweep_report::table::terminal;
use serde_json::{Map, Value, json};

use crate::console::{counted, log, print, print_json, roughly, table_style};
use crate::exit::Exit;
use crate::project::{Project, ProjectArgs};
use crate::results;
use crate::session::{self, Resources};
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
}

impl Run {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let (started, mut options) = (Instant::now(), self.resources.options());
        if !self.watch {
            let project = self.project.open(registry)?;
            session::begin(&options)?;
            return self.once(project, &options, started);
        }
        session::begin(&options)?;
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

    fn once(&self, mut project: Project, options: &Options, started: Instant) -> Result<(), Exit> {
        let folder = self.out.clone().unwrap_or_else(|| project.results_folder());
        let outcome = session::run(&mut project, options, Some(&folder))?;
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
