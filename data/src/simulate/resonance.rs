//! Reflection spectra of resonant chips, before and after a specimen is applied.

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_VALUES, simulated};
use crate::augment::normal;
use crate::{Channel, Coded, Dataset, Grid, Ragged, Targets, Times};

/// Each valley's distance from the middle of the stop band, its half width, both in nanometres,
/// and its depth.
const VALLEYS: [[f64; 3]; 2] = [[-45.0, 7.0, 0.6], [40.0, 12.0, 0.4]];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resonance {
    /// How many chips get a specimen without the analyte.
    #[schemars(range(max = 1_000_000))]
    pub negatives: usize,
    /// How many get one with it.
    #[schemars(range(max = 1_000_000))]
    pub positives: usize,
    /// The points of each spectrum, from 200 to 1,200 nm. The valleys lie near 655 and 740 nm.
    #[schemars(range(min = 2, max = 1_000_000))]
    pub points: usize,
    /// The median red shift in nanometres that binding causes. With 0, the chips bind nothing.
    #[schemars(range(min = 0))]
    pub shift: f64,
    /// The typical blue shift in nanometres that any specimen causes, by wearing the surface.
    #[schemars(range(min = 0))]
    pub wear: f64,
    /// The SD in nanometres of the valleys' position between chips.
    #[schemars(range(min = 0))]
    pub variation: f64,
    /// The relative SD of the lamp's brightness between measurements.
    #[schemars(range(min = 0, max = 3))]
    pub flicker: f64,
    /// The SD of the noise in the reflectance.
    #[schemars(range(min = 0))]
    pub noise: f64,
}

impl Default for Resonance {
    fn default() -> Self {
        Self {
            negatives: 50,
            positives: 50,
            points: 512,
            shift: 3.0,
            wear: 0.5,
            variation: 5.0,
            flicker: 0.05,
            noise: 0.005,
        }
    }
}

/// A stop band with fringes beside it and valleys in it, at a distance from the band's middle.
fn reflectance(distance: f64) -> f64 {
    let band = 1.0 / (1.0 + (distance / 130.0).powi(8));
    let fringes = 0.25 + 0.08 * (distance / 9.0).cos() * (-(distance / 350.0).powi(2)).exp();
    let left =
        |[at, width, depth]: [f64; 3]| 1.0 - depth / (1.0 + ((distance - at) / width).powi(2));
    (0.85 * band + fringes * (1.0 - band)) * VALLEYS.into_iter().map(left).product::<f64>()
}

impl Resonance {
    /// Two spectra for each chip, with the metadata `chip` and `stage`.
    pub fn simulate(&self, seed: u64) -> Result<Dataset> {
        let chips = self.negatives + self.positives;
        ensure!(chips > 0, "there are no chips: raise `negatives` or `positives`");
        ensure!(2 * chips * self.points <= MOST_VALUES, "that is over {MOST_VALUES} values");
        let wavelength = |at: usize| 200.0 + 1000.0 * at as f64 / (self.points - 1) as f64;
        let wavelengths: Vec<_> = (0..self.points).map(wavelength).collect();
        let (mut random, mut numbers) = (ChaCha8Rng::seed_from_u64(seed), Ragged::default());
        for chip in 0..chips {
            let [place, dose, wear] = [(); 3].map(|()| normal(&mut random));
            let before = 700.0 + self.variation * place;
            let bound = if chip < self.negatives { 0.0 } else { self.shift * (0.4 * dose).exp() };
            for middle in [before, before + bound - self.wear * wear.abs()] {
                let lamp = (self.flicker * normal(&mut random)).exp();
                let measure =
                    |at: &f64| lamp * reflectance(at - middle) + self.noise * normal(&mut random);
                numbers.push(wavelengths.iter().map(measure));
            }
        }
        let each = |text: &dyn Fn(usize, &str) -> String| -> Coded<String> {
            (0..2 * chips).map(|at| text(at / 2, ["before", "after"][at % 2])).collect()
        };
        let ids =
            each(&|chip, stage| format!("chip{} {stage}", chip + 1)).iter().cloned().collect();
        let axis = Channel { name: "wavelength".to_owned(), unit: Some("nm".to_owned()) };
        let times = Times { axis, grids: Coded::repeat(Grid(wavelengths), 2 * chips) };
        let mut data = simulated(seed, ids, vec![Channel::named("reflectance")], numbers, times);
        let result = |chip: usize, _: &str| {
            ["negative", "positive"][usize::from(chip >= self.negatives)].into()
        };
        data.targets = Targets::from_texts("specimen", &each(&result));
        data.metadata.insert("chip".to_owned(), each(&|chip, _| super::name_of(seed, chip)));
        data.metadata.insert("stage".to_owned(), each(&|_, stage| stage.to_owned()));
        data.group_by("chip")?;
        Ok(data)
    }
}
