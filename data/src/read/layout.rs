//! Turns the rows of one file into samples, in each of the layouts.

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::block::{Block, spot};
use super::cell::{Cell, brief, is_blank, listed};
use super::heading::{Heading, Kind, fold};
use super::roles::{Roles, is_ordered, likely_axis, numbered};
use super::samples::Samples;
use super::sheet::Sheet;
use super::{Column, Layout, Load, Missing, stamp, titled};
use crate::{Channel, Coded, Grid, Ragged};

pub struct Arranger<'a> {
    pub sheet: &'a Sheet,
    pub roles: &'a Roles,
    pub load: &'a Load,
    pub block: Block,
}

/// A table has no `layout`.
pub fn samples(mut sheet: Sheet, load: &Load, layout: Option<Layout>) -> Result<Samples> {
    // A column without a unit is in the stated one, and its cells may then carry units of their own.
    for (name, unit) in &load.units {
        let meant = |it: &&mut Heading| it.unit.is_none() && fold(&it.name) == fold(name);
        for column in sheet.columns.iter_mut().filter(meant) {
            (column.unit, column.kind) = (Some(unit.clone()), Kind::Numbers);
        }
    }
    if sheet.depth() > 1 && layout != Some(Layout::Rows) {
        bail!("an array of three dimensions holds a series in each row; write `layout: rows`");
    }
    let roles = Roles::assign(&sheet, load, layout)?;
    let block = sheet.read(&roles.wanted)?;
    let mut notes = Vec::new();
    if !roles.set_aside.is_empty() {
        let names = listed(roles.set_aside.iter().map(|&at| sheet.columns[at].shown()));
        notes.push(format!("not taken as values: {names}; list them under `values` if they are"));
    }
    if let Some((line, text)) = &block.footer {
        notes.push(format!("the data ends above row {line}, `{text}`"));
    }
    let arranger = Arranger { sheet: &sheet, roles: &roles, load, block };
    let samples = match layout {
        None => arranger.table(),
        Some(Layout::Rows) => arranger.rows(),
        Some(Layout::Columns) => titled::samples(arranger),
        Some(Layout::Long) => arranger.long(),
        Some(Layout::Files) => arranger.series(None),
    }?;
    let name = |column: &Option<usize>| column.map(|at| sheet.columns[at].name.clone());
    let named = [roles.target].iter().chain(&roles.group).chain(&roles.id).map(name).collect();
    Ok(Samples { notes, named, ..samples })
}

