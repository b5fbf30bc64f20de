//! The mean amplitude of a signal in bands of frequency.

use anyhow::{Result, ensure};
use realfft::RealFftPlanner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Extractor, even_step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fourier {
    /// How many bands.
    #[schemars(range(min = 1, max = 100_000))]
    pub bands: usize,
    /// The lowest frequency, in cycles per unit of the times. At 0, the first band holds the mean.
    #[schemars(range(min = 0))]
    pub from: f64,
    /// Where the last band ends. By default, at the highest frequency that the spacing can show.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub to: Option<f64>,
}

impl Default for Fourier {
    fn default() -> Self {
        Self { bands: 10, from: 0.0, to: None }
    }
}

impl Fourier {
    pub(super) fn prepare(&self, times: &[f64]) -> Result<Extractor<'_>> {
        // Lets a frequency that lies on an edge but for rounding count as lying on it.
        const SLACK: f64 = 1e-6;
        let points = times.len();
        let span = even_step(times)? * points as f64;
        let highest = points as f64 / 2.0;
        let (from, to) = (self.from * span, self.to.map_or(highest, |to| to * span));
        ensure!(
            from < to && to <= highest + SLACK,
            "the bands must run upwards, to at most {:.4e} cycles per unit of time: check `from` \
             and `to`",
            highest / span
        );
        let edge = |band: usize| match from + (to - from) * band as f64 / self.bands as f64 {
            edge if edge >= highest - SLACK => points / 2 + 1,
            edge => (edge - SLACK).ceil() as usize,
        };
        let edges: Vec<_> = (0..=self.bands).map(edge).collect();
        ensure!(
            edges.windows(2).all(|pair| pair[0] < pair[1]),
            "its frequencies lie {:.4e} apart, so a band would be empty: ask for fewer `bands`",
            1.0 / span
        );
        let forward = RealFftPlanner::new().plan_fft_forward(points);
        Ok(Box::new(move |values| {
            let mut spectrum = forward.make_output_vec();
            forward
                .process(&mut values.to_vec(), &mut spectrum)
                .expect("the lengths are the plan's");
            // Each frequency but the lowest and the highest also stands for its negative.
            let amplitude = |at: usize| {
                let sides = if at == 0 || 2 * at == points { 1.0 } else { 2.0 };
                sides * spectrum[at].norm() / points as f64
            };
            let mean = |band: &[usize]| {
                (band[0]..band[1]).map(amplitude).sum::<f64>() / (band[1] - band[0]) as f64
            };
            edges.windows(2).map(mean).collect()
        }))
    }
}
