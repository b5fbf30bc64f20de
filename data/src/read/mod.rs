//! Reads data files into a dataset.
//!
//! A file passes through these steps: [`format`] opens it as rows of cells, [`outline`] finds the
//! table in them and [`heading`] names its columns, which makes a [`sheet`]. Then [`roles`] picks
//! the columns, [`block`] reads them, [`layout`] makes samples of them, and [`assemble`] puts the
//! samples of all files together with their labels.

mod assemble;
mod block;
mod cell;
mod format;
mod heading;
mod inspect;
mod join;
mod layout;
mod outline;
mod pattern;
mod roles;
pub(crate) mod samples;
mod settings;
mod sheet;
mod stamp;
mod stream;
mod table;
mod titled;
pub(crate) mod unit;

use std::path::PathBuf;

use anyhow::{Result, bail};

pub use inspect::{Inspection, inspect};
pub use settings::{
    As, Column, Dates, Decimal, Header, Join, Joined, Layout, Load, Missing, Paths, Place,
    Unmatched,
};
pub use table::Table;

pub(crate) use cell::listed;
pub(crate) use heading::fold;

use crate::{Coded, Dataset, Metadata};

#[derive(Debug, Clone, PartialEq)]
pub struct File {
    /// The path below the folder that the patterns share, with `/`. It may shape the dataset.
    pub name: String,
    /// Only for reading and for messages, so that moving a project changes nothing.
    pub path: PathBuf,
}

#[derive(Debug)]
pub struct Loaded {
    pub data: Dataset,
    /// What was left out or looks amiss, for the user to see.
    pub notes: Vec<String>,
}

impl Load {
    /// The files that are needed: each role, such as `path.test` or `join`, with its patterns.
    pub fn patterns(&self) -> Vec<(String, Vec<String>)> {
        let mut roles = match &self.path {
            Paths::List(paths) => vec![("path".to_owned(), paths.clone())],
            Paths::Parts(parts) => {
                parts.iter().map(|(part, paths)| (format!("path.{part}"), paths.clone())).collect()
            }
        };
        roles.sort_by_key(|(role, _)| role != "path.train");
        let role = |at: usize| if at == 0 { "join".to_owned() } else { format!("join.{}", at + 1) };
        roles.extend(
            self.join.iter().enumerate().map(|(at, join)| (role(at), join.settings().path)),
        );
        roles
    }

    /// Reads the `files` of each role.
    pub fn read(&self, files: &dyn Fn(&str) -> Vec<File>) -> Result<Dataset> {
        Ok(self.read_with_notes(files)?.data)
    }

    pub fn read_with_notes(&self, files: &dyn Fn(&str) -> Vec<File>) -> Result<Loaded> {
        assemble::assemble(self, files)
    }

    /// Checks that the settings go together, and gives the layout, which a table does not have.
    pub fn check(&self) -> Result<Option<Layout>> {
        let layout = match (self.form, self.layout) {
            (Some(As::Series), None) => bail!(
                "series need a `layout`: `rows` or `columns` if each is a series, `files` if each \
                 file is one, or `long`"
            ),
            (Some(As::Table), Some(Layout::Rows)) => None,
            (Some(As::Table), Some(_)) => {
                bail!("a table has a sample in each row; write `as: series`, or remove `layout`")
            }
            (_, layout) => layout,
        };
        let is = |fitting: &[Layout]| layout.is_some_and(|layout| fitting.contains(&layout));
        let misplaced = [
            ("time", self.time.is_some() && layout.is_none(), "`as: series`"),
            (
                "title_pattern",
                self.title_pattern.is_some() && !is(&[Layout::Columns]),
                "`layout: columns`",
            ),
            (
                "columns_per_series",
                self.columns_per_series.is_some() && !is(&[Layout::Columns]),
                "`layout: columns`",
            ),
            (
                "ragged",
                self.ragged && !is(&[Layout::Rows, Layout::Columns]),
                "`layout: rows` or `layout: columns`",
            ),
            (
                "sort",
                self.sort.is_some() && !is(&[Layout::Long, Layout::Files]),
                "`layout: long` or `layout: files`",
            ),
        ];
        if let Some((key, _, needs)) = misplaced.into_iter().find(|(_, misplaced, _)| *misplaced) {
            bail!("`{key}` goes with {needs}; write that, or remove `{key}`");
        }
        if self.columns_per_series.is_some() && self.time.is_some() {
            bail!(
                "with `columns_per_series`, each series' first column is its time; remove `time`"
            );
        }
        if is(&[Layout::Long]) && self.id.is_empty() {
            bail!(
                "`layout: long` needs `id`: the column or columns that say which series a row belongs to"
            );
        }
        for pattern in self.file_pattern.iter().chain(&self.title_pattern) {
            pattern::Pattern::new(pattern)?;
        }
        Ok(layout)
    }
}

/// A file's name without its extension. The `.5` of `level 0.5` is none.
fn stem(name: &str) -> &str {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let extension = |it: &str| {
        it.len() <= 7
            && it.starts_with(|c: char| c.is_ascii_alphabetic())
            && it.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    name.rsplit_once('.')
        .filter(|(stem, it)| !stem.is_empty() && extension(it))
        .map_or(name, |it| it.0)
}

/// A column of metadata, whatever the case and spacing of its name and a unit after it.
pub(crate) fn column<'a>(
    metadata: &'a Metadata,
    name: &str,
) -> Option<(&'a String, &'a Coded<String>)> {
    let alike =
        |name: &str| metadata.iter().find(|(known, _)| heading::fold(known) == heading::fold(name));
    metadata.get_key_value(name).or_else(|| alike(name)).or_else(|| alike(unit::split(name)?.0))
}
