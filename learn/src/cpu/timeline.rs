//! How a batch of unequally long series is laid out in rows, with no padding.
//!
//! Samples are sorted longest first, so those that have a given step are always the first few.
//! Each step's rows follow the last step's. Read backwards, every series keeps its length, so both
//! directions share one timeline.

use std::ops::Range;

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    lengths: Vec<usize>,
    /// The first row of each step, and the number of rows at the end.
    starts: Vec<usize>,
}

/// A step of a sample, and the row where it falls when read in one direction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub sample: usize,
    pub step: usize,
    pub row: usize,
    /// Its row when read forwards.
    pub forward_row: usize,
}

impl Timeline {
    pub fn set(&mut self, lengths: impl Iterator<Item = usize>) {
        self.lengths.clear();
        self.lengths.extend(lengths);
        assert!(self.lengths.is_sorted_by(|a, b| a >= b), "the longest sample comes first");
        self.starts.clear();
        self.starts.push(0);
        for step in 0..self.lengths[0] {
            let active = self.lengths.partition_point(|&length| length > step);
            self.starts.push(self.starts[step] + active);
        }
    }

    pub fn samples(&self) -> usize {
        self.lengths.len()
    }

    pub fn steps(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn total_rows(&self) -> usize {
        self.starts[self.steps()]
    }

    pub fn rows(&self, steps: Range<usize>) -> Range<usize> {
        self.starts[steps.start]..self.starts[steps.end]
    }

    /// Runs of steps that have at most `rows` rows, or are a single step.
    pub fn spans(&self, rows: usize) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        let mut first = 0;
        while first < self.steps() {
            let fitting = self.starts.partition_point(|&start| start <= self.starts[first] + rows);
            let end = (fitting - 1).max(first + 1);
            spans.push(first..end);
            first = end;
        }
        spans
    }

    /// Every row in order, for the forward (0) or backward (1) direction.
    pub fn places(&self, direction: usize) -> impl Iterator<Item = Place> {
        (0..self.steps()).flat_map(move |read| {
            self.rows(read..read + 1).enumerate().map(move |(sample, row)| {
                let step = if direction == 0 { read } else { self.lengths[sample] - 1 - read };
                Place { sample, step, row, forward_row: self.starts[step] + sample }
            })
        })
    }
}
