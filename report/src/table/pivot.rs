//! Lays a sweep's scores out as tables, with axes in rows and columns.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Cell, Notation, Row, Table};
use crate::grid::{Facet, Grid, Key, project};
use crate::metrics::Metric;
use crate::predictions::CLASS;
use crate::summary::Summary;
use crate::{AxisKind, Error, Labels, Result, Scores, Selection, SpreadKind};

/// Rows times columns. No page holds more, and a sparse layout could otherwise exhaust memory.
const MOST_CELLS: usize = 2_000_000;

/// How to lay out scores. Axes, `part` and `metric` are placed by name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pivot {
    /// Outermost first. With neither rows nor columns, each axis that varies goes in the rows.
    pub rows: Vec<String>,
    /// Outermost first. `metric` goes outermost here unless it is placed.
    pub columns: Vec<String>,
    pub selection: Selection,
    pub spread: SpreadKind,
    /// Leaves the best values unmarked.
    pub no_bold: bool,
    /// Marks a best value for each combination of these axes, not one for the whole table.
    pub best_per: Vec<String>,
    /// Keeps only this many of the best rows.
    pub top: Option<usize>,
    /// Orders the rows by their best value of this metric. `top` defaults it to the first.
    pub sort_by: Option<Metric>,
    pub decimals: Option<usize>,
    /// Shows metrics that are shares as percentages.
    pub percent: bool,
    pub caption: Option<String>,
    pub label: Option<String>,
    pub labels: Labels,
}

/// The dimensions in each role.
struct Places {
    rows: Vec<usize>,
    columns: Vec<usize>,
    contests: Vec<usize>,
}

impl Pivot {
    /// A table for each combination of the axes that are neither placed nor fixed.
    pub fn tables(&self, scores: &Scores) -> Result<Vec<Table>> {
        let placed: Vec<_> = self.rows.iter().chain(&self.columns).collect();
        let mut grid = scores.grid(&self.selection, &placed, &self.labels)?;
        let places = self.places(&grid, grid.place(&placed)?)?;
        let metric = grid.metric();
        for (label, &metric) in grid.dimensions[metric].labels.iter_mut().zip(&scores.metrics) {
            label.push_str(if self.is_percent(metric) { " (%)" } else { "" });
        }
        let facets = grid.facets(&[&places.rows[..], &places.columns].concat());
        self.numbered(facets.iter().map(|facet| self.table(&grid, facet, &places)))
    }

    /// Gives the tables this caption, and each a label of its own.
    pub(crate) fn numbered(
        &self,
        tables: impl Iterator<Item = Result<Table>>,
    ) -> Result<Vec<Table>> {
        let mut tables = tables.collect::<Result<Vec<_>>>()?;
        let several = tables.len() > 1;
        for (at, table) in tables.iter_mut().enumerate() {
            let number = if several { format!("-{}", at + 1) } else { String::new() };
            table.label = self.label.as_ref().map(|label| format!("{label}{number}"));
            table.caption = self.caption.clone().or(table.caption.take());
        }
        Ok(tables)
    }

    fn is_percent(&self, metric: Metric) -> bool {
        self.percent && metric.is_share()
    }

    fn places(&self, grid: &Grid<Summary>, mut rows: Vec<usize>) -> Result<Places> {
        let mut columns = rows.split_off(self.rows.len());
        if rows.is_empty() && columns.is_empty() {
            rows = grid.choices(&[]);
            columns.extend(Some(grid.part()).filter(|&part| grid.varies(part)));
            columns.push(grid.metric());
        }
        if !rows.contains(&grid.metric()) && !columns.contains(&grid.metric()) {
            columns.insert(0, grid.metric());
        }
        let mut contests = grid.place(&self.best_per)?;
        contests.extend([grid.part(), grid.metric()]);
        // A class, a repeat or a fold is not a choice, so they do not compete with each other.
        contests.extend(grid.dimension(CLASS));
        contests.extend((0..grid.part()).filter(|&d| grid.dimensions[d].kind != AxisKind::Swept));
        Ok(Places { rows, columns, contests })
    }

