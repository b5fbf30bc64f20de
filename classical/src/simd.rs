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
