//! Whether held-out samples overlap those that something was fitted on.

use std::collections::{HashMap, HashSet};

use crate::{Form, Key, Lineage, Source, Values};

/// What some held-out samples were made from.
pub struct HeldOut {
    in_time: bool,
    /// A held-out sample of each group.
    groups: HashMap<Key, usize>,
    /// For each original, the earliest time held out and the sample that holds it.
    origins: HashMap<Key, (f64, usize)>,
}

/// How a sample overlaps a held-out one, which is given by its position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    Parent(usize),
    Group(usize),
    LaterTime(usize),
}

impl HeldOut {
    /// Samples held out `in_time` may share groups and recordings with what came before them.
    pub fn new(lineage: &Lineage, samples: &[usize], in_time: bool) -> Self {
        let mut held = Self { in_time, groups: HashMap::new(), origins: HashMap::new() };
        for &sample in samples {
            for source in &lineage.sources[sample] {
                held.groups.entry(source.group).or_insert(sample);
                let earliest = held.origins.entry(source.origin).or_insert((source.start, sample));
                if source.start < earliest.0 {
                    *earliest = (source.start, sample);
                }
            }
        }
        held
    }

    pub fn overlap(&self, sources: &[Source]) -> Option<Overlap> {
        sources.iter().find_map(|source| match self.origins.get(&source.origin) {
            Some(&(start, sample)) if self.in_time => {
                (source.last_seen() >= start).then_some(Overlap::LaterTime(sample))
            }
            Some(&(_, sample)) => Some(Overlap::Parent(sample)),
            None if self.in_time => None,
            None => self.groups.get(&source.group).copied().map(Overlap::Group),
        })
    }
}

impl Overlap {
    /// In words, for the sample `fitted` that overlaps.
    pub fn explain(self, fitted: &str, ids: &[String]) -> String {
        match self {
            Self::Parent(held) => format!("`{}` and `{fitted}` come from one original", ids[held]),
            Self::Group(held) => format!("`{}` and `{fitted}` are of one group", ids[held]),
            Self::LaterTime(held) => format!(
                "`{fitted}` was made from values as late as `{}`, as happens when a whole \
                 recording is normalised or smoothed",
                ids[held]
            ),
        }
    }
}

/// What tells identical series or images from others. Equal rows of a table are ordinary, and have none.
pub fn fingerprint(values: &Values, sample: usize) -> Option<[u8; 32]> {
    let bytes = bytemuck::cast_slice(&values.numbers[sample]);
    (values.shape.form != Form::Table).then(|| blake3::hash(bytes).into())
}

/// How many of the `held` series are identical to one of the `fitted`.
pub fn count_copies(values: &Values, fitted: &[usize], held: &[usize]) -> usize {
    let seen: HashSet<_> = fitted.iter().filter_map(|&it| fingerprint(values, it)).collect();
    held.iter().filter_map(|&it| fingerprint(values, it)).filter(|it| seen.contains(it)).count()
}
