//! Tables as a Word document, with a journal's three rules and a header that repeats on each page.

use std::io::{Cursor, Write};
use std::ops::Range;

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use super::Table;
use crate::markup::escape;

const XML: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const CONTENT_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>"#;
const RELATIONSHIPS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>"#;
/// A4 with margins of 2 cm. Lengths are in twentieths of a point.
const PAGE: &str = r#"<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1134" w:right="1134" w:bottom="1134" w:left="1134" w:header="0" w:footer="0" w:gutter="0"/></w:sectPr>"#;
const TEXT_WIDTH: usize = 9638;
/// The width of a digit in 8 pt Arial.
const CHARACTER: usize = 89;

pub(super) fn render(tables: &[Table]) -> ZipResult<Vec<u8>> {
    let mut body = String::new();
    for table in tables {
        let title = table.title();
        for (at, columns) in table.panels(TEXT_WIDTH / CHARACTER).into_iter().enumerate() {
            let title = if at == 0 { title.clone() } else { format!("{title} (continued)") };
            let before = r#"<w:keepNext/><w:spacing w:before="360" w:after="80"/>"#;
            body += &paragraph(before, &run(title.trim(), true, 10));
            body += &panel(table, columns);
        }
        // Word needs a paragraph after a table, so it is written even if there are no notes.
        let notes = run(&table.footnotes().join(" "), false, 8);
        body += &paragraph(r#"<w:spacing w:before="60" w:after="0"/>"#, &notes);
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

fn panel(table: &Table, columns: Range<usize>) -> String {
    let (stub, all) = table.widths();
    let widths: Vec<_> =
        stub.iter().chain(&all[columns.clone()]).map(|w| (w + 2) * CHARACTER).collect();
    // A narrow table gets some air, and one that is too wide is left to wrap.
    let natural = widths.iter().sum::<usize>().max(1);
    let total = (natural * 5 / 4).min(TEXT_WIDTH);
    let widths: Vec<_> = widths.iter().map(|width| width * total / natural).collect();
    let grid: String = widths.iter().map(|w| format!(r#"<w:gridCol w:w="{w}"/>"#)).collect();
    let place = |column: usize| stub.len() + column - columns.start;
    let cell = |span: Range<usize>, border: &str, side: &str, runs: String| {
        let (count, width) = (span.len(), widths[span].iter().sum::<usize>());
        let text = paragraph(
            &format!(r#"<w:spacing w:before="20" w:after="20"/><w:jc w:val="{side}"/>"#),
            &runs,
        );
        format!(
            r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/><w:gridSpan w:val="{count}"/><w:tcBorders>{border}</w:tcBorders></w:tcPr>{text}</w:tc>"#
        )
    };
    let sides: Vec<_> =
        (0..all.len()).map(|at| if table.is_text(at) { "left" } else { "center" }).collect();

    let mut rows = String::new();
    let header = table.header(columns.clone());
    for (level, spans) in header.iter().enumerate() {
        let last = level + 1 == header.len();
        let under = |ruled: bool| if ruled { rule("bottom", 4) } else { String::new() };
        rows += "<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>";
        for (at, title) in table.stub.iter().enumerate() {
            rows += &cell(
                at..at + 1,
                &under(last),
                "left",
                run(if last { title } else { "" }, false, 8),
            );
        }
        for span in spans {
            let side = if last { sides[span.columns.start] } else { "center" };
            let places = place(span.columns.start)..place(span.columns.end);
            rows += &cell(
                places,
                &under(last || !span.text.is_empty()),
                side,
                run(span.text, false, 8),
            );
        }
        rows += "</w:tr>";
    }
    let marks = table.marks();
    let leads: Vec<_> = (0..all.len())
        .map(|at| table.rows.iter().filter_map(|row| row.cells[at].lead()).max())
        .collect();
    for (index, row) in table.rows.iter().enumerate() {
        let above = if table.starts_block(index) { rule("top", 2) } else { String::new() };
        rows += "<w:tr><w:trPr><w:cantSplit/></w:trPr>";
        for (at, label) in table.shown_labels(index).enumerate() {
            rows += &cell(at..at + 1, &above, "left", run(label, false, 8));
        }
        for at in columns.clone() {
            let own = &row.cells[at];
            // Figure spaces are as wide as digits, so centred numbers line up.
            let indent = leads[at].zip(own.lead()).map_or(0, |(most, lead)| most - lead);
            let body = "\u{2007}".repeat(indent) + &own.body();
            let runs = run(&body, own.bold, 8) + &run(&own.tail(&marks), false, 8);
            rows += &cell(place(at)..place(at + 1), &above, sides[at], runs);
        }
        rows += "</w:tr>";
    }
    let (top, bottom) = (rule("top", 8), rule("bottom", 8));
    format!(
        r#"<w:tbl><w:tblPr><w:tblW w:w="{total}" w:type="dxa"/><w:tblBorders>{top}{bottom}</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="40" w:type="dxa"/><w:right w:w="40" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"#
    )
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
