//! The one table model that every format is rendered from.

mod cell;
mod classes;
pub mod csv;
mod excel;
pub(crate) mod html;
mod latex;
pub mod markdown;
mod pivot;
mod ranking;
mod samples;
pub mod terminal;
mod word;

use std::ops::Range;

pub use cell::{Cell, Content, Mark, Notation, Number, Spread};
pub use classes::PER_CLASS_METRICS;
pub use pivot::Pivot;
pub use ranking::{Ranked, Ranking};
pub use samples::{Tally, UNSPLIT};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use crate::markup::one_line;
use crate::{Error, Result};

/// A file format for tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Markdown.
    Md,
    /// Comma-separated values at full precision, with means and spreads in columns of their own.
    Csv,
    /// LaTeX with booktabs. It compiles alone, or in a paper by `\input`.
    Tex,
    /// Word.
    Docx,
    /// Excel, with a sheet for each table. Numbers stay numbers.
    Xlsx,
    /// A web page.
    Html,
    /// Plain text, as on the terminal.
    Txt,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Format::Md => "md",
            Format::Csv => "csv",
            Format::Tex => "tex",
            Format::Docx => "docx",
            Format::Xlsx => "xlsx",
            Format::Html => "html",
            Format::Txt => "txt",
        }
    }

    /// One file that holds all the tables.
    pub fn render(self, tables: &[Table]) -> Result<Vec<u8>> {
        let unwritten = |program, error: &dyn std::error::Error| {
            Error::new(format!("the table cannot be written for {program}: {error}"))
        };
        Ok(match self {
            Format::Md => markdown::render(tables).into_bytes(),
            Format::Csv => csv::into_file(csv::render(tables)),
            Format::Tex => latex::render(tables).into_bytes(),
            Format::Docx => word::render(tables).map_err(|error| unwritten("Word", &error))?,
            Format::Xlsx => excel::render(tables).map_err(|error| unwritten("Excel", &error))?,
            Format::Html => html::render(tables).into_bytes(),
            Format::Txt => terminal::render(tables, terminal::Style::default()).into_bytes(),
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub caption: Option<String>,
    /// The name by which LaTeX refers to it.
    pub label: Option<String>,
    /// The titles and values of the axes that are the same throughout.
    pub scope: Vec<(String, String)>,
    /// The titles of the columns that hold the rows' labels.
    pub stub: Vec<String>,
    /// Each column's headings, outermost first. A short list sits at the foot of the header.
    pub columns: Vec<Vec<String>>,
    pub rows: Vec<Row>,
    /// What the marks on cells mean is added to these by [`Table::footnotes`].
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// One for each title in the stub, outermost first.
    pub labels: Vec<String>,
    pub cells: Vec<Cell>,
}

/// A heading over some neighbouring columns.
pub(crate) struct Span<'a> {
    pub text: &'a str,
    pub columns: Range<usize>,
}

impl Table {
    /// The caption and scope as one line; empty if there is neither.
    pub fn title(&self) -> String {
        crate::markup::title(self.caption.as_deref(), &self.scope)
    }

    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.rows.iter().flat_map(|row| &row.cells)
    }

    /// Whether every cell with content is simulated, so that one note can stand for all marks.
    fn is_simulated(&self) -> bool {
        let mut filled = self.cells().filter(|cell| cell.content != Content::Empty);
        self.cells().any(|cell| cell.simulated)
            && filled.all(|cell| cell.simulated || !matches!(cell.content, Content::Number(_)))
    }

    /// The marks that cells show. Simulated cells are marked only among real ones.
    pub(crate) fn marks(&self) -> Vec<Mark> {
        let used = |mark: &Mark| self.cells().any(|cell| cell.has(*mark));
        let shown = |mark: &Mark| *mark != Mark::Simulated || !self.is_simulated();
        [Mark::Leakage, Mark::Simulated].into_iter().filter(used).filter(shown).collect()
    }

    /// All that goes under the table.
    pub fn footnotes(&self) -> Vec<String> {
        let mut notes =
            Vec::from_iter(self.is_simulated().then(|| Mark::Simulated.meaning().into()));
        notes.extend(self.notes.iter().cloned());
        if self.cells().any(|cell| cell.survivors.is_some()) {
            notes.push(
                "(k of n): only k of the n runs gave a score; the others failed or left it undefined."
                    .into(),
            );
        }
        notes.extend(self.marks().iter().map(|m| format!("{} {}", m.symbol(), m.meaning())));
        notes
    }

    /// Whether a column holds words, which are set flush left.
    pub(crate) fn is_text(&self, column: usize) -> bool {
        self.rows.iter().all(|row| matches!(row.cells[column].content, Content::Text(_)))
    }

    pub(crate) fn depth(&self) -> usize {
        self.columns.iter().map(Vec::len).max().unwrap_or(0).max(1)
    }

    /// The header's lines over some columns, top first. Every column has a heading of its own in
    /// the last line.
    pub(crate) fn header(&self, columns: Range<usize>) -> Vec<Vec<Span<'_>>> {
        let depth = self.depth();
        let line = |level: usize| {
            let above = |column: usize| {
                let path = &self.columns[column];
                &path[..(path.len() + level + 1).saturating_sub(depth)]
            };
            let mut spans: Vec<Span> = Vec::new();
            for column in columns.clone() {
                match spans.last_mut() {
                    Some(span) if level + 1 < depth && above(column - 1) == above(column) => {
                        span.columns.end += 1;
                    }
                    _ => {
                        let text = above(column).last().map_or("", String::as_str);
                        spans.push(Span { text, columns: column..column + 1 });
                    }
                }
            }
            spans
        };
        (0..depth).map(line).collect()
    }

    /// How many of a row's outer labels repeat those of the row above, and so are left blank.
    pub(crate) fn repeated(&self, row: usize) -> usize {
        let Some(above) = row.checked_sub(1) else { return 0 };
        let pairs = self.rows[above].labels.iter().zip(&self.rows[row].labels);
        pairs.take(self.stub.len().saturating_sub(1)).take_while(|(a, b)| a == b).count()
    }

    /// A row's labels, with those that repeat the row above left blank.
    pub(crate) fn shown_labels(&self, row: usize) -> impl Iterator<Item = &str> {
        let repeated = self.repeated(row);
        let labels = self.rows[row].labels.iter().enumerate();
        labels.map(move |(at, label)| if at < repeated { "" } else { label })
    }

    /// Whether a rule goes above this row, between blocks of rows that share their first label.
    pub(crate) fn starts_block(&self, row: usize) -> bool {
        let continues = |row| row < self.rows.len() && self.repeated(row) > 0;
        row > 0 && !continues(row) && (continues(row - 1) || continues(row + 1))
    }

    /// The width in characters of each column of the stub, and of each column of cells.
    pub(crate) fn widths(&self) -> (Vec<usize>, Vec<usize>) {
        let marks = self.marks();
        let widest = |title: &str, width: &dyn Fn(&Row) -> usize| {
            self.rows.iter().map(width).fold(title.width(), usize::max)
        };
        let stub = self.stub.iter().enumerate();
        let stub = stub.map(|(at, title)| widest(title, &|row| row.labels[at].width()));
        let columns = self.columns.iter().enumerate().map(|(at, path)| {
            widest(path.last().map_or("", String::as_str), &|row| {
                row.cells[at].text(&marks).width()
            })
        });
        (stub.collect(), columns.collect())
    }

    /// Divides the columns into runs that each fit `room` characters beside the stub, breaking
    /// between the outermost headings that allow it.
    pub(crate) fn panels(&self, room: usize) -> Vec<Range<usize>> {
        const GAP: usize = 2;
        let (stub, widths) = self.widths();
        let total = |widths: &[usize]| widths.iter().map(|width| width + GAP).sum::<usize>();
        let fits = |columns: Range<usize>| total(&stub) + total(&widths[columns]) <= room + GAP;
        let mut panels: Vec<Range<usize>> = Vec::new();
        // Each run of columns that is still to be placed, with the header line that divides it.
        let mut pending = vec![(0..self.columns.len(), 0)];
        while let Some((columns, level)) = pending.pop() {
            if fits(columns.clone()) || level == self.depth() {
                panels.push(columns);
                continue;
            }
            let mut runs: Vec<Range<usize>> = Vec::new();
            for span in &self.header(columns)[level] {
                match runs.last_mut() {
                    Some(run) if fits(run.start..span.columns.end) => run.end = span.columns.end,
                    _ => runs.push(span.columns.clone()),
                }
            }
            pending.extend(runs.into_iter().rev().map(|run| (run, level + 1)));
        }
        panels
    }
}
