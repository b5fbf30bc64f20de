//! Kernels that slide a window over feature maps. A map has a row for each pixel, image after
//! image, and a column for each channel.

use pulp::Simd;

use super::elementwise::vectors;
use super::lanes::Lanes;
use super::machine::dispatch;
use super::matrix::LINE;
use super::{InstructionSet, Matrix, Rows};

/// Maps that are only read. Unlike a matrix, they may have no padding, as an image has none.
#[derive(Clone, Copy)]
pub(crate) struct Maps<'a> {
    values: &'a [f32],
    channels: usize,
    stride: usize,
}

impl<'a> Maps<'a> {
    pub fn packed(values: &'a [f32], channels: usize) -> Self {
        Self { values, channels, stride: channels }
    }

    pub fn of(Rows { values, columns, stride, .. }: Rows<&'a [f32]>) -> Self {
        Self { values, channels: columns, stride }
    }

    /// Without the first so many pixels.
    pub fn skip(self, pixels: usize) -> Self {
        Self { values: &self.values[pixels * self.stride..], ..self }
    }

    /// Some pixels of maps that came from a matrix.
    pub fn rows(self, first: usize, rows: usize) -> Rows<&'a [f32]> {
        assert!(self.stride.is_multiple_of(LINE));
        let values = &self.values[first * self.stride..][..rows * self.stride];
        Rows { values, rows, columns: self.channels, stride: self.stride }
    }
}

/// A square window on square maps, with the sides of its input and output.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Window {
    pub kernel: usize,
    pub stride: usize,
    pub pad: usize,
    pub input: usize,
    pub output: usize,
}

impl Window {
    /// Whether each output pixel reads its own input pixel alone.
    pub fn is_pointwise(self) -> bool {
        self.kernel == 1 && self.stride == 1
    }

    /// Each row of the window at an output pixel that lies in the input: the first tap and the
    /// first input pixel of its run, and the run's length.
    #[inline(always)]
    fn runs(self, pixel: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        let Self { kernel, stride, pad, input, output } = self;
        let (line, x) = (pixel / output, pixel % output * stride);
        let (image, y) = (line / output, line % output * stride);
        let inside = move |at: usize| pad.saturating_sub(at)..kernel.min(input + pad - at);
        let across = inside(x);
        inside(y).map(move |row| {
            let start = (image * input + y + row - pad) * input + x + across.start - pad;
            (row * kernel + across.start, start, across.len())
        })
    }

    /// Lists each tap of [`runs`](Self::runs), with where its input pixel starts.
    #[inline(always)]
    fn taps(self, pixel: usize, stride: usize, taps: &mut Vec<(usize, usize)>) {
        taps.clear();
        for (tap, start, length) in self.runs(pixel) {
            taps.extend((0..length).map(|at| (tap + at, (start + at) * stride)));
        }
    }

    /// Writes what the window sees at each output pixel from `first` on as a row of `patches`.
    pub fn unfold(self, input: Maps, first: usize, mut patches: Rows<&mut [f32]>) {
        let Maps { values, channels, stride } = input;
        for row in 0..patches.rows {
            let (patch, mut filled) =
                (&mut patches.padded_row(row)[..self.kernel.pow(2) * channels], 0);
            for (tap, start, length) in self.runs(first + row) {
                patch[filled..tap * channels].fill(0.0);
                filled = (tap + length) * channels;
                let run = if stride == channels { length * channels } else { channels };
                for (at, to) in patch[tap * channels..filled].chunks_exact_mut(run).enumerate() {
                    to.copy_from_slice(&values[(start + at) * stride..][..run]);
                }
            }
            patch[filled..].fill(0.0);
        }
    }

    /// The reverse: adds each value of `patches` to the place that it would be read from.
    pub fn fold(
        self,
        set: InstructionSet,
        patches: Rows<&[f32]>,
        first: usize,
        mut input: Rows<&mut [f32]>,
    ) {
        let channels = input.columns;
        dispatch!(set, |_simd| for row in 0..patches.rows {
            for (tap, start, length) in self.runs(first + row) {
                for at in 0..length {
                    let from = &patches.padded_row(row)[(tap + at) * channels..][..channels];
                    input
                        .padded_row(start + at)
                        .iter_mut()
                        .zip(from)
                        .for_each(|(to, from)| *to += from);
                }
            }
        });
    }

