//! The `table` node.

use anyhow::{Result, ensure};
use labsweep_data::About;
use labsweep_engine::{Check, Context, Facts, Kind, Node, Output};
use labsweep_report::metrics::Metric;
use labsweep_report::table::{PER_CLASS_METRICS, Pivot, Ranking};
use labsweep_report::{CLASS, SpreadKind};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::focus::{Focus, Shown, check_kind, check_unused};
use super::typeset::Typeset;
use super::winners::Winners;
use super::{presents_a_sweep, samples};
use crate::facts::{CHOSEN, METRIC, RANKED};
use crate::value::Stored;
use crate::value::gathered::INPUT_AXIS;
use crate::value::scores::{Scored, Winner, side_by_side};

/// Lays the scores of a sweep out as a table, with mean ± SD over repeats and folds.
///
/// It never averages over any other axis: one that is neither placed nor fixed gives a table for
/// each of its values. It also makes tables of classes, confusion matrices, sample
/// counts and ranked features.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Table {
    /// What the cells hold. By default `scores`; `samples` if the input is data; and `winners` if
    /// it is a `select` and no axis is placed.
    kind: Option<Content>,
    /// The axes down the side, outermost first. `metric`, `part` and `class` count as axes.
    rows: Vec<String>,
    /// The axes along the top, outermost first.
    columns: Vec<String>,
    #[serde(flatten)]
    shown: Shown,
    #[serde(flatten)]
    focus: Focus,
    /// How to show the variation of each score.
    spread: SpreadKind,
    /// Shows shares, such as accuracy, as percentages.
    percent: bool,
    /// Marks a best value for each combination of these axes, not one for the whole table.
    best_per: Vec<String>,
    /// Orders the rows by their best value of this metric.
    sort_by: Option<Metric>,
    /// Keeps only this many rows: the best by `sort_by`, or else by the first metric.
    #[schemars(range(min = 1))]
    top: Option<usize>,
    #[serde(flatten)]
    typeset: Typeset,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Content {
    /// The metrics that `evaluate` scored.
    Scores,
    /// What a `select` chose in each repeat and fold, with its scores, and then their means.
    Winners,
    /// Each class against the rest: by default its sensitivity, specificity, precision and F1.
    PerClass,
    /// How often each class was taken for each other, summed over repeats and folds.
    Confusion,
    /// How many samples each class has in each part, and which were excluded.
    Samples,
    /// The features of a `rank` node by their importance, and how often each was kept.
    Ranking,
}

impl Table {
    fn content(&self, input_is_scores: bool, is_chosen: bool) -> Content {
        self.kind.unwrap_or(match input_is_scores {
            true if is_chosen && self.rows.is_empty() && self.columns.is_empty() => {
                Content::Winners
            }
            true => Content::Scores,
            false => Content::Samples,
        })
    }

    fn names(&self, axis: &str) -> bool {
        let placed = self.rows.iter().chain(&self.columns).chain(&self.best_per);
        placed.chain(self.focus.r#where.keys()).any(|name| name == axis)
    }

    fn class_metrics(&self) -> Vec<Metric> {
        let usual = vec![Metric::Sensitivity, Metric::Specificity, Metric::Precision, Metric::F1];
        if self.shown.metrics.is_empty() { usual } else { self.shown.metrics.clone() }
    }

    fn check_metrics(&self, check: &mut Check, content: Content, inputs: &[Facts]) {
        let in_table: Vec<_> = match content {
            Content::PerClass => self.class_metrics().iter().map(|it| it.name()).collect(),
            _ if self.shown.metrics.is_empty() => {
                inputs.iter().flat_map(|it| it.all(METRIC)).collect()
            }
            _ => self.shown.metrics.iter().map(|it| it.name()).collect(),
        };
        if let Some(name) =
            self.sort_by.map(Metric::name).filter(|it| check.is_wired() && !in_table.contains(it))
        {
            check.refuse(
                "sort_by",
                format!("`{name}` is not in the table"),
                suggest(name, in_table),
            );
        }
        for (at, metric) in self.shown.metrics.iter().enumerate() {
            if content == Content::PerClass && !PER_CLASS_METRICS.contains(metric) {
                let hint = suggest("", PER_CLASS_METRICS.map(Metric::name));
                check.refuse(
                    &format!("metrics.{at}"),
                    format!("one class has no `{}`", metric.name()),
                    hint,
                );
            }
        }
    }
}

impl Node for Table {
    fn identity() -> (&'static str, u32) {
        ("table", 1)
    }

    presents_a_sweep!();

