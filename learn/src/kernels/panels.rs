//! A product's right-hand matrix, rearranged so that a tile reads it from start to end.

use std::ops::Range;

use pulp::Simd;

use super::lanes::Lanes;
use super::machine::dispatch;
use super::matrix::Buffer;
use super::{InstructionSet, Rows};

/// `total` things in `parts` runs whose lengths differ by at most one, the longer ones first.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Split {
    pub parts: usize,
    pub short: usize,
    pub longer: usize,
}

impl Split {
    #[inline(always)]
    pub fn into_parts(total: usize, parts: usize) -> Self {
        let parts = parts.max(1);
        Self { parts, short: total / parts, longer: total % parts }
    }

    #[inline(always)]
    pub fn at_most(total: usize, most: usize) -> Self {
        Self::into_parts(total, total.div_ceil(most))
    }

    /// How a matrix's columns, counted in vectors, fall into panels as wide as a tile.
    #[inline(always)]
    pub fn panels(set: InstructionSet, columns: usize) -> Self {
        let widest = if set.registers() == 32 { 4 } else { 3 };
        Self::at_most(columns.div_ceil(set.lanes()), widest)
    }

    #[inline(always)]
    pub fn part(self, part: usize) -> Range<usize> {
        let start = part * self.short + part.min(self.longer);
        start..start + self.short + usize::from(part < self.longer)
    }
}

/// Panel after panel of columns, each stored row after row.
#[derive(Default)]
pub(crate) struct Panels {
    pub(super) buffer: Buffer,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) lanes: usize,
}

impl Panels {
    pub fn pack(&mut self, set: InstructionSet, matrix: Rows<&[f32]>) {
        let panels = self.reshape(set, matrix.rows, matrix.columns);
        let packed = &mut *self.buffer;
        dispatch!(set, |simd| pack(simd, matrix, panels, packed));
    }

    pub fn pack_transposed(&mut self, set: InstructionSet, matrix: Rows<&[f32]>) {
        let panels = self.reshape(set, matrix.columns, matrix.rows);
        let packed = &mut *self.buffer;
        dispatch!(set, |simd| pack_transposed(simd, matrix, panels, packed));
    }

    fn reshape(&mut self, set: InstructionSet, rows: usize, columns: usize) -> Split {
        (self.rows, self.columns, self.lanes) = (rows, columns, set.lanes());
        self.buffer.reserve(rows * columns.next_multiple_of(self.lanes));
        Split::panels(set, columns)
    }
}

#[inline(always)]
fn pack<S: Simd>(simd: S, matrix: Rows<&[f32]>, panels: Split, packed: &mut [f32]) {
    let lanes = S::F32_LANES;
    // A few rows at a time, so that both reading and writing move along cache lines.
    for first in (0..matrix.rows).step_by(16) {
        for panel in 0..panels.parts {
            let vectors = panels.part(panel);
            for row in first..matrix.rows.min(first + 16) {
                let start = vectors.start * matrix.rows + row * vectors.len();
                for (i, vector) in vectors.clone().enumerate() {
                    let values = Lanes::load(simd, matrix.padded_row(row), vector * lanes);
                    values.store(packed, (start + i) * lanes);
                }
            }
        }
    }
}

#[inline(always)]
fn pack_transposed<S: Simd>(simd: S, matrix: Rows<&[f32]>, panels: Split, packed: &mut [f32]) {
    let (lanes, depth) = (S::F32_LANES, matrix.columns);
    for panel in 0..panels.parts {
        let vectors = panels.part(panel);
        for (i, vector) in vectors.clone().enumerate() {
            for first in (0..depth).step_by(lanes) {
                let mut square = [Lanes::splat(simd, 0.0); 16];
                for (row, values) in (vector * lanes..).zip(&mut square[..lanes]) {
                    if row < matrix.rows {
                        *values = Lanes::load(simd, matrix.padded_row(row), first);
                    }
                }
                let square = transpose(simd, square);
                for (row, values) in (first..).zip(&square[..lanes]) {
                    if row < depth {
                        let at = vectors.start * depth + row * vectors.len() + i;
                        values.store(packed, at * lanes);
                    }
                }
            }
        }
    }
}

/// Transposes the first `F32_LANES` vectors, by shuffling their halves together log₂ times.
#[inline(always)]
fn transpose<S: Simd>(simd: S, mut square: [Lanes<S>; 16]) -> [Lanes<S>; 16] {
    let lanes = S::F32_LANES;
    for _ in 0..lanes.ilog2() {
        let before = square;
        for i in 0..lanes / 2 {
            let (mut a, mut b, mut mixed) = ([0.0; 16], [0.0; 16], [0.0; 32]);
            before[i].store(&mut a, 0);
            before[i + lanes / 2].store(&mut b, 0);
            for lane in 0..lanes {
                (mixed[2 * lane], mixed[2 * lane + 1]) = (a[lane], b[lane]);
            }
            square[2 * i] = Lanes::load(simd, &mixed, 0);
            square[2 * i + 1] = Lanes::load(simd, &mixed, lanes);
        }
    }
    square
}
