//! Works out how to read files that nobody has described yet, and says what was found.

mod arrangement;
mod labels;
mod tables;

use anyhow::{Context, Result};

use super::cell::{Holds, listed};
use super::format::Content;
use super::format::lines::{NONE, SPACE};
use super::heading::Kind;
use super::sheet::Sheet;
use super::{As, Decimal, File, Header, Layout, Load, Loaded, Missing};

pub struct Inspection {
    /// How the first file was read, as captions with their text.
    pub findings: Vec<(&'static str, String)>,
    /// Its column titles, then its first rows.
    pub preview: Vec<Vec<String>>,
    /// The stated settings with the likeliest others added.
    pub load: Load,
    /// What those settings give.
    pub loaded: Result<Loaded>,
}

/// `files` gives the files of each role of the `stated` settings.
pub fn inspect(stated: &Load, files: &dyn Fn(&str) -> Vec<File>) -> Result<Inspection> {
    let mut load = stated.clone();
    let all = stated.patterns().first().map(|(role, _)| files(role)).unwrap_or_default();
    let path = &all.first().context("no file fits the path")?.path;
    if stated.form.map_or(super::images::is_image(&all[0].name), |form| form == As::Images) {
        return Ok(inspect_images(load, &all, files));
    }
    let shown = || path.display().to_string();
    let others = tables::choose(path, &mut load.place).with_context(shown)?;
    let sheet = Sheet::open(path, None, &load.place, &load.na, false).with_context(shown)?;
    if sheet.header.is_empty() && sheet.arrays().is_none() {
        load.place.header = Some(Header::Present(false));
    }
    if load.layout.is_none() && load.form != Some(As::Table) {
        arrangement::guess(&sheet, all.len(), &mut load);
    }
    load.form.get_or_insert(if load.layout.is_some() { As::Series } else { As::Table });
    if load.na.is_empty() {
        load.na = placeholders(&sheet);
    }
    let loaded = attempt(&mut load, files);
    let loaded = match loaded {
        Ok(first) => Ok(labels::guess(&sheet, first, &mut load, files)),
        error => error,
    };
    let mut findings = findings(&sheet);
    if !others.is_empty() {
        findings.push(("Other tables", listed(others)));
    }
    let titles = sheet.columns.iter().map(|column| match &column.unit {
        Some(unit) if *unit == column.title && column.over.is_some() => {
            format!("{unit}: {}", column.over.as_deref().unwrap_or_default())
        }
        Some(unit) if !column.title.contains(unit) => format!("{} ({unit})", column.shown()),
        _ => column.shown().to_owned(),
    });
    let cells = |row: &super::cell::Row| {
        (0..sheet.columns.len()).map(|at| row.get(at).text().into_owned()).collect()
    };
    let preview =
        [titles.collect()].into_iter().chain(sheet.head.iter().take(5).map(cells)).collect();
    Ok(Inspection { findings, preview, load, loaded })
}

/// Images that lie in several folders are labelled by them.
fn inspect_images(mut load: Load, all: &[File], files: &dyn Fn(&str) -> Vec<File>) -> Inspection {
    load.form = Some(As::Images);
    let is_unlabelled =
        load.target.is_none() && load.file_pattern.is_none() && load.join.is_empty();
    if is_unlabelled && all.iter().all(|file| file.name.matches('/').count() == 1) {
        (load.file_pattern, load.target) = (Some("{class}/*".to_owned()), Some("class".into()));
    }
    let names = ["file"].into_iter().chain(all.iter().take(5).map(|file| &*file.name));
    let preview = names.map(|name| vec![name.to_owned()]).collect();
    Inspection {
        findings: vec![("Format", "images".to_owned())],
        preview,
        loaded: load.read_with_notes(files),
        load,
    }
}

/// Loads the files, allowing for gaps if they have any.
fn attempt(load: &mut Load, files: &dyn Fn(&str) -> Vec<File>) -> Result<Loaded> {
    let first = load.read_with_notes(files);
    if first.is_ok() || load.missing != Missing::Error {
        return first;
    }
    let ragged = matches!(load.layout, Some(Layout::Rows | Layout::Columns));
    let remedies = [(ragged, Missing::Error), (ragged, Missing::Keep), (ragged, Missing::Drop)];
    for (ragged, missing) in remedies.into_iter().skip(usize::from(!ragged)) {
        let remedy = Load { ragged, missing, ..load.clone() };
        if let Ok(mut loaded) = remedy.read_with_notes(files) {
            let cause = first.err().map(|error| format!("{error:#}")).unwrap_or_default();
            loaded.notes.push(cause.split("; ").next().unwrap_or_default().to_owned());
            *load = remedy;
            return Ok(loaded);
        }
    }
    first
}

/// Words that instruments write in columns of numbers where they found none.
fn placeholders(sheet: &Sheet) -> Vec<String> {
    let usual =
        ["undetermined", "undet.", "no ct", "no cq", "n.d.", "nd", "not detected", "missing"];
    let numeric = (0..sheet.columns.len()).filter(|&at| sheet.columns[at].kind == Kind::Numbers);
    let cells = numeric.flat_map(|at| sheet.head.iter().map(move |row| row.get(at)));
    let words =
        cells.filter(|cell| cell.holds(&[]) == Holds::Text).map(|cell| cell.text().into_owned());
    let found = words.filter(|word| usual.contains(&&*word.to_lowercase()));
    found.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn findings(sheet: &Sheet) -> Vec<(&'static str, String)> {
    let mut findings = vec![("Format", sheet.format.name().to_owned())];
    match &sheet.content {
        Content::Text(text) => {
            let separator = match text.separator {
                b'\t' => "tab".to_owned(),
                SPACE => "spaces".to_owned(),
                NONE => "none".to_owned(),
                other => format!("`{}`", char::from(other)),
            };
            findings.push(("Separator", separator));
            let comma = sheet.notation.mark == Decimal::Comma;
            findings.push(("Decimal mark", if comma { "comma" } else { "point" }.to_owned()));
        }
        Content::Cells(cells) => findings.push(("Sheet", cells.name.clone())),
        Content::Arrays(arrays) if arrays.main.is_some() => {
            findings.push(("Arrays", arrays.contents.join(", ")))
        }
        Content::Arrays(_) => {}
    }
    if sheet.arrays().is_none() {
        let rows: Vec<_> = sheet.header.iter().map(usize::to_string).collect();
        let header = match &rows[..] {
            [] => "none".to_owned(),
            [row] => format!("row {row}"),
            _ => format!("rows {}", rows.join(", ")),
        };
        findings.push(("Header", header));
        findings.push(("Data", format!("from row {}", sheet.head[0].line)));
    }
    let kinds = [
        (Kind::Numbers, "numbers"),
        (Kind::Timestamps, "timestamps"),
        (Kind::Text, "text"),
        (Kind::Empty, "nothing"),
    ];
    let count = |(kind, name)| match sheet.columns.iter().filter(|it| it.kind == kind).count() {
        0 => None,
        count => Some(format!("{count} with {name}")),
    };
    findings.push(("Columns", kinds.into_iter().filter_map(count).collect::<Vec<_>>().join(", ")));
    findings
}
