//! The `evaluate` node.

use anyhow::{Context as _, Result, bail, ensure};
use labsweep_data::leakage::{HeldOut, count_copies};
use labsweep_data::{Dataset, Key, Label, TRAIN, VALIDATION};
use labsweep_engine::{AtPrediction, Check, Context, Facts, Kind, Node, Output, Report, Rows};
use labsweep_report::Measured;
use labsweep_report::metrics::{Classified, Estimated, Metric, Outcomes};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{HELD_OUT, METRIC, SCORED, TASK};
use crate::value::model::{Predictions, quantity};
use crate::value::scores::Scored;
use crate::value::{Stored, dataset};

/// Scores a model on each held-out part, and writes a row for each to `<node>.csv`.
///
/// It refuses a part that overlaps what was fitted on: by a group, a parent or a later time.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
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
    /// Scores parts that overlap the training data, and marks those scores.
    allow_leakage: bool,
}

impl Evaluate {
    fn metrics(&self, classifies: bool) -> Vec<Metric> {
        match classifies {
            _ if !self.metrics.is_empty() => self.metrics.clone(),
            true => vec![Metric::Accuracy, Metric::MacroF1],
            false => vec![Metric::Mae, Metric::Rmse, Metric::R2],
        }
    }

    /// The parts to score, each with its original or held-out samples that have a target.
    fn parts<'a>(&self, data: &'a Dataset) -> Result<Vec<(&'a str, Vec<usize>)>> {
        let is_wanted = |name: &&str| match self.parts.is_empty() {
            true => *name != TRAIN,
            false => self.parts.iter().any(|wanted| wanted == name),
        };
        let labelled = |name: &'a str| {
            let mut samples = data.parts.samples(name);
            samples.retain(|&it| {
                data.targets.labels[it].is_some() && !(name == TRAIN && data.lineage.synthetic[it])
            });
            ensure!(!samples.is_empty(), "no sample in `{name}` has a target to be scored against");
            Ok((name, samples))
        };
        let parts: Vec<_> = data
            .parts
            .names()
            .into_iter()
            .filter(is_wanted)
            .map(labelled)
            .collect::<Result<_>>()?;
        ensure!(!parts.is_empty(), "no sample is left in the parts to be scored");
        Ok(parts)
    }

    /// Why scores on these samples are not honest, if they are not. Overlap is an error unless a
    /// node has allowed it.
    fn leak(&self, data: &Dataset, samples: &[usize], fitted: &[usize]) -> Result<Option<String>> {
        let part = &data.parts[samples[0]];
        if part.is_train() || part.leak.is_some() {
            return Ok(part.leak.clone());
        }
        let held = HeldOut::new(&data.lineage, samples, part.in_time);
        for &sample in fitted {
            let Some(overlap) = held.overlap(&data.lineage.sources[sample]) else { continue };
            let reason = overlap.explain(&data.ids[sample], &data.ids);
            if self.allow_leakage {
                return Ok(Some(reason));
            }
            bail!(
                "`{}` overlaps what the model is fitted on: {reason}. Hold out whole groups, or \
                 write `allow_leakage: true` to get scores that are marked as leaky",
                part.name
            );
        }
        Ok(match count_copies(&data.values, fitted, samples) {
            0 => data.about.leak.clone(),
            copies => Some(format!("{copies} of its series are identical to training ones")),
        })
    }

    fn positive(&self, classes: &[&Label]) -> Result<Option<usize>> {
        let find = |name: &String| {
            classes.iter().position(|class| class.is(name)).with_context(|| {
                let hint = suggest(name, classes.iter().map(|class| &class.text));
                format!("`positive` is `{name}`, which is no class: {hint}")
            })
        };
        self.positive.as_ref().map(find).transpose()
    }

    fn outcomes(
        &self,
        data: &Dataset,
        predictions: &Predictions,
        samples: &[usize],
    ) -> Result<Outcomes> {
        let labels = samples.iter().filter_map(|&sample| data.targets.labels[sample].as_ref());
        if predictions.classes.is_empty() {
            let predicted = samples.iter().map(|&sample| predictions.of(sample)[0]).collect();
            let truth = labels.map(quantity).collect::<Result<_>>()?;
            return Ok(Outcomes::Numbers(Estimated {
                truth,
                predicted,
                tolerance: self.tolerance,
            }));
        }
        // The data may have classes that the model has never seen.
        let classes = data.targets.classes();
        let position = |label: &Label| classes.partition_point(|class| *class < label);
        let known: Vec<_> = predictions.classes.iter().map(position).collect();
        let mut probabilities = vec![0.0; samples.len() * classes.len()];
        for (row, &sample) in probabilities.chunks_mut(classes.len()).zip(samples) {
            known.iter().zip(predictions.of(sample)).for_each(|(&class, &p)| row[class] = p);
        }
        Ok(Outcomes::Classes(Classified {
            classes: classes.len(),
            truth: labels.map(position).collect(),
            predicted: samples.iter().map(|&sample| known[predictions.class_of(sample)]).collect(),
            probabilities,
            positive: self.positive(&classes)?,
        }))
    }
}

