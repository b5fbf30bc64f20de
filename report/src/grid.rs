//! Gathers the repeats and folds of each point, and never averages over anything else.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::metrics::Metric;
use crate::{Axis, AxisKind, Error, Result};

/// The values to keep of some axes, of `part` or of `metric`.
pub type Selection = IndexMap<String, Vec<String>>;

/// Text to show in place of a name. A key is an axis, metric or part, or `axis=value`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels(pub IndexMap<String, String>);

impl Labels {
    pub fn title(&self, name: &str) -> String {
        self.0.get(name).map_or(name, String::as_str).to_string()
    }

    pub fn value(&self, axis: &str, value: &str) -> String {
        self.0.get(&format!("{axis}={value}")).cloned().unwrap_or_else(|| self.title(value))
    }

    pub fn metric(&self, metric: Metric) -> String {
        self.0.get(metric.name()).map_or(metric.title(), String::as_str).to_string()
    }
}

/// Stands for the value of an axis that a point does not use.
pub(crate) const UNUSED: &str = "–";

/// An axis, `part` or `metric`.
pub(crate) struct Dimension {
    pub name: String,
    pub kind: AxisKind,
    pub title: String,
    /// The values as the experiment names them.
    pub values: Vec<String>,
    /// The values as they are shown.
    pub labels: Vec<String>,
}

impl Dimension {
    pub fn label(&self, at: Option<usize>) -> &str {
        at.map_or(UNUSED, |at| &self.labels[at])
    }

    /// Whether its labels mean nothing without its title, as `50` or `true`.
    pub fn needs_title(&self) -> bool {
        self.labels.iter().any(|label| is_bare(label))
    }

    /// A label that can stand alone, as `hidden 50`.
    pub fn phrase(&self, at: usize) -> String {
        let label = &self.labels[at];
        if is_bare(label) { format!("{} {label}", self.title) } else { label.clone() }
    }

    pub fn position(&self, value: &str) -> Result<usize> {
        let number = value.parse::<f64>().ok();
        let by_text = self.values.iter().position(|known| known == value);
        let by_number = || self.values.iter().position(|known| known.parse().ok() == number);
        by_text.or_else(|| number.and_then(|_| by_number())).ok_or_else(|| {
            Error::new(format!("`{}` has no value `{value}` here", self.name))
                .choose_from(&self.values)
        })
    }
}

fn is_bare(label: &str) -> bool {
    label.parse::<f64>().is_ok() || label.parse::<bool>().is_ok()
}

/// A position on each dimension; `None` where it is unused or averaged over.
pub(crate) type Key = Vec<Option<usize>>;

pub(crate) fn project(key: &Key, dimensions: &[usize]) -> Key {
    dimensions.iter().map(|&dimension| key[dimension]).collect()
}

pub(crate) struct Grid<C> {
    pub dimensions: Vec<Dimension>,
    /// For each dimension, which of its values the selection keeps.
    kept: Vec<Vec<bool>>,
    pub cells: BTreeMap<Key, C>,
}

/// The cells that share one value of each of some dimensions.
pub(crate) struct Facet<'g, C> {
    /// Those dimensions and their values.
    pub at: Vec<(usize, usize)>,
    pub cells: Vec<(&'g Key, &'g C)>,
}

impl<T> Grid<Vec<T>> {
    /// Repeats and folds are gathered into one cell, unless they are among `placed`.
    pub fn gather(
        axes: &[Axis],
        entries: impl Iterator<Item = (Key, T)>,
        selection: &Selection,
        placed: &[&String],
        labels: &Labels,
    ) -> Result<Self> {
        let dimension = |axis: &Axis| Dimension {
            name: axis.name.clone(),
            kind: axis.kind,
            title: labels.title(&axis.name),
            values: axis.labels.clone(),
            labels: axis.labels.iter().map(|value| labels.value(&axis.name, value)).collect(),
        };
        let mut grid = Grid {
            dimensions: axes.iter().map(dimension).collect(),
            kept: axes.iter().map(|axis| vec![true; axis.labels.len()]).collect(),
            cells: BTreeMap::<Key, Vec<T>>::new(),
        };
        for (name, values) in selection {
            let dimension = grid.dimension(name)?;
            grid.kept[dimension].fill(false);
            for value in values {
                grid.kept[dimension][grid.dimensions[dimension].position(value)?] = true;
            }
        }
        let placed = grid.place(placed)?;
        let gathered =
            |&axis: &usize| axes[axis].kind != AxisKind::Swept && !placed.contains(&axis);
        let gathered: Vec<_> = (0..axes.len()).filter(gathered).collect();
        for (mut key, entry) in entries {
            if grid.keeps(&key) {
                gathered.iter().for_each(|&axis| key[axis] = None);
                grid.cells.entry(key).or_default().push(entry);
            }
        }
        if grid.cells.is_empty() {
            let nothing = Error::new("there is nothing to show");
            return Err(if selection.is_empty() {
                nothing
            } else {
                nothing.hint("loosen `where`")
            });
        }
        Ok(grid)
    }
}

impl<C> Grid<C> {
    pub fn keeps(&self, key: &Key) -> bool {
        key.iter().zip(&self.kept).all(|(at, kept)| at.is_none_or(|at| kept[at]))
    }

    pub fn map<D>(self, convert: impl Fn(&Key, C) -> D) -> Grid<D> {
        let cells = self.cells.into_iter().map(|(key, cell)| {
            let cell = convert(&key, cell);
            (key, cell)
        });
        Grid { dimensions: self.dimensions, kept: self.kept, cells: cells.collect() }
    }

