//! Reading new files as those that a model was trained on were read, though they lack labels.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::samples::{align, align_times};
use super::{As, Column, File, Header, Layout, Load, Loaded};
use crate::{Channel, Coded, Dataset, Form, Part, Shape, Targets};

/// The part of the samples that are to be predicted.
const NEW: &str = "new";

/// What the training files turned out to hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Precedent {
    shape: Shape,
    axis: Channel,
    target: String,
    /// The length of each series, if they were equal.
    steps: Option<usize>,
}

impl Precedent {
    pub fn of(data: &Dataset) -> Self {
        let lengths = data.times.grids.map(|grid| grid.0.len());
        Self {
            shape: data.values.shape.clone(),
            axis: data.times.axis.clone(),
            target: data.targets.name.clone(),
            steps: Some(lengths[0]).filter(|_| lengths.distinct().len() == 1),
        }
    }

    fn has_width_of(&self, data: &Dataset) -> bool {
        data.values.width() == self.shape.channels.len()
            && self.steps.is_some_and(|steps| data.values.steps(0) == steps.max(1))
    }
}

/// Whether a column's name is its title, and not one that it got for want of a title.
fn is_title(name: &str) -> bool {
    name != "step" && name.strip_prefix("column ").is_none_or(|it| it.parse::<usize>().is_err())
}

impl Load {
    /// The samples get the columns and units of the precedent, and no targets. A `join` whose path
    /// was left out is passed over.
    pub fn read_like(&self, like: &Precedent, files: &dyn Fn(&str) -> Vec<File>) -> Result<Loaded> {
        let load = self.by_name(like);
        let is_position = |column: &&Column| matches!(column, Column::Position(_));
        let has_positions = load.target.iter().chain(&load.group).any(|it| is_position(&it));
        let without_labels = || {
            let (values, group, ignore) = (Vec::new(), Vec::new(), Vec::new());
            Self { target: None, values, group, ignore, ..load.clone() }.read_with_notes(files)
        };
        let mut loaded = match load.target.as_ref() {
            Some(target) if target.is_none() => without_labels()?,
            // Without titles, only the width of a row shows whether it has labels.
            _ if has_positions && matches!(load.layout, None | Some(Layout::Rows)) => {
                let fits = |loaded: &Loaded| like.has_width_of(&loaded.data);
                let fitting = load.read_with_notes(files).ok().filter(fits);
                let loaded = fitting.map_or_else(without_labels, Ok)?;
                ensure!(
                    fits(&loaded),
                    "the rows are not of the length that the model was trained on, with or without \
                     their label. If that is meant, write `--set target=none` for rows without a \
                     label, or `--set 'target={}'` for rows with one",
                    like.target
                );
                loaded
            }
            _ => load.read_with_notes(files)?,
        };

        let data = &mut loaded.data;
        let channels = &mut data.values.shape.channels;
        for (channel, usual) in channels.iter_mut().zip(&like.shape.channels) {
            if !is_title(&channel.name) && !is_title(&usual.name) {
                channel.name.clone_from(&usual.name);
            }
        }
        align(&mut data.values.numbers.items, channels, &like.shape.channels)?;
        align_times(&mut data.times.grids, &data.times.axis, &like.axis)?;
        (data.values.shape, data.times.axis) = (like.shape.clone(), like.axis.clone());
        data.parts = Coded::repeat(Part::named(NEW), data.len());
        data.targets = Targets::none(data.len());
        Ok(loaded)
    }

    /// These settings, with the columns that were found by position or by guess now named.
    fn by_name(&self, like: &Precedent) -> Self {
        let mut load = Self { unlabelled: true, ..self.clone() };
        load.join.retain(|join| join.settings().path.iter().all(|path| !path.is_empty()));
        load.relabel.clear();
        if matches!(load.target, Some(Column::Position(_))) && is_title(&like.target) {
            load.target = Some(like.target.as_str().into());
        }
        let names = || like.shape.channels.iter().map(|channel| channel.name.as_str());
        match self.check().unwrap_or_default() {
            _ if like.shape.form == Form::Images => load.form = Some(As::Images),
            None | Some(Layout::Long | Layout::Files) if names().all(is_title) => {
                load.values = names().map(Column::from).collect();
                load.group.clear();
                load.ignore.clear();
                if self.layout.is_some_and(|layout| layout != Layout::Rows) {
                    let time = if is_title(&like.axis.name) { &like.axis.name } else { "none" };
                    load.time = Some(time.into());
                }
            }
            Some(Layout::Rows) if like.axis.name == "time" && self.time.is_none() => {
                load.place.header.get_or_insert(Header::Present(true));
            }
            _ => {}
        }
        load
    }
}
