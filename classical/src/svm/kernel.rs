//! Kernel values between a few samples and many.

use serde::{Deserialize, Serialize};

use crate::matrix::View;
use crate::simd::{decay, dot, vectorized};

/// The samples in a panel.
pub(super) const WIDTH: usize = 16;
/// How many samples share one pass over the panels. With more, their sums leave the registers.
pub(super) const BATCH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Function {
    Rbf { gamma: f64 },
    Poly { gamma: f64, coef0: f64, degree: usize },
}

/// Samples side by side: each panel has a run of their values for each feature.
pub(super) struct Panels {
    pub features: usize,
    pub values: Vec<[f64; WIDTH]>,
}

impl Panels {
    pub fn new<'a>(features: usize, samples: impl ExactSizeIterator<Item = &'a [f64]>) -> Self {
        let mut values = vec![[0.0; WIDTH]; samples.len().div_ceil(WIDTH) * features];
        for (at, sample) in samples.enumerate() {
            for (run, &value) in values[at / WIDTH * features..].iter_mut().zip(sample) {
                run[at % WIDTH] = value;
            }
        }
        Self { features, values }
    }

    /// The number of samples, rounded up to whole panels.
    pub fn places(&self) -> usize {
        self.values.len() / self.features * WIDTH
    }
}

/// Up to `N` samples, feature by feature.
pub(super) fn interleave<'a, const N: usize>(
    features: usize,
    samples: impl Iterator<Item = &'a [f64]>,
) -> Vec<[f64; N]> {
    let mut values = vec![[0.0; N]; features];
    for (at, sample) in samples.enumerate() {
        values.iter_mut().zip(sample).for_each(|(run, &value)| run[at] = value);
    }
    values
}

impl Function {
    pub const LINEAR: Self = Self::Poly { gamma: 1.0, coef0: 0.0, degree: 1 };

    /// The value between a sample and itself.
    pub fn own(self, sample: &[f64]) -> f64 {
        match self {
            Self::Rbf { .. } => 1.0,
            Self::Poly { gamma, coef0, degree } => {
                (gamma * vectorized!(dot(sample, sample)) + coef0).powi(degree as i32)
            }
        }
    }

    /// No value between these samples is larger in size.
    pub fn bound(self, samples: View) -> f64 {
        let positive = match self {
            Self::Rbf { .. } => return 1.0,
            Self::Poly { gamma, coef0, degree } => Self::Poly { gamma, coef0: coef0.abs(), degree },
        };
        samples.rows().map(|sample| positive.own(sample)).fold(0.0, f64::max)
    }

    /// Fills a row of `out` for each of the `few`, with a value for each place in the panels.
    /// A value does not depend on `N` or on its place.
    pub fn rows<const N: usize, T>(
        self,
        few: &[[f64; N]],
        panels: &[[f64; WIDTH]],
        out: &mut [&mut [T]],
        round: impl Fn(f64) -> T,
    ) {
        let mut sums = [[0.0; WIDTH]; N];
        vectorized!(for (at, panel) in panels.chunks_exact(few.len()).enumerate() {
            match self {
                Self::Rbf { .. } => sum(few, panel, &mut sums, |a, b| [a - b, a - b]),
                Self::Poly { .. } => sum(few, panel, &mut sums, |a, b| [a, b]),
            }
            for (row, sums) in out.iter_mut().zip(&sums) {
                let values = self.of_sums(sums);
                for (place, value) in row[at * WIDTH..][..WIDTH].iter_mut().zip(values) {
                    *place = round(value);
                }
            }
        });
    }

    #[inline(always)]
    fn of_sums(self, sums: &[f64; WIDTH]) -> [f64; WIDTH] {
        let mut values = [1.0; WIDTH];
        match self {
            Self::Rbf { gamma } => {
                for at in 0..WIDTH {
                    values[at] = decay(-gamma * sums[at]);
                }
            }
            Self::Poly { gamma, coef0, degree } => {
                for _ in 0..degree {
                    for at in 0..WIDTH {
                        values[at] *= gamma * sums[at] + coef0;
                    }
                }
            }
        }
        values
    }
}

/// For each pair of samples, sums the product of the two `factors` over the features.
#[inline(always)]
fn sum<const N: usize>(
    few: &[[f64; N]],
    panel: &[[f64; WIDTH]],
    out: &mut [[f64; WIDTH]; N],
    factors: impl Fn(f64, f64) -> [f64; 2],
) {
    let mut sums = [[0.0; WIDTH]; N];
    for (own, others) in few.iter().zip(panel) {
        macro_rules! rows {
            ($($row:literal)*) => {$(
                if let (Some(sums), Some(&own)) = (sums.get_mut($row), own.get($row)) {
                    for at in 0..WIDTH {
                        let [a, b] = factors(own, others[at]);
                        sums[at] = a.mul_add(b, sums[at]);
                    }
                }
            )*};
        }
        // As a loop, this would be vectorised across the rows, through memory.
        const { assert!(N <= 8) };
        rows!(0 1 2 3 4 5 6 7);
    }
    *out = sums;
}
