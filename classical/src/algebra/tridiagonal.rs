//! A symmetric matrix as `Q T Qᵀ`, with `T` tridiagonal, by Householder's reflections.
//! `Q` is never written out.

use pulp::Simd;

use super::panel::{LANES, Panel, gather, scatter};
use crate::Host;
use crate::error::Result;
use crate::matrix::{Matrix, View};
use crate::simd::{add_scaled, aligned, dot, load, store, vectorized};

pub(super) struct Tridiagonal {
    /// Row `i` starts with a `v` of `i` values, which reflects by `I − vvᵀ`.
    reflectors: Matrix,
    pub diagonal: Vec<f64>,
    /// Entry `i` joins `i − 1` and `i`. The first is 0.
    pub beside: Vec<f64>,
    /// The matrix was divided by this, so that no square overflows.
    pub unit: f64,
}

impl Tridiagonal {
    /// Of a matrix with no negative eigenvalue. It reads the diagonal and what is below.
    pub fn new(mut matrix: Matrix, host: &dyn Host) -> Result<Self> {
        let order = matrix.width;
        let largest = (0..order).map(|at| matrix.row(at)[at]).fold(0.0, f64::max);
        let unit = if largest.is_normal() { largest } else { 1.0 };
        for (at, row) in matrix.rows_mut().enumerate() {
            row[..=at].iter_mut().for_each(|value| *value *= 1.0 / unit);
        }
        let [mut diagonal, mut beside, mut v, mut w, mut next] = [(); 5].map(|()| vec![0.0; order]);
        // A reflection subtracts `vwᵀ + wvᵀ`. That is put off until the pass that the next one
        // needs anyway, which halves the traffic to memory.
        for last in (0..order).rev() {
            host.check()?;
            let (rest, row) = matrix.values.split_at_mut(last * order);
            vectorized!({
                add_scaled(&mut row[..=last], -v[last], &w);
                add_scaled(&mut row[..=last], -w[last], &v);
                diagonal[last] = row[last];
                let reflector = &mut row[..last];
                beside[last] = make_reflector(reflector);
                next.fill(0.0);
                for (at, row) in rest.chunks_exact_mut(order).enumerate() {
                    update_and_multiply(&mut row[..=at], &v, &w, reflector, &mut next);
                }
                let half = 0.5 * dot(reflector, &next);
                add_scaled(&mut next, -half, reflector);
                v[..last].copy_from_slice(reflector);
            });
            std::mem::swap(&mut w, &mut next);
        }
        Ok(Self { reflectors: matrix, diagonal, beside, unit })
    }

    /// `Q change(Qᵀb)` for each row `b`.
    pub fn transform(
        &self,
        rows: View,
        host: &dyn Host,
        change: impl Fn(&mut Panel) + Sync,
    ) -> Result<Matrix> {
        let (order, mut out) = (rows.width, rows.to_matrix());
        host.map(out.values.chunks_mut(LANES * order), |rows| {
            let mut panel = aligned([0.0; LANES], order);
            gather(View::new(rows, order), &mut panel);
            self.reflect((1..order).rev(), &mut panel);
            host.check()?;
            change(&mut panel);
            host.check()?;
            self.reflect(1..order, &mut panel);
            for (lane, row) in rows.chunks_mut(order).enumerate() {
                scatter(&panel, lane, row);
            }
            Ok(())
        })?;
        Ok(out)
    }

    fn reflect(&self, reflectors: impl Iterator<Item = usize>, panel: &mut Panel) {
        vectorized!(|simd| for at in reflectors {
            reflect(simd, &self.reflectors.row(at)[..at], panel);
        });
    }
}

#[inline(always)]
fn reflect<S: Simd>(simd: S, reflector: &[f64], panel: &mut Panel) {
    let (mut sums, vectors) = ([simd.splat_f64s(0.0); LANES], LANES / S::F64_LANES);
    for (values, &v) in panel.iter().zip(reflector) {
        for (at, sum) in sums[..vectors].iter_mut().enumerate() {
            *sum = simd.mul_add_e_f64s(load(values, at * S::F64_LANES), simd.splat_f64s(v), *sum);
        }
    }
    // Backwards, so that it starts with what is still in the first cache.
    for (values, &v) in panel.iter_mut().zip(reflector).rev() {
        for (at, &sum) in sums[..vectors].iter().enumerate() {
            let at = at * S::F64_LANES;
            store(simd.mul_add_e_f64s(sum, simd.splat_f64s(-v), load(values, at)), values, at);
        }
    }
}

/// Turns `x` into the `v` for which `(I − vvᵀ)x` is zero but for its last value, and gives that.
#[inline(always)]
fn make_reflector(x: &mut [f64]) -> f64 {
    let length = dot(x, x).sqrt();
    let Some(last) = x.last_mut().filter(|_| length > 1e-100) else {
        x.fill(0.0);
        return 0.0;
    };
    let kept = -length.copysign(*last);
    *last -= kept;
    let scale = 1.0 / (length * last.abs()).sqrt();
    x.iter_mut().for_each(|value| *value *= scale);
    kept
}

/// For one row up to the diagonal: subtracts `vwᵀ + wvᵀ`, then adds the row's part, and its mirror
/// image's, of the product with `x` to `product`.
#[inline(always)]
fn update_and_multiply(row: &mut [f64], v: &[f64], w: &[f64], x: &[f64], product: &mut [f64]) {
    let at = row.len() - 1;
    let (own_v, own_w, own_x) = (v[at], w[at], x[at]);
    row[at] -= 2.0 * own_v * own_w;
    let (row, on_diagonal) = row.split_at_mut(at);
    let (v, w, x, mirrored) = (&v[..at], &w[..at], &x[..at], &mut product[..at]);
    for column in 0..at {
        row[column] = w[column].mul_add(-own_v, v[column].mul_add(-own_w, row[column]));
        mirrored[column] = row[column].mul_add(own_x, mirrored[column]);
    }
    product[at] += dot(row, x) + on_diagonal[0] * own_x;
}
