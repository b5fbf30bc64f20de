//! The eigenvalues of a symmetric matrix, by implicit QR steps, and functions of the matrix.
//!
//! The eigenvectors stay a list of plane rotations: only a few vectors ever pass through them.

use std::ops::Range;

use super::panel::Panel;
use super::tridiagonal::Tridiagonal;
use crate::Host;
use crate::error::{Result, ensure};
use crate::matrix::{Matrix, View};
use crate::simd::vectorized;

pub(crate) struct Spectrum {
    form: Tridiagonal,
    values: Vec<f64>,
    /// Each QR step rotates the planes `(i, i + 1)` for the `i` of its range.
    steps: Vec<Range<usize>>,
    /// The cosine and sine of each rotation, in order.
    angles: Vec<[f64; 2]>,
}

impl Spectrum {
    /// Of a matrix with no negative eigenvalue. It reads the diagonal and what is below.
    pub fn new(matrix: Matrix, host: &dyn Host) -> Result<Self> {
        let form = Tridiagonal::new(matrix, host)?;
        let (mut values, mut beside) = (form.diagonal.clone(), form.beside.clone());
        let (mut steps, mut angles, mut last) = (Vec::new(), Vec::new(), values.len() - 1);
        // The largest eigenvalue is at least 1, so less than this is rounding error.
        let is_negligible = |value: f64| value.abs() <= f64::EPSILON;
        while last > 0 {
            host.check()?;
            let first = (0..=last).rfind(|&at| is_negligible(beside[at])).unwrap_or(0);
            if first == last {
                last -= 1;
                continue;
            }
            ensure(steps.len() < 60 * values.len(), || {
                "the eigenvalues of the samples did not converge; add `normalize`".into()
            })?;
            chase(&mut values[first..=last], &mut beside[first + 1..=last], &mut angles);
            steps.push(first..last);
        }
        values.iter_mut().for_each(|value| *value *= form.unit);
        Ok(Self { form, values, steps, angles })
    }

    pub fn largest(&self) -> f64 {
        self.values.iter().copied().fold(0.0, f64::max)
    }

    /// `f(G) b` for each row `b`, where `f` acts on the eigenvalues. Directions whose eigenvalue is
    /// no more than `floor`, or than rounding error, are dropped.
    pub fn apply(
        &self,
        floor: f64,
        f: impl Fn(f64) -> f64,
        rows: View,
        host: &dyn Host,
    ) -> Result<Matrix> {
        let floor = floor.max(16.0 * f64::EPSILON * self.largest());
        let factors: Vec<_> =
            self.values.iter().map(|&it| if it > floor { f(it) } else { 0.0 }).collect();
        let planes = || self.steps.iter().cloned().flatten();
        self.form.transform(rows, host, |panel| {
            vectorized!({
                for (plane, &[cos, sin]) in planes().zip(&self.angles) {
                    rotate(panel, plane, cos, sin);
                }
                for (values, factor) in panel.iter_mut().zip(&factors) {
                    values.iter_mut().for_each(|value| *value *= factor);
                }
                for (plane, &[cos, sin]) in planes().rev().zip(self.angles.iter().rev()) {
                    rotate(panel, plane, cos, -sin);
                }
            });
        })
    }
}

/// One QR step with Wilkinson's shift, on a block where `beside[i]` joins `i` and `i + 1`.
fn chase(diagonal: &mut [f64], beside: &mut [f64], angles: &mut Vec<[f64; 2]>) {
    let last = beside.len();
    let (half, corner) = (0.5 * (diagonal[last - 1] - diagonal[last]), beside[last - 1]);
    let shift = diagonal[last] - corner * corner / (half + half.hypot(corner).copysign(half));
    let (mut kept, mut bulge) = (diagonal[0] - shift, beside[0]);
    for at in 0..last {
        let length = (kept * kept + bulge * bulge).sqrt();
        let [cos, sin] = if length > 0.0 { [kept / length, bulge / length] } else { [1.0, 0.0] };
        angles.push([cos, sin]);
        if at > 0 {
            beside[at - 1] = length;
        }
        let mixed = sin * (diagonal[at + 1] - diagonal[at]) + 2.0 * cos * beside[at];
        diagonal[at] += sin * mixed;
        diagonal[at + 1] -= sin * mixed;
        beside[at] = cos * mixed - beside[at];
        kept = beside[at];
        if at + 1 < last {
            bulge = sin * beside[at + 1];
            beside[at + 1] *= cos;
        }
    }
}

#[inline(always)]
fn rotate(panel: &mut Panel, plane: usize, cos: f64, sin: f64) {
    let (mut first, mut second) = (panel[plane], panel[plane + 1]);
    for (a, b) in first.iter_mut().zip(&mut second) {
        (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
    }
    (panel[plane], panel[plane + 1]) = (first, second);
}
