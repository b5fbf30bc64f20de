//! Finds the table among the first rows of a file: where its data starts, and its header rows.

use std::ops::Range;

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::cell::{Cell, Holds, Notation, Row};
use super::{Decimal, Header, unit};

#[derive(Debug, Default)]
pub struct Outline {
    /// The header rows from top to bottom.
    pub header: Vec<Row>,
    /// The position of the first row of data.
    pub first: usize,
}

/// `rows` are not empty. A table that is read for its labels is `worded`: it may hold no numbers.
pub fn find(rows: &[Row], header: Option<&Header>, na: &[String], worded: bool) -> Result<Outline> {
    let lines = match header {
        Some(Header::Row(line)) => std::slice::from_ref(line),
        Some(Header::Rows(lines)) => lines,
        Some(Header::Present(present)) => {
            return Survey::new(rows, na, worded).outline(Some(*present));
        }
        None => return Survey::new(rows, na, worded).outline(None),
    };
    let mut outline = Outline::default();
    for line in lines {
        let Some(at) = rows.iter().position(|row| row.line == *line) else {
            bail!("`header` names row {line}, which is empty or not among the rows that are read");
        };
        outline.header.push(rows[at].clone());
        outline.first = outline.first.max(at + 1);
    }
    if lines.len() == 1 && rows.get(outline.first).is_some_and(is_units) {
        outline.header.push(rows[outline.first].clone());
        outline.first += 1;
    }
    Ok(outline)
}

pub fn is_units(row: &Row) -> bool {
    let units = row.filled().filter(|cell| unit::stated(&cell.text()).is_some()).count();
    // Names such as `A`, `F` or `s` are units too, so a few are no proof.
    units * 3 > row.filled().count() * 2 && row.filled().any(|cell| cell.text() != "-")
}

/// A line of dashes or the like, drawn under a header.
pub fn is_rule(row: &Row) -> bool {
    let drawn = |cell: &Cell| {
        cell.text().len() > 2 && cell.text().bytes().all(|it| b"-=_*+: ".contains(&it))
    };
    row.filled().all(drawn)
}

/// A row such as `Date:, 2024-01-02`.
pub fn is_setting(row: &Row) -> bool {
    let first = row.first();
    first.ends_with(':') || first.ends_with(" =")
}

struct Survey<'a> {
    rows: &'a [Row],
    holds: Vec<Vec<Holds>>,
    /// Which columns hold numbers in the kind of row that holds most of them.
    numeric: Vec<bool>,
    width: usize,
}

impl<'a> Survey<'a> {
    fn new(rows: &'a [Row], na: &[String], worded: bool) -> Self {
        let sort = |row: &Row| row.cells[..row.width()].iter().map(|cell| cell.holds(na)).collect();
        let holds: Vec<Vec<_>> = rows.iter().map(sort).collect();
        let mut counts: IndexMap<&[Holds], usize> = IndexMap::new();
        for run in holds.chunk_by(|a, b| a == b) {
            *counts.entry(&run[0]).or_default() += run.len();
        }
        let weight = |(kind, count): &(&[Holds], usize)| {
            let numbers = kind.iter().filter(|it| **it == Holds::Number).count();
            count * if worded { kind.len() + numbers } else { 1 + numbers * 20 }
        };
        let typical = counts.into_iter().max_by_key(weight).map_or(&[][..], |(kind, _)| kind);
        let numeric = typical.iter().map(|it| *it == Holds::Number).collect();
        Self { rows, numeric, width: typical.len(), holds }
    }

    /// How many cells of a row hold this in the columns of numbers.
    fn count(&self, row: usize, holds: Holds) -> usize {
        self.holds[row]
            .iter()
            .zip(&self.numeric)
            .filter(|(it, numeric)| **numeric && **it == holds)
            .count()
    }

    fn is_data(&self, row: usize) -> bool {
        let numbers = self.count(row, Holds::Number);
        numbers > 0 && numbers >= self.count(row, Holds::Text) && !is_setting(&self.rows[row])
    }

