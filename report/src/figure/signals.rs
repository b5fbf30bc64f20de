//! Figures of the signals themselves, with their segments and what was rejected.

use super::chart::{Roles, Series};
use super::{Chart, Colour, Entry, Figure, Glyph, Mark, Panel, Scale, Style};
use crate::grid::{Facet, Grid};
use crate::swept::Runs;
use crate::{Result, Swept};

/// One channel of one sample.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trace {
    pub points: Vec<(f64, f64)>,
    pub x_title: String,
    pub y_title: String,
    pub segments: Vec<Segment>,
}

/// A named stretch of a signal.
#[derive(Debug, Clone, PartialEq)]
pub struct Segment {
    pub start: f64,
    pub end: f64,
    pub name: String,
    pub rejected: bool,
}

impl Segment {
    pub(super) const REJECTED: Style =
        Style { colour: Colour(0xd55e00), dash: 2, marker: 0, faint: false };
}

impl Chart {
    /// The traces in a grid, with each of the last `traits` axes that has no place inside a series.
    pub(super) fn overlay<'a>(
        &self,
        traces: &'a Swept<Trace>,
        traits: usize,
    ) -> Result<(Grid<Runs<'a, Trace>>, Roles)> {
        let grid = traces.grid(&self.selection, &self.placed(), &self.labels)?;
        let mut roles = self.roles(&grid, Vec::new())?;
        let placed = roles.all();
        roles.inner.extend(
            (traces.axes.len() - traits..traces.axes.len()).filter(|d| !placed.contains(d)),
        );
        Ok((grid, roles))
    }

    /// Overlays the traces of each panel. The last `traits` axes tell the traces of one dataset
    /// apart, and those of them that have no place are overlaid in one style. Of each series in a
    /// panel at most `most` traces are drawn, evenly picked.
    pub fn signals(
        &self,
        traces: &Swept<Trace>,
        traits: usize,
        most: usize,
    ) -> Result<Vec<Figure>> {
        let (grid, roles) = self.overlay(traces, traits)?;
        let draw = |_: &Facet<_>, series: &[Series<Runs<Trace>>]| {
            let first = &series[0].cells[0].1[0].value;
            let [x, y] = [&first.x_title, &first.y_title].map(Scale::titled);
            let mut panel = Panel { x: Scale { from_zero: true, ..x }, y, ..Panel::default() };
            let mut drawn = Vec::new();
            for series in series {
                let all: Vec<_> =
                    series.cells.iter().flat_map(|cell| cell.1).map(|run| &run.value).collect();
                let count = all.len().min(most);
                drawn.extend((0..count).map(|at| (all[at * all.len() / count], series.style)));
                series.enter(&mut panel, Glyph::Line, "");
            }
            mark_segments(&mut panel, &drawn.iter().map(|drawn| drawn.0).collect::<Vec<_>>());
            let faint = drawn.len() > 2 || first.points.len() > 1000;
            let lines = drawn
                .into_iter()
                .map(|(trace, style)| Mark::Line(trace.points.clone(), Style { faint, ..style }));
            panel.marks.extend(lines);
            Ok(panel)
        };
        self.compose(&grid, &roles, draw, |facet, figure| {
            let lines = figure.panels.iter().flat_map(|panel| &panel.marks);
            let drawn = lines.filter(|mark| matches!(mark, Mark::Line(..))).count();
            let all: usize = facet.cells.iter().map(|cell| cell.1.len()).sum();
            figure
                .notes
                .extend((drawn < all).then(|| format!("{drawn} of {all} signals are shown.")));
            figure.notes.extend(traces.describe_failures(&grid, facet));
        })
    }
}

/// Marks the segments if all the traces that have any agree on them, to within a hundredth.
fn mark_segments(panel: &mut Panel, traces: &[&Trace]) {
    let mut cut =
        traces.iter().map(|trace| &trace.segments).filter(|segments| !segments.is_empty());
    let Some(mut segments) = cut.next().cloned() else { return };
    let slack = 0.01 * (segments[segments.len() - 1].end - segments[0].start).abs();
    let same = |a: &Segment, b: &Segment| {
        a.name == b.name && (a.start - b.start).abs() <= slack && (a.end - b.end).abs() <= slack
    };
    for others in cut {
        if others.len() != segments.len() || !segments.iter().zip(others).all(|(a, b)| same(a, b)) {
            return;
        }
        segments.iter_mut().zip(others).for_each(|(own, other)| own.rejected |= other.rejected);
    }
    if segments.iter().any(|segment| segment.rejected) {
        panel.legend.push(Entry {
            text: "Rejected segment".into(),
            style: Segment::REJECTED,
            glyph: Glyph::Patch,
        });
    }
    // One line serves two segments that meet.
    for at in 1..segments.len() {
        if (segments[at].start - segments[at - 1].end).abs() <= slack {
            segments[at - 1].end = segments[at].start;
        }
    }
    panel.marks.extend(segments.into_iter().map(Mark::Segment));
}
