//! The experiment language: YAML with spans, sweeps, diagnostics and JSON Schema.
//!
//! Text becomes a [`Yaml`] tree, the tree an [`Experiment`]. For one sweep point,
//! [`Sweep::substitute`] fills in a node's `$names`, and [`conform`] checks the result against
//! the node's JSON Schema and gives typed JSON.

mod axis;
mod conform;
mod diagnostic;
mod editor;
mod experiment;
mod interval;
pub mod limits;
mod point;
mod shape;
mod substitute;
mod sweep;
mod yaml;

pub use axis::{Axis, Choice, same_label};
pub use conform::conform;
pub use diagnostic::{Diagnostic, Diagnostics, Sources, Span, suggest};
pub use editor::editor_schema;
pub use experiment::{Experiment, NodeDefinition};
pub use interval::Interval;
pub use point::{AxisId, Point};
pub use shape::{alternatives, describe, tag};
pub use substitute::Unresolved;
pub use sweep::{FITTING, Sweep};
pub use yaml::{Entry, Form, Yaml};
