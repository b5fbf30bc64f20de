//! `labsweep run`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use labsweep_engine::{Counts, Graph, Outcome, Registry, Report};
use labsweep_nodes::present::Exhibits;
use labsweep_report::table::terminal;
use serde_json::{Map, Value, json};

use crate::console::{counted, log, print, print_json, roughly, table_style};
use crate::exit::Exit;
use crate::project::ProjectArgs;
use crate::results;
use crate::session::{self, Resources};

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
}

impl Run {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let started = Instant::now();
        let mut project = self.project.open(registry)?;
        let folder = self.out.unwrap_or_else(|| project.results_folder());
        let outcome = session::run(&mut project, &self.resources.options(), Some(&folder))?;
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
