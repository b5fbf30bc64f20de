//! The samples of one file, and how those of several files are brought into line.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

use super::cell::listed;
use super::heading::fold;
use super::unit::Conversion;
use crate::{Channel, Coded, Grid, Metadata, Ragged};

/// The metadata that holds the name of a sample's file.
pub const FILE: &str = "file";
/// The metadata that holds the title of a sample's column.
pub const TITLE: &str = "title";

#[derive(Debug, Default)]
pub struct Samples {
    /// Ids that the layout gives, which are distinct within the file.
    pub names: Option<Vec<String>>,
    pub channels: Vec<Channel>,
    pub numbers: Ragged<f64>,
    pub axis: Channel,
    pub grids: Coded<Grid>,
    pub metadata: Metadata,
    /// The metadata that `target`, each of `group` and each of `id` was found to mean.
    pub named: Vec<Option<String>>,
    pub notes: Vec<String>,
}

/// Puts the channels of `numbers` in the order and the units of `like`.
pub fn align(numbers: &mut [f64], channels: &[Channel], like: &[Channel]) -> Result<()> {
    if channels == like {
        return Ok(());
    }
    let exact: HashMap<_, _> = channels.iter().map(|it| &it.name).zip(0..).collect();
    let folded: HashMap<_, _> = channels.iter().map(|it| fold(&it.name)).zip(0..).collect();
    let find = |it: &Channel| exact.get(&it.name).or_else(|| folded.get(&fold(&it.name))).copied();
    let order: Option<Vec<usize>> = like.iter().map(find).collect();
    let Some(order) = order.filter(|_| channels.len() == like.len()) else {
        let only = |these: &[Channel], those: &[Channel]| {
            let those: std::collections::HashSet<_> =
                those.iter().map(|it| fold(&it.name)).collect();
            listed(these.iter().map(|it| &it.name).filter(|name| !those.contains(&fold(name))))
        };
        bail!(
            "the measured columns differ (extra: {}; lacking: {})",
            only(channels, like),
            only(like, channels)
        );
    };
    let conversions = order.iter().zip(like).map(|(&at, like)| conversion(&channels[at], like));
    let conversions = conversions.collect::<Result<Vec<_>>>()?;
    let mut old = vec![0.0; like.len()];
    for step in numbers.chunks_mut(like.len()) {
        old.copy_from_slice(step);
        for ((new, &at), by) in step.iter_mut().zip(&order).zip(&conversions) {
            *new = by.map_or(old[at], |by| by.apply(old[at]));
        }
    }
    Ok(())
}

/// Brings times to the unit of `like`.
pub fn align_times(grids: &mut Coded<Grid>, axis: &Channel, like: &Channel) -> Result<()> {
    if let Some(by) = conversion(axis, like)? {
        *grids = grids.map(|grid| Grid(grid.0.iter().map(|time| by.apply(*time)).collect()));
    }
    Ok(())
}

fn conversion(channel: &Channel, like: &Channel) -> Result<Option<Conversion>> {
    let units = channel.unit.as_ref().zip(like.unit.as_ref()).filter(|(from, to)| from != to);
    let between = |(from, to): (&String, &String)| {
        Conversion::between(from, to).with_context(|| {
            format!("`{}` is in {from}, which cannot be converted to {to}", channel.name)
        })
    };
    units.map(between).transpose()
}

/// The metadata of several sets of samples, each with its count. A column that one lacks is empty
/// there.
pub fn chain_metadata(sets: &[(&Metadata, usize)]) -> Metadata {
    let mut names = indexmap::IndexSet::<&String>::new();
    let mut folded = std::collections::HashSet::new();
    for (at, (metadata, _)) in sets.iter().enumerate() {
        names.extend(metadata.keys().filter(|name| folded.insert(fold(name)) || at == 0));
    }
    let column = |name: &String| {
        let piece = |(metadata, count): &(&Metadata, usize)| {
            let alike = || Some(metadata.iter().find(|(known, _)| fold(known) == fold(name))?.1);
            metadata
                .get(name)
                .or_else(alike)
                .cloned()
                .unwrap_or_else(|| Coded::repeat(String::new(), *count))
        };
        (name.clone(), Coded::chain(sets.iter().map(piece)))
    };
    names.into_iter().map(column).collect()
}

impl Samples {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Takes on the channels, units and names of the first file.
    pub fn align(&mut self, first: &Self) -> Result<()> {
        align(&mut self.numbers.items, &self.channels, &first.channels)?;
        align_times(&mut self.grids, &self.axis, &first.axis)?;
        if (self.axis.name == "step") != (first.axis.name == "step") {
            bail!("one has times and the other has none; state `time`");
        }
        for (own, usual) in self.named.iter().zip(&first.named).filter(|(own, usual)| own != usual)
        {
            let (Some(own), Some(usual)) = (own, usual) else {
                bail!(
                    "only one of them has the column `{}`",
                    own.iter().chain(usual).cloned().collect::<String>()
                );
            };
            if let Some(texts) = self.metadata.get(own).cloned() {
                self.metadata.insert(usual.clone(), texts);
            }
        }
        Ok(())
    }

    /// The samples of files that are aligned, one after the other.
    pub fn chain(mut files: Vec<Self>) -> Self {
        if files.len() == 1 {
            return files.remove(0);
        }
        let sets: Vec<_> = files.iter().map(|file| (&file.metadata, file.len())).collect();
        let metadata = chain_metadata(&sets);
        let grids = Coded::chain(files.iter_mut().map(|file| std::mem::take(&mut file.grids)));
        let mut files = files.into_iter();
        let mut all = Self { metadata, grids, ..files.next().unwrap_or_default() };
        for file in files {
            all.numbers.append(file.numbers);
            all.names.iter_mut().zip(file.names).for_each(|(names, more)| names.extend(more));
        }
        all
    }
}
