//! Whatever each run of a sweep gave, such as predictions, losses or signals.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::grid::{Facet, Grid};
use crate::summary::count_of;
use crate::{Axis, Labels, Result, Selection};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Swept<T> {
    /// The sweep's axes, and any that tell values of one point apart, such as `part`.
    pub axes: Vec<Axis>,
    pub runs: Vec<Run<T>>,
    /// The positions of the points that failed.
    pub failed: Vec<Vec<Option<usize>>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run<T> {
    /// For each axis the position of its label, or `None` if this run does not use the axis.
    pub at: Vec<Option<usize>>,
    pub value: T,
    pub leakage: bool,
    pub simulated: bool,
}

/// The repeats and folds of one point.
pub(crate) type Runs<'a, T> = Vec<&'a Run<T>>;

impl<T> Swept<T> {
    /// Adds an axis on which each run has the label that `label` gives it. The labels are put in
    /// the order of `order`, and any others after those as they come.
    pub fn add_axis(&mut self, name: &str, order: &[String], label: impl Fn(&T) -> Option<String>) {
        let mut labels: IndexMap<String, bool> = order.iter().map(|l| (l.clone(), false)).collect();
        let own: Vec<_> = self.runs.iter().map(|run| label(&run.value)).collect();
        labels.extend(own.iter().flatten().map(|label| (label.clone(), true)));
        labels.retain(|_, used| *used);
        for (run, label) in self.runs.iter_mut().zip(own) {
            run.at.push(label.and_then(|label| labels.get_index_of(&label)));
        }
        self.failed.iter_mut().for_each(|at| at.push(None));
        self.axes.push(Axis::swept(name, labels.keys()));
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Swept<U> {
        let runs = self.runs.into_iter().map(|Run { at, value, leakage, simulated }| Run {
            at,
            value: convert(value),
            leakage,
            simulated,
        });
        Swept { axes: self.axes, runs: runs.collect(), failed: self.failed }
    }

    /// Turns each run into any number of runs at the same position.
    pub fn flat_map<U, I: IntoIterator<Item = U>>(&self, split: impl Fn(&T) -> I) -> Swept<U> {
        let runs = self.runs.iter().flat_map(|run| {
            let Run { at, leakage, simulated, .. } = run;
            let values = split(&run.value).into_iter();
            values.map(|value| Run {
                at: at.clone(),
                value,
                leakage: *leakage,
                simulated: *simulated,
            })
        });
        Swept { axes: self.axes.clone(), runs: runs.collect(), failed: self.failed.clone() }
    }

    pub(crate) fn grid(
        &self,
        selection: &Selection,
        placed: &[&String],
        labels: &Labels,
    ) -> Result<Grid<Runs<'_, T>>> {
        let entries = self.runs.iter().map(|run| (run.at.clone(), run));
        Grid::gather(&self.axes, entries, selection, placed, labels)
    }

    /// Says how many runs that belong in the facet failed, if any did.
    pub(crate) fn describe_failures<C>(&self, grid: &Grid<C>, facet: &Facet<C>) -> Option<String> {
        let belongs = |key: &&Vec<Option<usize>>| {
            grid.keeps(key) && facet.at.iter().all(|&(d, at)| key[d].is_none_or(|own| own == at))
        };
        let count = Some(self.failed.iter().filter(belongs).count()).filter(|&count| count > 0);
        Some(format!("Left out: {}.", count_of(count.into_iter(), "failed run")?))
    }
}

impl<T> Grid<Runs<'_, T>> {
    /// As "3 repeats and 5 folds"; `None` if each cell is of a single run.
    pub fn describe(&self, facet: &Facet<Runs<T>>) -> Option<String> {
        let positions = facet.cells.iter().map(|cell| cell.1.iter().map(|run| &run.at).collect());
        self.describe_runs(&positions.collect::<Vec<_>>())
    }
}

/// Several lists that each follow one order, as one list in that order.
pub fn merge_orders<'a>(lists: impl IntoIterator<Item = &'a [String]>) -> Vec<String> {
    let mut merged: Vec<String> = Vec::new();
    for list in lists {
        if merged == list {
            continue;
        }
        let mut before = merged.len();
        for name in list.iter().rev() {
            match merged.iter().position(|known| known == name) {
                Some(at) => before = at,
                None => merged.insert(before, name.clone()),
            }
        }
    }
    merged
}
