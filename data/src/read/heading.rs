//! What each column is called and holds, and which columns a user means.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};

use super::cell::{Cell, Holds, Notation, Row, listed};
use super::outline::is_units;
use super::stamp::Stamp;
use super::{Column, pattern, unit};
use crate::Channel;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Empty,
    Numbers,
    Timestamps,
    Text,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Heading {
    /// As written; empty if there is none.
    pub title: String,
    /// The title without its unit, or `column 3`.
    pub name: String,
    pub unit: Option<String>,
    /// The title over this column and its neighbours, or the array that it is part of.
    pub over: Option<String>,
    pub kind: Kind,
    /// Whether its first cells have no fractions.
    pub whole: bool,
}

impl Heading {
    pub fn new(title: &str, position: usize, kind: Kind) -> Self {
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        let (name, unit) = match unit::split(&title) {
            Some((name, unit)) => (name.to_owned(), Some(unit.to_owned())),
            None if title.is_empty() => (format!("column {}", position + 1), None),
            None => (title.clone(), None),
        };
        Self { title, name, unit, over: None, kind, whole: false }
    }

    pub fn channel(&self) -> Channel {
        Channel { name: self.name.clone(), unit: self.unit.clone() }
    }

    /// The title, or else `column 3`.
    pub fn shown(&self) -> &str {
        if self.title.is_empty() { &self.name } else { &self.title }
    }
}

/// A name as it is compared: without case, and with spaces and underscores alike.
pub fn fold(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_').filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase().replace('µ', "μ")
}

/// What the cells of a column mostly hold. The rest are bad cells.
pub fn kind<'a>(cells: impl Iterator<Item = &'a Cell>, na: &[String]) -> Kind {
    let (mut numbers, mut stamps, mut texts) = (0, 0, 0);
    for cell in cells.filter(|cell| !cell.is_empty()) {
        match cell.holds(na) {
            Holds::Number => numbers += 1,
            Holds::Text if Stamp::parse(&cell.text()).is_some() => stamps += 1,
            Holds::Text => texts += 1,
            Holds::Nothing => {}
        }
        if numbers + stamps + texts == 100 {
            break;
        }
    }
    match numbers + stamps + texts {
        0 => Kind::Empty,
        all if numbers * 2 >= all => Kind::Numbers,
        all if stamps * 2 >= all => Kind::Timestamps,
        _ => Kind::Text,
    }
}

/// Reads header rows from the bottom up: units, then names, then titles over several columns.
pub fn headings(header: &[Row], kinds: &[Kind], notation: Notation) -> Vec<Heading> {
    let text = |row: &Row, column| notation.label(&row.get(column).text()).into_owned();
    let mut rows: Vec<_> = header.iter().collect();
    let repeats = |row: &Row| row.filled().skip(1).any(|cell| Some(cell) == row.filled().next());
    let units =
        rows.last().copied().filter(|row| is_units(row) && (rows.len() > 1 || repeats(row)));
    let spans =
        |row: &Row| units.is_some_and(|units| row.filled().count() * 2 <= units.filled().count());
    if units.is_some() && rows.len() > 1 && !spans(rows[rows.len() - 2]) {
        rows.pop();
    }
    let names = rows.pop();
    let mut over = vec![String::new(); rows.len()];
    let heading = |(column, kind): (usize, &Kind)| {
        let title = names.map(|row| text(row, column)).unwrap_or_default();
        let uncommented = title.strip_prefix('#').filter(|it| column == 0 && !it.is_empty());
        let mut heading = Heading::new(uncommented.unwrap_or(&title), column, *kind);
        if let Some(stated) =
            units.map(|row| text(row, column)).filter(|it| !it.is_empty() && it != "-")
        {
            heading.unit = Some(unit::stated(&stated).unwrap_or(&stated).to_owned());
        }
        for (carried, row) in over.iter_mut().zip(&rows).filter(|it| !it.1.get(column).is_empty()) {
            *carried = text(row, column);
        }
        let words: Vec<_> = over.iter().flat_map(|title| title.split_whitespace()).collect();
        Heading { over: (!words.is_empty()).then(|| words.join(" ")), ..heading }
    };
    let mut headings: Vec<_> = kinds.iter().enumerate().map(heading).collect();
    // `Cs (µF)` and `Cs (%)` need their units to be told apart.
    let mut titles: HashMap<String, (String, bool)> = HashMap::new();
    for heading in &headings {
        let first = titles.entry(heading.name.clone()).or_insert((heading.title.clone(), false));
        first.1 |= first.0 != heading.title;
    }
    for heading in headings.iter_mut().filter(|it| titles[&it.name].1 && !it.title.is_empty()) {
        heading.name.clone_from(&heading.title);
    }
    headings
}

