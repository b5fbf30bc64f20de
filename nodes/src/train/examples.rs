//! Turning the samples of a dataset into the plain numbers that a model learns from.

use anyhow::{Result, bail, ensure};
use labsweep_data::statistics::mean_and_sd;
use labsweep_data::{Label, Parts, TRAIN, Targets, VALIDATION, Values};
use labsweep_engine::Context;
use labsweep_learn::{self as learn, Examples, Inputs};
use serde::{Deserialize, Serialize};

use super::Task;
use crate::value::Stored;
use crate::value::dataset::{Ids, read_values};
use crate::value::model::{label, quantity};

/// All that fitting sees. It holds no names, so renaming a sample or a class retrains nothing.
#[derive(Serialize, Deserialize)]
pub struct View {
    pub train: Examples,
    pub validation: Option<Examples>,
    pub class_weights: Option<Vec<f32>>,
}

impl Stored for View {
    const NAME: &'static str = "view";
}

/// What turns a model's outputs back into the target's unit.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TargetScale {
    pub mean: f64,
    pub sd: f64,
}

impl Stored for TargetScale {
    const NAME: &'static str = "target scale";
}

pub struct Samples {
    ids: Vec<String>,
    values: Values,
    targets: Targets,
    pub parts: Parts,
    /// Those of the training samples, in order. Empty in regression.
    pub classes: Vec<Label>,
    pub scale: TargetScale,
}

impl Samples {
    pub fn read(context: &Context, task: Task) -> Result<Self> {
        let input = context.input();
        let (ids, targets) = (Ids::read(context, input)?.0, Targets::read(context, input)?);
        let parts = Parts::read(context, input)?;
        let train = parts.samples(TRAIN);
        ensure!(!train.is_empty(), "there are no samples in `train`");
        let labels: Vec<_> =
            train.iter().map(|&it| label(&targets, &ids, it)).collect::<Result<_>>()?;
        let (mut classes, mut scale) = (Vec::new(), TargetScale { mean: 0.0, sd: 1.0 });
        if task == Task::Regression {
            let (mean, sd) =
                mean_and_sd(&labels.into_iter().map(quantity).collect::<Result<Vec<_>>>()?);
            scale = TargetScale { mean, sd: if sd > 0.0 { sd } else { 1.0 } };
        } else {
            classes = targets.select(&train).classes().into_iter().cloned().collect();
            ensure!(
                classes.len() > 1,
                "every sample in `train` is of the class `{}`",
                classes[0].text
            );
            ensure!(
                classes.len() <= 50 || classes.len() * 2 <= train.len(),
                "the {} samples in `train` have {} different targets, which are hardly classes: \
                 check `target`, or write `task: regression`",
                train.len(),
                classes.len()
            );
        }
        Ok(Self { values: read_values(context, input)?, ids, targets, parts, classes, scale })
    }

    pub fn class_of(&self, sample: usize) -> Option<usize> {
        self.classes.binary_search(self.targets.labels[sample].as_ref()?).ok()
    }

    /// The validation samples that have a loss: those of a class that is not in `train` have none.
    pub fn validation(&self) -> Result<Vec<usize>> {
        let mut samples = self.parts.samples(VALIDATION);
        samples.retain(|&sample| self.classes.is_empty() || self.class_of(sample).is_some());
        ensure!(!samples.is_empty(), "no sample in `validation` is of a class in `train`");
        Ok(samples)
    }

    pub fn inputs(&self, samples: &[usize]) -> Result<Inputs> {
        let channels = self.values.width();
        let mut inputs = Inputs { channels, offsets: vec![0], values: Vec::new() };
        for &sample in samples {
            let numbers = &self.values.numbers[sample];
            if let Some(at) = numbers.iter().position(|&number| !(number as f32).is_finite()) {
                let (id, channel) =
                    (&self.ids[sample], &self.values.shape.channels[at % channels].name);
                match numbers[at].is_nan() {
                    true => bail!("`{id}` lacks a value of `{channel}`: fill it in with `impute`"),
                    false => bail!("`{id}` has {:e} in `{channel}`: add `normalize`", numbers[at]),
                }
            }
            inputs.values.extend(numbers.iter().map(|&number| number as f32));
            inputs.offsets.push(inputs.values.len() / channels);
        }
        Ok(inputs)
    }

    pub fn examples(&self, samples: &[usize]) -> Result<Examples> {
        let targets = if self.classes.is_empty() {
            let scaled = |&sample: &usize| {
                let quantity = quantity(label(&self.targets, &self.ids, sample)?)?;
                Ok(((quantity - self.scale.mean) / self.scale.sd) as f32)
            };
            learn::Targets::Values {
                width: 1,
                values: samples.iter().map(scaled).collect::<Result<_>>()?,
            }
        } else {
            let index =
                samples.iter().filter_map(|&it| self.class_of(it)).map(|it| it as u32).collect();
            learn::Targets::Classes { count: self.classes.len(), index }
        };
        Ok(Examples { inputs: self.inputs(samples)?, targets })
    }

    /// What is likely to make the scores poor.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let (mean, sd) = mean_and_sd(&self.values.numbers.items);
        if sd < 1e-3 || mean.hypot(sd) > 1e2 {
            warnings.push(format!(
                "the values have mean {mean:.1e} and SD {sd:.1e}; a network learns best after `normalize`"
            ));
        }
        let mut unseen = self.targets.classes();
        unseen
            .retain(|class| !self.classes.is_empty() && self.classes.binary_search(class).is_err());
        if !unseen.is_empty() {
            let names: Vec<_> = unseen.iter().map(|class| class.text.as_str()).collect();
            warnings.push(format!("never predicted, as `train` has none: {}", names.join(", ")));
        }
        warnings
    }
}
