//! Dilation and erosion. What lies outside the image has no effect.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Image;

/// The neighbourhood of a pixel.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Element {
    /// Its shape.
    pub shape: Outline,
    /// How many pixels it reaches from its centre: 1 is 3 × 3.
    #[schemars(range(min = 1, max = 500))]
    pub radius: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outline {
    /// All within the radius along both axes.
    Square,
    /// All within the radius.
    Disc,
    /// A horizontal and a vertical line.
    Cross,
    /// A line along the row.
    Horizontal,
    /// A line along the column.
    Vertical,
}

impl Default for Element {
    fn default() -> Self {
        Self { shape: Outline::Square, radius: 1 }
    }
}

impl Element {
    /// How far it reaches sideways, so many rows from its centre.
    fn reach(self, rows: usize) -> Option<usize> {
        match self.shape {
            Outline::Square => Some(self.radius),
            Outline::Disc => Some((self.radius.pow(2) - rows.pow(2)).isqrt()),
            Outline::Cross | Outline::Horizontal if rows == 0 => Some(self.radius),
            Outline::Cross | Outline::Vertical => Some(0),
            Outline::Horizontal => None,
        }
    }
}

impl Image {
    pub(crate) fn dilate(&self, element: Element) -> Self {
        self.extreme(element, u16::max)
    }

    pub(crate) fn erode(&self, element: Element) -> Self {
        self.extreme(element, u16::min)
    }

    /// Rows are taken in from the widest to the narrowest, and what has been gathered is widened
    /// by a pixel at a time between them. So the work grows with the radius, not with its square.
    fn extreme(&self, element: Element, pick: impl Fn(u16, u16) -> u16) -> Self {
        let take = |into: &mut [u16], from: &[u16]| {
            into.iter_mut().zip(from).for_each(|(into, &from)| *into = pick(*into, from));
        };
        let (mut result, mut before, step) =
            (self.clone(), vec![0; self.row_length()], self.channels);
        for (y, row) in result.values.chunks_exact_mut(self.row_length()).enumerate() {
            let mut left = element.reach(0).unwrap_or(0);
            for rows in 1..=element.radius + 1 {
                let reach = (rows <= element.radius).then(|| element.reach(rows)).flatten();
                while left > reach.unwrap_or(0) {
                    before.copy_from_slice(row);
                    take(&mut row[step..], &before);
                    take(row, &before[step..]);
                    left -= 1;
                }
                let others = [y.checked_sub(rows), Some(y + rows)].into_iter().flatten();
                others
                    .filter(|&it| reach.is_some() && it < self.height)
                    .for_each(|it| take(row, self.row(it)));
            }
        }
        result
    }
}
