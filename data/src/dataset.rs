//! A set of samples, as columns that can each be stored and loaded on their own.

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use labsweep_imaging::Picture;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Coded, Grid, Key, Label, Lineage, Part, Parts, Source, TRAIN, Targets, Times, Values};

/// Text about each sample by column name, such as its file or its sensor.
pub type Metadata = IndexMap<String, Coded<String>>;

/// Which samples belong together, and so must stay on one side of a split.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Grouping {
    /// The user has not said, so the data cannot be split yet.
    #[default]
    Unstated,
    /// The user claims that the original samples are independent.
    Independent,
    /// By this column of the metadata.
    By(String),
}

/// What holds for a dataset as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub grouping: Grouping,
    pub simulated: bool,
    /// Why no score on this data is honest, if a node was allowed to leak.
    pub leak: Option<String>,
    /// The samples that were dropped on the way here, for the table and plots of the data.
    pub removed: Vec<Removal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    pub id: String,
    pub target: Option<Label>,
    pub source: Source,
    pub reason: String,
}

/// Every column has one entry for each sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub about: About,
    /// No two are equal.
    pub ids: Vec<String>,
    pub values: Values,
    pub times: Times,
    pub targets: Targets,
    pub metadata: Metadata,
    pub parts: Parts,
    pub lineage: Lineage,
    /// Empty unless the samples are images.
    pub pictures: Vec<Picture>,
}

impl Dataset {
    /// Original samples, all in `train`, with no targets, metadata or groups yet. `source` says
    /// where they were read, to tell them from samples of the same id elsewhere.
    pub fn new(source: &str, ids: Vec<String>, values: Values, times: Times) -> Self {
        let count = ids.len();
        let extents: Vec<_> = times.grids.distinct().iter().map(Grid::extent).collect();
        let original = |(sample, id): (usize, &String)| {
            let origin = Key::of(&[source, id]);
            let (start, end) = extents[times.grids.code(sample)];
            Source { origin, group: origin, start, end, horizon: f64::NEG_INFINITY }
        };
        let items = ids.par_iter().with_min_len(1 << 14).enumerate().map(original).collect();
        let sources = crate::Ragged { ends: (1..=count).collect(), items };
        Self {
            about: About::default(),
            ids,
            values,
            times,
            targets: Targets::none(count),
            metadata: Metadata::new(),
            parts: Coded::repeat(Part::named(TRAIN), count),
            lineage: Lineage { sources, synthetic: vec![false; count] },
            pictures: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Groups original samples by a column of their metadata.
    pub fn group_by(&mut self, column: &str) -> Result<()> {
        let keys = self.column(column)?.map(|name| Key::of(&[name]));
        for (sample, key) in keys.iter().enumerate() {
            self.lineage.sources.get_mut(sample).iter_mut().for_each(|source| source.group = *key);
        }
        self.about.grouping = Grouping::By(column.to_owned());
        Ok(())
    }

    /// A column of the metadata, whatever the case of its name.
    pub fn column(&self, name: &str) -> Result<&Coded<String>> {
        let alike = || self.metadata.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        self.metadata.get(name).or_else(|| Some(alike()?.1)).ok_or_else(|| {
            let known: Vec<_> = self.metadata.keys().map(|known| format!("`{known}`")).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            anyhow!("the samples have no metadata column `{name}`; they have {known}")
        })
    }

    /// Puts a sample that is about to be dropped on record.
    pub fn note_removal(&mut self, sample: usize, reason: String) {
        let (target, source) =
            (self.targets.labels[sample].clone(), self.lineage.sources[sample][0]);
        self.about.removed.push(Removal { id: self.ids[sample].clone(), target, source, reason });
    }

    /// These samples in this order. One that is listed twice needs a new id.
    pub fn select(&self, samples: &[usize]) -> Self {
        self.derive(samples, self.values.numbers.select(samples))
    }

    /// Samples with new numbers, each otherwise a copy of its entry in `parents`.
    pub fn derive(&self, parents: &[usize], numbers: crate::Ragged<f64>) -> Self {
        let metadata = self.metadata.iter();
        Self {
            about: self.about.clone(),
            ids: parents.iter().map(|&sample| self.ids[sample].clone()).collect(),
            values: Values { shape: self.values.shape.clone(), numbers },
            times: Times { axis: self.times.axis.clone(), grids: self.times.grids.select(parents) },
            targets: self.targets.select(parents),
            metadata: metadata.map(|(name, texts)| (name.clone(), texts.select(parents))).collect(),
            parts: self.parts.select(parents),
            lineage: self.lineage.select(parents),
            pictures: parents
                .iter()
                .filter_map(|&sample| self.pictures.get(sample).cloned())
                .collect(),
        }
    }
}
