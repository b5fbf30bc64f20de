//! Guesses whether a file holds a table or series, and how they are laid out.

use std::collections::HashSet;

use crate::read::heading::{self, Kind};
use crate::read::roles::{
    is_count, is_id, is_ordered, is_time, likely_axis, likely_time, numbered,
};
use crate::read::sheet::Sheet;
use crate::read::{Column, Layout, Load};

/// How many columns of one sort make a series, or a set of series, rather than a table.
const MANY: usize = 6;

/// Sets the layout and what goes with it, unless the file looks like a table.
pub fn guess(sheet: &Sheet, files: usize, load: &mut Load) {
    let numeric: Vec<_> =
        (0..sheet.columns.len()).filter(|&at| sheet.columns[at].kind == Kind::Numbers).collect();
    if let Some(span) = span(sheet, &numeric) {
        (load.layout, load.columns_per_series) = (Some(Layout::Columns), Some(span));
        return;
    }
    let stated = load.time.as_ref().and_then(|time| heading::find(&sheet.columns, time).ok()?);
    let counted = |at: usize| is_count(sheet, at) && !is_time(&sheet.columns[at]);
    let time =
        stated.or_else(|| likely_time(sheet, |at| !is_id(&sheet.columns[at]) && !counted(at)));
    let time = time.filter(|&at| !matches!(sheet.columns[at].kind, Kind::Text | Kind::Empty));
    if let Some(time) = time.filter(|_| sheet.depth() == 1) {
        let others: Vec<_> = numeric.iter().copied().filter(|at| *at != time).collect();
        let curve = |at: usize| !is_time(&sheet.columns[at]) && runs(sheet, at) > 1;
        let alike =
            others.iter().all(|&at| sheet.columns[at].unit == sheet.columns[others[0]].unit)
                && others.iter().filter(|&&at| curve(at)).count() * 4 > others.len() * 3;
        let id = series_ids(sheet, time);
        // Times that repeat within no series, or labels that change from row to row, are a table's.
        let worded = |&at: &usize| {
            sheet.columns[at].kind == Kind::Text && runs(sheet, at) * 4 > sheet.head.len().max(8)
        };
        let axis = is_ordered(sheet.numbers(time)) || numeric.first() == Some(&time);
        load.layout = match () {
            () if !id.is_empty() => Some(Layout::Long),
            () if !axis
                || sheet.main().is_none() && (0..sheet.columns.len()).any(|at| worded(&at)) =>
            {
                None
            }
            () if others.len() >= MANY && alike && (files == 1 || others.len() > 16) => {
                Some(Layout::Columns)
            }
            () => Some(Layout::Files),
        };
        if load.layout.is_some() {
            load.time = Some(reference(sheet, time));
            if load.id.is_empty() {
                load.id = id.into_iter().map(|at| reference(sheet, at)).collect();
            }
            return;
        }
    }
    let along = sheet.main().map_or(numeric, Iterator::collect);
    let plain = |&at: &usize| numbered(&sheet.columns[at].name).is_some_and(|it| it.0.is_empty());
    let titled = along.iter().filter(|at| plain(at)).count() >= MANY && !sheet.header.is_empty();
    if sheet.depth() > 1
        || likely_axis(sheet).is_some()
        || titled
        || along.len() >= 2 * MANY && is_smooth(sheet, &along)
    {
        load.layout = Some(Layout::Rows);
        load.time = load.time.take().or(likely_axis(sheet).map(Column::Name));
    } else if files > 1
        && load.target.is_none()
        && sheet.columns.iter().all(|it| it.kind != Kind::Text)
        && along.len() < MANY
    {
        load.layout = Some(Layout::Files);
    }
}

/// A column's name, or its position if that would be unclear.
pub fn reference(sheet: &Sheet, at: usize) -> Column {
    let name = Column::Name(sheet.columns[at].name.clone());
    let clear = heading::find(&sheet.columns, &name).is_ok_and(|found| found == Some(at));
    if clear && !sheet.columns[at].title.is_empty() { name } else { Column::Position(at + 1) }
}

/// How many columns each series has, if titles repeat over sets that each start with an axis.
fn span(sheet: &Sheet, numeric: &[usize]) -> Option<usize> {
    let column = |at: usize| &sheet.columns[numeric[at]];
    (2..=4).find(|&span| {
        let sets = numeric.len().is_multiple_of(span) && numeric.len() >= 2 * span;
        let named = |at: usize| {
            column(at).title == column(at % span).title && column(0).title != column(1).title
        };
        let axis = |at: usize| is_ordered(sheet.numbers(numeric[at]));
        let start = |at: usize| sheet.numbers(numeric[at]).take(3);
        let axes = |at: usize| !at.is_multiple_of(span) || axis(at) && start(at).eq(start(0));
        sets && ((0..numeric.len()).all(named)
            || sheet.head.len() > 3 && (0..numeric.len()).all(axes))
    })
}

/// How many stretches of equal cells a column has in the head.
fn runs(sheet: &Sheet, column: usize) -> usize {
    sheet.head.chunk_by(|a, b| a.get(column) == b.get(column)).count()
}

/// The fewest columns that divide the rows into series, in each of which no time repeats.
fn series_ids(sheet: &Sheet, time: usize) -> Vec<usize> {
    let distinct = |columns: &[usize]| {
        let key = |row: &'_ crate::read::cell::Row| {
            columns.iter().map(|&at| row.get(at).text().into_owned()).collect::<Vec<_>>()
        };
        sheet.head.iter().map(key).collect::<HashSet<_>>().len()
    };
    let rows = sheet.head.len();
    let label = |&at: &usize| {
        at != time && sheet.columns[at].kind != Kind::Empty && distinct(&[at]) * 3 <= rows
    };
    let mut candidates: Vec<_> = (0..sheet.columns.len().min(40)).filter(label).collect();
    // A name such as `A1` says more than the number 1, and the last of equals is taken.
    candidates.sort_by_key(|&at| (sheet.columns[at].kind == Kind::Text, std::cmp::Reverse(at)));
    let mut chosen = vec![time];
    while distinct(&chosen) < rows {
        let with = |at: &usize| distinct(&[&chosen[..], &[*at]].concat());
        match candidates.iter().copied().max_by_key(with).filter(|at| with(at) > distinct(&chosen))
        {
            Some(best) if chosen.len() < 5 => chosen.push(best),
            _ => return Vec::new(),
        }
    }
    let mut id = chosen.split_off(1);
    id.sort_unstable();
    if distinct(&id) * 3 <= rows { id } else { Vec::new() }
}

/// Whether neighbouring columns are much more alike than distant ones.
fn is_smooth(sheet: &Sheet, columns: &[usize]) -> bool {
    let smooth = |row: &&crate::read::cell::Row| {
        let numbers: Vec<_> = columns[1..]
            .iter()
            .filter_map(|&at| sheet.notation.number(&row.get(at).text()))
            .collect();
        let apart = |lag: usize| {
            numbers.iter().zip(numbers.iter().skip(lag)).map(|(a, b)| (a - b).abs()).sum::<f64>()
                / (numbers.len() - lag) as f64
        };
        numbers.len() > 8 && apart(1) * 2.0 < apart(numbers.len() / 3)
    };
    let rows = &sheet.head[..sheet.head.len().min(20)];
    rows.iter().filter(smooth).count() * 2 > rows.len()
}
