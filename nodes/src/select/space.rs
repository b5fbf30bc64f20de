//! The axes that are chosen over, between the labels of a sweep and the places of a search.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use labsweep_engine::{Bindings, Context};
use labsweep_schema::Interval;
use labsweep_search::Dimension;

/// A label for each axis of the space, or `None` where a point does not use it.
pub type Values = Vec<Option<Arc<str>>>;

enum Range {
    Interval(Interval),
    /// Numbers are in rising order.
    Listed(Vec<Arc<str>>),
}

/// Its axes are in the order of their names, so that the order in the file does not matter.
pub struct Space {
    pub names: Vec<Arc<str>>,
    pub dimensions: Vec<Dimension>,
    ranges: Vec<Range>,
}

fn number(label: &str) -> f64 {
    label.parse().unwrap_or(f64::NAN)
}

impl Space {
    pub fn of(task: &Context, over: &[String]) -> Self {
        let mut axes = task.axes().to_vec();
        axes.retain(|(name, _)| over.iter().any(|it| **it == **name));
        axes.sort();
        let mut space = Self { names: Vec::new(), dimensions: Vec::new(), ranges: Vec::new() };
        for (name, mut labels) in axes {
            let (dimension, range) = match task.interval(&name) {
                Some(interval) => (Dimension::Continuous, Range::Interval(interval)),
                None if labels.iter().all(|label| number(label).is_finite()) => {
                    labels.sort_by(|a, b| number(a).total_cmp(&number(b)));
                    (Dimension::Ordered(labels.len()), Range::Listed(labels))
                }
                None => (Dimension::Unordered(labels.len()), Range::Listed(labels)),
            };
            space.names.push(name);
            space.dimensions.push(dimension);
            space.ranges.push(range);
        }
        space
    }

    pub fn values(&self, point: &Bindings) -> Values {
        let label = |name| point.iter().find(|(bound, _)| bound == name).map(|it| it.1.clone());
        self.names.iter().map(label).collect()
    }

    pub fn bindings(&self, values: &Values) -> Bindings {
        self.names
            .iter()
            .zip(values)
            .filter_map(|(name, it)| Some((name.clone(), it.clone()?)))
            .collect()
    }

    pub fn values_at(&self, place: &[f64]) -> Values {
        let label = |at: usize| match &self.ranges[at] {
            Range::Interval(interval) => interval.label(place[at]).into(),
            Range::Listed(labels) => labels[self.dimensions[at].index(place[at])].clone(),
        };
        (0..place.len()).map(label).map(Some).collect()
    }

    pub fn place_of(&self, values: &Values) -> Vec<Option<f64>> {
        let place = |at: usize| match (&self.ranges[at], values[at].as_ref()?) {
            (Range::Interval(interval), label) => Some(interval.share(number(label))),
            (Range::Listed(labels), label) => {
                Some(self.dimensions[at].place(labels.iter().position(|it| it == label)?))
            }
        };
        (0..values.len()).map(place).collect()
    }
}

/// Points that have been tried, by the axes that they used. One that agrees with any of them on
/// those axes would be the same trial again.
#[derive(Default)]
pub struct Tried(HashMap<Vec<bool>, HashSet<Values>>);

impl Tried {
    /// Adds a point, and says whether it was new.
    pub fn insert(&mut self, values: &Values) -> bool {
        let narrowed = |used: &[bool]| -> Values {
            values.iter().zip(used).map(|(label, used)| label.clone().filter(|_| *used)).collect()
        };
        let used = values.iter().map(Option::is_some).collect();
        !self.0.iter().any(|(used, points)| points.contains(&narrowed(used)))
            && self.0.entry(used).or_default().insert(values.clone())
    }
}