    fn table(
        &self,
        grid: &Grid<Summary>,
        facet: &Facet<Summary>,
        places: &Places,
    ) -> Result<Table> {
        let mut cells = self.cells(facet);
        let mut notes = Vec::from_iter(grid.describe_spread(facet, self.spread));
        notes.extend(grid.describe_parts(facet));
        if !self.no_bold && mark_best(facet, &places.contests, &mut cells) {
            let titles = self.best_per.iter().map(|axis| self.labels.title(axis));
            notes.push(match titles.collect::<Vec<_>>().join(", ") {
                titles if titles.is_empty() => {
                    "The best value of each metric is highlighted.".into()
                }
                titles => {
                    format!("The best value of each metric is highlighted for each {titles}.")
                }
            });
        }
        let mut rows = facet.keys(&places.rows);
        notes.extend(self.rank(grid, facet, places, &mut rows)?);
        Ok(Table { notes, ..cross(grid, facet, cells, (&places.rows, &rows), &places.columns)? })
    }

    /// A cell for each of the facet's, in its order.
    fn cells(&self, facet: &Facet<Summary>) -> Vec<Cell> {
        let mut notations = HashMap::new();
        let cell = |summary: &Summary| {
            let metric = summary.metric;
            let notation = *notations.entry(metric).or_insert_with(|| self.notation(metric, facet));
            let scale = if self.is_percent(metric) { 100.0 } else { 1.0 };
            let (scored, runs) = (summary.values().len(), summary.rows.len());
            let spread = summary.spread(self.spread).map(|spread| spread.scaled(scale));
            let cell = match summary.mean() {
                Some(mean) => Cell::of_number(mean * scale, notation).with_spread(spread),
                None if summary.measured().next().is_none() => Cell::of_text("failed"),
                None => Cell::of_text("undefined"),
            };
            Cell {
                leakage: summary.leakage(),
                simulated: summary.simulated(),
                survivors: (scored < runs && runs > 1).then_some((scored, runs)),
                ..cell
            }
        };
        facet.cells.iter().map(|cell| cell.1).map(cell).collect()
    }

    pub(crate) fn notation(&self, metric: Metric, facet: &Facet<Summary>) -> Notation {
        let usual = if metric.has_unit() {
            let same = facet.cells.iter().filter(|cell| cell.1.metric == metric);
            Notation::fitting(same.filter_map(|cell| cell.1.mean()))
        } else {
            Notation::Fixed(if self.is_percent(metric) { 1 } else { 3 })
        };
        match (usual, self.decimals) {
            (Notation::Scientific(_), Some(decimals)) => Notation::Scientific(decimals),
            (_, Some(decimals)) => Notation::Fixed(decimals),
            (_, None) => usual,
        }
    }

    /// Sorts and trims the rows if asked to, and says so.
    fn rank(
        &self,
        grid: &Grid<Summary>,
        facet: &Facet<Summary>,
        places: &Places,
        rows: &mut Vec<Key>,
    ) -> Result<Option<String>> {
        let Some(metric) = self.sort_by.or(self.top.map(|_| facet.cells[0].1.metric)) else {
            return Ok(None);
        };
        if places.rows.contains(&grid.metric()) {
            let error = Error::new("rows that hold different metrics cannot be ranked");
            return Err(error.hint("move `metric` to `columns`"));
        }
        let scored = || facet.cells.iter().filter(|cell| cell.1.metric == metric);
        // Of several parts, validation is the one meant for choosing, and train the least so.
        let names = &grid.dimensions[grid.part()].values;
        let parts = scored().filter_map(|cell| cell.0[grid.part()]);
        let part = parts.min_by_key(|&at| (names[at] != "validation", names[at] == "train", at));
        let Some(part) = part else {
            let shown: BTreeSet<_> = facet.cells.iter().map(|cell| cell.1.metric.name()).collect();
            let absent = format!("`sort_by` names `{}`, which is not in the table", metric.name());
            return Err(Error::new(absent).choose_from(shown));
        };
        let mut merits: BTreeMap<Key, f64> = BTreeMap::new();
        for (key, cell) in scored().filter(|cell| cell.0[grid.part()] == Some(part)) {
            if let Some(mean) = cell.mean().filter(|_| cell.is_complete()) {
                let merit = merits.entry(project(key, &places.rows)).or_insert(f64::MIN);
                *merit = merit.max(metric.merit(mean));
            }
        }
        let merit = |row: &Key| merits.get(row).copied().unwrap_or(f64::NEG_INFINITY);
        rows.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let all = rows.len();
        rows.truncate(self.top.unwrap_or(all));
        let by = format!(
            "{} on {}",
            self.labels.metric(metric),
            grid.dimensions[grid.part()].labels[part]
        );
        Ok(Some(if rows.len() < all {
            format!(
                "The best {} of {all} rows by {by}; picking by a score flatters it.",
                rows.len()
            )
        } else {
            format!("Sorted by {by}.")
        }))
    }
}

