//! The matrix product, in blocks that stay in the cache and pieces that cores can share.
//!
//! Sharing changes no bit of a result. Nor do the other rows of the product, unless their number
//! decides whether it is paired.

use std::cell::Cell;

use super::blocking::{Blocking, DEPTH, Split, WIDEST};
use super::machine::dispatch;
use super::matrix::{Buffer, LINE};
use super::operand::Right;
use super::pairing::{LEFT_ROW, prepare_left};
use super::panels::Source;
use super::tile::Tiles;
use super::{Left, Machine, Rows, Start, Usage};

/// The multiplications that make a piece worth waking a core for.
const PIECE: usize = 2_000_000;
const MOST_PIECES: usize = 8;

thread_local! {
    // Taken while in use, since a thread that waits for pieces may start on another product.
    static PREPARED_LEFT: Cell<Buffer> = Cell::default();
    static PREPARED_RIGHT: Cell<Buffer> = Cell::default();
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
    // With nothing to fetch, the tiles ask again and again for one line that they have anyway.
    let left = left.into();
    multiply_and_fetch(machine, out, start, left, right.into(), &left.values[..0]);
}

/// Meanwhile fetches `upcoming` into the cache, so that the next kernel need not wait for it.
pub(crate) fn multiply_and_fetch(
    machine: Machine,
    out: Rows<&mut [f32]>,
    start: Start,
    left: Left,
    right: Right,
    upcoming: &[f32],
) {
    let (blocking, columns) = match right {
        Right::Panels(panels) => (panels.blocking, panels.columns),
        Right::Rows(Rows { rows, columns, .. }) => {
            let paired = Usage::once(left.rows).pays_to_pair(machine, rows, columns);
            (Blocking::new(machine.set, paired, rows, columns), columns)
        }
    };
    assert_eq!((out.rows, left.depth, out.columns), (left.rows, blocking.depth, columns));
    assert_eq!(blocking.lanes, machine.set.lanes(), "packed for another instruction set");
    if let Start::Bias(bias) = start {
        assert_eq!((bias.rows(), bias.columns()), (1, columns));
    }
    if left.rows == 0 || columns == 0 {
        return;
    }

    let (out_row, out) = (out.stride, out.values.as_mut_ptr());
    let product = Product { machine, blocking, left, right, start, out, out_row, upcoming };
    if blocking.paired {
        let mut prepared = PREPARED_LEFT.take();
        prepared.reserve(blocking.blocks * left.rows * LEFT_ROW);
        let values = &mut *prepared;
        dispatch!(machine.set, |simd| prepare_left(simd, left, &blocking, values));
        Product { left: Left { values: &prepared, row: LEFT_ROW, step: 1, ..left }, ..product }
            .share(columns);
        PREPARED_LEFT.set(prepared);
    } else {
        product.share(columns);
    }
}

struct Product<'a> {
    machine: Machine<'a>,
    blocking: Blocking,
    left: Left<'a>,
    right: Right<'a>,
    start: Start<'a>,
    out: *mut f32,
    out_row: usize,
    upcoming: &'a [f32],
}

// SAFETY: `out` comes from a slice that is borrowed mutably while the product lives, and each
// piece writes to panels of its own.
unsafe impl Sync for Product<'_> {}

