//! The dilations, channels and biases of all convolutions, and the features that they give.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::convolve::{Channel, KERNELS, LANES, TAPS, count_above};
use crate::error::Result;
use crate::random::stream;
use crate::simd::{aligned, vectorized};
use crate::{Host, Inputs};

const MAX_DILATIONS: usize = 32;
const MAX_CHANNELS: usize = 9;
/// Responses are counted in runs that stay in the first cache.
const STEPS_PER_RUN: usize = 96;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Bank {
    /// A power of two, so that scaling rounds nothing.
    scale: f64,
    levels: Vec<Level>,
}

/// All kernels at one dilation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Level {
    dilation: usize,
    /// For each kernel, the channels whose responses are summed.
    channels: Vec<Vec<usize>>,
    /// Equally many for each kernel.
    biases: Vec<f32>,
}

/// Each dilation, and the features that one kernel has at it. Dilations are spread evenly in their
/// logarithm, up to the one at which a kernel spans the series.
fn dilations(steps: usize, per_kernel: usize) -> Vec<(usize, usize)> {
    let points = per_kernel.min(MAX_DILATIONS);
    let widest = (steps - 1) as f64 / (TAPS - 1) as f64;
    let dilation = |at: usize| widest.powf(at as f64 / (points - 1).max(1) as f64) as usize;
    let all: Vec<_> = (0..points).map(dilation).collect();
    let share = |equal: &[usize]| (equal[0], equal.len() * per_kernel / points);
    let mut levels: Vec<_> = all.chunk_by(|a, b| a == b).map(share).collect();
    let rest = per_kernel - levels.iter().map(|level| level.1).sum::<usize>();
    levels[..rest].iter_mut().for_each(|level| level.1 += 1);
    levels
}

impl Bank {
    pub fn fit(
        inputs: &Inputs,
        longest: usize,
        per_kernel: usize,
        seed: u64,
        host: &dyn Host,
    ) -> Result<Self> {
        let largest = inputs.values.iter().fold(1e-200, |largest, it| it.abs().max(largest));
        let scale = 2_f64.powi(-largest.log2() as i32);
        let plan = dilations(longest, per_kernel);
        let levels = host.map(plan.iter().enumerate(), |(at, &(dilation, count))| {
            let earlier = KERNELS.len() * plan[..at].iter().map(|level| level.1).sum::<usize>();
            let mut random = stream(seed, at);
            let mut level = Level { dilation, channels: Vec::new(), biases: Vec::new() };
            for kernel in 0..KERNELS.len() {
                host.check()?;
                let most = inputs.channels.min(MAX_CHANNELS);
                let used = (((most + 1) as f64).powf(random.random()) as usize).min(most);
                let channels =
                    rand::seq::index::sample(&mut random, inputs.channels, used).into_vec();
                // The biases are quantiles of the response to one training sample.
                let sample = random.random_range(0..inputs.len());
                let mut responses = vec![[0.0]; inputs.steps(sample)];
                for &channel in &channels {
                    let mut channel =
                        Channel::<1>::new(inputs, &[sample], channel, scale, dilation);
                    vectorized!({
                        channel.dilate(dilation);
                        channel.respond(kernel, 0..responses.len(), &mut responses, true);
                    });
                }
                for _ in 0..count {
                    let golden =
                        (earlier + level.biases.len() + 1) as f64 * std::f64::consts::GOLDEN_RATIO;
                    level.biases.push(quantile(responses.as_flattened_mut(), golden.fract()));
                }
                level.channels.push(channels);
            }
            Ok(level)
        })?;
        Ok(Self { scale, levels })
    }

    pub fn features(&self) -> usize {
        self.levels.iter().map(|level| level.biases.len()).sum()
    }

    /// Fills a row for each sample with the share of each response that is above each bias. There
    /// are at most [`LANES`] samples, the longest first.
    pub fn transform(
        &self,
        inputs: &Inputs,
        samples: &[usize],
        rows: &mut [&mut [f64]],
        host: &dyn Host,
    ) -> Result<()> {
        let widest = self.levels.last().map_or(1, |level| level.dilation);
        let channel = |channel| Channel::<LANES>::new(inputs, samples, channel, self.scale, widest);
        let mut channels: Vec<_> = (0..inputs.channels).map(channel).collect();
        let (mut first, mut responses) = (0, aligned([0.0; LANES], STEPS_PER_RUN));
        for (at, level) in self.levels.iter().enumerate() {
            // Every other convolution leaves out the steps at which it reaches past an end, unless
            // the series is so short that none would be left.
            let windows = [0, TAPS / 2 * level.dilation].map(|trim| {
                let window =
                    |steps: usize| if steps > 2 * trim { trim..steps - trim } else { 0..steps };
                samples.iter().map(|&sample| window(inputs.steps(sample))).collect::<Vec<_>>()
            });
            let windows = |kernel: usize| &windows[(at + kernel) % 2];
            let count = level.biases.len() / KERNELS.len();
            let mut counts = aligned([0.0; LANES], level.biases.len());
            vectorized!(for channel in &mut channels {
                channel.dilate(level.dilation);
            });

            for start in (0..inputs.steps(samples[0])).step_by(STEPS_PER_RUN) {
                host.check()?;
                let runs =
                    [0, 1].map(|kernel| Run::new(start..start + STEPS_PER_RUN, windows(kernel)));
                vectorized!(|simd| for (kernel, counts) in counts.chunks_mut(count).enumerate() {
                    let run = &runs[kernel % 2];
                    let responses = &mut responses[..run.steps.len()];
                    for (nth, &channel) in level.channels[kernel].iter().enumerate() {
                        channels[channel].respond(kernel, run.steps.clone(), responses, nth > 0);
                    }
                    for (response, mask) in responses.as_flattened_mut().iter_mut().zip(&run.mask) {
                        *response += mask;
                    }
                    count_above(simd, responses, &level.biases[kernel * count..][..count], counts);
                });
            }
            for (lane, row) in rows.iter_mut().enumerate() {
                let lengths = [0, 1].map(|kernel| windows(kernel)[lane].len() as f32);
                let kernels = row[first..].chunks_mut(count).zip(counts.chunks(count));
                vectorized!(for (kernel, (features, counts)) in kernels.enumerate() {
                    for (feature, counts) in features.iter_mut().zip(counts) {
                        *feature = f64::from(counts[lane] / lengths[kernel % 2]);
                    }
                });
            }
            first += level.biases.len();
        }
        Ok(())
    }
}

