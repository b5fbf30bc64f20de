//! Cuts a stream of delimited text into chunks of whole rows, and rows into cells.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Result, bail};
use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr};

use crate::read::cell::{Cell, Row};

const CHUNK_BYTES: usize = 1 << 20;
const MOST_ROW_BYTES: usize = 1 << 28;

/// Stands for any run of spaces and tabs.
pub const SPACE: u8 = b' ';
/// The separator of a file with one column.
pub const NONE: u8 = b'\n';

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let legacy = |_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0;
    std::str::from_utf8(bytes).map_or_else(legacy, Cow::Borrowed)
}

pub struct Chunks {
    /// `None` once it is used up.
    reader: Option<Box<dyn Read + Send>>,
    carried: Vec<u8>,
}

impl Chunks {
    pub fn new(reader: Box<dyn Read + Send>) -> Self {
        Self { reader: Some(reader), carried: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.reader.is_none()
    }

    pub fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        let mut chunk = std::mem::take(&mut self.carried);
        loop {
            let wanted = CHUNK_BYTES.max(chunk.len());
            chunk.reserve(if chunk.capacity() == 0 { 1 << 16 } else { wanted });
            if reader.take(wanted as u64).read_to_end(&mut chunk)? < wanted {
                self.reader = None;
                return Ok(Some(chunk));
            }
            if let Some(end) = last_row_end(&chunk) {
                self.carried = Vec::with_capacity(CHUNK_BYTES + chunk.len() - end);
                self.carried.extend(chunk.drain(end..));
                return Ok(Some(chunk));
            }
            if chunk.len() > MOST_ROW_BYTES {
                bail!("a row is longer than 256 MB, so this is no table");
            }
        }
    }
}

/// The end of the last line that is outside quotes, or else of the last line.
fn last_row_end(chunk: &[u8]) -> Option<usize> {
    let before = |end| memrchr(b'\n', &chunk[..end]).or_else(|| memrchr(b'\r', &chunk[..end]));
    // A final CR may be half of a CRLF.
    let last = before(chunk.len() - 1)?;
    let quotes = |bytes| memchr_iter(b'"', bytes).count();
    let (mut end, mut open) = (last, quotes(&chunk[..last]));
    for _ in 0..100 {
        let Some(earlier) = before(end).filter(|_| open % 2 == 1) else { break };
        open -= quotes(&chunk[earlier..end]);
        end = earlier;
    }
    Some(if open % 2 == 0 { end } else { last } + 1)
}

/// A place in a chunk, at the start of a row.
#[derive(Clone)]
pub struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    /// How many lines lie behind.
    pub lines: usize,
    pub separator: u8,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], separator: u8) -> Self {
        Self { bytes, at: 0, lines: 0, separator }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// The next line whole, without its ending.
    pub fn line(&mut self) -> Option<&'a [u8]> {
        let rest = self.bytes.get(self.at..).filter(|rest| !rest.is_empty())?;
        let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.end_line(self.at + length);
        Some(&rest[..length])
    }

    /// Moves past the line ending at `end`.
    #[inline]
    pub fn end_line(&mut self, end: usize) {
        let ending = if self.bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        self.at = self.bytes.len().min(end + ending);
        self.lines += 1;
    }

    /// Where the unquoted cell that starts at `start` ends.
    #[inline]
    pub fn cell_end(&self, start: usize) -> usize {
        let rest = &self.bytes[start..];
        let length = match self.separator {
            SPACE => rest.iter().position(u8::is_ascii_whitespace),
            separator => memchr3(separator, b'\n', b'\r', rest),
        };
        start + length.unwrap_or(rest.len())
    }

    #[inline]
    pub fn skip_space(&self, mut at: usize) -> usize {
        let blank = |byte: u8| byte == b' ' || byte == b'\t' && self.separator != b'\t';
        while self.bytes.get(at).is_some_and(|&byte| blank(byte)) {
            at += 1;
        }
        at
    }

    #[inline]
    pub fn ends_line(&self, at: usize) -> bool {
        matches!(self.bytes.get(at), None | Some(b'\n' | b'\r'))
    }

    /// The content and end of the quoted cell at `start`. A quote that does not enclose a whole
    /// cell is an ordinary character, as in `5" wafer`.
    #[inline]
    pub fn quoted(&self, start: usize) -> Option<(&'a [u8], usize)> {
        self.bytes.get(start).filter(|byte| **byte == b'"')?;
        let mut close = start + 1;
        loop {
            close += memchr(b'"', &self.bytes[close..])?;
            match self.bytes.get(close + 1) {
                Some(b'"') => close += 2,
                _ => break,
            }
        }
        let end = if self.separator == SPACE { close + 1 } else { self.skip_space(close + 1) };
        (self.cell_end(end) == end).then(|| (&self.bytes[start + 1..close], end))
    }

    pub fn row(&mut self) -> Option<Row> {
        if self.is_done() {
            return None;
        }
        let mut row = Row { line: self.lines + 1, cells: Vec::new() };
        let mut start = self.skip_space(self.at);
        loop {
            let end = if let Some((content, end)) = self.quoted(start) {
                let text = decode(content).replace("\r\n", "\n").replace('\r', "\n");
                self.lines += text.matches('\n').count();
                row.cells.push(Cell::new(&text.replace("\"\"", "\"")));
                end
            } else {
                let end = self.cell_end(start);
                row.cells.push(Cell::new(&decode(&self.bytes[start..end])));
                end
            };
            if self.ends_line(end) {
                self.end_line(end);
                return Some(row);
            }
            start = self.skip_space(end + 1);
        }
    }
}
