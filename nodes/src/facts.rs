//! What nodes tell those that follow them, so that mistakes show before any data is read.

/// The name of each part that is held out.
pub const HELD_OUT: &str = "held out";
/// The name of a node that has been fitted, after which nothing may be split.
pub const FITTED: &str = "fitted";
/// A model's task: `classification` or `regression`.
pub const TASK: &str = "task";
/// The name of each metric among scores.
pub const METRIC: &str = "metric";
/// The name of each part that has been scored.
pub const SCORED: &str = "scored";
