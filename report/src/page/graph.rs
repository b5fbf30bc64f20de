//! Draws the experiment's graph as SVG, with each step to the right of its inputs.

use std::fmt::Write;

use super::Step;
use crate::figure::text;
use crate::markup::escape;

const HEIGHT: f64 = 38.0;
const GAP: (f64, f64) = (26.0, 12.0);

pub(super) fn draw(steps: &[Step]) -> String {
    let mut columns = vec![0; steps.len()];
    for _ in steps {
        for (at, step) in steps.iter().enumerate() {
            columns[at] = step.inputs.iter().map(|&input| columns[input] + 1).max().unwrap_or(0);
        }
    }
    let detail = |step: &Step| match (step.tasks, step.failed) {
        (1, 0) => step.kind.clone(),
        (tasks, 0) => format!("{} × {tasks}", step.kind),
        (tasks, failed) => format!("{}: {failed} of {tasks} failed", step.kind),
    };
    // The left, top and width of each box.
    let mut boxes = vec![(0.0, 0.0, 0.0); steps.len()];
    let (mut left, mut bottom) = (1.0, 0.0f64);
    let mut depths = vec![0; steps.len()];
    for _ in steps {
        for (at, step) in steps.iter().enumerate() {
            step.inputs.iter().for_each(|&input| depths[input] = depths[input].max(depths[at] + 1));
        }
    }
    for column in 0..=columns.iter().copied().max().unwrap_or(0) {
        // The longest chain stays on the top line, and side branches hang below it.
        let mut members: Vec<_> = (0..steps.len()).filter(|&at| columns[at] == column).collect();
        members.sort_by_key(|&at| std::cmp::Reverse(depths[at]));
        let widths = members.iter().map(|&at| {
            text::width(&steps[at].name, 13.0).max(text::width(&detail(&steps[at]), 11.0))
        });
        let width = widths.fold(0.0, f64::max) + 16.0;
        for (row, &at) in members.iter().enumerate() {
            boxes[at] = (left, 1.0 + row as f64 * (HEIGHT + GAP.1), width);
            bottom = bottom.max(boxes[at].1 + HEIGHT + 1.0);
        }
        left += width + GAP.0;
    }
    let (mut edges, mut nodes) = (String::new(), String::new());
    for (at, (step, &(x, y, width))) in steps.iter().zip(&boxes).enumerate() {
        for &input in &step.inputs {
            let (from, level, end) =
                (boxes[input].0 + boxes[input].2, boxes[input].1 + HEIGHT / 2.0, y + HEIGHT / 2.0);
            // An edge that skips a column runs along the gap between two rows of boxes.
            let lane =
                if columns[at] > columns[input] + 1 { y + HEIGHT + GAP.1 / 2.0 } else { end };
            let (turn, back) = (from + GAP.0 / 2.0, x - GAP.0 / 2.0);
            let _ = write!(
                edges,
                "<path d=\"M{from:.1} {level}H{turn:.1}V{lane}H{back:.1}V{end}H{x:.1}m-5 -3l5 3l-5 3\"/>"
            );
        }
        let (class, centre) = (if step.failed > 0 { "failed" } else { "done" }, x + width / 2.0);
        let _ = write!(
            nodes,
            "<a href=\"#step-{at}\"><rect class=\"{class}\" x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{HEIGHT}\" rx=\"4\"/>\
             <text x=\"{centre:.1}\" y=\"{}\" font-size=\"13\">{}</text>\
             <text x=\"{centre:.1}\" y=\"{}\" font-size=\"11\" fill=\"#555\">{}</text></a>",
            y + 16.0,
            escape(&step.name),
            y + 30.0,
            escape(&detail(step)),
        );
    }
    format!(
        "<svg class=\"graph\" width=\"{:.0}\" height=\"{}\" font-family=\"{}\" text-anchor=\"middle\">{edges}{nodes}</svg>",
        left - GAP.0 + 2.0,
        bottom + GAP.1,
        text::FAMILY,
    )
}
