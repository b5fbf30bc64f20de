//! Adds the columns of a second file to the samples' metadata, by key or by the order of rows.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail};

use super::cell::listed;
use super::heading::{self, Kind, fold};
use super::samples::{FILE, chain_metadata};
use super::{File, Join, Table, Unmatched, column, stem};
use crate::{Coded, Metadata};

/// What the ids of the samples are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ids {
    Counted,
    Named,
    Files,
}

struct Rows {
    columns: Metadata,
    count: usize,
    /// The names of the `key` columns.
    key: Vec<String>,
}

/// Gives the samples that have no row, if they may be dropped.
pub fn join(
    join: &Join,
    files: &[File],
    (ids, kind): (&[String], Ids),
    metadata: &mut Metadata,
) -> Result<Vec<usize>> {
    let rows = read(join, files)?;
    let shown = files[0].path.display();
    let (found, key) =
        pair_up(join, &rows, (ids, kind), metadata).with_context(|| shown.to_string())?;
    for (name, texts) in &rows.columns {
        let text = |row: &Option<usize>| row.map_or("", |row| &texts[row]);
        let texts = found.iter().map(text).collect::<Coded<_>>().map(|text| text.to_string());
        match column(metadata, name) {
            None => drop(metadata.insert(name.clone(), texts)),
            Some(_) if key.contains(name) => {}
            Some((_, own)) if own.iter().zip(texts.iter()).all(|(a, b)| a == b || b.is_empty()) => {
            }
            Some(_) => bail!(
                "{shown}: the samples have a column `{name}` already, with other entries; rename \
                 one of the two"
            ),
        }
    }
    Ok((0..ids.len()).filter(|&sample| found[sample].is_none()).collect())
}

fn read(join: &Join, files: &[File]) -> Result<Rows> {
    let mut key = Vec::new();
    let mut sets = Vec::new();
    for file in files {
        let table = Table::open_at(&file.path, &join.place)?;
        let name = |at: usize| match &table.columns[..] {
            [only] if only.title.is_empty() => stem(&files[0].name).to_owned(),
            all if all[at].title.is_empty() => format!("{} {}", stem(&files[0].name), at + 1),
            all => all[at].name.clone(),
        };
        let stated = join.key.iter().filter(|it| !it.is_none() && sets.is_empty());
        for column in stated {
            let at = heading::require(&table.columns, column, "key");
            key.push(name(at.with_context(|| file.path.display().to_string())?));
        }
        let filled = (0..table.columns.len())
            .filter(|&at| table.columns[at].kind != Kind::Empty || key.contains(&name(at)));
        let texts = |at: usize| (name(at), table.block.texts[at].select(0..table.len()));
        sets.push((filled.map(texts).collect::<Metadata>(), table.len()));
    }
    let sets: Vec<_> = sets.iter().map(|(columns, count)| (columns, *count)).collect();
    Ok(Rows { columns: chain_metadata(&sets), count: sets.iter().map(|set| set.1).sum(), key })
}