/// Makes the winners of each contest bold, and says whether there were any.
///
/// Values tie as they are shown, so that two cells that read the same look the same. A cell with
/// failed runs never wins, and a leaky score never beats an honest one.
fn mark_best(facet: &Facet<Summary>, contests: &[usize], cells: &mut [Cell]) -> bool {
    let mut entrants: HashMap<(Key, bool), Vec<(usize, f64)>> = HashMap::new();
    for (at, ((key, summary), cell)) in facet.cells.iter().zip(&*cells).enumerate() {
        let shown = cell.number().and_then(|n| n.notation.write(n.value).parse().ok());
        if let Some(shown) = shown.filter(|_| summary.is_complete()) {
            let contest = entrants.entry((project(key, contests), cell.leakage)).or_default();
            contest.push((at, summary.metric.merit(shown)));
        }
    }
    for contest in entrants.values() {
        let best = contest.iter().map(|entrant| entrant.1).fold(f64::MIN, f64::max);
        if contest.iter().any(|entrant| entrant.1 < best) {
            contest.iter().for_each(|&(at, merit)| cells[at].bold = merit == best);
        }
    }
    cells.iter().any(|cell| cell.bold)
}

/// Puts a cell for each of the facet's at its place among the rows, given with their dimensions.
pub(super) fn cross<C>(
    grid: &Grid<C>,
    facet: &Facet<C>,
    cells: Vec<Cell>,
    (down, rows): (&[usize], &[Key]),
    across: &[usize],
) -> Result<Table> {
    let columns = facet.keys(across);
    if rows.len() * columns.len() > MOST_CELLS {
        let size = format!("the table would have {} rows by {} columns", rows.len(), columns.len());
        return Err(Error::new(size).hint("narrow it with `where` or `top`"));
    }
    let places = facet.cells.iter().map(|(key, _)| (project(key, down), project(key, across)));
    let mut cells: HashMap<_, _> = places.zip(cells).collect();
    let rows = rows.iter().map(|row| Row {
        labels: (down.iter().zip(row))
            .map(|(&dimension, &at)| grid.dimensions[dimension].label(at).to_string())
            .collect(),
        cells: (columns.iter())
            .map(|column| cells.remove(&(row.clone(), column.clone())).unwrap_or_default())
            .collect(),
    });
    Ok(Table {
        scope: grid.scope(facet),
        stub: down.iter().map(|&dimension| grid.dimensions[dimension].title.clone()).collect(),
        rows: rows.collect(),
        columns: columns.iter().map(|key| headings(grid, across, key)).collect(),
        ..Table::default()
    })
}

fn headings<C>(grid: &Grid<C>, dimensions: &[usize], key: &Key) -> Vec<String> {
    let mut path = Vec::new();
    for (&dimension, &at) in dimensions.iter().zip(key) {
        let dimension = &grid.dimensions[dimension];
        path.extend(dimension.needs_title().then(|| dimension.title.clone()));
        path.push(dimension.label(at).to_string());
    }
    if path.is_empty() { vec!["Value".into()] } else { path }
}
