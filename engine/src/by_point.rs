//! Values by the point that decides them. Any point that extends that one finds the value.

use std::collections::HashMap;

use labsweep_schema::{AxisId, Point};

pub(crate) struct ByPoint<T> {
    axis_sets: Vec<Vec<AxisId>>,
    values: HashMap<Point, T>,
}

impl<T> Default for ByPoint<T> {
    fn default() -> Self {
        Self { axis_sets: Vec::new(), values: HashMap::new() }
    }
}

impl<T> ByPoint<T> {
    pub fn get(&self, point: &Point) -> Option<&T> {
        self.get_along(point, None)
    }

    /// With an `axis`, only a value that depends on it is found.
    pub fn get_along(&self, point: &Point, axis: Option<AxisId>) -> Option<&T> {
        (self.axis_sets.iter())
            .filter(|axes| axis.is_none_or(|axis| axes.contains(&axis)))
            .filter(|axes| axes.iter().all(|&axis| point.get(axis).is_some()))
            .find_map(|axes| self.values.get(&point.only(|axis| axes.contains(&axis))))
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.values.values()
    }

    pub fn insert(&mut self, point: Point, value: T) {
        if !self.axis_sets.iter().any(|axes| axes.iter().copied().eq(point.axes())) {
            self.axis_sets.push(point.axes().collect());
        }
        self.values.insert(point, value);
    }
}
