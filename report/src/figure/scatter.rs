//! Samples as points on two of their features.

use super::chart::Series;
use super::{Chart, Figure, Glyph, Mark, Panel, Style, Trace};
use crate::grid::Facet;
use crate::swept::Runs;
use crate::{Result, Swept};

impl Chart {
    /// As [`Chart::signals`], for traces of one point each.
    pub fn scatter(&self, samples: &Swept<Trace>, traits: usize) -> Result<Vec<Figure>> {
        let (grid, roles) = self.overlay(samples, traits)?;
        let draw = |_: &Facet<_>, series: &[Series<Runs<Trace>>]| {
            let first = &series[0].cells[0].1[0].value;
            let [x, y] = [&first.x_title, &first.y_title].map(super::Scale::titled);
            let mut panel = Panel { x, y, square: true, ..Panel::default() };
            let mut clouds = Vec::new();
            for series in series {
                let runs = series.cells.iter().flat_map(|cell| cell.1);
                let points: Vec<_> = runs.flat_map(|run| run.value.points.clone()).collect();
                clouds.push((points, series.style));
                series.enter(&mut panel, Glyph::Point, "");
            }
            // A rare class goes on top, where a common one cannot hide it.
            clouds.sort_by_key(|cloud| std::cmp::Reverse(cloud.0.len()));
            let faint = clouds.iter().map(|cloud| cloud.0.len()).sum::<usize>() > 400;
            let marks = clouds
                .into_iter()
                .map(|(points, style)| Mark::Points(points, Style { faint, ..style }));
            panel.marks.extend(marks);
            Ok(panel)
        };
        self.compose(&grid, &roles, draw, |facet, figure| {
            figure.notes.extend(samples.describe_failures(&grid, facet));
            super::curves::note_hidden_points(figure);
        })
    }
}
