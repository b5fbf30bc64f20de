//! The fluorescence of the wells of a qPCR plate.

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_VALUES, simulated};
use crate::augment::normal;
use crate::{Channel, Coded, Dataset, Grid, Ragged, Targets, Times};

/// The copies at which the reagents are used up.
const CAPACITY: f64 = 1e11;
/// The fluorescence of a well without product, and what the plateau adds to that.
const BACKGROUND: f64 = 500.0;
const PLATEAU: f64 = 5000.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Amplification {
    /// How many wells hold the template.
    #[schemars(range(max = 10_000_000))]
    pub positives: usize,
    /// How many do not.
    #[schemars(range(max = 10_000_000))]
    pub negatives: usize,
    /// The cycles of the run.
    #[schemars(range(min = 2, max = 1000))]
    pub cycles: usize,
    /// The fewest and the most copies that a positive well starts with. Each decade is as likely.
    #[schemars(length(equal = 2), inner(range(min = 1, max = 1e10)))]
    pub copies: Vec<f64>,
    /// The share of the copies that are doubled in an early cycle.
    #[schemars(range(min = 0, max = 1))]
    pub efficiency: f64,
    /// The relative SD between wells of the background, its drift and the plateau.
    #[schemars(range(min = 0, max = 3))]
    pub variation: f64,
    /// The SD of the noise, relative to the background.
    #[schemars(range(min = 0))]
    pub noise: f64,
}

impl Default for Amplification {
    fn default() -> Self {
        Self {
            positives: 48,
            negatives: 48,
            cycles: 40,
            copies: vec![1e3, 1e7],
            efficiency: 0.9,
            variation: 0.1,
            noise: 0.005,
        }
    }
}

impl Amplification {
    /// The positive wells come first.
    pub fn simulate(&self, seed: u64) -> Result<Dataset> {
        let wells = self.positives + self.negatives;
        ensure!(wells > 0, "there are no wells");
        ensure!(wells * self.cycles <= MOST_VALUES, "that is over {MOST_VALUES} values");
        let numbers: Ragged<f64> = (0..wells).map(|well| self.well(well, seed)).collect();
        let cycles = Grid((1..=self.cycles).map(|cycle| cycle as f64).collect());
        let times = Times { axis: Channel::named("cycle"), grids: Coded::repeat(cycles, wells) };
        let ids = (1..=wells).map(|well| format!("well{well}")).collect();
        let mut data = simulated(seed, ids, vec![Channel::named("fluorescence")], numbers, times);
        let label = |well| if well < self.positives { "positive" } else { "negative" }.to_owned();
        data.targets = Targets::from_texts("result", &(0..wells).map(label).collect());
        Ok(data)
    }

    fn well(&self, well: usize, seed: u64) -> Vec<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(well as u64);
        let (fewest, most) = (self.copies[0], self.copies[1]);
        let start = fewest * (most / fewest).powf(random.random());
        let mut copies = if well < self.positives { start } else { 0.0 };
        let [background, drift, plateau] = [BACKGROUND, 0.002 * BACKGROUND, PLATEAU]
            .map(|usual| usual * (self.variation * normal(&mut random)).exp());
        let cycle = |cycle: usize| {
            copies *= 1.0 + self.efficiency * (1.0 - copies / CAPACITY).powi(2);
            let noise = self.noise * BACKGROUND * normal(&mut random);
            background + drift * cycle as f64 + plateau * copies / CAPACITY + noise
        };
        (0..self.cycles).map(cycle).collect()
    }
}
