//! The `split` node.

use std::collections::BTreeMap;

use anyhow::Result;
use labsweep_data::split::{self, Rule, Shares};
use labsweep_data::{Dataset, Part, Parts, TRAIN, VALIDATION};
use labsweep_engine::{
    Artifact, AtPrediction, Check, Context, Facts, Fitting, Kind, Node, Output, Report,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::facts::{FITTED, HELD_OUT, REJOINED};
use crate::value::{Stored, dataset};

/// Divides what is now `train`: at random, into folds, by a condition or in time.
///
/// Groups stay whole, identical series stay together, and classes are balanced as far as that
/// allows. Splits can follow one another.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Split {
    /// The share of each part, as in `{train: 0.7, test: 0.3}`. `train` may be left out.
    parts: BTreeMap<String, f64>,
    /// Cross-validates: each of this many folds is held out in turn, along the axis `fold`.
    #[schemars(range(min = 2, max = 100_000))]
    folds: Option<usize>,
    /// Holds out the samples with these values in their metadata, as in `{sensor: [S3, S4]}`.
    r#where: BTreeMap<String, Vec<String>>,
    /// The part that `folds` or `where` holds out.
    into: String,
    /// With `parts`, holds out the latest samples. `true` divides the segments of each recording;
    /// the name of a metadata column orders all samples by it.
    time: Time,
    /// Whether each part gets its share of each class, or of each range of a continuous target.
    stratify: bool,
    /// Shuffles all samples as they are, whatever their groups and parents, as some published
    /// protocols do. Scores on the new parts are marked.
    allow_leakage: bool,
    /// Set for a refit: the part that stays in `train` after all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    rejoined: Option<String>,
}

impl Default for Split {
    fn default() -> Self {
        Self {
            parts: BTreeMap::new(),
            folds: None,
            r#where: BTreeMap::new(),
            into: "test".to_owned(),
            time: Time::Within(false),
            stratify: true,
            allow_leakage: false,
            rejoined: None,
        }
    }
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Time {
    Within(bool),
    By(String),
}

impl Split {
    /// `train` first, then the held-out parts in their usual order.
    fn shares(&self) -> Shares {
        let names = self.parts.keys().map(String::as_str).chain([TRAIN]);
        let order: Parts = names.map(Part::named).collect();
        let stated: f64 = self.parts.values().sum();
        let total = if self.parts.contains_key(TRAIN) { stated } else { 1.0 };
        let share = |name: &str| self.parts.get(name).map_or(1.0 - stated, |share| share / total);
        order.names().into_iter().map(|name| (name.to_owned(), share(name))).collect()
    }

    fn held_out(&self) -> Vec<&str> {
        match self.parts.is_empty() {
            true => vec![&self.into],
            false => self.parts.keys().map(String::as_str).filter(|name| *name != TRAIN).collect(),
        }
    }

    /// Whether a refit has left it nothing to hold out.
    fn is_undone(&self) -> bool {
        self.rejoined.as_ref().is_some_and(|part| self.held_out() == [part])
    }

