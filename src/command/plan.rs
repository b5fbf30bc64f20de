//! `labsweep plan`.

use clap::Args;
use labsweep_engine::{NodePlan, Registry, Rows};
use labsweep_report::table::terminal;
use serde_json::{Map, json};

use crate::console::{counted, print, print_json, roughly};
use crate::exit::Exit;
use crate::project::ProjectArgs;
use crate::session::Resources;

/// A node's causes past this many are counted, not listed.
const MOST_CAUSES: usize = 5;

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    resources: Resources,
    /// Prints the plan as JSON
    #[arg(long)]
    json: bool,
}

impl Plan {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let (project, options) = (self.project.open(registry)?, self.resources.options());
        let plan = labsweep_engine::plan(&project.graph, &project.store, &options, &project.name)?;
        let names = project.graph.experiment.nodes.iter().map(|node| node.name.to_string());
        let nodes: Vec<_> = names.zip(&plan.nodes).collect();
        let sum = |count: fn(&NodePlan) -> usize| plan.nodes.iter().map(count).sum::<usize>();
        let (cached, will, may) =
            (sum(|it| it.cached), sum(|it| it.will_run), sum(|it| it.may_run));
        if self.json {
            let nodes: Map<_, _> = nodes.into_iter().map(|(name, it)| (name, json!(it))).collect();
            let seconds = (plan.unestimated == 0).then_some(plan.remaining.as_secs_f64());
            let all = json!({"cached": cached, "will_run": will, "may_run": may, "seconds": seconds, "nodes": nodes});
            return Ok(print_json(&all)?);
        }

        let mut rows = Rows::new(["node", "cached", "will run", "may run", "why"]);
        for (name, node) in nodes {
            let mut causes = causes(node).into_iter();
            let counts = [node.cached, node.will_run, node.may_run].map(|count| count.to_string());
            rows.push([name].into_iter().chain(counts).chain([causes.next().unwrap_or_default()]));
            causes.for_each(|cause| rows.push(["", "", "", "", &cause]));
        }
        let cores = counted(options.jobs, "core");
        let time = match (will + may, plan.remaining.as_secs(), plan.unestimated) {
            (0, ..) => "Nothing is left to do.".to_owned(),
            (_, _, 0) => format!("About {} is left on {cores}.", roughly(plan.remaining)),
            (_, 0, _) => {
                "The time is not known until the data is prepared, which `run` does first."
                    .to_owned()
            }
            (.., unknown) => format!(
                "About {} is left on {cores}, beside {} that cannot be estimated yet.",
                roughly(plan.remaining),
                counted(unknown, "task")
            ),
        };
        let table = terminal::columns(&rows.columns, &rows.cells);
        Ok(print(&format!("{table}\n{cached} cached, {will} will run, {may} may run. {time}\n"))?)
    }
}

/// The commonest first.
fn causes(node: &NodePlan) -> Vec<String> {
    let mut causes: Vec<_> = node.causes.iter().collect();
    causes.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let line = |(cause, count): &(_, &usize)| match causes.len() {
        1 => format!("{cause}"),
        _ => format!("{cause} ({})", counted(**count, "task")),
    };
    let more =
        causes.len().checked_sub(MOST_CAUSES + 1).map(|more| format!("and {} more", more + 1));
    causes.iter().take(MOST_CAUSES).map(line).chain(more).collect()
}
