//! The `select` node.

mod space;
mod strategy;
mod trials;
mod winner;

use anyhow::Result;
use labsweep_data::{TRAIN, VALIDATION};
use labsweep_engine::{
    AtPrediction, Check, Context, Facts, Fitting, Gather, Kind, Node, Output, Request, Rounds,
};
use labsweep_report::AxisKind;
use labsweep_report::metrics::Metric;
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::strategy::Search;
use self::trials::Trials;
use crate::facts::{CHOSEN, HELD_OUT, METRIC, SCORED};
use crate::value::gathered::kind_of;

/// Picks the point of a sweep that scores best on `validation`, and gives its scores on the other
/// parts. `<node>.csv` lists every trial.
///
/// It picks anew for each repeat and outer fold, so after two splits it makes nested
/// cross-validation. Its input is an `evaluate`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// The axes to choose values of. Each other axis keeps a winner for each of its values.
    over: Vec<String>,
    /// What to choose by: its mean over the validation folds. By default, the first that is scored.
    metric: Option<Metric>,
    /// Which points to try.
    #[serde(default)]
    search: Search,
    /// Fits the winner and all its preprocessing again, with `validation` back in `train`.
    #[serde(default = "yes")]
    refit: bool,
    /// Gives a score though some of its samples had a say in the choice, and marks it.
    #[serde(default)]
    allow_leakage: bool,
    /// Set when an `export` wants the choice made on the samples of all outer folds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    with_folds: bool,
}

fn yes() -> bool {
    true
}

impl Select {
    fn fitting(&self, rounds: Rounds) -> Fitting {
        Fitting { with_validation: false, with_folds: self.with_folds, rounds }
    }

    fn check_axes(&self, check: &mut Check) {
        let axes = check.axes().to_vec();
        for (at, name) in self.over.iter().enumerate() {
            let key = format!("over.{at}");
            if kind_of(name) != AxisKind::Swept {
                let message = format!("`{name}` is no setting, and the best of them is only luck");
                check.refuse(&key, message, "remove it");
            } else if axes.iter().all(|axis| *axis.name != **name) {
                let message = format!("the input of `{}` has no axis `{name}`", check.name());
                check.refuse(&key, message, "name axes of `sweep` that lead to this node");
            }
        }
        if !self.refit && axes.iter().any(|axis| kind_of(&axis.name) == AxisKind::Fold) {
            let message =
                "each validation fold has a model of its own, so the winner must be refitted";
            check.refuse("refit", message, "remove `refit: false`");
        }
    }
}

impl Node for Select {
    fn identity() -> (&'static str, u32) {
        ("select", 1)
    }

    fn is_random(&self) -> bool {
        self.search.budget().is_some()
    }

    fn chooses(&self) -> bool {
        true
    }

    fn gathers(&self, axis: &str) -> Gather {
        match self.search.budget() {
            _ if self.over.iter().all(|name| name != axis) => Gather::No,
            Some(_) => Gather::OnRequest,
            None => Gather::Every,
        }
    }

    fn adapt(&self, fitting: Fitting) -> Option<Value> {
        Some(
            json!({"refit": self.refit || fitting.with_validation, "with_folds": fitting.with_folds}),
        )
    }

    fn input_fitting(&self, _own: Fitting) -> Fitting {
        self.fitting(self.search.rungs()[0])
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        let mut facts = check.input(&[Kind::Scores]);
        if !check.is_wired() || facts.get(SCORED).is_none() {
            return facts;
        }
        if let Some(earlier) = facts.get(CHOSEN) {
            let message = format!("`{earlier}` has used `validation` for its own choice");
            check.refuse("input", message, "list all the axes under `over` in one `select`");
        } else if facts.all(SCORED).all(|part| part != VALIDATION) {
            let hint = match facts.all(HELD_OUT).any(|part| part == VALIDATION) {
                true => "add `validation` to the `parts` of `evaluate`",
                false => "hold one out, as with a second `split` of `{folds: 3, into: validation}`",
            };
            check.refuse("input", "a winner is picked on `validation`, which has no scores", hint);
        }
        if let Some(name) =
            self.metric.map(Metric::name).filter(|it| facts.all(METRIC).all(|known| known != *it))
        {
            let hint = format!("add it to `evaluate`, or {}", suggest(name, facts.all(METRIC)));
            check.refuse("metric", format!("`{name}` has not been scored"), hint);
        }
        self.check_axes(check);

        // A refit is scored on all that is held out, unless `evaluate` lists more than `validation`.
        if self.refit && facts.all(SCORED).all(|part| part == VALIDATION) {
            let held = facts.all(HELD_OUT).filter(|part| *part != VALIDATION);
            facts = held.fold(facts.clone(), |facts, part| facts.with(SCORED, part));
        }
        if facts.all(SCORED).any(|part| ![TRAIN, VALIDATION].contains(&part)) {
            facts = facts.without(SCORED, |part| part == VALIDATION);
        }
        facts.with(CHOSEN, check.name())
    }

    fn ask(&self, task: &Context) -> Result<Vec<Request>> {
        let trials = Trials::read(task, self)?;
        let further = self.search.further(&trials, task.seed());
        if !further.is_empty() || !self.refit || trials.refit.is_some() {
            let request = |(point, rounds)| Request { point, fitting: self.fitting(rounds) };
            return Ok(further.into_iter().map(request).collect());
        }
        let winner = trials.winner()?;
        let fitting =
            Fitting { with_validation: true, ..self.fitting(winner::epochs(task, winner)?) };
        Ok(vec![Request { point: trials.space.bindings(&winner.values), fitting }])
    }

    fn run(&self, task: &Context) -> Result<Output> {
        winner::announce(task, &Trials::read(task, self)?, self.allow_leakage)
    }
}
