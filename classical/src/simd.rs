//! Loops over slices, compiled for the widest vectors that the processor has.

/// Compiles `$body` once for each instruction set and runs the best. What it calls must be
/// `#[inline(always)]` to be compiled for that set too.
macro_rules! vectorized {
    ($body:expr) => {
        pulp::Arch::new().dispatch($crate::simd::once(
            #[inline(always)]
            || $body,
        ))
    };
}
pub(crate) use vectorized;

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
        total = std::hint::black_box(sums).iter().sum();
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
