//! A network's matrices: their first values, and their form as bytes.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Error;
use crate::kernels::{Left, Machine, Matrix, Panels, Start, add_scaled, dot, multiply};
use crate::layout::{Layout, Role};
use crate::random::{self, Purpose};

pub(crate) fn zeros(layout: &Layout) -> Vec<Matrix> {
    layout.shapes().map(|shape| Matrix::zeros(shape.rows, shape.columns)).collect()
}

/// Glorot weights, orthogonal recurrent weights, and biases of 0, or 1 for a forget gate.
pub(super) fn initial(machine: Machine, layout: &Layout, seed: u64) -> Result<Vec<Matrix>, Error> {
    let mut weights = zeros(layout);
    for ((matrix, shape), number) in weights.iter_mut().zip(layout.shapes()).zip(0..) {
        let mut random = random::stream(seed, Purpose::Weights, number);
        let bound = (6.0 / (shape.rows + shape.columns) as f32).sqrt();
        for row in 0..shape.rows {
            machine.check_cancelled()?;
            let row = matrix.row_mut(row);
            match shape.role {
                Role::Weights => row.fill_with(|| bound * (2.0 * random.random::<f32>() - 1.0)),
                Role::RecurrentWeights => row.fill_with(|| random.sample(StandardNormal)),
                Role::LstmBias => row[shape.columns / 4..shape.columns / 2].fill(1.0),
                Role::Bias => {}
            }
        }
        if shape.role == Role::RecurrentWeights {
            orthonormalize(machine, matrix)?;
            // A square random matrix is ill-conditioned, so one pass leaves errors behind.
            if shape.rows == shape.columns {
                orthonormalize(machine, matrix)?;
            }
        }
    }
    Ok(weights)
}

/// Gram-Schmidt on the rows, a block at a time, so that most of the work is matrix products.
fn orthonormalize(machine: Machine, matrix: &mut Matrix) -> Result<(), Error> {
    const BLOCK: usize = 32;
    let (set, mut transposed) = (machine.set, Panels::default());
    for first in (0..matrix.rows()).step_by(BLOCK) {
        machine.check_cancelled()?;
        let rows = first..matrix.rows().min(first + BLOCK);
        let (done, mut block) =
            (matrix.slice(0..first), Matrix::zeros(rows.len(), matrix.columns()));
        transposed.pack_transposed(set, matrix.slice(rows.clone()));
        let mut overlaps = Matrix::zeros(first, rows.len());
        multiply(machine, overlaps.all_mut(), Start::Zero, done, &transposed);
        multiply(machine, block.all_mut(), Start::Zero, Left::transposed(overlaps.all()), done);
        add_scaled(set, matrix.slice_mut(rows.clone()).padded(), -1.0, block.padded());

        let values = matrix.slice_mut(rows.clone()).padded();
        let mut rest: Vec<_> = values.chunks_mut(values.len() / rows.len()).rev().collect();
        while let Some(row) = rest.pop() {
            let scale = dot(set, row, row).sqrt().recip() as f32;
            row.iter_mut().for_each(|value| *value *= scale);
            for later in &mut rest {
                add_scaled(set, later, -dot(set, later, row) as f32, row);
            }
        }
    }
    Ok(())
}

fn stored_size(matrices: &[Matrix]) -> usize {
    matrices.iter().map(|matrix| matrix.rows() * matrix.columns() * size_of::<f32>()).sum()
}

/// Appends each row's values, without padding, as little-endian floats.
pub(crate) fn write_matrices(matrices: &[Matrix], bytes: &mut Vec<u8>) {
    bytes.reserve(stored_size(matrices));
    for matrix in matrices {
        for row in 0..matrix.rows() {
            bytes.extend(matrix.row(row).iter().flat_map(|value| value.to_le_bytes()));
        }
    }
}

pub(crate) fn read_matrices(matrices: &mut [Matrix], bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() != stored_size(matrices) {
        return Err(Error::Damaged);
    }
    let mut stored = bytes.as_chunks().0.iter();
    for matrix in matrices {
        for row in 0..matrix.rows() {
            for (value, bytes) in matrix.row_mut(row).iter_mut().zip(&mut stored) {
                *value = f32::from_le_bytes(*bytes);
            }
        }
    }
    Ok(())
}
