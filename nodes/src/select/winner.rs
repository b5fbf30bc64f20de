//! What a `select` gives once its trials are in: the winner's scores, if they are honest.

use std::collections::HashSet;

use anyhow::{Context as _, Result, ensure};
use labsweep_data::{TRAIN, VALIDATION};
use labsweep_engine::{Artifact, CHOSEN, Context, Output, Report, Rounds, Rows};
use labsweep_report::{Measured, Predictions};

use super::trials::{Trial, Trials};
use crate::value::Stored;
use crate::value::scores::{Behind, BestEpoch, InTime, Scored, Winner, with_predictions};

fn outputs<'a>(task: &'a Context, trial: &'a Trial) -> impl Iterator<Item = &'a Artifact> {
    trial.inputs.iter().filter_map(|&at| task.inputs()[at].output.as_ref())
}

/// How long to refit a winner. Early stopping has nothing left to watch then, so it is as long as
/// the median of what that chose.
pub fn epochs(task: &Context, winner: &Trial) -> Result<Rounds> {
    let stopped = outputs(task, winner).filter(|it| it.get(BestEpoch::NAME).is_some());
    let mut best =
        stopped.map(|it| Ok(BestEpoch::read(task, it)?.0)).collect::<Result<Vec<_>>>()?;
    best.sort_unstable();
    Ok(best.get(best.len() / 2).map_or(Rounds::AsWritten, |&it| Rounds::Exactly(it.into())))
}

pub fn announce(task: &Context, trials: &Trials, allow_leakage: bool) -> Result<Output> {
    let winner = trials.winner()?;
    let chosen = trials.refit.unwrap_or(winner.inputs[0]);
    let output = task.inputs()[chosen].output.as_ref().context("refitting the winner failed")?;
    let mut parts = with_predictions(task, output)?;
    parts.retain(|(it, _)| it.part != VALIDATION);
    // Split in time, all parts share their groups.
    let by_groups = output.get(InTime::NAME).is_none();
    for (measured, predictions) in parts.iter_mut().filter(|it| by_groups && it.0.part != TRAIN) {
        let had_a_say = had_a_say(task, trials, measured, predictions)?;
        ensure!(
            !had_a_say || allow_leakage,
            "samples in the winner's `{0}` were in `validation` when it was picked. Hold out \
             `{0}` before `validation` and before the steps that are chosen over, or write \
             `allow_leakage: true` to get scores that are marked as leaky",
            measured.part
        );
        measured.leakage |= had_a_say;
    }
    if parts.iter().all(|(it, _)| it.part == TRAIN) {
        parts.push(validation(task, winner)?);
    }

    let pairs = trials.space.bindings(&winner.values).into_iter();
    let points: HashSet<_> = trials.all.iter().map(|trial| &trial.values).collect();
    let about = Winner {
        point: pairs.map(|(name, label)| (name.to_string(), label.to_string())).collect(),
        metric: trials.metric,
        among: points.len(),
        refitted: trials.refit.is_some(),
    };
    let values: Vec<_> = about.point.iter().map(|(name, it)| format!("{name}={it}")).collect();
    let note = format!(
        "chose [{}] of {} points, with {} {:.4} on `validation`",
        values.join(", "),
        about.among,
        trials.metric.name(),
        winner.score.unwrap_or(f64::NAN)
    );
    let (parts, behind) = parts.into_iter().unzip();
    let scored = Scored { parts, ..Scored::read(task, output)? };
    let value = about.onto(Behind(behind).onto(scored.alone()));
    Ok(Output {
        value: value.with(CHOSEN, postcard::to_stdvec(&chosen)?),
        report: Report { notes: vec![note], ..list(trials, winner).into() },
    })
}

/// Whether any trial was validated on the groups of a part that is to be scored. One that holds
/// out the same samples as that part cannot have been.
fn had_a_say(
    task: &Context,
    trials: &Trials,
    part: &Measured,
    behind: &Predictions,
) -> Result<bool> {
    let groups: HashSet<_> = behind.groups.iter().collect();
    let overlaps = |output: &Artifact| {
        let parts = with_predictions(task, output)?;
        let validation = parts.iter().filter(|(it, _)| it.part == VALIDATION);
        anyhow::Ok(validation.flat_map(|it| &it.1.groups).any(|group| groups.contains(group)))
    };
    for output in trials.all.iter().flat_map(|trial| outputs(task, trial)) {
        let is_alike =
            Scored::read(task, output)?.parts.iter().any(|it| it.samples == part.samples);
        if !is_alike && overlaps(output)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The winner's own validation scores, which having been picked on are marked as leaky.
fn validation(task: &Context, winner: &Trial) -> Result<(Measured, Predictions)> {
    let mut folds = Vec::new();
    for output in outputs(task, winner) {
        folds.extend(
            with_predictions(task, output)?.into_iter().filter(|it| it.0.part == VALIDATION),
        );
    }
    let pooled = Predictions::pool(&folds.iter().map(|it| &it.1).collect::<Vec<_>>())?;
    let mean = |at: usize| {
        let total = folds.iter().map(|it| it.0.values[at]).sum::<Option<f64>>();
        total.map(|total| total / folds.len() as f64)
    };
    let measured = Measured {
        n: folds.iter().map(|it| it.0.n).sum(),
        groups: folds.iter().map(|it| it.0.groups).sum(),
        leakage: true,
        values: (0..folds[0].0.values.len()).map(mean).collect(),
        intervals: Vec::new(),
        ..folds[0].0.clone()
    };
    Ok((measured, pooled))
}

fn list(trials: &Trials, winner: &Trial) -> Rows {
    let is_halved = trials.all.iter().any(|trial| trial.rounds != Rounds::AsWritten);
    let names = trials.space.names.iter().map(|name| name.to_string());
    let headings = ["trial".to_owned()].into_iter().chain(names);
    let score = format!("validation_{}", trials.metric.name());
    let length = is_halved.then(|| "epochs_divided_by".to_owned());
    let mut rows = Rows::new(headings.chain(length).chain([score, "winner".to_owned()]));
    for (trial, number) in trials.all.iter().zip(1..) {
        let labels = trial.values.iter().map(|it| it.as_deref().unwrap_or("").to_owned());
        let divisor = if let Rounds::DividedBy(divisor) = trial.rounds { divisor } else { 1 };
        let score = trial.score.map(|it| it.to_string()).unwrap_or_default();
        let known = [format!("{number}")].into_iter().chain(labels);
        let known = known.chain(is_halved.then(|| divisor.to_string()));
        rows.push(known.chain([score, std::ptr::eq(trial, winner).to_string()]));
    }
    rows
}
