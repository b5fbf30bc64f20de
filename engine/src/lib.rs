//! The typed graph of an experiment, and running it through the cache. The engine knows no node.
//!
//! [`Graph::build`] decodes each node for the values of its own axes (a *step*), then joins steps
//! into *tasks*, one for each combination of the axes that a node and its ancestors use. [`plan`]
//! says which tasks the cache holds, and [`run`] computes the others.

mod by_point;
mod chain;
mod check;
mod context;
mod cores;
mod execute;
mod expand;
mod files;
mod fitting;
mod gather;
mod graph;
mod job;
mod node;
mod outcome;
mod plan;
mod progress;
mod queue;
mod recover;
mod registry;
mod remote;
mod report;
mod schedule;
mod step;
mod wiring;

pub use chain::{CHOSEN, Link, Predictor};
pub use check::{Check, Facts, Kind};
pub use context::{Cancelled, Context, Input};
pub use files::{File, Wanted, find_files};
pub use fitting::{Fitting, Request, Rounds};
pub use graph::{Bindings, Graph, Selection, TaskId};
pub use labsweep_cache::{Artifact, Blob, Digest};
pub use node::{AtPrediction, Cost, Gather, Node, Output};
pub use outcome::{Counts, Failure, Outcome};
pub use plan::{NodePlan, Plan, plan};
pub use progress::{Event, Progress, Status};
pub use registry::{NodeType, Registry};
pub use remote::{Executor, KnownFiles, Offer, Reply, Ticket, Verdict, serve};
pub use report::{Report, Rows};
pub use schedule::{Options, run, run_with};
