//! Tables as GitHub-flavoured Markdown, whose one header line joins nested headings.

use super::{Table, one_line};

pub(super) fn render(tables: &[Table]) -> String {
    tables.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let (title, marks) = (table.title(), table.marks());
    let mut text = String::new();
    if !title.is_empty() {
        text += &format!("**{}**\n\n", escape(title.trim()));
    }
    let headings = table.columns.iter().map(|path| path.join(" / "));
    text += &line(table.stub.iter().cloned().chain(headings).map(|t| escape(&t)).collect());
    let sides = (0..table.columns.len()).map(|at| if table.is_text(at) { ":---" } else { "---:" });
    text += &line(table.stub.iter().map(|_| ":---").chain(sides).map(String::from).collect());
    for row in &table.rows {
        let cells = row.cells.iter().map(|cell| {
            let body = if cell.number().is_some() { cell.body() } else { escape(&cell.body()) };
            let stars = if cell.bold { "**" } else { "" };
            format!("{stars}{body}{stars}{}", cell.tail(&marks))
        });
        text += &line(row.labels.iter().map(|label| escape(label)).chain(cells).collect());
    }
    for note in table.footnotes() {
        text += &format!("\n{}\n", escape(&note));
    }
    text
}

/// Text that shows as itself.
pub fn escape(text: &str) -> String {
    let letters: Vec<char> = one_line(text).chars().collect();
    let is_word = |at: usize| letters.get(at).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // Inside a word an underscore starts no emphasis.
            '_' if is_word(at.wrapping_sub(1)) && is_word(at + 1) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '^' => {
                escaped.extend(['\\', letter]);
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}
