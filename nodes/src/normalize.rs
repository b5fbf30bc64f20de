//! The `normalize` node.

use anyhow::Result;
use labsweep_data::About;
use labsweep_data::normalize::{Method, Per, Scaling, Window, each_sample};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::FITTED;
use crate::value::{Stored, dataset};

/// Puts values on a common scale.
///
/// Per feature or per dataset, the scale is fitted on `train` and applied to every part.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Normalize {
    /// How to scale.
    #[serde(default)]
    method: Method,
    /// Which values share a scale.
    per: Per,
    /// With `per: sample`, takes the scale from this stretch of each series alone, so that what
    /// happens later cannot shape what came before.
    baseline: Option<Window>,
    /// Fits the scale on every sample, and lets a split follow. Every score after it is marked.
    #[serde(default)]
    allow_leakage: bool,
}

impl Stored for Scaling {
    const NAME: &'static str = "scaling";
}

impl Node for Normalize {
    fn identity() -> (&'static str, u32) {
        ("normalize", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        let facts = check.input(&[Kind::Series, Kind::Table]);
        if self.baseline.is_some() && (self.per != Per::Sample || facts.kind != Kind::Series) {
            let hint = "use it on series, with `per: sample`";
            check.refuse("baseline", "a baseline window is a stretch of each series", hint);
        }
        match self.per == Per::Sample || self.allow_leakage {
            true => facts,
            false => facts.with(FITTED, check.name()),
        }
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        if self.per == Per::Sample {
            return Ok(None);
        }
        dataset::view_of(task, &dataset::training_samples(task, self.allow_leakage)?).map(Some)
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        Ok(Scaling::fit(&dataset::read_values(task, task.input())?, self.method, self.per)?.alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let input = task.input();
        if self.per == Per::Sample {
            let mut data = dataset::read(task, input)?;
            each_sample(&mut data, self.method, self.baseline)?;
            data.values.shape.channels.iter_mut().for_each(|it| self.forget_unit(it));
            return Ok(dataset::write(data).into());
        }
        let mut values = dataset::read_values(task, input)?;
        Scaling::read(task, task.fitted())?.apply(&mut values, self.per)?;
        values.shape.channels.iter_mut().for_each(|it| self.forget_unit(it));
        let mut about = About::read(task, input)?;
        if self.allow_leakage {
            about.leak = Some("a scale was fitted on every sample".to_owned());
        }
        Ok(about.onto(dataset::with_values(input.clone(), values)).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}

impl Normalize {
    fn forget_unit(&self, channel: &mut labsweep_data::Channel) {
        channel.unit.take_if(|_| self.method != Method::Center);
    }
}
