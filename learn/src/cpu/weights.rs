//! A network's matrices: their first values, and their form as bytes.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Error;
use crate::kernels::{Left, Machine, Matrix, Panels, Start, Usage, add_scaled, dot, multiply};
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
        transposed.pack_transposed(machine, matrix.slice(rows.clone()), Usage::once(first));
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

pub(crate) fn stored_size(matrices: &[Matrix]) -> usize {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Alone;

    fn initial_for(model: &str, seed: u64) -> Vec<Matrix> {
        let layout = Layout::new(&serde_json::from_str(model).unwrap(), 30, 2);
        initial(Machine::new(&Alone).unwrap(), &layout, seed).unwrap()
    }

    #[test]
    fn recurrent_weights_are_orthonormal() {
        for kind in ["lstm", "gru", "rnn"] {
            for hidden in [1, 2, 33, 250] {
                let model = format!(r#"{{"type": "{kind}", "hidden": {hidden}}}"#);
                let matrix = &initial_for(&model, 3)[1];
                for (i, j) in (0..hidden).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                    let dot: f32 =
                        matrix.row(i).iter().zip(matrix.row(j)).map(|(a, b)| a * b).sum();
                    assert!((dot - f32::from(i == j)).abs() < 1e-5, "{model}: {i}·{j} = {dot}");
                }
            }
        }
    }

    #[test]
    fn an_lstm_starts_with_glorot_weights_and_an_open_forget_gate() {
        let model = r#"{"type": "lstm", "hidden": 40, "bidirectional": true}"#;
        let weights = initial_for(model, 0);
        let bound = (6.0_f32 / (30.0 + 160.0)).sqrt();
        let inputs = weights[0].padded();
        let variance = inputs.iter().map(|w| w * w).sum::<f32>() / (30.0 * 160.0);
        assert!(inputs.iter().all(|w| w.abs() <= bound));
        assert!((variance / (bound * bound / 3.0) - 1.0).abs() < 0.05);
        assert_eq!(weights[2].row(0), [[0.0; 40], [1.0; 40], [0.0; 40], [0.0; 40]].concat());
        assert_ne!(inputs, weights[3].padded(), "the other direction");
        assert_ne!(inputs, initial_for(model, 1)[0].padded(), "another seed");
    }
}
