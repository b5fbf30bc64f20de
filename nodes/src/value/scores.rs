//! What an `evaluate` node gives, and gathering that from every point of a sweep.

use anyhow::Result;
use labsweep_engine::Context;
use labsweep_report::metrics::Metric;
use labsweep_report::{Axis, AxisKind, Measured, Score, Scores};
use serde::{Deserialize, Serialize};

use super::Stored;

/// The axis that tells several inputs apart.
pub const INPUT_AXIS: &str = "input";

/// The scores of one point.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scored {
    pub metrics: Vec<Metric>,
    pub parts: Vec<Measured>,
}

impl Stored for Scored {
    const NAME: &'static str = "scores";
}

pub fn kind_of(axis: &str) -> AxisKind {
    match axis {
        "repeat" => AxisKind::Repeat,
        "fold" => AxisKind::Fold,
        _ if axis.strip_prefix("fold_").is_some_and(|n| n.parse::<u8>().is_ok()) => AxisKind::Fold,
        _ => AxisKind::Swept,
    }
}

/// The scores of all the inputs of a node that gathers every axis.
pub fn gather(task: &Context) -> Result<Scores> {
    let axis = |name: &str, labels: Vec<String>| Axis {
        name: name.to_owned(),
        kind: kind_of(name),
        labels,
    };
    let mut axes: Vec<_> = (task.axes().iter())
        .map(|(name, labels)| axis(name, labels.iter().map(|it| it.to_string()).collect()))
        .collect();
    let mut nodes: Vec<_> = task.inputs().iter().map(|input| input.node.to_string()).collect();
    nodes.dedup();
    if nodes.len() > 1 {
        axes.push(axis(INPUT_AXIS, nodes));
    }
    let positions: Vec<std::collections::HashMap<&str, usize>> =
        axes.iter().map(|axis| axis.labels.iter().map(String::as_str).zip(0..).collect()).collect();

    let (mut metrics, mut rows) = (Vec::new(), Vec::new());
    for input in task.inputs() {
        let place = |(axis, positions): (&Axis, &std::collections::HashMap<&str, usize>)| {
            let bound = input.point.iter().find(|(name, _)| **name == axis.name);
            let label =
                bound.map(|(_, label)| label).or((axis.name == INPUT_AXIS).then_some(&input.node));
            positions.get(&**label?).copied()
        };
        let at: Vec<_> = axes.iter().zip(&positions).map(place).collect();
        let Some(output) = &input.output else {
            rows.push(Score { at, measured: None });
            continue;
        };
        let scored = Scored::read(task, output)?;
        for metric in &scored.metrics {
            if !metrics.contains(metric) {
                metrics.push(*metric);
            }
        }
        for mut measured in scored.parts {
            let own = |metric| scored.metrics.iter().position(|known| known == metric);
            measured.values = metrics.iter().map(|metric| measured.values[own(metric)?]).collect();
            rows.push(Score { at: at.clone(), measured: Some(measured) });
        }
    }
    let measured = rows.iter_mut().filter_map(|row| row.measured.as_mut());
    measured.for_each(|measured| measured.values.resize(metrics.len(), None));
    Ok(Scores { axes, metrics, rows })
}
