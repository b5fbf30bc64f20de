//! The `outlier-filter` node.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use labsweep_data::outlier::{LEAST_SAMPLES, Norms, Property};
use labsweep_data::{Coded, Dataset, Targets};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{FITTED, HELD_OUT};
use crate::value::{Stored, dataset};

/// Removals past this many are in the node's CSV file, but not in the log.
const MOST_NOTED: usize = 6;

/// Drops samples that are listed, or that are unlike the rest, and reports each with its reason.
///
/// Ahead of a split it is quality control, and sees no targets. After a split it is fitted on
/// `train` and drops from `train` only: a held-out outlier is still scored, and gets its reason in
/// the metadata column `flag`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OutlierFilter {
    /// Ids, file names or recordings to drop, or a mapping from each to its reason.
    exclude: Option<Listed>,
    /// Whether to look for outliers. By default, only if none are listed.
    automatic: Option<bool>,
    /// How many robust SDs from the median make an outlier.
    #[schemars(extend("exclusiveMinimum" = 0))]
    threshold: f64,
    /// What is compared between series. In a table, each column is.
    #[schemars(length(min = 1))]
    on: Vec<Property>,
    /// Compares each sample with its own class. That uses targets, so a split must come first.
    per_class: bool,
    /// If more than this share of the samples stand out, they are no outliers, and the node fails.
    #[schemars(range(min = 0, max = 1))]
    max_share: f64,
    /// Treats held-out samples as it does training ones, and may use targets ahead of a split.
    /// Every score after it is marked.
    allow_leakage: bool,
}

