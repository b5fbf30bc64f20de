//! Makes one dataset of all files: ids, parts, labels, groups and units.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::cell::{is_blank, listed};
use super::heading::fold;
use super::join::{self, Ids};
use super::pattern::Pattern;
use super::samples::{self, FILE, Samples, TITLE};
use super::sheet::Sheet;
use super::{Column, File, Layout, Load, Loaded, Missing, column, images, layout, stem};
use crate::{
    Channel, Coded, Dataset, Form, Grid, Grouping, Key, Metadata, Part, Ragged, Shape, TRAIN,
    Targets, Times, Values,
};

pub fn assemble(load: &Load, files: &dyn Fn(&str) -> Vec<File>) -> Result<Loaded> {
    let layout = load.check()?;
    let matched = |role: &str, patterns: &[String]| match files(role) {
        found if found.is_empty() => bail!("no file fits {}", listed(patterns)),
        found => Ok(found),
    };
    let roles = load.patterns();
    let (sources, joins) = roles.split_at(roles.len() - load.join.len());
    let mut inputs = Vec::new();
    for (role, patterns) in sources {
        let part = role.strip_prefix("path.").unwrap_or(TRAIN);
        inputs.extend(matched(role, patterns)?.into_iter().map(|file| (part, file)));
    }
    if !all_distinct(inputs.iter().map(|(_, file)| &file.name)) {
        inputs.iter_mut().for_each(|(part, file)| file.name = format!("{part}/{}", file.name));
    }
    let (mut samples, owners, pictures) = if load.reads_images() {
        let (samples, pictures) = images::read(load, &inputs)?;
        (samples, (0..inputs.len()).collect(), pictures)
    } else {
        let (samples, owners) = read_all(load, layout, &inputs)?;
        (samples, owners, Vec::new())
    };
    let (form, layout) = match layout {
        _ if load.reads_images() => (Form::Images, Some(Layout::Files)),
        None => (Form::Table, None),
        layout => (Form::Series, layout),
    };
    let mut notes = std::mem::take(&mut samples.notes);
    let names = owners.map(|&at| inputs[at].1.name.clone());
    describe(load, &mut samples, &names)?;
    let (ids, kind) = ids(load, layout, &mut samples, &names)?;
    let mut dropped = Vec::new();
    for (stated, (role, patterns)) in load.join.iter().zip(joins) {
        let files = matched(role, patterns)?;
        let lost = join::join(&stated.settings(), &files, (&ids, kind), &mut samples.metadata)?;
        if !lost.is_empty() {
            let shown = listed(lost.iter().map(|&at| &ids[at]));
            notes.push(format!(
                "dropped {} samples without a row in {}: {shown}",
                lost.len(),
                files[0].name
            ));
        }
        dropped.extend(lost);
    }
    convert(load, &mut samples)?;

    let Samples { channels, numbers, axis, grids, metadata, named, .. } = samples;
    // Files of one name in different folders are told apart by what they hold.
    let start = format!("{:?}", &numbers.items[..numbers.items.len().min(256)]);
    let source = format!("{:?}", Key::of(&[&inputs[0].1.name, &start]));
    let values = Values { shape: Shape { form, channels }, numbers };
    let mut data = Dataset::new(&source, ids, values, Times { axis, grids });
    (data.metadata, data.pictures) = (metadata, pictures);
    data.parts = owners.map(|&at| Part::named(inputs[at].0));
    data.about.simulated = load.simulated;
    for &sample in dropped.iter().filter(|_| load.unlabelled) {
        data.note_removal(sample, "it has no row in the `join`".to_owned());
    }
    data = without(data, &dropped);
    let group = if load.unlabelled { None } else { group(load, kind, &named[1..], &mut data)? };
    if let Some(target) = load.target.as_ref().filter(|_| !load.unlabelled) {
        let name = meant(&data.metadata, target, &named[0], "target")?;
        label(load, &name, &mut data, &mut notes)?;
        if group.as_ref() != Some(&name) && name != FILE {
            data.metadata.shift_remove(&name);
        }
    }
    if load.missing == Missing::Drop {
        data = drop_missing(load, data, &mut notes)?;
    }
    Ok(Loaded { data, notes })
}

