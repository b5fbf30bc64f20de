//! Making up more training samples from those that there are.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use labsweep_imaging::{Jitter, Step};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Beta, Distribution, StandardNormal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::statistics::mean_and_sd;
use crate::{Dataset, Form, TRAIN, Values};

/// The stretches of a series that time warping speeds up or slows down.
const WARP_PIECES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Method {
    /// `w·a + (1−w)·b` for two samples of one class, as long as the shorter of them.
    Mixup {
        /// How `w` is drawn.
        #[serde(default)]
        weight: Weight,
    },
    /// Adds Gaussian noise.
    Noise {
        /// Its SD: as a share of the channel's own SD in a series, in the data's units in a table.
        #[serde(default = "tenth")]
        #[schemars(extend("exclusiveMinimum" = 0))]
        sd: f64,
    },
    /// Multiplies each channel or column by a random factor.
    Scaling {
        /// The SD of the factor's logarithm: 0.1 is about ±10%.
        #[serde(default = "tenth")]
        #[schemars(range(max = 10), extend("exclusiveMinimum" = 0))]
        sd: f64,
    },
    /// Speeds up and slows down each quarter of a series, keeping its length and its ends.
    TimeWarp {
        /// The SD of the logarithm of the speed.
        #[serde(default = "tenth")]
        #[schemars(range(max = 10), extend("exclusiveMinimum" = 0))]
        sd: f64,
    },
    /// Mirrors and moves an image at random. Its edge is drawn out to fill the gap.
    FlipShift {
        /// Whether it is mirrored left to right, half of the time.
        #[serde(default = "yes")]
        horizontal: bool,
        /// Whether it is mirrored top to bottom, half of the time.
        #[serde(default = "yes")]
        vertical: bool,
        /// The most pixels that it moves along each axis.
        #[serde(default)]
        #[schemars(range(max = 10_000))]
        shift: u32,
    },
}

fn yes() -> bool {
    true
}

