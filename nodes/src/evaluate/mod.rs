//! The `evaluate` node.

mod held;

use anyhow::Result;
use labsweep_data::{Key, Parts, TRAIN, VALIDATION};
use labsweep_engine::{
    AtPrediction, Check, Context, Facts, Fitting, Gather, Kind, Node, Output, Report, Rows,
};
use labsweep_report::metrics::Metric;
use labsweep_report::{FEWEST_GROUPS, Measured};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::held::Held;
use crate::facts::{FORECAST, HELD_OUT, METRIC, SCORED, TASK, TRANSFORMED};
use crate::value::model::{History, Predictions};
use crate::value::scores::{Behind, BestEpoch, InTime, Scored};
use crate::value::{Stored, dataset};

/// Scores a model on each held-out part, and writes a row for each to `<node>.csv`.
///
/// It refuses a part that overlaps what was fitted on: by a group, a parent or a later time.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evaluate {
    /// By default `accuracy` and `macro_f1`, or for regression `mae`, `rmse` and `r2`.
    metrics: Vec<Metric>,
    /// The parts to score, which may include `train`. By default, all that are held out.
    parts: Vec<String>,
    /// The class that counts as positive, for `sensitivity` and its like.
    positive: Option<String>,
    /// For `within`: how near the truth a prediction must be, in the target's unit.
    #[schemars(range(min = 0))]
    tolerance: Option<f64>,
    /// Scores on the scale of the model's `transform`, such as decades, not in the target's unit.
    transformed: bool,
    /// What to score of a forecast.
    #[serde(skip_serializing_if = "Span::is_end")]
    span: Span,
    /// Scores the predictions of all folds together, in place of each fold on its own. It suits
    /// folds too small to have a score, as when one sample or group is left out.
    pool: bool,
    /// Adds a 95% interval to each score, by resampling whole groups of the scored samples.
    intervals: bool,
    /// How many times to resample for `intervals`.
    #[schemars(range(min = 100, max = 1_000_000))]
    resamples: usize,
    /// Scores parts that overlap the training data, and marks those scores.
    allow_leakage: bool,
    /// Set when the model is refitted on parts that were held out, which may leave none to score.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    refitted: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Span {
    /// Its last point. This is the default.
    End,
    /// Every point after the origin.
    Whole,
}

impl Span {
    fn is_end(&self) -> bool {
        *self == Self::End
    }
}

impl Default for Evaluate {
    fn default() -> Self {
        Self {
            metrics: Vec::new(),
            parts: Vec::new(),
            positive: None,
            tolerance: None,
            transformed: false,
            span: Span::End,
            pool: false,
            intervals: false,
            resamples: 2000,
            allow_leakage: false,
            refitted: false,
        }
    }
}

impl Evaluate {
    fn metrics(&self, classifies: bool) -> Vec<Metric> {
        match classifies {
            _ if !self.metrics.is_empty() => self.metrics.clone(),
            true => vec![Metric::Accuracy, Metric::MacroF1],
            false => vec![Metric::Mae, Metric::Rmse, Metric::R2],
        }
    }

    /// The rows of the CSV file, and the value.
    fn score(&self, classifies: bool, parts: Vec<Held>, mut notes: Vec<String>) -> Output {
        let metrics = self.metrics(classifies);
        let names = || metrics.iter().map(|metric| metric.name());
        let ends = names()
            .filter(|_| self.intervals)
            .flat_map(|it| [format!("{it}_low"), format!("{it}_high")]);
        let known = ["part", "n", "n_train", "leakage"].into_iter().chain(names());
        let mut rows = Rows::new(known.map(str::to_owned).chain(ends));
        let (mut scored, mut behind) = (Vec::new(), Vec::new());
        for Held { name, ids, leak, simulated, predictions, unscored } in parts {
            notes.extend(
                (unscored > 0)
                    .then(|| format!("{unscored} samples in `{name}` are too short to be scored")),
            );
            let (n, groups) = (ids.len(), predictions.members().len());
            notes.extend(leak.iter().map(|reason| format!("scores on `{name}` leak: {reason}")));
            if self.intervals && groups < FEWEST_GROUPS {
                notes.push(format!("no intervals on `{name}`: resampling needs {FEWEST_GROUPS} groups, and it has {groups}"));
            }
            let intervals =
                self.intervals.then(|| predictions.intervals(&metrics, self.resamples, 0));
            let measured = Measured {
                part: name.clone(),
                n,
                n_train: predictions.trained_on,
                groups: Some(groups).filter(|&groups| groups != n),
                samples: Key::of(&ids.iter().flat_map(|it| [&*it.0, &*it.1]).collect::<Vec<_>>())
                    .into(),
                leakage: leak.is_some(),
                simulated,
                values: predictions.outcomes.score(&metrics),
                intervals: intervals.unwrap_or_default(),
            };
            let known =
                [name, n.to_string(), measured.n_train.to_string(), measured.leakage.to_string()];
            let ends =
                measured.intervals.iter().flat_map(|it| [it.map(|it| it.0), it.map(|it| it.1)]);
            let values = measured.values.iter().copied().chain(ends);
            rows.push(
                known
                    .into_iter()
                    .chain(values.map(|it| it.map(|it| it.to_string()).unwrap_or_default())),
            );
            scored.push(measured);
            behind.push(predictions);
        }
        let value = Behind(behind).onto(Scored { metrics, parts: scored }.alone());
        Output { value, report: Report { notes, ..rows.into() } }
    }
}

