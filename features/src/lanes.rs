//! Sixteen floats that are worked on together.
//!
//! Each lane is computed on its own, with operations that IEEE 754 defines exactly. So the compiler
//! may use any instruction set, and the results are the same to the bit.

pub(crate) const LANES: usize = 16;

pub(crate) type Lanes = [f32; LANES];

#[inline(always)]
pub(crate) fn lanes(lane: impl Fn(usize) -> f32) -> Lanes {
    let mut all = [0.0; LANES];
    for (at, value) in all.iter_mut().enumerate() {
        *value = lane(at);
    }
    all
}

/// Runs `work` compiled for the widest vectors of this processor. It, and all that it calls, must
/// be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
