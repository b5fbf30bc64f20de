//! A vector of floats with ordinary arithmetic, and the activation functions on it.

use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

use crate::Activation;

#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd> {
    simd: S,
    raw: S::f32s,
}

macro_rules! operator {
    ($trait:ident, $method:ident, $simd_method:ident) => {
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$simd_method(self.raw, other.raw))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

/// tanh(x) ≈ x·P(x²) / Q(x²) for |x| ≤ 9, beyond which it rounds to ±1. The coefficients, highest
/// first, are a minimax fit with a relative error of 2e-8 before rounding.
const TANH_LIMIT: f32 = 9.0;
const TANH_P: [f32; 5] = [1.3419777e-8, 2.0661231e-5, 0.003498994, 0.13383979, 1.0];
const TANH_Q: [f32; 5] = [7.804711e-7, 0.00032910352, 0.0258902, 0.467173, 1.0];

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self { simd, raw: simd.splat_f32s(value) }
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[f32], at: usize) -> Self {
        let bytes = bytemuck::cast_slice(&values[at..][..S::F32_LANES]);
        Self { simd, raw: bytemuck::pod_read_unaligned(bytes) }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], at: usize) {
        let lanes = bytemuck::cast_slice(std::slice::from_ref(&self.raw));
        values[at..][..S::F32_LANES].copy_from_slice(lanes);
    }

    #[inline(always)]
    fn with(self, raw: S::f32s) -> Self {
        Self { raw, ..self }
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    /// `self · factor + term`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        self.with(self.simd.mul_add_e_f32s(self.raw, factor.raw, term.raw))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f32s(self.raw))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.simd.reduce_sum_f32s(self.raw)
    }

    #[inline(always)]
    fn polynomial(self, [a, b, c, d, e]: [f32; 5]) -> Self {
        let sum = self.constant(a).mul_add(self, self.constant(b));
        let sum = sum.mul_add(self, self.constant(c));
        sum.mul_add(self, self.constant(d)).mul_add(self, self.constant(e))
    }

    #[inline(always)]
    pub fn tanh(self) -> Self {
        // In this order, x86 passes a NaN on.
        let below = self.simd.min_f32s(self.constant(TANH_LIMIT).raw, self.raw);
        let x = self.with(self.simd.max_f32s(self.constant(-TANH_LIMIT).raw, below));
        let square = x * x;
        x * square.polynomial(TANH_P) / square.polynomial(TANH_Q)
    }

    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        let half = self.constant(0.5);
        (self * half).tanh().mul_add(half, half)
    }

    /// The slope of tanh where its value is `self`.
    #[inline(always)]
    pub fn tanh_slope(self) -> Self {
        self.constant(1.0) - self * self
    }

    /// The slope of the sigmoid where its value is `self`.
    #[inline(always)]
    pub fn sigmoid_slope(self) -> Self {
        self - self * self
    }

    #[inline(always)]
    pub fn activate(self, activation: Activation) -> Self {
        match activation {
            Activation::Tanh => self.tanh(),
            Activation::Relu => self.with(self.simd.max_f32s(self.constant(0.0).raw, self.raw)),
            Activation::Linear => self,
        }
    }

    /// Carries the gradient `self` back through an activation that gave `output`.
    #[inline(always)]
    pub fn through(self, activation: Activation, output: Self) -> Self {
        match activation {
            Activation::Tanh => self * output.tanh_slope(),
            Activation::Relu => {
                let zero = self.constant(0.0).raw;
                let positive = self.simd.greater_than_f32s(output.raw, zero);
                self.with(self.simd.select_f32s(positive, self.raw, zero))
            }
            Activation::Linear => self,
        }
    }
}
