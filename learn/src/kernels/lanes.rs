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

    /// # Safety
    /// `values` must be valid for a vector.
    #[inline(always)]
    pub unsafe fn read(simd: S, values: *const f32) -> Self {
        // SAFETY: the caller's promise.
        Self { simd, raw: unsafe { values.cast::<S::f32s>().read_unaligned() } }
    }

    /// # Safety
    /// `values` must be valid for a vector.
    #[inline(always)]
    pub unsafe fn write(self, values: *mut f32) {
        // SAFETY: the caller's promise.
        unsafe { values.cast::<S::f32s>().write_unaligned(self.raw) }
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
    pub fn largest(self) -> f32 {
        self.simd.reduce_max_f32s(self.raw)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(self.simd.abs_f32s(self.raw))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max_f32s(self.raw, other.raw))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(self.simd.min_f32s(self.raw, other.raw))
    }

    /// The first `count` lanes, and zeros after them.
    #[inline(always)]
    pub fn first(self, count: usize) -> Self {
        const PLACES: [f32; 16] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        self.where_positive(self.constant(count as f32) - Self::load(self.simd, &PLACES, 0))
    }

    #[inline(always)]
    pub fn where_positive(self, condition: Self) -> Self {
        let zero = self.constant(0.0).raw;
        let positive = self.simd.greater_than_f32s(condition.raw, zero);
        self.with(self.simd.select_f32s(positive, self.raw, zero))
    }

    /// `1 / self` for a magnitude, and finite for zero.
    #[inline(always)]
    pub fn inverse_scale(self) -> Self {
        self.constant(1.0) / self.max(self.constant(f32::MIN_POSITIVE))
    }

    /// `a₀ b₀ a₁ b₁ …`, in two vectors. The SIMD library has no such shuffle.
    #[inline(always)]
    pub fn interleave(self, other: Self) -> [Self; 2] {
        use bytemuck::cast;
        let (a, b) = (self.raw, other.raw);
        let [low, high]: [S::f32s; 2] = match S::F32_LANES {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the processor has vectors this wide, hence AVX-512.
            16 => unsafe {
                use std::arch::x86_64::_mm512_permutex2var_ps as pick;
                let low = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23_i32];
                let high = [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31_i32];
                cast([pick(cast(a), cast(low), cast(b)), pick(cast(a), cast(high), cast(b))])
            },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: likewise for AVX.
            8 => unsafe {
                use std::arch::x86_64::{
                    _mm256_permute2f128_ps as halves, _mm256_unpackhi_ps, _mm256_unpacklo_ps,
                };
                let (low, high) =
                    (_mm256_unpacklo_ps(cast(a), cast(b)), _mm256_unpackhi_ps(cast(a), cast(b)));
                cast([halves::<0x20>(low, high), halves::<0x31>(low, high)])
            },
            4 => {
                let (a, b): ([f32; 4], [f32; 4]) = (cast(a), cast(b));
                cast([a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]])
            }
            _ => [a, b],
        };
        [self.with(low), self.with(high)]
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
            Activation::Relu => self.constant(0.0).max(self),
            Activation::Linear => self,
        }
    }

    /// Carries the gradient `self` back through an activation that gave `output`.
    #[inline(always)]
    pub fn through(self, activation: Activation, output: Self) -> Self {
        match activation {
            Activation::Tanh => self * output.tanh_slope(),
            Activation::Relu => self.where_positive(output),
            Activation::Linear => self,
        }
    }
}
