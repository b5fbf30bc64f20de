//! The table of the data: how many samples each class has in each part.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::pivot::cross;
use super::{Cell, Pivot, Table};
use crate::summary::count_of;
use crate::swept::Runs;
use crate::{CLASS, Result, Swept, merge_orders};

const TOTAL: &str = "Total";
/// The name of the only part of data that has not been split.
pub const UNSPLIT: &str = "samples";

/// The counts of one dataset.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    pub classes: Vec<String>,
    /// For each part, or other heading such as `excluded`, a count for each class.
    pub parts: IndexMap<String, Vec<usize>>,
    /// How many groups each part holds, if samples are grouped.
    pub groups: IndexMap<String, usize>,
    /// What was removed and why.
    pub removals: Option<String>,
}

/// One count of one run.
struct Count {
    class: String,
    part: String,
    samples: usize,
}

impl Pivot {
    /// Counts by the sweep's axes, `class` and `part`. A count that differs between repeats or
    /// folds is shown as a range.
    pub fn samples(&self, tallies: &Swept<Tally>) -> Result<Vec<Table>> {
        let each = || tallies.runs.iter().map(|run| &run.value);
        let classes = merge_orders(each().map(|tally| &tally.classes[..]));
        let parts: Vec<Vec<_>> =
            each().map(|tally| tally.parts.keys().cloned().collect()).collect();
        let parts = merge_orders(parts.iter().map(Vec::as_slice));
        let mut counts = tallies.flat_map(|tally| {
            let mut counts = Vec::new();
            for part in &parts {
                let own = tally.parts.get(part).cloned().unwrap_or(vec![0; tally.classes.len()]);
                let total = (own.len() > 1).then(|| (TOTAL.to_string(), own.iter().sum()));
                let own = tally.classes.iter().cloned().zip(own).chain(total);
                counts.extend(own.map(|(class, samples)| Count {
                    class,
                    part: part.clone(),
                    samples,
                }));
            }
            counts
        });
        counts.add_axis(CLASS, &classes, |count| Some(count.class.clone()));
        counts.add_axis("part", &parts, |count| Some(count.part.clone()));

        let placed: Vec<_> = self.rows.iter().chain(&self.columns).collect();
        let grid = counts.grid(&self.selection, &placed, &self.labels)?;
        let (mut down, mut across) = (grid.place(&self.rows)?, grid.place(&self.columns)?);
        let (class, part) = (tallies.axes.len(), tallies.axes.len() + 1);
        if placed.is_empty() {
            across = grid.unplaced(&[class, part]);
        }
        down.extend((!placed.iter().any(|name| *name == CLASS)).then_some(class));
        let is_free = !down.contains(&part) && !across.contains(&part);
        across.extend((is_free && (grid.varies(part) || across.is_empty())).then_some(part));
        let facets = grid.facets(&[&down[..], &across].concat());
        self.numbered(facets.iter().map(|facet| {
            let cells: Vec<_> = facet.cells.iter().map(|cell| range(cell.1)).collect();
            let has_ranges = cells.iter().any(|cell| cell.number().is_none());
            let mut table = cross(&grid, facet, cells, (&down, &facet.keys(&down)), &across)?;
            let runs = grid.describe(facet).filter(|_| has_ranges);
            table.notes.extend(runs.map(|runs| format!("Ranges are over {runs}.")));

            let runs = facet.cells.iter().flat_map(|cell| cell.1);
            let shown: BTreeSet<_> = runs.map(|run| &run.at[..class]).collect();
            let own: Vec<_> =
                tallies.runs.iter().filter(|run| shown.contains(&run.at[..])).collect();
            let groups = parts.iter().filter_map(|part| {
                let counts = own.iter().filter_map(|run| run.value.groups.get(part).copied());
                let (count, name) = (count_of(counts, "group")?, self.labels.value("part", part));
                Some(if part == UNSPLIT { count } else { format!("{count} in {name}") })
            });
            let groups = groups.collect::<Vec<_>>().join(", ");
            table.notes.extend((!groups.is_empty()).then(|| format!("From {groups}.")));
            table.scope.retain(|entry| entry.1 != UNSPLIT);
            let named: Vec<_> =
                down.iter().chain(&across).copied().filter(|&d| d < class).collect();
            // Each removal is told once, with the first point that shows it.
            let mut removals: IndexMap<&String, String> = IndexMap::new();
            for run in own {
                if let Some(removal) = &run.value.removals {
                    removals.entry(removal).or_insert_with(|| grid.phrase(&run.at, &named));
                }
            }
            table.notes.extend(removals.iter().map(|(removal, point)| match point.is_empty() {
                true => format!("Excluded: {removal}."),
                false => format!("Excluded from {point}: {removal}."),
            }));
            table.notes.extend(counts.describe_failures(&grid, facet));
            Ok(table)
        }))
    }
}

fn range(runs: &Runs<Count>) -> Cell {
    let counts = || runs.iter().map(|run| run.value.samples);
    let cell = match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
        (low, high) if low == high => Cell::of_count(low),
        (low, high) => Cell::of_text(format!("{low} to {high}")),
    };
    Cell { simulated: runs.iter().any(|run| run.simulated), ..cell }
}