impl Node for Evaluate {
    fn identity() -> (&'static str, u32) {
        ("evaluate", 1)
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
        let parts = || model.all(HELD_OUT).chain([TRAIN]);
        if check.is_wired() && self.parts.is_empty() && model.get(HELD_OUT).is_none() {
            let hint = "put a `split` before `train`, or load a `test` part";
            check.refuse("input", "nothing is held out to score the model on", hint);
        }
        for (at, name) in self.parts.iter().enumerate() {
            if check.is_wired() && parts().all(|part| part != name) {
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
        // A model without targets to learn from has its own, better message.
        if train.iter().any(|&sample| data.targets.labels[sample].is_none()) {
            return Ok(());
        }
        self.positive(&data.targets.classes())?;
        self.parts(&data)?
            .iter()
            .try_for_each(|(_, samples)| self.leak(&data, samples, &train).map(drop))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (data, predictions) =
            (dataset::read(task, task.input())?, Predictions::read(task, task.input())?);
        let metrics = self.metrics(!predictions.classes.is_empty());
        let known = ["part", "n", "n_train", "leakage"];
        let mut rows =
            Rows::new(known.into_iter().chain(metrics.iter().map(|metric| metric.name())));
        let (train, mut parts, mut notes) = (data.parts.samples(TRAIN), Vec::new(), Vec::new());
        for (name, samples) in self.parts(&data)? {
            let mut fitted = train.clone();
            if predictions.used_validation && name != VALIDATION {
                fitted.extend(data.parts.samples(VALIDATION));
            }
            let leak = self.leak(&data, &samples, &fitted)?;
            notes.extend(leak.iter().map(|reason| format!("scores on `{name}` leak: {reason}")));
            let (n, groups) = (samples.len(), data.lineage.count_groups(&samples));
            let ids: Vec<_> = samples.iter().map(|&sample| data.ids[sample].as_str()).collect();
            let measured = Measured {
                part: name.to_owned(),
                n,
                n_train: train.len(),
                groups: Some(groups).filter(|&groups| groups != n),
                samples: Key::of(&ids).into(),
                leakage: leak.is_some(),
                simulated: data.about.simulated,
                values: self.outcomes(&data, &predictions, &samples)?.score(&metrics),
                intervals: Vec::new(),
            };
            let known = [
                name.to_owned(),
                n.to_string(),
                train.len().to_string(),
                measured.leakage.to_string(),
            ];
            let values = measured
                .values
                .iter()
                .map(|value| value.map(|it| it.to_string()).unwrap_or_default());
            rows.push(known.into_iter().chain(values));
            parts.push(measured);
        }
        Ok(Output {
            value: Scored { metrics, parts }.alone(),
            report: Report { notes, ..rows.into() },
        })
    }
}
