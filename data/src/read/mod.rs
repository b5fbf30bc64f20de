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
mod growing;
mod heading;
mod images;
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
mod unlabelled;

use std::path::PathBuf;

use anyhow::Result;

pub use growing::whole_lines;
pub use images::is_image;
pub use inspect::{Inspection, inspect};
pub use settings::{
    As, Column, Dates, Decimal, Header, Join, Joined, Layout, Load, Missing, Paths, Place,
    Unmatched,
};
pub use table::Table;
pub use unlabelled::Precedent;

pub use cell::listed;
pub(crate) use heading::fold;

use crate::{Coded, Dataset, Form, Metadata, Refusal};

#[derive(Debug, Clone, PartialEq)]
pub struct File {
    /// The path below the folder that the patterns share, with `/`. It may shape the dataset.
    pub name: String,
    /// Only for reading and for messages, so that moving a project changes nothing.
    pub path: PathBuf,
    /// How many bytes to read of delimited text that is still being written.
    pub length: Option<u64>,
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

    /// Changes every pattern, as when the settings move to another folder.
    pub fn change_paths(&mut self, change: impl Fn(&str) -> String) {
        let mut paths: Vec<_> = match &mut self.path {
            Paths::List(paths) => paths.iter_mut().collect(),
            Paths::Parts(parts) => parts.values_mut().flatten().collect(),
        };
        for join in &mut self.join {
            match join {
                Joined::Path(path) => paths.push(path),
                Joined::Settings(join) => paths.extend(&mut join.path),
            }
        }
        paths.into_iter().for_each(|path| *path = change(path));
    }

    /// Whether it says so, or says nothing and names only image files.
    pub fn reads_images(&self) -> bool {
        let mut paths = self
            .patterns()
            .into_iter()
            .filter(|it| it.0.starts_with("path"))
            .flat_map(|it| it.1)
            .peekable();
        let named = self.layout.is_none()
            && paths.peek().is_some()
            && paths.all(|path| images::is_image(&path));
        self.form.map_or(named, |form| form == As::Images)
    }

    /// Reads the `files` of each role.
    pub fn read(&self, files: &dyn Fn(&str) -> Vec<File>) -> Result<Dataset> {
        Ok(self.read_with_notes(files)?.data)
    }

    pub fn read_with_notes(&self, files: &dyn Fn(&str) -> Vec<File>) -> Result<Loaded> {
        assemble::assemble(self, files)
    }

    /// Checks that the settings go together, and gives the layout, which a table does not have.
    pub fn check(&self) -> Result<Option<Layout>, Refusal> {
        let hint = "write `layout: rows` or `columns` if each is a series, `files` if each file is one, or `long`";
        Refusal::unless(
            self.form != Some(As::Series) || self.layout.is_some(),
            "as",
            "series need a `layout`",
            hint,
        )?;
        Refusal::unless(
            !self.reads_images()
                || self.layout.is_none()
                    && self.values.is_empty()
                    && self.place == Place::default(),
            "as",
            "each file is one image, and has no columns or layout",
            "remove the keys that describe a table",
        )?;
        let table = self.form == Some(As::Table);
        let by_rows = matches!(self.layout, None | Some(Layout::Rows));
        Refusal::unless(
            !table || by_rows,
            "layout",
            "a table has a sample in each row",
            "write `as: series`, or remove `layout`",
        )?;
        let layout = self.layout.filter(|_| !table);
        let is = |fitting: &[Layout]| layout.is_some_and(|layout| fitting.contains(&layout));
        let (columns, downward) = (is(&[Layout::Columns]), is(&[Layout::Long, Layout::Files]));
        for (key, stated, fits, needs) in [
            ("time", self.time.is_some(), layout.is_some(), "`as: series`"),
            ("title_pattern", self.title_pattern.is_some(), columns, "`layout: columns`"),
            ("columns_per_series", self.columns_per_series.is_some(), columns, "`layout: columns`"),
            ("ragged", self.ragged, columns || is(&[Layout::Rows]), "`layout: rows` or `columns`"),
            ("sort", self.sort.is_some(), downward, "`layout: long` or `files`"),
            ("relabel", !self.relabel.is_empty(), self.target.is_some(), "a `target`"),
        ] {
            Refusal::unless(
                !stated || fits,
                key,
                &format!("`{key}` goes with {needs}"),
                &format!("write that, or remove `{key}`"),
            )?;
        }
        let message = "with `columns_per_series`, the first column of each series is its time";
        Refusal::unless(
            self.columns_per_series.is_none() || self.time.is_none(),
            "time",
            message,
            "remove `time`",
        )?;
        let hint = "add `id:` with the columns that say which series a row belongs to";
        Refusal::unless(
            !is(&[Layout::Long]) || !self.id.is_empty(),
            "layout",
            "`layout: long` needs `id`",
            hint,
        )?;
        for (key, pattern) in
            [("file_pattern", &self.file_pattern), ("title_pattern", &self.title_pattern)]
        {
            if let Some(Err(error)) = pattern.as_deref().map(pattern::Pattern::new) {
                let hint =
                    "write each field as a plain word in braces, as in `{level}_run*`".to_owned();
                return Err(Refusal { key, message: format!("{error:#}"), hint });
            }
        }
        Ok(layout)
    }
}

impl Loaded {
    /// How many samples of what size there are, and their target.
    pub fn summary(&self) -> String {
        let data = &self.data;
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let lengths = || data.times.grids.distinct().iter().map(|grid| grid.0.len());
        let (least, most) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
        let range = if least < most { format!("{least} to ") } else { String::new() };
        let samples = match data.values.shape.form {
            Form::Table => format!(
                "{} of {}",
                counted(data.len(), "sample"),
                counted(data.values.width(), "feature")
            ),
            Form::Images => {
                let sizes = || data.pictures.iter().map(|picture| picture.size);
                let size = |it: Option<(usize, usize)>| {
                    it.map(|(width, height)| format!("{width} × {height}"))
                };
                let mut ends = vec![size(sizes().min()), size(sizes().max())];
                ends.dedup();
                let ends: Vec<_> = ends.into_iter().flatten().collect();
                format!("{} of {} pixels", counted(data.len(), "image"), ends.join(" to "))
            }
            Form::Series => format!(
                "{} series of {range}{} in {}",
                data.len(),
                counted(most, "point"),
                counted(data.values.width(), "channel")
            ),
        };
        match data.targets.labels.distinct().iter().flatten().count() {
            0 => samples,
            count => {
                format!("{samples}, with {} of `{}`", counted(count, "value"), data.targets.name)
            }
        }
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
