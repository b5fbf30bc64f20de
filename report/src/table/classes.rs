//! Tables of how each class fared: its own metrics, and the confusion matrix.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{Cell, Notation, Pivot, Row, Table};
use crate::metrics::Metric;
use crate::swept::Runs;
use crate::{Axis, CLASS, Measured, Predictions, Result, Score, Scores, Swept, merge_orders};

/// The metrics that one class has against the rest.
pub const PER_CLASS_METRICS: [Metric; 10] = {
    use Metric::*;
    [Accuracy, Sensitivity, Specificity, Precision, Npv, F1, Fpr, Fnr, RocAuc, AveragePrecision]
};

impl Pivot {
    /// Each class against the rest. `predictions` ends with the axis `part`, and gains `class`.
    pub fn per_class(
        &self,
        predictions: &Swept<Predictions>,
        metrics: &[Metric],
    ) -> Result<Vec<Table>> {
        let classes = merge_orders(predictions.runs.iter().map(|run| &run.value.classes[..]));
        let part = predictions.axes.len() - 1;
        let at = |point: &[Option<usize>], class| [&point[..part], &[Some(class)]].concat();
        let mut rows = Vec::new();
        for run in &predictions.runs {
            let outcomes = run.value.classified("a table per class")?;
            let confusion = outcomes.confusion();
            let groups = run.value.groups.iter().collect::<HashSet<_>>().len();
            let measured = Measured {
                part: predictions.axes[part].labels[run.at[part].unwrap_or(0)].clone(),
                n: outcomes.truth.len(),
                n_train: run.value.trained_on,
                groups: (groups < outcomes.truth.len()).then_some(groups),
                samples: BuildHasherDefault::<DefaultHasher>::default().hash_one(&run.value.groups),
                leakage: run.leakage,
                simulated: run.simulated,
                ..Measured::default()
            };
            for (class, name) in run.value.classes.iter().enumerate() {
                let value = |&metric: &Metric| match metric {
                    Metric::RocAuc => outcomes.ranking(class)?.roc_auc(),
                    Metric::AveragePrecision => outcomes.ranking(class)?.average_precision(),
                    _ => confusion.of(class).score(metric),
                };
                let values = metrics.iter().map(value).collect();
                let class = classes.iter().position(|known| known == name).unwrap_or(0);
                let measured = Some(Measured { values, ..measured.clone() });
                rows.push(Score { at: at(&run.at, class), measured });
            }
        }
        for point in &predictions.failed {
            rows.extend((0..classes.len()).map(|c| Score { at: at(point, c), measured: None }));
        }
        let axes = [&predictions.axes[..part], &[Axis::swept(CLASS, &classes)]].concat();
        let mut pivot = self.clone();
        if !self.rows.iter().chain(&self.columns).any(|name| name == CLASS) {
            pivot.rows.push(CLASS.into());
        }
        pivot.tables(&Scores { axes, metrics: metrics.to_vec(), rows })
    }

    /// A confusion matrix for each point and part, summed over repeats and folds. With `percent`,
    /// each row is shared out to 100.
    pub fn confusion(&self, predictions: &Swept<Predictions>) -> Result<Vec<Table>> {
        let grid = predictions.grid(&self.selection, &[], &self.labels)?;
        let facets = grid.facets(&[]);
        self.numbered(facets.iter().map(|facet| {
            let mut table = self.matrix(facet.cells[0].1)?;
            table.scope = grid.scope(facet);
            table.notes.extend(grid.describe(facet).map(|runs| format!("Summed over {runs}.")));
            table.notes.extend(predictions.describe_failures(&grid, facet));
            Ok(table)
        }))
    }

    fn matrix(&self, runs: &Runs<Predictions>) -> Result<Table> {
        let pooled = Predictions::pool(&runs.iter().map(|run| &run.value).collect::<Vec<_>>())?;
        let counts = pooled.classified("a confusion matrix")?.confusion().counts;
        let names: Vec<_> =
            pooled.classes.iter().map(|name| self.labels.value(CLASS, name)).collect();
        let (leakage, simulated) =
            (runs.iter().any(|r| r.leakage), runs.iter().any(|r| r.simulated));
        let rows = counts.iter().zip(&names).enumerate().map(|(truth, (counts, name))| {
            let total: usize = counts.iter().sum();
            let cells = counts.iter().enumerate().map(|(predicted, &count)| {
                let share = 100.0 * count as f64 / total as f64;
                let cell = match self.percent {
                    true => Cell::of_number(share, Notation::Fixed(self.decimals.unwrap_or(1))),
                    false => Cell::of_count(count),
                };
                Cell { bold: predicted == truth && !self.no_bold, leakage, simulated, ..cell }
            });
            let total = Cell { simulated, ..Cell::of_count(total) };
            Row { labels: vec![name.clone()], cells: cells.chain([total]).collect() }
        });
        let heading = if self.percent { "Predicted (%)" } else { "Predicted" };
        let columns = names.iter().map(|name| vec![heading.to_string(), name.clone()]);
        Ok(Table {
            stub: vec!["True".into()],
            columns: columns.chain([vec!["Total".into()]]).collect(),
            rows: rows.collect(),
            ..Table::default()
        })
    }
}