    /// A convolution of each channel by itself. `weights` has a row for each tap.
    pub fn depthwise(
        self,
        set: InstructionSet,
        input: Maps,
        weights: &Matrix,
        first: usize,
        mut out: Rows<&mut [f32]>,
    ) {
        let (weights, mut taps) = (weights.all(), Vec::new());
        dispatch!(set, |simd| for row in 0..out.rows {
            self.taps(first + row, input.stride, &mut taps);
            for at in channels(simd, input.channels) {
                let mut sum = Lanes::splat(simd, 0.0);
                for &(tap, start) in &taps {
                    let weight = Lanes::load(simd, weights.values, tap * weights.stride + at);
                    sum = Lanes::load(simd, input.values, start + at).mul_add(weight, sum);
                }
                sum.store(out.padded_row(row), at);
            }
        });
    }

    /// Adds to the gradients of its weights and of its input.
    pub fn depthwise_back(
        self,
        set: InstructionSet,
        (input, d_input): (Maps, Rows<&mut [f32]>),
        (weights, d_weights): (&Matrix, &mut Matrix),
        first: usize,
        d_out: Rows<&[f32]>,
    ) {
        let (weights, d_weights, mut taps) = (weights.all(), d_weights.padded_mut(), Vec::new());
        dispatch!(set, |simd| for row in 0..d_out.rows {
            self.taps(first + row, input.stride, &mut taps);
            for at in channels(simd, input.channels) {
                let gradient = Lanes::load(simd, d_out.padded_row(row), at);
                for &(tap, start) in &taps {
                    let (tap, pixel) = (tap * weights.stride + at, start + at);
                    let sum = Lanes::load(simd, d_weights, tap);
                    Lanes::load(simd, input.values, pixel)
                        .mul_add(gradient, sum)
                        .store(d_weights, tap);
                    let sum = Lanes::load(simd, d_input.values, pixel);
                    Lanes::load(simd, weights.values, tap)
                        .mul_add(gradient, sum)
                        .store(d_input.values, pixel);
                }
            }
        });
    }

    pub fn max_pool(self, set: InstructionSet, input: Maps, mut out: Rows<&mut [f32]>) {
        let mut taps = Vec::new();
        dispatch!(set, |simd| for row in 0..out.rows {
            self.taps(row, input.stride, &mut taps);
            for at in channels(simd, input.channels) {
                let mut most = Lanes::splat(simd, f32::NEG_INFINITY);
                for &(_, start) in &taps {
                    most = most.max(Lanes::load(simd, input.values, start + at));
                }
                most.store(out.padded_row(row), at);
            }
        });
    }

    /// Adds each gradient to that of the first input that equals its output.
    pub fn max_pool_back(
        self,
        set: InstructionSet,
        (input, d_input): (Maps, Rows<&mut [f32]>),
        (out, d_out): (Rows<&[f32]>, Rows<&[f32]>),
    ) {
        let mut taps = Vec::new();
        dispatch!(set, |simd| for row in 0..out.rows {
            self.taps(row, input.stride, &mut taps);
            for at in channels(simd, input.channels) {
                let most = Lanes::load(simd, out.padded_row(row), at);
                let mut left = Lanes::load(simd, d_out.padded_row(row), at);
                for &(_, start) in &taps {
                    let passed =
                        left.where_positive(most - Lanes::load(simd, input.values, start + at));
                    (Lanes::load(simd, d_input.values, start + at) + (left - passed))
                        .store(d_input.values, start + at);
                    left = passed;
                }
            }
        });
    }
}

/// Where each vector starts in a padded row of so many channels.
#[inline(always)]
pub(super) fn channels<S: Simd>(simd: S, count: usize) -> impl Iterator<Item = usize> {
    vectors(simd, count.next_multiple_of(S::F32_LANES))
}
