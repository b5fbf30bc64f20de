//! The commands, a file each.

mod cache;
mod check;
mod init;
mod inspect;
mod nodes;
mod plan;
mod predict;
mod run;
mod show;
mod worker;

use clap::{CommandFactory, Parser};
use labsweep_engine::Registry;

use crate::console::{print, print_json};
use crate::exit::Exit;

/// Cached, parallel machine-learning experiments on sensor data, from YAML to a paper's tables
#[derive(Parser)]
#[command(name = "labsweep", version)]
pub enum Command {
    /// Runs what is missing and writes the results. Running it again is resuming
    Run(Box<run::Run>),
    /// Validates an experiment without running it
    Check(check::Check),
    /// Says what is cached, will run or may run, and why
    Plan(plan::Plan),
    /// Prints a node's output, computing it if needed
    Show(show::Show),
    /// Applies an exported model, with its preprocessing, to new raw files
    Predict(predict::Predict),
    /// Shows how a data file is understood, and a `load` node for it
    Inspect(inspect::Inspect),
    /// Writes a starter experiment, for your data or for simulated data
    Init(init::Init),
    /// Lists the node types, or describes one
    Nodes(nodes::Nodes),
    /// Prints the JSON Schema of an experiment file, for an editor
    Schema,
    /// Looks after the cache
    Cache(cache::Cache),
    /// Prints the script that makes a shell complete these commands
    Completions { shell: clap_complete::Shell },
    /// Computes the tasks of one Slurm job
    #[command(hide = true)]
    Worker(worker::Worker),
}

impl Command {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        match self {
            Self::Run(command) => command.execute(registry),
            Self::Check(command) => command.execute(registry),
            Self::Plan(command) => command.execute(registry),
            Self::Show(command) => command.execute(registry),
            Self::Predict(command) => command.execute(registry),
            Self::Inspect(command) => command.execute(registry),
            Self::Init(command) => command.execute(registry),
            Self::Nodes(command) => command.execute(registry),
            Self::Schema => Ok(print_json(&registry.editor_schema())?),
            Self::Cache(command) => command.execute(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "labsweep", &mut script);
                Ok(print(&String::from_utf8(script)?)?)
            }
            Self::Worker(command) => command.execute(registry),
        }
    }
}
