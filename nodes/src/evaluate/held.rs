//! Sets a model's predictions for each part beside the truth, once the part is known not to leak.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context as _, Result, bail, ensure};
use indexmap::IndexMap;
use labsweep_data::forecast::Curve;
use labsweep_data::leakage::{HeldOut, count_copies};
use labsweep_data::{Coded, Dataset, Label, TRAIN, Targets, VALIDATION};
use labsweep_engine::{Artifact, Context};
use labsweep_report::calibration::with_unit;
use labsweep_report::metrics::{Classified, Estimated, Outcomes};
use labsweep_schema::suggest;

use super::{Evaluate, Span};
use crate::train::{Legend, Scale};
use crate::value::forecast::Forecasts;
use crate::value::model::{Predictions, quantity};
use crate::value::{Stored, dataset};

/// One part, ready to be scored.
pub struct Held {
    pub name: String,
    /// Each sample's id and target.
    pub ids: Vec<(String, String)>,
    /// Why its scores are not honest, if they are not.
    pub leak: Option<String>,
    pub simulated: bool,
    /// How many of its series end before their forecast could be made or checked.
    pub unscored: usize,
    pub predictions: labsweep_report::Predictions,
}

impl Evaluate {
    /// Each part of one model that is to be scored.
    pub(super) fn held(&self, task: &Context, model: &Artifact) -> Result<Vec<Held>> {
        let (mut data, predictions) =
            (dataset::read(task, model)?, Predictions::read(task, model)?);
        let forecasts =
            model.get(Forecasts::NAME).map(|_| Forecasts::read(task, model)).transpose()?;
        let unscored =
            forecasts.as_ref().map(|it| aim(&mut data, it, &predictions)).unwrap_or_default();
        let (train, texts) = (data.parts.samples(TRAIN), data.targets.texts());
        let classes = classes(&data, &predictions);
        let scale = if self.transformed { Legend::read(task, model)?.scale } else { Scale::Linear };
        let part = |(name, samples): (&str, Vec<usize>)| {
            let mut fitted = train.clone();
            if predictions.used_validation && name != VALIDATION {
                fitted.extend(data.parts.samples(VALIDATION));
            }
            let (outcomes, owners) = match forecasts.as_ref().filter(|_| self.span == Span::Whole) {
                Some(forecasts) => self.whole(&data, forecasts, &samples),
                None => (self.outcomes(&data, &predictions, &samples, scale)?, samples.clone()),
            };
            let id = |(at, &it): (usize, &usize)| match self.span {
                Span::End => (data.ids[it].clone(), texts[it].clone()),
                Span::Whole => (
                    data.ids[it].clone(),
                    (at - owners.partition_point(|&own| own < it)).to_string(),
                ),
            };
            Ok(Held {
                unscored: unscored.iter().filter(|&&it| data.parts[it].name == name).count(),
                name: name.to_owned(),
                ids: owners.iter().enumerate().map(id).collect(),
                leak: self.leak(&data, &samples, &fitted)?,
                simulated: data.about.simulated,
                predictions: labsweep_report::Predictions {
                    target: scale.title(&with_unit(&data.targets.name, &data.targets.unit)),
                    classes: classes.iter().map(|class| class.text.clone()).collect(),
                    outcomes,
                    groups: owners
                        .iter()
                        .map(|&it| data.lineage.sources[it][0].group.into())
                        .collect(),
                    trained_on: train.len(),
                },
            })
        };
        self.parts(&data)?.into_iter().map(part).collect()
    }

    /// Each part over all folds, and notes. A part in which samples recur, such as a control set
    /// that every fold's model predicts, would count them several times and so is left out.
    pub(super) fn pooled(&self, task: &Context) -> Result<(Vec<Held>, Vec<String>)> {
        let mut parts: IndexMap<String, Vec<Held>> = IndexMap::new();
        for (fold, input) in task.inputs().iter().enumerate() {
            let failed = || format!("fold {} failed, so the folds cannot be pooled", fold + 1);
            for held in self.held(task, input.output.as_ref().with_context(failed)?)? {
                parts.entry(held.name.clone()).or_default().push(held);
            }
        }
        let (mut pooled, mut notes) = (Vec::new(), Vec::new());
        for (name, folds) in parts {
            let ids: Vec<_> = folds.iter().flat_map(|fold| fold.ids.iter().cloned()).collect();
            if ids.iter().collect::<HashSet<_>>().len() < ids.len() {
                let recurs =
                    format!("`{name}` has the same samples in several folds, so it is not pooled");
                ensure!(
                    self.parts.is_empty(),
                    "{recurs}: score it in an `evaluate` without `pool`"
                );
                notes.push(recurs);
                continue;
            }
            let each: Vec<_> = folds.iter().map(|fold| &fold.predictions).collect();
            let trained_on = each.iter().map(|fold| fold.trained_on).sum::<usize>() / each.len();
            // In one order whatever the folds, so that all repeats are seen to share their samples.
            let mut order: Vec<_> = (0..ids.len()).collect();
            order.sort_by_key(|&at| &ids[at]);
            let mut predictions = labsweep_report::Predictions::pool(&each)?;
            predictions.outcomes = predictions.outcomes.select(&order);
            predictions.groups = order.iter().map(|&at| predictions.groups[at]).collect();
            predictions.trained_on = trained_on;
            let ids = order.iter().map(|&at| ids[at].clone()).collect();
            let leak = folds.iter().find_map(|fold| fold.leak.clone());
            let unscored = folds.iter().map(|fold| fold.unscored).sum();
            pooled.push(Held {
                name,
                ids,
                leak,
                simulated: folds[0].simulated,
                unscored,
                predictions,
            });
        }
        ensure!(!pooled.is_empty(), "no part can be pooled: {}", notes.join("; "));
        Ok((pooled, notes))
    }

