//! Reads the wanted columns out of rows of cells, and tells a footer from a bad row.

use anyhow::{Result, anyhow};
use indexmap::IndexSet;

use super::cell::{Cell, Notation, Row, brief, is_missing, is_number};
use super::heading::{Heading, Kind};
use super::outline::{is_rule, is_setting};
use super::stamp::Stamp;
use super::unit::Conversion;
use crate::{Coded, Quantity};

/// Which columns to read, and as what.
#[derive(Debug, Default)]
pub struct Wanted {
    pub numbers: Vec<usize>,
    pub time: Option<usize>,
    pub texts: Vec<usize>,
}

/// A column of text in the making.
#[derive(Debug, Clone, Default)]
pub struct Texts {
    distinct: IndexSet<String>,
    pub codes: Vec<u32>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        let last = self.codes.last().copied().filter(|&code| self.distinct[code as usize] == text);
        let known = || self.distinct.get_index_of(text).map(|code| code as u32);
        let code = last
            .or_else(known)
            .unwrap_or_else(|| self.distinct.insert_full(text.to_owned()).0 as u32);
        self.codes.push(code);
    }

    pub fn get(&self, row: usize) -> &str {
        &self.distinct[self.codes[row] as usize]
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Coded<String> {
        let codes: Coded<_> = rows.map(|row| self.codes[row]).collect();
        codes.map(|&code| self.distinct[code as usize].clone())
    }

    fn append(&mut self, later: Self) {
        let code = |text| self.distinct.insert_full(text).0 as u32;
        let codes: Vec<_> = later.distinct.into_iter().map(code).collect();
        self.codes.extend(later.codes.iter().map(|&code| codes[code as usize]));
    }
}

/// Why reading stopped. The line is kept apart because a chunk does not know where it starts.
#[derive(Debug)]
pub struct Fault {
    pub line: usize,
    pub column: Option<usize>,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Block {
    /// The line of each row.
    pub lines: Vec<u32>,
    /// Row by row, in the order wanted. A missing value is NaN.
    pub numbers: Vec<f64>,
    /// The time of each row is in one of these two, if it is wanted.
    pub times: Vec<f64>,
    pub stamps: Vec<Stamp>,
    pub texts: Vec<Texts>,
    /// The line and first cell of the first row that is no data, which only such rows may follow.
    pub footer: Option<(usize, String)>,
    pub fault: Option<Fault>,
}

impl Block {
    /// Adds the rows of a chunk that has `above` lines above it.
    pub fn append(&mut self, later: Self, above: usize) {
        if self.fault.is_some() {
            return;
        }
        self.fault = match (&self.footer, later.lines.is_empty()) {
            (Some(footer), false) => Some(interrupted(footer)),
            _ => later.fault.map(|fault| Fault { line: fault.line + above, ..fault }),
        };
        self.footer = self.footer.take().or(later.footer.map(|(line, text)| (line + above, text)));
        self.lines.extend(later.lines.iter().map(|line| line.saturating_add(above as u32)));
        self.numbers.extend(later.numbers);
        self.times.extend(later.times);
        self.stamps.extend(later.stamps);
        self.texts.iter_mut().zip(later.texts).for_each(|(texts, later)| texts.append(later));
    }
}

fn interrupted((line, text): &(usize, String)) -> Fault {
    let message = format!(
        "`{text}` interrupts the data; correct the row or, if the table ends here, write \
         `end: \"{text}\"` (or choose a later table with `begin`)"
    );
    Fault { line: *line, column: None, message }
}

/// What becomes of the cells of one column.
#[derive(Debug, Clone, Copy, Default)]
pub struct Role {
    /// Its place among a row's numbers.
    pub number: Option<usize>,
    pub time: bool,
    pub text: Option<usize>,
}

pub struct Reader<'a> {
    pub columns: &'a [Heading],
    pub roles: Vec<Role>,
    pub wanted: &'a Wanted,
    pub notation: Notation,
    na: &'a [String],
    /// The first cells of rows that sum up a table, less those that are labels in this one.
    summaries: Vec<&'static str>,
}

impl<'a> Reader<'a> {
    pub fn new(
        columns: &'a [Heading],
        head: &[Row],
        notation: Notation,
        na: &'a [String],
        wanted: &'a Wanted,
    ) -> Self {
        let mut roles = vec![Role::default(); columns.len()];
        wanted.numbers.iter().enumerate().for_each(|(at, &column)| roles[column].number = Some(at));
        wanted.texts.iter().enumerate().for_each(|(at, &column)| roles[column].text = Some(at));
        wanted.time.iter().for_each(|&column| roles[column].time = true);
        let mut summaries =
            vec!["total", "totals", "grand total", "sum", "mean", "average", "median"];
        if columns.iter().find(|it| it.kind != Kind::Empty).is_some_and(|it| it.kind == Kind::Text)
        {
            let uses = |word: &str| {
                head.iter().filter(|row| row.first().eq_ignore_ascii_case(word)).count()
            };
            summaries.retain(|word| uses(word) < 2);
        }
        Self { columns, roles, wanted, notation, na, summaries }
    }

    pub fn block(&self) -> Block {
        Block { texts: vec![Texts::default(); self.wanted.texts.len()], ..Block::default() }
    }

    pub fn has_stamps(&self) -> bool {
        self.wanted.time.is_some_and(|column| self.columns[column].kind == Kind::Timestamps)
    }