fn all_distinct<T: std::hash::Hash + Eq>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.all(|item| seen.insert(item))
}

/// The samples of all files, and the position of each sample's file.
fn read_all(
    load: &Load,
    layout: Option<Layout>,
    inputs: &[(&str, File)],
) -> Result<(Samples, Coded<usize>)> {
    let shown = |at: usize| inputs[at].1.path.display().to_string();
    let read = |at: usize| {
        if images::is_image(&inputs[at].1.name) {
            bail!("{} is an image; write `as: images`, or narrow `path`", shown(at));
        }
        let sheet =
            Sheet::open(&inputs[at].1.path, inputs[at].1.length, &load.place, &load.na, false);
        sheet.and_then(|sheet| layout::samples(sheet, load, layout)).with_context(|| shown(at))
    };
    if inputs.is_empty() {
        bail!("`path` names no file");
    }
    let first = read(0)?;
    let aligned = |at: usize| {
        let mut samples = read(at)?;
        let unlike = || format!("{} does not go with {}", shown(at), shown(0));
        samples.align(&first).with_context(unlike).map(|()| samples)
    };
    // All are collected, so that the error is the first file's however the work was shared.
    let others: Vec<_> = (1..inputs.len()).into_par_iter().map(aligned).collect();
    let mut files = [Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?;
    let noted = files
        .iter()
        .zip(inputs)
        .flat_map(|(it, (_, file))| it.notes.iter().map(move |note| (note, &file.name)));
    let mut seen = HashSet::new();
    let notes = noted
        .filter(|(note, _)| seen.insert(*note))
        .take(10)
        .map(|(note, name)| format!("{name}: {note}"));
    files[0].notes = notes.collect();
    let owners = Coded::chain(files.iter().enumerate().map(|(at, it)| Coded::repeat(at, it.len())));
    Ok((Samples::chain(files), owners))
}

/// Adds the file's name and the fields of the patterns to the metadata.
fn describe(load: &Load, samples: &mut Samples, names: &Coded<String>) -> Result<()> {
    let mut fields = Metadata::new();
    // Names need not fit where there are no labels to put in them.
    let fitted =
        |found: Result<_>| if load.unlabelled { Ok(found.unwrap_or_default()) } else { found };
    if let Some(pattern) = &load.file_pattern {
        fields.extend(fitted(Pattern::for_paths(pattern)?.metadata(names, stem, "file_pattern"))?);
    }
    if let Some((pattern, titles)) = load.title_pattern.as_ref().zip(samples.metadata.get(TITLE)) {
        fields.extend(fitted(Pattern::new(pattern)?.metadata(titles, |it| it, "title_pattern"))?);
    }
    if let Some(name) =
        fields.keys().find(|name| *name == FILE || column(&samples.metadata, name).is_some())
    {
        bail!("the samples have a column `{name}` already; give the pattern's field another name");
    }
    if load.layout == Some(Layout::Files) || column(&samples.metadata, FILE).is_none() {
        samples.metadata.insert(FILE.to_owned(), names.clone());
    }
    samples.metadata.extend(fields);
    Ok(())
}

/// The metadata that a key of the settings means; `found` is its column in the file itself.
fn meant(
    metadata: &Metadata,
    stated: &Column,
    found: &Option<String>,
    key: &str,
) -> Result<String> {
    let name = found.clone().unwrap_or_else(|| stated.to_string());
    let unknown = || {
        let known = listed(metadata.keys());
        format!(
            "`{key}` names `{stated}`, but there is no such column; besides their values, the samples have {known}"
        )
    };
    Ok(column(metadata, &name).with_context(unknown)?.0.clone())
}

/// The entries of several columns as one.
fn combined(metadata: &Metadata, names: &[String], count: usize) -> Vec<String> {
    let entry =
        |at: usize| names.iter().map(|name| metadata[name][at].as_str()).collect::<Vec<_>>();
    (0..count).map(|at| entry(at).join("/")).collect()
}

fn ids(
    load: &Load,
    layout: Option<Layout>,
    samples: &mut Samples,
    files: &Coded<String>,
) -> Result<(Vec<String>, Ids)> {
    let found = &samples.named[1 + load.group.len()..];
    let columns =
        load.id.iter().zip(found).map(|(it, found)| meant(&samples.metadata, it, found, "id"));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let mut short = files.map(|name| stem(name).to_owned());
    if short.distinct().len() < files.distinct().len() {
        short = files.clone();
    }
    let kind = if layout == Some(Layout::Files) { Ids::Files } else { Ids::Named };
    let mut ids = match samples.names.take() {
        _ if !columns.is_empty() => combined(&samples.metadata, &columns, samples.len()),
        Some(names) => names,
        None if kind == Ids::Files => short.iter().cloned().collect(),
        None => {
            return Ok(((1..=samples.len()).map(|row| row.to_string()).collect(), Ids::Counted));
        }
    };
    if all_distinct(ids.iter()) {
        return Ok((ids, kind));
    }
    let mut seen = HashSet::new();
    if let Some((id, file)) = ids.iter().zip(files.iter()).find(|pair| !seen.insert(*pair)) {
        bail!(
            "{file}: two samples have the id `{id}`; add a column that tells them apart to `id` \
             or, if they are repeats of one specimen, make it the `group` instead"
        );
    }
    ids.iter_mut().zip(short.iter()).for_each(|(id, file)| *id = format!("{file}/{id}"));
    Ok((ids, kind))
}

/// Brings channels and times to the `units` that were asked for.
fn convert(load: &Load, samples: &mut Samples) -> Result<()> {
    let (mut channels, mut axis) = (samples.channels.clone(), samples.axis.clone());
    for (name, unit) in &load.units {
        let is = |it: &Channel| fold(&it.name) == fold(name);
        let channel = channels.iter_mut().find(|it| is(it));
        match channel.or((is(&axis) || name == "time").then_some(&mut axis)) {
            Some(channel) => channel.unit = Some(unit.clone()),
            None if load.target.as_ref().is_some_and(|it| fold(&it.to_string()) == fold(name)) => {}
            None => bail!(
                "`units` names `{name}`, but the values are {}",
                listed(samples.channels.iter().map(|it| &it.name))
            ),
        }
    }
    samples::align(&mut samples.numbers.items, &samples.channels, &channels)?;
    samples::align_times(&mut samples.grids, &samples.axis, &axis)?;
    (samples.channels, samples.axis) = (channels, axis);
    Ok(())
}

/// Gives the name of the metadata that groups the samples.
fn group(
    load: &Load,
    kind: Ids,
    found: &[Option<String>],
    data: &mut Dataset,
) -> Result<Option<String>> {
    let names = match &load.group[..] {
        [] if kind == Ids::Files => vec![FILE.to_owned()],
        [] => return Ok(None),
        [only] if only.is_none() => {
            data.about.grouping = Grouping::Independent;
            return Ok(None);
        }
        stated => {
            let name = |(it, found)| meant(&data.metadata, it, found, "group");
            stated.iter().zip(found).map(name).collect::<Result<_>>()?
        }
    };
    for name in &names {
        let texts = &data.metadata[name];
        if let Some(sample) = texts.iter().position(String::is_empty) {
            bail!("sample `{}` has no `{name}`, which is its group; fill it in", data.ids[sample]);
        }
        // Two spellings of one sensor would put it on both sides of a split.
        let mut seen = std::collections::HashMap::new();
        let mut others =
            texts.distinct().iter().filter_map(|it| Some((seen.insert(fold(it), it)?, it)));
        if let Some((a, b)) = others.next().filter(|_| name != FILE) {
            bail!(
                "`{name}` has the groups `{a}` and `{b}`; spell them alike, or differently by more than case and spacing"
            );
        }
    }
    let name = names.join("/");
    if names.len() > 1 {
        let texts = combined(&data.metadata, &names, data.len());
        data.metadata.insert(name.clone(), texts.into_iter().collect());
    }
    data.group_by(&name)?;
    Ok(Some(name))
}

fn label(load: &Load, name: &str, data: &mut Dataset, notes: &mut Vec<String>) -> Result<()> {
    let texts = data.metadata[name]
        .map(|it| if is_blank(it, &load.na) { String::new() } else { it.clone() });
    let mut targets = Targets::from_texts(name, &texts);
    if !load.relabel.is_empty() {
        let classes = targets.classes();
        let unused = load.relabel.keys().filter(|old| !classes.iter().any(|label| label.is(old)));
        if unused.clone().count() > 0 {
            let known = listed(classes.iter().map(|label| &label.text));
            notes.push(format!("`relabel` names {}, but the labels are {known}", listed(unused)));
        }
        let texts = targets.labels.map(|label| {
            let new = |label: &crate::Label| {
                load.relabel
                    .iter()
                    .find(|(old, _)| label.is(old))
                    .map_or(&label.text, |it| it.1)
                    .clone()
            };
            label.as_ref().map(new).unwrap_or_default()
        });
        targets = Targets::from_texts(name, &texts);
    }
    let stated = load.units.iter().find(|(column, _)| fold(column) == fold(name));
    targets.unit = targets.unit.or(stated.map(|(_, unit)| unit.clone()));
    let unlabelled = targets.labels.iter().position(Option::is_none);
    if let Some(sample) = unlabelled.filter(|_| load.missing == Missing::Error) {
        bail!(
            "sample `{}` has no `{name}`; fill it in, or write `missing: drop` or `missing: keep`",
            data.ids[sample]
        );
    }
    let mut seen = std::collections::HashMap::new();
    for label in targets.classes().into_iter().filter(|label| label.quantity.is_none()) {
        if let Some(other) = seen.insert(fold(&label.text), &label.text) {
            notes.push(format!(
                "`{other}` and `{}` are two classes; merge them with `relabel` if they are one",
                label.text
            ));
        }
    }
    data.targets = targets;
    Ok(())
}

fn without(data: Dataset, dropped: &[usize]) -> Dataset {
    if dropped.is_empty() {
        return data;
    }
    let dropped: HashSet<_> = dropped.iter().collect();
    data.select(&(0..data.len()).filter(|sample| !dropped.contains(sample)).collect::<Vec<_>>())
}

fn drop_missing(load: &Load, mut data: Dataset, notes: &mut Vec<String>) -> Result<Dataset> {
    let gap = |numbers: &[f64]| numbers.iter().any(|number| number.is_nan());
    let series = data.values.shape.form == Form::Series;
    if series
        && (gap(&data.values.numbers.items)
            || data.times.grids.distinct().iter().any(|it| gap(&it.0)))
    {
        let (mut numbers, mut grids) = (Ragged::default(), Vec::new());
        for (old, grid) in data.values.numbers.iter().zip(data.times.grids.iter()) {
            let steps = old.chunks(data.values.width()).zip(&grid.0);
            let whole = steps.filter(|(step, time)| !gap(step) && !time.is_nan());
            numbers.push(whole.clone().flat_map(|(step, _)| step).copied());
            grids.push(Grid(whole.map(|(_, time)| *time).collect()));
        }
        let steps = (data.values.numbers.items.len() - numbers.items.len()) / data.values.width();
        notes.push(format!("dropped {steps} steps with missing values"));
        (data.values.numbers, data.times.grids) = (numbers, grids.into_iter().collect());
    }
    let spoilt = |&at: &usize| {
        let numbers = &data.values.numbers[at];
        numbers.is_empty()
            || gap(numbers)
            || load.target.is_some() && !load.unlabelled && data.targets.labels[at].is_none()
    };
    let dropped: Vec<_> = (0..data.len()).filter(spoilt).collect();
    if dropped.len() == data.len() {
        bail!(
            "every sample has a missing value, so `missing: drop` leaves none; `ignore` the columns with gaps, or write `missing: keep`"
        );
    }
    if !dropped.is_empty() {
        let shown = listed(dropped.iter().map(|&at| &data.ids[at]));
        notes.push(format!("dropped {} samples with missing values: {shown}", dropped.len()));
    }
    if load.unlabelled {
        dropped
            .iter()
            .for_each(|&sample| data.note_removal(sample, "a value is missing".to_owned()));
    }
    Ok(without(data, &dropped))
}
