//! One table of one file: its columns are known, and its rows are ready to be read.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};

use super::block::{Block, Reader, Wanted};
use super::cell::{Cell, Notation, Row};
use super::format::arrays::Arrays;
use super::format::lines::SPACE;
use super::format::{self, Content, Format, HEAD_ROWS};
use super::heading::{self, Heading, Kind};
use super::{Decimal, Header, Place, outline, stream};

pub struct Sheet {
    pub format: Format,
    pub columns: Vec<Heading>,
    /// The first rows of data.
    pub head: Vec<Row>,
    /// The rows of the file that name the columns.
    pub header: Vec<usize>,
    pub notation: Notation,
    pub na: Vec<String>,
    pub content: Content,
}

impl Sheet {
    /// A table that is read for its labels is `worded`: it may hold no numbers.
    pub fn open(
        path: &Path,
        length: Option<u64>,
        place: &Place,
        na: &[String],
        worded: bool,
    ) -> Result<Self> {
        let (format, content) = format::open(path, length, place)?;
        let (columns, head, header, notation) =
            (Vec::new(), Vec::new(), Vec::new(), Notation::PLAIN);
        let mut sheet = Self { format, columns, head, header, notation, na: na.to_vec(), content };
        match &sheet.content {
            Content::Text(text) => {
                let ((rows, whole), separator) = (text.head(), text.separator);
                sheet.survey(rows, whole, Some(separator), place, worded)?;
            }
            Content::Cells(cells) => {
                let whole = cells.rows.len() <= HEAD_ROWS;
                let rows = cells.rows.iter().take(HEAD_ROWS).cloned().collect();
                sheet.survey(rows, whole, None, place, worded)?;
            }
            Content::Arrays(arrays) => {
                sheet.columns = arrays.headings();
                let count = arrays.rows.min(HEAD_ROWS).min(1_000_000 / sheet.columns.len() + 10);
                sheet.head = (0..count).map(|row| arrays.row(row)).collect();
                for (at, column) in sheet.columns.iter_mut().enumerate() {
                    let kind = heading::kind(sheet.head.iter().map(|row| row.get(at)), na);
                    let numbers =
                        kind == Kind::Empty && (count < arrays.rows || column.over.is_some());
                    column.kind = if numbers { Kind::Numbers } else { kind };
                }
            }
        }
        for at in 0..sheet.columns.len() {
            let whole = sheet.numbers(at).take(100).all(|number| number.fract() == 0.0);
            sheet.columns[at].whole = whole;
        }
        Ok(sheet)
    }

    /// Finds the table in the first `rows`, which are all if they are `whole`.
    fn survey(
        &mut self,
        mut rows: Vec<Row>,
        whole: bool,
        separator: Option<u8>,
        place: &Place,
        worded: bool,
    ) -> Result<()> {
        if separator == Some(SPACE) {
            rows.iter_mut()
                .filter(|row| row.first() == "#")
                .for_each(|row| drop(row.cells.remove(0)));
            rows.retain(|row| row.width() > 0);
        }
        if rows.is_empty() {
            bail!("there is nothing in it");
        }
        let outline = outline::find(&rows, place.header.as_ref(), &self.na, worded)?;
        let mut head = rows.split_off(outline.first);
        head.retain(|row| !outline::is_rule(row));
        if head.is_empty() {
            bail!("there are no rows of data under the header");
        }
        let mut header = outline.header;
        let width = width(&mut header, &head, separator)?;
        let titled = |column| header.iter().any(|row| !row.get(column).is_empty());
        let kind = |column| match heading::kind(head.iter().map(|row| row.get(column)), &self.na) {
            // Numbers may follow, and must not be taken for metadata then.
            Kind::Empty if !whole && titled(column) => Kind::Numbers,
            kind => kind,
        };
        let kinds: Vec<_> = (0..width).map(kind).collect();
        self.notation = match place.decimal {
            Some(mark) => Notation { mark, grouped: true },
            None => notation(&head, &kinds, separator)?,
        };
        let stated = place.separator.is_some() || place.header == Some(Header::Present(false));
        if separator == Some(b',') && header.is_empty() && !stated {
            check_commas(rows.last(), &head)?;
        }
        self.columns = heading::headings(&header, &kinds, self.notation);
        self.header = header.iter().map(|row| row.line).collect();
        self.head = head;
        Ok(())
    }

    pub fn arrays(&self) -> Option<&Arrays> {
        if let Content::Arrays(arrays) = &self.content { Some(arrays) } else { None }
    }

