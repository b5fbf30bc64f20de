//! A symmetric matrix as `Q T Qᵀ`, with `T` tridiagonal, by Householder's reflections.
//!
//! In that form `(G + αI)⁻¹` is cheap for any number of `α`. `Q` is never written out.

use crate::Host;
use crate::error::Result;
use crate::matrix::{Matrix, View};
use crate::simd::{add_scaled, dot, vectorized};

const LANES: usize = 32;

/// Vectors side by side, so that whatever is done to one is vectorised.
pub(super) type Panel = [[f64; LANES]];

pub(crate) struct Tridiagonal {
    /// Row `i` starts with a `v` of `i` values, which reflects by `I − vvᵀ`.
    reflectors: Matrix,
    pub(super) diagonal: Vec<f64>,
    /// Entry `i` joins `i − 1` and `i`. The first is 0.
    pub(super) beside: Vec<f64>,
    /// The matrix was divided by this, so that no square overflows.
    pub(super) unit: f64,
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

    /// `(G + αI)⁻¹ b` for each `α`, and within it for each row `b`.
    pub fn solve(&self, alphas: &[f64], rows: View, host: &dyn Host) -> Result<Matrix> {
        let repeated = rows.values.repeat(alphas.len());
        let factors: Vec<_> = alphas.iter().map(|&alpha| self.factor(alpha)).collect();
        self.transform(View::new(&repeated, rows.width), host, |first, panel| {
            for (lane, row) in (first..alphas.len() * rows.height()).take(LANES).enumerate() {
                let (factors, mut carried) = (&factors[row / rows.height()], 0.0);
                for (values, [ratio, inverse]) in panel.iter_mut().zip(factors) {
                    carried = values[lane] - ratio * carried;
                    values[lane] = carried * inverse;
                }
                carried = 0.0;
                for (values, [ratio, _]) in panel.iter_mut().zip(factors).rev() {
                    values[lane] -= carried;
                    carried = ratio * values[lane];
                }
            }
        })
    }

    /// `bᵀ(G + αI)⁻¹b`, with a column for each `α` and a row for each row `b`. Without rows, those
    /// of the identity are taken.
    pub fn quadratics(
        &self,
        alphas: &[f64],
        rows: Option<View>,
        host: &dyn Host,
    ) -> Result<Matrix> {
        let order = self.diagonal.len();
        let factors: Vec<_> = alphas.iter().map(|&alpha| self.factor(alpha)).collect();
        let mut out = Matrix::zeros(rows.map_or(order, View::height), alphas.len());
        host.map(out.values.chunks_mut(LANES * alphas.len()).enumerate(), |(block, out)| {
            let members = block * LANES..block * LANES + out.len() / alphas.len();
            let mut panel = vec![[0.0; LANES]; order];
            match rows {
                Some(rows) => gather(rows.slice(members), &mut panel),
                None => members.for_each(|at| panel[at][at % LANES] = 1.0),
            }
            self.reflect((1..order).rev(), &mut panel);
            for (column, factors) in factors.iter().enumerate() {
                let (mut carried, mut sums) = ([0.0; LANES], [0.0; LANES]);
                vectorized!(for (values, &[ratio, inverse]) in panel.iter().zip(factors) {
                    for lane in 0..LANES {
                        carried[lane] = values[lane] - ratio * carried[lane];
                        sums[lane] += carried[lane] * carried[lane] * inverse;
                    }
                });
                out.chunks_mut(alphas.len()).zip(sums).for_each(|(row, sum)| row[column] = sum);
            }
            Ok(())
        })?;
        Ok(out)
    }

    /// `Q change(Qᵀb)` for each row `b`. `change` is also told the first row in its panel.
    pub(super) fn transform(
        &self,
        rows: View,
        host: &dyn Host,
        change: impl Fn(usize, &mut Panel) + Sync,
    ) -> Result<Matrix> {
        let (order, mut out) = (rows.width, rows.to_matrix());
        host.map(out.values.chunks_mut(LANES * order).enumerate(), |(block, rows)| {
            let mut panel = vec![[0.0; LANES]; order];
            gather(View::new(rows, order), &mut panel);
            self.reflect((1..order).rev(), &mut panel);
            change(block * LANES, &mut panel);
            self.reflect(1..order, &mut panel);
            for (lane, row) in rows.chunks_mut(order).enumerate() {
                row.iter_mut().zip(&panel).for_each(|(value, values)| *value = values[lane]);
            }
            Ok(())
        })?;
        Ok(out)
    }

    fn reflect(&self, reflectors: impl Iterator<Item = usize>, panel: &mut Panel) {
        vectorized!(for at in reflectors {
            let (reflector, mut sums) = (&self.reflectors.row(at)[..at], [0.0; LANES]);
            for (values, &v) in panel.iter().zip(reflector) {
                for lane in 0..LANES {
                    sums[lane] = values[lane].mul_add(v, sums[lane]);
                }
            }
            // Hidden from the compiler, which would otherwise vectorise along the panel.
            for (values, &v) in panel.iter_mut().zip(reflector) {
                let values = std::hint::black_box(values);
                for lane in 0..LANES {
                    values[lane] = sums[lane].mul_add(-v, values[lane]);
                }
            }
        });
    }

    /// `T + αI` as `L D Lᵀ`: for each row, the entry of `L` beside the diagonal, and `1 / D`.
    fn factor(&self, alpha: f64) -> Vec<[f64; 2]> {
        let mut pivot = 1.0;
        let row = |(diagonal, beside): (&f64, &f64)| {
            let ratio = beside / pivot;
            pivot = diagonal + alpha / self.unit - ratio * beside;
            [ratio, 1.0 / (pivot * self.unit)]
        };
        self.diagonal.iter().zip(&self.beside).map(row).collect()
    }
}

fn gather(rows: View, panel: &mut Panel) {
    for (lane, row) in rows.rows().enumerate() {
        panel.iter_mut().zip(row).for_each(|(values, &value)| values[lane] = value);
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
