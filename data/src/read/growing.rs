//! How much of a file can be read while an instrument is still appending to it.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;

use super::format::Format;

/// The bytes that are searched at a time. It is even, as UTF-16 needs.
const BLOCK: u64 = 1 << 16;

/// How many of the first `size` bytes of delimited text are whole lines. `None` in other formats.
pub fn whole_lines(path: &Path, size: u64) -> Result<Option<u64>> {
    let mut file = std::fs::File::open(path)?;
    if Format::of(path, &mut file)? != Format::Text {
        return Ok(None);
    }
    let mut block = |from: u64, count: u64| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(from))?;
        file.by_ref().take(count.min(size - from)).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let breaks: [&[u8]; 2] = match block(0, 2)?[..] {
        [0xff, 0xfe] | [_, 0] => [b"\n\0", b"\r\0"],
        [0xfe, 0xff] | [0, _] => [b"\0\n", b"\0\r"],
        _ => [b"\n", b"\r"],
    };
    let width = breaks[0].len();
    for from in (0..size.div_ceil(BLOCK)).rev().map(|at| at * BLOCK) {
        if let Some(at) = block(from, BLOCK)?.chunks(width).rposition(|it| breaks.contains(&it)) {
            return Ok(Some(from + ((at + 1) * width) as u64));
        }
    }
    Ok(Some(0))
}
