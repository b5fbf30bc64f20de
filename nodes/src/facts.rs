//! What nodes tell those that follow them, so that mistakes show before any data is read.

use labsweep_data::Refusal;
use labsweep_engine::{Check, Facts, Kind};

/// The name of each part that is held out.
pub const HELD_OUT: &str = "held out";
/// The name of a node that has been fitted, after which nothing may be split.
pub const FITTED: &str = "fitted";
/// A model's task: `classification` or `regression`.
pub const TASK: &str = "task";
/// The name of each metric among scores.
pub const METRIC: &str = "metric";
/// The name of each part that has been scored.
pub const SCORED: &str = "scored";
/// The name of each part that a refit has put back in `train`.
pub const REJOINED: &str = "rejoined";
/// The name of a node that has picked a winner.
pub const CHOSEN: &str = "chosen";
/// The name of a node that has shuffled the targets.
pub const SHUFFLED: &str = "shuffled";
/// Whether a model learns its target on another scale: `true` or `false`.
pub const TRANSFORMED: &str = "transformed";
/// The name of a node that has placed each sample by all others, so that no model may follow.
pub const MAPPED: &str = "mapped";
/// The name of a `train` node that forecasts.
pub const FORECAST: &str = "forecast";
/// The name of a node that has turned forecasts into calls.
pub const CALLED: &str = "called";
/// The name of a node that has found beads in images.
pub const DETECTED: &str = "detected";
/// The name of a `train` node that reads images.
pub const CONVOLUTIONAL: &str = "convolutional";
/// The name of a `command` node that is a model.
pub const EXTERNAL: &str = "external";
/// The name of a node that has ranked features.
pub const RANKED: &str = "ranked";

/// The facts of one or more datasets of one kind taken together, and how many there are.
pub(crate) fn of_like_datasets(check: &mut Check, kinds: &[Kind]) -> (Facts, usize) {
    let inputs = check.inputs(kinds);
    let mut all = inputs[0].clone();
    for facts in &inputs[1..] {
        if facts.kind != all.kind {
            let message = format!("one input gives {} and another {}", all.kind, facts.kind);
            check.refuse("input", message, "name nodes that give the same kind");
        }
        for (name, value) in [HELD_OUT, FITTED, MAPPED]
            .into_iter()
            .flat_map(|name| facts.all(name).map(move |it| (name, it)))
        {
            if all.all(name).all(|known| known != value) {
                all = all.with(name, value);
            }
        }
    }
    (all, inputs.len())
}

/// The facts of an input that must be a model of each sample's target.
pub(crate) fn of_a_predictor(check: &mut Check) -> Facts {
    let facts = check.input(&[Kind::Model]);
    if let Some(forecast) = facts.get(FORECAST) {
        let message = format!("`{}` cannot take the forecasts of `{forecast}`", check.name());
        check.refuse("input", message, "name a `train` node for classification or regression");
    } else if let Some(network) = facts.get(CONVOLUTIONAL) {
        let message = format!("`{}` cannot take `{network}`, which reads images", check.name());
        check.refuse("input", message, "train on the features of an `embed` node instead");
    } else if let Some(program) = facts.get(EXTERNAL) {
        let message =
            format!("`{}` cannot fit `{program}` again, as it is a program", check.name());
        check.refuse("input", message, "name a `train` node");
    }
    facts
}

/// Refuses to learn from samples that were each placed by all others.
pub(crate) fn refuse_a_map(facts: &Facts, check: &mut Check) {
    if let Some(map) = facts.get(MAPPED) {
        let message = format!("`{map}` places each sample by all others, held-out ones too");
        check.refuse("input", message, "use it for figures only, and train on `pca` instead");
    }
}

pub(crate) fn refuse_unless(checked: Result<(), Refusal>, check: &mut Check) {
    if let Err(Refusal { key, message, hint }) = checked {
        check.refuse(key, message, hint);
    }
}

/// Refuses a key with an error that has its hint after a semicolon.
pub(crate) fn refuse_with(error: &anyhow::Error, key: &str, check: &mut Check) {
    let text = format!("{error:#}");
    let (message, hint) = text.rsplit_once("; ").unwrap_or((&text, "correct it"));
    check.refuse(key, message, hint);
}
