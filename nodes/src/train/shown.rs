//! A model's predictions as rows for the user.

use anyhow::Result;
use labsweep_data::{Label, Parts, Targets};
use labsweep_engine::{Artifact, Context, Report, Rows};

use super::{SETTINGS, Train};
use crate::value::Stored;
use crate::value::dataset::Ids;
use crate::value::model::Predictions;

/// The heading of a model's output for each class, as `p(Blank)`.
pub fn headings(task: &Context, model: &Artifact, classes: &[Label]) -> Result<Vec<String>> {
    let gives_scores =
        model.get(SETTINGS).is_some() && !Train::behind(task, model)?.gives_probabilities();
    let output = if gives_scores { "score" } else { "p" };
    Ok(classes.iter().map(|class| format!("{output}({})", class.text)).collect())
}

pub fn show(model: &Artifact, task: &Context) -> Result<Report> {
    let (ids, parts) = (Ids::read(task, model)?.0, Parts::read(task, model)?);
    let (targets, predictions) =
        (Targets::read(task, model)?.texts(), Predictions::read(task, model)?);
    let known = ["id", "part", "target", "prediction"].map(str::to_owned);
    let mut rows = Rows::new(known.into_iter().chain(headings(task, model, &predictions.classes)?));
    for &sample in &predictions.samples {
        let class = predictions.classes.get(predictions.class_of(sample)).map(|it| &it.text);
        let known = [&ids[sample], &parts[sample].name, &targets[sample]].into_iter().chain(class);
        let outputs = predictions.of(sample).iter().map(|&output| (output as f32).to_string());
        rows.push(known.cloned().chain(outputs));
    }
    Ok(rows.into())
}
