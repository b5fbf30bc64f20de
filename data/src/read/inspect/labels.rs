//! Guesses the target and the groups, from columns, titles and file names.

use super::arrangement::reference;
use crate::read::heading::{Kind, fold};
use crate::read::pattern::Pattern;
use crate::read::roles::{is_count, is_id};
use crate::read::samples::{FILE, TITLE};
use crate::read::sheet::Sheet;
use crate::read::{Column, File, Layout, Load, Loaded, stem};
use crate::{Coded, Dataset, Quantity};

const TARGETS: [&str; 20] = [
    "label",
    "class",
    "y",
    "diagnosis",
    "decision",
    "outcome",
    "category",
    "concentration",
    "conc",
    "level",
    "dose",
    "copies",
    "species",
    "condition",
    "status",
    "labels",
    "classes",
    "type",
    "target",
    "phase",
];
const GROUPS: [&str; 14] = [
    "patient",
    "subject",
    "participant",
    "donor",
    "animal",
    "mouse",
    "sensor",
    "device",
    "chip",
    "electrode",
    "specimen",
    "batch",
    "plate",
    "group",
];
const PATTERNS: [&str; 12] = [
    "{level}",
    "* - {level} {replicate}",
    "* - {level}",
    "*: {level} - *",
    "{level} {replicate}",
    "{level}_*",
    "*_{level}",
    "*_{level}_*",
    "*_*_{level}_*",
    "* {level}",
    "{level}-*",
    "{level}/*",
];

/// Adds each guess to `load` that still lets the files be read, and gives what they read as then.
pub fn guess(
    sheet: &Sheet,
    first: Loaded,
    load: &mut Load,
    files: &dyn Fn(&str) -> Vec<File>,
) -> Loaded {
    let mut guessed = load.clone();
    if load.target.is_none() {
        guessed.target = column(sheet, &first.data, load);
        if guessed.target.is_none() && load.title_pattern.is_none() && load.file_pattern.is_none() {
            pattern(&first.data, &mut guessed);
        }
    }
    let is_target = |name: &str| guessed.target == Some(name.into());
    let groups = |(name, texts): &(&String, &Coded<String>)| {
        let shared = (2..first.data.len()).contains(&texts.distinct().len());
        shared && GROUPS.iter().any(|word| has_word(name, word)) && !is_target(name)
    };
    if load.group.is_empty() {
        guessed
            .group
            .extend(first.data.metadata.iter().find(groups).map(|(name, _)| name.as_str().into()));
    }
    if guessed == *load {
        return first;
    }
    let Ok(mut loaded) = guessed.read_with_notes(files) else { return first };
    *load = guessed;
    let gaps = first.notes.into_iter().filter(|note| note.ends_with("is missing"));
    loaded.notes.extend(gaps);
    loaded
}

fn has_word(name: &str, word: &str) -> bool {
    fold(name).split(|c: char| !c.is_alphanumeric()).any(|it| it == word)
}

/// A column that is named like a target, or else one of a few labels that repeat.
fn column(sheet: &Sheet, data: &Dataset, load: &Load) -> Option<Column> {
    let described = data.metadata.iter().filter(|(name, texts)| {
        ![FILE, TITLE].contains(&name.as_str()) && texts.distinct().len() > 1
    });
    let mut names: Vec<_> = described.clone().map(|(name, _)| name.as_str()).collect();
    let by_rows = matches!(load.layout, None | Some(Layout::Rows));
    if load.layout.is_none() {
        names.extend(
            data.values
                .shape
                .channels
                .iter()
                .map(|it| it.name.as_str())
                .filter(|_| data.values.width() > 1),
        );
    }
    let fits = |name: &str, word: &str| {
        if word == "y" { fold(name) == word } else { has_word(name, word) }
    };
    let numeric =
        |name: &str| sheet.columns.iter().any(|it| it.name == name && it.kind == Kind::Numbers);
    let measured = |name: &str, word: &str| word == "phase" && numeric(name);
    let named = TARGETS
        .iter()
        .find_map(|word| names.iter().find(|name| fits(name, word) && !measured(name, word)));
    if let Some(name) = named {
        return Some((*name).into());
    }
    let few = |count: usize| count > 1 && count * 3 <= data.len() && count <= 30;
    if by_rows && sheet.header.is_empty() {
        let labels = |&at: &usize| {
            let distinct: Coded<_> = sheet.head.iter().map(|row| row.get(at).text()).collect();
            sheet.columns[at].whole
                && few(distinct.distinct().len())
                && !is_count(sheet, at)
                && !is_id(&sheet.columns[at])
        };
        if let Some(at) = [0, sheet.columns.len() - 1]
            .into_iter()
            .find(labels)
            .filter(|_| sheet.arrays().is_none())
        {
            return Some(reference(sheet, at));
        }
    }
    let plain = |name: &str| !GROUPS.iter().any(|word| has_word(name, word));
    let mut repeating =
        described.filter(|(name, texts)| few(texts.distinct().len()) && plain(name));
    repeating.next().map(|(name, _)| name.as_str().into())
}

/// The pattern under which most titles or file names give a quantity with a unit; or else folders.
fn pattern(data: &Dataset, load: &mut Load) {
    let titled = load.layout == Some(Layout::Columns);
    let Some(texts) = data.metadata.get(if titled { TITLE } else { FILE }) else { return };
    let levels = |text: &str| {
        let fields = match titled {
            true => Pattern::new(text).ok()?.metadata(texts, |title| title, ""),
            false => Pattern::for_paths(text).ok()?.metadata(texts, stem, ""),
        };
        fields.ok()?.swap_remove("level").filter(|levels| levels.distinct().len() > 1)
    };
    let quantities = |text: &&str| {
        let with_unit = |level: &&String| {
            Quantity::parse(level)
                .is_some_and(|it| it.prefix != 0 || it.unit == "M" || it.unit == "%")
        };
        levels(text).map_or(0, |levels| levels.iter().filter(with_unit).count())
    };
    let best = PATTERNS
        .into_iter()
        .rev()
        .max_by_key(quantities)
        .filter(|it| quantities(it) * 2 > data.len());
    let Some(best) = best.or(Some("{level}/*").filter(|it| !titled && levels(it).is_some())) else {
        return;
    };
    *(if titled { &mut load.title_pattern } else { &mut load.file_pattern }) =
        Some(best.to_owned());
    load.target = Some("level".into());
}
