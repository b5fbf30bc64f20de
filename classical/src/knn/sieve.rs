//! The search for many features: a product in single precision bounds every distance, and only the
//! samples that those bounds cannot rule out are measured exactly.

use std::ops::Range;

use super::Nearest;
use crate::Host;
use crate::error::Result;
use crate::matrix::{Matrix, View};
use crate::product::multiply_onto;
use crate::simd::{add_scaled, squared_distance, vectorized};

const SAMPLES_PER_PRODUCT: usize = 512;
const FEATURES_PER_PRODUCT: usize = 256;
const RUN: usize = 32;
/// A longer shortlist is measured at once, so that many ties cannot fill the memory.
const LONGEST_LIST: usize = 256;
/// Covers what underflows in single precision.
const SLACK: f32 = 1e-30;

pub(super) struct Sieve<'a> {
    exact: View<'a>,
    centre: Vec<f64>,
    scale: f64,
    squares: Vec<f32>,
}

/// What is known of one query's neighbours.
struct Shortlist {
    upper_bounds: Nearest,
    /// Lower bound and sample.
    candidates: Vec<(f32, u32)>,
    measured: Nearest,
}

impl<'a> Sieve<'a> {
    pub fn new(exact: View<'a>) -> Self {
        // Any centre and scale give true bounds; these make them tight.
        let judges = || exact.rows().step_by(exact.height().div_ceil(32));
        let mut centre = vec![0.0; exact.width];
        judges().for_each(|row| add_scaled(&mut centre, 1.0 / judges().len() as f64, row));
        let radius = judges().map(|row| squared_distance(row, &centre)).fold(0.0, f64::max).sqrt();
        let scale = if radius > 0.0 { 1.0 / radius } else { 1.0 };
        let mut sieve = Self { exact, centre, scale, squares: Vec::new() };
        sieve.squares = sieve.squares(exact);
        sieve
    }

    /// The squared lengths of rows once they are centred and scaled.
    fn squares(&self, rows: View) -> Vec<f32> {
        let square = |row| {
            let square = vectorized!(squared_distance(row, &self.centre)) * self.scale * self.scale;
            // A row that could overflow gets no bounds.
            if square < 1e36 { square as f32 } else { f32::NAN }
        };
        rows.rows().map(square).collect()
    }

    /// Some features of these rows: centred, scaled and rounded.
    fn round<'b>(
        &self,
        rows: View,
        features: Range<usize>,
        out: &'b mut Vec<f32>,
    ) -> View<'b, f32> {
        let (centre, scale) = (&self.centre[features.clone()], self.scale);
        out.resize(rows.height() * features.len(), 0.0);
        vectorized!(for (rounded, row) in out.chunks_exact_mut(features.len()).zip(rows.rows()) {
            for ((rounded, value), centre) in
                rounded.iter_mut().zip(&row[features.start..]).zip(centre)
            {
                *rounded = ((value - centre) * scale) as f32;
            }
        });
        View::new(out, features.len())
    }

    pub fn search(&self, queries: View, k: usize, host: &dyn Host) -> Result<Vec<Nearest>> {
        let (own_squares, mut left, mut right) = (self.squares(queries), Vec::new(), Vec::new());
        // A squared distance is wrong by less than this share of the two squared lengths.
        let error = (queries.width + 16) as f32 * f32::EPSILON;
        let new_list = |_| Shortlist {
            upper_bounds: Nearest::new(k),
            candidates: Vec::new(),
            measured: Nearest::new(k),
        };
        let mut lists: Vec<_> = queries.rows().map(new_list).collect();
        let stride = SAMPLES_PER_PRODUCT.min(self.exact.height());
        let mut products = Matrix::zeros(queries.height(), stride);
        for first in (0..self.exact.height()).step_by(stride) {
            let block = first..self.exact.height().min(first + stride);
            // Rounding again for each product costs less than the memory to keep the result.
            for start in (0..queries.width).step_by(FEATURES_PER_PRODUCT) {
                host.check()?;
                let features = start..queries.width.min(start + FEATURES_PER_PRODUCT);
                let a = self.round(queries, features.clone(), &mut left).into();
                let b = self.round(self.exact.slice(block.clone()), features, &mut right);
                multiply_onto(a, b.transposed(), &mut products.values, stride, start > 0);
            }
            let is_last = block.end == self.exact.height();
            let squares = &self.squares[block];
            for (query, list) in lists.iter_mut().enumerate() {
                host.check()?;
                vectorized!({
                    list.sift(own_squares[query], squares, products.row(query), first, error);
                    if is_last || list.candidates.len() > LONGEST_LIST {
                        list.measure(queries.row(query), self.exact);
                    }
                });
            }
        }
        Ok(lists.into_iter().map(|list| list.measured).collect())
    }
}

impl Shortlist {
    #[inline(always)]
    fn reach(&self) -> f32 {
        self.upper_bounds.reach() as f32 + SLACK
    }

    #[inline(always)]
    fn measure(&mut self, query: &[f64], samples: View) {
        let reach = self.reach();
        for (lower, sample) in self.candidates.drain(..) {
            if may_be_within(lower, reach) {
                self.measured.offer(squared_distance(query, samples.row(sample as usize)), sample);
            }
        }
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
