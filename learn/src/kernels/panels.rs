//! A product's right-hand matrix, rearranged so that a tile reads it from start to end.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use pulp::Simd;

use super::blocking::Blocking;
use super::lanes::Lanes;
use super::machine::dispatch;
use super::matrix::{Buffer, LINE};
use super::pairing::normalize_columns;
use super::{InstructionSet, Machine, Rows};

#[derive(Default)]
pub(crate) struct Panels {
    pub(super) buffer: Buffer,
    pub(super) blocking: Blocking,
    pub(super) columns: usize,
    backwards: AtomicBool,
}

/// The number of values that is worth another core when they are packed.
const PIECE: usize = 1 << 17;

/// The products that a packed matrix is meant for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Usage {
    /// The rows of the left-hand matrix in one product, and in all of them together.
    pub rows: usize,
    pub total_rows: usize,
}

impl Usage {
    pub const LARGE: Self = Self { rows: usize::MAX, total_rows: usize::MAX };

    pub fn once(rows: usize) -> Self {
        Self { rows, total_rows: rows }
    }

    /// Whether pairing saves more than it costs to prepare both matrices for it.
    pub(super) fn pays_to_pair(self, machine: Machine, depth: usize, columns: usize) -> bool {
        machine.pairs && self.rows >= 4 && self.total_rows >= 64 && depth >= 72 && columns >= 72
    }
}

impl Panels {
    pub fn pack(&mut self, machine: Machine, matrix: Rows<&[f32]>, usage: Usage) {
        self.fill(machine, Source { matrix, transposed: false }, usage);
    }

    pub fn pack_transposed(&mut self, machine: Machine, matrix: Rows<&[f32]>, usage: Usage) {
        self.fill(machine, Source { matrix, transposed: true }, usage);
    }

    fn fill(&mut self, machine: Machine, source: Source, usage: Usage) {
        let Rows { rows, columns, .. } = source.matrix;
        let (depth, columns) = if source.transposed { (columns, rows) } else { (rows, columns) };
        let paired = usage.pays_to_pair(machine, depth, columns);
        let blocking = Blocking::new(machine.set, paired, depth, columns);
        self.buffer.reserve(blocking.packed(blocking.panels.parts - 1, blocking.blocks - 1).end);
        (self.blocking, self.columns) = (blocking, columns);
        let mut rest = &mut *self.buffer;
        let panels = (0..blocking.panels.parts).map(|panel| {
            let length =
                blocking.packed(panel, blocking.blocks - 1).end - blocking.packed(panel, 0).start;
            (panel, rest.split_off_mut(..length).expect("reserved above"))
        });
        machine.each(depth * columns >= 2 * PIECE, panels, |(panel, mut rest)| {
            for block in 0..blocking.blocks {
                let packed = rest.split_off_mut(..blocking.packed(panel, block).len());
                source.pack(
                    machine.set,
                    &blocking,
                    panel,
                    block,
                    packed.expect("part of the panel"),
                );
            }
        });
    }

    /// Whether a product should take the panels from last to first. Each goes the other way than the
    /// one before, so it begins with those that are still in the cache. No result depends on it.
    pub(super) fn turn(&self) -> bool {
        let backwards = self.backwards.load(Ordering::Relaxed);
        self.backwards.store(!backwards, Ordering::Relaxed);
        backwards
    }
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub matrix: Rows<&'a [f32]>,
    pub transposed: bool,
}

impl Source<'_> {
    /// Packs one block of one panel.
    pub fn pack(
        &self,
        set: InstructionSet,
        blocking: &Blocking,
        panel: usize,
        block: usize,
        packed: &mut [f32],
    ) {
        let (steps, column) = (blocking.steps(block), blocking.columns(panel).start);
        let paired = blocking.paired;
        dispatch!(set, |simd| match blocking.panels.part(panel).len() {
            1 => self.block::<_, 1>(simd, steps, column, paired, packed),
            2 => self.block::<_, 2>(simd, steps, column, paired, packed),
            3 => self.block::<_, 3>(simd, steps, column, paired, packed),
            _ => self.block::<_, 4>(simd, steps, column, paired, packed),
        });
    }

    #[inline(always)]
    fn block<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        steps: Range<usize>,
        column: usize,
        paired: bool,
        packed: &mut [f32],
    ) {
        let (Rows { values, rows, stride, .. }, lanes) = (self.matrix, S::F32_LANES);
        let (width, depth) = (WIDTH * lanes, steps.len());
        if self.transposed {
            for across in (0..width).step_by(lanes) {
                let first = column + across;
                for down in (0..depth).step_by(lanes) {
                    let values = &values[first * stride + steps.start + down..];
                    let square = transpose(load_square(simd, values, stride, rows - first));
                    for (i, row) in square[..lanes].iter().enumerate() {
                        if down + i < depth {
                            row.store(packed, (down + i) * width + across);
                        }
                    }
                }
            }
        } else {
            for (step, row) in steps.zip(packed.chunks_exact_mut(width)) {
                row.copy_from_slice(&values[step * stride + column..][..width]);
            }
        }
        if paired {
            normalize_columns::<S, WIDTH>(simd, packed, depth);
        }
    }
}

/// A square of vectors, of which only the first `count` exist; the rest are zeros.
#[inline(always)]
pub(super) fn load_square<S: Simd>(
    simd: S,
    values: &[f32],
    stride: usize,
    count: usize,
) -> [Lanes<S>; LINE] {
    let lanes = S::F32_LANES;
    let mut square = [Lanes::splat(simd, 0.0); LINE];
    for (i, row) in square[..lanes].iter_mut().enumerate() {
        if i < count {
            *row = Lanes::load(simd, values, i * stride);
        }
    }
    square
}

/// log₂ perfect shuffles of a square's two halves transpose it.
#[inline(always)]
pub(super) fn transpose<S: Simd>(mut square: [Lanes<S>; LINE]) -> [Lanes<S>; LINE] {
    let lanes = S::F32_LANES;
    for _ in 0..lanes.ilog2() {
        let before = square;
        for i in 0..lanes / 2 {
            [square[2 * i], square[2 * i + 1]] = before[i].interleave(before[i + lanes / 2]);
        }
    }
    square
}
