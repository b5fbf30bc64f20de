//! The keys that say which results to show and what to call them, and checking them before a run.

use std::collections::BTreeMap;

use anyhow::Result;
use labsweep_engine::{Check, Context, Facts, Kind, Output, Report};
use labsweep_report::metrics::Metric;
use labsweep_report::{Labels, Selection};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{METRIC, SCORED, TASK};
use crate::value::gathered::{Gathered, INPUT_AXIS};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Focus {
    /// Keeps only these values of some axes, as in `{optimizer: Adam, hidden: [50, 100]}`.
    pub r#where: BTreeMap<String, Vec<String>>,
    /// Text to show in place of an axis, a metric, a part or `axis=value`, as in
    /// `{hidden: Hidden units, accuracy: ACC, per_class=0: Original data}`.
    pub labels: BTreeMap<String, String>,
    /// What it shows, in a sentence. The values of the axes that are fixed are added to it.
    pub caption: Option<String>,
}

/// Which scores to show.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Shown {
    /// The parts to show. By default, all.
    pub part: Vec<String>,
    /// The metrics to show, in order. By default, all that were scored.
    pub metrics: Vec<Metric>,
}

/// The keys of a node that name axes, each with the names that it gives.
pub type Placed<'a> = &'a [(&'a str, &'a [String])];

impl Focus {
    pub fn labels(&self) -> Labels {
        Labels(self.labels.clone().into_iter().collect())
    }

    /// Calls `present` with the inputs that are selected, unless `--set` has left none.
    pub fn run(
        &self,
        task: &Context,
        parts: &[String],
        present: impl FnOnce(Gathered, Selection) -> Result<Output>,
    ) -> Result<Output> {
        let mut selection: Selection = self.r#where.clone().into_iter().collect();
        selection.extend((!parts.is_empty()).then(|| ("part".to_owned(), parts.to_vec())));
        let mut gathered = Gathered::of(task);
        if gathered.narrow(&mut selection) {
            return present(gathered, selection);
        }
        let notes = vec!["nothing is shown, as `where` selects no point of this run".to_owned()];
        Ok(Output { report: Report { notes, ..Report::default() }, ..Output::default() })
    }

    /// Refuses names that are neither axes of the inputs nor among `own`, which is `None` if only
    /// the data can tell. Also refuses an axis that is placed twice, and a value that it lacks.
    pub fn check(&self, check: &mut Check, inputs: &[Facts], placed: Placed, own: Option<&[&str]>) {
        if !is_sound(check, inputs) {
            return;
        }
        let axes = check.axes().to_vec();
        let names = axes
            .iter()
            .map(|axis| &*axis.name)
            .chain(check.has_several_inputs().then_some(INPUT_AXIS));
        let known: Vec<_> = names.chain(own.unwrap_or_default().iter().copied()).collect();
        let refuse_unknown = |check: &mut Check, key: &str, name: &str| {
            if own.is_some() && !known.contains(&name) {
                let message = format!("the input of `{}` has no axis `{name}`", check.name());
                check.refuse(key, message, suggest(name, &known));
            }
        };
        let mut seen = Vec::new();
        for (key, names) in placed {
            for (at, name) in names.iter().enumerate() {
                refuse_unknown(check, &format!("{key}.{at}"), name);
                if seen.contains(&name) && !["best_per", "against"].contains(key) {
                    check.refuse(
                        &format!("{key}.{at}"),
                        format!("`{name}` is placed twice"),
                        "name it once",
                    );
                }
                seen.push(name);
            }
        }
        for (name, values) in &self.r#where {
            refuse_unknown(check, &format!("where.{name}"), name);
            check_values(check, "where", name, values);
        }
    }
}

/// Scores of no part come from an `evaluate` that has been refused, and say nothing of the axes.
fn is_sound(check: &Check, inputs: &[Facts]) -> bool {
    check.is_wired() && inputs.iter().all(|it| it.kind != Kind::Scores || it.get(SCORED).is_some())
}

/// Refuses values that the axis `name` has neither now nor as the file wrote it.
pub fn check_values(check: &mut Check, key: &str, name: &str, values: &[String]) {
    let Some(axis) = check.axes().iter().copied().find(|axis| *axis.name == *name) else { return };
    for value in values.iter().filter(|it| axis.find(it).is_none() && !axis.once_had(it)) {
        let hint = suggest(value, axis.choices.iter().map(|choice| &choice.label));
        check.refuse(
            &format!("{key}.{name}"),
            format!("the axis `{name}` has no value `{value}`"),
            hint,
        );
    }
}

impl Shown {
    /// Refuses parts and metrics that no input has scored.
    pub fn check(&self, check: &mut Check, inputs: &[Facts], metrics_are_scored: bool) {
        let metrics =
            self.metrics.iter().filter(|_| metrics_are_scored).map(|it| it.name()).collect();
        let parts: Vec<_> = self.part.iter().map(String::as_str).collect();
        for (key, fact, names) in [("part", SCORED, parts), ("metrics", METRIC, metrics)] {
            let known = || inputs.iter().flat_map(|input| input.all(fact));
            for (at, name) in names.into_iter().enumerate() {
                if is_sound(check, inputs)
                    && inputs[0].kind == Kind::Scores
                    && known().all(|it| it != name)
                {
                    let hint = format!("add it to `evaluate`, or {}", suggest(name, known()));
                    check.refuse(
                        &format!("{key}.{at}"),
                        format!("`{name}` has not been scored"),
                        hint,
                    );
                }
            }
        }
    }
}

/// Refuses inputs that a `kind` of table or figure cannot show. `task` is what they must predict.
pub fn check_kind(check: &mut Check, inputs: &[Facts], kinds: &[Kind], task: Option<&str>) {
    if let Some(wrong) = inputs.iter().find(|input| !kinds.contains(&input.kind)) {
        let hint = format!("name a node that gives {}, or change `kind`", kinds[0]);
        check.refuse("input", format!("this `kind` shows {}, not {}", kinds[0], wrong.kind), hint);
    } else if let Some(task) = task
        && inputs.iter().any(|input| input.get(TASK).is_some_and(|it| it != task))
    {
        check.refuse(
            "kind",
            format!("this `kind` is for {task}"),
            "change `kind`, or the `task` of `train`",
        );
    }
}

/// Refuses keys that are set, though the `kind` has no use for them.
pub fn check_unused(check: &mut Check, keys: &[(&str, bool)]) {
    for (key, _) in keys.iter().filter(|key| key.1) {
        check.refuse(
            key,
            format!("this `kind` has no use for `{key}`"),
            "remove it, or change `kind`",
        );
    }
}
