//! The `compare` node.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use labsweep_engine::{Check, Context, Facts, Kind, Node, Output};
use labsweep_report::Score;
use labsweep_report::compare::{Comparison, Test};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::focus::{Focus, Shown, check_unused, check_values};
use super::presents_a_sweep;
use super::typeset::Typeset;
use crate::facts::SHUFFLED;
use crate::value::scores::with_predictions;

/// Tests whether the points of a sweep really differ, with Holm's correction for making several.
///
/// It can instead say how much each axis matters, or whether a model beats shuffled labels.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compare {
    /// The question to answer.
    kind: Question,
    /// The axes whose combinations compete: by default all that vary. Each other axis gives a
    /// table for each of its values. For `permutation`, the axis that `shuffle-labels` uses.
    between: Vec<String>,
    /// Axes such as `dataset`, whose values are the blocks within which scores are paired.
    across: Vec<String>,
    /// The one point to set the others against, as in `{model: Baseline}`. By default, all pairs
    /// of up to five points, or else the best against each other.
    against: BTreeMap<String, String>,
    /// The test of each pair.
    test: Test,
    #[serde(flatten)]
    shown: Shown,
    #[serde(flatten)]
    focus: Focus,
    #[serde(flatten)]
    typeset: Typeset,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Question {
    /// Which points differ by more than chance.
    #[default]
    Pairs,
    /// What share of the variation in the score each axis explains.
    Importance,
    /// Whether each point beats itself on labels shuffled by `shuffle-labels`.
    Permutation,
}

impl Compare {
    fn check_permutation(&self, check: &mut Check, inputs: &[Facts]) {
        let rounds = match &self.between[..] {
            [name] => check.axes().iter().find(|axis| *axis.name == **name),
            _ => None,
        };
        let is_counted = rounds.is_some_and(|axis| &*axis.choices[0].label == "0");
        if check.is_wired() && !(is_counted && inputs.iter().all(|it| it.get(SHUFFLED).is_some())) {
            let hint = "sweep `shuffle: {from: 0, to: 99}`, put `{type: shuffle-labels, round: $shuffle}` \
                        ahead of the split, and write `between: shuffle`";
            check.refuse("between", "this test needs an axis of shuffles that starts at 0", hint);
        }
    }
}

impl Node for Compare {
    fn identity() -> (&'static str, u32) {
        ("compare", 1)
    }

    presents_a_sweep!();

    fn check(&self, check: &mut Check) -> Facts {
        let inputs = check.inputs(&[Kind::Scores]);
        let against: Vec<_> = self.against.keys().cloned().collect();
        let placed =
            [("between", &self.between[..]), ("across", &self.across), ("against", &against)];
        self.focus.check(check, &inputs, &placed, Some(&["metric", "part"]));
        self.shown.check(check, &inputs, true);
        for (name, value) in &self.against {
            check_values(check, "against", name, std::slice::from_ref(value));
        }
        if self.kind != Question::Pairs {
            let test = ("test", self.test != Test::Auto);
            check_unused(
                check,
                &[("across", !self.across.is_empty()), ("against", !against.is_empty()), test],
            );
        }
        if self.kind == Question::Permutation {
            self.check_permutation(check, &inputs);
        }
        Facts::new(Kind::Files)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        self.focus.run(task, &self.shown.part, |gathered, selection| {
            let scores = gathered.scores(task, &self.shown.metrics)?;
            let pivot = |caption| self.typeset.pivot(&self.focus, selection, Some(caption));
            let tables = match self.kind {
                Question::Importance => {
                    pivot("How much each axis matters").importance(&scores, &self.between)?
                }
                Question::Permutation => {
                    pivot("True against shuffled labels").chance(&scores, &self.between[0])?
                }
                Question::Pairs => {
                    let artifacts: HashMap<_, _> =
                        gathered.points.iter().map(|(at, it)| (at, *it)).collect();
                    // The engine must see a read error as it is, to restore what is lost.
                    let fault = RefCell::new(None);
                    let fetch = |score: &Score| {
                        let parts = with_predictions(task, artifacts[&score.at]?);
                        let parts = parts.map_err(|error| fault.replace(Some(error))).ok()?;
                        let part = &score.measured.as_ref()?.part;
                        parts.into_iter().find(|it| it.0.part == *part).map(|it| it.1)
                    };
                    let how = Comparison {
                        between: self.between.clone(),
                        across: self.across.clone(),
                        against: self
                            .against
                            .iter()
                            .map(|(k, v)| (k.clone(), vec![v.clone()]))
                            .collect(),
                        test: self.test,
                    };
                    let tables = pivot("Paired comparisons").comparison(&scores, &how, &fetch);
                    tables.map_err(|error| fault.take().unwrap_or(error.into()))?
                }
            };
            Ok(Output { report: self.typeset.report(tables, false)?, ..Output::default() })
        })
    }
}
