//! Tables as a Word document, with a journal's three rules and a header that repeats on each page.

use std::io::{Cursor, Write};
use std::ops::Range;

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use super::{Cell, Mark, Table};
use crate::figure::text;
use crate::markup::escape;

const XML: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const CONTENT_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>"#;
const RELATIONSHIPS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>"#;
/// A4 with margins of 2 cm. Lengths are in twentieths of a point.
const PAGE: &str = r#"<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1134" w:right="1134" w:bottom="1134" w:left="1134" w:header="0" w:footer="0" w:gutter="0"/></w:sectPr>"#;
const TEXT_WIDTH: usize = 9638;
const PADDING: usize = 40;
/// The mean width of a character of a number in 8 pt Arial.
const CHARACTER: usize = 78;

pub(super) fn render(tables: &[Table]) -> ZipResult<Vec<u8>> {
    let mut body = String::new();
    for table in tables {
        let title = table.title();
        for (at, columns) in table.panels(TEXT_WIDTH / CHARACTER).into_iter().enumerate() {
            let title = if at == 0 { title.clone() } else { format!("{title} (continued)") };
            let before = r#"<w:keepNext/><w:spacing w:before="360" w:after="80"/>"#;
            body += &paragraph(before, &run(title.trim(), true, 10));
            body += &Panel::new(table, columns).xml();
            // Word needs a paragraph after a table, so it is written even if there are no notes.
            let notes = run(&table.footnotes().join(" "), false, 8);
            body += &paragraph(r#"<w:spacing w:before="60" w:after="0"/>"#, &notes);
        }
    }
    let document = format!(
        r#"<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>{body}{PAGE}</w:body></w:document>"#
    );
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("[Content_Types].xml", CONTENT_TYPES),
        ("_rels/.rels", RELATIONSHIPS),
        ("word/document.xml", &document),
    ] {
        let undated = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
        archive.start_file(name, undated)?;
        write!(archive, "{XML}\n{content}")?;
    }
    Ok(archive.finish()?.into_inner())
}

/// A table of more rows than this may break across pages.
const KEPT_TOGETHER: usize = 40;
const LEFT: &str = r#"<w:jc w:val="left"/>"#;
const CENTRE: &str = r#"<w:jc w:val="center"/>"#;

/// As many of a table's columns as fit across the page.
struct Panel<'a> {
    table: &'a Table,
    columns: Range<usize>,
    /// Those of the stub, then those of `columns`.
    widths: Vec<usize>,
}