    pub fn dimension(&self, name: &str) -> Result<usize> {
        self.dimensions.iter().position(|dimension| dimension.name == name).ok_or_else(|| {
            Error::new(format!("there is no axis `{name}` here"))
                .choose_from(self.dimensions.iter().map(|dimension| &dimension.name))
        })
    }

    /// The dimensions with these names, each of which may be named once.
    pub fn place(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
            let twice = Error::new(format!("`{}` is placed twice", names[at]));
            return Err(twice.hint("name each axis once"));
        }
        names.iter().map(|name| self.dimension(name)).collect()
    }

    /// Whether the cells differ on a dimension.
    pub fn varies(&self, dimension: usize) -> bool {
        let mut values = self.cells.keys().map(|key| key[dimension]);
        let first = values.next();
        values.any(|value| Some(value) != first)
    }

    /// The dimensions that the cells differ on, apart from `placed`.
    pub fn unplaced(&self, placed: &[usize]) -> Vec<usize> {
        (0..self.dimensions.len()).filter(|d| !placed.contains(d) && self.varies(*d)).collect()
    }

    /// One facet for each combination of the dimensions not in `placed`.
    pub fn facets(&self, placed: &[usize]) -> Vec<Facet<'_, C>> {
        let rest: Vec<_> = (0..self.dimensions.len()).filter(|d| !placed.contains(d)).collect();
        Facet { at: Vec::new(), cells: self.cells.iter().collect() }.divide(&rest)
    }

    /// The titles and values of what is the same throughout a facet, a chosen repeat or fold too.
    pub fn scope(&self, facet: &Facet<C>) -> Vec<(String, String)> {
        let entry = |(index, dimension): (usize, &Dimension)| {
            let kept = &self.kept[index];
            let is_chosen = dimension.kind != AxisKind::Swept
                && facet.cells[0].0[index].is_none()
                && kept.len() > 1
                && kept.iter().filter(|&&kept| kept).count() == 1;
            let chosen = kept.iter().position(|&kept| kept && is_chosen);
            let at = facet.at.iter().find(|at| at.0 == index).map(|at| at.1).or(chosen)?;
            Some((dimension.title.clone(), dimension.labels[at].clone()))
        };
        self.dimensions.iter().enumerate().filter_map(entry).collect()
    }

    /// Some dimensions' values as a name, such as "Adam, hidden 50".
    pub fn phrase(&self, key: &Key, dimensions: &[usize]) -> String {
        let words = dimensions.iter().filter_map(|&d| Some(self.dimensions[d].phrase(key[d]?)));
        words.collect::<Vec<_>>().join(", ")
    }

    /// The most repeats and folds in any cell, as "3 repeats and 5 folds"; `None` for single runs.
    /// Each cell is given as the positions of its runs.
    pub fn describe_runs(&self, cells: &[Vec<&Key>]) -> Option<String> {
        let varied = self.dimensions.iter().enumerate().filter_map(|(at, axis)| {
            let distinct = |runs: &Vec<&Key>| {
                runs.iter().filter_map(|run| run[at]).collect::<BTreeSet<_>>().len()
            };
            let count = || cells.iter().map(distinct).max().filter(|&count| count > 1);
            match axis.kind {
                AxisKind::Swept => None,
                AxisKind::Repeat => Some(format!("{} repeats", count()?)),
                AxisKind::Fold if axis.name == "fold" => Some(format!("{} folds", count()?)),
                AxisKind::Fold => Some(format!("{} folds ({})", count()?, axis.name)),
            }
        });
        Some(varied.collect::<Vec<_>>().join(" and ")).filter(|varied| !varied.is_empty())
    }
}

impl<'g, C> Facet<'g, C> {
    /// The distinct positions of its cells on some dimensions, in order.
    pub fn keys(&self, dimensions: &[usize]) -> Vec<Key> {
        let keys = self.cells.iter().map(|cell| project(cell.0, dimensions));
        keys.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Its cells by their position on some dimensions.
    pub fn groups(&self, by: &[usize]) -> BTreeMap<Key, Vec<(&'g Key, &'g C)>> {
        let mut groups: BTreeMap<Key, Vec<_>> = BTreeMap::new();
        for &cell in &self.cells {
            groups.entry(project(cell.0, by)).or_default().push(cell);
        }
        groups
    }

    /// As [`Facet::groups`], except that a point which does not use one of the dimensions joins
    /// every group that it agrees with, since it is the thing to compare with in each.
    pub fn divide(&self, by: &[usize]) -> Vec<Facet<'g, C>> {
        let groups = self.groups(by);
        let shapes: BTreeSet<Vec<bool>> =
            groups.keys().map(|key| key.iter().map(Option::is_some).collect()).collect();
        let wider = |key: &Key| -> BTreeSet<Key> {
            let mask = |shape: &Vec<bool>| {
                key.iter().zip(shape).map(|(at, &on)| at.filter(|_| on)).collect()
            };
            let masked = shapes.iter().map(mask);
            masked.filter(|other| other != key && groups.contains_key(other)).collect()
        };
        let joined: BTreeSet<Key> = groups.keys().flat_map(wider).collect();
        let facet = |(key, cells): (&Key, &Vec<_>)| {
            let mut cells = cells.clone();
            cells.extend(wider(key).iter().flat_map(|other| &groups[other]));
            let at = by.iter().zip(key).filter_map(|(&dimension, &at)| Some((dimension, at?)));
            Facet { at: at.collect(), cells }
        };
        groups.iter().filter(|(key, _)| !joined.contains(*key)).map(facet).collect()
    }
}
