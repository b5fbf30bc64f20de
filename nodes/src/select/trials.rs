//! The inputs of a `select`, sorted into trials.

use std::collections::HashSet;

use anyhow::{Context as _, Result};
use indexmap::IndexMap;
use labsweep_data::VALIDATION;
use labsweep_engine::{Context, Rounds};
use labsweep_report::metrics::Metric;

use super::Select;
use super::space::{Space, Values};
use crate::value::Stored;
use crate::value::scores::Scored;

/// One point, trained for one length.
pub struct Trial {
    pub values: Values,
    pub rounds: Rounds,
    /// Positions among the task's inputs: one for each validation fold.
    pub inputs: Vec<usize>,
    /// The mean over them. `None` unless each has a score.
    pub score: Option<f64>,
}

pub struct Trials {
    pub space: Space,
    pub metric: Metric,
    /// Each once, in the order in which they were asked for.
    pub all: Vec<Trial>,
    /// Points that were asked for and are excluded.
    pub excluded: Vec<Values>,
    /// The position of the winner's refit among the inputs.
    pub refit: Option<usize>,
}

impl Trials {
    pub fn read(task: &Context, select: &Select) -> Result<Self> {
        let (space, requests) = (Space::of(task, &select.over), task.requests());
        let read =
            |input: &labsweep_engine::Input| input.output.as_ref().map(|it| Scored::read(task, it));
        let scored = task.inputs().iter().map(|input| read(input).transpose());
        let scored = scored.collect::<Result<Vec<_>>>()?;
        let first = || Some(scored.iter().flatten().next()?.metrics[0]);
        let metric = select.metric.or_else(first).unwrap_or(Metric::Accuracy);

        let (mut members, mut refit) = (IndexMap::<_, Vec<_>>::new(), None);
        for (at, input) in task.inputs().iter().enumerate() {
            match input.request.map(|request| requests[request].fitting) {
                Some(fitting) if fitting.with_validation => refit = Some(at),
                fitting => {
                    let rounds = fitting.map_or(select.search.rungs()[0], |it| it.rounds);
                    let trial = members.entry((space.values(&input.point), rounds)).or_default();
                    // Requests that differ only in an axis that they do not use have one answer.
                    if trial
                        .first()
                        .is_none_or(|&it: &usize| task.inputs()[it].request == input.request)
                    {
                        trial.push(at);
                    }
                }
            }
        }
        let score = |&at: &usize| {
            let Scored { metrics, parts } = scored[at].as_ref()?;
            let part = parts.iter().find(|it| it.part == VALIDATION)?;
            part.values[metrics.iter().position(|it| *it == metric)?]
        };
        let trial = |((values, rounds), inputs): (_, Vec<usize>)| {
            let total = inputs.iter().map(score).sum::<Option<f64>>();
            Trial { values, rounds, score: total.map(|it| it / inputs.len() as f64), inputs }
        };
        let answered: HashSet<_> = task.inputs().iter().filter_map(|input| input.request).collect();
        let excluded = (0..requests.len()).filter(|request| !answered.contains(request));
        let excluded = excluded.map(|request| space.values(&requests[request].point)).collect();
        Ok(Self { all: members.into_iter().map(trial).collect(), space, metric, excluded, refit })
    }

    /// The trials of one length that have a score: the best first, and of equals the earliest.
    pub fn ranked(&self, rounds: Rounds) -> Vec<&Trial> {
        let mut ranked: Vec<_> =
            self.all.iter().filter(|it| it.rounds == rounds && it.score.is_some()).collect();
        let merit = |trial: &Trial| self.merit(trial).unwrap_or(0.0);
        ranked.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        ranked
    }

    pub fn merit(&self, trial: &Trial) -> Option<f64> {
        // Equal means differ in their last digits when their folds are summed in another order.
        trial.score.map(|score| f64::from(self.metric.merit(score) as f32) + 0.0)
    }

    pub fn winner(&self) -> Result<&Trial> {
        self.ranked(Rounds::AsWritten).first().copied().with_context(|| {
            let metric = self.metric.name();
            format!("no point has a `{metric}` on every validation fold: each failed, or it is undefined")
        })
    }
}
