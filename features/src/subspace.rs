//! The directions that the rows of a matrix mostly lie along: exactly, or by subspace iteration.

use anyhow::Result;
use labsweep_classical::product::multiply;
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Host, Matrix};

/// Further directions that an iteration follows, so that the wanted ones settle sooner.
const SPARE: usize = 10;
/// The rows in a piece of work.
const PIECE: usize = 256;

/// Right singular vectors as rows, and the squares of their singular values, largest first.
pub(crate) type Leading = (Matrix, Vec<f64>);

/// a · bᵀ
pub(crate) fn dots(a: &Matrix, b: &Matrix, host: &dyn Host) -> Result<Matrix> {
    let width = b.height();
    let mut dots = Matrix::zeros(a.height(), width);
    host.map(a.view().blocks(PIECE).zip(dots.values.chunks_mut(PIECE * width)), |(rows, out)| {
        multiply(rows.into(), b.view().transposed(), out, width);
        Ok(())
    })?;
    Ok(dots)
}

/// aᵀ · b
fn mix(a: &Matrix, b: &Matrix, host: &dyn Host) -> Result<Matrix> {
    let (mut sum, mut term) = (Matrix::zeros(a.width, b.width), vec![0.0; a.width * b.width]);
    for (a, b) in a.view().blocks(PIECE).zip(b.view().blocks(PIECE)) {
        host.check()?;
        multiply(a.transposed(), b.into(), &mut term, b.width);
        sum.values.iter_mut().zip(&term).for_each(|(sum, term)| *sum += term);
    }
    Ok(sum)
}

fn transpose(matrix: &Matrix) -> Matrix {
    let column = |at| matrix.view().rows().map(move |row| row[at]);
    Matrix { values: (0..matrix.width).flat_map(column).collect(), width: matrix.height() }
}

/// All that rounding leaves distinct from zero, from the smaller of the two Gram matrices.
pub(crate) fn leading(matrix: &Matrix, host: &dyn Host) -> Result<Leading> {
    let is_wide = matrix.height() < matrix.width;
    let Matrix { values, width } =
        if is_wide { dots(matrix, matrix, host)? } else { mix(matrix, matrix, host)? };
    let eigen = DMatrix::from_vec(width, width, values).symmetric_eigen();
    let squares = &eigen.eigenvalues;
    let least = squares.max() * f64::EPSILON * width as f64;
    let mut order: Vec<_> = (0..width).filter(|&at| squares[at] > least).collect();
    order.sort_by(|&a, &b| squares[b].total_cmp(&squares[a]));
    let mut vectors =
        Matrix { values: eigen.eigenvectors.select_columns(&order).data.into(), width };
    if is_wide {
        vectors = mix(&transpose(&vectors), matrix, host)?;
        for vector in vectors.rows_mut() {
            let length = vector.iter().map(|it| it * it).sum::<f64>().sqrt();
            vector.iter_mut().for_each(|it| *it /= length);
        }
    }
    Ok((vectors, order.iter().map(|&at| squares[at]).collect()))
}

/// The `wanted` first, and a few rougher ones. It starts from random directions, and stops when
/// the values have settled or after so many `rounds`.
pub(crate) fn iterate(
    matrix: &Matrix,
    wanted: usize,
    rounds: usize,
    seed: u64,
    host: &dyn Host,
) -> Result<Leading> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let start = (0..(wanted + SPARE) * matrix.width).map(|_| random.random::<f64>() - 0.5);
    let mut found = (Matrix { values: start.collect(), width: matrix.width }, Vec::<f64>::new());
    for _ in 0..rounds {
        let weights = leading(&transpose(&dots(matrix, &found.0, host)?), host)?.0;
        let next = leading(&mix(&transpose(&weights), matrix, host)?, host)?;
        let before = std::mem::replace(&mut found, next).1;
        let changes = found.1.iter().zip(&before).map(|(now, before)| (now - before) / now);
        if !before.is_empty() && changes.take(wanted).all(|it| it.abs() <= 1e-12) {
            break;
        }
    }
    Ok(found)
}
