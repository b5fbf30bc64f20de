//! Turning the samples of a dataset into the plain numbers that a model learns from.

use anyhow::{Result, ensure};
use labsweep_classical::{self as classical, Examples, Inputs};
use labsweep_data::statistics::mean_and_sd;
use labsweep_data::{Label, Parts, TRAIN, Targets, VALIDATION, Values};
use labsweep_engine::{Artifact, Context};
use serde::{Deserialize, Serialize};

use super::transform::Scale;
use super::{Task, Train};
use crate::value::Stored;
use crate::value::dataset::{Ids, read_values};
use crate::value::features::usable;
use crate::value::model::{label, quantity};

/// All that fitting sees. It holds no names, so renaming a sample or a class retrains nothing.
#[derive(Serialize, Deserialize)]
pub struct View {
    pub train: Examples,
    pub validation: Option<Examples>,
    pub class_weights: Option<Vec<f64>>,
}

impl Stored for View {
    const NAME: &'static str = "view";
}

/// What a model's outputs stand for. It comes from the training samples' labels, so it is no part
/// of the fitted state, but of the node's output. To predict data that has no labels, add that blob
/// to the fitted state.
#[derive(Serialize, Deserialize)]
pub struct Legend {
    /// Those of the training samples, in order. Empty in regression.
    pub classes: Vec<Label>,
    pub scale: Scale,
}

impl Stored for Legend {
    const NAME: &'static str = "legend";
}

pub struct Samples {
    pub ids: Vec<String>,
    values: Values,
    targets: Targets,
    pub parts: Parts,
    pub legend: Legend,
}

impl Samples {
    /// A task's input. Unless `known` has a legend, that is made from the training samples.
    pub fn read(task: &Context, settings: &Train, known: &Artifact) -> Result<Self> {
        let input = task.input();
        let (ids, targets) = (Ids::read(task, input)?.0, Targets::read(task, input)?);
        let parts = Parts::read(task, input)?;
        let legend = match known.get(Legend::NAME) {
            Some(_) => Legend::read(task, known)?,
            None => Legend::of(settings, &targets, &ids, &parts.samples(TRAIN))?,
        };
        Ok(Self { values: read_values(task, input)?, ids, targets, parts, legend })
    }

    pub fn class_of(&self, sample: usize) -> Option<usize> {
        self.legend.classes.binary_search(self.targets.labels[sample].as_ref()?).ok()
    }

    /// The samples of a part that a model can be scored on: not those of a class that `train` lacks.
    pub fn scorable(&self, part: &str) -> Result<Vec<usize>> {
        let mut samples = self.parts.samples(part);
        samples.retain(|&it| self.legend.classes.is_empty() || self.class_of(it).is_some());
        ensure!(!samples.is_empty(), "no sample in `{part}` is of a class in `train`");
        Ok(samples)
    }

    pub fn inputs(&self, samples: &[usize]) -> Result<Inputs> {
        let channels = self.values.width();
        let mut inputs = Inputs { channels, offsets: vec![0], values: Vec::new() };
        for &sample in samples {
            inputs.values.extend(usable(&self.values, &self.ids, sample)?);
            inputs.offsets.push(inputs.values.len() / channels);
        }
        Ok(inputs)
    }

    pub fn examples(&self, samples: &[usize]) -> Result<Examples> {
        let Legend { classes, scale } = &self.legend;
        let targets = if classes.is_empty() {
            let scaled =
                |&at: &usize| scale.of_target(quantity(label(&self.targets, &self.ids, at)?)?);
            classical::Targets::Values(samples.iter().map(scaled).collect::<Result<_>>()?)
        } else {
            let index =
                samples.iter().filter_map(|&it| self.class_of(it)).map(|it| it as u32).collect();
            classical::Targets::Classes { count: classes.len(), index }
        };
        Ok(Examples { inputs: self.inputs(samples)?, targets })
    }

    pub fn view(&self, settings: &Train) -> Result<View> {
        let train = self.parts.samples(TRAIN);
        let validation = settings.stops_early().then(|| self.examples(&self.scorable(VALIDATION)?));
        Ok(View {
            train: self.examples(&train)?,
            validation: validation.transpose()?,
            class_weights: settings.weights(self, &train)?,
        })
    }

    /// What is likely to make the scores poor.
    pub fn warnings(&self, is_network: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        if is_network
            && let (mean, sd) = mean_and_sd(&self.values.numbers.items)
            && (sd < 1e-3 || mean.hypot(sd) > 1e2)
        {
            warnings.push(format!(
                "the values have mean {mean:.1e} and SD {sd:.1e}; a network learns best after `normalize`"
            ));
        }
        let (known, mut unseen) = (&self.legend.classes, self.targets.classes());
        unseen.retain(|class| !known.is_empty() && known.binary_search(class).is_err());
        if !unseen.is_empty() {
            let names: Vec<_> = unseen.iter().map(|class| class.text.as_str()).collect();
            warnings.push(format!("never predicted, as `train` has none: {}", names.join(", ")));
        }
        warnings
    }
}

impl Legend {
    fn of(settings: &Train, targets: &Targets, ids: &[String], train: &[usize]) -> Result<Self> {
        ensure!(!train.is_empty(), "there are no samples in `train`");
        train.iter().try_for_each(|&sample| label(targets, ids, sample).map(drop))?;
        if settings.task == Task::Regression {
            let scale = settings.transform.as_ref().map(|it| it.in_unit(targets.unit.as_deref()));
            return Ok(Self { classes: Vec::new(), scale: scale.transpose()?.unwrap_or_default() });
        }
        let classes = classes_of(targets, train, "`task: regression`")?;
        Ok(Self { classes, scale: Scale::Linear })
    }
}

/// The classes of some labelled samples. `instead` is what to write if their targets are no classes.
pub fn classes_of(targets: &Targets, train: &[usize], instead: &str) -> Result<Vec<Label>> {
    let classes: Vec<_> = targets.select(train).classes().into_iter().cloned().collect();
    ensure!(classes.len() > 1, "every sample in `train` is of the class `{}`", classes[0].text);
    ensure!(
        classes.len() <= 50 || classes.len() * 2 <= train.len(),
        "the {} samples in `train` have {} different targets, which are hardly classes: check \
         `target`, or write {instead}",
        train.len(),
        classes.len()
    );
    Ok(classes)
}
