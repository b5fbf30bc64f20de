//! What follows a convolution, channel by channel: batch normalisation or a bias, a shortcut, and
//! a rectifier. Each kernel takes a run of pixels that is still in the cache.

use super::lanes::Lanes;
use super::machine::dispatch;
use super::spatial::channels;
use super::{InstructionSet, Matrix, Rows};

/// The sums over pixels of two terms for each channel.
#[derive(Clone)]
pub(crate) struct Sums(pub Vec<[f64; 2]>);

impl Sums {
    pub fn new(channels: usize) -> Self {
        Self(vec![[0.0; 2]; channels])
    }

    pub fn join(mut self, other: Self) -> Self {
        self.0
            .iter_mut()
            .zip(other.0)
            .for_each(|(own, it)| *own = [own[0] + it[0], own[1] + it[1]]);
        self
    }

    /// Adds the values and their squares. Those are summed about the first pixel, so that a large
    /// mean does not swamp the variance in single precision.
    pub fn add_moments(&mut self, set: InstructionSet, values: Rows<&[f32]>) {
        let (first, mut sums) = (values.padded_row(0), [(); 2].map(|()| vec![0.0; values.stride]));
        dispatch!(set, |simd| for row in 0..values.rows {
            for at in channels(simd, values.columns) {
                let gap =
                    Lanes::load(simd, values.padded_row(row), at) - Lanes::load(simd, first, at);
                (Lanes::load(simd, &sums[0], at) + gap).store(&mut sums[0], at);
                gap.mul_add(gap, Lanes::load(simd, &sums[1], at)).store(&mut sums[1], at);
            }
        });
        for (at, [sum, squares]) in self.0.iter_mut().enumerate() {
            let [centre, gaps, count] = [first[at], sums[0][at], values.rows as f32].map(f64::from);
            *sum += gaps + count * centre;
            *squares += f64::from(sums[1][at]) + centre * (2.0 * gaps + count * centre);
        }
    }

    /// Carries `gradient` back through a rectifier that gave `out`. Adds it, and its product with
    /// `raw` less `means`.
    pub fn add_gradients(
        &mut self,
        set: InstructionSet,
        mut gradient: Rows<&mut [f32]>,
        (out, ceiling): (Rows<&[f32]>, Option<f32>),
        (raw, means): (Rows<&[f32]>, &[f32]),
    ) {
        let mut sums = [(); 2].map(|()| vec![0.0; raw.stride]);
        dispatch!(set, |simd| for row in 0..raw.rows {
            for at in channels(simd, raw.columns) {
                let mut slope = Lanes::load(simd, gradient.padded_row(row), at);
                if let Some(ceiling) = ceiling {
                    let out = Lanes::load(simd, out.padded_row(row), at);
                    slope =
                        slope.where_positive(out).where_positive(Lanes::splat(simd, ceiling) - out);
                    slope.store(gradient.padded_row(row), at);
                }
                let gap = Lanes::load(simd, raw.padded_row(row), at) - Lanes::load(simd, means, at);
                (Lanes::load(simd, &sums[0], at) + slope).store(&mut sums[0], at);
                slope.mul_add(gap, Lanes::load(simd, &sums[1], at)).store(&mut sums[1], at);
            }
        });
        for (at, own) in self.0.iter_mut().enumerate() {
            *own = [own[0] + f64::from(sums[0][at]), own[1] + f64::from(sums[1][at])];
        }
    }
}

/// `scale · value + shift + weight · other`, with the three of each channel as rows.
pub(crate) struct Affine(Matrix);

impl Affine {
    pub fn new(channels: usize, of: impl Fn(usize) -> [f64; 3]) -> Self {
        let mut rows = Matrix::zeros(3, channels);
        for channel in 0..channels {
            (0..3).zip(of(channel)).for_each(|(row, it)| rows.row_mut(row)[channel] = it as f32);
        }
        Self(rows)
    }

    /// Writes its result to `out`, rectified if there is a `ceiling`. Without `values`, those are
    /// what `out` holds.
    pub fn apply(
        &self,
        set: InstructionSet,
        values: Option<Rows<&[f32]>>,
        other: Option<Rows<&[f32]>>,
        ceiling: Option<f32>,
        mut out: Rows<&mut [f32]>,
    ) {
        let [scales, shifts, weights] = [0, 1, 2].map(|row| self.0.all().padded_row(row));
        let (rows, columns) = (out.rows, out.columns);
        dispatch!(set, |simd| for row in 0..rows {
            let (values, other) =
                (values.map(|it| it.padded_row(row)), other.map(|it| it.padded_row(row)));
            let out = out.padded_row(row);
            for at in channels(simd, columns) {
                let value = Lanes::load(simd, values.unwrap_or(out), at);
                let mut value =
                    value.mul_add(Lanes::load(simd, scales, at), Lanes::load(simd, shifts, at));
                if let Some(other) = other {
                    value =
                        Lanes::load(simd, other, at).mul_add(Lanes::load(simd, weights, at), value);
                }
                if let Some(ceiling) = ceiling {
                    // In this order, x86 passes a NaN on.
                    value = Lanes::splat(simd, ceiling).min(Lanes::splat(simd, 0.0).max(value));
                }
                value.store(out, at);
            }
        });
    }
}
