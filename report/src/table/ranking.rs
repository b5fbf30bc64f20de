//! The table of features, from the most to the least important.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Cell, Notation, Pivot, Row, Spread, Table};
use crate::metrics::mean;
use crate::stats::standard_deviation;
use crate::swept::Runs;
use crate::{Result, SpreadKind, Swept};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// The most important first.
    pub features: Vec<Ranked>,
    /// Whether it rests on scores that leak.
    pub leakage: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranked {
    pub name: String,
    pub importance: f64,
    pub kept: bool,
}

impl Pivot {
    /// A table for each point, with each feature's mean importance over repeats and folds.
    pub fn ranking(&self, rankings: &Swept<Ranking>) -> Result<Vec<Table>> {
        let grid = rankings.grid(&self.selection, &[], &self.labels)?;
        self.numbered(grid.facets(&[]).iter().map(|facet| {
            let mut table = self.ranked(facet.cells[0].1);
            table.scope = grid.scope(facet);
            let what = if self.spread == SpreadKind::Sd { "Mean ± SD" } else { "Mean" };
            table.notes.extend(grid.describe(facet).map(|runs| format!("{what} over {runs}.")));
            table.notes.extend(rankings.describe_failures(&grid, facet));
            Ok(table)
        }))
    }

    fn ranked(&self, runs: &Runs<Ranking>) -> Table {
        let mut features: IndexMap<&str, (Vec<f64>, usize)> = IndexMap::new();
        for feature in runs.iter().flat_map(|run| &run.value.features) {
            let (importances, kept) = features.entry(&feature.name).or_default();
            importances.push(feature.importance);
            *kept += usize::from(feature.kept);
        }
        let average = |all: &[f64]| mean(all.iter().copied()).unwrap_or_default();
        features.sort_by(|_, a, _, b| average(&b.0).total_cmp(&average(&a.0)));
        let (all, is_choice) = (features.len(), features.values().any(|it| it.1 < it.0.len()));
        features.truncate(self.top.unwrap_or(all));
        let (leakage, simulated) =
            (runs.iter().any(|run| run.leakage), runs.iter().any(|run| run.simulated));
        let rows = features.iter().zip(1..).map(|((name, (importances, kept)), rank)| {
            let spread = standard_deviation(importances).filter(|_| self.spread == SpreadKind::Sd);
            let notation = Notation::Fixed(self.decimals.unwrap_or(3));
            let cell =
                Cell::of_number(average(importances), notation).with_spread(spread.map(Spread::Sd));
            let survivors =
                (importances.len() < runs.len()).then_some((importances.len(), runs.len()));
            let kept = match runs.len() {
                1 => ["no", "yes"][*kept].to_owned(),
                count => format!("{kept} of {count}"),
            };
            let cells = [Cell { leakage, simulated, survivors, ..cell }].into_iter();
            Row {
                labels: vec![format!("{rank}"), self.labels.title(name)],
                cells: cells.chain(is_choice.then(|| Cell::of_text(kept))).collect(),
            }
        });
        let columns = ["Importance"].into_iter().chain(is_choice.then_some("Kept"));
        let shown = features.len();
        Table {
            stub: vec!["Rank".into(), "Feature".into()],
            columns: columns.map(|heading| vec![heading.into()]).collect(),
            rows: rows.collect(),
            notes: Vec::from_iter(
                (shown < all).then(|| format!("The first {shown} of {all} features.")),
            ),
            ..Table::default()
        }
    }
}