    /// Whether a row fills enough of the table's width to name its columns.
    fn is_wide(&self, row: usize) -> bool {
        let filled = self.rows[row].filled().count();
        let index_unnamed = self.width == 2 && self.rows[row].width() == 2;
        let pairs =
            self.width >= 4 && filled * 2 == self.width && self.rows[row].width() + 1 >= self.width;
        (filled * 2 > self.width || index_unnamed || pairs) && !is_setting(&self.rows[row])
    }

    fn is_header(&self, row: usize) -> bool {
        let worded = self.count(row, Holds::Text) > 0 && !self.is_data(row);
        let units = row > 0 && is_units(&self.rows[row]) && self.is_wide(row - 1);
        let fits = self.is_wide(row) || units || self.spread(row).is_some();
        worded && fits && !is_rule(&self.rows[row])
    }

    /// A header that is lined up with spaces, over data that has another separator.
    fn spread(&self, row: usize) -> Option<Row> {
        let row = Some(&self.rows[row]).filter(|row| row.width() == 1 && self.width > 1)?;
        let names = row.first();
        let cells: Vec<_> = names.split("  ").map(Cell::new).filter(|it| !it.is_empty()).collect();
        (cells.len() == self.width).then_some(Row { line: row.line, cells })
    }

    /// Whether a row without numbers is a row of data all the same, with every value spoilt.
    fn is_spoilt(&self, row: usize, data: usize) -> bool {
        let cells = &self.rows[row].cells;
        let recurs = |(column, cell): (usize, &Cell)| {
            let worded = self.numeric.get(column) == Some(&false) && !cell.is_empty();
            let (text, below) = (cell.text(), self.rows[data].get(column).text());
            // As `s1` is like `s2`, and one timestamp like the next.
            let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
            let alike = shape(&text) != text && shape(&text) == shape(&below);
            worded && (alike || self.rows[data..].iter().any(|below| below.get(column) == cell))
        };
        let repeats = cells.len() > 1 && cells.iter().all(|cell| *cell == cells[0]);
        let under_header = row > 0 && self.is_header(row - 1) && !is_units(&self.rows[row]);
        under_header
            && (repeats || cells.iter().enumerate().any(recurs))
            && !is_rule(&self.rows[row])
    }

