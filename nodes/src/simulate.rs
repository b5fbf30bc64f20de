//! The `simulate` node.

use anyhow::Result;
use labsweep_data::simulate::{Amplification, Cytometry, Noise, Resonance, Titration, micrographs};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Wanted};
use labsweep_imaging::Micrographs;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::segment::Steps;
use crate::value::dataset;

/// Makes up data for examples and controls. Every score on it is marked as simulated.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Simulate {
    /// What to simulate.
    signal: Signal,
    /// For a `titration`, the additions, as `segment` takes them. Each file that they name
    /// becomes a recording.
    steps: Option<Steps>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Signal {
    /// Gaussian noise with labels that mean nothing. Any honest score on it is chance.
    Noise(Noise),
    /// A sensor's current as an analyte is added in steps. Binding follows a Hill curve and
    /// settles exponentially; devices differ, drift and are noisy.
    Titration(Titration),
    /// Two reflection spectra of each `chip`, at the `stage` before and after a specimen. Binding
    /// moves the resonance valleys to longer wavelengths.
    Resonance(Resonance),
    /// A table of the impedance peaks of coated beads, with a row for each `bead` and frequency.
    Cytometry(Cytometry),
    /// The fluorescence of qPCR wells at each cycle. Copies multiply until the reagents run out.
    Amplification(Amplification),
    /// Images of dark beads, which a higher voltage draws into longer chains.
    Micrographs(Micrographs),
}

impl Node for Simulate {
    fn identity() -> (&'static str, u32) {
        ("simulate", 1)
    }

    fn is_random(&self) -> bool {
        true
    }

    fn files(&self) -> Vec<Wanted> {
        self.steps.iter().flat_map(Steps::wanted).collect()
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.no_input();
        match (&self.signal, &self.steps) {
            (Signal::Titration(_), None) => {
                let hint =
                    "add `steps: [{start: 0, label: Blank}, {start: 300, end: 600, label: 1 nM}]`";
                check.refuse("signal", "a titration needs `steps`", hint);
            }
            (Signal::Titration(_), _) | (_, None) => {}
            _ => check.refuse("steps", "only a titration has steps", "remove `steps`"),
        }
        Facts::new(match self.signal {
            Signal::Cytometry(_) => Kind::Table,
            Signal::Micrographs(_) => Kind::Images,
            _ => Kind::Series,
        })
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let steps = self.steps.as_ref().map(|steps| steps.read(task)).transpose()?;
        let data = match &self.signal {
            Signal::Noise(noise) => noise.simulate(task.seed())?,
            Signal::Resonance(resonance) => resonance.simulate(task.seed())?,
            Signal::Micrographs(images) => micrographs(images, task.seed()),
            Signal::Amplification(plate) => plate.simulate(task.seed())?,
            Signal::Cytometry(cytometry) => cytometry.simulate(task.seed())?,
            Signal::Titration(titration) => {
                titration.simulate(&steps.unwrap_or_default(), task.seed())?
            }
        };
        Ok(dataset::write(data).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
