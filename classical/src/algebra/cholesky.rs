//! `G + αI` as `LLᵀ`. Nearly all of the work, the factoring too, is forward substitution on panels.

use std::ops::Range;

use pulp::Simd;

use super::panel::{LANES, Panel, gather, scatter};
use crate::Host;
use crate::error::Result;
use crate::matrix::{Matrix, View};
use crate::simd::{add_scaled, aligned, dot, load, store, vectorized};

/// A pivot that is a smaller share of its diagonal entry has few correct digits.
const LEAST_PIVOT: f64 = 1e-10;
/// The rows whose sums fit in the registers.
const TILE: usize = 6;

pub(crate) struct Cholesky {
    order: usize,
    /// The rows of `L` up to the diagonal, one after another.
    packed: Vec<f64>,
}

impl Cholesky {
    /// It reads the diagonal and what is below. There is none if `G + αI` is nearly singular.
    pub fn new(matrix: View, alpha: f64, host: &dyn Host) -> Result<Option<Self>> {
        let order = matrix.width;
        let mut factor = Self { order, packed: vec![0.0; order * (order + 1) / 2] };
        let mut panel = aligned([0.0; LANES], order);
        for first in (0..order).step_by(LANES) {
            host.check()?;
            let end = order.min(first + LANES);
            gather(matrix.slice(first..end), &mut panel[..end]);
            factor.substitute(0, 0..first, &mut panel);
            for at in first..end {
                let row = &mut factor.packed[at * (at + 1) / 2..][..=at];
                scatter(&panel, at - first, &mut row[..at]);
                let own = matrix.row(at)[at] + alpha;
                let pivot = own - vectorized!(dot(&row[..at], row));
                if pivot <= LEAST_PIVOT * own {
                    return Ok(None);
                }
                row[at] = pivot.sqrt();
                factor.substitute(0, at..at + 1, &mut panel);
            }
        }
        Ok(Some(factor))
    }

    /// `(G + αI)⁻¹ b` for each row `b`.
    pub fn solve(&self, rows: View, host: &dyn Host) -> Result<Matrix> {
        let mut out = rows.to_matrix();
        for at in 0..self.order {
            host.check()?;
            let row = self.row(at);
            vectorized!(for b in out.rows_mut() {
                b[at] = (b[at] - dot(&row[..at], b)) / row[at];
            });
        }
        for at in (0..self.order).rev() {
            host.check()?;
            let row = self.row(at);
            vectorized!(for b in out.rows_mut() {
                b[at] /= row[at];
                let factor = -b[at];
                add_scaled(b, factor, &row[..at]);
            });
        }
        Ok(out)
    }

    /// `bᵀ(G + αI)⁻¹b` for each row `b`. Without rows, those of the identity are taken.
    pub fn quadratics(&self, rows: Option<View>, host: &dyn Host) -> Result<Vec<f64>> {
        let mut out = vec![0.0; rows.map_or(self.order, View::height)];
        host.map(out.chunks_mut(LANES).enumerate(), |(block, out)| {
            let members = block * LANES..block * LANES + out.len();
            let zeros = if rows.is_some() { 0 } else { members.start };
            let mut panel = aligned([0.0; LANES], self.order - zeros);
            match rows {
                Some(rows) => gather(rows.slice(members), &mut panel),
                None => (0..members.len()).for_each(|lane| panel[lane][lane] = 1.0),
            }
            self.substitute(zeros, zeros..self.order, &mut panel);
            for values in panel.iter() {
                out.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
            }
            Ok(())
        })?;
        Ok(out)
    }

    #[inline(always)]
    fn row(&self, at: usize) -> &[f64] {
        &self.packed[at * (at + 1) / 2..][..=at]
    }

    /// Takes `L⁻¹b` through these rows. The panel leaves out the `zeros` with which `b` starts.
    fn substitute(&self, zeros: usize, rows: Range<usize>, panel: &mut Panel) {
        let rest = rows.end - rows.len() % TILE;
        vectorized!(|simd| {
            for first in (rows.start..rest).step_by(TILE) {
                self.tile::<_, TILE>(simd, zeros, first, panel);
            }
            for first in rest..rows.end {
                self.tile::<_, 1>(simd, zeros, first, panel);
            }
        });
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "loops of a fixed length stay in registers")]
    fn tile<S: Simd, const R: usize>(
        &self,
        simd: S,
        zeros: usize,
        first: usize,
        panel: &mut Panel,
    ) {
        let (done, own) = panel.split_at_mut(first - zeros);
        let (own, vectors) = (&mut own[..R], if S::F64_LANES == 8 { 4 } else { 2 });
        let mut rows: [&[f64]; R] = [&[]; R];
        for at in 0..R {
            rows[at] = &self.row(first + at)[zeros..][..done.len()];
        }
        for lane in (0..LANES).step_by(vectors * S::F64_LANES) {
            let mut sums = [[simd.splat_f64s(0.0); 4]; R];
            for (step, values) in done.iter().enumerate() {
                for at in 0..R {
                    let factor = simd.splat_f64s(rows[at][step]);
                    for vector in 0..vectors {
                        let values = load(values, lane + vector * S::F64_LANES);
                        sums[at][vector] = simd.mul_add_e_f64s(factor, values, sums[at][vector]);
                    }
                }
            }
            for at in 0..R {
                for vector in 0..vectors {
                    let place = lane + vector * S::F64_LANES;
                    let rest = simd.sub_f64s(load(&own[at], place), sums[at][vector]);
                    store(rest, &mut own[at], place);
                }
            }
        }
        for at in 0..R {
            let (corner, mut values) = (&self.row(first + at)[first..], own[at]);
            for earlier in 0..at {
                add_scaled(&mut values, -corner[earlier], &own[earlier]);
            }
            let inverse = 1.0 / corner[at];
            for lane in 0..LANES {
                own[at][lane] = values[lane] * inverse;
            }
        }
    }
}
