//! The `train` node.

mod convolutional;
mod crew;
mod descent;
mod examples;
mod exported;
mod folds;
mod forecast;
mod predictor;
mod shown;
mod transform;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use labsweep_classical as classical;
use labsweep_data::forecast::Forecast;
use labsweep_data::{Lineage, Parts, Shape, TRAIN, Targets, VALIDATION};
use labsweep_engine::{
    Artifact, Check, Context, Cost, Facts, Fitting, Kind, Node, Output, Report, Rounds, Wanted,
};
use labsweep_learn::Cnn;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use self::descent::Descent;
use self::examples::View;
pub(crate) use self::examples::{Legend, Samples, classes_of};
pub(crate) use self::exported::safetensors;
pub(crate) use self::folds::Folds;
use self::forecast::Forecasting;
pub(crate) use self::predictor::Predictor;
use self::predictor::{Learner, Simple};
pub(crate) use self::shown::{headings, show};
pub(crate) use self::transform::Scale;
use self::transform::Transform;
use crate::facts::{CONVOLUTIONAL, HELD_OUT, REJOINED, TASK, TRANSFORMED, refuse_a_map};
use crate::host::Host;
use crate::value::Stored;
use crate::value::dataset::{self, Ends};
use crate::value::model::Predictions;
use crate::weights;

/// The blob of a model that holds its node's settings as JSON, for those that fit its like.
const SETTINGS: &str = "settings";

