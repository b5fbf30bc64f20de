//! Tables and plain rows as CSV that a spreadsheet opens safely.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};

use super::{Cell, Content, Spread, Table};

/// Rows of text as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn write_rows<Row, Text>(rows: impl IntoIterator<Item = Row>) -> String
where
    Row: IntoIterator<Item = Text>,
    Text: AsRef<str>,
{
    let mut writer = ::csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        for text in row {
            writer.write_field(defuse(text.as_ref()).as_bytes()).expect("memory takes any write");
        }
        writer.write_record(None::<&[u8]>).expect("memory takes any write");
    }
    let bytes = writer.into_inner().expect("memory takes any write");
    String::from_utf8(bytes).expect("text went in")
}

/// CSV as a file. Excel reads `µM` rightly only after a byte order mark, which ASCII can go without.
pub fn into_file(csv: String) -> Vec<u8> {
    if csv.is_ascii() { csv } else { format!("\u{feff}{csv}") }.into_bytes()
}

fn defuse(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// All the tables under one header: their scopes lead each row, and warnings end it.
pub fn render(tables: &[Table]) -> String {
    let mut rows: Vec<IndexMap<Field, String>> = Vec::new();
    // Whether each column of values needs one for an SD, and two for an interval.
    let mut columns: IndexMap<&[String], (bool, bool)> = IndexMap::new();
    let mut labels: IndexSet<&str> = IndexSet::new();
    for table in tables {
        labels.extend(table.scope.iter().map(|scope| scope.0.as_str()));
    }
    for table in tables {
        labels.extend(table.stub.iter().map(String::as_str));
        for row in &table.rows {
            let scope = table.scope.iter().map(|(title, value)| (title, value));
            let named = scope.chain(table.stub.iter().zip(&row.labels));
            let mut fields: IndexMap<_, _> =
                named.map(|(title, value)| (Field::Label(title), value.clone())).collect();
            for (path, cell) in table.columns.iter().zip(&row.cells) {
                let (has_sd, has_interval) = columns.entry(path).or_default();
                let mut put =
                    |suffix, text: String| fields.insert(Field::Value(path, suffix), text);
                match &cell.content {
                    Content::Empty => None,
                    Content::Text(text) => put("", text.clone()),
                    Content::Number(number) => put("", number.value.to_string()),
                };
                match cell.number().and_then(|number| number.spread) {
                    None => {}
                    Some(Spread::Sd(sd)) => {
                        *has_sd = true;
                        put(" SD", sd.to_string());
                    }
                    Some(Spread::Interval(low, high)) => {
                        *has_interval = true;
                        put(" low", low.to_string());
                        put(" high", high.to_string());
                    }
                }
            }
            fields.insert(Field::Notes, warnings(&table.columns, &row.cells));
            rows.push(fields);
        }
    }
    let mut header: Vec<_> = labels.into_iter().map(Field::Label).collect();
    for (path, (sd, interval)) in columns {
        let suffixes = [("", true), (" SD", sd), (" low", interval), (" high", interval)];
        header.extend(suffixes.iter().filter(|s| s.1).map(|s| Field::Value(path, s.0)));
    }
    header.extend(rows.iter().any(|row| !row[&Field::Notes].is_empty()).then_some(Field::Notes));
    let titles = header.iter().map(|field| match field {
        Field::Label(title) => title.to_string(),
        Field::Value(path, suffix) => path.join(" / ") + suffix,
        Field::Notes => "notes".into(),
    });
    let body = rows.iter().map(|row| {
        header.iter().map(|field| row.get(field).cloned().unwrap_or_default()).collect::<Vec<_>>()
    });
    write_rows([titles.collect()].into_iter().chain(body))
}

#[derive(PartialEq, Eq, Hash)]
enum Field<'a> {
    Label(&'a str),
    Value(&'a [String], &'static str),
    Notes,
}

/// A row's marks in words, each naming its columns unless it holds for all.
fn warnings(columns: &[Vec<String>], cells: &[Cell]) -> String {
    let filled = || columns.iter().zip(cells).filter(|(_, cell)| cell.content != Content::Empty);
    let mut warnings: IndexMap<String, Vec<String>> = IndexMap::new();
    for (path, cell) in filled() {
        let survivors = cell.survivors.map(|(scored, of)| format!("{scored} of {of} runs"));
        let marks = [(cell.simulated, "simulated data"), (cell.leakage, "leakage")];
        for warning in marks.iter().filter(|m| m.0).map(|m| m.1.to_string()).chain(survivors) {
            warnings.entry(warning).or_default().push(path.join(" / "));
        }
    }
    let all = filled().count();
    let words = warnings.into_iter().map(|(warning, columns)| match columns.len() == all {
        true => warning,
        false => format!("{warning} in {}", columns.join(", ")),
    });
    words.collect::<Vec<_>>().join("; ")
}
