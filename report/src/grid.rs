//! Gathers the repeats and folds of each point, and never averages over anything else.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use crate::metrics::Metric;
use crate::summary::Summary;
use crate::{AxisKind, Error, Result, Scores};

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
        let bare = |label: &String| label.parse::<f64>().is_ok() || label.parse::<bool>().is_ok();
        self.labels.iter().any(bare)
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

/// A position on each dimension; `None` where it is unused or averaged over.
pub(crate) type Key = Vec<Option<usize>>;

pub(crate) fn project(key: &Key, dimensions: &[usize]) -> Key {
    dimensions.iter().map(|&dimension| key[dimension]).collect()
}

pub(crate) struct Grid<'a> {
    pub scores: &'a Scores,
    /// The axes in their order, then `part`, then `metric`.
    pub dimensions: Vec<Dimension>,
    /// The dimensions that a selection narrowed to one value.
    fixed: Vec<(usize, usize)>,
    pub cells: BTreeMap<Key, Summary<'a>>,
}

/// The cells that share one value of each dimension that was given no place.
pub(crate) struct Facet<'g, 'a> {
    /// Those dimensions' titles and values.
    pub scope: Vec<(String, String)>,
    pub cells: Vec<(&'g Key, &'g Summary<'a>)>,
}

impl<'a> Grid<'a> {
    /// Repeats and folds are gathered into one cell, unless they are among `placed`.
    pub fn gather(
        scores: &'a Scores,
        selection: &Selection,
        placed: &[&String],
        labels: &Labels,
    ) -> Result<Grid<'a>> {
        let dimensions = dimensions(scores, selection, labels);
        let mut grid = Grid { scores, dimensions, fixed: Vec::new(), cells: BTreeMap::new() };
        let mut kept: Vec<_> = grid.dimensions.iter().map(|d| vec![true; d.values.len()]).collect();
        for (name, values) in selection {
            let dimension = grid.dimension(name)?;
            kept[dimension].fill(false);
            for value in values {
                let at = grid.dimensions[dimension].position(value)?;
                kept[dimension][at] = true;
                grid.fixed.extend((values.len() == 1).then_some((dimension, at)));
            }
        }
        let placed = grid.place(placed)?;
        let apart =
            |axis: usize| scores.axes[axis].kind == AxisKind::Swept || placed.contains(&axis);
        let is_kept =
            |key: &Key| key.iter().zip(&kept).all(|(at, kept)| at.is_none_or(|at| kept[at]));
        let parts = grid.dimensions[grid.part()].values.clone();
        for row in scores.rows.iter().filter(|row| is_kept(&row.at)) {
            let point = row.at.iter().enumerate().map(|(axis, at)| at.filter(|_| apart(axis)));
            let point: Key = point.collect();
            for (part, name) in parts.iter().enumerate() {
                if row.measured.as_ref().is_some_and(|measured| &measured.part != name) {
                    continue;
                }
                for metric in 0..scores.metrics.len() {
                    let key = [&point[..], &[Some(part), Some(metric)]].concat();
                    if is_kept(&key) {
                        let empty = || Summary::new(scores.metrics[metric], metric);
                        grid.cells.entry(key).or_insert_with(empty).rows.push(row);
                    }
                }
            }
        }
        if grid.cells.is_empty() {
            return Err(Error::new("no scores are left to show").hint("loosen `where`"));
        }
        Ok(grid)
    }

    pub fn part(&self) -> usize {
        self.dimensions.len() - 2
    }

    pub fn metric(&self) -> usize {
        self.dimensions.len() - 1
    }

    pub fn dimension(&self, name: &str) -> Result<usize> {
        self.dimensions.iter().position(|dimension| dimension.name == name).ok_or_else(|| {
            Error::new(format!("these scores have no axis `{name}`"))
                .choose_from(self.dimensions.iter().map(|dimension| &dimension.name))
        })
    }

    /// The dimensions with these names, each of which may be named once.
    pub fn place(&self, names: &[&String]) -> Result<Vec<usize>> {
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

    /// One facet for each combination of the dimensions not in `placed`.
    ///
    /// A point that does not use such a dimension joins every facet that it agrees with, since it
    /// is the thing to compare with in each.
    pub fn facets(&self, placed: &[usize]) -> Vec<Facet<'_, 'a>> {
        let rest: Vec<_> = (0..self.dimensions.len()).filter(|d| !placed.contains(d)).collect();
        let mut groups: BTreeMap<Key, Vec<_>> = BTreeMap::new();
        for cell in &self.cells {
            groups.entry(project(cell.0, &rest)).or_default().push(cell);
        }
        let shapes: BTreeSet<Vec<bool>> =
            groups.keys().map(|key| key.iter().map(Option::is_some).collect()).collect();
        let wider = |key: &Key| -> BTreeSet<Key> {
            let mask = |shape: &Vec<bool>| {
                key.iter().zip(shape).map(|(at, &on)| at.filter(|_| on)).collect()
            };
            shapes
                .iter()
                .map(mask)
                .filter(|other| other != key && groups.contains_key(other))
                .collect()
        };
        let joined: BTreeSet<Key> = groups.keys().flat_map(wider).collect();
        let facet = |(key, cells): (&Key, &Vec<_>)| {
            let mut cells = cells.clone();
            cells.extend(wider(key).iter().flat_map(|other| &groups[other]));
            let scope = rest.iter().zip(key).filter_map(|(&dimension, at)| {
                let fixed = self.fixed.iter().find(|fixed| fixed.0 == dimension);
                let at = at.or(fixed.map(|fixed| fixed.1))?;
                let dimension = &self.dimensions[dimension];
                Some((dimension.title.clone(), dimension.labels[at].clone()))
            });
            Facet { scope: scope.collect(), cells }
        };
        groups.iter().filter(|(key, _)| !joined.contains(*key)).map(facet).collect()
    }
}

fn dimensions(scores: &Scores, selection: &Selection, labels: &Labels) -> Vec<Dimension> {
    let dimension = |name: &str, kind, values: Vec<String>| Dimension {
        name: name.to_string(),
        kind,
        title: labels.title(name),
        labels: values.iter().map(|value| labels.value(name, value)).collect(),
        values,
    };
    let measured = scores.rows.iter().filter_map(|row| row.measured.as_ref());
    let mut parts: IndexSet<&str> = measured.map(|measured| measured.part.as_str()).collect();
    if parts.is_empty() {
        // Every point failed, so no row names a part, yet the table must still show the failures.
        match selection.get("part") {
            Some(asked) => parts.extend(asked.iter().map(String::as_str)),
            None => parts.extend([UNUSED]),
        }
    }
    let names = scores.metrics.iter().map(|metric| metric.name().to_string()).collect();
    let metric = Dimension {
        labels: scores.metrics.iter().map(|&metric| labels.metric(metric)).collect(),
        ..dimension("metric", AxisKind::Swept, names)
    };
    let part = dimension("part", AxisKind::Swept, parts.into_iter().map(String::from).collect());
    let axes = scores.axes.iter().map(|axis| dimension(&axis.name, axis.kind, axis.labels.clone()));
    axes.chain([part, metric]).collect()
}
