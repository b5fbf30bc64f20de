//! Opens a file of any format as rows of cells, or as arrays.

pub mod lines;
pub mod text;

use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Result, bail};

use super::Place;
use text::Text;

/// How many rows are looked at to find the table and what its columns hold.
pub const HEAD_ROWS: usize = 1000;

pub enum Content {
    Text(Text),
}

pub fn open(path: &Path, place: &Place) -> Result<Content> {
    let mut file = std::fs::File::open(path)?;
    let mut magic = Vec::with_capacity(16);
    file.by_ref().take(8).read_to_end(&mut magic)?;
    file.rewind()?;
    Ok(match &magic[..] {
        [0x1f, 0x8b, ..] => {
            Content::Text(Text::open(flate2::read::MultiGzDecoder::new(file), place)?)
        }
        _ => Content::Text(Text::open(file, place)?),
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
