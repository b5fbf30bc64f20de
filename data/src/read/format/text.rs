//! Opens delimited text: its encoding, the stretch between marks, and its separator.

use std::io::Read;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::lines::{Chunks, Cursor, NONE, SPACE, decode};
use super::{HEAD_ROWS, stretch};
use crate::read::Place;
use crate::read::cell::{Row, is_number};

pub struct Text {
    pub separator: u8,
    /// The start of the stretch to be read, which holds the head.
    pub first: Vec<u8>,
    /// How many lines of the file lie above `first`.
    pub above: usize,
    pub rest: Chunks,
}

impl Text {
    pub fn open(reader: impl Read + Send + 'static, place: &Place) -> Result<Self> {
        let known = |name: &String| {
            encoding_rs::Encoding::for_label(name.as_bytes()).with_context(|| {
                format!(
                    "there is no encoding `{name}`; write one such as `utf-16le` or `shift_jis`"
                )
            })
        };
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(place.encoding.as_ref().map(known).transpose()?)
            .utf8_passthru(true)
            .strip_bom(true)
            .bom_override(true)
            .build(reader);
        let mut rest = Chunks::new(Box::new(reader));
        let mut first = rest.next()?.unwrap_or_default();
        if first.iter().take(1000).filter(|byte| **byte == 0).count() > 1 {
            bail!(
                "this is no text, nor a format that can be read; if it is UTF-16 text without a \
                 byte-order mark, write `encoding: utf-16le`"
            );
        }
        let marked = place.begin.is_some() || place.end.is_some();
        let enough = place.skip.saturating_add(30);
        while !rest.is_done() && (marked || lines(&first).take(enough).count() < enough) {
            first.extend(rest.next()?.unwrap_or_default());
        }
        let kept = stretch(lines(&first).map(decode), place)?;
        let mut cursor = Cursor::new(&first, NONE);
        let mut start_of = |line| {
            while cursor.lines < line && cursor.line().is_some() {}
            cursor.at
        };
        let (start, end) = (start_of(kept.0), kept.1.map(start_of));
        first.truncate(end.unwrap_or(usize::MAX));
        first.drain(..start);
        let separator = match place.separator.as_deref() {
            None => separator(&first),
            Some("tab") => b'\t',
            Some("space") => SPACE,
            Some("none") => NONE,
            Some(one) if one.len() == 1 && !"\"\r.".contains(one) => one.as_bytes()[0],
            Some(other) => bail!(
                "`separator` cannot be `{other}`; write one character such as \";\", or `tab`, \
                 `space` or `none`"
            ),
        };
        Ok(Self { separator, first, above: kept.0, rest })
    }

    /// The first rows that are not empty, and whether they are all.
    pub fn head(&self) -> (Vec<Row>, bool) {
        let mut cursor = self.cursor();
        let rows = std::iter::from_fn(|| cursor.row()).filter(|row| row.width() > 0);
        let rows = rows.take(HEAD_ROWS).collect();
        (rows, cursor.is_done() && self.rest.is_done())
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { lines: self.above, ..Cursor::new(&self.first, self.separator) }
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut cursor = Cursor::new(bytes, NONE);
    std::iter::from_fn(move || cursor.line())
}

/// The separator that turns most of the text into numbers. Where there are few, it is the one
/// that is least likely to be part of a cell.
fn separator(bytes: &[u8]) -> u8 {
    let all: Vec<_> =
        lines(bytes).filter(|it| !it.trim_ascii().is_empty()).take(HEAD_ROWS).collect();
    let sample: Vec<_> = all.iter().rev().step_by(all.len() / 24 + 1).collect();
    let length = sample.iter().map(|line| line.len()).sum::<usize>() as f64;
    let share = 1.0 / sample.len() as f64;
    let mut best = (NONE, 0.0);
    for (separator, likely) in [(b'\t', 0.6), (b';', 0.55), (b'|', 0.5), (b',', 0.4), (SPACE, 0.0)]
    {
        let mut score = 0.0;
        for line in sample.iter().filter(|line| line.contains(&separator)) {
            let Some(row) = Cursor::new(line, separator).row() else { continue };
            let texts = || row.filled().map(|cell| cell.text());
            let numbers: Vec<_> = texts().filter(|it| is_number(it)).map(|it| it.len()).collect();
            if row.cells.len() < 2 || separator == SPACE && numbers.len() < 2 {
                continue;
            }
            let pure = numbers.len() >= 2 && numbers.len() == texts().count();
            score += numbers.iter().sum::<usize>() as f64 / length;
            score += share * (likely + if pure { 2.0 } else { 0.0 });
        }
        if score > best.1 {
            best = (separator, score);
        }
    }
    best.0
}
