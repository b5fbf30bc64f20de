//! The `columns` layout: each column, or each few neighbouring columns, is a series with a title.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::heading::Heading;
use super::layout::Arranger;
use super::samples::{Samples, TITLE};
use super::unit::Conversion;
use super::{Missing, roles};
use crate::{Channel, Coded, Grid};

pub fn samples(arranger: Arranger) -> Result<Samples> {
    let Arranger { sheet, load, block, roles } = &arranger;
    let columns = &roles.wanted.numbers;
    let (rows, width) = (block.lines.len(), columns.len());
    let span = load.columns_per_series.unwrap_or(1).max(1);
    if width % span != 0 {
        bail!(
            "{width} columns of numbers do not divide into series of {span}; check \
             `columns_per_series`, or choose the columns with `values`"
        );
    }
    let heading = |at: usize| &sheet.columns[columns[at]];
    let timed = usize::from(span > 1);
    let clock = arranger.clock()?;
    let shared = clock.times(block, 0..rows)?;
    let channel = |at: usize| {
        let own = span > 1
            && heading(at).over.is_some()
            && heading(at).unit.as_ref() != Some(&heading(at).title);
        let name = match (at, span) {
            _ if own => heading(at).name.clone(),
            (0, _) if span > 1 => "time".to_owned(),
            (_, ..3) => "value".to_owned(),
            _ => format!("value {at}"),
        };
        Channel { name, unit: heading(at).unit.clone() }
    };
    let mut samples = Samples {
        channels: (timed..span).map(channel).collect(),
        axis: if span > 1 { channel(0) } else { clock.axis },
        ..Samples::default()
    };
    samples.numbers.items.reserve(rows * (width - width / span * timed));
    let (mut grids, mut lengths) = (Vec::new(), Vec::new());
    for first in (0..width).step_by(span) {
        let conversions = (0..span).map(|at| conversion(heading(first + at), heading(at)));
        let conversions = conversions.collect::<Result<Vec<_>>>()?;
        let step = |row: usize| &block.numbers[row * width + first..][..span];
        let filled = (0..rows)
            .rfind(|&row| step(row).iter().any(|it| !it.is_nan()))
            .map_or(0, |last| last + 1);
        let length = if filled > 0 && (span > 1 || load.ragged) { filled } else { rows };
        let mut times = Vec::new();
        for row in 0..length {
            let gap = step(row).iter().position(|number| number.is_nan());
            arranger
                .refuse_gap(gap.map(|at| row * width + first + at), row == filled && row > 0)?;
            if span > 1 && gap == Some(0) && load.missing == Missing::Keep {
                bail!(
                    "{}: the time is missing; fill it in, or write `missing: drop`",
                    arranger.spot(row, columns[first])
                );
            }
            let mut step = step(row)
                .iter()
                .zip(&conversions)
                .map(|(it, by)| by.map_or(*it, |by| by.apply(*it)));
            times.extend(step.by_ref().take(timed));
            samples.numbers.items.extend(step);
        }
        samples.numbers.ends.push(samples.numbers.items.len());
        grids.push(Grid(times));
        lengths.push(length);
    }
    samples.grids = match span {
        1 => {
            lengths.into_iter().collect::<Coded<_>>().map(|&length| Grid(shared[..length].to_vec()))
        }
        _ => grids.into_iter().collect(),
    };

    let title = |first: usize| {
        let mut own = (first..first + span).rev().map(heading).filter(|it| !it.title.is_empty());
        let own = own.find(|it| span == 1 || !roles::is_time(it)).unwrap_or(heading(first));
        match &heading(first + span - 1).over {
            Some(over) if span > 1 || own.unit.as_ref() == Some(&own.title) => over.clone(),
            Some(over) if sheet.main().is_none() => format!("{over} {}", own.name),
            _ => own.name.clone(),
        }
    };
    let titles: Vec<_> = (0..width).step_by(span).map(title).collect();
    samples.names = Some(distinct(&titles));
    samples.metadata.insert(TITLE.to_owned(), titles.into_iter().collect());
    for (name, cells) in sheet.across() {
        let text = |column: &usize| {
            cells.get(*column).map(|it| it.text().into_owned()).unwrap_or_default()
        };
        samples.metadata.insert(name.clone(), columns.iter().step_by(span).map(text).collect());
    }
    Ok(samples)
}

/// What brings a column to the unit of the first series.
fn conversion(column: &Heading, first: &Heading) -> Result<Option<Conversion>> {
    let Some((from, to)) = column.unit.as_ref().zip(first.unit.as_ref()) else { return Ok(None) };
    match Conversion::between(from, to) {
        None => bail!(
            "column `{}` is in {from}, but column `{}` is in {to}; choose like columns with \
             `values` or, if each series has its own times, write `columns_per_series: 2`",
            column.shown(),
            first.shown()
        ),
        some => Ok(some),
    }
}

/// Titles with a count after each repeat: `Blank`, `Blank (2)`.
fn distinct(titles: &[String]) -> Vec<String> {
    let mut counts = HashMap::new();
    let name = |title| match *counts.entry(title).and_modify(|count| *count += 1).or_insert(1) {
        1 => String::clone(title),
        count => format!("{title} ({count})"),
    };
    titles.iter().map(name).collect()
}
