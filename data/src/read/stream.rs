//! Reads delimited text of any size: chunks in parallel, and plain rows without making cells.

use anyhow::Result;
use rayon::prelude::*;

use super::Decimal;
use super::block::{Block, Reader};
use super::cell::trim;
use super::format::lines::{Cursor, NONE, SPACE};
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
    let mark = if reader.notation.mark == Decimal::Point { b'.' } else { b',' };
    let (mut time, mut stamp) = (None, None);
    let mut start = cursor.at;
    let mut end = start;
    for (column, role) in reader.roles.iter().enumerate() {
        if column > 0 {
            bytes.get(end).filter(|byte| **byte == separator && separator != NONE)?;
            start = end + 1;
        }
        start = cursor.skip_space(start);
        if let (Some(at), None) = (role.number, role.text)
            && let Some(found) = number_at(bytes, start, separator, mark)
        {
            (numbers[at], end) = found;
            continue;
        }
        if let (true, None) = (role.time, role.text)
            && let Some(found) =
                number_at(bytes, start, separator, mark).filter(|_| !reader.has_stamps())
        {
            (time, end) = (Some(found.0), found.1);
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
    while bytes.get(end).is_some_and(|&byte| byte == separator && byte != NONE || byte == SPACE) {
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

/// The number that fills the cell at `start`, and where it ends.
#[inline(always)]
fn number_at(bytes: &[u8], start: usize, separator: u8, mark: u8) -> Option<(f64, usize)> {
    let rest = &bytes[start..];
    let fills = |length: usize| {
        rest.get(length).is_none_or(|&byte| byte == separator || byte == b'\n' || byte == b'\r')
    };
    if let Some((number, length)) = short_decimal(rest, mark)
        && mark != separator
        && fills(length)
    {
        return Some((number, start + length));
    }
    let (number, length) = any_decimal(rest)?;
    (mark == b'.' && fills(length)).then_some((number, start + length))
}

#[inline(never)]
fn any_decimal(bytes: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(bytes).ok().filter(|it: &(f64, usize)| it.0.is_finite())
}

/// Reads a decimal without an exponent, and gives its length. The digits are taken eight at a time,
/// so that numbers of varying length cost no mispredicted branches. The result is correctly
/// rounded, as it is one division of two exact values.
#[inline(always)]
fn short_decimal(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    const POWERS: [u64; 17] = {
        let (mut powers, mut at) = ([1; 17], 1);
        while at < 17 {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    let window: &[u8; 32] = bytes.first_chunk()?;
    let digits =
        |at: usize| Some(leading_digits(u64::from_le_bytes(*window.get(at..)?.first_chunk()?)));
    let sign = usize::from(window[0] == b'-');
    let (mut whole, length) = digits(sign).filter(|it| it.1 > 0)?;
    let (mut end, mut places) = (sign + length, 0);
    if window[end] == mark {
        let fraction;
        (fraction, places) = digits(end + 1).filter(|it| it.1 > 0)?;
        whole = whole * POWERS[places] + fraction;
        if places == 8 {
            let (fraction, more) = digits(end + 9)?;
            whole = whole.checked_mul(POWERS[more])?.checked_add(fraction)?;
            places += more;
        }
        end += 1 + places;
    }
    let size = whole as i64 as f64 / POWERS[places] as i64 as f64;
    (whole <= 1 << 53).then(|| (f64::from_bits(size.to_bits() | (sign as u64) << 63), end))
}

/// The value and the count of the digits that eight bytes start with.
#[inline(always)]
fn leading_digits(word: u64) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 255;
    let values = word ^ (EACH * 0x30);
    let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let count = others.trailing_zeros() / 8;
    let values = values.unbounded_shl(64 - 8 * count);
    // Each product adds ten, a hundred or ten thousand times a lane to the next.
    let pairs = (values.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32, count as usize)
}
