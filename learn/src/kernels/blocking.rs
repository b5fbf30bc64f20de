//! How a product is cut: columns into panels, depth into blocks, and rows into tiles.

use std::ops::Range;

use super::InstructionSet;

/// The most steps that a tile sums at once. A block of one panel then fits in the L1 cache.
pub(crate) const DEPTH: usize = 144;
/// Blocks start on whole vectors and whole triples of steps.
const DEPTH_UNIT: usize = 48;
pub(super) const TALLEST: usize = 8;
pub(super) const WIDEST: usize = 4;

/// AVX-512 and NEON have 32 vector registers.
const fn registers(lanes: usize) -> usize {
    if matches!(lanes, 16 | 4) { 32 } else { 16 }
}

/// The most vectors in a tile's row.
pub(super) const fn widest(lanes: usize, paired: bool) -> usize {
    match (registers(lanes), paired) {
        (32, _) => WIDEST,
        (_, false) => 3,
        (_, true) => 2,
    }
}

/// The most rows of a tile whose sums fit in the registers, beside the operands of one step.
pub(super) const fn tallest(lanes: usize, paired: bool, width: usize) -> usize {
    let operands = if paired { 2 * width + 4 } else { width + 1 };
    let fitting = (registers(lanes) - operands) / width;
    if fitting < TALLEST { fitting } else { TALLEST }
}

/// A number of things in `parts` runs whose lengths differ by at most one, the longer ones first.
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

    #[inline(always)]
    pub fn part(self, part: usize) -> Range<usize> {
        let start = part * self.short + part.min(self.longer);
        start..start + self.short + usize::from(part < self.longer)
    }
}

/// The cuts of a right-hand matrix, and where its blocks lie once it is packed: panel after panel,
/// each with its blocks in order, each row after row.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Blocking {
    pub lanes: usize,

    pub paired: bool,
    /// Counts vectors.
    pub panels: Split,
    pub depth: usize,
    pub blocks: usize,
    block_depth: usize,
}

impl Blocking {
    #[inline]
    pub fn new(set: InstructionSet, paired: bool, depth: usize, columns: usize) -> Self {
        let lanes = set.lanes();
        let panels = Split::at_most(columns.div_ceil(lanes), widest(lanes, paired));
        let blocks = depth.div_ceil(DEPTH).max(1);
        let block_depth = depth.div_ceil(blocks).next_multiple_of(DEPTH_UNIT);
        Self { lanes, paired, panels, depth, blocks, block_depth }
    }

    #[inline(always)]
    pub fn steps(&self, block: usize) -> Range<usize> {
        block * self.block_depth..self.depth.min((block + 1) * self.block_depth)
    }

    #[inline(always)]
    pub fn columns(&self, panel: usize) -> Range<usize> {
        let vectors = self.panels.part(panel);
        vectors.start * self.lanes..vectors.end * self.lanes
    }

    /// The rows that `steps` take when packed. Pairing fills up the last triple and adds two.
    #[inline(always)]
    pub fn packed_rows(&self, steps: usize) -> usize {
        if self.paired { steps.next_multiple_of(3) + 2 } else { steps }
    }

    /// Where a packed block lies, in floats.
    #[inline(always)]
    pub fn packed(&self, panel: usize, block: usize) -> Range<usize> {
        let (columns, full) = (self.columns(panel), self.packed_rows(self.block_depth));
        let last = self.packed_rows(self.steps(self.blocks - 1).len());
        let start =
            columns.start * ((self.blocks - 1) * full + last) + block * full * columns.len();
        start..start + columns.len() * if block + 1 < self.blocks { full } else { last }
    }

    /// Cuts rows into tiles for one panel.
    #[inline(always)]
    pub fn heights(&self, rows: usize, panel: usize) -> Split {
        let width = self.panels.part(panel).len();
        Split::at_most(rows, tallest(self.lanes, self.paired, width))
    }
}
