//! The `cq` node.

use anyhow::{Result, ensure};
use labsweep_data::forecast::Curve;
use labsweep_data::signal::{Stretch, above_baseline};
use labsweep_data::statistics::median;
use labsweep_data::{Channel, Dataset, TRAIN};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Rows};
use labsweep_features::Matrix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::FITTED;
use crate::value::{Stored, dataset, features};

/// Finds each curve's quantification cycle, where it rises through a threshold for good.
///
/// It gives a table with the column `Cq`, which is missing for a curve that ends below the
/// threshold, and writes that to `<node>.csv`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cq {
    /// The cycles through which a straight line is fitted and then subtracted.
    baseline: Stretch,
    /// The height above that line. By default, `sds` times the median SD of the baselines in `train`.
    #[schemars(extend("exclusiveMinimum" = 0))]
    threshold: Option<f64>,
    /// How many SDs of the baseline make the threshold.
    #[schemars(extend("exclusiveMinimum" = 0))]
    sds: f64,
    /// The channel to read, if there are several.
    channel: Option<String>,
}

impl Default for Cq {
    fn default() -> Self {
        let baseline = Stretch { from: Some(3.0), to: Some(15.0) };
        Self { baseline, threshold: None, sds: 10.0, channel: None }
    }
}

/// The SD of baselines: of each in the training view, and their median in the fitted state.
#[derive(Serialize, Deserialize)]
struct Noise(Vec<f64>);

impl Stored for Noise {
    const NAME: &'static str = "noise";
}

impl Cq {
    fn curves(&self, data: Dataset) -> Result<Vec<Curve>> {
        let channel = data.values.shape.choose(self.channel.as_deref())?;
        above_baseline(data, channel, self.baseline)
    }
}

impl Node for Cq {
    fn identity() -> (&'static str, u32) {
        ("cq", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        if self.threshold.is_some() && self.sds != Self::default().sds {
            check.refuse("sds", "the threshold is given twice", "remove `sds` or `threshold`");
        }
        if self.baseline.to.is_none_or(|to| self.baseline.from.is_some_and(|from| from >= to)) {
            check.refuse(
                "baseline",
                "the baseline must end after it starts",
                "write it as `{from: 3, to: 15}`",
            );
        }
        let facts = check.input(&[Kind::Series]).giving(Kind::Table);
        if self.threshold.is_some() { facts } else { facts.with(FITTED, check.name()) }
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        if self.threshold.is_some() {
            return Ok(None);
        }
        let data = dataset::read(task, task.input())?;
        let curves = self.curves(data.select(&data.parts.samples(TRAIN)))?;
        Ok(Some(Noise(curves.iter().map(|curve| curve.noise(self.baseline)).collect()).alone()))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let noise = median(&Noise::read(task, task.input())?.0);
        ensure!(
            noise > 0.0,
            "the baselines in `train` have no noise to set a threshold by: write `threshold`"
        );
        Ok(Noise(vec![noise]).alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let threshold = match self.threshold {
            Some(threshold) => threshold,
            None => self.sds * Noise::read(task, task.fitted())?.0[0],
        };
        let data = dataset::read(task, task.input())?;
        let (ids, targets) = (data.ids.clone(), data.targets.texts());
        let cycles: Vec<_> = self.curves(data)?.iter().map(|it| it.crossing(threshold)).collect();
        let mut rows = Rows::new(["id", "target", "cq", "threshold"]);
        for (sample, cycle) in cycles.iter().enumerate() {
            let cycle = cycle.map(|it| (it as f32).to_string()).unwrap_or_default();
            rows.push([&ids[sample], &targets[sample], &cycle, &(threshold as f32).to_string()]);
        }
        let (crossed, all) = (cycles.iter().flatten().count(), cycles.len());
        let notes =
            vec![format!("{crossed} of {all} curves cross the threshold of {}", threshold as f32)];
        let values = cycles.iter().map(|cycle| cycle.unwrap_or(f64::NAN)).collect();
        let value = features::table(task, vec![Channel::named("Cq")], Matrix { values, width: 1 });
        Ok(Output { value, report: Report { notes, ..rows.into() } })
    }
}
