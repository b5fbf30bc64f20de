//! `labsweep show`.

use clap::{Args, ValueEnum};
use labsweep_engine::{Options, Registry, Selection};
use labsweep_report::table::{csv, terminal};
use labsweep_schema::Diagnostics;

use crate::console::print;
use crate::exit::Exit;
use crate::project::{ProjectArgs, refuse};
use crate::results::merged_rows;
use crate::session::{self, Resources};

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    project: ProjectArgs,
    /// The node's name
    node: String,
    /// Picks a value of an axis, `repeat` or `fold`. Other axes are shown at every value
    #[arg(long, value_name = "AXIS=VALUE")]
    at: Vec<String>,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    resources: Resources,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Aligned columns; of series, a summary of each
    Text,
    /// Every value at full precision
    Csv,
}

impl Show {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let mut project = self.project.open(registry)?;
        let selection =
            Selection::parse(&mut project.graph, &self.node, &self.at).map_err(Exit::usage)?;
        let mut errors = Diagnostics::default();
        let tasks = project.graph.select(&selection, &mut errors);
        refuse(&project.graph, &errors)?;
        let options = Options { show: true, ..self.resources.options() };
        session::begin(&options, session::GRACE)?;
        let outcome = session::run(&mut project, &options, None, None)?;

        let graph = &project.graph;
        let reports: Vec<_> =
            tasks.iter().filter_map(|&it| Some((it, outcome.reports.get(&it)?))).collect();
        let heading = |task| {
            if reports.len() > 1 { format!("{}\n", graph.label(task)) } else { String::new() }
        };
        let texts = reports.iter().filter(|(_, report)| !report.text.is_empty());
        let texts: Vec<_> = texts.map(|(task, report)| heading(*task) + &report.text).collect();
        let text = match (self.format, merged_rows(graph, &reports, false)) {
            (Format::Text, Some(rows)) if texts.is_empty() => {
                terminal::columns(&rows.columns, &rows.cells)
            }
            (Format::Text, _) => texts.join("\n"),
            (Format::Csv, Some(rows)) => {
                csv::write_rows([&rows.columns].into_iter().chain(&rows.cells))
            }
            (Format::Csv, None) => {
                let files = reports.iter().flat_map(|(_, report)| &report.files);
                let files: Vec<_> =
                    files.filter(|(suffix, _)| suffix == ".csv").map(|it| &it.1[..]).collect();
                if files.is_empty() && outcome.failures.is_empty() {
                    return Err(Exit::usage(format!(
                        "`{}` gives no CSV: add `csv` to its `formats`",
                        self.node
                    )));
                }
                String::from_utf8(files.concat())?.replace('\u{feff}', "")
            }
        };
        print(&text)?;
        if outcome.failures.is_empty() { Ok(()) } else { Err(Exit::TasksFailed) }
    }
}
