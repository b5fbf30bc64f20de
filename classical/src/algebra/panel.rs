//! Vectors side by side, so that whatever is done to one of them is vectorised.

use crate::matrix::View;

pub(super) const LANES: usize = 32;

/// Entry `i` holds value `i` of each vector.
pub(super) type Panel = [[f64; LANES]];

/// Fills the panel with the first values of up to [`LANES`] rows.
pub(super) fn gather(rows: View, panel: &mut Panel) {
    for (at, values) in panel.iter_mut().enumerate() {
        values.iter_mut().zip(rows.rows()).for_each(|(value, row)| *value = row[at]);
    }
}

/// Copies out the first values of one vector.
pub(super) fn scatter(panel: &Panel, lane: usize, row: &mut [f64]) {
    row.iter_mut().zip(panel).for_each(|(value, values)| *value = values[lane]);
}
