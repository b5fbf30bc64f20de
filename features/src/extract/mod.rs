//! Numbers that sum up one channel of one series.

mod extremum;
mod fourier;
mod statistics;
mod wavelet;

use anyhow::Result;
pub use extremum::{Extremum, Measure};
pub use fourier::Fourier;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use statistics::{Statistic, Statistics};
pub use wavelet::{Mother, Summary, Wavelet};

/// A set of features.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Extract {
    /// How strong the signal is at each scale of a continuous wavelet transform.
    Wavelet(Wavelet),
    /// The mean amplitude in each of some equally wide bands of frequency.
    Fourier(Fourier),
    /// The mean, the variance and the like.
    Statistics(Statistics),
    /// Where the highest point lies, to a fraction of a step.
    Peak(Extremum),
    /// Where the lowest point lies, to a fraction of a step.
    Valley(Extremum),
}

/// Gives the features of any channel that was measured at the times which it was made for.
pub type Extractor<'a> = Box<dyn Fn(&[f64]) -> Vec<f64> + Sync + 'a>;

impl Extract {
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::Wavelet(it) => it.scales().iter().map(|at| format!("wavelet_{at}")).collect(),
            Self::Fourier(it) => (1..=it.bands).map(|at| format!("fourier_{at}")).collect(),
            Self::Statistics(it) => it.of.iter().map(|it| it.name().to_owned()).collect(),
            Self::Peak(it) => it.names("peak"),
            Self::Valley(it) => it.names("valley"),
        }
    }

    /// There is at least one of `times`.
    pub fn prepare<'a>(&'a self, times: &'a [f64]) -> Result<Extractor<'a>> {
        match self {
            Self::Wavelet(it) => it.prepare(times),
            Self::Fourier(it) => it.prepare(times),
            Self::Statistics(it) => Ok(Box::new(|values| it.measure(times, values))),
            Self::Peak(it) => it.prepare(times, 1.0),
            Self::Valley(it) => it.prepare(times, -1.0),
        }
    }
}

/// The mean time between points. A spectrometer's spacing changes slowly and a logger's jitters,
/// and those pass; a gap or a logarithmic sweep does not.
fn even_step(times: &[f64]) -> Result<f64> {
    anyhow::ensure!(times.len() > 1, "it has one point, and so no frequencies");
    let step = (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64;
    let is_uneven = |pair: &&[f64]| (pair[1] - pair[0] - step).abs() >= 0.25 * step.abs();
    match times.windows(2).find(is_uneven) {
        None => Ok(step.abs()),
        Some(pair) => anyhow::bail!(
            "its points are not evenly spaced, as from {} to {}: put `resample` before this node",
            pair[0],
            pair[1]
        ),
    }
}
