//! What a `train` node does with `task: forecast`.

mod baselines;
mod forecaster;

use anyhow::{Context as _, Result, bail};
use labsweep_data::forecast::{Curve, Forecast, Per};
use labsweep_data::{Dataset, Part, TRAIN, VALIDATION};
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Output, Report, Rows};
use serde::{Deserialize, Serialize};

use self::forecaster::Forecaster;
use super::crew::Crew;
use super::predictor::{Learner, Simple};
use super::{SETTINGS, Train};
use crate::facts::{FITTED, FORECAST, HELD_OUT, refuse_unless};
use crate::host::Host;
use crate::value::forecast::Forecasts;
use crate::value::model::{History, Predictions};
use crate::value::{Stored, dataset};

/// Where nothing else is held out, every series' own future is.
const FUTURE: &str = "test";

/// A `train` node that forecasts.
#[derive(Clone, Copy)]
pub(super) struct Forecasting<'a> {
    pub train: &'a Train,
    pub forecast: &'a Forecast,
}

/// All that fitting sees: finished curves, or the pasts that each get a model of their own. As a
/// past stays the same while its file grows, so does the key of its fit.
#[derive(Serialize, Deserialize)]
struct Curves {
    train: Vec<Curve>,
    validation: Vec<Curve>,
}

impl Stored for Curves {
    const NAME: &'static str = "curves";
}

/// Of a model for each series, only its forecast is kept.
#[derive(Serialize, Deserialize)]
struct Foreseen(Vec<Curve>);

impl Stored for Foreseen {
    const NAME: &'static str = "foreseen";
}

