//! The nodes that are one operation on each series: `crop`, `resample`, `smooth` and `baseline`.

use anyhow::Result;
use labsweep_data::signal;
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::refuse_unless;
use crate::value::dataset;

/// Makes a node, with this identity, of the like-named operation in [`signal`].
macro_rules! operation {
    ($(#[$help:meta])* $name:ident = $identity:expr) => {
        $(#[$help])*
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(signal::$name);

        impl Node for $name {
            fn identity() -> (&'static str, u32) {
                $identity
            }

            fn check(&self, check: &mut Check) -> Facts {
                refuse_unless(self.0.check(), check);
                check.input(&[Kind::Series])
            }

            fn run(&self, task: &Context) -> Result<Output> {
                dataset::change(task, |data| self.0.apply(data))
            }

            fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
                dataset::show(output, task)
            }
        }
    };
}

operation! {
    /// Keeps a stretch of each series: a range of times or wavelengths, or its first points.
    Crop = ("crop", 1)
}

operation! {
    /// Puts each series on evenly spaced, rising times.
    Resample = ("resample", 1)
}

operation! {
    /// Smooths each series, or takes its derivative.
    ///
    /// The series keeps its length. Near the ends, Savitzky-Golay uses the first and last whole window,
    /// and the other methods repeat the first and last value.
    Smooth = ("smooth", 1)
}

operation! {
    /// Subtracts the drift or background of each series, found from that series alone.
    ///
    /// To scale a series by a stretch before the analyte arrives, use `normalize` with `baseline`.
    Baseline = ("baseline", 1)
}
