//! What a user can say about how files are read. The doc comments are the help text.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// A file, a pattern such as `data/*.csv`, a list of these, or a mapping of part to path such
    /// as `{train: a.tsv, test: b.tsv}`.
    pub path: Paths,
    /// What a sample is. The default is `series` if a `layout` is given, `images` if all paths end as
    /// image files do, and otherwise `table`.
    #[serde(rename = "as")]
    pub form: Option<As>,
    /// How series are arranged in the file.
    pub layout: Option<Layout>,
    /// The column with the time, wavelength or cycle of each step, or `none` to count the steps.
    /// Timestamps become seconds from the start of each series.
    pub time: Option<Column>,
    /// The measured columns: names, positions from 1, ranges such as `c1..c40` or `2..`, or
    /// patterns such as `ch*`. The default is every column of numbers that has no other role and
    /// is no id or index.
    #[serde(default)]
    pub values: Vec<Column>,
    /// Columns to leave out of `values`.
    #[serde(default)]
    pub ignore: Vec<Column>,
    /// What is to be predicted: a column of the file or of a `join`, or a field of a pattern.
    pub target: Option<Column>,
    /// What samples share that must stay on one side of a split, such as their sensor or patient.
    /// `none` claims that all samples are independent. A file that is one sample is its own group.
    #[serde(default)]
    pub group: Vec<Column>,
    /// The columns that name each sample. In the `long` layout they tell the series apart.
    #[serde(default)]
    pub id: Vec<Column>,
    /// Further files with a row for each sample, whose columns can be the `target` or `group`.
    #[serde(default)]
    pub join: Vec<Joined>,
    /// Takes metadata from the names of files and folders, as in `"{sensor}/{level}_run*"`.
    pub file_pattern: Option<String>,
    /// Takes metadata from column titles in the `columns` layout, as in `"* - {level} {repeat}"`.
    pub title_pattern: Option<String>,
    /// New names for labels of the target, as in `{Blank: 0 mM}`. Labels of one name are merged.
    #[serde(default)]
    pub relabel: BTreeMap<String, String>,
    /// The unit to bring a column to, as in `{current: nA, time: s}`. A column that states no unit
    /// is taken to be in it already.
    #[serde(default)]
    pub units: BTreeMap<String, String>,
    /// In the `columns` layout, how many neighbouring columns make one series, its own times
    /// first. Write 2 for pairs of columns.
    #[schemars(range(min = 2))]
    pub columns_per_series: Option<usize>,
    /// What to do about missing values.
    #[serde(default)]
    pub missing: Missing,
    /// Further spellings of a missing value, such as `-999` or `Undetermined`.
    #[serde(default)]
    pub na: Vec<String>,
    /// In the `rows` and `columns` layouts, empty cells at the end of a series mean that it is
    /// shorter than the others.
    #[serde(default)]
    pub ragged: bool,
    /// In the `long` and `files` layouts, `true` puts the steps in order of time, and `false`
    /// keeps the order of the rows even if time turns back, as it does in a cyclic sweep.
    pub sort: Option<bool>,
    /// How to read a date such as `01/02/2024`, if the file leaves that open.
    pub dates: Option<Dates>,
    #[serde(flatten)]
    pub place: Place,
    /// Marks the data as simulated wherever results are shown.
    #[serde(default)]
    pub simulated: bool,
    /// The samples are to be predicted, so a `target` or `group` only says what is no value.
    #[serde(skip)]
    pub unlabelled: bool,
}

/// Where a table is in its file, and how it is written. All of it is normally found unaided.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// `false` if the columns have no titles, or the row or rows that hold them, counted from the
    /// top of the file.
    pub header: Option<Header>,
    /// The sheet of a workbook, by name or position from 1. In RDML, `amplification` or `melting`.
    pub sheet: Option<Column>,
    /// The array of a MATLAB or NumPy file that holds the values. The default is the largest.
    pub variable: Option<String>,
    /// How many rows at the top to pass over.
    #[serde(default)]
    pub skip: usize,
    /// The table lies at or below the first row that starts with this text.
    pub begin: Option<String>,
    /// The table ends above the next row that starts with this text.
    pub end: Option<String>,
    /// What stands between cells: one character, `tab`, `space` or `none`.
    pub separator: Option<String>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The encoding of text that is not UTF-8, Windows-1252, or UTF-16 with a byte-order mark,
    /// such as `shift_jis`.
    pub encoding: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Paths {
    List(Vec<String>),
    Parts(BTreeMap<String, Vec<String>>),
}

impl Default for Paths {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum As {
    /// A row of features.
    Table,
    /// A curve, a spectrum or a recording.
    Series,
    /// A PNG, JPEG or TIFF file.
    Images,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Each row is a series, and the column titles are its times.
    Rows,
    /// Each column is a series.
    Columns,
    /// Each row is a step, and `id` says which series it belongs to.
    Long,
    /// Each file is a series, and each row a step.
    Files,
}

/// A position from 1, or a name. Case and spacing do not matter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    Position(#[schemars(range(min = 1))] usize),
    Name(String),
}

impl Column {
    pub(super) fn is_none(&self) -> bool {
        matches!(self, Self::Name(name) if name == "none")
    }
}

impl From<&str> for Column {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl std::fmt::Display for Column {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Position(position) => position.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Header {
    Present(bool),
    Row(#[schemars(range(min = 1))] usize),
    Rows(#[schemars(length(min = 1), inner(range(min = 1)))] Vec<usize>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    /// As in 1.5.
    Point,
    /// As in 1,5.
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Dates {
    DayFirst,
    MonthFirst,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Missing {
    /// Stop, and say where the first one is.
    #[default]
    Error,
    /// Keep them as missing, for an `impute` node to fill.
    Keep,
    /// Drop the rows of a table, or the steps of a series, that have one, and samples without a
    /// target. The counts are reported.
    Drop,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Joined {
    Path(String),
    Settings(Box<Join>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The file, or several whose rows follow one another.
    pub path: Vec<String>,
    /// The columns of this file that say which sample a row is about, or `none` to go by the
    /// order of the rows. The default is a column that names every sample, and otherwise the order.
    #[serde(default)]
    pub key: Vec<Column>,
    /// The metadata of the samples that `key` is compared with. The default is the columns of the
    /// same names, and otherwise the id. `A01` matches `A1`, and `run1.csv` matches `run1`.
    #[serde(default)]
    pub matches: Vec<String>,
    /// What to do about samples without a row, and rows without a sample.
    #[serde(default)]
    pub unmatched: Unmatched,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unmatched {
    /// Stop at either.
    #[default]
    Error,
    /// Pass over rows without a sample, but stop at a sample without a row.
    Ignore,
    /// Pass over rows without a sample, and drop samples without a row.
    Drop,
}

impl Joined {
    pub(super) fn settings(&self) -> Join {
        match self {
            Self::Path(path) => Join { path: vec![path.clone()], ..Join::default() },
            Self::Settings(join) => Join::clone(join),
        }
    }
}
