//! What an `evaluate` node gives, and gathering that from every point of a sweep.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use labsweep_engine::{Artifact, Context};
use labsweep_report::metrics::Metric;
use labsweep_report::{Measured, Predictions, Score, Scores, Swept};
use serde::{Deserialize, Serialize};

use super::Stored;
use super::gathered::{Gathered, INPUT_AXIS};

/// The scores of one point.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scored {
    pub metrics: Vec<Metric>,
    pub parts: Vec<Measured>,
}

impl Stored for Scored {
    const NAME: &'static str = "scores";
}

/// The predictions behind each of [`Scored::parts`], in a blob that only some readers need.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Behind(pub Vec<Predictions>);

impl Stored for Behind {
    const NAME: &'static str = "scored predictions";
}

/// The epoch that early stopping chose for the model that was scored, if it chose one.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct BestEpoch(pub u32);

impl Stored for BestEpoch {
    const NAME: &'static str = "best epoch";
}

/// Is there if a part was held out as the later stretch of its recordings.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct InTime;

impl Stored for InTime {
    const NAME: &'static str = "in time";
}

/// What a `select` adds to the scores of the point that it picked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Winner {
    /// The axes that it uses, each with its label.
    pub point: Vec<(String, String)>,
    pub metric: Metric,
    /// How many points were tried.
    pub among: usize,
    pub refitted: bool,
}

impl Stored for Winner {
    const NAME: &'static str = "winner";
}

/// The scores of each part of one point, with the predictions behind them.
pub fn with_predictions(
    task: &Context,
    artifact: &Artifact,
) -> Result<Vec<(Measured, Predictions)>> {
    let (scored, behind) = (Scored::read(task, artifact)?, Behind::read(task, artifact)?);
    Ok(scored.parts.into_iter().zip(behind.0).collect())
}

impl Gathered<'_> {
    /// The scores of the `wanted` metrics in that order, or else of all.
    pub fn scores(&self, task: &Context, wanted: &[Metric]) -> Result<Scores> {
        let read = |artifact| Scored::read(task, artifact);
        let all = self.points.iter().map(|point| point.1.map(read).transpose());
        let all = all.collect::<Result<Vec<_>>>()?;
        let mut metrics = wanted.to_vec();
        for metric in all.iter().flatten().flat_map(|it| &it.metrics).filter(|_| wanted.is_empty())
        {
            metrics.extend((!metrics.contains(metric)).then_some(metric));
        }
        ensure!(!metrics.is_empty(), "every point that it would show has failed");
        let mut rows = Vec::new();
        for ((at, _), scored) in self.points.iter().zip(all) {
            let Some(Scored { metrics: own, parts }) = scored else {
                rows.push(Score { at: at.clone(), measured: None });
                continue;
            };
            let places = || metrics.iter().map(|metric| own.iter().position(|it| it == metric));
            rows.extend(parts.into_iter().map(|part| {
                let values = places().map(|at| part.values[at?]).collect();
                let intervals = places().take_while(|_| !part.intervals.is_empty());
                let intervals = intervals.map(|at| part.intervals[at?]).collect();
                Score { at: at.clone(), measured: Some(Measured { values, intervals, ..part }) }
            }));
        }
        Ok(Scores { axes: self.axes.clone(), metrics, rows })
    }

    /// The predictions behind the scores, along one more axis: `part`.
    pub fn predictions(&self, task: &Context) -> Result<Swept<Predictions>> {
        let mut parts = self.read(|_, artifact| {
            let marked = |(it, predictions): (Measured, _)| {
                ((it.part, predictions), it.leakage, it.simulated)
            };
            Ok(with_predictions(task, artifact)?.into_iter().map(marked).collect())
        })?;
        parts.add_axis("part", &[], |part| Some(part.0.clone()));
        Ok(parts.map(|part| part.1))
    }
}

/// Does away with the axis of inputs if they score as many samples, each by metrics of its own.
pub fn side_by_side(scores: Scores) -> Scores {
    let Some((_, axes)) = scores.axes.split_last().filter(|(last, _)| last.name == INPUT_AXIS)
    else {
        return scores;
    };
    let mut rows: IndexMap<_, Score> = IndexMap::new();
    let mut owners = vec![None; scores.metrics.len()];
    for Score { at, measured } in &scores.rows {
        let (own, input) = at.split_at(axes.len());
        let key = (own, measured.as_ref().map(|it| &it.part));
        let row = rows
            .entry(key)
            .or_insert_with(|| Score { at: own.to_vec(), measured: measured.clone() });
        let Some((all, more)) = row.measured.as_mut().zip(measured.as_ref()) else { continue };
        all.leakage |= more.leakage;
        for metric in (0..owners.len()).filter(|&metric| more.values[metric].is_some()) {
            if *owners[metric].get_or_insert(input) != input
                || (all.n, all.intervals.len()) != (more.n, more.intervals.len())
            {
                return scores;
            }
            all.values[metric] = more.values[metric];
            if let Some(interval) = more.intervals.get(metric) {
                all.intervals[metric] = *interval;
            }
        }
    }
    // Inputs that vary along different axes would leave rows half empty.
    let inputs = scores.axes[axes.len()].labels.len();
    if rows.len() * inputs != scores.rows.len() {
        return scores;
    }
    Scores {
        axes: axes.to_vec(),
        metrics: scores.metrics.clone(),
        rows: rows.into_values().collect(),
    }
}