impl Arranger<'_> {
    pub fn spot(&self, row: usize, column: usize) -> String {
        spot(&self.sheet.columns, self.block.lines[row] as usize, Some(column))
    }

    /// Refuses a missing value at this position among the block's numbers, unless they are allowed.
    pub fn refuse_gap(&self, gap: Option<usize>, at_end: bool) -> Result<()> {
        let Some(gap) = gap.filter(|_| self.load.missing == Missing::Error) else { return Ok(()) };
        let columns = &self.roles.wanted.numbers;
        let shorter = if at_end { "`ragged: true` if the series ends here, " } else { "" };
        bail!(
            "{}: the value is missing; write {shorter}`missing: drop`, or `missing: keep` and add \
             an `impute` node",
            self.spot(gap / columns.len(), columns[gap % columns.len()])
        )
    }

    fn first_gap(&self) -> Option<usize> {
        let spoilt = |run: &[f64]| run.iter().fold(false, |any, number| any | number.is_nan());
        let start = self.block.numbers.chunks(512).position(spoilt)? * 512;
        Some(start + self.block.numbers[start..].iter().position(|number| number.is_nan())?)
    }

    fn channels(&self) -> Result<Vec<Channel>> {
        let mut seen = IndexMap::new();
        for &column in &self.roles.wanted.numbers {
            let name = &self.sheet.columns[column].name;
            if let Some(other) = seen.insert(name, column) {
                bail!(
                    "columns {} and {} are both called `{name}`; rename one, or leave it out as in \
                     `ignore: {}`",
                    other + 1,
                    column + 1,
                    column + 1
                );
            }
        }
        Ok(seen.values().map(|&column| self.sheet.columns[column].channel()).collect())
    }

    /// Samples whose metadata stands in these rows, with the block's numbers divided at `ends`.
    fn described(
        mut self,
        rows: impl Iterator<Item = usize> + Clone,
        ends: Vec<usize>,
    ) -> Result<Samples> {
        let mut samples = Samples::default();
        for (texts, &column) in self.block.texts.iter().zip(&self.roles.wanted.texts) {
            let kept = texts.select(rows.clone());
            let labelled = !self.load.unlabelled;
            let needed = labelled
                && self.roles.target == Some(column)
                && self.load.missing == Missing::Error;
            let groups = self.roles.group.iter().filter(|_| labelled);
            let naming = groups.chain(&self.roles.id).any(|it| *it == Some(column));
            let absent =
                |text: &str| needed && is_blank(text, &self.load.na) || naming && text.is_empty();
            if kept.distinct().iter().any(|text| absent(text)) {
                let row = rows.clone().find(|&row| absent(texts.get(row))).unwrap_or(0);
                let other =
                    if naming { "" } else { ", or write `missing: drop` or `missing: keep`" };
                bail!("{}: the label is missing; fill it in{other}", self.spot(row, column));
            }
            let name = &self.sheet.columns[column].name;
            let taken = samples.metadata.contains_key(name);
            let name = if taken { format!("{name} {}", column + 1) } else { name.clone() };
            samples.metadata.insert(name, kept);
        }
        samples.numbers = Ragged { ends, items: std::mem::take(&mut self.block.numbers) };
        Ok(samples)
    }

    fn table(self) -> Result<Samples> {
        self.refuse_gap(self.first_gap(), false)?;
        let (count, channels) = (self.block.lines.len(), self.channels()?);
        let ends = (1..=count).map(|row| row * channels.len()).collect();
        let grids = Coded::repeat(Grid::default(), count);
        Ok(Samples { channels, grids, ..self.described(0..count, ends)? })
    }

    fn rows(mut self) -> Result<Samples> {
        let (count, width) = (self.block.lines.len(), self.roles.wanted.numbers.len());
        let (axis, times) = self.titled_times()?;
        let depth = self.sheet.depth();
        if width % depth != 0 {
            bail!(
                "an array of three dimensions is read whole; remove `values`, and add a `crop` node"
            );
        }
        let mut lengths = vec![width; count];
        if self.first_gap().is_some() {
            for (row, numbers) in self.block.numbers.chunks(width).enumerate() {
                let filled = numbers.iter().rposition(|it| !it.is_nan()).map_or(0, |last| last + 1);
                if self.load.ragged && filled > 0 {
                    lengths[row] = filled.next_multiple_of(depth);
                }
                let gap = numbers[..lengths[row]].iter().position(|number| number.is_nan());
                self.refuse_gap(gap.map(|at| row * width + at), gap == Some(filled) && filled > 0)?;
            }
        }
        let mut ends = Vec::with_capacity(count);
        let mut end = 0;
        for (row, length) in lengths.iter().enumerate() {
            if end < row * width {
                self.block.numbers.copy_within(row * width..row * width + length, end);
            }
            end += length;
            ends.push(end);
        }
        self.block.numbers.truncate(end);
        let lengths: Coded<_> = lengths.into_iter().collect();
        let grids = lengths.map(|length| Grid(times[..length / depth].to_vec()));
        let channel = |at: usize| match depth {
            1 => Channel {
                unit: self.sheet.columns[self.roles.wanted.numbers[0]].unit.clone(),
                ..Channel::named("value")
            },
            _ => Channel::named(format!("value {}", at + 1)),
        };
        let channels = (0..depth).map(channel).collect();
        Ok(Samples { channels, axis, grids, ..self.described(0..count, ends)? })
    }

    /// The times of a series that runs along a row: a vector beside the array, or the titles.
    fn titled_times(&self) -> Result<(Channel, Vec<f64>)> {
        let (columns, depth) = (&self.roles.wanted.numbers, self.sheet.depth());
        let counted = (Channel::named("step"), Grid::counting(columns.len() / depth).0);
        if self.load.time.as_ref().is_some_and(Column::is_none) {
            return Ok(counted);
        }
        if let Some(name) =
            self.load.time.as_ref().map(Column::to_string).or_else(|| likely_axis(self.sheet))
        {
            let found = self.sheet.across().iter().find(|(known, _)| fold(known) == fold(&name));
            let (name, cells) = found.with_context(|| match self.sheet.across().is_empty() {
                true => {
                    "with `layout: rows` the times are the column titles; remove `time`".to_owned()
                }
                false => format!(
                    "`time` names `{name}`, but the vectors as long as a row are {}",
                    listed(self.sheet.across().iter().map(|it| &it.0))
                ),
            })?;
            let time = |column: &usize| match cells.get(column / depth) {
                Some(Cell::Number(time)) if time.is_finite() => Ok(*time),
                _ => bail!("`{name}` has no number for column {}", column + 1),
            };
            return Ok((
                Heading::new(name, 0, Kind::Numbers).channel(),
                columns.iter().step_by(depth).map(time).collect::<Result<_>>()?,
            ));
        }
        let titled = |&at: &usize| Some(&self.sheet.columns[at]).filter(|it| !it.title.is_empty());
        let titles: Option<Vec<_>> = columns.iter().map(|at| numbered(&titled(at)?.name)).collect();
        let alike = |titles: &Vec<(&str, f64, &str)>| {
            titles.iter().all(|it| (it.0, it.2) == (titles[0].0, titles[0].2))
                && is_ordered(titles.iter().map(|it| it.1))
        };
        Ok(titles.filter(|it| self.sheet.main().is_none() && alike(it)).map_or(counted, |titles| {
            let unit = super::unit::stated(titles[0].2).map(str::to_owned);
            (Channel { unit, ..Channel::named("time") }, titles.iter().map(|it| it.1).collect())
        }))
    }

    fn long(self) -> Result<Samples> {
        let wanted = &self.roles.wanted.texts;
        let keys = self
            .block
            .texts
            .iter()
            .zip(wanted)
            .filter(|(_, at)| self.roles.id.contains(&Some(**at)));
        let keys: Vec<_> = keys.map(|(texts, _)| &texts.codes).collect();
        let mut series: IndexMap<Vec<u32>, Vec<u32>> = IndexMap::new();
        let mut key = Vec::new();
        for row in 0..self.block.lines.len() {
            key.clear();
            key.extend(keys.iter().map(|codes| codes[row]));
            match series.last_mut() {
                Some((last, rows)) if *last == key => rows.push(row as u32),
                _ => series.entry(key.clone()).or_default().push(row as u32),
            }
        }
        self.series(Some(series.into_values().collect()))
    }

    /// Makes a series of each list of rows, or one of all rows.
    fn series(mut self, lists: Option<Vec<Vec<u32>>>) -> Result<Samples> {
        self.refuse_gap(self.first_gap(), false)?;
        let (count, channels) = (self.block.lines.len(), self.channels()?);
        let long = lists.is_some();
        let mut lists = lists.unwrap_or_else(|| vec![(0..count as u32).collect()]);
        let clock = self.clock()?;
        let mut grids = Vec::new();
        for rows in &mut lists {
            let mut times = match long {
                false if !self.block.times.is_empty() => std::mem::take(&mut self.block.times),
                _ => clock.times(&self.block, rows.iter().map(|&row| row as usize))?,
            };
            if self.load.sort == Some(true) {
                let mut order: Vec<_> = times.iter().copied().zip(rows.iter().copied()).collect();
                order.sort_by(|a, b| a.0.total_cmp(&b.0));
                (times, *rows) = order.into_iter().unzip();
            } else if long && self.load.sort.is_none() && !is_ordered(times.iter().copied()) {
                let rising = times[1] > times[0];
                let turn =
                    times.windows(2).position(|it| it[0] == it[1] || (it[1] > it[0]) != rising);
                bail!(
                    "{}: the time turns back or repeats within one series; if this is another \
                     series, add the column that tells them apart to `id`; otherwise write \
                     `sort: true` to order the steps, or `sort: false` to keep them as they are",
                    self.spot(
                        rows[turn.unwrap_or(0) + 1] as usize,
                        self.roles.wanted.time.unwrap_or(0)
                    )
                );
            }
            grids.push(Grid(times));
        }
        let varying = self.varying(&lists)?;
        let width = channels.len();
        if !lists.iter().flatten().copied().eq(0..count as u32) {
            let step = |&row: &u32| &self.block.numbers[row as usize * width..][..width];
            self.block.numbers = lists.iter().flatten().flat_map(step).copied().collect();
        }
        let ends = lists
            .iter()
            .scan(0, |end, rows| Some(*end + rows.len() * width).inspect(|it| *end = *it))
            .collect();
        let mut samples = self.described(lists.iter().map(|rows| rows[0] as usize), ends)?;
        let mut varying = varying.into_iter();
        samples.metadata.retain(|_, _| varying.next() == Some(false));
        Ok(Samples { channels, axis: clock.axis, grids: grids.into_iter().collect(), ..samples })
    }

    /// Which columns of text change within a series, and so do not describe it.
    fn varying(&self, lists: &[Vec<u32>]) -> Result<Vec<bool>> {
        let columns = self.block.texts.iter().zip(&self.roles.wanted.texts);
        let varies = |(texts, &column): (&super::block::Texts, &usize)| {
            let code = |row: &u32| texts.codes[*row as usize];
            let other =
                lists.iter().find_map(|rows| rows.iter().find(|row| code(row) != code(&rows[0])));
            let named = [self.roles.target]
                .iter()
                .chain(&self.roles.group)
                .chain(&self.roles.id)
                .any(|it| *it == Some(column));
            match other.map(|row| *row as usize) {
                Some(row) if named => bail!(
                    "{}: the label changes to `{}` within one series; to start a new series there, \
                     write `layout: long` and add the column to `id`",
                    self.spot(row, column),
                    brief(texts.get(row))
                ),
                other => Ok(other.is_some()),
            }
        };
        columns.map(varies).collect()
    }

    /// Checks the column of times.
    pub fn clock(&self) -> Result<Clock> {
        let Some(column) = self.roles.wanted.time else {
            return Ok(Clock { axis: Channel::named("step"), orders: Vec::new() });
        };
        let gap = self.block.times.iter().position(|time| time.is_nan());
        if let Some(row) = gap.filter(|_| self.load.missing != Missing::Drop) {
            bail!(
                "{}: the time is missing; fill it in, or write `missing: drop`",
                self.spot(row, column)
            );
        }
        let mut axis = self.sheet.columns[column].channel();
        if self.block.stamps.is_empty() {
            return Ok(Clock { axis, orders: Vec::new() });
        }
        axis.unit = Some("s".to_owned());
        let orders = stamp::orders(&self.block.stamps, self.load.dates);
        Ok(Clock { orders: orders.with_context(|| format!("column `{}`", axis.name))?, axis })
    }
}

/// The time axis of series that run down the rows.
pub struct Clock {
    pub axis: Channel,
    /// The ways that its dates can be read, if it has timestamps.
    orders: Vec<super::Dates>,
}

impl Clock {
    pub fn times(
        &self,
        block: &Block,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> Result<Vec<f64>> {
        if !self.orders.is_empty() {
            let times = stamp::elapsed(rows.map(|row| block.stamps[row]), &self.orders);
            return times.with_context(|| format!("column `{}`", self.axis.name));
        }
        Ok(match block.times.is_empty() {
            true => Grid::counting(rows.count()).0,
            false => rows.map(|row| block.times[row]).collect(),
        })
    }
}