impl Forecasting<'_> {
    fn is_baseline(self) -> bool {
        matches!(self.train.model, Learner::Simple(_))
    }

    /// Whether one model learns from the series in `train`.
    pub fn is_pooled(self) -> bool {
        self.forecast.per == Per::Dataset && !self.is_baseline()
    }

    pub fn check(self, facts: Facts, check: &mut Check) -> Facts {
        refuse_unless(self.forecast.check(), check);
        if !self.is_pooled() && self.train.stops_early() && self.forecast.validation == 0.0 {
            let hint = "hold out the end of each past, as in `validation: 0.1` under `forecast`";
            check.refuse("early_stopping", "early stopping needs windows to validate on", hint);
        }
        let facts = facts.with(FORECAST, check.name());
        if self.is_pooled() || facts.get(HELD_OUT).is_some() {
            return facts;
        }
        if let Some(fitted) = facts.get(FITTED).filter(|_| !self.forecast.allow_leakage) {
            let message = format!("`{fitted}` is fitted on the future that is to be forecast");
            check.refuse(
                "input",
                message,
                format!("remove `{fitted}`: a forecast does its own scaling"),
            );
        }
        facts.with(HELD_OUT, FUTURE)
    }

    /// The samples to forecast that have reached the origin, their pasts, and how many have not.
    fn pasts(self, data: &Dataset) -> Result<(Vec<usize>, Vec<Curve>, usize)> {
        // A model for each series is too costly to spend on those that will never be scored.
        let all = self.is_pooled() || data.parts.distinct().iter().all(Part::is_train);
        let (mut samples, mut pasts, mut waiting) = (Vec::new(), Vec::new(), 0);
        for (sample, part) in data.parts.iter().enumerate() {
            if part.is_train() && (!all || data.lineage.synthetic[sample]) {
                continue;
            }
            match self.forecast.past(data, sample)? {
                Some(past) => {
                    samples.push(sample);
                    pasts.push(past);
                }
                None => waiting += 1,
            }
        }
        Ok((samples, pasts, waiting))
    }

    /// Why no score is honest, if an earlier node has looked past the origin and that is allowed.
    fn leak(self, data: &Dataset) -> Result<Option<String>> {
        let Some(sample) = self.forecast.first_leak(data) else { return Ok(None) };
        let (id, origin) = (&data.ids[sample], self.forecast.origin);
        let reason = format!("an earlier node has shaped `{id}` by its values after {origin}");
        if !self.forecast.allow_leakage {
            bail!(
                "{reason}, which a forecast may not see. Normalise against a `baseline` window that \
                 ends by then, smooth with `causal: true`, and interpolate under `forecast`"
            );
        }
        Ok(Some(reason))
    }

    fn curves(self, task: &Context) -> Result<Curves> {
        let data = dataset::read(task, task.input())?;
        self.leak(&data)?;
        if !self.is_pooled() {
            return Ok(Curves { train: self.pasts(&data)?.1, validation: Vec::new() });
        }
        let finished = |part| -> Result<Vec<_>> {
            data.parts.samples(part).iter().map(|&it| self.forecast.finished(&data, it)).collect()
        };
        let validation = if self.train.stops_early() { finished(VALIDATION)? } else { Vec::new() };
        Ok(Curves { train: finished(TRAIN)?, validation })
    }

    pub fn cost(self, task: &Context) -> Result<Cost> {
        let curves = self.curves(task)?.train;
        if self.is_baseline() {
            let is_fitted = matches!(self.train.model, Learner::Simple(Simple::Sigmoid));
            let points: usize = curves.iter().map(|it| it.times.len()).sum();
            return Ok(Cost { seconds: f64::from(is_fitted) * points as f64 * 3e-5, bytes: 0 });
        }
        let (models, each) = if self.is_pooled() { (1, curves.len()) } else { (curves.len(), 1) };
        let (windows, points) = curves.first().map_or((0, 0), |it| self.forecast.size(it));
        // The time grows in step with the number of windows, so a sample of them tells it.
        let (windows, sampled) = (windows * each, (windows * each).min(10_000));
        let Cost { seconds, bytes } = self.train.cost_of(2, 1, &vec![points; sampled]);
        let seconds = seconds * (models * windows) as f64 / sampled.max(1) as f64;
        Ok(Cost { seconds, bytes: 2 * bytes + 3 * dataset::size(task.input()) })
    }

    pub fn training_view(self, task: &Context) -> Result<Option<Artifact>> {
        (!self.is_baseline()).then(|| Ok(self.curves(task)?.alone())).transpose()
    }

    pub fn fit(self, task: &Context) -> Result<Artifact> {
        let Curves { train, validation } = Stored::read(task, task.input())?;
        if self.is_pooled() {
            return Host::lend(task, |host| {
                anyhow::Ok(self.learn(&train, &validation, host)?.write())
            });
        }
        let (foreseen, histories): (_, Vec<_>) = self.each_alone(task, &train)?.into_iter().unzip();
        let state = Foreseen(foreseen).alone();
        Ok(History::mean(histories.into_iter().flatten())
            .iter()
            .fold(state, |all, it| it.onto(all)))
    }

    /// Fits a model to each past, all from one seed, so that none depends on its neighbours.
    fn each_alone(self, task: &Context, pasts: &[Curve]) -> Result<Vec<(Curve, Option<History>)>> {
        let crew = Crew::load(task, pasts.len());
        let alone = |at: usize| -> Result<_> {
            let (place, past) = (crew.place(at), &pasts[at..=at]);
            if let Some(result) = place.result() {
                return Ok(postcard::from_bytes(&result)?);
            }
            let host = &Host { task, member: Some(&place) };
            let model = self.learn(past, &[], host)?;
            let result = (model.forecast(self.forecast, past, host)?.remove(0), model.history);
            place.finish(postcard::to_stdvec(&result)?);
            Ok(result)
        };
        Host::lend(task, |host| {
            let host: &dyn labsweep_classical::Host = host;
            host.map(0..pasts.len(), |at| Ok(alone(at)))?.into_iter().collect::<Result<_>>()
        })
    }

    fn foresee(
        self,
        task: &Context,
        ids: &[&String],
        pasts: &[Curve],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Curve>> {
        if let Learner::Simple(baseline) = self.train.model {
            return Host::lend(task, |host| {
                baselines::forecast(baseline, self.forecast, pasts, host, notes)
            });
        } else if self.is_pooled() {
            let model = Forecaster::read(task, task.fitted())?;
            for (id, past) in ids.iter().zip(pasts) {
                model
                    .reader
                    .admit(self.forecast, past)
                    .with_context(|| format!("sample `{id}`"))?;
            }
            return Host::lend(task, |host| model.forecast(self.forecast, pasts, host));
        }
        Ok(match task.is_predicting() {
            true => self.each_alone(task, pasts)?.into_iter().map(|it| it.0).collect(),
            false => Foreseen::read(task, task.fitted())?.0,
        })
    }

    pub fn run(self, task: &Context) -> Result<Output> {
        let mut data = dataset::read(task, task.input())?;
        let (origin, to) = (self.forecast.origin, self.forecast.to);
        data.about.leak = self.leak(&data)?.or(data.about.leak.take());
        let (samples, pasts, waiting) = self.pasts(&data)?;
        let waiting = (waiting > 0)
            .then(|| format!("{waiting} series have not reached {origin}, and have no forecast"));
        let mut notes = Vec::from_iter(waiting);
        let ids: Vec<_> = samples.iter().map(|&sample| &data.ids[sample]).collect();
        let foreseen = self.foresee(task, &ids, &pasts, &mut notes)?;

        let outputs = foreseen.iter().map(|curve| curve.end().1).collect();
        let mut curves = vec![None; data.len()];
        samples.iter().zip(foreseen).for_each(|(&sample, curve)| curves[sample] = Some(curve));
        let forecasts = Forecasts { origin, to, channel: self.forecast.channel(&data)?, curves };
        let used_validation = self.is_pooled() && self.train.stops_early();
        let predictions = Predictions { samples, classes: Vec::new(), outputs, used_validation };
        if !self.is_pooled() && data.parts.distinct().iter().all(Part::is_train) {
            data.parts = data.parts.map(|_| Part::named(FUTURE));
        }
        let value = data.parts.onto(data.about.onto(task.input().clone()));
        let value = forecasts.onto(predictions.onto(value));
        let mut value = value.with(SETTINGS, serde_json::to_vec(self.train)?);
        task.fitted().iter().for_each(|(name, blob)| value.insert(name, blob.clone()));
        Ok(Output { value, report: Report { notes, ..Report::default() } })
    }
}

/// A row for each point of each forecast.
pub(super) fn show(output: &Artifact, task: &Context) -> Result<Report> {
    let (data, forecasts) = (dataset::read(task, output)?, Forecasts::read(task, output)?);
    let mut rows = Rows::new(["id", "part", &data.times.axis.name, "measured", "forecast"]);
    for (sample, curve) in forecasts.curves.iter().enumerate() {
        let measured = forecasts.measured(&data, sample);
        for (time, value) in curve.iter().flat_map(Curve::points) {
            let numbers = [Some(time), measured.at(time), Some(value)];
            let numbers = numbers.map(|it| it.map(|it| it.to_string()).unwrap_or_default());
            rows.push([&data.ids[sample], &data.parts[sample].name].into_iter().chain(&numbers));
        }
    }
    Ok(rows.into())
}

/// The weights of a network that has learned from many series.
pub(super) fn safetensors(
    task: &Context,
    model: &Artifact,
    settings: &Train,
) -> Result<Option<Vec<u8>>> {
    if !settings.forecasting().is_some_and(Forecasting::is_pooled) {
        return Ok(None);
    }
    Ok(Forecaster::read(task, model)?.safetensors(settings))
}
