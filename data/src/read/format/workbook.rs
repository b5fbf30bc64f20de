//! Reads the sheets of Excel and OpenDocument workbooks as rows of cells.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible};

use super::stretch;
use crate::read::cell::{Cell, Holds, Row, listed};
use crate::read::heading::fold;
use crate::read::{Column, Place};

pub struct Worksheet {
    pub name: String,
    /// Those that are not empty.
    pub rows: Vec<Row>,
}

impl Worksheet {
    /// How much data it holds. Numbers count for more than prose.
    pub fn weight(&self) -> usize {
        let weight = |cell: &Cell| if cell.holds(&[]) == Holds::Number { 10 } else { 1 };
        self.rows.iter().flat_map(Row::filled).map(weight).sum()
    }
}

/// The sheet that is `wanted`, or else all that are visible.
pub fn sheets(bytes: &[u8], wanted: Option<&Column>) -> Result<Vec<Worksheet>> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .ok()
        .context("the workbook is damaged, incomplete or locked with a password")?;
    let all = book.sheets_metadata().to_vec();
    let meant = |(at, sheet): &(usize, &calamine::Sheet)| match wanted {
        Some(Column::Position(position)) if *position <= all.len() => at + 1 == *position,
        Some(name) => fold(&sheet.name) == fold(&name.to_string()),
        None => sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet,
    };
    let mut sheets = Vec::new();
    for (_, sheet) in all.iter().enumerate().filter(meant) {
        let range = book.worksheet_range(&sheet.name);
        let range = range.with_context(|| format!("the sheet `{}` is damaged", sheet.name))?;
        let (top, left) = range.start().unwrap_or_default();
        let row = |(cells, line): (&[Data], usize)| {
            let margin = (0..left).map(|_| Cell::new(""));
            Row { line, cells: margin.chain(cells.iter().map(cell)).collect() }
        };
        let rows = range.rows().zip(top as usize + 1..);
        let rows = rows.filter(|(cells, _)| cells.iter().any(|it| *it != Data::Empty)).map(row);
        let rows = rows.filter(|row| row.width() > 0).collect();
        sheets.push(Worksheet { name: sheet.name.clone(), rows });
    }
    if let Some(wanted) = wanted.filter(|_| sheets.is_empty()) {
        bail!(
            "there is no sheet `{wanted}`; the sheets are {}",
            listed(all.iter().map(|it| &it.name))
        );
    }
    Ok(sheets)
}

/// The stated sheet, or the one that holds nearly all of the data.
pub fn open(bytes: &[u8], place: &Place) -> Result<Worksheet> {
    let mut sheets = sheets(bytes, place.sheet.as_ref())?;
    sheets.retain(|sheet| !sheet.rows.is_empty());
    if sheets.len() > 1 {
        let weights: Vec<_> = sheets.iter().map(Worksheet::weight).collect();
        let all: usize = weights.iter().sum();
        let Some(main) = weights.iter().position(|weight| weight * 10 >= all * 9) else {
            let names = listed(sheets.iter().map(|sheet| &sheet.name));
            bail!("several sheets hold data; write `sheet:` with one of {names}");
        };
        sheets.swap(0, main);
    }
    let mut sheet = sheets.into_iter().next().context("there is nothing in it")?;
    sheet.rows.retain(|row| row.line > place.skip);
    let line = |row: &Row| row.filled().take(8).map(Cell::text).collect::<Vec<_>>().join(" ");
    let (start, end) = stretch(sheet.rows.iter().map(line), &Place { skip: 0, ..place.clone() })?;
    sheet.rows.truncate(end.unwrap_or(usize::MAX));
    sheet.rows.drain(..start);
    // A table need not start in column A, and positions count from its own first column.
    let margin = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
    let margin = sheet.rows.iter().map(margin).min().unwrap_or(0);
    sheet.rows.iter_mut().for_each(|row| drop(row.cells.drain(..margin)));
    Ok(sheet)
}

fn cell(data: &Data) -> Cell {
    match data {
        Data::Int(number) => Cell::Number(*number as f64),
        Data::Float(number) => Cell::Number(*number),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => Cell::new(text),
        Data::Bool(truth) => Cell::new(if *truth { "TRUE" } else { "FALSE" }),
        Data::DateTime(moment) => Cell::Text(timestamp(moment)),
        Data::Error(error) => Cell::Text(error.to_string()),
        Data::Empty => Cell::new(""),
    }
}

fn timestamp(moment: &ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return super::clock((moment.as_f64() * 86_400e3).round() as i64 * 1000);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    match seconds * 1000 + i64::from(milli) {
        0 => format!("{year}-{month:02}-{day:02}"),
        millis => format!("{year}-{month:02}-{day:02} {}", super::clock(millis * 1000)),
    }
}