impl<'a> Panel<'a> {
    fn new(table: &'a Table, columns: Range<usize>) -> Panel<'a> {
        let (stub, all) = table.widths();
        let natural = || stub.iter().chain(&all[columns.clone()]).map(|w| (w + 3) * CHARACTER);
        // A narrow table gets some air, and one that is too wide is left to wrap.
        let sum = natural().sum::<usize>().max(1);
        let total = (sum * 5 / 4).min(TEXT_WIDTH);
        Panel { table, widths: natural().map(|width| width * total / sum).collect(), columns }
    }

    fn xml(&self) -> String {
        let grid: String =
            self.widths.iter().map(|w| format!(r#"<w:gridCol w:w="{w}"/>"#)).collect();
        let (total, rows) = (self.widths.iter().sum::<usize>(), self.header() + &self.body());
        let (top, bottom) = (rule("top", 8), rule("bottom", 8));
        format!(
            r#"<w:tbl><w:tblPr><w:tblW w:w="{total}" w:type="dxa"/><w:tblBorders>{top}{bottom}</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="{PADDING}" w:type="dxa"/><w:right w:w="{PADDING}" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"#
        )
    }

    fn place(&self, column: usize) -> usize {
        self.table.stub.len() + column - self.columns.start
    }

    fn cell(
        &self,
        is_header: bool,
        places: Range<usize>,
        border: &str,
        side: &str,
        runs: &str,
    ) -> String {
        let (count, width) = (places.len(), self.widths[places].iter().sum::<usize>());
        let keep =
            if is_header || self.table.rows.len() <= KEPT_TOGETHER { "<w:keepNext/>" } else { "" };
        let spacing = r#"<w:spacing w:before="0" w:after="0" w:line="230" w:lineRule="exact"/>"#;
        let text = paragraph(&format!("{keep}{spacing}{side}"), runs);
        format!(
            r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/><w:gridSpan w:val="{count}"/><w:tcBorders>{border}</w:tcBorders></w:tcPr>{text}</w:tc>"#
        )
    }

    fn header(&self) -> String {
        let lines = self.table.header(self.columns.clone());
        let under = |is_ruled: bool| if is_ruled { rule("bottom", 4) } else { String::new() };
        let mut xml = String::new();
        for (level, spans) in lines.iter().enumerate() {
            let last = level + 1 == lines.len();
            xml += "<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>";
            for (at, title) in self.table.stub.iter().enumerate() {
                xml += &self.cell(
                    true,
                    at..at + 1,
                    &under(last),
                    LEFT,
                    &run(if last { title } else { "" }, false, 8),
                );
            }
            for span in spans {
                let side =
                    if last && self.table.is_text(span.columns.start) { LEFT } else { CENTRE };
                let places = self.place(span.columns.start)..self.place(span.columns.end);
                xml += &self.cell(
                    true,
                    places,
                    &under(last || !span.text.is_empty()),
                    side,
                    &run(span.text, false, 8),
                );
            }
            xml += "</w:tr>";
        }
        xml
    }

    fn body(&self) -> String {
        let marks = self.table.marks();
        let sides: Vec<_> = self.columns.clone().map(|column| self.side(column, &marks)).collect();
        let mut xml = String::new();
        for (index, row) in self.table.rows.iter().enumerate() {
            let above = if self.table.starts_block(index) { rule("top", 2) } else { String::new() };
            xml += "<w:tr><w:trPr><w:cantSplit/></w:trPr>";
            for (at, label) in self.table.shown_labels(index).enumerate() {
                xml += &self.cell(false, at..at + 1, &above, LEFT, &run(label, false, 8));
            }
            for (column, side) in self.columns.clone().zip(&sides) {
                let (cell, at) = (&row.cells[column], self.place(column));
                let runs = run(&cell.body(), cell.bold, 8) + &run(&cell.tail(&marks), false, 8);
                xml += &self.cell(false, at..at + 1, &above, &side(cell), &runs);
            }
            xml += "</w:tr>";
        }
        xml
    }

    /// How to place each cell of a column, so that its decimal points line up under the heading.
    fn side(&self, column: usize, marks: &[Mark]) -> impl Fn(&Cell) -> String {
        let widths = move |cell: &Cell| {
            let text = cell.text(marks);
            let (before, after) = text.split_at_checked(cell.lead()?)?;
            Some((20.0 * text::width(before, 8.0), 20.0 * text::width(after, 8.0)))
        };
        let numbers = self.table.rows.iter().filter_map(|row| widths(&row.cells[column]));
        let widest = numbers.fold((0.0, 0.0), |a, b| (b.0.max(a.0), b.1.max(a.1)));
        let room = self.widths[self.place(column)].saturating_sub(2 * PADDING) as f64;
        let point = ((room - widest.0 - widest.1) / 2.0).max(0.0) + widest.0;
        let is_text = self.table.is_text(column);
        move |cell| match widths(cell) {
            Some((before, _)) => format!(r#"<w:ind w:left="{:.0}"/>"#, point - before),
            None => if is_text { LEFT } else { CENTRE }.into(),
        }
    }
}

fn rule(side: &str, eighths_of_a_point: u32) -> String {
    format!(
        r#"<w:{side} w:val="single" w:sz="{eighths_of_a_point}" w:space="0" w:color="000000"/>"#
    )
}

fn paragraph(properties: &str, runs: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>")
}

fn run(text: &str, bold: bool, points: u32) -> String {
    let (bold, size, text) = (if bold { "<w:b/>" } else { "" }, 2 * points, escape(text));
    format!(
        r#"<w:r><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial"/>{bold}<w:sz w:val="{size}"/></w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>"#
    )
}
