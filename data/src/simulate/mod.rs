//! Made-up data for examples and controls. All of it is marked as simulated.

mod amplification;
mod cytometry;
mod resonance;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use labsweep_imaging::{Micrographs, Origin, Picture};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::amplification::Amplification;
pub use self::cytometry::Cytometry;
pub use self::resonance::Resonance;
use crate::augment::normal;
use crate::segment::{Step, with_ends};
use crate::{Channel, Coded, Dataset, Form, Grid, Grouping, Quantity, Ragged, Shape};
use crate::{Targets, Times, Values};

/// More values than this are refused.
const MOST_VALUES: usize = 500_000_000;

/// Gaussian noise with labels that mean nothing. Any honest score on it is chance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// How many series.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub samples: usize,
    /// The points in each.
    #[schemars(range(min = 1, max = 100_000_000))]
    pub length: usize,
    /// The values at each point.
    #[schemars(range(min = 1, max = 10_000))]
    pub channels: usize,
    /// How many labels are dealt out in turn.
    #[schemars(range(min = 1))]
    pub classes: usize,
}

impl Default for Noise {
    fn default() -> Self {
        Self { samples: 60, length: 100, channels: 1, classes: 2 }
    }
}

impl Noise {
    pub fn simulate(&self, seed: u64) -> Result<Dataset> {
        let each = self.length * self.channels;
        ensure!(
            self.samples.saturating_mul(each) <= MOST_VALUES,
            "that is over {MOST_VALUES} values"
        );
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let items = (0..self.samples * each).map(|_| normal(&mut random)).collect();
        let numbers = Ragged { ends: (1..=self.samples).map(|at| at * each).collect(), items };
        let channels =
            (1..=self.channels).map(|at| Channel::named(format!("noise_{at}"))).collect();
        let grids = Coded::repeat(Grid::counting(self.length), self.samples);
        let ids = (1..=self.samples).map(|at| at.to_string()).collect();
        let times = Times { axis: Channel::named("point"), grids };
        let mut data = simulated(seed, ids, channels, numbers, times);
        let labels = (0..self.samples).map(|at| (1 + at % self.classes).to_string());
        data.targets = Targets::from_texts("label", &labels.collect());
        Ok(data)
    }
}

/// A sensor's current as an analyte is added in steps. Binding follows a Hill curve and settles
/// exponentially; devices differ, drift and are noisy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Titration {
    /// How many recordings, if the steps name no files.
    #[schemars(range(min = 1, max = 100_000))]
    pub recordings: usize,
    /// Seconds between points.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub interval: f64,
    /// The concentration that gives half the response.
    pub half_response: String,
    /// The Hill coefficient.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub hill: f64,
    /// The relative change of the current at saturation. With 0, the recordings are blanks.
    pub response: f64,
    /// Seconds to reach 63% of a step.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub settling: f64,
    /// The relative drift of the current in 1,000 seconds.
    pub drift: f64,
    /// The SD of the noise, relative to the current.
    #[schemars(range(min = 0))]
    pub noise: f64,
    /// The relative SD between devices of the current, response, settling and drift.
    #[schemars(range(min = 0, max = 3))]
    pub variation: f64,
    /// How many of the last recordings are of dead devices, which carry next to no current.
    pub dead: usize,
}

impl Default for Titration {
    fn default() -> Self {
        Self {
            recordings: 10,
            interval: 1.0,
            half_response: "100 nM".to_owned(),
            hill: 0.4,
            response: 0.2,
            settling: 40.0,
            drift: 0.01,
            noise: 0.004,
            variation: 0.2,
            dead: 0,
        }
    }
}

