//! The `train` node.

mod baseline;
mod examples;
mod host;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use labsweep_data::{Label, Lineage, Parts, Shape, TRAIN, Targets, VALIDATION};
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report, Rows};
use labsweep_learn::{
    EarlyStopping, MAX_PARAMETERS, Model, Network, Optimizer, Schedule, Training,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::baseline::{Constant, Simple};
use self::examples::{Samples, TargetScale, View};
use self::host::Host;
use crate::facts::{HELD_OUT, TASK};
use crate::value::Stored;
use crate::value::dataset::{self, Ends, Ids};
use crate::value::model::{History, Predictions};

const NETWORK: &str = "network";

/// Trains a model on `train`, and predicts every sample.
///
/// It saves its progress as it goes, so a stopped training continues where it was, and so does a
/// finished one whose `epochs` is raised.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Train {
    /// What to predict.
    task: Task,
    /// The kind of model and its size.
    model: Learner,
    /// How the weights are updated.
    #[serde(default)]
    optimizer: Optimizer,
    /// Lowers the learning rate in steps.
    schedule: Option<Schedule>,
    /// Adds this times each weight to its gradient. Biases are spared.
    #[serde(default)]
    #[schemars(range(min = 0))]
    l2: f64,
    /// Scales the gradient down whenever its norm is above this.
    #[schemars(extend("exclusiveMinimum" = 0))]
    clip: Option<f64>,
    /// How much each class counts in the loss: `balanced`, or a weight by class with 1 for the rest.
    class_weights: Option<ClassWeights>,
    /// Stops when the loss on `validation` no longer falls, and keeps the best weights.
    early_stopping: Option<EarlyStopping>,
    /// Passes over the training samples.
    #[serde(default = "Train::epochs")]
    #[schemars(range(min = 1, max = 1_000_000))]
    epochs: u32,
    /// Samples in each update.
    #[serde(default = "Train::batch_size")]
    #[schemars(range(min = 1))]
    batch_size: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Task {
    /// Which of the training samples' classes a sample is of.
    Classification,
    /// The target's quantity. It is z-scored for training, and predicted in its own unit.
    Regression,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Learner {
    Network(Model),
    Simple(Simple),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum ClassWeights {
    Rule(Balanced),
    Stated(BTreeMap<String, f32>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Balanced {
    /// Each class counts equally, however many samples it has.
    Balanced,
}

impl Train {
    fn epochs() -> u32 {
        30
    }

    fn batch_size() -> usize {
        32
    }

    fn network(&self) -> Option<&Model> {
        match &self.model {
            Learner::Network(model) => Some(model),
            Learner::Simple(_) => None,
        }
    }

    fn training(&self, model: &Model, class_weights: Option<Vec<f32>>, seed: u64) -> Training {
        let Self { schedule, l2, clip, early_stopping, epochs, batch_size, .. } = *self;
        let (model, optimizer) = (model.clone(), self.optimizer.clone());
        Training {
            model,
            optimizer,
            schedule,
            l2,
            clip,
            class_weights,
            early_stopping,
            epochs,
            batch_size,
            seed,
        }
    }

    fn weights(&self, samples: &Samples, train: &[usize]) -> Result<Option<Vec<f32>>> {
        let classes = &samples.classes;
        let mut weights = vec![1.0; classes.len()];
        match &self.class_weights {
            None => return Ok(None),
            Some(ClassWeights::Rule(Balanced::Balanced)) => {
                let mut counts = vec![0; classes.len()];
                train
                    .iter()
                    .filter_map(|&it| samples.class_of(it))
                    .for_each(|class| counts[class] += 1);
                let weight = |count: usize| train.len() as f32 / (classes.len() * count) as f32;
                weights = counts.into_iter().map(weight).collect();
            }
            Some(ClassWeights::Stated(stated)) => {
                for (name, weight) in stated {
                    let class = classes.iter().position(|class| class.is(name)).with_context(|| {
                        let hint = labsweep_schema::suggest(name, classes.iter().map(|it| &it.text));
                        format!("`class_weights` names `{name}`, which is no class in `train`: {hint}")
                    })?;
                    weights[class] = *weight;
                }
            }
        }
        Ok(Some(weights))
    }
}

impl Node for Train {
    fn identity() -> (&'static str, u32) {
        ("train", 1)
    }

    fn is_random(&self) -> bool {
        self.network().is_some()
    }

    fn rounds_key(&self) -> Option<&'static str> {
        Some("epochs")
    }

    fn check(&self, check: &mut Check) -> Facts {
        let facts = check.input(&[Kind::Series, Kind::Table]);
        if self.network().is_some_and(Model::is_recurrent) && facts.kind == Kind::Table {
            let hint = "load the data with `as: series`, or use `model: mlp`";
            check.refuse("model", "a recurrent model reads series, and its input is a table", hint);
        }
        let has_validation = facts.all(HELD_OUT).any(|part| part == VALIDATION);
        if self.early_stopping.is_some() && !has_validation && check.is_wired() {
            let hint = "hold one out in `split`, as in `parts: {validation: 0.15, test: 0.15}`";
            check.refuse("early_stopping", "early stopping needs a `validation` part", hint);
        }
        if self.class_weights.is_some() && self.task == Task::Regression {
            check.refuse("class_weights", "regression has no classes", "remove `class_weights`");
        }
        if self.network().is_some_and(|model| model.parameters(1, 1) > MAX_PARAMETERS) {
            let message = format!("the model has over {MAX_PARAMETERS} parameters");
            check.refuse("model", message, "lower `hidden` or `layers`");
        }
        if let Some(Err(labsweep_learn::Error::Setting { name, value, allowed })) =
            self.network().map(|model| self.training(model, None, 0).check())
        {
            check.refuse(
                &format!("optimizer.{name}"),
                format!("`{name}` cannot be {value}"),
                format!("it must be {allowed}"),
            );
        }
        let task = if self.task == Task::Regression { "regression" } else { "classification" };
        facts.giving(Kind::Model).with(TASK, task)
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        let Some(model) = self.network() else { return Ok(Cost::default()) };
        let input = task.input();
        let (ends, width) = (Ends::read(task, input)?.0, Shape::read(task, input)?.channels.len());
        let steps =
            |at: usize| (ends[at] - at.checked_sub(1).map_or(0, |before| ends[before])) / width;
        let lengths: Vec<_> =
            Parts::read(task, input)?.samples(TRAIN).into_iter().map(steps).collect();
        let cost = self.training(model, None, 0).cost(width, 1, &lengths);
        Ok(Cost {
            seconds: cost.seconds,
            bytes: cost.bytes.saturating_add(2 * dataset::size(input)),
        })
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        let samples = Samples::read(task, self.task)?;
        let train = samples.parts.samples(TRAIN);
        let validation = self.early_stopping.map(|_| samples.examples(&samples.validation()?));
        let view = View {
            train: samples.examples(&train)?,
            validation: validation.transpose()?,
            class_weights: self.weights(&samples, &train)?,
        };
        Ok(Some(view.alone()))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let View { train, validation, class_weights } = View::read(task, task.input())?;
        let Some(model) = self.network() else { return Ok(Constant::fit(&train).alone()) };
        let training = self.training(model, class_weights, task.seed());
        let trained = labsweep_learn::train(&training, &train, validation.as_ref(), &Host(task));
        let trained = trained.map_err(host::error)?;
        let history = History { epochs: trained.history, best_epoch: trained.best_epoch };
        Ok(history.alone().with(NETWORK, trained.network.to_bytes()))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let samples = Samples::read(task, self.task)?;
        let synthetic = Lineage::read(task, task.input())?.synthetic;
        let is_wanted = |&sample: &usize| !(synthetic[sample] && samples.parts[sample].is_train());
        let wanted: Vec<_> = (0..synthetic.len()).filter(is_wanted).collect();
        let outputs = if self.network().is_some() {
            let network = Network::from_bytes(&task.read(task.fitted(), NETWORK)?)?;
            network.predict(&samples.inputs(&wanted)?, &Host(task)).map_err(host::error)?
        } else {
            Constant::read(task, task.fitted())?.0.repeat(wanted.len())
        };
        let TargetScale { mean, sd } = samples.scale;
        let predictions = Predictions {
            samples: wanted,
            outputs: outputs.into_iter().map(|output| mean + sd * f64::from(output)).collect(),
            classes: samples.classes.clone(),
            used_validation: self.early_stopping.is_some() && self.network().is_some(),
        };
        let mut value = samples.scale.onto(predictions.onto(task.input().clone()));
        task.fitted().iter().for_each(|(name, blob)| value.insert(name, blob.clone()));
        Ok(Output {
            value,
            report: Report {
                notes: self.network().map(|_| samples.warnings()).unwrap_or_default(),
                ..Report::default()
            },
        })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        let (ids, parts) = (Ids::read(task, output)?.0, Parts::read(task, output)?);
        let (targets, predictions) =
            (Targets::read(task, output)?.texts(), Predictions::read(task, output)?);
        let heading = |class: &Label| format!("p({})", class.text);
        let known = ["id", "part", "target", "prediction"].map(str::to_owned);
        let mut rows = Rows::new(known.into_iter().chain(predictions.classes.iter().map(heading)));
        for &sample in &predictions.samples {
            let class = predictions.classes.get(predictions.class_of(sample)).map(|it| &it.text);
            let known =
                [&ids[sample], &parts[sample].name, &targets[sample]].into_iter().chain(class);
            let outputs = predictions.of(sample).iter().map(|&output| (output as f32).to_string());
            rows.push(known.cloned().chain(outputs));
        }
        Ok(Some(rows.into()))
    }
}
