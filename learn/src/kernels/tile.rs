//! The innermost loop of every product: a few rows by a few vectors, summed in registers.

#![expect(clippy::needless_range_loop, reason = "the indices are also offsets in memory")]

use pulp::Simd;

use super::InstructionSet;
use super::blocking::{Split, TALLEST, WIDEST, tallest, widest};
use super::lanes::Lanes;
use super::machine::dispatch;
use super::matrix::LINE;
use super::pairing::{LEFT_CORRECTION, LEFT_ROW, LEFT_SCALE};

/// A column of tiles, one below the other: `out = start + left · right`. Strides count floats.
#[derive(Clone, Copy, Default)]
pub(super) struct Tiles {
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
    /// The number of tiles after which all of it has been fetched.
    pub ahead_tiles: usize,
    /// A second such stream, which runs on from tile to tile. Its stride counts bytes.
    pub upcoming: *const u8,
    pub upcoming_step: usize,
}

/// Computes a number of equal tiles, and moves below them.
type Kernel = unsafe fn(InstructionSet, &mut Tiles, usize);

const KERNELS: [[[Kernel; WIDEST]; TALLEST]; 2] = [heights::<false>(), heights::<true>()];

const fn heights<const PAIRED: bool>() -> [[Kernel; WIDEST]; TALLEST] {
    const fn widths<const P: bool, const H: usize>() -> [Kernel; WIDEST] {
        [kernel::<P, H, 1>, kernel::<P, H, 2>, kernel::<P, H, 3>, kernel::<P, H, 4>]
    }
    [
        widths::<PAIRED, 1>(),
        widths::<PAIRED, 2>(),
        widths::<PAIRED, 3>(),
        widths::<PAIRED, 4>(),
        widths::<PAIRED, 5>(),
        widths::<PAIRED, 6>(),
        widths::<PAIRED, 7>(),
        widths::<PAIRED, 8>(),
    ]
}

/// # Safety
/// See [`Tiles::run`].
unsafe fn kernel<const PAIRED: bool, const HEIGHT: usize, const WIDTH: usize>(
    set: InstructionSet,
    tiles: &mut Tiles,
    count: usize,
) {
    // SAFETY: the caller's promise.
    dispatch!(set, |simd| unsafe { tiles.column::<_, PAIRED, HEIGHT, WIDTH>(simd, count) });
    tiles.move_down(count, HEIGHT);
}

impl Tiles {
    /// Computes tiles of these `heights`, each `width` vectors wide.
    ///
    /// # Safety
    /// `left`, `right`, `start` and `out` must be valid for that many rows, vectors and steps at
    /// their strides, and nothing else may use that part of `out` meanwhile. If `paired`, `left`
    /// and `right` must instead be blocks as `pairing` prepares them.
    #[inline(always)]
    pub unsafe fn run(&mut self, set: InstructionSet, paired: bool, heights: Split, width: usize) {
        let Split { parts, short, longer } = heights;
        for (count, height) in [(longer, short + 1), (parts - longer, short)] {
            if count > 0 {
                // SAFETY: the caller's promise.
                unsafe { KERNELS[usize::from(paired)][height - 1][width - 1](set, self, count) };
            }
        }
    }

    #[inline(always)]
    fn move_down(&mut self, count: usize, height: usize) {
        self.left = self.left.wrapping_add(count * height * self.left_row);
        self.start = self.start.wrapping_add(count * height * self.start_row);
        self.out = self.out.wrapping_add(count * height * self.out_row);
        self.ahead = self.ahead.wrapping_add(count * self.ahead_tile);
        self.ahead_tiles = self.ahead_tiles.saturating_sub(count);
        if self.ahead_tiles == 0 {
            (self.ahead, self.ahead_step) = (self.right, 0);
        }
        self.upcoming = self.upcoming.wrapping_add(count * self.depth * self.upcoming_step);
    }

    /// # Safety
    /// See [`Tiles::run`].
    #[inline(always)]
    unsafe fn column<S: Simd, const PAIRED: bool, const HEIGHT: usize, const WIDTH: usize>(
        mut self,
        simd: S,
        count: usize,
    ) {
        // Spares the compiler the shapes that this instruction set never gets.
        if const { WIDTH > widest(S::F32_LANES, PAIRED) || HEIGHT > tallest(S::F32_LANES, PAIRED, WIDTH) }
        {
            unreachable!("the tile does not fit in the registers");
        }
        for _ in 0..count {
            // SAFETY: the caller's promise.
            unsafe {
                if PAIRED {
                    self.paired::<_, HEIGHT, WIDTH>(simd);
                } else {
                    self.direct::<_, HEIGHT, WIDTH>(simd);
                }
            }
            self.move_down(1, HEIGHT);
        }
    }

