//! Matrices whose rows start on cache lines and are padded with zeros to whole vectors.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};

use super::pages::Pages;

/// The floats in a cache line, which is also the widest vector.
pub(super) const LINE: usize = 16;

/// Floats that start on a cache line, and at zero.
pub(super) enum Buffer {
    Heap {
        values: Vec<f32>,
        start: usize,
    },
    /// Large buffers ask for huge pages, which spare most page faults and address translations.
    Mapped(Pages),
}

impl Buffer {
    pub fn zeros(length: usize) -> Self {
        if let Some(pages) = Pages::zeros(length * size_of::<f32>()) {
            return Self::Mapped(pages);
        }
        let values = vec![0.0; length + LINE];
        let start = values.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        Self::Heap { values, start }
    }

    /// Makes room for `length` floats. If it must grow, its content is lost.
    pub fn reserve(&mut self, length: usize) {
        if self.len() < length {
            // Batches differ a little in length, so growing again by a little is likely.
            let spare = if self.len() > LINE { length / 8 } else { 0 };
            *self = Self::default();
            *self = Self::zeros(length + spare);
        }
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::Heap { values: Vec::new(), start: 0 }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        match self {
            Self::Heap { values, start } => &values[*start..],
            Self::Mapped(pages) => pages.floats(),
        }
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        match self {
            Self::Heap { values, start } => &mut values[*start..],
            Self::Mapped(pages) => pages.floats_mut(),
        }
    }
}

pub(crate) struct Matrix {
    buffer: Buffer,
    rows: usize,
    columns: usize,
    stride: usize,
}

/// Consecutive rows of a matrix, with their padding. `Rows<&mut [f32]>` can be written to.
#[derive(Clone, Copy)]
pub(crate) struct Rows<T> {
    pub(super) values: T,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) stride: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut matrix = Self::empty(columns);
        matrix.resize(rows);
        matrix
    }

    pub fn empty(columns: usize) -> Self {
        Self::with_lines(columns, columns.div_ceil(LINE))
    }

    /// An empty matrix in which a whole vector can be read or written at any column.
    pub fn with_overhang(columns: usize) -> Self {
        Self::with_lines(columns, columns.div_ceil(LINE) + 1)
    }

    fn with_lines(columns: usize, lines: usize) -> Self {
        // Rows that lie a large power of two apart would compete for the same few cache sets.
        let lines = if lines.is_multiple_of(8) { lines + 1 } else { lines };
        Self { buffer: Buffer::default(), rows: 0, columns, stride: lines * LINE }
    }

    /// Sets the number of rows. What they hold is unspecified.
    pub fn resize(&mut self, rows: usize) {
        self.buffer.reserve(rows * self.stride);
        self.rows = rows;
    }

    pub fn reset(&mut self, rows: usize) {
        self.resize(rows);
        self.padded_mut().fill(0.0);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.padded()[row * self.stride..][..self.columns]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let (start, columns) = (row * self.stride, self.columns);
        &mut self.padded_mut()[start..][..columns]
    }

    /// Every value and all padding.
    #[inline]
    pub fn padded(&self) -> &[f32] {
        &self.buffer[..self.rows * self.stride]
    }

    #[inline]
    pub fn padded_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[..self.rows * self.stride]
    }

    #[inline]
    pub fn slice(&self, rows: Range<usize>) -> Rows<&[f32]> {
        let Self { columns, stride, .. } = *self;
        let values = &self.padded()[rows.start * stride..rows.end * stride];
        Rows { values, rows: rows.len(), columns, stride }
    }

    #[inline]
    pub fn slice_mut(&mut self, rows: Range<usize>) -> Rows<&mut [f32]> {
        let Self { columns, stride, .. } = *self;
        let values = &mut self.padded_mut()[rows.start * stride..rows.end * stride];
        Rows { values, rows: rows.len(), columns, stride }
    }

    #[inline]
    pub fn all(&self) -> Rows<&[f32]> {
        self.slice(0..self.rows)
    }

    #[inline]
    pub fn all_mut(&mut self) -> Rows<&mut [f32]> {
        self.slice_mut(0..self.rows)
    }
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        let mut copy = Self { buffer: Buffer::zeros(self.padded().len()), ..*self };
        copy.padded_mut().copy_from_slice(self.padded());
        copy
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Matrix({} × {})", self.rows, self.columns)
    }
}

impl<'a> Rows<&'a [f32]> {
    pub fn padded(self) -> &'a [f32] {
        self.values
    }

    /// Only the first `columns`. The rest count as padding, so this is no right-hand matrix.
    pub fn first(self, columns: usize) -> Self {
        Self { columns: columns.min(self.columns), ..self }
    }

    #[inline(always)]
    pub(super) fn padded_row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.stride..][..self.stride]
    }
}

impl<'a> Rows<&'a mut [f32]> {
    pub fn padded(self) -> &'a mut [f32] {
        self.values
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn shared(&self) -> Rows<&[f32]> {
        Rows { values: self.values, rows: self.rows, columns: self.columns, stride: self.stride }
    }

    pub fn reborrow(&mut self) -> Rows<&mut [f32]> {
        self.part(0..self.rows)
    }

    pub fn part(&mut self, rows: Range<usize>) -> Rows<&mut [f32]> {
        let values = &mut self.values[rows.start * self.stride..rows.end * self.stride];
        Rows { values, rows: rows.len(), columns: self.columns, stride: self.stride }
    }

    /// Runs of so many rows.
    pub fn chunks(self, rows: usize) -> impl Iterator<Item = Self> {
        let Self { values, columns, stride, .. } = self;
        values.chunks_mut(rows * stride).map(move |values| Self {
            rows: values.len() / stride,
            values,
            columns,
            stride,
        })
    }

    /// Copies rows of the same width.
    pub fn copy_from(self, source: Rows<&[f32]>) {
        self.values.copy_from_slice(source.values);
    }

    #[inline(always)]
    pub(super) fn padded_row(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.stride..][..self.stride]
    }
}
