//! Tables as an Excel workbook, a sheet each. Numbers stay numbers, and text is never a formula.

use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError,
};
use unicode_width::UnicodeWidthStr;

use super::{Cell, Mark, Notation, Spread, Table};
use crate::markup::one_line;

/// The rows above the header: the title and a blank.
const TOP: u32 = 2;

pub(super) fn render(tables: &[Table]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // A fixed date keeps the file the same from run to run.
    let date = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&date));
    for (at, table) in tables.iter().enumerate() {
        write_table(workbook.add_worksheet().set_name(format!("Table {}", at + 1))?, table)?;
    }
    workbook.save_to_buffer()
}

/// A column past the sheet's last is the library's to refuse.
fn column_at(position: usize) -> u16 {
    position.try_into().unwrap_or(u16::MAX)
}

fn write_table(sheet: &mut Worksheet, table: &Table) -> Result<(), XlsxError> {
    let marks = table.marks();
    // A spread has cells of its own, so that it can drive error bars.
    let mut starts = vec![table.stub.len()];
    for column in 0..table.columns.len() {
        let taken = table.rows.iter().map(|row| pieces(&row.cells[column], &marks).len());
        starts.push(starts[column] + taken.max().unwrap_or(1));
    }
    let mut widths = vec![6; starts[table.columns.len()]];
    let mut widen = |column: usize, width: usize| widths[column] = widths[column].max(width);

    let bold = Format::new().set_bold();
    sheet.write_string_with_format(0, 0, one_line(&table.title()), &bold)?;
    let header = table.header(0..table.columns.len());
    let body = TOP + header.len() as u32;
    let ruled = bold.set_border_bottom(FormatBorder::Thin);
    let centred = ruled.clone().set_align(FormatAlign::Center);
    for (column, title) in table.stub.iter().enumerate() {
        sheet.write_string_with_format(body - 1, column_at(column), one_line(title), &ruled)?;
        widen(column, title.width());
    }
    for (line, spans) in (TOP..).zip(&header) {
        for span in spans.iter().filter(|span| !span.text.is_empty()) {
            let (columns, text) =
                (starts[span.columns.start]..starts[span.columns.end], one_line(span.text));
            let (first, last) = (column_at(columns.start), column_at(columns.end - 1));
            if first == last {
                sheet.write_string_with_format(line, first, &text, &centred)?;
            } else {
                sheet.merge_range(line, first, line, last, &text, &centred)?;
            }
            columns.clone().for_each(|column| widen(column, text.width().div_ceil(columns.len())));
        }
    }
    for (line, row) in (body..).zip(&table.rows) {
        for (column, label) in row.labels.iter().enumerate() {
            sheet.write_string(line, column_at(column), one_line(label))?;
            widen(column, label.width());
        }
        for (cell, &start) in row.cells.iter().zip(&starts) {
            for (column, piece) in (start..).zip(pieces(cell, &marks)) {
                let format = if cell.bold { Format::new().set_bold() } else { Format::new() };
                let at = column_at(column);
                match piece.number {
                    Some((value, pattern)) => sheet.write_number_with_format(
                        line,
                        at,
                        value,
                        &format.set_num_format(pattern),
                    )?,
                    None => sheet.write_string_with_format(line, at, &piece.text, &format)?,
                };
                widen(column, piece.text.width());
            }
        }
    }
    for (line, note) in (body + table.rows.len() as u32 + 1..).zip(table.footnotes()) {
        sheet.write_string(line, 0, one_line(&note))?;
    }
    for (column, width) in widths.into_iter().enumerate() {
        sheet.set_column_width(column_at(column), (width + 2).min(80) as f64)?;
    }
    sheet.set_freeze_panes(body, column_at(table.stub.len()))?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0);
    Ok(())
}

/// One cell of the sheet: how it reads, and the number and number format behind that.
struct Piece {
    text: String,
    number: Option<(f64, String)>,
}

fn pieces(cell: &Cell, marks: &[Mark]) -> Vec<Piece> {
    let Some(number) = cell.number() else {
        return vec![Piece { text: cell.text(marks), number: None }];
    };
    let tail = cell.tail(marks);
    let parts = match number.spread {
        None => vec![("", number.value, "")],
        Some(Spread::Sd(sd)) => vec![("", number.value, ""), ("± ", sd, "")],
        Some(Spread::Interval(low, high)) => {
            vec![("", number.value, ""), ("[", low, ","), ("", high, "]")]
        }
    };
    let last = parts.len() - 1;
    let piece = |(at, (before, value, after)): (usize, (&str, f64, &str))| {
        let after = if at == last { format!("{after}{tail}") } else { after.into() };
        let decimals =
            |count: usize| if count == 0 { "0".into() } else { format!("0.{}", "0".repeat(count)) };
        let digits = match number.notation {
            Notation::Fixed(count) => decimals(count),
            Notation::Scientific(count) => decimals(count) + "E+00",
            Notation::PValue if value < 0.001 => "0.0E+00".into(),
            Notation::PValue => decimals(3),
        };
        let quoted =
            |text: &str| if text.is_empty() { String::new() } else { format!("\"{text}\"") };
        let pattern = |sign| format!("{}{sign}{digits}{}", quoted(before), quoted(&after));
        // Left to itself, Excel puts the minus sign before the bracket.
        let pattern =
            if before.is_empty() { pattern("") } else { pattern("") + ";" + &pattern("-") };
        let text = format!("{before}{:>1$}{after}", number.notation.write(value), digits.len() + 1);
        Piece { text, number: Some((value, pattern)) }
    };
    parts.into_iter().enumerate().map(piece).collect()
}