impl Titration {
    /// Whole recordings without targets, to be cut at the same `steps`.
    pub fn simulate(&self, steps: &[Step], seed: u64) -> Result<Dataset> {
        let half = Quantity::parse(&self.half_response).filter(|half| half.scaled(0) > 0.0);
        let half = half.context("`half_response` must be a concentration, such as `100 nM`")?;
        let mut protocols: IndexMap<String, Vec<Step>> = IndexMap::new();
        for file in steps.iter().filter_map(|step| step.file.clone()) {
            protocols.entry(file).or_default();
        }
        if protocols.is_empty() {
            protocols
                .extend((1..=self.recordings).map(|at| (format!("device{at:02}"), Vec::new())));
        }
        let (mut numbers, mut grids) = (Ragged::default(), Vec::new());
        let live = protocols.len().saturating_sub(self.dead);
        for (at, (name, own)) in protocols.iter_mut().enumerate() {
            own.extend(
                steps.iter().filter(|it| it.file.as_ref().is_none_or(|f| f == name)).cloned(),
            );
            own.sort_by(|a, b| a.start.total_cmp(&b.start));
            let end = with_ends(own).map(|(_, end)| end).fold(0.0, f64::max);
            ensure!(end.is_finite() && end > 0.0, "the last step of `{name}` needs an `end`");
            let points = (end / self.interval).ceil() as usize;
            ensure!(
                points <= MOST_VALUES - numbers.items.len(),
                "that is over {MOST_VALUES} values"
            );
            let times: Vec<_> = (0..points).map(|point| point as f64 * self.interval).collect();
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(at as u64);
            numbers.push(self.record(own, &times, &half, at < live, &mut random)?);
            grids.push(Grid(times));
        }
        let axis = Channel { name: "time".to_owned(), unit: Some("s".to_owned()) };
        let channel = Channel { name: "current".to_owned(), unit: Some("A".to_owned()) };
        let times = Times { axis, grids: grids.into_iter().collect() };
        Ok(simulated(seed, protocols.into_keys().collect(), vec![channel], numbers, times))
    }

    fn record(
        &self,
        steps: &[Step],
        times: &[f64],
        half: &Quantity,
        is_live: bool,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<f64>> {
        let mut levels = Vec::new();
        for step in steps {
            // A label that is no quantity, such as `Blank`, adds no analyte.
            let added = step.label.as_deref().and_then(Quantity::parse);
            let added = added.filter(|added| added.scaled(0) > 0.0);
            ensure!(
                added.as_ref().is_none_or(|added| added.base == half.base),
                "the steps and `half_response` are in unlike units"
            );
            let ratio =
                added.map_or(0.0, |added| (added.scaled(0) / half.scaled(0)).powf(self.hill));
            levels.push(ratio / (1.0 + ratio));
        }
        let [current, response, settling, drift] = [1e-6, self.response, self.settling, self.drift]
            .map(|usual| usual * (self.variation * normal(random)).exp());
        let mut bound = 0.0;
        let point = |&time: &f64| {
            let step = steps.partition_point(|step| step.start <= time).checked_sub(1);
            bound +=
                (step.map_or(0.0, |at| levels[at]) - bound) * -(-self.interval / settling).exp_m1();
            let signal =
                if is_live { 1.0 + response * bound + drift * time / 1000.0 } else { 0.001 };
            current * (signal + self.noise * normal(random))
        };
        Ok(times.iter().map(point).collect())
    }
}

/// Images whose target is their voltage. Each is drawn when it is needed.
pub fn micrographs(micrographs: &Micrographs, seed: u64) -> Dataset {
    let numbers = 0..micrographs.volts * micrographs.each;
    let picture = |number| {
        let origin = Origin::Simulated { micrographs: micrographs.clone(), seed, number };
        Picture { origin, size: (micrographs.size, micrographs.size), steps: Vec::new() }
    };
    let pictures: Vec<_> = numbers.clone().map(picture).collect();
    let ids = numbers.clone().map(|number| format!("image{}", number + 1)).collect();
    let times = Times { grids: Coded::repeat(Grid::default(), pictures.len()), ..Times::default() };
    let Values { shape, numbers: marks } = Values::of_pictures(&pictures);
    let mut data = Dataset { pictures, ..simulated(seed, ids, Vec::new(), marks, times) };
    let voltages = numbers.map(|number| format!("{} V", micrographs.voltage(number)));
    (data.values.shape, data.targets) =
        (shape, Targets::from_texts("voltage", &voltages.collect()));
    data
}

/// A name for a group, which tells it from those that another seed makes.
fn name_of(seed: u64, number: usize) -> String {
    format!("{:06x}-{}", seed & 0xff_ffff, number + 1)
}

fn simulated(
    seed: u64,
    ids: Vec<String>,
    channels: Vec<Channel>,
    numbers: Ragged<f64>,
    times: Times,
) -> Dataset {
    let values = Values { shape: Shape { form: Form::Series, channels }, numbers };
    let mut data = Dataset::new(&format!("simulated from {seed}"), ids, values, times);
    (data.about.grouping, data.about.simulated) = (Grouping::Independent, true);
    data
}
