//! Winograd's inner product of 1968, which trades multiplications for additions:
//!
//! ```text
//! a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁
//! ```
//!
//! The last two terms belong to one row or one column, so they are summed once, here. AMD's cores
//! have two adders beside their two multipliers. With two steps of every three paired, all four are
//! busy, and three steps take the time of two.
//!
//! Adding an `a` to a `b` is accurate only if they are of like size. So within each block, every
//! row and column is divided by its largest magnitude, and the result is multiplied by both. An
//! error is then a few roundings of that product, and a row or column of zeros gives exact zeros.

use pulp::Simd;

use super::blocking::{Blocking, DEPTH};
use super::elementwise::vectors;
use super::lanes::Lanes;
use super::matrix::LINE;
use super::operand::Left;
use super::panels::{load_square, transpose};

/// A prepared row of a left-hand block: its steps, room for a vector, then these two.
pub(super) const LEFT_ROW: usize = DEPTH + 2 * LINE;
pub(super) const LEFT_CORRECTION: usize = LEFT_ROW - 2;
pub(super) const LEFT_SCALE: usize = LEFT_ROW - 1;

/// 1 at the first step of each triple.
const PAIR_STARTS: [f32; DEPTH] = {
    let (mut starts, mut step) = ([0.0; DEPTH], 0);
    while step < DEPTH {
        starts[step] = 1.0;
        step += 3;
    }
    starts
};

/// Fills `prepared` with each block of `left` in turn, each with all its rows.
#[inline(always)]
pub(super) fn prepare_left<S: Simd>(
    simd: S,
    left: Left,
    blocking: &Blocking,
    prepared: &mut [f32],
) {
    let lanes = S::F32_LANES;
    let blocks = prepared.as_chunks_mut::<LEFT_ROW>().0.chunks_mut(left.rows);
    for (block, rows) in blocks.take(blocking.blocks).enumerate() {
        let steps = blocking.steps(block);
        for (group, rows) in rows.chunks_mut(lanes).enumerate() {
            let values = &left.values[group * lanes * left.row + steps.start * left.step..];
            if left.step == 1 {
                for (i, row) in rows.iter_mut().enumerate() {
                    copy_row(simd, &values[i * left.row..], steps.len(), row);
                }
            } else {
                copy_columns(simd, values, left.step, steps.len(), rows);
            }
        }
        // Separate passes, so that the processor overlaps the waits of many rows.
        for row in rows {
            normalize_row(simd, row, steps.len());
        }
    }
}

/// Copies `steps` values and zeros after them, and notes their largest magnitude.
#[inline(always)]
fn copy_row<S: Simd>(simd: S, values: &[f32], steps: usize, row: &mut [f32; LEFT_ROW]) {
    let (lanes, zero) = (S::F32_LANES, Lanes::splat(simd, 0.0));
    let (last, mut largest) = (steps.saturating_sub(1) / lanes * lanes, zero);
    for at in vectors(simd, last) {
        let values = Lanes::load(simd, values, at);
        values.store(row, at);
        largest = largest.max(values.abs());
    }
    let values = Lanes::load(simd, values, last).first(steps - last);
    values.store(row, last);
    pad(simd, row, last + lanes);
    row[LEFT_SCALE] = largest.max(values.abs()).largest();
}

/// The same for a vector's width of columns, each of which becomes a row.
#[inline(always)]
fn copy_columns<S: Simd>(
    simd: S,
    values: &[f32],
    stride: usize,
    steps: usize,
    rows: &mut [[f32; LEFT_ROW]],
) {
    let (lanes, mut largest) = (S::F32_LANES, Lanes::splat(simd, 0.0));
    for at in vectors(simd, steps.next_multiple_of(lanes)) {
        let square = load_square(simd, &values[at * stride..], stride, steps - at);
        for values in &square[..lanes] {
            largest = largest.max(values.abs());
        }
        for (i, values) in transpose(square)[..lanes].iter().enumerate() {
            if let Some(row) = rows.get_mut(i) {
                values.store(row, at);
            }
        }
    }
    let mut scales = [0.0; LINE];
    largest.store(&mut scales, 0);
    for (row, scale) in rows.iter_mut().zip(scales) {
        pad(simd, row, steps.next_multiple_of(lanes));
        row[LEFT_SCALE] = scale;
    }
}

/// Zeros for the rest of a triple.
#[inline(always)]
fn pad<S: Simd>(simd: S, row: &mut [f32; LEFT_ROW], end: usize) {
    for at in vectors(simd, 2_usize.next_multiple_of(S::F32_LANES)) {
        Lanes::splat(simd, 0.0).store(row, end + at);
    }
}

#[inline(always)]
fn normalize_row<S: Simd>(simd: S, row: &mut [f32; LEFT_ROW], steps: usize) {
    let factor = Lanes::splat(simd, row[LEFT_SCALE]).inverse_scale();
    let mut correction = Lanes::splat(simd, 0.0);
    for at in vectors(simd, steps.next_multiple_of(S::F32_LANES).min(DEPTH)) {
        let (values, next) = (Lanes::load(simd, row, at) * factor, Lanes::load(simd, row, at + 1));
        let firsts = values * Lanes::load(simd, &PAIR_STARTS, at);
        correction = firsts.mul_add(next * factor, correction);
        values.store(row, at);
    }
    row[LEFT_CORRECTION] = -correction.sum();
}

/// Finishes a packed block whose first `steps` rows are filled. Zeros follow them up to a whole
/// triple, then a row of corrections and a row of scales.
#[inline(always)]
pub(super) fn normalize_columns<S: Simd, const WIDTH: usize>(
    simd: S,
    block: &mut [f32],
    steps: usize,
) {
    let (lanes, zero) = (S::F32_LANES, Lanes::splat(simd, 0.0));
    let width = WIDTH * lanes;
    let (triples, footer) = block.split_at_mut(block.len() - 2 * width);
    triples[steps * width..].fill(0.0);

    let (mut scales, mut factors, mut corrections) = ([zero; WIDTH], [zero; WIDTH], [zero; WIDTH]);
    for row in triples.chunks_exact(width) {
        for (i, scale) in scales.iter_mut().enumerate() {
            *scale = scale.max(Lanes::load(simd, row, i * lanes).abs());
        }
    }
    for (factor, scale) in factors.iter_mut().zip(&scales) {
        *factor = scale.inverse_scale();
    }
    for triple in triples.chunks_exact_mut(3 * width) {
        for (i, correction) in corrections.iter_mut().enumerate() {
            let mut values = [zero; 3];
            for (step, value) in values.iter_mut().enumerate() {
                *value = Lanes::load(simd, triple, step * width + i * lanes) * factors[i];
                value.store(triple, step * width + i * lanes);
            }
            *correction = values[0].mul_add(values[1], *correction);
        }
    }
    for i in 0..WIDTH {
        (zero - corrections[i]).store(footer, i * lanes);
        scales[i].store(footer, width + i * lanes);
    }
}