impl Default for OutlierFilter {
    fn default() -> Self {
        Self {
            exclude: None,
            automatic: None,
            threshold: 5.0,
            on: Property::ALL.to_vec(),
            per_class: false,
            max_share: 0.3,
            allow_leakage: false,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Listed {
    Names(Vec<String>),
    Reasons(BTreeMap<String, String>),
}

/// The class of each sample of the training view; all one unless they are compared by class.
#[derive(Serialize, Deserialize)]
struct Classes(Coded<String>);

impl Stored for Classes {
    const NAME: &'static str = "classes";
}

/// What is usual in each class that has enough samples to tell.
#[derive(Serialize, Deserialize)]
struct Usual(BTreeMap<String, Option<Norms>>);

impl Stored for Usual {
    const NAME: &'static str = "norms";
}

impl OutlierFilter {
    fn is_automatic(&self) -> bool {
        self.automatic.unwrap_or(self.exclude.is_none())
    }

    /// Whether an outlier here is dropped, and not just flagged.
    fn may_drop(&self, task: &Context, data: &Dataset, sample: usize) -> bool {
        data.parts[sample].is_train() || self.allow_leakage && !task.is_predicting()
    }

    fn classes(&self, targets: &Targets) -> Coded<String> {
        targets.texts().map(|text| if self.per_class { text.clone() } else { String::new() })
    }

    /// The user's reason for dropping each sample, if there is one.
    fn listed(&self, data: &Dataset) -> Result<Vec<Option<String>>> {
        let wanted: BTreeMap<&str, &str> = match &self.exclude {
            None => BTreeMap::new(),
            Some(Listed::Names(names)) => {
                names.iter().map(|name| (name.as_str(), "listed")).collect()
            }
            Some(Listed::Reasons(reasons)) => reasons.iter().map(|(a, b)| (&**a, &**b)).collect(),
        };
        let mut unmatched = wanted.clone();
        let reason = |sample: usize| {
            let columns = ["file", "recording"].iter().filter_map(|&name| data.metadata.get(name));
            let names = [&data.ids[sample]].into_iter().chain(columns.map(|it| &it[sample]));
            let found: Vec<_> =
                names.filter_map(|name| wanted.get_key_value(name.as_str())).collect();
            found.iter().for_each(|(name, _)| _ = unmatched.remove(*name));
            found.first().map(|(_, reason)| reason.to_string())
        };
        let reasons = (0..data.len()).map(reason).collect();
        if let Some(name) = unmatched.keys().next() {
            let hint = labsweep_schema::suggest(name, &data.ids);
            anyhow::bail!("`exclude` lists `{name}`, but no sample has that id or file: {hint}");
        }
        Ok(reasons)
    }

    /// Adds the reasons of the samples that stand out, and gives notes.
    fn find(
        &self,
        task: &Context,
        data: &Dataset,
        reasons: &mut [Option<String>],
    ) -> Result<Vec<String>> {
        let (usual, classes) = (Usual::read(task, task.fitted())?.0, self.classes(&data.targets));
        let (mut compared, mut found) = (0, 0);
        for (sample, reason) in reasons.iter_mut().enumerate().filter(|(_, it)| it.is_none()) {
            let judge =
                |norms: &Option<Norms>| norms.as_ref()?.judge(&data.values, sample, self.threshold);
            if self.may_drop(task, data, sample) {
                *reason = usual.get(&classes[sample]).and_then(judge);
                (compared, found) = (compared + 1, found + usize::from(reason.is_some()));
            } else {
                // Its class must not be looked at, so it is flagged if it fits none.
                *reason = usual
                    .values()
                    .map(judge)
                    .collect::<Option<Vec<_>>>()
                    .and_then(|mut all| all.pop());
            }
        }
        ensure!(
            found as f64 <= self.max_share * compared as f64,
            "{found} of {compared} samples stand out, which is too many to be outliers: raise \
             `threshold`, narrow `on`, or raise `max_share` if they really are"
        );
        let few = usual.iter().filter(|(_, norms)| norms.is_none()).map(|(class, _)| {
            let class = if class.is_empty() { String::new() } else { format!(" of `{class}`") };
            format!("fewer than {LEAST_SAMPLES} samples{class}, so none was found an outlier")
        });
        Ok(few.collect())
    }
}

impl Node for OutlierFilter {
    fn identity() -> (&'static str, u32) {
        ("outlier-filter", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        let facts = check.input(&[Kind::Series, Kind::Table]);
        let is_split = facts.get(HELD_OUT).is_some();
        if self.per_class && !is_split && !self.allow_leakage && check.is_wired() {
            let hint = "move it after `split`, or remove `per_class`";
            check.refuse(
                "per_class",
                "ahead of a split, `outlier-filter` may not use targets",
                hint,
            );
        }
        if self.exclude.is_none() && !self.is_automatic() {
            check.refuse("automatic", "this would drop nothing", "list samples under `exclude`");
        }
        match is_split && self.is_automatic() && !self.allow_leakage {
            true => facts.with(FITTED, check.name()),
            false => facts,
        }
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        if !self.is_automatic() {
            return Ok(None);
        }
        let data = dataset::read(task, task.input())?;
        let listed = self.listed(&data)?;
        let mut samples = dataset::training_samples(task, self.allow_leakage)?;
        samples.retain(|&sample| listed[sample].is_none());
        let classes = Classes(self.classes(&data.targets).select(&samples));
        Ok(Some(classes.onto(dataset::view_of(task, &samples)?)))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let values = dataset::read_values(task, task.input())?;
        let mut members: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (sample, class) in Classes::read(task, task.input())?.0.iter().enumerate() {
            members.entry(class.clone()).or_default().push(sample);
        }
        let fit = |(class, samples): (_, Vec<_>)| (class, Norms::fit(&values, &samples, &self.on));
        Ok(Usual(members.into_iter().map(fit).collect()).alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let mut data = dataset::read(task, task.input())?;
        let mut reasons =
            if task.is_predicting() { vec![None; data.len()] } else { self.listed(&data)? };
        let mut notes =
            if self.is_automatic() { self.find(task, &data, &mut reasons)? } else { Vec::new() };
        let (mut kept, mut flags) = (Vec::new(), Vec::new());
        let mut rows = Rows::new(["id", "part", "target", "action", "reason"]);
        let targets = data.targets.texts();
        for (sample, reason) in reasons.iter().enumerate() {
            let (id, part) = (&data.ids[sample], &data.parts[sample]);
            let drops = reason.is_some() && self.may_drop(task, &data, sample);
            if let Some(reason) = reason {
                let action = if drops { "dropped" } else { "flagged" };
                if rows.cells.len() < MOST_NOTED {
                    notes.push(format!("{action} {id}: {reason}"));
                }
                rows.push([id.as_str(), &part.name, &targets[sample], action, reason]);
            }
            if let Some(reason) = reason.clone().filter(|_| drops) {
                data.note_removal(sample, reason);
            } else {
                kept.push(sample);
                flags.push(reason.clone());
            }
        }
        ensure!(!kept.is_empty(), "every sample is excluded");
        if rows.cells.len() > MOST_NOTED {
            notes.push(format!("and {} more", rows.cells.len() - MOST_NOTED));
        }
        data = data.select(&kept);
        let as_outlier = |reason: String| {
            if task.is_predicting() { format!("outlier: {reason}") } else { reason }
        };
        dataset::flag(&mut data, flags.into_iter().map(|it| it.map(as_outlier)).collect());
        if self.allow_leakage {
            data.about.leak = Some("outliers were chosen with held-out samples in view".to_owned());
        }
        Ok(Output { value: dataset::write(data), report: Report { notes, ..rows.into() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
