//! One model's predictions for one part, and what can be learned by pooling or resampling them.

use indexmap::IndexMap;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::metrics::{Classified, Estimated, Metric, Outcomes};
use crate::stats::quantile;
use crate::{Error, Result, merge_orders};

/// The name of the axis that tells classes apart in a table or figure.
pub const CLASS: &str = "class";
/// Resampling fewer groups than this gives an interval that is far too narrow.
pub const FEWEST_GROUPS: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predictions {
    /// The target's name, with its unit if it is a quantity.
    pub target: String,
    /// The names of the classes that `outcomes` numbers; empty for quantities.
    pub classes: Vec<String>,
    pub outcomes: Outcomes,
    /// Each sample's group. An independent sample is a group of its own.
    pub groups: Vec<u64>,
    /// How many samples the model was trained on.
    pub trained_on: usize,
}

impl Predictions {
    /// The predictions of several runs as one, with classes matched by name.
    pub fn pool(runs: &[&Predictions]) -> Result<Predictions> {
        let classes = merge_orders(runs.iter().map(|run| &run.classes[..]));
        let first = runs.first().ok_or_else(|| Error::new("there are no predictions to pool"))?;
        let mut pooled = first.outcomes.select(&[]);
        for run in runs {
            match (&mut pooled, &run.outcomes) {
                (Outcomes::Classes(all), Outcomes::Classes(more)) => {
                    let place = |name| classes.iter().position(|known| known == name).unwrap_or(0);
                    let places: Vec<_> = run.classes.iter().map(place).collect();
                    all.classes = classes.len();
                    all.positive = more.positive.map(|class| places[class]);
                    all.truth.extend(more.truth.iter().map(|&class| places[class]));
                    all.predicted.extend(more.predicted.iter().map(|&class| places[class]));
                    for scores in more.probabilities.chunks(more.classes.max(1)) {
                        let start = all.probabilities.len();
                        all.probabilities.resize(start + classes.len(), 0.0);
                        places
                            .iter()
                            .zip(scores)
                            .for_each(|(at, &p)| all.probabilities[start + at] = p);
                    }
                }
                (Outcomes::Numbers(all), Outcomes::Numbers(more)) => {
                    all.truth.extend(&more.truth);
                    all.predicted.extend(&more.predicted);
                }
                _ => return Err(Error::new("predicted classes and quantities cannot be pooled")),
            }
        }
        let groups = runs.iter().flat_map(|run| &run.groups).copied().collect();
        Ok(Predictions {
            target: first.target.clone(),
            classes,
            outcomes: pooled,
            groups,
            ..**first
        })
    }

    /// The samples of each group.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members: IndexMap<u64, Vec<usize>> = IndexMap::new();
        for (sample, &group) in self.groups.iter().enumerate() {
            members.entry(group).or_default().push(sample);
        }
        members.into_values().collect()
    }

    /// A 95% percentile interval for each metric, from drawing whole groups with replacement.
    ///
    /// There is none with too few groups, nor for a metric that is undefined in most draws.
    pub fn intervals(
        &self,
        metrics: &[Metric],
        draws: usize,
        seed: u64,
    ) -> Vec<Option<(f64, f64)>> {
        let members = self.members();
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut values = vec![Vec::with_capacity(draws); metrics.len()];
        let mut samples: Vec<usize> = Vec::new();
        for _ in 0..if members.len() >= FEWEST_GROUPS { draws } else { 0 } {
            samples.clear();
            for _ in 0..members.len() {
                samples.extend(&members[random.random_range(0..members.len())]);
            }
            let scores = self.outcomes.select(&samples).score(metrics);
            values.iter_mut().zip(scores).for_each(|(values, score)| values.extend(score));
        }
        let interval = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            (2 * values.len() > draws).then(|| (quantile(&values, 0.025), quantile(&values, 0.975)))
        };
        values.into_iter().map(interval).collect()
    }

    pub(crate) fn classified(&self, purpose: &str) -> Result<&Classified> {
        match &self.outcomes {
            Outcomes::Classes(outcomes) => Ok(outcomes),
            Outcomes::Numbers(_) => Err(Error::new(format!("{purpose} needs predicted classes"))
                .hint("train with `task: classification`")),
        }
    }

    pub(crate) fn estimated(&self, purpose: &str) -> Result<&Estimated> {
        match &self.outcomes {
            Outcomes::Numbers(outcomes) => Ok(outcomes),
            Outcomes::Classes(_) => {
                Err(Error::new(format!("{purpose} needs predicted quantities"))
                    .hint("train with `task: regression`"))
            }
        }
    }
}

impl Outcomes {
    /// These samples, in this order.
    pub fn select(&self, samples: &[usize]) -> Outcomes {
        fn pick<T: Copy>(values: &[T], samples: &[usize]) -> Vec<T> {
            samples.iter().map(|&sample| values[sample]).collect()
        }
        match self {
            Outcomes::Classes(all) => {
                let row =
                    |&at: &usize| all.probabilities.get(at * all.classes..(at + 1) * all.classes);
                Outcomes::Classes(Classified {
                    truth: pick(&all.truth, samples),
                    predicted: pick(&all.predicted, samples),
                    probabilities: samples.iter().filter_map(row).flatten().copied().collect(),
                    ..*all
                })
            }
            Outcomes::Numbers(all) => Outcomes::Numbers(Estimated {
                truth: pick(&all.truth, samples),
                predicted: pick(&all.predicted, samples),
                ..*all
            }),
        }
    }
}
