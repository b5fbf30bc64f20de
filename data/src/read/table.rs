//! A small table as text cells under their header: labels, addition times and the like.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::Place;
use super::block::{Block, Wanted, spot};
use super::cell::{Notation, brief};
use super::heading::{self, Heading};
use super::sheet::Sheet;

pub struct Table {
    path: String,
    pub(super) columns: Vec<Heading>,
    pub(super) block: Block,
    notation: Notation,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_at(path, &Place::default())
    }

    pub(super) fn open_at(path: &Path, place: &Place) -> Result<Self> {
        let read = || -> Result<_> {
            let mut sheet = Sheet::open(path, None, place, &[], true)?;
            let texts = (0..sheet.columns.len()).collect();
            let block = sheet.read(&Wanted { texts, ..Wanted::default() })?;
            Ok((sheet.columns, block, sheet.notation))
        };
        let path = path.display().to_string();
        let (columns, block, notation) = read().with_context(|| path.clone())?;
        Ok(Self { path, columns, block, notation })
    }

    /// The column of this name, whatever its case, its spacing and a unit after it.
    pub fn column(&self, name: &str) -> Option<usize> {
        heading::find(&self.columns, &name.into()).ok().flatten()
    }

    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(Heading::shown)
    }

    /// The unit that the header states for a column.
    pub fn unit(&self, column: usize) -> Option<&str> {
        self.columns[column].unit.as_deref()
    }

    pub fn len(&self) -> usize {
        self.block.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.block.lines.is_empty()
    }

    /// A cell without surrounding space, and with a decimal point for a decimal comma.
    pub fn text(&self, row: usize, column: usize) -> &str {
        self.block.texts[column].get(row)
    }

    pub fn number(&self, row: usize, column: usize) -> Result<f64> {
        let text = self.text(row, column);
        // Cells with a comma were respelt as they were read.
        let number = Notation::PLAIN.number(text).or_else(|| self.notation.number(text));
        number.ok_or_else(|| match text {
            "" => anyhow!("{}: the number is missing", self.spot(row, column)),
            _ => anyhow!("{}: `{}` is not a number", self.spot(row, column), brief(text)),
        })
    }

    /// The file, row and column of a cell, for a message.
    pub fn spot(&self, row: usize, column: usize) -> String {
        format!(
            "{}: {}",
            self.path,
            spot(&self.columns, self.block.lines[row] as usize, Some(column))
        )
    }
}
