//! The search for many features: a product in single precision bounds every distance, and only the
//! samples that those bounds cannot rule out are measured exactly.

use super::Nearest;
use crate::Host;
use crate::error::Result;
use crate::matrix::{Matrix, View};
use crate::product::multiply;
use crate::simd::{squared_distance, vectorized};

const SAMPLES_PER_PRODUCT: usize = 512;
const RUN: usize = 32;
/// Covers what underflows in single precision.
const SLACK: f32 = 1e-30;

pub(super) struct Sieve<'a> {
    exact: View<'a>,
    centre: Vec<f64>,
    scale: f64,
    rounded: Rounded,
}

/// Rows that are centred, scaled and rounded, and their squared lengths.
struct Rounded {
    rows: Matrix<f32>,
    squares: Vec<f32>,
}

/// What is known of one query's neighbours.
struct Shortlist {
    upper_bounds: Nearest,
    /// Lower bound and sample.
    candidates: Vec<(f32, u32)>,
}

impl<'a> Sieve<'a> {
    pub fn new(exact: View<'a>) -> Self {
        // Any centre and scale give true bounds; these make them tight.
        let judges = || exact.rows().step_by(exact.height().div_ceil(32));
        let centre =
            View::new(&judges().flatten().copied().collect::<Vec<_>>(), exact.width).means();
        let radius = judges().map(|row| squared_distance(row, &centre)).fold(0.0, f64::max).sqrt();
        let scale = if radius > 0.0 { 1.0 / radius } else { 1.0 };
        Self { exact, rounded: Rounded::new(exact, &centre, scale), centre, scale }
    }

    pub fn search(&self, queries: View, k: usize, host: &dyn Host) -> Result<Vec<Nearest>> {
        let rounded = Rounded::new(queries, &self.centre, self.scale);
        // A squared distance is wrong by less than this share of the two squared lengths.
        let error = (queries.width + 16) as f32 * f32::EPSILON;
        let new_list = |_| Shortlist { upper_bounds: Nearest::new(k), candidates: Vec::new() };
        let mut lists: Vec<_> = queries.rows().map(new_list).collect();
        let stride = SAMPLES_PER_PRODUCT.min(self.rounded.rows.height());
        let mut products = Matrix::zeros(queries.height(), stride);
        for first in (0..self.exact.height()).step_by(stride) {
            host.check()?;
            let block = first..self.exact.height().min(first + stride);
            let samples = self.rounded.rows.view().slice(block.clone()).transposed();
            multiply(rounded.rows.view().into(), samples, &mut products.values, stride);
            let squares = &self.rounded.squares[block];
            vectorized!(for (query, list) in lists.iter_mut().enumerate() {
                list.sift(rounded.squares[query], squares, products.row(query), first, error);
            });
        }
        let measure = |(list, query): (Shortlist, &[f64])| {
            host.check()?;
            let (mut nearest, reach) = (Nearest::new(k), list.reach());
            vectorized!(for &(lower, sample) in &list.candidates {
                if may_be_within(lower, reach) {
                    nearest.offer(squared_distance(query, self.exact.row(sample as usize)), sample);
                }
            });
            Ok(nearest)
        };
        lists.into_iter().zip(queries.rows()).map(measure).collect()
    }
}

impl Rounded {
    fn new(exact: View, centre: &[f64], scale: f64) -> Self {
        let mut rows = Matrix::zeros(exact.height(), exact.width);
        let mut squares = Vec::with_capacity(exact.height());
        vectorized!(for (rounded, row) in rows.rows_mut().zip(exact.rows()) {
            for ((rounded, value), centre) in rounded.iter_mut().zip(row).zip(centre) {
                *rounded = ((value - centre) * scale) as f32;
            }
            let square = (squared_distance(row, centre) * scale * scale) as f32;
            // A row that could overflow gets no bounds.
            squares.push(if square < 1e36 { square } else { f32::NAN });
        });
        Self { rows, squares }
    }
}

impl Shortlist {
    #[inline(always)]
    fn reach(&self) -> f32 {
        self.upper_bounds.reach() as f32 + SLACK
    }

    #[inline(always)]
    fn sift(&mut self, own: f32, squares: &[f32], products: &[f32], first: usize, error: f32) {
        let bound = |at: f32, product: f32, share: f32| (own + at) * share - 2.0 * product;
        for (run, (squares, products)) in squares.chunks(RUN).zip(products.chunks(RUN)).enumerate()
        {
            let reach = self.reach();
            let mut within = 0_u32;
            for (at, (&square, &product)) in squares.iter().zip(products).enumerate() {
                within |=
                    u32::from(may_be_within(bound(square, product, 1.0 - error), reach)) << at;
            }
            while within != 0 {
                let at = within.trailing_zeros() as usize;
                within &= within - 1;
                let sample = (first + run * RUN + at) as u32;
                let upper = bound(squares[at], products[at], 1.0 + error);
                self.candidates.push((bound(squares[at], products[at], 1.0 - error), sample));
                if !upper.is_nan() {
                    self.upper_bounds.offer(upper.into(), sample);
                }
            }
        }
    }
}

/// True also where there is no bound.
#[inline(always)]
fn may_be_within(lower: f32, reach: f32) -> bool {
    (lower <= reach) | lower.is_nan()
}