    fn check(&self, check: &mut Check) -> Facts {
        let inputs = check.inputs(&[&[Kind::Scores], Kind::DATASETS].concat());
        let is_chosen = inputs[0].get(CHOSEN).is_some();
        let content = self.content(inputs[0].kind == Kind::Scores, is_chosen);
        if content == Content::Winners && !is_chosen && check.is_wired() {
            check.refuse("kind", "nothing has picked a winner", "name a `select` as the input");
        }
        let (kinds, task, own): (&[Kind], _, &[&str]) = match content {
            Content::Scores | Content::Winners => (&[Kind::Scores], None, &["metric", "part"]),
            Content::PerClass => {
                (&[Kind::Scores], Some("classification"), &["metric", "part", CLASS])
            }
            Content::Confusion => (&[Kind::Scores], Some("classification"), &["part"]),
            Content::Samples => (Kind::DATASETS, None, &["part", CLASS]),
            Content::Ranking => (&[Kind::Table], None, &[]),
        };
        check_kind(check, &inputs, kinds, task);
        if content == Content::Ranking && inputs.iter().any(|input| input.get(RANKED).is_none()) {
            check.refuse("input", "a ranking comes from a `rank` node", "name one as the input");
        }
        let placed =
            [("rows", &self.rows[..]), ("columns", &self.columns), ("best_per", &self.best_per)];
        self.focus.check(check, &inputs, &placed, Some(own));
        self.shown.check(check, &inputs, matches!(content, Content::Scores | Content::Winners));
        if matches!(content, Content::Scores | Content::Winners | Content::PerClass) {
            self.check_metrics(check, content, &inputs);
        } else {
            let is_matrix = content == Content::Confusion;
            let (is_count, is_ranking) = (content == Content::Samples, content == Content::Ranking);
            check_unused(
                check,
                &[
                    ("rows", !is_count && !self.rows.is_empty()),
                    ("columns", !is_count && !self.columns.is_empty()),
                    ("percent", !is_matrix && self.percent),
                    ("metrics", !self.shown.metrics.is_empty()),
                    ("best_per", !self.best_per.is_empty()),
                    ("sort_by", self.sort_by.is_some()),
                    ("top", !is_ranking && self.top.is_some()),
                    ("part", is_ranking && !self.shown.part.is_empty()),
                    ("spread", is_ranking && self.spread == SpreadKind::Ci),
                ],
            );
        }
        Facts::new(Kind::Files)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        self.focus.run(task, &self.shown.part, |gathered, selection| {
            let has = |name| task.input().get(name).is_some();
            let content = self.content(has(Scored::NAME), has(Winner::NAME));
            let caption = match content {
                Content::Scores | Content::Winners => None,
                Content::PerClass => Some("Each class against the rest"),
                Content::Confusion => Some("Confusion matrix"),
                Content::Samples => Some("Number of samples"),
                Content::Ranking => Some("Features by importance"),
            };
            let pivot = Pivot {
                rows: self.rows.clone(),
                columns: self.columns.clone(),
                spread: self.spread,
                percent: self.percent,
                best_per: self.best_per.clone(),
                sort_by: self.sort_by,
                top: self.top,
                ..self.typeset.pivot(&self.focus, selection, caption)
            };
            let winners = Winners::read(task, &gathered)?;
            let scores = || gathered.scores(task, &self.shown.metrics);
            let tables = match content {
                Content::Scores if self.names(INPUT_AXIS) => pivot.tables(&scores()?)?,
                Content::Scores => pivot.tables(&side_by_side(scores()?))?,
                Content::Winners => winners.tables(&pivot, &scores()?)?,
                Content::PerClass => {
                    pivot.per_class(&gathered.predictions(task)?, &self.class_metrics())?
                }
                Content::Confusion => pivot.confusion(&gathered.predictions(task)?)?,
                Content::Samples => pivot.samples(&samples::tallies(task, &gathered)?)?,
                Content::Ranking => pivot.ranking(&gathered.read(|_, artifact| {
                    ensure!(artifact.get(Ranking::NAME).is_some(), "its input is no `rank` node");
                    let (ranking, about) =
                        (Ranking::read(task, artifact)?, About::read(task, artifact)?);
                    let leakage = ranking.leakage;
                    Ok(vec![(ranking, leakage, about.simulated)])
                })?)?,
            };
            let tables = winners.explain(&pivot, tables);
            let report = self.typeset.report(tables, content == Content::Samples)?;
            Ok(Output { report, ..Output::default() })
        })
    }
}
