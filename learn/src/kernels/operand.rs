//! What a matrix product takes: `out = start + left · right`.

use super::{Matrix, Panels, Rows};

/// The left-hand matrix. It is read one value at a time, so it may be transposed for free.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) depth: usize,
    /// The strides from row to row, and from step to step of the sum.
    pub(super) row: usize,
    pub(super) step: usize,
}

impl<'a> From<Rows<&'a [f32]>> for Left<'a> {
    fn from(Rows { values, rows, columns, stride }: Rows<&'a [f32]>) -> Self {
        Self { values, rows, depth: columns, row: stride, step: 1 }
    }
}

impl<'a> Left<'a> {
    pub fn transposed(Rows { values, rows, columns, stride }: Rows<&'a [f32]>) -> Self {
        Self { values, rows: columns, depth: rows, row: 1, step: stride }
    }

    /// One row of ones, whose product sums the columns of the right-hand matrix.
    pub fn ones(depth: usize) -> Self {
        Self { values: &[1.0], rows: 1, depth, row: 0, step: 0 }
    }
}

/// The right-hand matrix. Packing it pays if it is used many times, or must be transposed.
#[derive(Clone, Copy)]
pub(crate) enum Right<'a> {
    Rows(Rows<&'a [f32]>),
    Panels(&'a Panels),
}

impl<'a> From<Rows<&'a [f32]>> for Right<'a> {
    fn from(rows: Rows<&'a [f32]>) -> Self {
        Self::Rows(rows)
    }
}

impl<'a> From<&'a Panels> for Right<'a> {
    fn from(panels: &'a Panels) -> Self {
        Self::Panels(panels)
    }
}

/// What a product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Zero,
    /// One row, added to every row.
    Bias(&'a Matrix),
    /// What the output holds already.
    Kept,
}