/// The columns that go by a name, under the strictest reading of it that fits any.
fn named(headings: &[Heading], name: &str) -> Vec<usize> {
    let folded = fold(name);
    // `I (µA)` also finds `I (nA)`, so that files may differ in their prefixes.
    let stem = unit::split(name).map(|(stem, _)| fold(stem));
    let readings: [&dyn Fn(&Heading) -> bool; 6] = [
        &|it| it.title == name,
        &|it| fold(&it.title) == folded,
        &|it| fold(&it.name) == folded,
        &|it| it.over.as_ref().is_some_and(|over| fold(over) == folded),
        &|it| it.unit.is_some() && Some(fold(&it.name)) == stem,
        &|it| fold(&it.title).replace(' ', "") == folded.replace(' ', ""),
    ];
    let fitting = |fits: &&dyn Fn(&Heading) -> bool| {
        (0..headings.len()).filter(|&at| fits(&headings[at])).collect::<Vec<_>>()
    };
    readings.iter().map(fitting).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The one column that is meant, or `None` for a name that the file does not have.
pub fn find(headings: &[Heading], column: &Column) -> Result<Option<usize>> {
    let found = match column {
        Column::Position(at) if (1..=headings.len()).contains(at) => return Ok(Some(at - 1)),
        _ => named(headings, &column.to_string()),
    };
    match (&found[..], column) {
        ([], Column::Position(at)) => {
            bail!("there is no column {at}: the last is {}", headings.len())
        }
        ([], _) => Ok(None),
        ([one], _) => Ok(Some(*one)),
        ([a, b, ..], _) => bail!(
            "columns {} and {} are both called `{column}`; write the position of the one you mean",
            a + 1,
            b + 1
        ),
    }
}

pub fn require(headings: &[Heading], column: &Column, key: &str) -> Result<usize> {
    find(headings, column)?.ok_or_else(|| unknown(headings, column, key))
}

fn unknown(headings: &[Heading], column: &Column, key: &str) -> anyhow::Error {
    if headings.iter().all(|heading| heading.title.is_empty()) {
        return anyhow!(
            "`{key}` names `{column}`, but no header was found; write a position from 1, or the \
             row of the header as in `header: 3`"
        );
    }
    let known = listed(headings.iter().map(Heading::shown));
    anyhow!("`{key}` names `{column}`, but there is no such column; the columns are {known}")
}

/// The columns that names, positions, ranges and patterns stand for, in the order given.
pub fn select(headings: &[Heading], columns: &[Column], key: &str) -> Result<Vec<usize>> {
    let mut chosen = indexmap::IndexSet::new();
    for column in columns {
        let Column::Name(name) = column else {
            chosen.insert(require(headings, column, key)?);
            continue;
        };
        let mut found = named(headings, name);
        if let Some((from, to)) = name.split_once("..").filter(|_| found.is_empty()) {
            let end = |text: &str, open| match text.trim() {
                "" => Ok(open),
                text => require(headings, &text.parse().map_or(text.into(), Column::Position), key),
            };
            let (from, to) = (end(from, 0)?, end(to, headings.len().saturating_sub(1))?);
            if from > to {
                bail!("the range `{name}` in `{key}` runs backwards; write its first column first");
            }
            found = (from..=to).collect();
        } else if found.is_empty() && name.contains('*') {
            let pattern = pattern::Pattern::new(name)?;
            found = (0..headings.len())
                .filter(|&at| pattern.fields(&headings[at].title).is_some())
                .collect();
        }
        if found.is_empty() {
            return Err(unknown(headings, column, key));
        }
        chosen.extend(found);
    }
    Ok(chosen.into_iter().collect())
}