impl Product<'_> {
    fn share(&self, columns: usize) {
        // With fewer rows than this, the time goes into reading the right-hand matrix.
        let work = self.left.rows.max(6) * self.left.depth * columns;
        let panels = self.blocking.panels.parts;
        // A power of two, which divides evenly among two or four cores.
        let count = 1 << (work / PIECE).min(panels).clamp(1, MOST_PIECES).ilog2();
        let pieces = Split::into_parts(panels, count);
        let backwards = matches!(self.right, Right::Panels(panels) if panels.turn());
        self.machine.for_each(count, |piece| {
            let mut prepared = PREPARED_RIGHT.take();
            for turn in pieces.part(piece) {
                let panel = if backwards { panels - 1 - turn } else { turn };
                let next =
                    if backwards { panel.saturating_sub(1) } else { (panel + 1).min(panels - 1) };
                self.panel(panel, next, &mut prepared);
            }
            PREPARED_RIGHT.set(prepared);
        });
    }

    fn panel(&self, panel: usize, next_panel: usize, prepared: &mut Buffer) {
        let (blocking, set) = (&self.blocking, self.machine.set);
        let (columns, heights) = (blocking.columns(panel), blocking.heights(self.left.rows, panel));
        // Each panel fetches its share of what is upcoming, spread over all its tiles' steps.
        let (mut upcoming, mut upcoming_step) = (self.upcoming.as_ptr().cast::<u8>(), 0);
        if !self.upcoming.is_empty() {
            let share = size_of_val(self.upcoming).div_ceil(blocking.panels.parts);
            upcoming = upcoming.wrapping_add(panel * share);
            upcoming_step = share.div_ceil((heights.parts * blocking.depth).max(1));
        }
        for block in 0..blocking.blocks {
            let mut tiles = Tiles { upcoming, upcoming_step, ..self.tiles(columns.start, block) };
            // The tiles of this block share the work of fetching the next one.
            let next =
                if block + 1 < blocking.blocks { (panel, block + 1) } else { (next_panel, 0) };
            match self.right {
                Right::Panels(panels) => {
                    tiles.right = panels.buffer[blocking.packed(panel, block)].as_ptr();
                    tiles.right_step = columns.len();
                    tiles.ahead = panels.buffer[blocking.packed(next.0, next.1)].as_ptr();
                    tiles.ahead_step = columns.len().div_ceil(heights.parts);
                    (tiles.ahead_tile, tiles.ahead_tiles) =
                        (tiles.ahead_step * tiles.depth, heights.parts);
                }
                Right::Rows(matrix) => {
                    let corner = |(panel, block)| {
                        let (row, column) =
                            (blocking.steps(block).start, blocking.columns(panel).start);
                        matrix.values.as_ptr().wrapping_add(row * matrix.stride + column)
                    };
                    (tiles.right, tiles.right_step) = (corner((panel, block)), matrix.stride);
                    (tiles.ahead, tiles.ahead_step) = (corner(next), matrix.stride);
                    (tiles.ahead_tile, tiles.ahead_tiles) = (LINE, columns.len() / LINE + 1);
                    if blocking.paired {
                        prepared.reserve((DEPTH + 2) * WIDEST * LINE);
                        let packed = &mut prepared[..blocking.packed(panel, block).len()];
                        Source { matrix, transposed: false }
                            .pack(set, blocking, panel, block, packed);
                        tiles.right = packed.as_ptr();
                    }
                }
            }
            // SAFETY: the shapes were checked at the start, and the tiles lie within them once
            // columns are rounded up to whole vectors, as all rows are padded. If paired, both
            // matrices have been prepared.
            unsafe { tiles.run(set, blocking.paired, heights, blocking.panels.part(panel).len()) };
            upcoming = tiles.upcoming;
        }
    }

    /// All but the right-hand matrix.
    #[inline(always)]
    fn tiles(&self, column: usize, block: usize) -> Tiles {
        let (left, steps, out) =
            (self.left, self.blocking.steps(block), self.out.wrapping_add(column));
        let (start, start_row) = match self.start {
            Start::Zero if block == 0 => (std::ptr::null(), 0),
            Start::Bias(bias) if block == 0 => (bias.padded()[column..].as_ptr(), 0),
            _ => (out.cast_const(), self.out_row),
        };
        let first = if self.blocking.paired {
            block * left.rows * LEFT_ROW
        } else {
            steps.start * left.step
        };
        Tiles {
            depth: steps.len(),
            left: left.values.as_ptr().wrapping_add(first),
            left_row: left.row,
            left_step: left.step,
            start,
            start_row,
            out,
            out_row: self.out_row,
            ..Tiles::default()
        }
    }
}