    fn check_rule(&self, check: &mut Check) {
        let rules = [!self.parts.is_empty(), self.folds.is_some(), !self.r#where.is_empty()];
        if rules.iter().filter(|given| **given).count() != 1 {
            let message = format!("`{}` must say in one way how to split", check.name());
            let hint = "give one of `parts: {train: 0.7, test: 0.3}`, `folds: 5` and `where`";
            return check.refuse("", message, hint);
        }
        if self.parts.is_empty() {
            if self.time != Time::Within(false) {
                check.refuse("time", "a split in time needs `parts`", "write `parts: {test: 0.2}`");
            }
            if self.into == TRAIN {
                check.refuse("into", "`train` cannot be held out", "write `test` or `validation`");
            }
            return;
        }
        let total: f64 = self.parts.values().sum();
        let adds_up =
            if self.parts.contains_key(TRAIN) { (total - 1.0).abs() < 0.011 } else { total < 1.0 };
        if !adds_up || self.parts.values().any(|share| *share <= 0.0) || self.held_out().is_empty()
        {
            let message = "the parts must each be above 0, hold something out, and add up to 1";
            check.refuse("parts", message, "write shares, as in `{train: 0.7, test: 0.3}`");
        }
        if self.into != Self::default().into {
            check.refuse("into", "`parts` names its own parts", "remove `into`");
        }
    }

    fn rule(&self, fold: usize) -> Rule<'_> {
        let into = &self.into;
        match (self.folds, &self.time) {
            (Some(folds), _) => Rule::Fold { folds, fold, into },
            _ if !self.r#where.is_empty() => Rule::Where { condition: &self.r#where, into },
            (_, Time::Within(false)) => Rule::Random(self.shares()),
            (_, Time::Within(true)) => Rule::Time { shares: self.shares(), column: None },
            (_, Time::By(column)) => Rule::Time { shares: self.shares(), column: Some(column) },
        }
    }
}

impl Node for Split {
    fn identity() -> (&'static str, u32) {
        ("split", 1)
    }

    fn is_random(&self) -> bool {
        self.r#where.is_empty() && self.time == Time::Within(false)
    }

    fn folds(&self) -> Option<usize> {
        self.folds.filter(|_| !self.is_undone())
    }

    fn validates(&self) -> bool {
        self.into == VALIDATION
    }

    fn adapt(&self, fitting: Fitting) -> Option<Value> {
        let rejoins = |part: &&str| match *part == VALIDATION {
            true => fitting.with_validation,
            false => fitting.with_folds && self.folds.is_some(),
        };
        Some(json!({"rejoined": self.held_out().into_iter().find(rejoins)?}))
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        let (mut facts, name) = (check.input(Kind::DATASETS), check.name());
        self.check_rule(check);
        if let Some(fitted) = facts.get(FITTED).filter(|_| !self.allow_leakage) {
            let message = format!("`{fitted}` is fitted on samples that `{name}` then holds out");
            check.refuse("input", message, format!("move `{fitted}` after `{name}`"));
        }
        for part in self.held_out().into_iter().filter(|it| Some(*it) != self.rejoined.as_deref()) {
            if facts.all(HELD_OUT).any(|earlier| earlier == part) {
                let key = if self.parts.is_empty() { "into" } else { "parts" };
                let hint = "give this part another name, such as `validation`";
                check.refuse(key, format!("`{part}` is held out already before `{name}`"), hint);
            }
            facts = facts.with(HELD_OUT, part);
        }
        self.rejoined.iter().fold(facts, |facts, part| facts.with(REJOINED, part))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        if self.is_undone() {
            return Ok(task.input().clone().into());
        }
        let data = dataset::read(task, task.input())?;
        let Self { stratify, allow_leakage, .. } = *self;
        let split = split::Split {
            rule: self.rule(task.fold()),
            seed: task.seed(),
            stratify,
            allow_leakage,
            rejoined: self.rejoined.as_deref(),
        };
        let division = split.divide(&data)?;
        let (kept, parts) = division.kept();
        let is_whole = kept.len() == data.len();
        let data = Dataset { parts, ..if is_whole { data } else { data.select(&kept) } };

        let mut report = dataset::census(&data.parts, &data.targets, &data.lineage);
        let synthetic = data.lineage.synthetic.iter().filter(|synthetic| **synthetic).count();
        if division.orphaned > 0 {
            let dropped = division.orphaned;
            report.notes.push(format!(
                "kept {synthetic} synthetic samples, and dropped {dropped} with a held-out parent"
            ));
        }
        if division.straddling > 0 {
            report.notes.push(format!(
                "dropped {} windows that reach into a later part",
                division.straddling
            ));
        }
        let value =
            if is_whole { data.parts.onto(task.input().clone()) } else { dataset::write(data) };
        Ok(Output { value, report })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
