//! Reads delimited text of any size: chunks in parallel, and plain rows without making cells.

use anyhow::Result;
use rayon::prelude::*;

use super::Decimal;
use super::block::{Block, Reader};
use super::cell::trim;
use super::format::lines::{Cursor, SPACE};
use super::format::text::Text;
use super::stamp::Stamp;

/// How many chunks are parsed while the next ones are read.
const BATCH: usize = 6;

/// Reads from line `first` on.
pub fn read(text: &mut Text, first: usize, reader: &Reader) -> Result<Block> {
    let mut cursor = text.cursor();
    while cursor.lines + 1 < first && cursor.line().is_some() {}
    let (mut block, mut lines) = parse(cursor, reader);
    let (mut chunks, mut parsed): (Vec<Vec<u8>>, Vec<(Block, usize)>) = Default::default();
    while block.fault.is_none() && !(text.rest.is_done() && chunks.is_empty() && parsed.is_empty())
    {
        let each = |chunk: &Vec<u8>| parse(Cursor::new(chunk, text.separator), reader);
        let (next, fresh) = rayon::join(
            || {
                for (later, count) in parsed {
                    block.append(later, lines);
                    lines += count;
                }
                (0..BATCH).filter_map(|_| text.rest.next().transpose()).collect::<Result<_>>()
            },
            || chunks.par_iter().with_max_len(1).map(each).collect(),
        );
        (chunks, parsed) = (next?, fresh);
    }
    Ok(block)
}

/// The rows of one chunk, and the count of lines at its end.
fn parse(mut cursor: Cursor, reader: &Reader) -> (Block, usize) {
    let mut block = reader.block();
    let mut texts = vec![""; reader.wanted.texts.len()];
    while !cursor.is_done() && block.fault.is_none() {
        let before = block.numbers.len();
        if block.footer.is_some()
            || plain_row(&mut cursor, reader, &mut block, &mut texts).is_none()
        {
            block.numbers.truncate(before);
            cursor.row().inspect(|row| reader.row(row, &mut block));
        }
    }
    (block, cursor.lines)
}

/// Takes a row that has all its cells, and a number in each that needs one. Any other row is left
/// to [`Reader::row`], which has the rules and the messages.
#[inline]
fn plain_row<'a>(
    cursor: &mut Cursor<'a>,
    reader: &Reader,
    block: &mut Block,
    texts: &mut [&'a str],
) -> Option<()> {
    let (bytes, separator) = (cursor.bytes, cursor.separator);
    let base = block.numbers.len();
    block.numbers.resize(base + reader.wanted.numbers.len(), 0.0);
    let numbers = Some(&mut block.numbers[base..]).filter(|numbers| !numbers.is_empty())?;
    let point = reader.notation.mark == Decimal::Point;
    let (mut time, mut stamp) = (None, None);
    let mut start = cursor.at;
    let mut end = start;
    for (column, role) in reader.roles.iter().enumerate() {
        if column > 0 {
            bytes.get(end).filter(|byte| **byte == separator && *byte != &b'\n')?;
            start = end + 1;
        }
        start = cursor.skip_space(start);
        if let (Some(at), None, true) = (role.number, role.text, point)
            && let Ok((number, length)) = fast_float2::parse_partial::<f64, _>(&bytes[start..])
            && number.is_finite()
            && (bytes.get(start + length) == Some(&separator) || cursor.ends_line(start + length))
        {
            numbers[at] = number;
            end = start + length;
            continue;
        }
        let cell;
        (cell, end) = match cursor.quoted(start) {
            Some((cell, _)) if memchr::memchr3(b'"', b'\n', b'\r', cell).is_some() => return None,
            Some(quoted) => quoted,
            None => Some(cursor.cell_end(start)).map(|end| (&bytes[start..end], end))?,
        };
        if column > 0 && role.number.is_none() && role.text.is_none() && !role.time {
            continue;
        }
        let cell = trim(std::str::from_utf8(cell).ok()?);
        let marked = cell.starts_with('#') || cell.ends_with([':', '=']);
        if marked || reader.is_summary(cell.as_bytes()) {
            return None;
        }
        if let Some(at) = role.number {
            numbers[at] = reader.notation.number(cell)?;
        }
        match role.time {
            true if reader.has_stamps() => stamp = Some(Stamp::parse(cell)?),
            true => time = Some(reader.notation.number(cell)?),
            false => {}
        }
        if let Some(at) = role.text {
            texts[at] = cell;
        }
    }
    while bytes.get(end).is_some_and(|&byte| byte == separator && byte != b'\n' || byte == SPACE) {
        end += 1;
    }
    cursor.ends_line(end).then(|| cursor.end_line(end))?;
    block.lines.push(cursor.lines as u32);
    block.times.extend(time);
    block.stamps.extend(stamp);
    for (column, text) in block.texts.iter_mut().zip(texts) {
        column.push(&reader.notation.label(text));
    }
    Some(())
}
