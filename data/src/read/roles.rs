//! Decides which columns are values, which is the time, and which are metadata.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::block::Wanted;
use super::cell::{Cell, Notation, listed};
use super::heading::{self, Heading, Kind, fold};
use super::sheet::Sheet;
use super::{Column, Layout, Load};

#[derive(Debug, Default)]
pub struct Roles {
    pub wanted: Wanted,
    /// Where `target`, each of `group` and each of `id` is in the file, if it is there.
    pub target: Option<usize>,
    pub group: Vec<Option<usize>>,
    pub id: Vec<Option<usize>>,
    /// Columns of numbers that were not taken as values, though nobody said so.
    pub set_aside: Vec<usize>,
}

impl Roles {
    /// A table has no `layout`.
    pub fn assign(sheet: &Sheet, load: &Load, layout: Option<Layout>) -> Result<Self> {
        let columns = &sheet.columns;
        // In this layout the samples are the columns, so no column describes them.
        let describes = |it: &&Column| layout != Some(Layout::Columns) && !it.is_none();
        let find = |it: &Column| {
            Some(it).filter(describes).map_or(Ok(None), |it| heading::find(columns, it))
        };
        let mut roles = Self {
            target: load.target.as_ref().map(find).transpose()?.flatten(),
            group: load.group.iter().map(find).collect::<Result<_>>()?,
            id: load.id.iter().map(find).collect::<Result<_>>()?,
            ..Self::default()
        };
        let named: Vec<_> =
            [roles.target].iter().chain(&roles.group).chain(&roles.id).flatten().copied().collect();
        let ignored: HashSet<_> =
            heading::select(columns, &load.ignore, "ignore")?.into_iter().collect();
        let stated = heading::select(columns, &load.values, "values")?;
        let downward = matches!(layout, Some(Layout::Columns | Layout::Long | Layout::Files));
        let time = match &load.time {
            _ if !downward || load.columns_per_series.is_some() => None,
            Some(time) if time.is_none() => None,
            Some(time) => Some(heading::require(columns, time, "time")?),
            None => likely_time(sheet, |at| {
                !named.contains(&at) && !ignored.contains(&at) && !stated.contains(&at)
            }),
        };
        if let (Some(target), Some(name)) = (roles.target, &load.target)
            && load
                .values
                .iter()
                .any(|it| heading::find(columns, it).is_ok_and(|it| it == Some(target)))
        {
            bail!("`{name}` is both the `target` and one of the `values`; take it out of `values`");
        }
        let taken =
            |at: &usize| ignored.contains(at) || roles.target == Some(*at) || time == Some(*at);
        let mut values: Vec<_> = stated.iter().copied().filter(|at| !taken(at)).collect();
        if stated.is_empty() {
            let numbers = |at: &usize| columns[*at].kind == Kind::Numbers;
            let free: Vec<_> = (0..columns.len())
                .filter(|at| numbers(at) && !taken(at) && !named.contains(at))
                .collect();
            values = roles.measured(sheet, load, layout, &free);
            let kept: HashSet<_> = values.iter().collect();
            let aside = |at: &usize| !kept.contains(at) && sheet.main().is_none();
            roles.set_aside = free.iter().copied().filter(aside).collect();
            // Measurements that are mostly words, such as `<LOD`, must not vanish unseen.
            let mixed = |at: &usize| columns[*at].kind == Kind::Text && !columns[*at].whole;
            roles.set_aside.extend(
                (0..columns.len()).filter(|at| mixed(at) && !taken(at) && !named.contains(at)),
            );
        }
        if values.is_empty() {
            let known = listed(columns.iter().map(Heading::shown));
            bail!(
                "no column of measured numbers was found; name them with `values` from {known} or, if \
                 the file holds labels, name it under `join` in the node that loads the data"
            );
        }
        let measured: HashSet<_> = values.iter().copied().chain(time).collect();
        let describes = |&at: &usize| match layout {
            _ if named.contains(&at) => true,
            _ if measured.contains(&at) || columns[at].kind == Kind::Empty => false,
            _ if sheet.main().is_some() && columns[at].over.is_some() => false,
            None | Some(Layout::Rows) => true,
            Some(Layout::Columns) => false,
            Some(Layout::Long | Layout::Files) => roles.is_constant(sheet, layout, at),
        };
        let texts = (0..columns.len()).filter(describes).collect();
        roles.wanted = Wanted { numbers: values, time, texts };
        Ok(roles)
    }

