//! The `export` node, and predicting with the file that it writes.

mod expected;
mod file;
mod predict;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use labsweep_data::{About, Form, Shape, Targets};
use labsweep_engine::{
    Artifact, AtPrediction, Check, Context, Facts, Fitting, Gather, Kind, Link, Node, Output,
    Report, Request,
};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::expected::Expected;
pub use self::file::{EXTENSION, Model};
pub use self::predict::Predicted;
use crate::present::check_values;
use crate::value::forecast::Forecasts;
use crate::value::model::Predictions;
use crate::value::{Stored, dataset};
use crate::{load, train};

/// Writes a model with all its preprocessing to `<node>.lsmodel`, for `labsweep predict`.
///
/// Its input is a model, an `evaluate` or a `select`. A network's weights also go to
/// `<node>.safetensors`. Of several repeats it takes the first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    /// Fits the whole chain again on all development data: `train`, `validation` and the folds of
    /// a cross-validation. A `select` then picks once, on all of it. Fixed test parts stay out.
    refit: bool,
    /// The value of some axes, as in `{hidden: 50}`. Each other axis gives a file for each value.
    r#where: BTreeMap<String, String>,
}

impl Node for Export {
    fn identity() -> (&'static str, u32) {
        ("export", 1)
    }

    fn gathers(&self, axis: &str) -> Gather {
        let is_fixed = axis == "repeat" || self.r#where.contains_key(axis);
        if is_fixed { Gather::OnRequest } else { Gather::No }
    }

    fn input_fitting(&self, _own: Fitting) -> Fitting {
        Fitting { with_validation: self.refit, with_folds: self.refit, ..Fitting::default() }
    }

    fn reads_chain(&self) -> bool {
        true
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(&[Kind::Model, Kind::Scores]);
        let axes = check.axes().to_vec();
        for (name, value) in self.r#where.iter().filter(|_| check.is_wired()).collect::<Vec<_>>() {
            if axes.iter().all(|axis| *axis.name != **name) {
                let message = format!("the input of `{}` has no axis `{name}`", check.name());
                let hint = suggest(name, axes.iter().map(|axis| &axis.name));
                check.refuse(&format!("where.{name}"), message, hint);
            } else if axes.iter().all(|axis| *axis.name != **name || axis.interval.is_none()) {
                check_values(check, "where", name, std::slice::from_ref(value));
            }
        }
        Facts::new(Kind::Files)
    }

    fn ask(&self, task: &Context) -> Result<Vec<Request>> {
        let wanted = |name: &str| self.r#where.get(name).map_or("1", String::as_str).into();
        let point = task.axes().iter().map(|(name, _)| (name.clone(), wanted(name))).collect();
        let request = Request { point, fitting: self.input_fitting(Fitting::default()) };
        Ok(Vec::from_iter(task.requests().is_empty().then_some(request)))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        if task.inputs().is_empty() {
            let notes =
                vec!["nothing is exported, as `where` selects no point of this run".to_owned()];
            return Ok(Output {
                report: Report { notes, ..Report::default() },
                ..Output::default()
            });
        }
        let mut links = task.chain()?;
        let last = links.last().context("there is no model to export")?.output.clone();
        let mut files = Vec::new();
        for at in 0..links.len() {
            if let Some(expected) = expected(task, &links, at)? {
                links[at].fitted = expected.onto(links[at].fitted.clone());
            }
            if links[at].node_type.name == "simulate" {
                load::stand_in(task, &mut links[at])?;
            }
            if links[at].node_type.name == "train"
                && let Some(weights) = train::safetensors(task, &links[at].output)?
            {
                let name = if at + 1 < links.len() {
                    format!("-{}", links[at].name)
                } else {
                    String::new()
                };
                files.push((format!("{name}.safetensors"), weights));
            }
        }
        let model = Model {
            unit: match last.get(Forecasts::NAME) {
                Some(_) => {
                    Forecasts::read(task, &last)?.end_points(&dataset::read(task, &last)?).unit
                }
                None => Targets::read(task, &last)?.unit,
            },
            simulated: About::read(task, &last)?.simulated,
            links,
        };
        let bytes = model.to_bytes(|artifact, name| Ok(task.read(artifact, name)?.into_owned()))?;
        files.insert(0, (format!(".{EXTENSION}"), bytes));
        Ok(Output { report: Report { files, ..Report::default() }, ..Output::default() })
    }
}

/// What new data must be like at a link: as it comes from the files, as it enters a model, and as
/// it enters a step that leaves its times behind.
fn expected(task: &Context, links: &[Link], at: usize) -> Result<Option<Expected>> {
    let Link { inputs, output, .. } = &links[at];
    let read = |artifact: &Artifact| dataset::read(task, artifact);
    let is_series = |artifact| anyhow::Ok(Shape::read(task, artifact)?.form == Form::Series);
    if Shape::read(task, output)?.form == Form::Images {
        return Ok(None);
    }
    Ok(match inputs.first().map(|&input| &links[input].output) {
        None => Some(Expected::ranges(&read(output)?)),
        // New series are shorter than those that it learned from, and it checks their interval itself.
        Some(_) if output.get(Forecasts::NAME).is_some() => None,
        Some(input) if input.get(Predictions::NAME).is_some() => None,
        Some(_) if output.get(Predictions::NAME).is_some() => {
            Some(Expected::grid_and_ranges(&read(output)?))
        }
        Some(input) if is_series(input)? && !is_series(output)? => {
            Some(Expected::grid(&read(input)?))
        }
        Some(_) => None,
    })
}
