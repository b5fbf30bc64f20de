//! The peaks that coated beads cause as they pass between the electrodes of an impedance cytometer.

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_VALUES, name_of, simulated};
use crate::augment::normal;
use crate::{Channel, Coded, Dataset, Form, Grid, Ragged, Targets, Times};

/// The peak of a bare bead in volts, between the two corners.
const BARE_PEAK: f64 = 1e-4;
/// In hertz: below the first the electrodes' double layer blocks the current, and above the second
/// stray capacitance shunts it.
const CORNERS: [f64; 2] = [3e5, 8e6];
/// In hertz, where the coating's ions no longer follow the field.
const RELAXATION: f64 = 2e6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cytometry {
    /// How many beads. Each gives a row for each frequency.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub beads: usize,
    /// The amounts of coating, which are dealt out to the beads in turn.
    #[schemars(length(min = 1))]
    pub levels: Vec<String>,
    /// How many frequencies, in equal ratios from 100 kHz to 20 MHz.
    #[schemars(range(min = 2, max = 1000))]
    pub frequencies: usize,
    /// How much a tenfold amount adds to the peak at low frequencies, relative to a bare bead's.
    pub response: f64,
    /// The relative SD of the peaks between beads.
    #[schemars(range(min = 0, max = 3))]
    pub variation: f64,
    /// The SD of the noise, relative to a bare bead's peak.
    #[schemars(range(min = 0))]
    pub noise: f64,
}

impl Default for Cytometry {
    fn default() -> Self {
        Self {
            beads: 400,
            levels: ["0", "1", "10", "100"].map(str::to_owned).into(),
            frequencies: 8,
            response: 0.2,
            variation: 0.05,
            noise: 0.005,
        }
    }
}

impl Cytometry {
    /// A table that is grouped by the metadata `bead`.
    pub fn simulate(&self, seed: u64) -> Result<Dataset> {
        let rows = self.beads * self.frequencies;
        ensure!(5 * rows <= MOST_VALUES, "that is over {MOST_VALUES} values");
        let bead = |row: usize| row / self.frequencies;
        let levels = (0..rows).map(|row| self.levels[bead(row) % self.levels.len()].clone());
        let targets = Targets::from_texts("amount", &levels.collect());
        let amounts = targets.labels.iter().map(|it| it.as_ref()?.quantity.filter(|it| *it >= 0.0));
        let amounts = amounts.collect::<Option<Vec<_>>>();
        let amounts = amounts.context("`levels` must be amounts in like units, none below 0")?;
        let lowest = amounts.iter().copied().filter(|it| *it > 0.0).fold(f64::MAX, f64::min);

        let (mut random, mut numbers) = (ChaCha8Rng::seed_from_u64(seed), Ragged::default());
        for amount in amounts.iter().step_by(self.frequencies) {
            let size = BARE_PEAK * (self.variation * normal(&mut random)).exp();
            let coating = self.response * (1.0 + 10.0 * (amount / lowest)).log10();
            for step in 0..self.frequencies {
                let frequency =
                    (1e5 * 200f64.powf(step as f64 / (self.frequencies - 1) as f64)).round();
                let (gain, phase) = transfer(frequency, coating);
                let [real, imaginary] = [phase.cos(), phase.sin()].map(|share| {
                    size * gain * share + BARE_PEAK * self.noise * normal(&mut random)
                });
                let phase = imaginary.atan2(real).to_degrees();
                numbers.push([frequency, real, imaginary, real.hypot(imaginary), phase]);
            }
        }
        let channels = [
            ("frequency", "Hz"),
            ("real", "V"),
            ("imaginary", "V"),
            ("absolute", "V"),
            ("phase", "°"),
        ]
        .map(|(name, unit)| Channel { name: name.to_owned(), unit: Some(unit.to_owned()) });
        let ids = (1..=rows).map(|row| row.to_string()).collect();
        let times = Times { grids: Coded::repeat(Grid::default(), rows), ..Times::default() };
        let mut data = simulated(seed, ids, channels.into(), numbers, times);
        (data.values.shape.form, data.targets) = (Form::Table, targets);
        data.metadata
            .insert("bead".to_owned(), (0..rows).map(|row| name_of(seed, bead(row))).collect());
        data.group_by("bead")?;
        Ok(data)
    }
}

/// The gain and phase of (1 + coating / (1 + iω/ωr)), seen through a high-pass and a low-pass filter.
fn transfer(frequency: f64, coating: f64) -> (f64, f64) {
    let [high, low, ratio] =
        [CORNERS[0] / frequency, frequency / CORNERS[1], frequency / RELAXATION];
    let gain = (1.0 + coating).hypot(ratio) / (ratio.hypot(1.0) * high.hypot(1.0) * low.hypot(1.0));
    (gain, ratio.atan2(1.0 + coating) - ratio.atan() + high.atan() - low.atan())
}
