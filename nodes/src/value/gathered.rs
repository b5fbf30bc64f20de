//! The inputs of a node that gathers a whole sweep, each at its place along the axes.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use labsweep_engine::{Artifact, Context};
use labsweep_report::{Axis, AxisKind, Run, Selection, Swept};
use labsweep_schema::same_label;

/// The axis that tells several inputs apart.
pub const INPUT_AXIS: &str = "input";

/// For each axis the position of a label, or `None` if the point does not use the axis.
pub type At = Vec<Option<usize>>;

pub fn kind_of(axis: &str) -> AxisKind {
    match axis {
        "repeat" => AxisKind::Repeat,
        "fold" => AxisKind::Fold,
        _ if axis.strip_prefix("fold_").is_some_and(|n| n.parse::<u8>().is_ok()) => AxisKind::Fold,
        _ => AxisKind::Swept,
    }
}

pub struct Gathered<'a> {
    pub axes: Vec<Axis>,
    /// A point that failed has no artifact.
    pub points: Vec<(At, Option<&'a Artifact>)>,
}

impl<'a> Gathered<'a> {
    pub fn of(task: &'a Context) -> Self {
        let axis = |(name, labels): &(Arc<str>, Vec<Arc<str>>)| Axis {
            kind: kind_of(name),
            ..Axis::swept(name, labels)
        };
        let mut axes: Vec<_> = task.axes().iter().map(axis).collect();
        let mut nodes: Vec<_> = task.inputs().iter().map(|input| &input.node).collect();
        nodes.dedup();
        axes.extend((nodes.len() > 1).then(|| Axis::swept(INPUT_AXIS, nodes)));
        let positions: Vec<HashMap<&str, usize>> = axes
            .iter()
            .map(|axis| axis.labels.iter().map(String::as_str).zip(0..).collect())
            .collect();
        let points = task.inputs().iter().map(|input| {
            let place = |(axis, positions): (&Axis, &HashMap<&str, usize>)| {
                let bound = input.point.iter().find(|(name, _)| **name == axis.name);
                let node = (axis.name == INPUT_AXIS).then_some(&input.node);
                positions.get(&**bound.map(|(_, label)| label).or(node)?).copied()
            };
            (axes.iter().zip(&positions).map(place).collect(), input.output.as_ref())
        });
        Self { points: points.collect(), axes }
    }

    /// Drops the points that `selection` leaves out, so that they are never read.
    ///
    /// Its values were checked against the file, so one that an axis lacks now was taken away by
    /// `--set`, and is dropped from the selection. Gives `false` if that leaves nothing to show.
    pub fn narrow(&mut self, selection: &mut Selection) -> bool {
        for (index, axis) in self.axes.iter().enumerate().filter(|it| it.1.name != INPUT_AXIS) {
            let Some(wanted) = selection.get_mut(&axis.name) else { continue };
            wanted.retain(|value| axis.labels.iter().any(|label| same_label(label, value)));
            let is_wanted = |label: &String| wanted.iter().any(|value| same_label(label, value));
            let kept: Vec<_> = axis.labels.iter().map(is_wanted).collect();
            self.points.retain(|(at, _)| !wanted.is_empty() && at[index].is_none_or(|at| kept[at]));
        }
        !self.points.is_empty()
    }

    /// What `read` finds in each point that did not fail, with whether it leaks and is simulated.
    pub fn read<T>(
        &self,
        read: impl Fn(&At, &Artifact) -> Result<Vec<(T, bool, bool)>>,
    ) -> Result<Swept<T>> {
        let mut swept = Swept { axes: self.axes.clone(), runs: Vec::new(), failed: Vec::new() };
        for (at, artifact) in &self.points {
            let Some(artifact) = artifact else {
                swept.failed.push(at.clone());
                continue;
            };
            let run =
                |(value, leakage, simulated)| Run { at: at.clone(), value, leakage, simulated };
            swept.runs.extend(read(at, artifact)?.into_iter().map(run));
        }
        Ok(swept)
    }
}
