//! The `calibrate` node.

use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use labsweep_data::normalize::Window;
use labsweep_data::statistics::mean;
use labsweep_data::{Dataset, Label};
use labsweep_engine::{Check, Context, Facts, Kind, Node, Output};
use labsweep_report::Swept;
use labsweep_report::calibration::{Calibration, Shape, Standards};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::focus::Focus;
use super::presents_a_sweep;
use super::typeset::Typeset;
use crate::value::model::label;
use crate::value::{Stored, dataset};

/// Fits a curve of the response against the target, and reports its sensitivity and its limits of
/// detection and quantification.
///
/// It uses every original sample that has a target, whatever its part. A `plot` can draw the fit.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Calibrate {
    /// The shape to fit.
    curve: Shape,
    /// The column or channel that responds. Needed if there are several.
    response: Option<String>,
    /// What to take of each series as its response.
    reading: Reading,
    /// Takes the reading from this stretch of each series alone, as once it has settled.
    window: Option<Window>,
    /// Labels that stand for a level of zero, such as `Buffer`. `Blank` always does.
    blank: Vec<String>,
    /// Fits a curve for each value of this metadata column, such as `sensor`.
    by: Option<String>,
    #[serde(flatten)]
    focus: Focus,
    #[serde(flatten)]
    typeset: Typeset,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Reading {
    /// The mean of its values.
    #[default]
    Mean,
    /// Its last value.
    Last,
    /// Its last value less its first.
    Change,
    /// Its highest value.
    Max,
    /// Its lowest value.
    Min,
}

impl Stored for Swept<Calibration> {
    const NAME: &'static str = "calibrations";
}

impl Calibrate {
    fn channel(&self, data: &Dataset) -> Result<usize> {
        let names = || data.values.shape.channels.iter().map(|channel| &channel.name);
        match &self.response {
            None if names().len() == 1 => Ok(0),
            None => {
                anyhow::bail!("say which value responds, with `response`: {}", suggest("", names()))
            }
            Some(name) => names().position(|it| it.eq_ignore_ascii_case(name)).with_context(|| {
                format!("`response` is `{name}`, which the data lacks: {}", suggest(name, names()))
            }),
        }
    }

    fn level(&self, label: &Label) -> Result<f64> {
        let is_blank =
            label.text.eq_ignore_ascii_case("blank") || self.blank.iter().any(|it| label.is(it));
        let level = if is_blank { Some(0.0) } else { label.quantity };
        level.with_context(|| {
            format!(
                "the target `{0}` is no quantity: if it means zero, write `blank: {0}`",
                label.text
            )
        })
    }

    fn reading(&self, data: &Dataset, sample: usize, channel: usize) -> Result<f64> {
        let times = &data.times.grids[sample].0;
        let is_inside = |at: usize| {
            self.window.is_none_or(|it| (it.from.unwrap_or(f64::MIN)..=it.to).contains(&times[at]))
        };
        let values = data.values.channel(sample, channel).enumerate();
        let values: Vec<_> =
            values.filter(|(at, it)| it.is_finite() && is_inside(*at)).map(|it| it.1).collect();
        let within = if self.window.is_some() { " within `window`" } else { "" };
        ensure!(!values.is_empty(), "`{}` has no response{within}", data.ids[sample]);
        Ok(match self.reading {
            Reading::Mean => mean(&values),
            Reading::Last => values[values.len() - 1],
            Reading::Change => values[values.len() - 1] - values[0],
            Reading::Max => values.iter().copied().fold(f64::MIN, f64::max),
            Reading::Min => values.iter().copied().fold(f64::MAX, f64::min),
        })
    }

    /// A calibration for each value of `by`, or one without a name.
    fn fit_all(&self, data: &Dataset) -> Result<Vec<(String, Calibration)>> {
        let channel = self.channel(data)?;
        let by = self.by.as_ref().map(|name| data.column(name)).transpose()?;
        if data.targets.classes().is_empty() {
            label(&data.targets, &data.ids, 0)?;
        }
        let mut sets: IndexMap<&str, Vec<_>> = IndexMap::new();
        for sample in (0..data.len()).filter(|&sample| !data.lineage.synthetic[sample]) {
            let Some(label) = &data.targets.labels[sample] else { continue };
            let point = (self.level(label)?, self.reading(data, sample, channel)?);
            sets.entry(by.map_or("", |by| &by[sample])).or_default().push(point);
        }
        let measured = &data.values.shape.channels[channel];
        let fit = |(name, points): (&str, _)| {
            let standards = Standards {
                shape: self.curve,
                points,
                level: data.targets.name.clone(),
                unit: data.targets.unit.clone(),
                response: measured.name.clone(),
                response_unit: measured.unit.clone(),
            };
            let of = if name.is_empty() { String::new() } else { format!("for `{name}`, ") };
            Ok((
                name.to_owned(),
                standards.calibrate().map_err(|error| anyhow::anyhow!("{of}{error}"))?,
            ))
        };
        sets.into_iter().map(fit).collect()
    }
}

impl Node for Calibrate {
    fn identity() -> (&'static str, u32) {
        ("calibrate", 1)
    }

    presents_a_sweep!();

    fn check(&self, check: &mut Check) -> Facts {
        let inputs = check.inputs(&[Kind::Table, Kind::Series]);
        self.focus.check(check, &inputs, &[], Some(self.by.as_deref().as_slice()));
        for (key, is_set) in
            [("window", self.window.is_some()), ("reading", self.reading != Reading::Mean)]
        {
            if is_set && check.is_wired() && inputs.iter().any(|input| input.kind == Kind::Table) {
                check.refuse(
                    key,
                    format!("`{key}` is for series, and the input is a table"),
                    "remove it",
                );
            }
        }
        Facts::new(Kind::Curves)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        self.focus.run(task, &[], |gathered, selection| {
            let mut fits = gathered.read(|_, artifact| {
                let data = dataset::read(task, artifact)?;
                Ok(self
                    .fit_all(&data)?
                    .into_iter()
                    .map(|fit| (fit, false, data.about.simulated))
                    .collect())
            })?;
            if let Some(by) = &self.by {
                fits.add_axis(by, &[], |fit| Some(fit.0.clone()));
            }
            let fits = fits.map(|fit| fit.1);
            let tables = self
                .typeset
                .pivot(&self.focus, selection, Some("Calibration"))
                .calibrations(&fits)?;
            Ok(Output { value: fits.alone(), report: self.typeset.report(tables, false)? })
        })
    }
}
