//! The matrix product, cut into blocks that stay in the cache and pieces that cores can share.
//!
//! Each result is summed in an order that depends only on the product's depth. So it is the same
//! whichever other rows are computed with it, and however the pieces are shared.

use std::ops::Range;

use super::matrix::LINE;
use super::panels::Split;
use super::tile::{Tiles, tallest};
use super::{Machine, Matrix, Panels, Rows};

/// The most steps that a tile sums at once: a block of the right-hand matrix then fits in L1.
const DEPTH: usize = 128;
/// The multiplications that make a piece worth waking a core for.
const PIECE: usize = 2_000_000;
const MOST_PIECES: usize = 8;

/// The left-hand matrix. It is read one value at a time, so any strides will do.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    values: &'a [f32],
    rows: usize,
    depth: usize,
    row: usize,
    step: usize,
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

    /// Only the first `depth` columns.
    pub fn first(self, depth: usize) -> Self {
        Self { depth: depth.min(self.depth), ..self }
    }

    /// One row of ones, whose product sums the columns of the right-hand matrix.
    pub fn ones(depth: usize) -> Self {
        Self { values: &[1.0], rows: 1, depth, row: 0, step: 0 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Right<'a> {
    values: &'a [f32],
    depth: usize,
    columns: usize,
    order: Order,
}

#[derive(Clone, Copy)]
enum Order {
    Rows { stride: usize },
    Panels { lanes: usize },
}

impl<'a> From<Rows<&'a [f32]>> for Right<'a> {
    fn from(Rows { values, rows, columns, stride }: Rows<&'a [f32]>) -> Self {
        Self { values, depth: rows, columns, order: Order::Rows { stride } }
    }
}

impl<'a> From<&'a Panels> for Right<'a> {
    fn from(panels: &'a Panels) -> Self {
        let order = Order::Panels { lanes: panels.lanes };
        Self { values: &panels.buffer, depth: panels.rows, columns: panels.columns, order }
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

/// `out = start + left · right`.
#[inline]
pub(crate) fn multiply<'a>(
    machine: Machine,
    out: Rows<&mut [f32]>,
    start: Start,
    left: impl Into<Left<'a>>,
    right: impl Into<Right<'a>>,
) {
    Product::new(machine, out, start, left.into(), right.into()).run();
}

struct Product<'a> {
    machine: Machine<'a>,
    left: Left<'a>,
    right: Right<'a>,
    start: Start<'a>,
    out: *mut f32,
    out_row: usize,
    panels: Split,
}

// SAFETY: `out` comes from a slice that is borrowed mutably while the product lives, and each
// piece writes to panels of its own.
unsafe impl Sync for Product<'_> {}

impl<'a> Product<'a> {
    fn new(
        machine: Machine<'a>,
        out: Rows<&'a mut [f32]>,
        start: Start<'a>,
        left: Left<'a>,
        right: Right<'a>,
    ) -> Self {
        assert_eq!((out.rows, left.depth, out.columns), (left.rows, right.depth, right.columns));
        if let Start::Bias(bias) = start {
            assert_eq!((bias.rows(), bias.columns()), (1, out.columns));
        }
        if let Order::Panels { lanes } = right.order {
            assert_eq!(lanes, machine.set.lanes(), "packed for another instruction set");
        }
        let panels = Split::panels(machine.set, out.columns);
        let (out_row, out) = (out.stride, out.values.as_mut_ptr());
        Self { machine, left, right, start, out, out_row, panels }
    }

    fn run(&self) {
        let multiplications = self.left.rows * self.left.depth * self.right.columns;
        if self.left.rows == 0 || self.right.columns == 0 {
            return;
        }
        if multiplications < 2 * PIECE {
            return self.compute(0..self.panels.parts);
        }
        let count = 1 << (multiplications / PIECE).min(MOST_PIECES).min(self.panels.parts).ilog2();
        let pieces = Split::into_parts(self.panels.parts, count);
        self.machine.for_each(count, |piece| self.compute(pieces.part(piece)));
    }

    fn compute(&self, panels: Range<usize>) {
        let Self { left, right, .. } = *self;
        let set = self.machine.set;
        let (lanes, blocks) = (set.lanes(), Split::at_most(left.depth, DEPTH));
        for panel in panels {
            let vectors = self.panels.part(panel);
            let (column, width) = (vectors.start * lanes, vectors.len() * lanes);
            let heights = Split::at_most(left.rows, tallest(set.registers(), vectors.len()));
            let (panel_start, right_step) = match right.order {
                Order::Rows { stride } => (column, stride),
                Order::Panels { .. } => (column * right.depth, width),
            };
            for block in 0..blocks.parts {
                let steps = blocks.part(block);
                let out = self.out.wrapping_add(column);
                let (start, start_row) = match self.start {
                    Start::Zero if block == 0 => (std::ptr::null(), 0),
                    Start::Bias(bias) if block == 0 => (bias.padded()[column..].as_ptr(), 0),
                    _ => (out.cast_const(), self.out_row),
                };
                let at = |offset| right.values.as_ptr().wrapping_add(offset);
                // The tiles of this block share the work of fetching the next one.
                let (ahead, ahead_step, ahead_tile) = match right.order {
                    Order::Rows { stride } if block + 1 < blocks.parts => {
                        (at(column + steps.end * stride), stride, LINE)
                    }
                    Order::Rows { stride } => (at(column + width), stride, LINE),
                    Order::Panels { .. } => {
                        let step = width.div_ceil(heights.parts);
                        (at(panel_start + steps.end * width), step, step * steps.len())
                    }
                };
                let mut tiles = Tiles {
                    count: 0,
                    depth: steps.len(),
                    left: left.values.as_ptr().wrapping_add(steps.start * left.step),
                    left_row: left.row,
                    left_step: left.step,
                    right: at(panel_start + steps.start * right_step),
                    right_step,
                    start,
                    start_row,
                    out,
                    out_row: self.out_row,
                    ahead,
                    ahead_step,
                    ahead_tile,
                };
                let Split { parts, short, longer } = heights;
                for (count, height) in [(longer, short + 1), (parts - longer, short)] {
                    if count > 0 {
                        tiles.count = count;
                        // SAFETY: the shapes were checked in `new`, and the tiles lie within them
                        // once columns are rounded up to whole vectors, as all rows are padded.
                        unsafe { tiles.run(set, height, vectors.len()) };
                        tiles.skip(count, height);
                    }
                }
            }
        }
    }
}
