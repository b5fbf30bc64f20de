//! Opens a file of any format as rows of cells, or as arrays.

pub mod arrays;
pub mod lines;
mod matlab;
mod numpy;
mod parquet;
mod rdml;
pub mod text;
pub mod workbook;

use std::cell::Cell;
use std::io::{Read, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use anyhow::{Result, anyhow, bail};

use super::{Place, stem};
use arrays::Arrays;
use text::Text;
use workbook::Worksheet;

/// How many rows are looked at to find the table and what its columns hold.
pub const HEAD_ROWS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Gzip,
    Workbook,
    Matlab,
    Npy,
    Npz,
    Parquet,
    Rdml,
}

pub enum Content {
    Text(Text),
    Cells(Worksheet),
    Arrays(Arrays),
}

impl Format {
    /// Instruments write text under any extension, `.xls` included, so the first bytes count too.
    pub fn of(path: &Path, file: &mut std::fs::File) -> Result<Self> {
        let mut start = Vec::with_capacity(16);
        file.by_ref().take(8).read_to_end(&mut start)?;
        file.rewind()?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match (&start[..], &*extension) {
            ([0x1f, 0x8b, ..], _) | (_, "gz") => Self::Gzip,
            (_, "rdml" | "rdm") => Self::Rdml,
            (_, "npz") => Self::Npz,
            (_, "npy") => Self::Npy,
            (_, "mat") => Self::Matlab,
            (_, "parquet" | "pq") => Self::Parquet,
            (_, "zip") => bail!("this is an archive; unpack it, and name the files in it"),
            (_, "xlsx" | "xlsm" | "xlsb" | "ods")
            | ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => Self::Workbook,
            _ => Self::Text,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "delimited text",
            Self::Gzip => "delimited text, compressed with gzip",
            Self::Workbook => "workbook",
            Self::Matlab => "MATLAB",
            Self::Npy | Self::Npz => "NumPy",
            Self::Parquet => "Parquet",
            Self::Rdml => "RDML",
        }
    }
}

/// Of delimited text, only `length` bytes are read.
pub fn open(path: &Path, length: Option<u64>, place: &Place) -> Result<(Format, Content)> {
    let mut file = std::fs::File::open(path)?;
    let format = Format::of(path, &mut file)?;
    let bytes = || std::fs::read(path);
    let arrays = |all| Ok(Content::Arrays(Arrays::new(all, place.variable.as_deref())?));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let content = match format {
        Format::Text => Text::open(file.take(length.unwrap_or(u64::MAX)), place).map(Content::Text),
        Format::Gzip => {
            Text::open(flate2::read::MultiGzDecoder::new(file), place).map(Content::Text)
        }
        Format::Workbook => guarded(|| workbook::open(&bytes()?, place)).map(Content::Cells),
        Format::Matlab => guarded(|| matlab::read(bytes()?)).and_then(arrays),
        Format::Npy => guarded(|| numpy::npy(stem(&name), &bytes()?)).and_then(arrays),
        Format::Npz => guarded(|| numpy::npz(&bytes()?)).and_then(arrays),
        Format::Parquet => guarded(|| parquet::read(file)).and_then(arrays),
        Format::Rdml => guarded(|| rdml::read(bytes()?, place.sheet.as_ref())).and_then(arrays),
    };
    Ok((format, content?))
}

/// Several of the libraries panic at a damaged file. That is turned into an error, and kept from
/// the hook that would report it as a bug.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                usual(panic);
            }
        }));
    });
    let before = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.set(before);
    result.unwrap_or_else(|_| {
        Err(anyhow!("the file is damaged, or uses a part of its format that cannot be read"))
    })
}

/// Microseconds as hours, minutes and seconds.
fn clock(micros: i64) -> String {
    let (seconds, fraction) = (micros / 1_000_000, format!(".{:06}", micros % 1_000_000));
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Microseconds since 1970 as a date and a time.
fn moment(micros: i64) -> String {
    let date = chrono::DateTime::from_timestamp_micros(micros).map(|it| it.date_naive());
    date.map_or(String::new(), |date| {
        format!("{date} {}", clock(micros.rem_euclid(86_400_000_000)))
    })
}

/// How many of these lines `skip` and `begin` pass over, and how many lie above `end`.
fn stretch<T: AsRef<str>>(
    lines: impl Iterator<Item = T>,
    place: &Place,
) -> Result<(usize, Option<usize>)> {
    let mut lines = lines.enumerate().skip(place.skip);
    let mut find = |key: &str, mark: &Option<String>| {
        let Some(mark) = mark else { return Ok(None) };
        // Marks are often decorated, as in `>>>>>Begin`, and need not be typed that way.
        let wordy = mark.contains(char::is_alphanumeric);
        let decoration = |c: char| if wordy { !c.is_alphanumeric() } else { " \t\"".contains(c) };
        let bare = |text: &str| {
            text.trim_start_matches(decoration).chars().take(200).collect::<String>().to_lowercase()
        };
        let wanted = bare(mark);
        match lines.find(|(_, line)| bare(line.as_ref()).starts_with(&wanted)) {
            Some((at, _)) => Ok(Some(at)),
            None => {
                bail!("no row starts with `{mark}`, which `{key}` names; is the file complete?")
            }
        }
    };
    Ok((find("begin", &place.begin)?.unwrap_or(place.skip), find("end", &place.end)?))
}
