//! Matrices that are stored row after row.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::simd::vectorized;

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

    pub fn to_matrix(self) -> Matrix<T> {
        Matrix { values: self.values.to_vec(), width: self.width }
    }
}

impl View<'_> {
    /// The mean of each column. That of a constant column is exact.
    pub fn means(self) -> Vec<f64> {
        let (first, mut sums) = (self.row(0), vec![0.0; self.width]);
        vectorized!(for row in self.rows() {
            for ((sum, value), first) in sums.iter_mut().zip(row).zip(first) {
                *sum += value - first;
            }
        });
        let count = self.height() as f64;
        sums.iter().zip(first).map(|(sum, first)| first + sum / count).collect()
    }
}