/// The steps of a run that are in any series' window.
struct Run {
    steps: Range<usize>,
    /// For each step and series, −∞ outside its window and else 0. Empty if nothing is outside.
    mask: Vec<f32>,
}

impl Run {
    fn new(steps: Range<usize>, windows: &[Range<usize>]) -> Self {
        let start = windows.iter().map(|it| it.start).min().unwrap_or(0).max(steps.start);
        let end = windows.iter().map(|it| it.end).max().unwrap_or(0).min(steps.end);
        let steps = if start < end { start..end } else { 0..0 };
        let mut mask = Vec::new();
        if windows.iter().any(|window| window.start > start || window.end < end) {
            let is_inside =
                |step, lane| windows.get(lane).is_some_and(|it: &Range<_>| it.contains(&step));
            let places = steps.clone().flat_map(|step| (0..LANES).map(move |lane| (step, lane)));
            mask.extend(
                places.map(
                    |(step, lane)| if is_inside(step, lane) { 0.0 } else { f32::NEG_INFINITY },
                ),
            );
        }
        Self { steps, mask }
    }
}

/// Interpolated between the two nearest values, which it reorders.
fn quantile(values: &mut [f32], share: f64) -> f32 {
    let place = share * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f32::total_cmp);
    let high = above.iter().copied().reduce(f32::min).unwrap_or(low);
    low + (high - low) * place.fract() as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Alone;

    #[test]
    fn every_feature_has_a_dilation_that_fits_the_series() {
        for (steps, per_kernel) in
            [9, 10, 17, 96, 250, 5000].into_iter().zip([119, 1, 2, 119, 40, 1190])
        {
            let levels = dilations(steps, per_kernel);
            assert_eq!(levels.iter().map(|level| level.1).sum::<usize>(), per_kernel);
            assert!(levels.iter().all(|&(dilation, count)| 8 * dilation < steps && count > 0));
        }
    }

    #[test]
    fn features_are_those_of_plain_convolutions() {
        let mut random = stream(1, 0);
        let mut inputs = Inputs { channels: 3, offsets: vec![0], values: Vec::new() };
        for steps in [230, 229, 101, 96, 30, 9, 1] {
            // Whole numbers, so that sums in any order are equal.
            inputs.values.extend((0..3 * steps).map(|_| f64::from(random.random_range(-99..99))));
            inputs.offsets.push(inputs.values.len() / 3);
        }
        let bank = Bank::fit(&inputs, 230, 40, 7, &Alone).unwrap();
        let mut found = vec![vec![0.0; bank.features()]; inputs.len()];
        let mut rows: Vec<_> = found.iter_mut().map(|row| &mut row[..]).collect();
        bank.transform(&inputs, &[0, 1, 2, 3, 4, 5, 6], &mut rows, &Alone).unwrap();
        for (sample, found) in found.iter().enumerate() {
            let (steps, mut expected) = (inputs.steps(sample), Vec::new());
            for (at, level) in bank.levels.iter().enumerate() {
                for (kernel, biases) in level.biases.chunks(level.biases.len() / 84).enumerate() {
                    let response = |step: usize| {
                        let mut sum = 0.0;
                        for tap in 0..TAPS {
                            let weight = if KERNELS[kernel].contains(&tap) { 2.0 } else { -1.0 };
                            let step =
                                (step + tap * level.dilation).checked_sub(4 * level.dilation);
                            let Some(step) = step.filter(|&step| step < steps) else { continue };
                            for channel in &level.channels[kernel] {
                                sum += weight * inputs.sample(sample)[3 * step + channel];
                            }
                        }
                        (sum * bank.scale) as f32
                    };
                    let is_trimmed = (at + kernel) % 2 == 1 && steps > 8 * level.dilation;
                    let trim = if is_trimmed { 4 * level.dilation } else { 0 };
                    let responses: Vec<_> = (trim..steps - trim).map(response).collect();
                    let above = |bias| responses.iter().filter(|&it| it > bias).count() as f64;
                    expected.extend(biases.iter().map(|bias| above(bias) / responses.len() as f64));
                }
            }
            assert_eq!(found.len(), expected.len());
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7), "{sample}");
        }
    }
}
