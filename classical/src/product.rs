//! Matrix products: a safe face on `matrixmultiply`, and the crate's only `unsafe` code.

use std::ops::Range;

use crate::matrix::View;

/// A matrix as a factor: its elements lie `strides` apart down a column and along a row.
#[derive(Clone, Copy)]
pub struct Factor<'a, T = f64> {
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T: Copy> From<View<'a, T>> for Factor<'a, T> {
    fn from(view: View<'a, T>) -> Self {
        Self { values: view.values, shape: [view.height(), view.width], strides: [view.width, 1] }
    }
}

impl<'a, T: Copy> View<'a, T> {
    pub fn transposed(self) -> Factor<'a, T> {
        Factor::from(self).transposed()
    }
}

impl<T> Factor<'_, T> {
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub fn transposed(self) -> Self {
        let ([rows, columns], [down, along]) = (self.shape, self.strides);
        Self { shape: [columns, rows], strides: [along, down], ..self }
    }

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let values = &self.values[rows.start * self.strides[0] + columns.start * self.strides[1]..];
        Self { values, shape: [rows.len(), columns.len()], ..self }
    }

    fn is_within_its_values(&self) -> bool {
        let ([rows, columns], [down, along]) = (self.shape, self.strides);
        rows == 0 || columns == 0 || (rows - 1) * down + (columns - 1) * along < self.values.len()
    }
}

type Gemm<T> = unsafe fn(
    usize,
    usize,
    usize,
    T,
    *const T,
    isize,
    isize,
    *const T,
    isize,
    isize,
    T,
    *mut T,
    isize,
    isize,
);

pub trait Float: Copy + From<u8> {
    const GEMM: Gemm<Self>;
}

impl Float for f32 {
    const GEMM: Gemm<Self> = matrixmultiply::sgemm;
}

impl Float for f64 {
    const GEMM: Gemm<Self> = matrixmultiply::dgemm;
}

/// Writes `a · b` into rows that start `stride` apart in `out`.
pub fn multiply<T: Float>(a: Factor<T>, b: Factor<T>, out: &mut [T], stride: usize) {
    multiply_onto(a, b, out, stride, false);
}

/// The same, but if it `adds`, what `out` holds is kept as a term.
pub(crate) fn multiply_onto<T: Float>(
    a: Factor<T>,
    b: Factor<T>,
    out: &mut [T],
    stride: usize,
    adds: bool,
) {
    let ([rows, depth], [b_depth, columns]) = (a.shape, b.shape);
    assert!(depth == b_depth && a.is_within_its_values() && b.is_within_its_values());
    assert!(columns <= stride && (rows == 0 || (rows - 1) * stride + columns <= out.len()));
    let [a_strides, b_strides] = [a.strides, b.strides].map(|it| it.map(|it| it as isize));
    // SAFETY: the assertions show that every element lies in its slice, and that no two rows of
    // `out` overlap. `out` is borrowed mutably, so it overlaps neither factor.
    unsafe {
        T::GEMM(
            rows,
            depth,
            columns,
            T::from(1),
            a.values.as_ptr(),
            a_strides[0],
            a_strides[1],
            b.values.as_ptr(),
            b_strides[0],
            b_strides[1],
            T::from(adds.into()),
            out.as_mut_ptr(),
            stride as isize,
            1,
        );
    }
}
