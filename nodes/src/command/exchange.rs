//! The CSV files that a program reads and writes. They number the samples from 1, as even a name
//! can give a target away.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context as _, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim, Writer};
use labsweep_data::{Channel, Dataset, Form, Grid, Label, Shape, Values};

use super::folder::OUTPUT;

/// A row for each step of these samples: its number, the time in series, and its values.
pub fn input(data: &Dataset, samples: &[usize]) -> Result<Vec<u8>> {
    let (Shape { form, channels }, mut file) = (&data.values.shape, Writer::from_writer(vec![]));
    let first = &["sample", "time"][..if *form == Form::Series { 2 } else { 1 }];
    file.write_record(first.iter().copied().chain(channels.iter().map(|it| it.name.as_str())))?;
    let mut text = String::from_utf8(file.into_inner()?)?;
    for (&sample, number) in samples.iter().zip(1..) {
        for (step, values) in data.values.numbers[sample].chunks(channels.len()).enumerate() {
            write!(text, "{number}")?;
            for value in data.times.grids[sample].0.get(step).into_iter().chain(values) {
                if value.is_nan() { write!(text, ",") } else { write!(text, ",{value:?}") }?;
            }
            text.push('\n');
        }
    }
    Ok(text.into_bytes())
}

/// A row for each of these samples: its number, that of its group, and its target.
pub fn targets(data: &Dataset, samples: &[usize], targets: Vec<String>) -> Result<Vec<u8>> {
    let (mut file, mut groups) = (Writer::from_writer(Vec::new()), HashMap::new());
    file.write_record(["sample", "group", "target"])?;
    for ((&sample, target), number) in samples.iter().zip(targets).zip(1usize..) {
        let next = groups.len() + 1;
        let group = groups.entry(data.lineage.sources[sample][0].group).or_insert(next);
        file.write_record([number.to_string(), group.to_string(), target])?;
    }
    Ok(file.into_inner()?)
}

/// What a program wrote: the headings after `sample`, and each sample's rows.
pub struct Written {
    headings: Vec<String>,
    samples: Vec<Vec<StringRecord>>,
}

fn place(row: &StringRecord) -> String {
    format!("line {} of {OUTPUT}", row.position().map_or(0, |it| it.line()))
}

impl Written {
    pub fn read(bytes: &[u8], count: usize, form: Form) -> Result<Self> {
        let mut file = ReaderBuilder::new().trim(Trim::All).from_reader(bytes);
        let mut headings: Vec<_> = file.headers()?.iter().map(str::to_owned).collect();
        let first = &["sample", "time"][..if form == Form::Series { 2 } else { 1 }];
        ensure!(
            headings.len() > first.len() && headings[..first.len()] == *first,
            "{OUTPUT} must start with `{},` and then name its columns, but it starts with `{}`",
            first.join(","),
            headings[..headings.len().min(3)].join(",")
        );
        let mut samples = vec![Vec::new(); count];
        for row in file.into_records() {
            let row = row.with_context(|| format!("{OUTPUT} cannot be read"))?;
            let number = row[0].parse().ok().filter(|it: &f64| it.fract() == 0.0);
            let rows = number.and_then(|it| samples.get_mut((it as usize).checked_sub(1)?));
            let rows = rows.with_context(|| {
                format!(
                    "{} is of the sample `{}`, and there are 1 to {count}",
                    place(&row),
                    &row[0]
                )
            })?;
            ensure!(form == Form::Series || rows.is_empty(), "{} repeats a sample", place(&row));
            rows.push(row);
        }
        if let Some(missing) = samples.iter().position(Vec::is_empty) {
            bail!(
                "{OUTPUT} has no row for the sample {}; to drop samples, use `filter`",
                missing + 1
            );
        }
        headings.remove(0);
        Ok(Self { headings, samples })
    }

    /// `column` counts from the one after `sample`. A gap is NaN, if gaps are `allowed`.
    fn number(&self, row: &StringRecord, column: usize, allowed: bool) -> Result<f64> {
        let text = &row[column + 1];
        let number = if ["", "NA"].contains(&text) { Ok(f64::NAN) } else { text.parse() };
        number.ok().filter(|it| it.is_finite() || allowed && it.is_nan()).with_context(|| {
            let heading = &self.headings[column];
            format!("{} has `{text}` under `{heading}`, which is no finite number", place(row))
        })
    }

    /// Puts its values and times in place of those of `data`.
    pub fn replace(&self, data: &mut Dataset, form: Form) -> Result<()> {
        let first = usize::from(form == Form::Series);
        let channels: Vec<_> = self.headings[first..].iter().map(Channel::named).collect();
        let mut names = std::collections::HashSet::new();
        if let Some(twice) = channels.iter().find(|channel| !names.insert(&channel.name)) {
            bail!("{OUTPUT} has two columns named `{}`", twice.name);
        }
        let numbers = |rows: &[StringRecord], columns: std::ops::Range<usize>, allowed| {
            let cells = rows.iter().flat_map(|row| columns.clone().map(move |at| (row, at)));
            cells.map(|(row, at)| self.number(row, at, allowed)).collect::<Result<Vec<_>>>()
        };
        let grids = self.samples.iter().map(|rows| numbers(rows, 0..first, false).map(Grid));
        data.times.grids = grids.collect::<Result<_>>()?;
        let values = self.samples.iter().map(|it| numbers(it, first..self.headings.len(), true));
        data.values =
            Values { shape: Shape { form, channels }, numbers: values.collect::<Result<_>>()? };
        Ok(())
    }

    /// For each sample, a number for each class, or one if there are no classes.
    pub fn predictions(&self, classes: &[Label]) -> Result<Vec<f64>> {
        let find = |is_it: &dyn Fn(&str) -> bool| self.headings.iter().position(|it| is_it(it));
        let of_class = |class: &Label| {
            find(&|it| {
                it.strip_prefix("p(")
                    .and_then(|it| it.strip_suffix(')'))
                    .is_some_and(|it| class.is(it))
            })
        };
        let columns: Vec<_> = classes.iter().map(of_class).collect();
        let (rows, mut outputs) = (self.samples.iter().flatten(), Vec::new());
        if columns.iter().any(Option::is_some) {
            for row in rows {
                for (column, class) in columns.iter().zip(classes) {
                    let lacking = || format!("{OUTPUT} has no column `p({})`", class.text);
                    outputs.push(self.number(row, column.with_context(lacking)?, false)?);
                }
            }
            return Ok(outputs);
        }
        let column = find(&|it| it == "prediction").with_context(|| {
            let or = classes
                .first()
                .map(|it| format!(", or one such as `p({})` for each class", it.text));
            format!("{OUTPUT} needs a column `prediction`{}", or.unwrap_or_default())
        })?;
        for row in rows {
            if classes.is_empty() {
                outputs.push(self.number(row, column, false)?);
                continue;
            }
            let text = &row[column + 1];
            let class = classes.iter().position(|class| class.is(text));
            let class = class
                .with_context(|| format!("{} predicts `{text}`, which is no class", place(row)))?;
            outputs.extend((0..classes.len()).map(|at| f64::from(at == class)));
        }
        Ok(outputs)
    }
}