impl Node for Evaluate {
    fn identity() -> (&'static str, u32) {
        ("evaluate", 1)
    }

    fn gathers(&self, axis: &str) -> Gather {
        if self.pool && axis == "fold" { Gather::Every } else { Gather::No }
    }

    fn adapt(&self, fitting: Fitting) -> Option<Value> {
        let parts = self.parts.iter().filter(|it| !fitting.with_validation || *it != VALIDATION);
        let pool = self.pool && !fitting.with_validation;
        let changes = json!({"refitted": true, "parts": parts.collect::<Vec<_>>(), "pool": pool});
        (fitting.with_validation || fitting.with_folds).then_some(changes)
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        let model = check.input(&[Kind::Model]);
        let classifies = model
            .get(TASK)
            .map_or(self.metrics.iter().all(|it| it.is_for_classes()), |it| it == "classification");
        let mut facts = model.clone().giving(Kind::Scores);
        for (at, metric) in self.metrics(classifies).into_iter().enumerate() {
            let (key, name) = (format!("metrics.{at}"), metric.name());
            if metric.is_for_classes() != classifies {
                let task = if classifies { "classification" } else { "regression" };
                let hint =
                    format!("use one such as `{}`", Self::default().metrics(classifies)[0].name());
                check.refuse(&key, format!("`{name}` is no metric for {task}"), hint);
            } else if metric.needs_positive() && self.positive.is_none() {
                let hint = "add `positive:` with its label";
                check.refuse(&key, format!("`{name}` needs to know the positive class"), hint);
            } else if metric.needs_tolerance() && self.tolerance.is_none() {
                check.refuse(&key, format!("`{name}` needs a tolerance"), "add `tolerance: 0.5`");
            } else if facts.all(METRIC).any(|earlier| earlier == name) {
                check.refuse(&key, format!("`{name}` is listed twice"), "remove one");
            }
            facts = facts.with(METRIC, name);
        }
        if self.transformed && model.get(TRANSFORMED) == Some("false") {
            let hint = "give `train` one, as in `transform: log`, or remove `transformed`";
            check.refuse("transformed", "the model has no `transform`", hint);
        }
        if self.span == Span::Whole
            && check.is_wired()
            && (classifies || model.get(FORECAST).is_none())
        {
            check.refuse("span", "only a forecast has a span", "remove `span`");
        }
        let is_strict = check.is_wired() && !self.refitted;
        if self.pool && is_strict && check.axes().is_empty() {
            check.refuse(
                "pool",
                "there are no folds to pool",
                "split with `folds: 5`, or remove `pool`",
            );
        }
        let parts = || model.all(HELD_OUT).chain([TRAIN]);
        if is_strict && self.parts.is_empty() && model.get(HELD_OUT).is_none() {
            let hint = "put a `split` before `train`, or load a `test` part";
            check.refuse("input", "nothing is held out to score the model on", hint);
        }
        for (at, name) in self.parts.iter().enumerate() {
            if is_strict && parts().all(|part| part != name) {
                check.refuse(
                    &format!("parts.{at}"),
                    format!("there is no part `{name}`"),
                    suggest(name, parts()),
                );
            }
        }
        let is_scored = |part: &&str| {
            if self.parts.is_empty() {
                *part != TRAIN
            } else {
                self.parts.iter().any(|it| it == part)
            }
        };
        parts().filter(is_scored).fold(facts, |facts, part| facts.with(SCORED, part))
    }

    fn vet(&self, producer: &Context) -> Result<()> {
        let data = dataset::read(producer, producer.input())?;
        let train = data.parts.samples(TRAIN);
        // A forecast needs no targets. Any other model that lacks them has its own, better message.
        let is_forecast = serde_json::from_str::<Value>(producer.params())?["task"] == "forecast";
        if is_forecast
            || producer.input().get(Predictions::NAME).is_some()
            || train.iter().any(|&sample| data.targets.labels[sample].is_none())
        {
            return Ok(());
        }
        self.positive(&data.targets.classes())?;
        self.parts(&data)?
            .iter()
            .try_for_each(|(_, samples)| self.leak(&data, samples, &train).map(drop))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let model = task.input();
        let (parts, notes) =
            if self.pool { self.pooled(task)? } else { (self.held(task, model)?, Vec::new()) };
        let classifies = !Predictions::read(task, model)?.classes.is_empty();
        let mut output = self.score(classifies, parts, notes);
        if model.get(History::NAME).is_some()
            && let Some(epoch) = History::read(task, model)?.best_epoch
        {
            output.value = BestEpoch(epoch).onto(output.value);
        }
        if Parts::read(task, model)?.distinct().iter().any(|part| part.in_time) {
            output.value = InTime.onto(output.value);
        }
        Ok(output)
    }
}
