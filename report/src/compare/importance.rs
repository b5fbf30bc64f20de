//! How much each axis of a sweep matters to a score.

use crate::grid::{Facet, Grid};
use crate::metrics::mean;
use crate::stats::variance_explained;
use crate::summary::Summary;
use crate::table::{Cell, Notation, Pivot, Row, Table};
use crate::{Error, Result, Scores};

impl Pivot {
    /// For each metric and part, the main effect of each of `axes`: by default all that vary.
    pub fn importance(&self, scores: &Scores, axes: &[String]) -> Result<Vec<Table>> {
        let grid = scores.grid(&self.selection, &axes.iter().collect::<Vec<_>>(), &self.labels)?;
        let axes = if axes.is_empty() { grid.choices(&[]) } else { grid.place(axes)? };
        if axes.is_empty() || axes.iter().any(|&axis| axis >= grid.part()) {
            return Err(
                Error::new("there is no axis to weigh").hint("name axes of the sweep that vary")
            );
        }
        self.numbered(grid.facets(&axes).iter().map(|facet| Ok(self.effects(&grid, facet, &axes))))
    }

    fn effects(&self, grid: &Grid<Summary>, facet: &Facet<Summary>, axes: &[usize]) -> Table {
        let metric = facet.cells[0].1.metric;
        let cells = facet.cells.iter().copied().filter(|cell| cell.1.is_complete());
        let complete = Facet { at: Vec::new(), cells: cells.collect() };
        let notation = self.notation(metric, facet);
        let leakage = complete.cells.iter().any(|cell| cell.1.leakage());
        let simulated = complete.cells.iter().any(|cell| cell.1.simulated());
        let effect = |&axis: &usize| {
            let mut levels = complete.groups(&[axis]);
            levels.retain(|key, _| key[0].is_some());
            let values =
                levels.values().map(|cells| cells.iter().filter_map(|c| c.1.mean()).collect());
            let values: Vec<Vec<f64>> = values.collect();
            let means = values.iter().filter_map(|values| mean(values.iter().copied()));
            let mut ranked: Vec<_> = levels.keys().zip(means).collect();
            ranked.sort_by(|a, b| metric.merit(b.1).total_cmp(&metric.merit(a.1)));
            let share = variance_explained(&values);
            let mut cells =
                vec![Cell::of_number(share.map(|share| 100.0 * share), Notation::Fixed(1))];
            for (key, mean) in [ranked.first()?, ranked.last()?] {
                cells.push(Cell::of_text(grid.dimensions[axis].label(key[0])));
                cells.push(Cell { leakage, ..Cell::of_number(*mean, notation) });
            }
            cells.iter_mut().for_each(|cell| cell.simulated = simulated);
            Some((
                share.unwrap_or(0.0),
                Row { labels: vec![grid.dimensions[axis].title.clone()], cells },
            ))
        };
        let mut rows: Vec<_> = axes.iter().filter_map(effect).collect();
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut columns = vec![vec!["Variance explained (%)".to_string()]];
        for end in ["Best", "Worst"] {
            columns
                .extend(["Value".into(), self.labels.metric(metric)].map(|h| vec![end.into(), h]));
        }
        let mut notes = vec![format!(
            "Main effects (η²) on the mean scores of {} points, each among the points that use the \
             axis. Best and worst are means over the other axes.",
            complete.cells.len()
        )];
        let failed = facet.cells.len() - complete.cells.len();
        notes.extend(
            (failed > 0).then(|| format!("Left out for failed or undefined runs: {failed}.")),
        );
        let scope = grid.scope_without_metric(facet);
        let rows = rows.into_iter().map(|row| row.1).collect();
        Table { scope, stub: vec!["Axis".into()], columns, rows, notes, ..Table::default() }
    }
}