    /// Those of the `free` columns of numbers that are measurements.
    fn measured(
        &self,
        sheet: &Sheet,
        load: &Load,
        layout: Option<Layout>,
        free: &[usize],
    ) -> Vec<usize> {
        let columns = &sheet.columns;
        let mut kept = free.to_vec();
        if load.columns_per_series.is_some() {
            return kept;
        }
        if let Some(main) = sheet.main().filter(|_| layout != Some(Layout::Long)) {
            kept.retain(|at| main.contains(at));
            return kept;
        }
        let titled = columns.iter().any(|column| !column.title.is_empty());
        kept.retain(|&at| !(titled && columns[at].title.is_empty()));
        match layout {
            Some(Layout::Columns) => kept.retain(|&at| !is_count(sheet, at)),
            Some(Layout::Long | Layout::Files) if kept.len() > 1 => {
                let fixed =
                    |at| layout == Some(Layout::Long) && self.is_constant(sheet, layout, at);
                kept.retain(|&at| !is_id(&columns[at]) && !is_time(&columns[at]) && !fixed(at));
            }
            Some(Layout::Long | Layout::Files) => {}
            None | Some(Layout::Rows) => {
                kept.retain(|&at| {
                    !is_id(&columns[at]) && !is_count(sheet, at) && !is_padded(sheet, at)
                });
            }
        }
        if layout == Some(Layout::Rows) {
            // Among `age, c1, c2, c3`, the series is the columns that are numbered alike.
            let family =
                |at: usize| numbered(&columns[at].title).map(|(before, _, after)| (before, after));
            let usual = kept.get(kept.len() / 2).and_then(|&at| family(at));
            if usual.is_some()
                && kept.iter().filter(|&&at| family(at) == usual).count() * 2 > kept.len()
            {
                kept.retain(|&at| family(at) == usual);
            }
        }
        kept
    }

    /// Whether a column keeps one value throughout each series of the head.
    fn is_constant(&self, sheet: &Sheet, layout: Option<Layout>, column: usize) -> bool {
        let ids: Vec<_> =
            self.id.iter().flatten().filter(|_| layout == Some(Layout::Long)).collect();
        let mut first = HashMap::new();
        let rows = sheet.head.iter().filter(|row| row.width() > column && row.filled().count() > 1);
        rows.into_iter().all(|row| {
            let series: Vec<_> = ids.iter().map(|&&id| row.get(id).text()).collect();
            *first.entry(series).or_insert(row.get(column)) == row.get(column)
        })
    }
}

/// A title as the text before its number, the number, and the text after it.
pub fn numbered(title: &str) -> Option<(&str, f64, &str)> {
    let digit = title.find(|c: char| c.is_ascii_digit())?;
    let start = if matches!(&title[..digit], "-" | "+" | "." | "-.") { 0 } else { digit };
    let end = title.rfind(|c: char| c.is_ascii_digit())? + 1;
    Some((&title[..start], Notation::PLAIN.number(&title[start..end])?, title[end..].trim()))
}

