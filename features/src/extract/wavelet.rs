//! The strength of a signal at each scale of a continuous wavelet transform.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Extractor, even_step};

/// The points at which a wavelet is tabulated. This, and all else here, gives PyWavelets' numbers.
const TABULATED: usize = 4096;
/// The most frequencies, over all scales, that a transform may hold in memory.
const MOST_FREQUENCIES: usize = 1 << 27;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wavelet {
    /// How many scales, from 1 point upwards, or a list of them in points.
    pub scales: Scales,
    /// The wavelet's shape.
    pub wavelet: Mother,
    /// What to take of each scale's coefficients.
    pub summary: Summary,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scales {
    UpTo(#[schemars(range(min = 1, max = 1000))] usize),
    Listed(#[schemars(length(min = 1, max = 1000), inner(range(min = 1, max = 10_000)))] Vec<f64>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mother {
    /// A few waves under a Gaussian. It suits oscillations, such as fringes.
    Morlet,
    /// The second derivative of a Gaussian. It suits peaks and valleys.
    MexicanHat,
    /// The first derivative of a Gaussian. It suits steps.
    Gaussian,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Summary {
    /// The mean of their magnitudes.
    MeanAbs,
    /// The root of the mean of their squares.
    Rms,
    /// Their mean. They mostly cancel, so this tells of little but the ends of the series.
    Mean,
}

impl Default for Wavelet {
    fn default() -> Self {
        Self { scales: Scales::UpTo(30), wavelet: Mother::Morlet, summary: Summary::MeanAbs }
    }
}

impl Mother {
    /// The length of its support, and its running integral over that.
    fn integral(self) -> (f64, Vec<f64>) {
        let support = if self == Self::Gaussian { 10.0 } else { 16.0 };
        let step = support / (TABULATED - 1) as f64;
        let value = |t: f64| match self {
            Self::Morlet => (-t * t / 2.0).exp() * (5.0 * t).cos(),
            Self::MexicanHat => {
                2.0 / (3.0 * PI.sqrt()).sqrt() * (1.0 - t * t) * (-t * t / 2.0).exp()
            }
            Self::Gaussian => -2.0 * t * (-t * t).exp() / (PI / 2.0).powf(0.25),
        };
        let sums = (0..TABULATED).scan(0.0, |sum, at| {
            *sum += value(at as f64 * step - support / 2.0) * step;
            Some(*sum)
        });
        (support, sums.collect())
    }
}

/// The wavelet at one scale, integrated over each step of the signal, back to front.
fn filter((support, integral): &(f64, Vec<f64>), scale: f64) -> Vec<f64> {
    // Rounded as the gap between the first two tabulated points is.
    let step = (support / (TABULATED - 1) as f64 - support / 2.0) + support / 2.0;
    let places = (0..(scale * support + 1.0).ceil() as usize).rev();
    let places = places.map(|at| (at as f64 / (scale * step)) as usize);
    let sums = places.filter_map(|at| integral.get(at).copied()).chain([0.0]);
    sums.scan(0.0, |before, sum| Some(scale.sqrt() * (std::mem::replace(before, sum) - sum)))
        .collect()
}

impl Wavelet {
    pub(super) fn scales(&self) -> Vec<f64> {
        match &self.scales {
            Scales::UpTo(last) => (1..=*last).map(|scale| scale as f64).collect(),
            Scales::Listed(scales) => scales.clone(),
        }
    }

    pub(super) fn prepare(&self, times: &[f64]) -> Result<Extractor<'_>> {
        even_step(times)?;
        let (points, integral) = (times.len(), self.wavelet.integral());
        let filters: Vec<_> = self.scales().iter().map(|&it| filter(&integral, it)).collect();
        let length = fast_length(points + filters.iter().map(Vec::len).max().unwrap_or(0));
        ensure!(
            length / 2 * filters.len() <= MOST_FREQUENCIES,
            "{points} points at {} scales are too many: `segment` or `resample` the series first",
            filters.len()
        );
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) =
            (planner.plan_fft_forward(length), planner.plan_fft_inverse(length));
        let transform = move |values: &[f64]| {
            let (mut padded, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
            padded[..values.len()].copy_from_slice(values);
            forward.process(&mut padded, &mut spectrum).expect("the plan made the buffers");
            spectrum
        };
        let filters: Vec<_> =
            filters.iter().map(|it| ((it.len() - 1) / 2, transform(it))).collect();
        Ok(Box::new(move |values| {
            let (spectrum, mut scratch) = (transform(values), inverse.make_scratch_vec());
            let (mut product, mut wide) = (inverse.make_input_vec(), inverse.make_output_vec());
            let at_scale = |(delay, filter): &(usize, Vec<Complex<f64>>)| {
                product.iter_mut().zip(&spectrum).zip(filter).for_each(|((p, a), b)| *p = a * b);
                // It objects only to an imaginary mean, which an infinite value leaves behind.
                match inverse.process_with_scratch(&mut product, &mut wide, &mut scratch) {
                    Ok(()) => self.summary.of(&wide[*delay..][..points]) / length as f64,
                    Err(_) => f64::NAN,
                }
            };
            filters.iter().map(at_scale).collect()
        }))
    }
}

impl Summary {
    fn of(self, values: &[f64]) -> f64 {
        use super::Statistic::{Mean, MeanAbs, Rms};
        [MeanAbs, Rms, Mean][self as usize].of(&[], values)
    }
}

/// The first length from `least` on that is a power of two, or three or five times one.
fn fast_length(least: usize) -> usize {
    let times = |odd: usize| odd * least.div_ceil(odd).next_power_of_two().max(2);
    times(1).min(times(3)).min(times(5))
}