/// Trains a model on `train`, and predicts every sample.
///
/// A network saves its progress as it goes, so a stopped training continues where it was, and so
/// does a finished one whose `epochs` is raised.
#[derive(Deserialize, JsonSchema)]
pub struct Train {
    /// What to predict.
    task: Task,
    /// The kind of model and its size.
    model: Learner,
    /// In regression, the scale on which the target is learned. Predictions are turned back.
    transform: Option<Transform>,
    /// With `task: forecast`, from when to when, and how.
    forecast: Option<Forecast>,
    /// How much each class counts in the loss: `balanced`, or a weight by class with 1 for the rest.
    class_weights: Option<ClassWeights>,
    #[serde(flatten)]
    descent: Descent,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Task {
    /// Which of the training samples' classes a sample is of.
    Classification,
    /// The target's quantity, which is predicted in its own unit.
    Regression,
    /// How each series goes on after an origin.
    Forecast,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum ClassWeights {
    Rule(Balanced),
    Stated(BTreeMap<String, f64>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Balanced {
    /// Each class counts equally, however many samples it has.
    Balanced,
}

/// This is what goes into a key, so it leaves out the settings that the model has no use for.
impl Serialize for Train {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Used<'a> {
            task: &'a Task,
            model: &'a Learner,
            transform: &'a Option<Transform>,
            class_weights: &'a Option<ClassWeights>,
            #[serde(skip_serializing_if = "Option::is_none")]
            forecast: &'a Option<Forecast>,
            #[serde(flatten)]
            descent: Option<&'a Descent>,
        }
        let Self { task, model, transform, class_weights, forecast, descent } = self;
        let descent = self.is_network().then_some(descent);
        Used { task, model, transform, class_weights, forecast, descent }.serialize(serializer)
    }
}

impl Train {
    /// The settings of the node that gave this model.
    pub(crate) fn behind(task: &Context, model: &Artifact) -> Result<Self> {
        Ok(serde_json::from_slice(&task.read(model, SETTINGS)?)?)
    }

    fn forecasting(&self) -> Option<Forecasting<'_>> {
        Some(Forecasting { train: self, forecast: self.forecast.as_ref()? })
    }

    /// Whether it fits a model to each series, or none at all.
    fn forecasts_each_alone(&self) -> bool {
        self.forecasting().is_some_and(|it| !it.is_pooled())
    }

    fn is_network(&self) -> bool {
        matches!(self.model, Learner::Network(_) | Learner::Convolutional(_))
    }

    fn cnn(&self) -> Option<&Cnn> {
        let Learner::Convolutional(model) = &self.model else { return None };
        Some(model)
    }

    fn stops_early(&self) -> bool {
        self.is_network() && self.descent.early_stopping.is_some()
    }

    fn gives_probabilities(&self) -> bool {
        self.forecast.is_none()
            && !matches!(&self.model, Learner::Classical(model) if !model.gives_probabilities())
    }

    fn weights(&self, samples: &Samples, train: &[usize]) -> Result<Option<Vec<f64>>> {
        let classes = &samples.legend.classes;
        let mut weights = vec![1.0; classes.len()];
        match &self.class_weights {
            None => return Ok(None),
            Some(ClassWeights::Rule(Balanced::Balanced)) => {
                let mut counts = vec![0; classes.len()];
                train
                    .iter()
                    .filter_map(|&it| samples.class_of(it))
                    .for_each(|class| counts[class] += 1);
                let weight = |count: usize| train.len() as f64 / (classes.len() * count) as f64;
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

    fn check_model(&self, input: Kind, check: &mut Check) {
        let (name, needs_series) = match &self.model {
            Learner::Simple(simple) => (simple.name(), false),
            Learner::Classical(model) => {
                self.check_classical(model, check);
                (model.name(), model.needs_series())
            }
            Learner::Network(model) => {
                self.descent.check(Some(model), check);
                ("a recurrent model", model.is_recurrent())
            }
            Learner::Convolutional(model) => {
                self.descent.check(None, check);
                weights::check(model, check);
                ("a convolutional network", false)
            }
        };
        if check.is_wired() && self.cnn().is_some() && input != Kind::Images {
            check.refuse(
                "model",
                format!("{name} reads images, not {input}"),
                "load the data with `as: images`",
            );
        } else if input == Kind::Images
            && self.cnn().is_none()
            && !matches!(self.model, Learner::Simple(_))
        {
            let hint = "use `model: cnn`, or turn them into a table with `embed` or `detect`";
            check.refuse("model", "this model cannot read images", hint);
        }
        if needs_series && input == Kind::Table {
            let hint = "load the data with `as: series`, or use `model: mlp`";
            check.refuse("model", format!("{name} reads series, and its input is a table"), hint);
        }
        // Where the model varies, the settings are there for those of its cases that are networks.
        if !self.is_network() && !check.varies("model") {
            self.descent.refuse_all(name, check);
        }
    }

    /// Refuses settings that belong to another task.
    fn check_task(&self, check: &mut Check) {
        let forecasts = self.task == Task::Forecast;
        if forecasts && self.forecast.is_none() {
            let hint = "add `forecast: {origin: 20, to: 40}`";
            check.refuse("task", "a forecast needs an origin and an end", hint);
        } else if !forecasts && self.forecast.is_some() {
            check.refuse(
                "forecast",
                "the task is not `forecast`",
                "change `task`, or remove `forecast`",
            );
        }
        if let Learner::Simple(simple) = self.model
            && forecasts == (simple == Simple::Baseline)
        {
            let hint =
                if forecasts { "write `last-value` or `sigmoid`" } else { "write `baseline`" };
            check.refuse("model", format!("`{}` is not for this task", simple.name()), hint);
        }
        if self.class_weights.is_some() && self.task != Task::Classification {
            check.refuse("class_weights", "regression has no classes", "remove `class_weights`");
        }
        if self.transform.is_some() && self.task != Task::Regression {
            let message = if forecasts {
                "a forecast sets its own scale"
            } else {
                "classes have no scale to transform"
            };
            check.refuse("transform", message, "remove `transform`");
        }
    }

    fn check_classical(&self, model: &classical::Model, check: &mut Check) {
        let task = match self.task {
            Task::Classification => classical::Task::Classification,
            Task::Regression | Task::Forecast => classical::Task::Regression,
        };
        let Err(error) = model.check(task) else { return };
        match &error {
            classical::Error::Setting { name, value, allowed } => check.refuse(
                &format!("model.{name}"),
                format!("`{name}` cannot be {value}"),
                format!("it must be {allowed}"),
            ),
            classical::Error::Task { hint, .. } => check.refuse("model", error.to_string(), *hint),
            _ => check.refuse("model", error.to_string(), "change `model`"),
        }
    }
}

impl Node for Train {
    fn identity() -> (&'static str, u32) {
        ("train", 2)
    }

    fn is_random(&self) -> bool {
        self.is_network() || matches!(&self.model, Learner::Classical(model) if model.is_random())
    }

    fn rounds_key(&self) -> Option<&'static str> {
        // Of a model for each series only the forecast is kept, which more epochs cannot continue.
        if self.forecasts_each_alone() {
            Some("none")
        } else {
            self.is_network().then_some("epochs")
        }
    }

    fn files(&self) -> Vec<Wanted> {
        self.cnn().map(weights::files).unwrap_or_default()
    }

    fn adapt(&self, fitting: Fitting) -> Option<serde_json::Value> {
        self.lasting(fitting.rounds)
    }

    fn input_fitting(&self, own: Fitting) -> Fitting {
        Fitting { rounds: Rounds::AsWritten, ..own }
    }

    fn keep(&self, output: &Artifact, task: &Context) -> Result<Artifact> {
        Ok(match self.forecast {
            Some(_) => Artifact::default(),
            None => Legend::read(task, output)?.alone(),
        })
    }

    fn check(&self, check: &mut Check) -> Facts {
        let kinds = [Kind::Series, Kind::Table, Kind::Images];
        let mut facts = check.input(&kinds[..if self.task == Task::Forecast { 1 } else { 3 }]);
        self.check_model(facts.kind, check);
        let has_validation = facts.all(HELD_OUT).any(|part| part == VALIDATION);
        if self.stops_early() && !has_validation && !self.forecasts_each_alone() && check.is_wired()
        {
            let hint = match facts.all(REJOINED).any(|part| part == VALIDATION) {
                true => {
                    "a refit has none: put a `select` with `over: []` right before the `export`, which refits for the epochs that were best"
                }
                false => "hold one out in `split`, as in `parts: {validation: 0.15, test: 0.15}`",
            };
            check.refuse("early_stopping", "early stopping needs a `validation` part", hint);
        }
        self.check_task(check);
        self.transform.iter().for_each(|transform| transform.check(check));
        refuse_a_map(&facts, check);
        if let Some(forecasting) = self.forecasting() {
            facts = forecasting.check(facts, check);
        }
        if facts.kind == Kind::Images {
            facts = facts.with(CONVOLUTIONAL, check.name());
        }
        let task = if self.task == Task::Classification { "classification" } else { "regression" };
        let is_transformed = self.transform.is_some().to_string();
        facts.giving(Kind::Model).with(TASK, task).with(TRANSFORMED, &is_transformed)
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        if let Some(forecasting) = self.forecasting() {
            return forecasting.cost(task);
        } else if let Some(model) = self.cnn() {
            return self.cnn_cost(model, task);
        }
        let input = task.input();
        let (ends, width) = (Ends::read(task, input)?.0, Shape::read(task, input)?.channels.len());
        let steps =
            |at: usize| (ends[at] - at.checked_sub(1).map_or(0, |before| ends[before])) / width;
        let lengths: Vec<_> =
            Parts::read(task, input)?.samples(TRAIN).into_iter().map(steps).collect();
        let outputs = match self.task {
            Task::Classification => Targets::read(task, input)?.labels.distinct().len(),
            Task::Regression | Task::Forecast => 1,
        };
        let cost = self.cost_of(width, outputs, &lengths);
        Ok(Cost { bytes: cost.bytes.saturating_add(3 * dataset::size(input)), ..cost })
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        if let Some(forecasting) = self.forecasting() {
            return forecasting.training_view(task);
        }
        let samples = Samples::read(task, self, task.fitted())?;
        let view = samples.view(self)?.alone();
        Ok(Some(if self.cnn().is_some() {
            self.pictures_seen(&samples, task)?.onto(view)
        } else {
            view
        }))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        if let Some(forecasting) = self.forecasting() {
            return forecasting.fit(task);
        }
        let view = View::read(task, task.input())?;
        if let Some(model) = self.cnn() {
            return self.fit_cnn(model, view, task);
        }
        Ok(Host::lend(task, |host| self.learn(view, task.seed(), host))?.write())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        if let Some(forecasting) = self.forecasting() {
            return forecasting.run(task);
        }
        let samples = Samples::read(task, self, task.fitted())?;
        let synthetic = Lineage::read(task, task.input())?.synthetic;
        let is_wanted = |&sample: &usize| !(synthetic[sample] && samples.parts[sample].is_train());
        let wanted: Vec<_> = (0..synthetic.len()).filter(is_wanted).collect();
        let (mut outputs, notes) = if self.cnn().is_some() {
            (convolutional::predict(task, &wanted)?, samples.warnings(false))
        } else {
            let (predictor, inputs) =
                (Predictor::read(task, task.fitted())?, samples.inputs(&wanted)?);
            let mut notes = samples.warnings(self.is_network());
            if let Predictor::Classical(model) = &predictor {
                notes.extend_from_slice(model.notes());
            }
            (Host::lend(task, |host| predictor.predict(&inputs, host))?, notes)
        };
        let Legend { classes, scale } = &samples.legend;
        for (output, &sample) in outputs.iter_mut().zip(&wanted).filter(|_| classes.is_empty()) {
            *output = scale.invert(*output);
            let id = &samples.ids[sample];
            ensure!(output.is_finite(), "the prediction for `{id}` overflows: is it an outlier?");
        }
        let (classes, used_validation) = (classes.clone(), self.stops_early());
        let predictions = Predictions { samples: wanted, outputs, classes, used_validation };
        let value = samples.legend.onto(predictions.onto(task.input().clone()));
        let mut value = value.with(SETTINGS, serde_json::to_vec(self)?);
        task.fitted().iter().for_each(|(name, blob)| value.insert(name, blob.clone()));
        Ok(Output { value, report: Report { notes, ..Report::default() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        if self.forecast.is_some() { forecast::show(output, task) } else { show(output, task) }
            .map(Some)
    }
}
