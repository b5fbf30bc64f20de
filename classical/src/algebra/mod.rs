//! Linear algebra that can be cancelled, and shared among cores without changing its result.

mod cholesky;
mod panel;
mod spectrum;
mod tridiagonal;

pub(crate) use self::cholesky::Cholesky;
pub(crate) use self::spectrum::Spectrum;
use crate::Host;
use crate::error::{Result, ensure};
use crate::matrix::{Matrix, View};
use crate::product::{Factor, multiply_onto};

/// Time grows with its cube, and memory with its square.
const MAX_ORDER: usize = 10_000;
const BLOCK: usize = 256;
const DEPTH: usize = 2048;

pub(crate) fn product(a: Factor, b: Factor, host: &dyn Host) -> Result<Matrix> {
    let width = b.shape()[1];
    blocked(a, b, host, |_| width)
}

/// Whether [`gram`] multiplies rows with rows, as there are no more of them than of columns.
pub(crate) fn is_wide(matrix: View) -> bool {
    matrix.height() <= matrix.width
}

/// Refuses a matrix of this shape unless its [`gram`] can be decomposed.
pub(crate) fn check_shape(samples: usize, features: usize) -> Result<()> {
    ensure(samples.min(features) <= MAX_ORDER, || {
        format!(
            "there are {samples} samples and {features} features, and for this model one of the \
             two must be at most {MAX_ORDER}"
        )
    })
}

/// The smaller of `AAᵀ` and `AᵀA`. Only the diagonal and what is below it are sure to be filled.
pub(crate) fn gram(matrix: View, host: &dyn Host) -> Result<Matrix> {
    check_shape(matrix.height(), matrix.width)?;
    let factor = if is_wide(matrix) { matrix.into() } else { matrix.transposed() };
    blocked(factor, factor.transposed(), host, |rows_end| rows_end)
}

/// `a · b`, where a block of rows needs only as many columns as `columns` says of its end.
fn blocked(
    a: Factor,
    b: Factor,
    host: &dyn Host,
    columns: impl Fn(usize) -> usize + Sync,
) -> Result<Matrix> {
    let ([height, depth], [_, width]) = (a.shape(), b.shape());
    let mut out = Matrix::zeros(height, width);
    host.map(out.values.chunks_mut(BLOCK * width).enumerate().rev(), |(block, out)| {
        let rows = block * BLOCK..block * BLOCK + out.len() / width;
        for first in (0..depth).step_by(DEPTH) {
            host.check()?;
            let inner = first..depth.min(first + DEPTH);
            let b = b.part(inner.clone(), 0..columns(rows.end));
            multiply_onto(a.part(rows.clone(), inner), b, out, width, first > 0);
        }
        Ok(())
    })?;
    Ok(out)
}
