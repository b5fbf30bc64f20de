//! The loss of a sample and its gradient: cross-entropy for classes, squared error for values.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::Targets;

/// Scores summed over samples.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub samples: u64,
    pub loss: f64,
    /// How many were given their own class. `None` in regression.
    pub correct: Option<u64>,
}

impl Tally {
    pub fn mean_loss(&self) -> f64 {
        self.loss / self.samples as f64
    }

    pub fn accuracy(&self) -> Option<f64> {
        self.correct.map(|correct| correct as f64 / self.samples as f64)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.loss += other.loss;
        self.correct = other.correct.map(|n| n + self.correct.unwrap_or(0)).or(self.correct);
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Loss<'a> {
    pub targets: &'a Targets,
    pub class_weights: Option<&'a [f32]>,
}

impl Loss<'_> {
    /// Scores a network's raw `outputs` for one sample, and replaces them by the loss's gradient
    /// times `scale`.
    pub fn score(&self, sample: usize, outputs: &mut [f32], scale: f32) -> Tally {
        match self.targets {
            Targets::Classes { index, .. } => {
                let class = index[sample] as usize;
                let weight = self.class_weights.map_or(1.0, |weights| weights[class]);
                let own = outputs[class];
                // A tie goes to the first class. Free of branches, which would be mispredicted.
                let rivals = outputs.iter().enumerate();
                let is_beaten = rivals.fold(false, |beaten, (i, &rival)| {
                    beaten | (rival > own) | ((rival == own) & (i < class))
                });
                let (largest, sum) = exponentiate(outputs);
                // Taken from the raw outputs, since a tiny probability rounds to zero.
                let loss = (largest - own) + sum.ln();
                let (factor, own_gradient) = (weight * scale / sum, outputs[class] - sum);
                outputs.iter_mut().for_each(|output| *output *= factor);
                outputs[class] = own_gradient * factor;
                let correct = Some(u64::from(!is_beaten));
                Tally { samples: 1, loss: f64::from(weight * loss), correct }
            }
            Targets::Values { width, values } => {
                let mut squares = 0.0;
                for (output, target) in outputs.iter_mut().zip(&values[sample * width..]) {
                    let error = *output - target;
                    squares += f64::from(error * error);
                    *output = error * (2.0 * scale / *width as f32);
                }
                Tally { samples: 1, loss: squares / *width as f64, correct: None }
            }
        }
    }
}

/// Turns raw outputs into probabilities.
pub(crate) fn softmax(outputs: &mut [f32]) {
    let (_, sum) = exponentiate(outputs);
    outputs.iter_mut().for_each(|output| *output /= sum);
}

/// Replaces each output by `exp(output − largest)`. Returns the largest output, and their new sum.
#[inline]
fn exponentiate(outputs: &mut [f32]) -> (f32, f32) {
    let largest = outputs.iter().fold(f32::NEG_INFINITY, |a, &b| if b > a { b } else { a });
    let mut sum = 0.0;
    for output in outputs {
        *output = (*output - largest).exp();
        sum += *output;
    }
    (largest, sum)
}
