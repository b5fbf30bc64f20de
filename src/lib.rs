//! The command line, as a library: a program can add nodes of its own to [`registry`] and call
//! [`main`] with it.

mod command;
mod console;
mod exit;
mod progress;
mod project;
mod reference;
mod results;
mod session;
mod setting;
mod slurm;
mod survey;
mod templates;
mod watch;

use std::process::ExitCode;

use clap::Parser;
pub use labsweep_engine as engine;
pub use labsweep_nodes::{self as nodes, registry};

/// Runs the command that the process was started with.
pub fn main(registry: &engine::Registry) -> ExitCode {
    match command::Command::parse().execute(registry) {
        Ok(()) => ExitCode::SUCCESS,
        Err(exit) => exit.report(),
    }
}