    /// The first row of the longest run of data, or of an earlier run of the same table.
    fn start(&self) -> Option<usize> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for row in (0..self.rows.len()).filter(|&row| self.is_data(row)) {
            match runs.last_mut() {
                Some(run) if run.end == row => run.end += 1,
                _ => runs.push(row..row + 1),
            }
        }
        let numbers = |run: &Range<usize>| {
            run.clone().map(|row| self.count(row, Holds::Number)).sum::<usize>()
        };
        let mut start = runs.iter().rev().max_by_key(|run| numbers(run))?.start;
        let longest = start;
        for run in runs.iter().rev().filter(|run| run.start < longest) {
            let full = |row: usize| self.holds[row].len() == self.width;
            let alike =
                run.clone().filter(|&row| full(row) && self.count(row, Holds::Text) == 0).count();
            let headed = |row: usize| row > 0 && self.is_header(row - 1);
            let own_header = headed(run.start) && full(run.start - 1);
            let cut_off = !(run.end + 1..=start).any(headed) && start - run.end < 3;
            if alike >= 5 || alike > 0 && (own_header || cut_off) {
                start = run.start;
            }
        }
        Some(start)
    }

    fn outline(&self, present: Option<bool>) -> Result<Outline> {
        let Some(start) = self.start().filter(|_| self.numeric.contains(&true)) else {
            return Ok(self.of_words(present));
        };
        let gap = |row: usize| self.count(row, Holds::Text) == 0 && !is_setting(&self.rows[row]);
        let passed =
            |&row: &usize| gap(row) || is_rule(&self.rows[row]) || self.is_spoilt(row, start);
        let above = (0..start).rev().find(|row| !passed(row)).filter(|&row| self.is_header(row));
        if let Some(last) = above.filter(|_| present != Some(false)) {
            // Quantities without a unit have a dash in the row of units.
            let unitless =
                self.width > 1 && self.rows[last + 1].filled().all(|it| it.text() == "-");
            return Ok(Outline {
                header: self.header(last),
                first: last + 1 + usize::from(unitless),
            });
        }
        // Without a header to mark the start, a row such as `Points, 200` is a setting.
        let setting =
            |row: usize| self.width > 3 && self.holds[row] == [Holds::Text, Holds::Number];
        let first = (start..self.rows.len()).find(|&row| !setting(row)).unwrap_or(start);
        if present.map_or_else(|| self.is_numbered_header(first), Ok)? {
            return Ok(Outline { header: vec![self.rows[first].clone()], first: first + 1 });
        }
        Ok(Outline { header: Vec::new(), first })
    }

    /// The header whose lowest row is `last`: titles over several columns, names, and units.
    fn header(&self, last: usize) -> Vec<Row> {
        let mut header = vec![self.spread(last).unwrap_or_else(|| self.rows[last].clone())];
        let above = (last.saturating_sub(4)..last).rev();
        for row in above.filter(|&row| !is_setting(&self.rows[row]) && !is_rule(&self.rows[row])) {
            let (top, candidate) = (&header[0], &self.rows[row]);
            let names = || top.filled();
            let period = names().skip(1).position(|name| Some(name) == names().next());
            let over_each =
                period.is_some_and(|it| candidate.filled().count() >= self.width / (it + 1));
            let pair = self.width == 2 && candidate.width() == 1;
            let over_units = header.len() == 1 && is_units(top) && (self.is_wide(row) || pair);
            if !over_each && !over_units {
                break;
            }
            header.insert(0, candidate.clone());
        }
        header
    }

    /// Whether a first row with numbers in it is a header of times, wavelengths or levels.
    fn is_numbered_header(&self, first: usize) -> Result<bool> {
        let numbers = |row: usize| -> Vec<f64> {
            let read = |text: &str, mark| Notation { mark, grouped: false }.number(text);
            let number = |text: &str| read(text, Decimal::Point).or(read(text, Decimal::Comma));
            self.rows[row].cells.iter().filter_map(|cell| number(&cell.text())).collect()
        };
        let (titles, row) = (numbers(first), &self.rows[first]);
        let Some(below) = self.holds.get(first + 1) else { return Ok(false) };
        let over = |it| {
            self.holds[first].iter().zip(below).filter(move |pair| pair == &(&it, &Holds::Number))
        };
        let corner = row.get(0).is_empty() && !self.rows[first + 1].get(0).is_empty();
        let counts = |from| {
            titles.len() > 2
                && titles.iter().copied().eq((from..from + titles.len()).map(|it| it as f64))
        };
        let steps: Vec<_> = titles.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let ordered = steps.iter().all(|step| *step > 0.0) || steps.iter().all(|step| *step < 0.0);
        let worded = self.holds[first].contains(&Holds::Text);
        if over(Holds::Text).count() > 0 && (self.holds[first][0] == Holds::Text || ordered) {
            return Ok(true);
        }
        if !ordered || titles.len() < if worded || corner { 2 } else { 6 } && !counts(0) {
            return Ok(false);
        }
        let data: Vec<_> = (first + 1..self.rows.len().min(first + 30)).flat_map(numbers).collect();
        let (low, high) =
            data.iter().fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(*it), b.max(*it)));
        let far = titles
            .iter()
            .filter(|it| **it < low - (high - low) || **it > high + (high - low))
            .count();
        let even = steps.len() > 2 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.01);
        let recurs = self.rows[first + 1..].iter().any(|below| below.get(0) == row.get(0));
        if worded && recurs && self.holds[first][0] == Holds::Text {
            return Ok(false);
        }
        if (worded || corner) && (even || counts(0) || far * 2 >= titles.len()) {
            return Ok(true);
        }
        bail!(
            "row {} may be a header of numbers or the first row of data; write `header: true` or \
             `header: false`",
            row.line
        )
    }

    /// A table without numbers starts at its first row of full width.
    fn of_words(&self, present: Option<bool>) -> Outline {
        let first = (0..self.rows.len()).find(|&row| self.is_wide(row)).unwrap_or(0);
        match self.rows.get(first).filter(|_| present != Some(false)) {
            Some(row) => Outline { header: vec![row.clone()], first: first + 1 },
            None => Outline { header: Vec::new(), first },
        }
    }
}
