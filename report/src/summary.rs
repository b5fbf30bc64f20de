//! The repeats and folds of one point as a mean and spread, and the words that explain them.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grid::{Facet, Grid, Key, UNUSED};
use crate::metrics::{Metric, mean};
use crate::stats::{interval, standard_deviation};
use crate::table::Spread;
use crate::{Axis, Labels, Measured, Result, Score, Scores, Selection};

/// How to show the variation of a score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SpreadKind {
    /// The standard deviation over repeats and folds.
    #[default]
    Sd,
    /// A 95% confidence interval: of the mean over repeats and folds, or, for a single score,
    /// the interval that `evaluate` found by resampling groups.
    Ci,
    /// The mean alone.
    None,
}

/// One metric of one point on one part.
pub(crate) struct Summary<'a> {
    pub metric: Metric,
    /// The metric's position in each row's values.
    column: usize,
    /// A row for each repeat and fold, failed or not.
    pub rows: Vec<&'a Score>,
}

impl<'a> Summary<'a> {
    pub fn measured(&self) -> impl Iterator<Item = &'a Measured> + '_ {
        self.rows.iter().filter_map(|row| row.measured.as_ref())
    }

    pub fn value_of(&self, row: &Score) -> Option<f64> {
        row.measured.as_ref()?.values[self.column].filter(|value| value.is_finite())
    }

    pub fn values(&self) -> Vec<f64> {
        self.rows.iter().filter_map(|row| self.value_of(row)).collect()
    }

    pub fn mean(&self) -> Option<f64> {
        mean(self.values())
    }

    /// Whether every repeat and fold gave a value.
    pub fn is_complete(&self) -> bool {
        self.rows.iter().all(|row| self.value_of(row).is_some())
    }

    pub fn leakage(&self) -> bool {
        self.measured().any(|measured| measured.leakage)
    }

    pub fn simulated(&self) -> bool {
        self.measured().any(|measured| measured.simulated)
    }

    /// The ratio of held-out to training samples if the split changed between rows, and else 0.
    pub fn overlap(&self) -> f64 {
        let splits: BTreeSet<_> = self.measured().map(|measured| measured.samples).collect();
        let ratios = self.measured().map(|m| m.n as f64 / m.n_train.max(1) as f64);
        mean(ratios).filter(|_| splits.len() > 1).unwrap_or(0.0)
    }

    fn resampled_interval(&self) -> Option<(f64, f64)> {
        let [only] = self.rows[..] else { return None };
        *only.measured.as_ref()?.intervals.get(self.column)?
    }

    pub fn spread(&self, kind: SpreadKind) -> Option<Spread> {
        let values = self.values();
        match (kind, self.resampled_interval()) {
            (SpreadKind::None, _) => None,
            (_, Some((low, high))) => Some(Spread::Interval(low, high)),
            (SpreadKind::Sd, None) => standard_deviation(&values).map(Spread::Sd),
            (SpreadKind::Ci, None) => {
                let (low, high) = interval(&values, self.overlap())?;
                let (least, most) = self.metric.bounds();
                Some(Spread::Interval(low.max(least), high.min(most)))
            }
        }
    }
}

impl Scores {
    /// A grid whose dimensions are the axes, then `part`, then `metric`.
    pub(crate) fn grid(
        &self,
        selection: &Selection,
        placed: &[&String],
        labels: &Labels,
    ) -> Result<Grid<Summary<'_>>> {
        let measured = self.rows.iter().filter_map(|row| row.measured.as_ref());
        let mut parts: IndexSet<&str> = measured.map(|measured| measured.part.as_str()).collect();
        if parts.is_empty() {
            // Every point failed, so no row names a part, yet the failures must still be shown.
            match selection.get("part") {
                Some(asked) => parts.extend(asked.iter().map(String::as_str)),
                None => parts.extend([UNUSED]),
            }
        }
        let mut axes = self.axes.clone();
        axes.push(Axis::swept("part", &parts));
        axes.push(Axis::swept("metric", self.metrics.iter().map(|metric| metric.name())));
        let entries = self.rows.iter().flat_map(|row| {
            let own = row.measured.as_ref().and_then(|m| parts.get_index_of(m.part.as_str()));
            own.map_or(0..parts.len(), |part| part..part + 1).flat_map(move |part| {
                let key = move |metric| [&row.at[..], &[Some(part), Some(metric)]].concat();
                (0..self.metrics.len()).map(move |metric| (key(metric), row))
            })
        });
        let mut grid = Grid::gather(&axes, entries, selection, placed, labels)?;
        let titles = self.metrics.iter().map(|&metric| labels.metric(metric));
        grid.dimensions[axes.len() - 1].labels = titles.collect();
        Ok(grid.map(|key: &Key, rows| {
            let column = key[key.len() - 1].unwrap_or_default();
            Summary { metric: self.metrics[column], column, rows }
        }))
    }
}