    /// The columns of the main array, in a file of arrays.
    pub fn main(&self) -> Option<Range<usize>> {
        self.arrays()?.main.clone()
    }

    /// See [`Arrays::across`].
    pub fn across(&self) -> &[(String, Vec<Cell>)] {
        self.arrays().map_or(&[], |arrays| &arrays.across)
    }

    /// See [`Arrays::depth`].
    pub fn depth(&self) -> usize {
        self.arrays().map_or(1, |arrays| arrays.depth)
    }

    /// The numbers of a column in the head.
    pub fn numbers(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.head.iter().filter_map(move |row| match row.get(column) {
            Cell::Number(number) => Some(*number).filter(|number| !number.is_nan()),
            Cell::Text(text) => self.notation.number(text),
        })
    }

    /// Reads every row, which can be done once.
    pub fn read(&mut self, wanted: &Wanted) -> Result<Block> {
        let reader = Reader::new(&self.columns, &self.head, self.notation, &self.na, wanted);
        let (mut block, first) = (reader.block(), self.head[0].line);
        match &mut self.content {
            Content::Text(text) => block = stream::read(text, first, &reader)?,
            Content::Cells(cells) => {
                for row in cells.rows.iter().filter(|row| row.line >= first) {
                    if block.fault.is_none() {
                        reader.row(row, &mut block);
                    }
                }
            }
            Content::Arrays(arrays) => {
                let mut rows = (0..arrays.rows).map(|row| arrays.row(row));
                block.fault = rows.try_for_each(|row| reader.data(&row, &mut block)).err();
            }
        }
        reader.finish(block)
    }
}

/// How many columns there are. A header that R wrote without a title for the row names is moved
/// over its columns.
fn width(header: &mut [Row], head: &[Row], separator: Option<u8>) -> Result<usize> {
    let mut widths: Vec<_> = head.iter().map(Row::width).collect();
    widths.sort_unstable();
    let (usual, most) = (widths[widths.len() / 2], widths[widths.len() - 1]);
    let Some(named) = header.iter().map(Row::width).max() else { return Ok(most) };
    let written = header.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let paired =
        header.iter().any(|row| row.filled().count() * 2 == usual && row.get(1).is_empty());
    if usual > written && !paired && separator.is_some() {
        let counted =
            head.iter().zip(1..).all(|(row, count)| row.get(0).text() == count.to_string());
        let row_names =
            counted || heading::kind(head.iter().map(|row| row.get(0)), &[]) == Kind::Text;
        if usual > written + 1 || !row_names {
            return Err(too_wide(header[header.len() - 1].line, written, usual));
        }
        header.iter_mut().for_each(|row| row.cells.insert(0, Cell::new("")));
    }
    Ok(named.max(usual).max(most.min(written)))
}

fn too_wide(line: usize, titles: usize, cells: usize) -> anyhow::Error {
    anyhow::anyhow!(
        "the header on row {line} has {titles} cells, but the rows under it have {cells}; if commas \
         are both the separator and the decimal mark, save the file with semicolons; if that row \
         is no header, write `header: false`"
    )
}

fn notation(head: &[Row], kinds: &[Kind], separator: Option<u8>) -> Result<Notation> {
    let cells = head.iter().flat_map(|row| row.cells.iter().zip(kinds).map(|it| (row.line, it)));
    let numbers = cells.filter_map(|(line, cell)| match cell {
        (Cell::Text(text), Kind::Numbers) => Some((line, text.as_str())),
        _ => None,
    });
    Notation::find(numbers, (separator == Some(b';')).then_some(Decimal::Comma))
}

/// Refuses rows such as `12,5` under too few titles, whose commas may be decimal marks.
fn check_commas(above: Option<&Row>, head: &[Row]) -> Result<()> {
    let pointless = || head.iter().flat_map(Row::filled).all(|cell| !cell.text().contains('.'));
    if let Some(row) =
        above.filter(|row| row.width() > 1 && !outline::is_setting(row) && pointless())
    {
        return Err(too_wide(row.line, row.width(), head[0].width()));
    }
    let whole =
        |cell: &Cell| cell.text().trim_start_matches('-').bytes().all(|it| it.is_ascii_digit());
    let pairs = head.iter().all(|row| row.cells.len() <= 2 && row.cells.iter().all(whole));
    if pairs && above.is_none_or(|row| row.width() == 1) {
        bail!(
            "row {} may be two whole numbers or one number with a decimal comma; write \
             `separator: \",\"` for two columns or `separator: none` for one",
            head[0].line
        );
    }
    Ok(())
}
