//! The repeats and folds of one point as a mean and spread, and the words that explain them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grid::{Facet, Grid};
use crate::metrics::{Metric, mean};
use crate::stats::{corrected_standard_error, standard_deviation, t_95};
use crate::table::Spread;
use crate::{AxisKind, Measured, Score};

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
    pub fn new(metric: Metric, column: usize) -> Summary<'a> {
        Summary { metric, column, rows: Vec::new() }
    }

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
                let error = corrected_standard_error(&values, self.overlap())?;
                let (centre, reach) = (self.mean()?, t_95(values.len() - 1)? * error);
                Some(Spread::Interval(centre - reach, centre + reach))
            }
        }
    }
}

impl Grid<'_> {
    /// What was averaged, as in "Mean ± SD over 3 repeats and 5 folds."
    pub fn describe_spread(&self, facet: &Facet, kind: SpreadKind) -> Option<String> {
        let cells = || facet.cells.iter().map(|cell| cell.1);
        let varied = self.scores.axes.iter().enumerate().filter_map(|(at, axis)| {
            let distinct = |cell: &Summary| {
                cell.rows.iter().filter_map(|row| row.at[at]).collect::<BTreeSet<_>>().len()
            };
            let count = || cells().map(distinct).max().filter(|&count| count > 1);
            match axis.kind {
                AxisKind::Swept => None,
                AxisKind::Repeat => Some(format!("{} repeats", count()?)),
                AxisKind::Fold if axis.name == "fold" => Some(format!("{} folds", count()?)),
                AxisKind::Fold => Some(format!("{} folds ({})", count()?, axis.name)),
            }
        });
        let varied = varied.collect::<Vec<_>>().join(" and ");
        if varied.is_empty() {
            let shown =
                kind != SpreadKind::None && cells().any(|c| c.resampled_interval().is_some());
            let grouped = cells().flat_map(Summary::measured).any(|m| m.groups.is_some());
            let unit = if grouped { "groups" } else { "samples" };
            return shown.then(|| format!("95% intervals from resampling the held-out {unit}."));
        }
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
    pub fn describe_parts(&self, facet: &Facet) -> Option<String> {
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
