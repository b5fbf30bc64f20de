//! Matrices that are stored row after row.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::simd::{squared_distance, vectorized};

/// It has at least one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matrix<T = f64> {
    pub values: Vec<T>,
    pub width: usize,
}

#[derive(Clone, Copy)]
pub struct View<'a, T = f64> {
    pub values: &'a [T],
    pub width: usize,
}

impl<T: Copy + Default> Matrix<T> {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: vec![T::default(); height * width], width }
    }

    pub fn view(&self) -> View<'_, T> {
        View::new(&self.values, self.width)
    }

    pub fn height(&self) -> usize {
        self.view().height()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        self.view().row(row)
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.width)
    }
}

impl<'a, T: Copy> View<'a, T> {
    #[inline(always)]
    pub fn new(values: &'a [T], width: usize) -> Self {
        Self { values, width }
    }

    #[inline(always)]
    pub fn height(self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [T] {
        &self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn rows(self) -> std::slice::ChunksExact<'a, T> {
        self.values.chunks_exact(self.width)
    }

    pub fn slice(self, rows: Range<usize>) -> Self {
        Self::new(&self.values[rows.start * self.width..rows.end * self.width], self.width)
    }

    /// Runs of `height` rows. The last may be shorter.
    pub fn blocks(self, height: usize) -> impl ExactSizeIterator<Item = Self> {
        self.values.chunks(height * self.width).map(move |values| Self::new(values, self.width))
    }

    pub fn select(self, rows: &[u32]) -> Matrix<T> {
        let mut values = Vec::with_capacity(rows.len() * self.width);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row as usize)));
        Matrix { values, width: self.width }
    }

    pub fn to_transposed(self) -> Matrix<T> {
        let columns = (0..self.width).flat_map(|column| self.rows().map(move |row| row[column]));
        Matrix { values: columns.collect(), width: self.height() }
    }

    pub fn to_matrix(self) -> Matrix<T> {
        Matrix { values: self.values.to_vec(), width: self.width }
    }
}

impl Matrix {
    /// Replaces each value by `change` of it and its column's entry in `by`.
    pub fn change_columns(&mut self, by: &[f64], change: impl Fn(f64, f64) -> f64) {
        vectorized!(for row in self.rows_mut() {
            for (value, &by) in row.iter_mut().zip(by) {
                *value = change(*value, by);
            }
        });
    }

    pub fn scale_rows(&mut self, factors: &[f64]) {
        for (row, factor) in self.rows_mut().zip(factors).filter(|it| *it.1 != 1.0) {
            row.iter_mut().for_each(|value| *value *= factor);
        }
    }
}

impl View<'_> {
    /// The mean of each column. That of a constant column is exact.
    pub fn means(self) -> Vec<f64> {
        self.weighted_means(&vec![1.0; self.height()])
    }

    pub fn weighted_means(self, weights: &[f64]) -> Vec<f64> {
        let (first, mut sums) = (self.row(0), vec![0.0; self.width]);
        vectorized!(for (row, weight) in self.rows().zip(weights) {
            for ((sum, value), first) in sums.iter_mut().zip(row).zip(first) {
                *sum += weight * (value - first);
            }
        });
        let total: f64 = weights.iter().sum();
        sums.iter().zip(first).map(|(sum, first)| first + sum / total).collect()
    }

    /// The mean square of each column: its variance, if it is centred.
    pub fn mean_squares(self) -> Vec<f64> {
        self.variances(&vec![0.0; self.width])
    }

    pub fn variances(self, means: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        vectorized!(for row in self.rows() {
            for ((sum, value), mean) in sums.iter_mut().zip(row).zip(means) {
                *sum += (value - mean) * (value - mean);
            }
        });
        let count = self.height() as f64;
        sums.iter().map(|sum| sum / count).collect()
    }

    /// The variance of all values together.
    pub fn overall_variance(self) -> f64 {
        let mean = vec![View::new(&self.means(), 1).means()[0]; self.width];
        let squares: f64 = self.rows().map(|row| vectorized!(squared_distance(row, &mean))).sum();
        squares / self.values.len() as f64
    }

    pub fn minus(self, centre: &[f64]) -> Matrix {
        let mut centred = self.to_matrix();
        centred.change_columns(centre, |value, centre| value - centre);
        centred
    }
}

/// What brings columns with these mean squares to 1. A column of zeros stays as it is.
pub(crate) fn unit_scales(mean_squares: &[f64]) -> Vec<f64> {
    mean_squares.iter().map(|&it| if it.is_normal() { 1.0 / it.sqrt() } else { 1.0 }).collect()
}