    /// The parts to score, each with its original or held-out samples that have a target.
    pub(super) fn parts<'a>(&self, data: &'a Dataset) -> Result<Vec<(&'a str, Vec<usize>)>> {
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
        ensure!(self.refitted || !parts.is_empty(), "no sample is left in the parts to be scored");
        Ok(parts)
    }

    /// Why scores on these samples are not honest, if they are not. Overlap is an error unless a
    /// node has allowed it.
    pub(super) fn leak(
        &self,
        data: &Dataset,
        samples: &[usize],
        fitted: &[usize],
    ) -> Result<Option<String>> {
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

    pub(super) fn positive(&self, classes: &[&Label]) -> Result<Option<usize>> {
        let find = |name: &String| {
            classes.iter().position(|class| class.is(name)).with_context(|| {
                let hint = suggest(name, classes.iter().map(|class| &class.text));
                format!("`positive` is `{name}`, which is no class: {hint}")
            })
        };
        self.positive.as_ref().map(find).transpose()
    }

    /// Every point of these samples' forecasts that was measured too, and whose each is.
    fn whole(
        &self,
        data: &Dataset,
        forecasts: &Forecasts,
        samples: &[usize],
    ) -> (Outcomes, Vec<usize>) {
        let mut all =
            Estimated { truth: Vec::new(), predicted: Vec::new(), tolerance: self.tolerance };
        let mut owners = Vec::new();
        for &sample in samples {
            let measured = forecasts.measured(data, sample);
            for (time, value) in forecasts.curves[sample].iter().flat_map(Curve::points) {
                let Some(truth) = measured.at(time) else { continue };
                all.truth.push(truth);
                all.predicted.push(value);
                owners.push(sample);
            }
        }
        (Outcomes::Numbers(all), owners)
    }

    fn outcomes(
        &self,
        data: &Dataset,
        predictions: &Predictions,
        samples: &[usize],
        scale: Scale,
    ) -> Result<Outcomes> {
        let labels = samples.iter().filter_map(|&sample| data.targets.labels[sample].as_ref());
        if predictions.classes.is_empty() {
            let predicted =
                samples.iter().map(|&it| scale.of_prediction(predictions.of(it)[0])).collect();
            let truth = labels.map(|it| scale.of_target(quantity(it)?)).collect::<Result<_>>()?;
            return Ok(Outcomes::Numbers(Estimated {
                truth,
                predicted,
                tolerance: self.tolerance,
            }));
        }
        // The data may have classes that the model has never seen.
        let classes = classes(data, predictions);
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

/// Those of the data and of the model, in order. Empty in regression.
fn classes<'a>(data: &'a Dataset, predictions: &'a Predictions) -> Vec<&'a Label> {
    let of_data = if predictions.classes.is_empty() { Vec::new() } else { data.targets.classes() };
    let all: BTreeSet<_> = of_data.into_iter().chain(&predictions.classes).collect();
    all.into_iter().collect()
}

/// Makes the targets what forecasts are scored against: the measured ends, or the classes if they
/// have become calls. Gives the samples that lose theirs, being too short.
fn aim(data: &mut Dataset, forecasts: &Forecasts, predictions: &Predictions) -> Vec<usize> {
    let are_calls = !predictions.classes.is_empty();
    let targets = if are_calls { data.targets.clone() } else { forecasts.end_points(data) };
    let label = |sample: usize| {
        predictions.samples.binary_search(&sample).ok().and(targets.labels[sample].clone())
    };
    let labels: Coded<_> = (0..data.len()).map(label).collect();
    let is_lost =
        |&it: &usize| labels[it].is_none() && (!are_calls || targets.labels[it].is_some());
    let lost = (0..data.len()).filter(is_lost).collect();
    data.targets = Targets { labels, ..targets };
    lost
}
