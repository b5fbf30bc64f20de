//! The `augment` node.

use anyhow::Result;
use labsweep_data::augment::{Amount, Method, augment};
use labsweep_data::{Parts, Targets};
use labsweep_engine::{
    Artifact, AtPrediction, Check, Context, Cost, Facts, Kind, Node, Output, Report,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::{Stored, dataset};

/// Adds synthetic samples to `train`, drawing on `train` only and keeping the originals.
///
/// If a `split` follows, it divides the originals, and keeps a synthetic sample only if all its
/// parents stay in `train`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Augment {
    /// How new samples are made.
    method: Method,
    /// Fills each class up to this many samples, originals included. 0 adds nothing.
    #[schemars(range(max = 10_000_000))]
    per_class: Option<usize>,
    /// Makes this many new samples for each one in `train`.
    #[schemars(range(max = 100_000))]
    copies: Option<usize>,
}

impl Augment {
    /// `None` if nothing is added.
    fn amount(&self) -> Option<Amount> {
        let per_class = self.per_class.filter(|&count| count > 0).map(Amount::PerClass);
        per_class.or(self.copies.filter(|&count| count > 0).map(Amount::Copies))
    }
}

impl Node for Augment {
    fn identity() -> (&'static str, u32) {
        ("augment", 1)
    }

    fn is_random(&self) -> bool {
        self.amount().is_some()
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        if self.per_class.is_some() == self.copies.is_some() {
            let message = format!("`{}` must say in one way how many samples to add", check.name());
            check.refuse("copies", message, "give either `per_class` or `copies`");
        }
        check.input(match self.method {
            Method::TimeWarp { .. } => &[Kind::Series],
            Method::FlipShift { .. } => &[Kind::Images],
            _ => &[Kind::Series, Kind::Table],
        })
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        const BYTES_A_SECOND: f64 = 3e8;
        const BYTES_ABOUT_A_SAMPLE: u64 = 250;
        let input = task.input();
        let samples = Parts::read(task, input)?.len() as u64;
        let added = match self.amount() {
            None => return Ok(Cost::default()),
            Some(Amount::Copies(copies)) => copies as u64 * samples,
            Some(Amount::PerClass(total)) => {
                (total * Targets::read(task, input)?.classes().len()) as u64
            }
        };
        let each = dataset::size(input) / samples.max(1) + BYTES_ABOUT_A_SAMPLE;
        let bytes = (2 * samples + added).saturating_mul(each);
        Ok(Cost { seconds: bytes as f64 / BYTES_A_SECOND, bytes })
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let Some(amount) = self.amount() else { return Ok(task.input().clone().into()) };
        let (data, unmixed) =
            augment(&dataset::read(task, task.input())?, self.method, amount, task.seed())?;
        let note = |class| format!("`{class}` has one training sample, which cannot be mixed");
        let report = Report { notes: unmixed.iter().map(note).collect(), ..Report::default() };
        Ok(Output { value: dataset::write(data), report })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