pub fn is_id(column: &Heading) -> bool {
    let name = fold(&column.name);
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric() && c != '#')
        .filter(|it| !it.is_empty())
        .collect();
    let things = [
        "sample",
        "case",
        "patient",
        "subject",
        "record",
        "row",
        "well",
        "run",
        "point",
        "replicate",
        "rep",
        "serial",
        "specimen",
        "sensor",
        "device",
        "batch",
        "plate",
        "trial",
        "scan",
        "obs",
    ];
    // In a transistor's table `Id` is the drain current, which has fractions or a unit.
    let bare = ["id", "#", "no", "nr", "num", "number", "index", "idx"];
    column.unit.is_none()
        && match words[..] {
            ["unnamed", ..] | ["index", "level", _] | [_, .., "id" | "#" | "idx"] => true,
            ["no"] => column.name != "NO",
            // A spreadsheet may save a date as a count of days.
            ["date" | "timestamp", ..] | [.., "date"] => true,
            ["id"] => column.kind != Kind::Numbers || column.whole,
            [thing, suffix] => things.contains(&thing) && bare.contains(&suffix),
            [one] => {
                bare.contains(&one) || things.contains(&one.trim_end_matches("id")) && column.whole
            }
            _ => false,
        }
}

pub fn is_time(column: &Heading) -> bool {
    let name = fold(&column.name);
    let axes = [
        "time",
        "timestamp",
        "elapsed",
        "seconds",
        "cycle",
        "cyc",
        "wavelength",
        "wavenumber",
        "wave",
        "lambda",
        "frequency",
        "freq",
    ];
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    column.kind == Kind::Timestamps || column.name == "t" || words.any(|word| axes.contains(&word))
}

/// Whether a column numbers the rows.
pub fn is_count(sheet: &Sheet, column: usize) -> bool {
    let mut numbers = sheet.numbers(column);
    let first = numbers.next().filter(|first| first.fract() == 0.0);
    first.is_some_and(|first| {
        numbers.zip(1..).try_fold(0, |_, (it, at)| (it == first + f64::from(at)).then_some(at))
            > Some(3)
    })
}

/// Whether a column has names such as `007`.
fn is_padded(sheet: &Sheet, column: usize) -> bool {
    let padded = |cell: &Cell| matches!(cell, Cell::Text(text) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]));
    sheet.columns[column].whole && sheet.head.iter().any(|row| padded(row.get(column)))
}

/// Whether numbers only rise or only fall.
pub fn is_ordered(numbers: impl Iterator<Item = f64> + Clone) -> bool {
    let pairs = || numbers.clone().zip(numbers.clone().skip(1));
    pairs().all(|(a, b)| a < b) || pairs().all(|(a, b)| a > b)
}

/// The first column if it is an axis, or else the first that is named like one.
pub fn likely_time(sheet: &Sheet, free: impl Fn(usize) -> bool) -> Option<usize> {
    let usable = |&at: &usize| {
        free(at) && matches!(sheet.columns[at].kind, Kind::Numbers | Kind::Timestamps)
    };
    let candidates = || (0..sheet.columns.len()).filter(usable);
    let first = candidates().next().filter(|_| sheet.head.len() > 1)?;
    let leaves_values = |time: usize| {
        (0..sheet.columns.len()).any(|at| at != time && sheet.columns[at].kind == Kind::Numbers)
    };
    let named =
        candidates().find(|&at| is_time(&sheet.columns[at])).filter(|&at| leaves_values(at));
    let steps: Vec<_> = sheet
        .numbers(first)
        .zip(sheet.numbers(first).skip(1))
        .map(|(a, b)| (b - a).abs())
        .collect();
    let even = steps.len() > 1 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.25);
    match named {
        Some(named) if !even || !leaves_values(first) || is_count(sheet, first) => Some(named),
        _ => (even && leaves_values(first)).then_some(first),
    }
}

/// The one vector beside the main array that can be the times along its rows.
pub fn likely_axis(sheet: &Sheet) -> Option<String> {
    let number = |cell: &Cell| if let Cell::Number(number) = cell { *number } else { f64::NAN };
    let mut axes = sheet.across().iter().filter(|(_, cells)| is_ordered(cells.iter().map(number)));
    axes.next().filter(|_| axes.next().is_none()).map(|(name, _)| name.clone())
}
