//! t-SNE: a map in two dimensions on which samples that are alike lie close together.
//!
//! The start, the schedule and the defaults are scikit-learn's.

mod affinity;
mod forces;
mod tree;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::affinity::Affinities;
use self::forces::Forces;
use crate::columns::centre;
use crate::pca::Components;
use crate::{Host, Matrix};

/// Finding neighbours compares every sample with every other.
pub const MOST_SAMPLES: usize = 200_000;
/// The most neighbours of all samples together.
const MOST_NEIGHBOURS: usize = 100_000_000;
/// The iterations in which attraction is exaggerated.
const EARLY: usize = 250;

type Point = [f32; 2];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tsne {
    /// Roughly how many neighbours each sample attends to. It must be below the number of samples.
    #[schemars(range(min = 1))]
    pub perplexity: f64,
    /// The steps of gradient descent.
    #[schemars(range(min = EARLY, max = 1_000_000))]
    pub iterations: usize,
    /// How much stronger attraction is in the first 250 iterations, in which clusters form.
    #[schemars(range(min = 1, max = 1000))]
    pub exaggeration: f64,
    /// By default the number of samples over four times `exaggeration`, and at least 50.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub learning_rate: Option<f64>,
}

impl Default for Tsne {
    fn default() -> Self {
        Self { perplexity: 30.0, iterations: 1000, exaggeration: 12.0, learning_rate: None }
    }
}

pub struct Embedding {
    /// Two coordinates for each sample.
    pub points: Matrix,
    /// The Kullback-Leibler divergence that was reached. Lower is more faithful.
    pub divergence: f64,
}

impl Tsne {
    pub fn embed(&self, samples: &Matrix, seed: u64, host: &dyn Host) -> Result<Embedding> {
        let count = samples.height();
        ensure!(
            count <= MOST_SAMPLES,
            "t-SNE takes up to {MOST_SAMPLES} samples, and there are {count}: `filter` them first"
        );
        ensure!(
            self.perplexity < count as f64,
            "`perplexity` is {}, but must be below the number of samples, {count}: try {}",
            self.perplexity,
            (count / 3).max(1)
        );
        let neighbours = ((3.0 * self.perplexity) as usize + 1).min(count - 1);
        ensure!(count * neighbours <= MOST_NEIGHBOURS, "lower `perplexity` for so many samples");
        let samples = standardised(samples)?;
        let mut points = start(&samples, seed, host)?;
        let affinities = Affinities::of(&samples, self.perplexity, neighbours, host)?;
        let mut forces = Forces::new(&affinities, &points);
        let usual = (count as f64 / self.exaggeration / 4.0).max(50.0);
        let rate = self.learning_rate.unwrap_or(usual) as f32;
        let phases =
            [(0..EARLY, self.exaggeration as f32, 0.5), (EARLY..self.iterations, 1.0, 0.8)];
        for (iterations, exaggeration, momentum) in phases {
            // Each coordinate's velocity, and its own factor on the rate.
            let mut motions = vec![(0.0, 1.0f32); 2 * count];
            for iteration in iterations {
                let gradient = forces.gradient(&points, exaggeration, host)?;
                let coordinates = points.as_flattened_mut().iter_mut().zip(&mut motions);
                for ((place, (velocity, gain)), slope) in coordinates.zip(gradient.as_flattened()) {
                    let keeps_going = *velocity * slope < 0.0;
                    *gain = if keeps_going { *gain + 0.2 } else { (*gain * 0.8).max(0.01) };
                    *velocity = momentum * *velocity - rate * *gain * slope;
                    *place += *velocity;
                }
                host.progress(iteration as f64 / self.iterations as f64);
            }
        }
        let divergence = affinities.divergence(&points, forces.total(&points, host)?);
        ensure!(divergence.is_finite(), "the map flew apart: lower `learning_rate`");
        let values = points.as_flattened().iter().map(|&it| it.into()).collect();
        Ok(Embedding { points: Matrix { width: 2, values }, divergence })
    }
}

/// The samples around zero with one scale for all features, which single precision can hold.
fn standardised(samples: &Matrix) -> Result<Matrix> {
    let mut centred = centre(samples)?.1;
    let size = centred.values.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
    centred.values.iter_mut().for_each(|value| *value /= size);
    Ok(centred)
}

/// The first two principal components, shrunk so that the first has an SD of 0.0001.
fn start(samples: &Matrix, seed: u64, host: &dyn Host) -> Result<Vec<Point>> {
    let components = Components::sketch(samples, 2, seed, host)?;
    let scale = 1e-4 / components.variances[0].sqrt();
    let point = |row: &[f64]| [0, 1].map(|at| row.get(at).map_or(0.0, |it| it * scale) as f32);
    Ok(components.project(samples, false, host)?.view().rows().map(point).collect())
}
