//! The 84 kernels, and their responses to several series side by side.
//!
//! A kernel has nine weights: 2 at three places and −1 at the rest. So its response is three times
//! the sum of three values, less the sum of all nine, which all kernels share.

use std::ops::Range;

use pulp::Simd;

use crate::Inputs;
use crate::simd::{Aligned, aligned, load, store};

pub(super) const TAPS: usize = 9;
/// The series that are transformed at once.
pub(super) const LANES: usize = 16;

/// The places of each kernel's three weights of 2.
pub(super) const KERNELS: [[usize; 3]; 84] = {
    let (mut kernels, mut count, mut code) = ([[0; 3]; 84], 0, 0);
    while code < TAPS * TAPS * TAPS {
        let places = [code / (TAPS * TAPS), code / TAPS % TAPS, code % TAPS];
        if places[0] < places[1] && places[1] < places[2] {
            kernels[count] = places;
            count += 1;
        }
        code += 1;
    }
    kernels
};

/// One channel of `N` series, step by step, between margins of zeros.
pub(super) struct Channel<const N: usize> {
    values: Aligned<[f32; N]>,
    margin: usize,
    dilation: usize,
    /// For each step, the sum of the nine values under a kernel.
    sums: Aligned<[f32; N]>,
}

impl<const N: usize> Channel<N> {
    /// The first of the `samples` is the longest. `scale` brings them within single precision.
    pub fn new(
        inputs: &Inputs,
        samples: &[usize],
        channel: usize,
        scale: f64,
        widest: usize,
    ) -> Self {
        let (steps, margin) = (inputs.steps(samples[0]), TAPS / 2 * widest);
        let mut values = aligned([0.0; N], steps + 2 * margin);
        for (lane, &sample) in samples.iter().enumerate() {
            let own = inputs.sample(sample)[channel..].iter().step_by(inputs.channels);
            values[margin..]
                .iter_mut()
                .zip(own)
                .for_each(|(at, it)| at[lane] = (it * scale) as f32);
        }
        Self { values, margin, dilation: 0, sums: aligned([0.0; N], steps) }
    }

    #[inline(always)]
    pub fn dilate(&mut self, dilation: usize) {
        self.dilation = dilation;
        let sums = self.sums.as_flattened_mut();
        sums.fill(0.0);
        for tap in 0..TAPS {
            let values = &self.values[self.margin + tap * dilation - TAPS / 2 * dilation..];
            for (sum, value) in sums.iter_mut().zip(values.as_flattened()) {
                *sum += value;
            }
        }
    }

    /// Writes a kernel's response at these steps into `out`, or adds it.
    #[inline(always)]
    pub fn respond(&self, kernel: usize, steps: Range<usize>, out: &mut [[f32; N]], adds: bool) {
        let start = self.margin + steps.start - TAPS / 2 * self.dilation;
        let (sums, count) = (self.sums[steps.clone()].as_flattened(), steps.len() * N);
        let tap = |at: usize| {
            &self.values[start + KERNELS[kernel][at] * self.dilation..].as_flattened()[..count]
        };
        let (a, b, c, sums) = (tap(0), tap(1), tap(2), &sums[..count]);
        let out = &mut out.as_flattened_mut()[..count];
        for at in 0..count {
            let response = 3.0 * (a[at] + b[at] + c[at]) - sums[at];
            out[at] = if adds { out[at] + response } else { response };
        }
    }
}

/// For each bias and series, adds the number of responses that are above the bias.
#[inline(always)]
pub(super) fn count_above<S: Simd>(
    simd: S,
    responses: &[[f32; LANES]],
    biases: &[f32],
    counts: &mut [[f32; LANES]],
) {
    for (biases, counts) in biases.chunks(8).zip(counts.chunks_mut(8)) {
        match biases.len() {
            1 => count_some::<S, 1>(simd, responses, biases, counts),
            2 => count_some::<S, 2>(simd, responses, biases, counts),
            3 => count_some::<S, 3>(simd, responses, biases, counts),
            4 => count_some::<S, 4>(simd, responses, biases, counts),
            5 | 6 => count_some::<S, 6>(simd, responses, biases, counts),
            _ => count_some::<S, 8>(simd, responses, biases, counts),
        }
    }
}

/// For up to `B` biases, whose counts stay in registers.
#[inline(always)]
fn count_some<S: Simd, const B: usize>(
    simd: S,
    responses: &[[f32; LANES]],
    biases: &[f32],
    out: &mut [[f32; LANES]],
) {
    let (mut limits, one) = ([simd.splat_f32s(0.0); B], simd.splat_f32s(1.0));
    for (limit, &bias) in limits.iter_mut().zip(biases) {
        *limit = simd.splat_f32s(bias);
    }
    for lane in (0..LANES).step_by(S::F32_LANES) {
        let mut counts = [simd.splat_f32s(0.0); B];
        for responses in responses {
            for at in 0..B {
                let is_above = simd.greater_than_f32s(load(responses, lane), limits[at]);
                counts[at] = simd.select_f32s(is_above, simd.add_f32s(counts[at], one), counts[at]);
            }
        }
        for (out, count) in out.iter_mut().zip(counts) {
            store(simd.add_f32s(load(out, lane), count), out, lane);
        }
    }
}
