//! Two compact ways to hold one entry for each sample.

use std::hash::Hash;
use std::ops::{Index, Range};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// Entries that repeat, each kept once. They stand in order of first use, so equal columns have
/// equal bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coded<T> {
    distinct: Vec<T>,
    codes: Vec<u32>,
}

impl<T> Coded<T> {
    /// The same entry for `count` samples.
    pub fn repeat(entry: T, count: usize) -> Self {
        Self { distinct: if count == 0 { Vec::new() } else { vec![entry] }, codes: vec![0; count] }
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.codes.iter().map(|&code| &self.distinct[code as usize])
    }

    pub fn distinct(&self) -> &[T] {
        &self.distinct
    }

    /// The position of a sample's entry among the [`distinct`](Self::distinct) ones.
    pub fn code(&self, sample: usize) -> usize {
        self.codes[sample] as usize
    }

    /// Changes each distinct entry once. Entries that become equal are merged.
    pub fn map<U: Hash + Eq>(&self, mut change: impl FnMut(&T) -> U) -> Coded<U> {
        let mut distinct = IndexSet::new();
        let renumbered: Vec<_> =
            self.distinct.iter().map(|old| distinct.insert_full(change(old)).0 as u32).collect();
        let codes = self.codes.iter().map(|&code| renumbered[code as usize]).collect();
        Coded { distinct: distinct.into_iter().collect(), codes }
    }
}

impl<T: Clone> Coded<T> {
    pub fn select(&self, samples: &[usize]) -> Self {
        let Coded { distinct, codes } = samples.iter().map(|&at| self.code(at)).collect();
        Self { distinct: distinct.into_iter().map(|at| self.distinct[at].clone()).collect(), codes }
    }
}

impl<T: Hash + Eq> Coded<T> {
    /// The entries of several columns, one after the other.
    pub fn chain(columns: impl IntoIterator<Item = Self>) -> Self {
        let (mut distinct, mut codes) = (IndexSet::new(), Vec::new());
        for column in columns {
            let code = |entry| distinct.insert_full(entry).0 as u32;
            let renumbered: Vec<_> = column.distinct.into_iter().map(code).collect();
            codes.extend(column.codes.iter().map(|&code| renumbered[code as usize]));
        }
        Self { distinct: distinct.into_iter().collect(), codes }
    }
}

impl<T> Default for Coded<T> {
    fn default() -> Self {
        Self { distinct: Vec::new(), codes: Vec::new() }
    }
}

impl<T: Hash + Eq> FromIterator<T> for Coded<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        let mut distinct = IndexSet::new();
        let codes = entries.into_iter().map(|entry| distinct.insert_full(entry).0 as u32).collect();
        Self { distinct: distinct.into_iter().collect(), codes }
    }
}

impl<T> Index<usize> for Coded<T> {
    type Output = T;

    fn index(&self, sample: usize) -> &T {
        &self.distinct[self.code(sample)]
    }
}

/// Entries that are lists of any length, laid end to end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ragged<T> {
    /// Where each entry ends in `items`.
    pub ends: Vec<usize>,
    pub items: Vec<T>,
}

impl<T> Ragged<T> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn push(&mut self, entry: impl IntoIterator<Item = T>) {
        self.items.extend(entry);
        self.ends.push(self.items.len());
    }

    pub fn append(&mut self, later: Self) {
        self.ends.extend(later.ends.iter().map(|end| end + self.items.len()));
        self.items.extend(later.items);
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|sample| &self[sample])
    }

    pub fn get_mut(&mut self, sample: usize) -> &mut [T] {
        let range = self.range(sample);
        &mut self.items[range]
    }

    fn range(&self, sample: usize) -> Range<usize> {
        sample.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[sample]
    }
}

impl<T: Clone> Ragged<T> {
    pub fn select(&self, samples: &[usize]) -> Self {
        samples.iter().map(|&sample| self[sample].iter().cloned()).collect()
    }
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { ends: Vec::new(), items: Vec::new() }
    }
}

impl<T, E: IntoIterator<Item = T>> FromIterator<E> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = E>>(entries: I) -> Self {
        let mut ragged = Self::default();
        entries.into_iter().for_each(|entry| ragged.push(entry));
        ragged
    }
}

impl<T> Index<usize> for Ragged<T> {
    type Output = [T];

    fn index(&self, sample: usize) -> &[T] {
        &self.items[self.range(sample)]
    }
}
