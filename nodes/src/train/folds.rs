//! Fitting a model again on folds of `train`, so that each training sample meets one that never
//! saw it, its group or its parents.

use anyhow::{Context as _, Result, ensure};
use labsweep_classical::{Examples, Inputs, Targets};
use labsweep_data::leakage::HeldOut;
use labsweep_data::split::{Rule, Split};
use labsweep_data::{Dataset, TRAIN};
use labsweep_engine::{Context, Cost, Node};
use serde::{Deserialize, Serialize};

use super::crew::Crew;
use super::examples::View;
use super::predictor::Constant;
use super::{Predictor, Samples, Train};
use crate::host::Host;
use crate::value::{Stored, dataset};

/// The training view of a node whose input is a model.
#[derive(Serialize, Deserialize)]
pub struct Folds {
    settings: String,
    whole: View,
    folds: Vec<Fold>,
}

impl Stored for Folds {
    const NAME: &'static str = "folds";
}

/// Positions among the training samples.
#[derive(Serialize, Deserialize)]
struct Fold {
    fitted: Vec<usize>,
    held: Vec<usize>,
    /// Those whose parents are all held.
    synthetic: Vec<usize>,
}

/// One fold's model, and the samples that it has not seen.
pub struct Unseen<'a> {
    /// Their positions among the training samples.
    pub samples: Vec<usize>,
    pub examples: Examples,
    pub host: &'a Host<'a>,
    predictor: Predictor,
    /// The classes that the fold had to learn from.
    classes: Vec<u32>,
    gives_probabilities: bool,
}

impl Folds {
    /// Deals the groups of the input model's `train` into `count` folds, or one each if they are fewer.
    pub fn deal(task: &Context, count: usize) -> Result<Self> {
        let settings = Train::behind(task, task.input())?;
        let whole = Samples::read(task, &settings, task.input())?.view(&settings)?;
        let data = dataset::read(task, task.input())?;
        let data = data.select(&data.parts.samples(TRAIN));
        let count = count.min(data.lineage.count_groups(&Vec::from_iter(0..data.len())));
        ensure!(count > 1, "folds need at least two groups, and `train` has one");
        let folds = (0..count).map(|fold| Fold::of(&data, fold, count, task.seed()));
        let folds = folds.collect::<Result<_>>()?;
        Ok(Self { settings: serde_json::to_string(&settings)?, whole, folds })
    }

    pub fn cost(task: &Context, count: usize) -> Result<Cost> {
        let Cost { seconds, bytes } = Train::behind(task, task.input())?.cost(task)?;
        Ok(Cost { seconds: seconds * count as f64, bytes: bytes.saturating_mul(count as u64) })
    }

    pub fn len(&self) -> usize {
        self.folds.len()
    }

    /// Fits each fold, and gives `work` the result. A network resumes from the task's checkpoint.
    pub fn fit_each<T: Send>(
        &self,
        task: &Context,
        with_synthetic: bool,
        work: impl Fn(Unseen) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let settings: Train = serde_json::from_str(&self.settings)?;
        let crew = Crew::load(task, self.len());
        let fit = |at: usize, fold: &Fold| {
            let host = &Host { task, member: Some(&crew.place(at)) };
            let (view, classes) = self.view(&fold.fitted)?;
            let predictor = match classes.len() {
                1 => Predictor::Constant(Constant(vec![1.0])),
                _ => settings.learn(view, task.seed(), host)?,
            };
            let synthetic = if with_synthetic { &fold.synthetic[..] } else { &[] };
            let samples = [&fold.held, synthetic].concat();
            let examples = select(&self.whole.train, &samples);
            let gives_probabilities = settings.gives_probabilities();
            work(Unseen { samples, examples, host, predictor, classes, gives_probabilities })
        };
        Host::lend(task, |host| {
            let host: &dyn labsweep_classical::Host = host;
            let results = host.map(self.folds.iter().enumerate(), |(at, fold)| {
                Ok(fit(at, fold).with_context(|| format!("in fold {} of `train`", at + 1)))
            })?;
            results.into_iter().collect::<Result<_>>()
        })
    }

