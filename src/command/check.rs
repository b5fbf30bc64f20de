//! `labsweep check`.

use clap::Args;
use labsweep_engine::Registry;

use crate::console::{counted, print};
use crate::exit::Exit;
use crate::project::ProjectArgs;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    project: ProjectArgs,
}

impl Check {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let project = self.project.open(registry)?;
        let nodes = counted(project.graph.experiment.nodes.len(), "node");
        let tasks = counted(project.graph.needed().len(), "task");
        Ok(print(&format!("{} is valid: {nodes}, {tasks}\n", project.file))?)
    }
}
