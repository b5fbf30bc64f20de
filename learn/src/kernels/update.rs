//! The optimizers' arithmetic, in one pass over a matrix of weights.

use pulp::Simd;

use super::InstructionSet;
use super::elementwise::vectors;
use super::lanes::Lanes;
use super::machine::dispatch;

/// An optimizer's constants at one step. A `share` is what a new value adds to a running mean.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Rule {
    /// `rate` and `correction` make up for the means having started at zero.
    Adam {
        rate: f32,
        share: f32,
        square_share: f32,
        correction: f32,
        epsilon: f32,
    },
    RmsProp {
        rate: f32,
        square_share: f32,
        epsilon: f32,
    },
    Sgdm {
        rate: f32,
        momentum: f32,
    },
}

pub(crate) struct Update<'a> {
    pub weights: &'a mut [f32],
    pub gradient: &'a [f32],
    /// The optimizer's running values. Only Adam has a second.
    pub first: &'a mut [f32],
    pub second: &'a mut [f32],
    /// The gradient that is followed is `scale · gradient + l2 · weights`.
    pub scale: f32,
    pub l2: f32,
}

impl Update<'_> {
    pub fn run(self, set: InstructionSet, rule: Rule) {
        dispatch!(set, |simd| self.values(simd, rule));
    }

    #[inline(always)]
    fn values<S: Simd>(self, simd: S, rule: Rule) {
        let Self { weights, gradient, first, second, scale, l2 } = self;
        let (scale, l2) = (Lanes::splat(simd, scale), Lanes::splat(simd, l2));
        for at in vectors(simd, weights.len()) {
            let weight = Lanes::load(simd, weights, at);
            let gradient = Lanes::load(simd, gradient, at).mul_add(scale, l2 * weight);
            let change = match rule {
                Rule::Adam { rate, share, square_share, correction, epsilon } => {
                    let mean = blend(simd, first, at, gradient, share);
                    let size = blend(simd, second, at, gradient * gradient, square_share).sqrt();
                    let (correction, epsilon) =
                        (Lanes::splat(simd, correction), Lanes::splat(simd, epsilon));
                    Lanes::splat(simd, rate) * mean / size.mul_add(correction, epsilon)
                }
                Rule::RmsProp { rate, square_share, epsilon } => {
                    let size = blend(simd, first, at, gradient * gradient, square_share).sqrt();
                    Lanes::splat(simd, rate) * gradient / (size + Lanes::splat(simd, epsilon))
                }
                Rule::Sgdm { rate, momentum } => {
                    let kept = Lanes::load(simd, first, at) * Lanes::splat(simd, momentum);
                    let velocity = gradient.mul_add(Lanes::splat(simd, rate), kept);
                    velocity.store(first, at);
                    velocity
                }
            };
            (weight - change).store(weights, at);
        }
    }
}

/// Moves a running mean towards `value`, and returns it. Nothing is subtracted, so a mean of squares
/// that has overflowed stays infinite and holds its weight still, as in PyTorch.
#[inline(always)]
fn blend<S: Simd>(simd: S, means: &mut [f32], at: usize, value: Lanes<S>, share: f32) -> Lanes<S> {
    let kept = Lanes::load(simd, means, at) * Lanes::splat(simd, 1.0 - share);
    let after = value.mul_add(Lanes::splat(simd, share), kept);
    after.store(means, at);
    after
}
