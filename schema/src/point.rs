//! A point of a sweep: one choice for each of some axes.

/// An axis, by its position in the [`Sweep`](crate::Sweep).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AxisId(pub(crate) u32);

/// Axes bound to the positions of their choices, in axis order.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(Vec<(AxisId, u32)>);

impl Point {
    pub fn get(&self, axis: AxisId) -> Option<usize> {
        self.iter().find(|&(bound, _)| bound == axis).map(|(_, choice)| choice)
    }

    pub fn bind(&mut self, axis: AxisId, choice: usize) {
        match self.0.binary_search_by_key(&axis, |binding| binding.0) {
            Ok(at) => self.0[at].1 = choice as u32,
            Err(at) => self.0.insert(at, (axis, choice as u32)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (AxisId, usize)> + '_ {
        self.0.iter().map(|&(axis, choice)| (axis, choice as usize))
    }

    pub fn axes(&self) -> impl Iterator<Item = AxisId> + '_ {
        self.0.iter().map(|binding| binding.0)
    }

    /// Adds the bindings of `other`, which win where both have one.
    pub fn merge(&mut self, other: &Point) {
        other.iter().for_each(|(axis, choice)| self.bind(axis, choice));
    }

    /// The bindings of the axes that pass `keep`.
    pub fn only(&self, keep: impl Fn(AxisId) -> bool) -> Point {
        Point(self.0.iter().copied().filter(|binding| keep(binding.0)).collect())
    }
}
