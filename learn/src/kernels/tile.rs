//! The innermost loop of every product: a few rows by a few vectors, summed in registers.

use pulp::Simd;

use super::InstructionSet;
use super::machine::dispatch;

pub(super) const TALLEST: usize = 8;

/// A column of equal tiles, one below the other: `out = start + left · right`.
/// Strides count floats.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub count: usize,
    pub depth: usize,
    pub left: *const f32,
    pub left_row: usize,
    pub left_step: usize,
    pub right: *const f32,
    pub right_step: usize,
    /// Null for zeros.
    pub start: *const f32,
    pub start_row: usize,
    pub out: *mut f32,
    pub out_row: usize,
    /// What to fetch into the cache meanwhile. It is never read, so it may point anywhere.
    pub ahead: *const f32,
    pub ahead_step: usize,
    pub ahead_tile: usize,
}

impl Tiles {
    /// Moves down by `count` tiles of `height` rows.
    #[inline(always)]
    pub fn skip(&mut self, count: usize, height: usize) {
        self.left = self.left.wrapping_add(count * height * self.left_row);
        self.start = self.start.wrapping_add(count * height * self.start_row);
        self.out = self.out.wrapping_add(count * height * self.out_row);
        self.ahead = self.ahead.wrapping_add(count * self.ahead_tile);
    }

    /// Computes tiles of `height` rows by `width` vectors.
    ///
    /// # Safety
    /// `left`, `right`, `start` and `out` must be valid for that many rows, vectors and steps at
    /// their strides, and nothing else may use that part of `out` meanwhile.
    #[inline]
    pub unsafe fn run(&self, set: InstructionSet, height: usize, width: usize) {
        type Run = unsafe fn(InstructionSet, &Tiles);
        const fn widths<const HEIGHT: usize>() -> [Run; 4] {
            [run::<HEIGHT, 1>, run::<HEIGHT, 2>, run::<HEIGHT, 3>, run::<HEIGHT, 4>]
        }
        const SHAPES: [[Run; 4]; TALLEST] = [
            widths::<1>(),
            widths::<2>(),
            widths::<3>(),
            widths::<4>(),
            widths::<5>(),
            widths::<6>(),
            widths::<7>(),
            widths::<8>(),
        ];
        // SAFETY: the caller's promise.
        unsafe { SHAPES[height - 1][width - 1](set, self) }
    }
}

/// The most rows whose sums fit in the registers, beside a row of `right` and a value of `left`.
#[inline(always)]
pub(super) fn tallest(registers: usize, width: usize) -> usize {
    ((registers - 1 - width) / width).min(TALLEST)
}

/// # Safety
/// See [`Tiles::run`].
unsafe fn run<const HEIGHT: usize, const WIDTH: usize>(set: InstructionSet, tiles: &Tiles) {
    // SAFETY: the caller's promise.
    dispatch!(set, |simd| unsafe { column::<_, HEIGHT, WIDTH>(simd, *tiles) });
}

/// # Safety
/// See [`Tiles::run`].
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices are also offsets in memory")]
unsafe fn column<S: Simd, const HEIGHT: usize, const WIDTH: usize>(simd: S, mut tiles: Tiles) {
    let zero = simd.splat_f32s(0.0);
    for _ in 0..tiles.count {
        let mut sums = [[zero; WIDTH]; HEIGHT];
        let (mut left, mut right, mut ahead) = (tiles.left, tiles.right, tiles.ahead);
        // SAFETY: every access is within HEIGHT rows, WIDTH vectors and `depth` steps.
        unsafe {
            for _ in 0..tiles.depth {
                prefetch(ahead);
                let row = right.cast::<[S::f32s; WIDTH]>().read_unaligned();
                for i in 0..HEIGHT {
                    let value = simd.splat_f32s(*left.add(i * tiles.left_row));
                    for j in 0..WIDTH {
                        sums[i][j] = simd.mul_add_e_f32s(value, row[j], sums[i][j]);
                    }
                }
                left = left.wrapping_add(tiles.left_step);
                right = right.wrapping_add(tiles.right_step);
                ahead = ahead.wrapping_add(tiles.ahead_step);
            }
            if !tiles.start.is_null() {
                for i in 0..HEIGHT {
                    let start = tiles.start.add(i * tiles.start_row).cast::<S::f32s>();
                    for j in 0..WIDTH {
                        sums[i][j] = simd.add_f32s(sums[i][j], start.add(j).read_unaligned());
                    }
                }
            }
            for i in 0..HEIGHT {
                let out = tiles.out.add(i * tiles.out_row).cast::<S::f32s>();
                for j in 0..WIDTH {
                    out.add(j).write_unaligned(sums[i][j]);
                }
            }
        }
        tiles.skip(1, HEIGHT);
    }
}

#[inline(always)]
pub(super) fn prefetch(address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
