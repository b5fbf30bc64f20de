//! Tables as HTML, alone on a page or inside the report.

use std::fmt::Write;

use super::Table;
use crate::markup::escape;

pub(crate) const STYLE: &str = include_str!("table.css");

pub(super) fn render(tables: &[Table]) -> String {
    let title = tables.first().and_then(|table| table.caption.as_deref()).unwrap_or("Table");
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{}</title>\n\
         <style>\n{STYLE}</style>\n{}</html>\n",
        escape(title),
        tables.iter().map(|table| fragment(table, usize::MAX)).collect::<String>(),
    )
}

pub(crate) fn fragment(table: &Table, most_rows: usize) -> String {
    let mut html = String::from("<figure class=\"table\">\n");
    let (title, marks) = (table.title(), table.marks());
    if !title.is_empty() {
        let _ = writeln!(html, "<figcaption>{}</figcaption>", escape(&title));
    }
    html += "<div class=\"scroll\"><table>\n<thead>\n";
    let is_text: Vec<_> = (0..table.columns.len()).map(|at| table.is_text(at)).collect();
    let side = |column: usize| if is_text[column] { " class=\"text\"" } else { "" };
    let header = table.header(0..table.columns.len());
    for (level, spans) in header.iter().enumerate() {
        let last = level + 1 == header.len();
        html += "<tr>";
        for title in &table.stub {
            let _ =
                write!(html, "<th class=\"text\">{}</th>", escape(if last { title } else { "" }));
        }
        for span in spans {
            let (count, text) = (span.columns.len(), escape(span.text));
            let _ = match (last, text.is_empty()) {
                (true, _) => {
                    write!(html, "<th scope=\"col\"{}>{text}</th>", side(span.columns.start))
                }
                (false, true) => write!(html, "<th colspan=\"{count}\"></th>"),
                (false, false) => write!(html, "<th colspan=\"{count}\"><div>{text}</div></th>"),
            };
        }
        html += "</tr>\n";
    }
    html += "</thead>\n<tbody>\n";
    let widest_tail = |at: usize| {
        let tails = table.rows.iter().map(|row| row.cells[at].tail(&marks));
        tails.max_by_key(String::len).unwrap_or_default()
    };
    let tails: Vec<_> = (0..table.columns.len()).map(widest_tail).collect();
    for (at, row) in table.rows.iter().enumerate().take(most_rows) {
        html += if table.starts_block(at) { "<tr class=\"block\">" } else { "<tr>" };
        for label in table.shown_labels(at) {
            let _ = write!(html, "<th scope=\"row\" class=\"text\">{}</th>", escape(label));
        }
        for (column, cell) in row.cells.iter().enumerate() {
            let body = escape(&cell.body());
            let body = if cell.bold { format!("<b>{body}</b>") } else { body };
            // Every tail takes the room of the widest, so that the numbers stay in line.
            let tail = match tails[column].chars().count() {
                0 => String::new(),
                width => format!("<span style=\"width:{width}ch\">{}</span>", cell.tail(&marks)),
            };
            let _ = write!(html, "<td{}>{body}{tail}</td>", side(column));
        }
        html += "</tr>\n";
    }
    html += "</tbody>\n</table></div>\n";
    for note in table.footnotes() {
        let _ = writeln!(html, "<p class=\"note\">{}</p>", escape(&note));
    }
    html + "</figure>\n"
}
