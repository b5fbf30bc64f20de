//! Operations on each value of whole padded rows: activations, sums and dropout.

use pulp::Simd;

use super::lanes::Lanes;
use super::machine::dispatch;
use super::{InstructionSet, Rows};
use crate::Activation;

/// Where each vector starts in `length` floats.
#[inline(always)]
pub(super) fn vectors<S: Simd>(_: S, length: usize) -> impl Iterator<Item = usize> {
    (0..length / S::F32_LANES).map(|vector| vector * S::F32_LANES)
}

pub(crate) fn activate(set: InstructionSet, activation: Activation, values: &mut [f32]) {
    dispatch!(set, |simd| for at in vectors(simd, values.len()) {
        Lanes::load(simd, values, at).activate(activation).store(values, at);
    });
}

/// Carries `gradient` back through an activation that gave `scale · outputs`.
pub(crate) fn scale_by_slope(
    set: InstructionSet,
    activation: Activation,
    gradient: &mut [f32],
    outputs: &[f32],
    scale: f32,
) {
    dispatch!(set, |simd| for at in vectors(simd, gradient.len()) {
        let output = Lanes::load(simd, outputs, at) * Lanes::splat(simd, scale);
        Lanes::load(simd, gradient, at).through(activation, output).store(gradient, at);
    });
}

/// `sum += factor · values`.
pub(crate) fn add_scaled(set: InstructionSet, sum: &mut [f32], factor: f32, values: &[f32]) {
    dispatch!(set, |simd| for at in vectors(simd, sum.len()) {
        let before = Lanes::load(simd, sum, at);
        Lanes::load(simd, values, at).mul_add(Lanes::splat(simd, factor), before).store(sum, at);
    });
}

pub(crate) fn dot(set: InstructionSet, a: &[f32], b: &[f32]) -> f64 {
    /// Short enough that a sum in single precision stays accurate.
    const RUN: usize = 512;
    let mut total = 0.0;
    dispatch!(set, |simd| for (a, b) in a.chunks(RUN).zip(b.chunks(RUN)) {
        let mut sum = Lanes::splat(simd, 0.0);
        for at in vectors(simd, a.len()) {
            sum = Lanes::load(simd, a, at).mul_add(Lanes::load(simd, b, at), sum);
        }
        total += f64::from(sum.sum());
    });
    total
}

/// A random mask that is a function of its key, so the backward pass can apply it again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dropout {
    pub rate: f64,
    pub key: u64,
}

impl Dropout {
    /// The mask of another layer in the same step.
    pub fn layer(self, layer: usize) -> Self {
        Self {
            key: self.key.wrapping_add((layer as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)),
            ..self
        }
    }

    pub fn kept(self) -> f32 {
        (1.0 - self.rate) as f32
    }

    /// Zeroes the share `rate` of the values, and scales the rest up to keep their expected sum.
    pub fn apply(self, set: InstructionSet, values: Rows<&mut [f32]>) {
        if self.rate == 0.0 {
            return;
        }
        let (threshold, scale) = ((self.rate * 2f64.powi(32)) as u32, 1.0 / self.kept());
        let (low, high) = (self.key as u32, (self.key >> 32) as u32);
        dispatch!(set, |_simd| for (at, value) in values.values.iter_mut().enumerate() {
            let draw = scramble(scramble(at as u32 ^ low) ^ high);
            *value = if draw < threshold { 0.0 } else { *value * scale };
        });
    }
}

/// MurmurHash3's finaliser.
#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}
