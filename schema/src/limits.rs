//! The sizes past which an experiment file is refused.

/// Bytes in an experiment file, and in any text that `${name}` builds.
pub const FILE_BYTES: usize = 4 << 20;
/// Levels of nested lists and mappings, counting through aliases and `$names`.
pub const NESTING: usize = 48;
/// Values in a file once its aliases are expanded, and in a node once its `$names` are.
pub const VALUES: usize = 500_000;
/// Values of one axis, and repeats.
pub const AXIS_VALUES: usize = 100_000;
/// Axes in one sweep.
pub const AXES: usize = 64;
/// Nodes in one experiment.
pub const NODES: usize = 1_000;
/// Nodes in one chain of inputs.
pub const CHAIN: usize = 200;
/// Combinations of the axes that one node uses, before `exclude`.
pub const POINTS: usize = 1_000_000;
/// Tasks in one run.
pub const TASKS: usize = 3_000_000;
