//! What a task tells the user. No later task is keyed on it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Short lines for the log.
    pub notes: Vec<String>,
    /// Joined with those of the node's other points into `<node>.csv`.
    pub rows: Option<Rows>,
    /// Printed on standard output when the run ends.
    pub text: String,
    /// Files for the results folder, each with what follows the node's name, such as `.md`.
    pub files: Vec<(String, Vec<u8>)>,
    /// Tables and figures for the page about the whole run, in a form that its writer knows.
    pub exhibits: Vec<u8>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub columns: Vec<String>,
    pub cells: Vec<Vec<String>>,
}

impl Rows {
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), cells: Vec::new() }
    }

    pub fn push<S: Into<String>>(&mut self, row: impl IntoIterator<Item = S>) {
        self.cells.push(row.into_iter().map(Into::into).collect());
    }
}

impl From<Rows> for Report {
    fn from(rows: Rows) -> Self {
        Self { rows: Some(rows), ..Self::default() }
    }
}