/// Each sample's row, and the columns that served as the key.
fn pair_up(
    join: &Join,
    rows: &Rows,
    (ids, kind): (&[String], Ids),
    metadata: &Metadata,
) -> Result<(Vec<Option<usize>>, Vec<String>)> {
    let own = |key: &[String]| -> Result<Vec<Vec<&str>>> {
        let same: Option<Vec<_>> = key.iter().map(|name| column(metadata, name)).collect();
        let stated = join.matches.iter().map(|name| {
            let known = || {
                format!(
                    "`matches` names `{name}`, but the samples have {}",
                    listed(metadata.keys())
                )
            };
            column(metadata, name).with_context(known)
        });
        let stated = stated.collect::<Result<Vec<_>>>()?;
        let Some(columns) = Some(stated).filter(|it| !it.is_empty()).or(same) else {
            return Ok(ids.iter().map(|id| vec![id.as_str()]).collect());
        };
        Ok((0..ids.len()).map(|at| columns.iter().map(|it| it.1[at].as_str()).collect()).collect())
    };
    let theirs = |key: &[String]| -> Vec<Vec<&str>> {
        (0..rows.count)
            .map(|row| key.iter().map(|name| rows.columns[name][row].as_str()).collect())
            .collect()
    };
    let mut key = rows.key.clone();
    if join.key.is_empty() {
        // Going by order is wrong without a sign of it, so any column that names samples is used.
        for name in rows.columns.keys().map(std::slice::from_ref) {
            let shared = column(metadata, &name[0]).is_some_and(|it| it.0 != FILE);
            let distinct = rows.columns[&name[0]].distinct().len() * 2 > rows.count;
            if distinct && (shared || kind != Ids::Counted || fold(&name[0]) == FILE) {
                let known: HashSet<_> = theirs(name).iter().map(|it| loose(it)).collect();
                let hits = own(name)?.iter().filter(|it| known.contains(&loose(it))).count();
                if hits * 2 > ids.len().min(rows.count) {
                    key = name.to_vec();
                    break;
                }
            }
        }
    }
    if !key.is_empty() {
        let (own, theirs) = (own(&key)?, theirs(&key));
        if own[0].len() != key.len() {
            bail!(
                "`key` has {} columns; list as many of the samples' columns under `matches`",
                key.len()
            );
        }
        return Ok((by_key(&own, &theirs, join.unmatched)?, key));
    }
    if kind == Ids::Files && join.key.is_empty() {
        bail!(
            "no column names the files, such as `{}`; state the `key`, or write `key: none` if the \
             rows are in the order of the files' names",
            ids[0]
        );
    }
    if rows.count != ids.len() {
        let header = if rows.count + 1 == ids.len() {
            "`header: false` if it has no header, or "
        } else {
            ""
        };
        bail!(
            "it has {} rows for {} samples; in the `join`, write {header}the `key` that names the \
             sample of each row",
            rows.count,
            ids.len()
        );
    }
    Ok(((0..rows.count).map(Some).collect(), key))
}

fn by_key(
    own: &[Vec<&str>],
    theirs: &[Vec<&str>],
    unmatched: Unmatched,
) -> Result<Vec<Option<usize>>> {
    let mut exact = HashMap::new();
    let mut alike: HashMap<String, Option<usize>> = HashMap::new();
    for (row, key) in theirs.iter().enumerate() {
        if exact.insert(key, row).is_some() {
            bail!(
                "two rows have the key `{}`; add a column that tells them apart to `key`",
                key.join(", ")
            );
        }
        alike.entry(loose(key)).and_modify(|it| *it = None).or_insert(Some(row));
    }
    let find = |key: &Vec<&str>| exact.get(&key).copied().or_else(|| *alike.get(&loose(key))?);
    let found: Vec<_> = own.iter().map(find).collect();
    let lost =
        own.iter().zip(&found).filter(|(_, row)| row.is_none()).map(|(key, _)| key.join(", "));
    if found.iter().all(Option::is_none) {
        let keys = listed(theirs.iter().map(|key| key.join(", ")));
        bail!(
            "no key fits a sample: the keys are {keys}, and the samples are {}; check `key` and `matches`",
            listed(lost)
        );
    }
    if found.contains(&None) && unmatched != Unmatched::Drop {
        bail!(
            "there is no row for {}; add them, or write `unmatched: drop` in the `join`",
            listed(lost)
        );
    }
    let used: HashSet<_> = found.iter().flatten().collect();
    if used.len() < theirs.len() && unmatched == Unmatched::Error {
        let spare =
            (0..theirs.len()).filter(|row| !used.contains(row)).map(|row| theirs[row].join(", "));
        bail!(
            "there is no sample for {}; check `path`, or write `unmatched: ignore` in the `join`",
            listed(spare)
        );
    }
    Ok(found)
}

/// A key without case, file extension and leading zeros.
pub fn loose(key: &[&str]) -> String {
    let mut plain = String::new();
    for piece in key {
        let piece = fold(stem(&piece.replace('\\', "/")));
        let mut letters = piece.chars().peekable();
        while let Some(letter) = letters.next() {
            let leads = !plain.ends_with(|c: char| c.is_ascii_digit() || c == '.');
            if !(letter == '0' && leads && letters.peek().is_some_and(char::is_ascii_digit)) {
                plain.push(letter);
            }
        }
        plain.push('\n');
    }
    plain
}
