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
                let (own, predicted) = (outputs[class], first_largest(outputs));
                let largest = outputs[predicted];
                // Taken from the raw outputs, since a tiny probability rounds to zero.
                let loss = softmax(outputs).ln() + (largest - own);
                outputs[class] -= 1.0;
                outputs.iter_mut().for_each(|output| *output *= weight * scale);
                let correct = Some(u64::from(predicted == class));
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

/// Turns raw outputs into probabilities, and returns the sum of `exp(output − largest output)`.
pub(crate) fn softmax(outputs: &mut [f32]) -> f32 {
    let largest = outputs[first_largest(outputs)];
    outputs.iter_mut().for_each(|output| *output = (*output - largest).exp());
    let sum: f32 = outputs.iter().sum();
    outputs.iter_mut().for_each(|output| *output /= sum);
    sum
}

fn first_largest(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}