    pub fn is_summary(&self, first: &[u8]) -> bool {
        self.summaries.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(first))
    }

    /// Whether a row is a remark or a summary, as opposed to data with bad or missing cells.
    fn is_aside(&self, row: &Row, block: &Block) -> bool {
        let first = row.first();
        if self.is_summary(first.as_bytes()) || is_setting(row) && !is_number(&first) {
            return true;
        }
        let measured = |it: &Cell| is_number(&it.text()) || Stamp::parse(&it.text()).is_some();
        let lead = row.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
        let misplaced = self.columns.get(lead).is_none_or(|column| column.kind != Kind::Text);
        if block.footer.is_some() {
            return row.filled().filter(|it| measured(it)).count() * 2 < self.columns.len()
                && !measured(row.get(lead))
                && row.filled().count() < self.columns.len();
        }
        if row.filled().any(measured) || is_missing(&first, self.na) || self.columns.len() == 1 {
            return false;
        }
        let apart = block.lines.last().is_some_and(|&last| row.line > last as usize + 1);
        let remark =
            row.cells.len() == 1 || apart || first.contains(':') || first.split(' ').count() > 2;
        let few = row.filled().count() == 1 || row.cells.len() * 2 <= self.columns.len();
        few && (misplaced || remark)
    }

    /// Takes one row into `block`, or notes a fault there.
    pub fn row(&self, row: &Row, block: &mut Block) {
        let first = row.first();
        let named_so = self.columns[0].kind == Kind::Text && row.filled().count() > 1;
        let comment =
            first.starts_with('#') && !first.ends_with(['!', '?']) && !is_missing(&first, self.na);
        if row.width() == 0 || is_rule(row) || comment && !named_so {
            return;
        }
        if self.is_aside(row, block) {
            block.footer.get_or_insert_with(|| (row.line, brief(&first)));
            return;
        }
        block.fault = match &block.footer {
            Some(footer) => Some(interrupted(footer)),
            None => self.data(row, block).err(),
        };
    }

    /// Takes a row that is known to be data.
    pub fn data(&self, row: &Row, block: &mut Block) -> Result<(), Fault> {
        let fault = |column, message| Fault { line: row.line, column, message };
        if row.width() > self.columns.len() {
            let message = format!(
                "it has {} cells where the table has {} columns; put quotes around a cell that \
                 holds the separator",
                row.width(),
                self.columns.len()
            );
            return Err(fault(None, message));
        }
        let number =
            |column| self.number(row.get(column), column).map_err(|it| fault(Some(column), it));
        for &column in &self.wanted.numbers {
            block.numbers.push(number(column)?);
        }
        match self.wanted.time {
            Some(column) if self.has_stamps() => {
                let text = row.get(column).text();
                let message =
                    || format!("`{}` is no time such as 2024-01-31 14:05:00", brief(&text));
                block
                    .stamps
                    .push(Stamp::parse(&text).ok_or_else(|| fault(Some(column), message()))?);
            }
            Some(column) => block.times.push(number(column)?),
            None => {}
        }
        for (texts, &column) in block.texts.iter_mut().zip(&self.wanted.texts) {
            texts.push(&self.notation.label(&row.get(column).text()));
        }
        block.lines.push(row.line as u32);
        Ok(())
    }

    fn number(&self, cell: &Cell, column: usize) -> Result<f64, String> {
        let text = match cell {
            Cell::Number(number) if !number.is_infinite() => return Ok(*number),
            cell => cell.text(),
        };
        let with_unit = || {
            let text = self.notation.label(&text);
            let quantity = Quantity::parse(&text)?;
            let conversion =
                Conversion::between(quantity.unit, self.columns[column].unit.as_ref()?)?;
            Some(conversion.apply(quantity.scaled(quantity.prefix)))
        };
        let missing = || is_missing(&text, self.na).then_some(f64::NAN);
        self.notation.number(&text).or_else(missing).or_else(with_unit).ok_or_else(|| {
            let (shown, name) = (brief(&text), &self.columns[column].name);
            match Quantity::parse(&text) {
                _ if is_number(&text) => format!(
                    "`{shown}` has another decimal mark than the numbers above it; write all alike, \
                     and state `decimal: point` or `decimal: comma`"
                ),
                Some(it) if self.columns[column].unit.is_none() => format!(
                    "`{shown}` has a unit and its column has none; write `units: {{{name}: {}}}`",
                    it.unit
                ),
                _ => format!(
                    "`{shown}` is not a number; correct it or, if it stands for a missing value, \
                     write `na: [\"{shown}\"]`"
                ),
            }
        })
    }

    pub fn finish(&self, mut block: Block) -> Result<Block> {
        if let Some(Fault { line, column, message }) = block.fault.take() {
            return Err(anyhow!("{}: {message}", spot(self.columns, line, column)));
        }
        if block.lines.is_empty() {
            return Err(anyhow!("there are no rows of data in it"));
        }
        for code in self.na.iter().filter_map(|text| Notation::PLAIN.number(text)) {
            block.numbers.iter_mut().filter(|it| **it == code).for_each(|it| *it = f64::NAN);
        }
        Ok(block)
    }
}

/// A place in a table, for a message.
pub fn spot(columns: &[Heading], line: usize, column: Option<usize>) -> String {
    match column.map(|at| (at + 1, &columns[at].title)) {
        Some((position, title)) if title.is_empty() => format!("row {line}, column {position}"),
        Some((position, title)) => format!("row {line}, column {position} (`{}`)", brief(title)),
        None => format!("row {line}"),
    }
}