    /// # Safety
    /// See [`Tiles::run`].
    #[inline(always)]
    unsafe fn direct<S: Simd, const HEIGHT: usize, const WIDTH: usize>(&self, simd: S) {
        let mut sums = [[Lanes::splat(simd, 0.0); WIDTH]; HEIGHT];
        let Self { mut left, mut right, mut ahead, mut upcoming, .. } = *self;
        // SAFETY: every access is within HEIGHT rows, WIDTH vectors and `depth` steps.
        unsafe {
            for _ in 0..self.depth {
                prefetch(ahead);
                prefetch(upcoming);
                upcoming = upcoming.wrapping_add(self.upcoming_step);
                add_step(simd, &mut sums, left, self.left_row, right);
                left = left.wrapping_add(self.left_step);
                right = right.wrapping_add(self.right_step);
                ahead = ahead.wrapping_add(self.ahead_step);
            }
            self.store(simd, sums);
        }
    }

    /// # Safety
    /// See [`Tiles::run`].
    #[inline(always)]
    unsafe fn paired<S: Simd, const HEIGHT: usize, const WIDTH: usize>(&self, simd: S) {
        let (width, triples) = (WIDTH * S::F32_LANES, self.depth.div_ceil(3));
        let mut sums = [[Lanes::splat(simd, 0.0); WIDTH]; HEIGHT];
        let Self { mut left, mut right, mut ahead, mut upcoming, .. } = *self;
        // Narrow tiles have no time for three fetches a triple, and move through memory more slowly.
        let fetches = if S::F32_LANES == LINE { 3 } else { 1 };
        // SAFETY: prepared blocks hold whole triples, and their corrections and scales.
        unsafe {
            let corrections = read_row::<S, WIDTH>(simd, right.add(triples * 3 * width));
            for i in 0..HEIGHT {
                let correction = Lanes::splat(simd, *left.add(i * LEFT_ROW + LEFT_CORRECTION));
                for j in 0..WIDTH {
                    prefetch(self.out.add(i * self.out_row + j * S::F32_LANES));
                    sums[i][j] = correction + corrections[j];
                }
            }
            for _ in 0..triples {
                for i in 0..fetches {
                    prefetch(ahead.wrapping_add(i * self.ahead_step));
                }
                prefetch(upcoming);
                ahead = ahead.wrapping_add(3 * self.ahead_step);
                upcoming = upcoming.wrapping_add(3 * self.upcoming_step);

                let b0 = read_row::<S, WIDTH>(simd, right);
                let b1 = read_row::<S, WIDTH>(simd, right.add(width));
                for i in 0..HEIGHT {
                    let a0 = Lanes::splat(simd, *left.add(i * LEFT_ROW));
                    let a1 = Lanes::splat(simd, *left.add(i * LEFT_ROW + 1));
                    for j in 0..WIDTH {
                        sums[i][j] = (a0 + b1[j]).mul_add(a1 + b0[j], sums[i][j]);
                    }
                }
                add_step(simd, &mut sums, left.add(2), LEFT_ROW, right.add(2 * width));
                (left, right) = (left.add(3), right.add(3 * width));
            }
            let scales = read_row::<S, WIDTH>(simd, right.add(width));
            for i in 0..HEIGHT {
                let scale = Lanes::splat(simd, *self.left.add(i * LEFT_ROW + LEFT_SCALE));
                for j in 0..WIDTH {
                    sums[i][j] = sums[i][j] * scales[j] * scale;
                }
            }
            self.store(simd, sums);
        }
    }

    /// # Safety
    /// See [`Tiles::run`].
    #[inline(always)]
    unsafe fn store<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        mut sums: [[Lanes<S>; WIDTH]; HEIGHT],
    ) {
        // SAFETY: every access is within HEIGHT rows and WIDTH vectors.
        unsafe {
            if !self.start.is_null() {
                for i in 0..HEIGHT {
                    let start = read_row::<S, WIDTH>(simd, self.start.add(i * self.start_row));
                    for j in 0..WIDTH {
                        sums[i][j] = sums[i][j] + start[j];
                    }
                }
            }
            for i in 0..HEIGHT {
                for j in 0..WIDTH {
                    sums[i][j].write(self.out.add(i * self.out_row + j * S::F32_LANES));
                }
            }
        }
    }
}

/// Adds the product of a column of `left` and a row of `right`.
///
/// # Safety
/// Both must be valid for the size of `sums`.
#[inline(always)]
unsafe fn add_step<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    sums: &mut [[Lanes<S>; WIDTH]; HEIGHT],
    left: *const f32,
    left_row: usize,
    right: *const f32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let row = read_row::<S, WIDTH>(simd, right);
        for i in 0..HEIGHT {
            let value = Lanes::splat(simd, *left.add(i * left_row));
            for j in 0..WIDTH {
                sums[i][j] = value.mul_add(row[j], sums[i][j]);
            }
        }
    }
}

/// # Safety
/// `values` must be valid for `WIDTH` vectors.
#[inline(always)]
unsafe fn read_row<S: Simd, const WIDTH: usize>(simd: S, values: *const f32) -> [Lanes<S>; WIDTH] {
    let mut row = [Lanes::splat(simd, 0.0); WIDTH];
    for j in 0..WIDTH {
        // SAFETY: the caller's promise.
        row[j] = unsafe { Lanes::read(simd, values.add(j * S::F32_LANES)) };
    }
    row
}

/// Starts bringing a line of memory into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