    /// Some training samples, with the classes that they have numbered anew, and those classes.
    fn view(&self, samples: &[usize]) -> Result<(View, Vec<u32>)> {
        ensure!(!samples.is_empty(), "no sample is left to learn from");
        let mut view = View {
            train: select(&self.whole.train, samples),
            validation: self.whole.validation.clone(),
            class_weights: None,
        };
        let Targets::Classes { index, .. } = &view.train.targets else { return Ok((view, vec![])) };
        let classes = Vec::from_iter(std::collections::BTreeSet::from_iter(index.clone()));
        for examples in [&mut view.train].into_iter().chain(&mut view.validation) {
            let Targets::Classes { index, .. } = &examples.targets else { continue };
            let renumbered = |at: usize| Some((at, classes.binary_search(&index[at]).ok()? as u32));
            let (kept, index): (Vec<_>, _) = (0..index.len()).filter_map(renumbered).unzip();
            let targets = Targets::Classes { count: classes.len(), index };
            *examples = Examples { targets, ..select(examples, &kept) };
        }
        let of_classes = |all: &Vec<f64>| classes.iter().map(|&it| all[it as usize]).collect();
        view.class_weights = self.whole.class_weights.as_ref().map(of_classes);
        Ok((view, classes))
    }
}

impl Fold {
    fn of(train: &Dataset, fold: usize, folds: usize, seed: u64) -> Result<Self> {
        let rule = Rule::Fold { folds, fold, into: "held" };
        let parts = Split { rule, seed, stratify: true, allow_leakage: false, rejoined: None }
            .divide(train)?
            .parts;
        let those = |is_train: Option<bool>| -> Vec<_> {
            let is_such = |&at: &usize| parts[at].as_ref().map(|it| it.is_train()) == is_train;
            (0..parts.len()).filter(is_such).collect()
        };
        let (fitted, held, mut synthetic) = (those(Some(true)), those(Some(false)), those(None));
        let unseen = HeldOut::new(&train.lineage, &held, false);
        synthetic.retain(|&at| {
            train.lineage.sources[at].chunks(1).all(|it| unseen.overlap(it).is_some())
        });
        Ok(Self { fitted, held, synthetic })
    }
}

fn select(Examples { inputs, targets }: &Examples, samples: &[usize]) -> Examples {
    let mut chosen = Inputs { channels: inputs.channels, offsets: vec![0], values: Vec::new() };
    for &sample in samples {
        chosen.values.extend(inputs.sample(sample));
        chosen.offsets.push(chosen.values.len() / inputs.channels);
    }
    let targets = match targets {
        Targets::Values(values) => Targets::Values(samples.iter().map(|&it| values[it]).collect()),
        Targets::Classes { count, index } => {
            Targets::Classes { count: *count, index: samples.iter().map(|&it| index[it]).collect() }
        }
    };
    Examples { inputs: chosen, targets }
}

impl Unseen<'_> {
    /// Outputs as the whole model's. A class that the fold lacked has no probability, or the
    /// lowest of the scores, but never wins.
    pub fn predict(&self, inputs: &Inputs) -> Result<Vec<f64>> {
        let outputs = self.predictor.predict(inputs, self.host)?;
        let Targets::Classes { count, .. } = self.examples.targets else { return Ok(outputs) };
        let widened = outputs.chunks(self.classes.len()).flat_map(|row| {
            let lowest = row.iter().copied().fold(f64::MAX, f64::min).next_down();
            let mut wide = vec![if self.gives_probabilities { 0.0 } else { lowest }; count];
            self.classes
                .iter()
                .zip(row)
                .for_each(|(&class, &output)| wide[class as usize] = output);
            wide
        });
        Ok(widened.collect())
    }
}
