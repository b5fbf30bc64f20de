//! Loops over slices, compiled for the widest vectors that the processor has.

use aligned_vec::{AVec, ConstAlign};

/// It starts on a cache line, so that no vector lies across two.
pub(crate) type Aligned<T> = AVec<T, ConstAlign<64>>;

pub(crate) fn aligned<T: Copy>(value: T, count: usize) -> Aligned<T> {
    AVec::from_iter(64, std::iter::repeat_n(value, count))
}

/// Compiles `$body` once for each instruction set and runs the best. What it calls must be
/// `#[inline(always)]` to be compiled for that set too.
macro_rules! vectorized {
    (@on $simd:ident, $body:expr) => {
        $simd.vectorize($crate::simd::once(
            #[inline(always)]
            || $body,
        ))
    };
    (|$simd:ident| $body:expr) => {
        match pulp::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => vectorized!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => vectorized!(@on $simd, $body),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => vectorized!(@on $simd, $body),
            _ => {
                let $simd = pulp::Scalar::new();
                $body
            }
        }
    };
    ($body:expr) => {
        vectorized!(|_simd| $body)
    };
}
pub(crate) use vectorized;

/// The vector that starts at `at`.
#[inline(always)]
pub(crate) fn load<V: bytemuck::Pod, T: bytemuck::Pod>(values: &[T], at: usize) -> V {
    let values = &values[at..][..size_of::<V>() / size_of::<T>()];
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(values))
}

#[inline(always)]
pub(crate) fn store<V: bytemuck::Pod, T: bytemuck::Pod>(vector: V, values: &mut [T], at: usize) {
    let values = &mut values[at..][..size_of::<V>() / size_of::<T>()];
    bytemuck::cast_slice_mut(values).copy_from_slice(bytemuck::bytes_of(&vector));
}

/// Makes a closure `FnOnce` only. Any other would be called through a shim that is not inlined.
#[inline(always)]
pub(crate) fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// The sum of `term` over pairs of values, in an order that suits vectors of any width.
#[inline(always)]
fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let mut total = 0.0;
    if !a.is_empty() {
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] += term(a[lane], b[lane]);
            }
        }
        // Left to see the sum of the lanes, the compiler splits the loop above into narrow vectors.
        let mut sums = std::hint::black_box(sums);
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                sums[lane] += sums[lane + half];
            }
        }
        total = sums[0];
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += term(a, b);
    }
    total
}

#[inline(always)]
pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// `eˣ` for `x ≤ 0`, to about 14 digits. Unlike `f64::exp`, it can be vectorised.
#[inline(always)]
pub(crate) fn decay(x: f64) -> f64 {
    // Adding this leaves the nearest whole number, plus the exponent's bias, in the lowest bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + 1023.0;
    const FACTORIALS: [f64; 12] =
        [39916800., 3628800., 362880., 40320., 5040., 720., 120., 24., 6., 2., 1., 1.];
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let rest = (ROUNDER - shifted).mul_add(std::f64::consts::LN_2, x);
    let mut series = 1.0 / FACTORIALS[0];
    for factorial in &FACTORIALS[1..] {
        series = series.mul_add(rest, 1.0 / factorial);
    }
    if x < -600.0 { 0.0 } else { series * f64::from_bits(shifted.to_bits() << 52) }
}

/// Turns scores into probabilities, and gives the logarithm of the sum of their exponentials.
#[inline(always)]
pub(crate) fn softmax(scores: &mut [f64]) -> f64 {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut sum = 0.0;
    for score in scores.iter_mut() {
        *score = decay(*score - highest);
        sum += *score;
    }
    scores.iter_mut().for_each(|score| *score /= sum);
    highest + sum.ln()
}

#[cfg(test)]
mod tests {
    #[test]
    fn decay_is_the_exponential() {
        for x in (0..60_000).map(|it| f64::from(it) * -0.009_999) {
            assert!((super::decay(x) / x.exp() - 1.0).abs() < 1e-13, "{x}");
        }
        assert_eq!([0.0, -1e300, f64::NEG_INFINITY].map(super::decay), [1.0, 0.0, 0.0]);
    }
}
