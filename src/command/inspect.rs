//! `labsweep inspect`. All that it prints is YAML, so it can be pasted or saved as it is.

use std::collections::BTreeMap;

use clap::Args;
use labsweep_data::read::{Inspection, Loaded, listed};
use labsweep_data::{Channel, Form, Grouping};
use labsweep_engine::Registry;
use labsweep_report::table::terminal;

use crate::console::print;
use crate::exit::Exit;
use crate::survey::{Stated, comment, node};

const MOST_COLUMNS: usize = 7;
const MOST_CLASSES: usize = 15;

#[derive(Args)]
pub struct Inspect {
    /// Files, a folder, or a pattern such as 'data/*.csv'
    #[arg(required = true)]
    data: Vec<String>,
    #[command(flatten)]
    stated: Stated,
}

impl Inspect {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let Inspection { findings, preview, load, loaded } =
            self.stated.inspect(&self.data, registry)?;
        let mut text = captioned(&findings) + "\n" + &table(&preview);
        if let Ok(loaded) = &loaded {
            text += &format!("\n{}", captioned(&results(loaded)));
        }
        print(&format!("{}\nnodes:\n{}", comment(&text), node(&load)))?;
        Ok(loaded.map(drop)?)
    }
}

fn captioned(lines: &[(&str, String)]) -> String {
    lines.iter().map(|(caption, text)| format!("{caption:14}{text}\n")).collect()
}

/// The first columns and the last.
fn table(rows: &[Vec<String>]) -> String {
    let short = |cell: &String| match cell.char_indices().nth(18) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.clone(),
    };
    let narrow = |row: &Vec<String>| {
        let mut cells: Vec<_> = row.iter().map(short).collect();
        if cells.len() > MOST_COLUMNS {
            cells.splice(MOST_COLUMNS - 2..row.len() - 1, ["…".to_owned()]);
        }
        cells
    };
    let rows: Vec<_> = rows.iter().map(narrow).collect();
    terminal::columns(&rows[0], &rows[1..])
}

fn results(loaded: &Loaded) -> Vec<(&'static str, String)> {
    let data = &loaded.data;
    let named = |it: &Channel| {
        it.unit.as_ref().map_or(it.name.clone(), |unit| format!("{} ({unit})", it.name))
    };
    let mut lines = vec![
        ("Read as", loaded.summary()),
        ("Values", listed(data.values.shape.channels.iter().map(named))),
    ];
    if data.values.shape.form == Form::Series {
        let times = &data.times.grids[0].0;
        lines.push((
            "Time",
            format!(
                "`{}`, from {} to {}",
                named(&data.times.axis),
                times[0],
                times[times.len() - 1]
            ),
        ));
    }
    lines.push(("Metadata", listed(data.metadata.keys())));
    let mut classes = BTreeMap::new();
    data.targets.labels.iter().flatten().for_each(|label| *classes.entry(label).or_insert(0) += 1);
    let counts: Vec<_> =
        classes.iter().map(|(label, count)| format!("{} ({count})", label.text)).collect();
    lines.push((
        "Target",
        match (classes.first_key_value(), classes.last_key_value()) {
            (Some(first), Some(last)) if classes.len() > MOST_CLASSES => {
                format!("{} to {}", first.0.text, last.0.text)
            }
            (Some(_), _) => counts.join(", "),
            _ => "none found; name a column with `target`, or add a `join` or a pattern".to_owned(),
        },
    ));
    lines.push((
        "Groups",
        match &data.about.grouping {
            Grouping::By(name) => format!("{}, by `{name}`", data.metadata[name].distinct().len()),
            Grouping::Independent => "none: the samples are independent".to_owned(),
            Grouping::Unstated => {
                "not stated; a split needs `group` with a column, or `group: none`".to_owned()
            }
        },
    ));
    lines.extend(loaded.notes.iter().map(|note| ("Note", note.clone())));
    lines
}
