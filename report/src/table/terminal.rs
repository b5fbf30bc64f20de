//! Tables as aligned text.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::{Mark, Table, one_line};

const GAP: &str = "  ";

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    /// Shows the best values in bold. Without it they get an asterisk.
    pub ansi: bool,
    /// A table wider than this many characters is continued below.
    pub width: Option<usize>,
}

pub fn render(tables: &[Table], style: Style) -> String {
    let table = |table: &Table| {
        let mut lines = Vec::from_iter(Some(one_line(&table.title())).filter(|t| !t.is_empty()));
        // Asterisks and the alignment of decimals take room that `panels` does not count.
        let room = style.width.map_or(usize::MAX / 2, |width| width - width / 12);
        for columns in table.panels(room) {
            lines.extend(panel(table, columns, style));
        }
        lines.extend(table.footnotes().iter().map(|note| one_line(note)));
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect::<String>()
    };
    tables.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn panel(table: &Table, columns: Range<usize>, style: Style) -> Vec<String> {
    let marks = table.marks();
    let header = table.header(columns.clone());
    let first = columns.start;
    let texts: Vec<_> = columns.map(|column| aligned(table, column, &marks, style)).collect();
    let filled: Vec<_> =
        texts.iter().map(|texts| texts.iter().map(|t| t.width()).max().unwrap_or(0)).collect();
    let mut widths = filled.clone();
    let reach = |widths: &[usize]| {
        widths.iter().map(|w| w + GAP.len()).sum::<usize>().saturating_sub(GAP.len())
    };
    let within = |columns: &Range<usize>| columns.start - first..columns.end - first;
    for span in header.iter().rev().flatten() {
        let widths = &mut widths[within(&span.columns)];
        let extra =
            one_line(span.text).width().saturating_sub(reach(widths)).div_ceil(widths.len());
        widths.iter_mut().for_each(|width| *width += extra);
    }
    let stub_widths = table.widths().0;
    let stub = |labels: &mut dyn Iterator<Item = &str>| -> Vec<String> {
        labels.zip(&stub_widths).map(|(label, &width)| pad(&one_line(label), width)).collect()
    };
    let rule = "─".repeat(reach(&[&stub_widths[..], &widths].concat()));

    let mut lines = vec![rule.clone()];
    for (level, spans) in header.iter().enumerate() {
        let last = level + 1 == header.len();
        let mut line = stub(&mut table.stub.iter().map(|title| if last { title } else { "" }));
        line.extend(spans.iter().map(|span| {
            let (text, width) = (one_line(span.text), reach(&widths[within(&span.columns)]));
            let spare = width - text.width();
            if last || text.is_empty() || spare < 4 {
                pad(&(" ".repeat(spare / 2) + &text), width)
            } else {
                format!(
                    "{} {text} {}",
                    "─".repeat(spare / 2 - 1),
                    "─".repeat(spare - spare / 2 - 1)
                )
            }
        }));
        lines.push(line.join(GAP));
    }
    lines.push(rule.clone());
    for (at, row) in table.rows.iter().enumerate() {
        lines.extend(table.starts_block(at).then(String::new));
        let mut line = stub(&mut table.shown_labels(at));
        line.extend(texts.iter().enumerate().map(|(column, texts)| {
            let cell = &row.cells[first + column];
            let indent = " ".repeat((widths[column] - filled[column]) / 2);
            let text = pad(&(indent + &texts[at]), widths[column]);
            if cell.bold && style.ansi { format!("\x1b[1m{text}\x1b[0m") } else { text }
        }));
        lines.push(line.join(GAP));
    }
    lines.push(rule);
    lines
}

/// A column's cells, indented so that their decimal points line up.
fn aligned(table: &Table, column: usize, marks: &[Mark], style: Style) -> Vec<String> {
    let cells = || table.rows.iter().map(|row| &row.cells[column]);
    let lead = cells().filter_map(|cell| cell.lead()).max().unwrap_or(0);
    let text = |cell: &super::Cell| {
        let indent = " ".repeat(lead - cell.lead().unwrap_or(lead));
        let star = if cell.bold && !style.ansi { "*" } else { "" };
        format!("{indent}{}{star}{}", cell.body(), cell.tail(marks))
    };
    cells().map(text).collect()
}

fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Plain rows of text in aligned columns, under their headings.
pub fn columns(headings: &[String], rows: &[Vec<String>]) -> String {
    let lines = || [headings].into_iter().chain(rows.iter().map(Vec::as_slice));
    let width = |at: usize| lines().map(|line| one_line(&line[at]).width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..headings.len()).map(width).collect();
    let line = |cells: &[String]| {
        let cells: Vec<_> =
            cells.iter().zip(&widths).map(|(it, &to)| pad(&one_line(it), to)).collect();
        format!("{}\n", cells.join(GAP).trim_end())
    };
    lines().map(line).collect()
}