impl Grid<Summary<'_>> {
    pub fn part(&self) -> usize {
        self.dimensions.len() - 2
    }

    pub fn metric(&self) -> usize {
        self.dimensions.len() - 1
    }

    /// The axes of the sweep that the cells differ on, apart from `placed`.
    pub fn choices(&self, placed: &[usize]) -> Vec<usize> {
        self.unplaced(&[placed, &[self.part(), self.metric()]].concat())
    }

    /// As [`Grid::scope`], for a table or figure that names its metric elsewhere.
    pub fn scope_without_metric(&self, facet: &Facet<Summary>) -> Vec<(String, String)> {
        let mut scope = self.scope(facet);
        scope.retain(|entry| entry.0 != self.dimensions[self.metric()].title);
        scope
    }

    /// What was averaged, as in "Mean ± SD over 3 repeats and 5 folds."
    pub fn describe_spread(&self, facet: &Facet<Summary>, kind: SpreadKind) -> Option<String> {
        let cells = || facet.cells.iter().map(|cell| cell.1);
        let runs: Vec<_> = cells().map(|c| c.rows.iter().map(|row| &row.at).collect()).collect();
        let Some(varied) = self.describe_runs(&runs) else {
            let shown =
                kind != SpreadKind::None && cells().any(|c| c.resampled_interval().is_some());
            let grouped = cells().flat_map(Summary::measured).any(|m| m.groups.is_some());
            let unit = if grouped { "groups" } else { "samples" };
            return shown.then(|| format!("95% intervals from resampling the held-out {unit}."));
        };
        let resplit = cells().any(|cell| cell.overlap() > 0.0);
        let what = match kind {
            SpreadKind::Sd => "Mean ± SD",
            SpreadKind::Ci if resplit => "Mean and 95% interval (Nadeau–Bengio corrected)",
            SpreadKind::Ci => "Mean and 95% interval",
            SpreadKind::None => "Mean",
        };
        let how = if resplit { "with different" } else { "all with the same" };
        Some(format!("{what} over {varied}, {how} held-out samples."))
    }

    /// What was held out, as in "Scored on test: 18 samples from 3 groups."
    pub fn describe_parts(&self, facet: &Facet<Summary>) -> Option<String> {
        let mut parts: IndexMap<&str, Vec<&Measured>> = IndexMap::new();
        for (key, cell) in &facet.cells {
            let part = self.dimensions[self.part()].label(key[self.part()]);
            parts.entry(part).or_default().extend(cell.measured());
        }
        let parts = parts.iter().filter_map(|(part, rows)| {
            let samples = count_of(rows.iter().map(|row| row.n), "sample")?;
            Some(match count_of(rows.iter().filter_map(|row| row.groups), "group") {
                Some(groups) => format!("{part}: {samples} from {groups}"),
                None => format!("{part}: {samples}, taken as independent"),
            })
        });
        let parts = parts.collect::<Vec<_>>().join("; ");
        (!parts.is_empty()).then(|| format!("Scored on {parts}."))
    }
}

/// "1 group", "3 groups" or "2 to 3 groups".
pub(crate) fn count_of(counts: impl Iterator<Item = usize> + Clone, noun: &str) -> Option<String> {
    Some(match (counts.clone().min()?, counts.max()?) {
        (1, 1) => format!("1 {noun}"),
        (low, high) if low == high => format!("{low} {noun}s"),
        (low, high) => format!("{low} to {high} {noun}s"),
    })
}
