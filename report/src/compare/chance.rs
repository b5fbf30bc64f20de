//! The label-permutation test: does a model beat itself trained on shuffled labels?

use crate::metrics::mean;
use crate::stats::{holm, permutation_p, standard_deviation};
use crate::table::{Cell, Notation, Pivot, Row, Spread, Table};
use crate::{Error, Result, Scores};

impl Pivot {
    /// The first value of `axis` is the run with true labels, and each other is one shuffle.
    pub fn chance(&self, scores: &Scores, axis: &str) -> Result<Vec<Table>> {
        let grid = scores.grid(&self.selection, &[], &self.labels)?;
        let shuffles = grid.dimension(axis)?;
        let points = grid.choices(&[shuffles]);
        let facets = grid.facets(&[&points[..], &[shuffles]].concat());
        self.numbered(facets.iter().map(|facet| {
            let metric = facet.cells[0].1.metric;
            let notation = self.notation(metric, facet);
            let (mut rows, mut p) = (Vec::new(), Vec::new());
            for (key, cells) in facet.groups(&points) {
                let (real, shuffled): (Vec<_>, Vec<_>) =
                    cells.into_iter().partition(|cell| cell.0[shuffles] == Some(0));
                let Some((_, real)) = real.first().filter(|_| !shuffled.is_empty()) else {
                    return Err(Error::new("the test needs the true labels and their shuffles")
                        .hint(format!("take `{axis}` out of `where`")));
                };
                let shuffled = shuffled.iter().filter(|cell| cell.1.is_complete());
                let shuffled: Vec<_> = shuffled.filter_map(|cell| cell.1.mean()).collect();
                let merits: Vec<_> = shuffled.iter().map(|&value| metric.merit(value)).collect();
                let observed = real.mean().filter(|_| real.is_complete());
                let own = observed.map(|observed| permutation_p(metric.merit(observed), &merits));
                let by_luck = Cell::of_number(mean(shuffled.iter().copied()), notation);
                let cells = [
                    observed
                        .map_or(Cell::of_text("failed"), |value| Cell::of_number(value, notation)),
                    by_luck.with_spread(standard_deviation(&shuffled).map(Spread::Sd)),
                    Cell::of_count(shuffled.len()),
                    Cell::of_number(own, Notation::PValue),
                ];
                let mut cells = cells.map(|cell| Cell { simulated: real.simulated(), ..cell });
                cells[..2].iter_mut().for_each(|cell| cell.leakage = real.leakage());
                let labels =
                    points.iter().zip(key).map(|(&d, at)| grid.dimensions[d].label(at).into());
                rows.push(Row { labels: labels.collect(), cells: cells.into() });
                p.push(own.unwrap_or(1.0));
            }
            let title = self.labels.metric(metric);
            let mut columns: Vec<_> =
                ["True labels", "Shuffled"].map(|h| vec![title.clone(), h.into()]).into();
            columns.extend(["Shuffles", "p"].map(|heading| vec![heading.to_string()]));
            if rows.len() > 1 {
                columns.push(vec!["p (Holm)".into()]);
                for (row, adjusted) in rows.iter_mut().zip(holm(&p, p.len())) {
                    let cell =
                        Cell::of_number(row.cells[3].number().map(|_| adjusted), Notation::PValue);
                    row.cells.push(Cell { simulated: row.cells[0].simulated, ..cell });
                }
            }
            let mut notes = vec![
                "Label-permutation test: p = (1 + shuffles that scored as well) / (1 + shuffles). \
                 Shuffled scores are mean ± SD."
                    .to_string(),
            ];
            notes.extend(grid.describe_parts(facet));
            let scope = grid.scope_without_metric(facet);
            let stub = points.iter().map(|&d| grid.dimensions[d].title.clone()).collect();
            Ok(Table { scope, stub, columns, rows, notes, ..Table::default() })
        }))
    }
}
