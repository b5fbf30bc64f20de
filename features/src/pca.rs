//! Principal components: the directions in which samples vary most.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::columns::{centre, map_columns};
use crate::subspace::{Leading, dots, iterate, leading};
use crate::{Host, Matrix};

/// The side of the largest matrix that is decomposed whole, which takes about a second.
const MOST_EXACT: usize = 800;
/// With more samples and features than that, the most components that can be found.
const MOST_SKETCHED: usize = 512;

/// How many components to keep.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wanted {
    Count(usize),
    /// The fewest that explain more than this share of the variance.
    Share(f64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Components {
    pub means: Vec<f64>,
    /// A row for each component, of length 1 and with its largest entry positive. It is zero for
    /// a component that the samples have too few dimensions for.
    pub directions: Matrix,
    /// Of the samples along each, with n − 1 in the denominator.
    pub variances: Vec<f64>,
    /// The variance of all features together.
    pub total: f64,
}

impl Components {
    pub fn fit(samples: &Matrix, wanted: Wanted, host: &dyn Host) -> Result<Self> {
        let (count, width) = (samples.height(), samples.width);
        let (most, mut size) = match wanted {
            Wanted::Count(size) => (count.min(width), size),
            Wanted::Share(_) => (count.min(width), 32.min(count).min(width)),
        };
        ensure!(
            size <= most,
            "{count} samples of {width} features have at most {most} components: lower `components`"
        );
        loop {
            let is_exact = most <= MOST_EXACT;
            ensure!(
                is_exact || size <= MOST_SKETCHED,
                "with over {MOST_EXACT} samples and features, at most {MOST_SKETCHED} components \
                 can be found: lower `components` or `variance`"
            );
            let mut found = Self::find(samples, |centred| match is_exact {
                true => leading(centred, host),
                false => iterate(centred, size, 30, 0, host),
            })?;
            let needed = match wanted {
                Wanted::Count(size) => Some(size),
                Wanted::Share(share) => {
                    let sums = found.variances.iter().scan(0.0, |sum, it| {
                        *sum += it;
                        Some(*sum)
                    });
                    let needed = 1 + sums.take_while(|&sum| sum <= share * found.total).count();
                    let is_all = is_exact || found.variances.len() < size;
                    (is_all || needed <= size).then_some(needed.min(found.variances.len()))
                }
            };
            if let Some(needed) = needed {
                found.variances.resize(needed, 0.0);
                found.directions.values.resize(needed * width, 0.0);
                return Ok(found);
            }
            size *= 2;
        }
    }

    /// A quick approximation of the first `size`, or of as many as there are.
    pub(crate) fn sketch(
        samples: &Matrix,
        size: usize,
        seed: u64,
        host: &dyn Host,
    ) -> Result<Self> {
        let mut found = Self::find(samples, |it| iterate(it, size, 6, seed, host))?;
        found.variances.truncate(size);
        found.directions.values.truncate(size * samples.width);
        Ok(found)
    }

    /// `solve` is given the centred samples.
    fn find(samples: &Matrix, solve: impl Fn(&Matrix) -> Result<Leading>) -> Result<Self> {
        let ((means, centred), degrees) = (centre(samples)?, (samples.height() - 1) as f64);
        let total = centred.values.iter().map(|value| value * value).sum::<f64>() / degrees;
        ensure!(total.is_normal(), "the values are too large or small to square: add `normalize`");
        let (mut directions, squares) = solve(&centred)?;
        for direction in directions.rows_mut() {
            let larger = |a: f64, b: f64| if b.abs() > a.abs() { b } else { a };
            let sign = direction.iter().copied().fold(0.0, larger).signum();
            direction.iter_mut().for_each(|entry| *entry *= sign);
        }
        let variances = squares.iter().map(|squares| squares / degrees).collect();
        Ok(Self { means, directions, variances, total })
    }

    /// Each sample's coordinates. Whitened, those of the fitted samples have an SD of 1.
    pub fn project(&self, samples: &Matrix, whiten: bool, host: &dyn Host) -> Result<Matrix> {
        let (given, fitted) = (samples.width, self.means.len());
        ensure!(given == fitted, "the samples have {given} values, and the components {fitted}");
        let centred = map_columns(samples, |column, value| value - self.means[column]);
        Ok(map_columns(&dots(&centred, &self.directions, host)?, |at, score| {
            let variance = self.variances[at];
            if whiten && variance > 0.0 { score / variance.sqrt() } else { score }
        }))
    }
}