fn tenth() -> f64 {
    0.1
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Weight {
    /// Evenly from 0 to 1.
    #[default]
    Uniform,
    /// From the beta distribution with both parameters `alpha`.
    Beta {
        /// Below 1, mixtures lie near one parent.
        #[serde(default = "Weight::alpha")]
        #[schemars(range(min = 0.01))]
        alpha: f64,
    },
    /// From a normal distribution, drawn again until it lies between 0 and 1.
    Normal {
        /// Its mean.
        #[serde(default = "Weight::mean")]
        #[schemars(range(min = 0, max = 1))]
        mean: f64,
        /// Its SD.
        #[serde(default = "Weight::sd")]
        #[schemars(range(min = 0.001, max = 10))]
        sd: f64,
    },
}

impl Weight {
    fn alpha() -> f64 {
        0.4
    }

    fn mean() -> f64 {
        0.5
    }

    fn sd() -> f64 {
        0.2
    }

    fn draw(self, random: &mut ChaCha8Rng) -> Result<f64> {
        Ok(match self {
            Self::Uniform => random.random(),
            Self::Beta { alpha } => Beta::new(alpha, alpha)?.sample(random),
            Self::Normal { mean, sd } => loop {
                let weight = mean + sd * normal(random);
                if weight > 0.0 && weight < 1.0 {
                    break weight;
                }
            },
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Amount {
    /// Fills each class up to so many, originals included.
    PerClass(usize),
    /// So many new samples for each training sample.
    Copies(usize),
}

/// The dataset with synthetic samples after its own, and the classes that were too small to mix.
pub fn augment(
    data: &Dataset,
    method: Method,
    amount: Amount,
    seed: u64,
) -> Result<(Dataset, Vec<String>)> {
    let mixes = matches!(method, Method::Mixup { .. });
    let classes = classes(data, mixes || matches!(amount, Amount::PerClass(_)))?;
    if mixes && classes.iter().all(|members| members.len() == 1) {
        bail!("mixup needs two training samples of one class, and every target here differs");
    }
    let (mut numbers, mut lineage) = (data.values.numbers.clone(), data.lineage.clone());
    let mut parents: Vec<_> = (0..data.len()).collect();
    let (mut unmixed, mut jitters) = (Vec::new(), Vec::new());
    for (stream, members) in classes.iter().enumerate() {
        let wanted = match amount {
            Amount::PerClass(total) => total.saturating_sub(members.len()),
            Amount::Copies(copies) => copies * members.len(),
        };
        if mixes && members.len() == 1 && wanted > 0 {
            unmixed.extend(data.targets.labels[members[0]].iter().map(|label| label.text.clone()));
            continue;
        }
        // A stream for each class, so that a larger amount only adds to what a smaller one makes.
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream as u64);
        for at in (0..members.len()).cycle().take(wanted) {
            let mut parent = members[at];
            let mut sources = data.lineage.sources[parent].to_vec();
            let values = &data.values;
            numbers.push(match method {
                Method::Mixup { weight } => {
                    let other =
                        members[(at + random.random_range(1..members.len())) % members.len()];
                    let w = weight.draw(&mut random)?;
                    let pairs = values.numbers[parent].iter().zip(&values.numbers[other]);
                    sources.extend(&data.lineage.sources[other]);
                    parent = std::cmp::min_by_key(parent, other, |&sample| values.steps(sample));
                    pairs.map(|(a, b)| w * a + (1.0 - w) * b).collect()
                }
                Method::Noise { sd } => add_noise(values, parent, sd, &mut random),
                Method::Scaling { sd } => scale(values, parent, sd, &mut random),
                Method::TimeWarp { sd } => warp(values, parent, sd, &mut random),
                Method::FlipShift { horizontal, vertical, shift } => {
                    let flip = [horizontal, vertical].map(|may| may & random.random::<bool>());
                    let shift = [i64::from(shift); 2].map(|most| random.random_range(-most..=most));
                    jitters.push(Step::Jitter(Jitter { flip, shift }));
                    values.numbers[parent].to_vec()
                }
            });
            lineage.sources.push(sources);
            lineage.synthetic.push(true);
            parents.push(parent);
        }
    }
    let mut augmented = Dataset { lineage, ..data.derive(&parents, numbers) };
    let copies = augmented.pictures.iter_mut().skip(data.len());
    copies.zip(jitters).for_each(|(picture, jitter)| picture.steps.push(jitter));
    let taken: HashSet<_> = data.ids.iter().collect();
    let names = (1..).map(|number| format!("synthetic-{number}")).filter(|id| !taken.contains(id));
    augmented.ids[data.len()..].iter_mut().zip(names).for_each(|(id, name)| *id = name);
    Ok((augmented, unmixed))
}

/// The training samples of each class, or all as one.
fn classes(data: &Dataset, by_target: bool) -> Result<Vec<Vec<usize>>> {
    let mut train = data.parts.samples(TRAIN);
    ensure!(!train.is_empty(), "there are no samples in `train` to draw on");
    if !by_target {
        return Ok(vec![train]);
    }
    let labels = &data.targets.labels;
    if let Some(&sample) = train.iter().find(|&&sample| labels[sample].is_none()) {
        let id = &data.ids[sample];
        bail!(
            "`{id}` has no target, so it has no class: give `load` a `target`, or `segment` labels"
        );
    }
    train.sort_by_key(|&sample| &labels[sample]);
    Ok(train.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::to_vec).collect())
}

pub(crate) fn normal(random: &mut ChaCha8Rng) -> f64 {
    StandardNormal.sample(random)
}

fn add_noise(values: &Values, sample: usize, sd: f64, random: &mut ChaCha8Rng) -> Vec<f64> {
    // A table's SDs would come from other samples, which a later split may hold out.
    let size = |channel| match values.shape.form {
        Form::Table | Form::Images => sd,
        Form::Series => sd * mean_and_sd(&values.channel(sample, channel).collect::<Vec<_>>()).1,
    };
    let sizes: Vec<_> = (0..values.width()).map(size).collect();
    let pairs = values.numbers[sample].iter().zip(sizes.iter().cycle());
    pairs.map(|(value, size)| value + size * normal(random)).collect()
}

fn scale(values: &Values, sample: usize, sd: f64, random: &mut ChaCha8Rng) -> Vec<f64> {
    let factors: Vec<_> = (0..values.width()).map(|_| (sd * normal(random)).exp()).collect();
    values.numbers[sample].iter().zip(factors.iter().cycle()).map(|(a, b)| a * b).collect()
}

fn warp(values: &Values, sample: usize, sd: f64, random: &mut ChaCha8Rng) -> Vec<f64> {
    let mut knots = [0.0; WARP_PIECES + 1];
    (0..WARP_PIECES).for_each(|at| knots[at + 1] = knots[at] + (sd * normal(random)).exp());
    let (numbers, width, last) =
        (&values.numbers[sample], values.width(), values.steps(sample) - 1);
    let between = |position: f64, last: usize, at: &dyn Fn(usize) -> f64| {
        let below = (position as usize).min(last);
        at(below) + (position - below as f64) * (at((below + 1).min(last)) - at(below))
    };
    let mut warped = Vec::with_capacity(numbers.len());
    for step in 0..=last {
        let along = (step * WARP_PIECES) as f64 / last.max(1) as f64;
        let source =
            between(along, WARP_PIECES, &|at| knots[at]) / knots[WARP_PIECES] * last as f64;
        warped.extend((0..width).map(|c| between(source, last, &|at| numbers[at * width + c])));
    }
    warped
}
