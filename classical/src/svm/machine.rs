//! A fitted support vector machine, and its predictions.

use serde::{Deserialize, Serialize};

use super::kernel::{BATCH, Function, Panels, interleave};
use super::solver::Solution;
use crate::Host;
use crate::error::Result;
use crate::matrix::{Matrix, View};
use crate::simd::{dot, vectorized};

const SAMPLES_PER_PIECE: usize = 16 * BATCH;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    function: Function,
    centre: Option<Vec<f64>>,
    /// The support vectors, class after class. In regression there is one class.
    vectors: Matrix,
    /// Where each class's vectors start, and where the last end.
    starts: Vec<usize>,
    /// For each pair of classes: the coefficients of the first's vectors, then of the second's.
    coefficients: Vec<Vec<f64>>,
    intercepts: Vec<f64>,
}

pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// The classes that each solution covers.
fn problems(classes: usize) -> Vec<Vec<usize>> {
    if classes == 1 { vec![vec![0]] } else { pairs(classes).map(|(a, b)| vec![a, b]).collect() }
}

impl Machine {
    pub(super) fn new(
        function: Function,
        centre: Option<Vec<f64>>,
        samples: View,
        groups: &[Vec<u32>],
        solutions: &[Solution],
    ) -> Self {
        let problems = problems(groups.len());
        let entries = |at: usize| {
            let members = problems[at].iter().flat_map(|&class| &groups[class]);
            members.map(|&sample| sample as usize).zip(solutions[at].coefficients.iter().copied())
        };
        let mut supports = vec![false; samples.height()];
        for (sample, coefficient) in (0..solutions.len()).flat_map(entries) {
            supports[sample] |= coefficient != 0.0;
        }
        let (mut vectors, mut starts) = (Matrix::zeros(0, samples.width), vec![0]);
        for group in groups {
            for &sample in group.iter().filter(|&&sample| supports[sample as usize]) {
                vectors.values.extend_from_slice(samples.row(sample as usize));
            }
            starts.push(vectors.height());
        }
        let kept = |at| entries(at).filter(|it| supports[it.0]).map(|it| it.1).collect();
        let coefficients = (0..solutions.len()).map(kept).collect();
        let intercepts = solutions.iter().map(|solution| solution.intercept).collect();
        Self { function, centre, vectors, starts, coefficients, intercepts }
    }

    pub(super) fn is_constant(&self) -> bool {
        self.vectors.values.is_empty()
    }

    pub fn predict(&self, samples: View, host: &dyn Host) -> Result<Vec<f64>> {
        let panels = Panels::new(samples.width, self.vectors.view().rows());
        let problems = problems(self.starts.len() - 1);
        let pieces = host.map_with_progress(samples.blocks(SAMPLES_PER_PIECE), |samples| {
            let centred = self.centre.as_ref().map(|centre| samples.minus(centre));
            let samples = centred.as_ref().map_or(samples, |it| it.view());
            let mut kernel = Matrix::zeros(BATCH, panels.places().max(1));
            let (mut outputs, mut decisions) = (Vec::new(), self.intercepts.clone());
            for batch in samples.blocks(BATCH) {
                host.check()?;
                let few = interleave::<BATCH>(batch.width, batch.rows());
                let mut rows: Vec<_> = kernel.rows_mut().take(batch.height()).collect();
                self.function.rows(&few, &panels.values, &mut rows, |value| value);
                for row in rows {
                    vectorized!(self.decide(row, &problems, &mut decisions));
                    self.score(&decisions, &mut outputs);
                }
            }
            Ok(outputs)
        })?;
        Ok(pieces.concat())
    }

    #[inline(always)]
    fn decide(&self, kernel: &[f64], problems: &[Vec<usize>], decisions: &mut [f64]) {
        for (at, classes) in problems.iter().enumerate() {
            let mut coefficients = &self.coefficients[at][..];
            decisions[at] = self.intercepts[at];
            for &class in classes {
                let values = &kernel[self.starts[class]..self.starts[class + 1]];
                decisions[at] += dot(values, coefficients);
                coefficients = &coefficients[values.len()..];
            }
        }
    }

    fn score(&self, decisions: &[f64], outputs: &mut Vec<f64>) {
        let classes = self.starts.len() - 1;
        match classes {
            1 => return outputs.push(decisions[0]),
            2 => return outputs.extend([decisions[0], -decisions[0]]),
            _ => {}
        }
        let mut tallies = vec![(0_u32, 0.0_f64); classes];
        for ((first, second), &decision) in pairs(classes).zip(decisions) {
            tallies[if decision > 0.0 { first } else { second }].0 += 1;
            tallies[first].1 += decision;
            tallies[second].1 -= decision;
        }
        let start = outputs.len();
        let score = |&(votes, sum): &(u32, f64)| f64::from(votes) + sum / (3.0 * (sum.abs() + 1.0));
        outputs.extend(tallies.iter().map(score));
        // Of classes with equal votes the first wins, as in scikit-learn. It gets the top score.
        let scores = &mut outputs[start..];
        let winner = (0..classes).rev().max_by_key(|&class| tallies[class].0).unwrap_or(0);
        let top = (0..classes).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0);
        scores.swap(winner, top);
    }
}
