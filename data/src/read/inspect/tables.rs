//! Picks a table in a file that has several: a sheet, a section of text, or an array.

use std::path::Path;

use anyhow::Result;

use crate::read::Place;
use crate::read::cell::{Holds, Row, brief};
use crate::read::format::{self, Content, Format, guarded, workbook};
use crate::read::outline::is_rule;

/// Adds to `place` what leads to the table with most data, and gives the names of the others.
pub fn choose(path: &Path, place: &mut Place) -> Result<Vec<String>> {
    let mut tables = match Format::of(path, &mut std::fs::File::open(path)?)? {
        Format::Workbook if place.sheet.is_none() => {
            let sheets = guarded(|| workbook::sheets(&std::fs::read(path)?, None))?;
            let table = |sheet: &workbook::Worksheet| {
                let place = Place { sheet: Some(sheet.name.as_str().into()), ..place.clone() };
                (sheet.name.clone(), sheet.weight(), place)
            };
            sheets.iter().map(table).filter(|table| table.1 > 0).collect()
        }
        Format::Text | Format::Gzip if place.end.is_none() => {
            match format::open(path, None, place)?.1 {
                Content::Text(text) => {
                    let mut cursor = text.cursor();
                    sections(
                        std::iter::from_fn(|| cursor.row()).filter(|row| row.width() > 0).collect(),
                        place,
                    )
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    };
    if tables.len() < 2 {
        return Ok(Vec::new());
    }
    // Of tables that are about as large, instruments put the one that matters first.
    let most = tables.iter().map(|table| table.1).max().unwrap_or(0);
    let large = |table: &(String, usize, Place)| table.1 * 2 >= most;
    let at = if place.begin.is_some() { 0 } else { tables.iter().position(large).unwrap_or(0) };
    *place = tables.remove(at).2;
    Ok(tables.into_iter().map(|table| table.0).collect())
}

/// A section is a mark on a row of its own, then a header, then rows with numbers.
fn sections(rows: Vec<Row>, place: &Place) -> Vec<(String, usize, Place)> {
    let has_numbers = |row: &Row| row.cells.iter().any(|cell| cell.holds(&[]) == Holds::Number);
    let is_mark = |three: &[Row]| {
        let headed =
            three[1].filled().count() > 1 && !has_numbers(&three[1]) && has_numbers(&three[2]);
        three[0].width() == 1 && !has_numbers(&three[0]) && !is_rule(&three[0]) && headed
    };
    let starts: Vec<_> =
        rows.windows(3).enumerate().filter(|(_, three)| is_mark(three)).map(|it| it.0).collect();
    let mark = |row: &usize| brief(&rows[*row].first()).trim_end_matches('…').to_owned();
    let section = |(at, start): (usize, &usize)| {
        let next = starts.get(at + 1);
        let place = Place { begin: Some(mark(start)), end: next.map(mark), ..place.clone() };
        (mark(start), next.unwrap_or(&rows.len()) - start, place)
    };
    starts.iter().enumerate().map(section).collect()
}
