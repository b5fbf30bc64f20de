//! Simulated data, by the formulas of `fixtures/make_fixtures.py`, and scores on it.

use labsweep_classical::{Alone, Examples, Inputs, Model, Targets};
use serde::Deserialize;
use serde_json::Value;

const HELD_OUT: usize = 200;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Data {
    pub samples: usize,
    pub features: usize,
    /// 0 in regression.
    pub classes: usize,
    pub signal: f64,
    /// 0 for a table.
    pub channels: usize,
}

fn noise(stream: u64, row: usize, column: usize) -> f64 {
    let z = (stream << 48) + ((row as u64) << 24) + column as u64;
    let z = (z + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (z >> 52) as f64 / 4096.0 - 0.5
}

impl Data {
    /// Series of one channel, which every model can read.
    pub fn series(samples: usize, features: usize, classes: usize) -> Self {
        Self { samples, features, classes, signal: 1.0, channels: 1 }
    }

    pub fn train_and_test(self) -> [Examples; 2] {
        [0..self.samples, self.samples..self.samples + HELD_OUT].map(|rows| {
            let level = |row: usize| (row % (self.classes + 1)).min(row % self.classes.max(1));
            let value = |row, column| {
                let own = noise(2, row, column) + noise(1, row, column % 3) + 2.0;
                own + self.signal * noise(3, level(row), column)
            };
            let values =
                rows.clone().flat_map(|row| (0..self.features).map(move |it| value(row, it)));
            let channels = if self.channels == 0 { self.features } else { self.channels };
            let offsets = (0..=rows.len()).map(|row| row * self.features / channels).collect();
            let quantity = |row| {
                let [a, b, c] = [0, 1, 2].map(|column| noise(1, row, column));
                10.0 + 4.0 * a - 2.0 * b + 8.0 * b * c
            };
            let targets = match self.classes {
                0 => Targets::Values(rows.clone().map(quantity).collect()),
                count => {
                    Targets::Classes { count, index: rows.map(|it| level(it) as u32).collect() }
                }
            };
            Examples { inputs: Inputs { channels, offsets, values: values.collect() }, targets }
        })
    }
}

pub fn model(settings: Value) -> Model {
    serde_json::from_value(settings).unwrap()
}

/// The first with the highest output.
pub fn class_of(outputs: &[f64]) -> usize {
    (0..outputs.len()).fold(0, |best, at| if outputs[at] > outputs[best] { at } else { best })
}

/// Accuracy, or R².
pub fn score(model: &Model, [train, test]: &[Examples; 2], seed: u64) -> f64 {
    let fitted = model.fit(train, None, seed, &Alone).unwrap();
    let outputs = fitted.predict(&test.inputs, &Alone).unwrap();
    match &test.targets {
        Targets::Classes { count, index } => {
            let pairs = outputs.chunks(*count).zip(index);
            pairs.filter(|&(row, &class)| class_of(row) == class as usize).count() as f64
                / index.len() as f64
        }
        Targets::Values(values) => {
            let errors: Vec<_> = outputs.iter().zip(values).map(|(a, b)| (a - b).powi(2)).collect();
            1.0 - mean_and_variance(&errors).0 / mean_and_variance(values).1
        }
    }
}

pub fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}
