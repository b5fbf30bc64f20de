//! Smoothing and differentiating series.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::polynomial::Basis;
use super::{each_channel, look_ahead, rises};
use crate::{Dataset, Grid, Refusal};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Smooth {
    /// How to smooth.
    #[serde(default)]
    pub method: Smoother,
    /// How many neighbouring points give each value: an odd number, unless `causal`.
    #[schemars(range(min = 1, max = 100_001))]
    pub window: usize,
    /// The degree of the Savitzky-Golay polynomial. The default is 2.
    #[schemars(range(max = 12))]
    pub order: Option<usize>,
    /// Which derivative Savitzky-Golay gives, per unit of time.
    #[serde(default)]
    pub derivative: usize,
    /// Ends each window at its point, so that no value depends on a later one. Use it before a
    /// split in time or a forecast.
    #[serde(default)]
    pub causal: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Smoother {
    /// A polynomial fitted to each window, which keeps the height of peaks.
    #[default]
    SavitzkyGolay,
    /// The mean of each window.
    MovingAverage,
    /// The median of each window, which removes spikes and keeps steps.
    Median,
    /// A bell-shaped mean whose SD is an eighth of the distance between the window's ends.
    Gaussian,
}

impl Smooth {
    pub fn check(&self) -> Result<(), Refusal> {
        let (window, order) = (self.window, self.order());
        let hint = format!("write {} or {}", window.saturating_sub(1), window + 1);
        Refusal::unless(
            window % 2 == 1 || self.causal && window > 0,
            "window",
            "a window needs a middle point",
            &hint,
        )?;
        if self.method != Smoother::SavitzkyGolay {
            let hint = "remove it, or write `method: savitzky-golay`";
            Refusal::unless(
                self.order.is_none(),
                "order",
                "only Savitzky-Golay has an `order`",
                hint,
            )?;
            return Refusal::unless(
                self.derivative == 0,
                "derivative",
                "only Savitzky-Golay gives derivatives",
                hint,
            );
        }
        let message = format!("a polynomial of order {order} needs more than {window} points");
        Refusal::unless(order < window, "window", &message, "raise `window` or lower `order`")?;
        let message =
            format!("derivative {} of a polynomial of order {order} is zero", self.derivative);
        Refusal::unless(self.derivative <= order, "derivative", &message, "raise `order`")
    }

    fn order(&self) -> usize {
        self.order.unwrap_or(2)
    }

    /// How many points of a window come before its own.
    fn lead(&self) -> usize {
        if self.causal { self.window - 1 } else { self.window / 2 }
    }

    pub fn apply(&self, data: &mut Dataset) -> Result<()> {
        self.check()?;
        match self.method {
            Smoother::SavitzkyGolay => self.savitzky_golay(data)?,
            Smoother::Median => each_channel(
                data,
                |_| Ok(()),
                |(), _, old| medians(&self.padded(old), self.window),
            )?,
            Smoother::MovingAverage | Smoother::Gaussian => {
                let reach = self.lead().max(1) as f64;
                let bell =
                    |at: usize| (-8.0 * ((at as f64 - self.lead() as f64) / reach).powi(2)).exp();
                let weight = |at| if self.method == Smoother::Gaussian { bell(at) } else { 1.0 };
                let total: f64 = (0..self.window).map(weight).sum();
                let weights: Vec<_> = (0..self.window).map(|at| weight(at) / total).collect();
                each_channel(data, |_| Ok(()), |(), _, old| slide(&self.padded(old), &weights))?;
            }
        }
        if !self.causal && self.window > 1 {
            look_ahead(data);
        }
        Ok(())
    }

    /// A series with its first and last values repeated, to give every point a whole window.
    fn padded(&self, values: &[f64]) -> Vec<f64> {
        let before = std::iter::repeat_n(values[0], self.lead());
        let after = std::iter::repeat_n(values[values.len() - 1], self.window - 1 - self.lead());
        before.chain(values.iter().copied()).chain(after).collect()
    }

    fn savitzky_golay(&self, data: &mut Dataset) -> Result<()> {
        let (filter, slope) = (Filter::new(self, self.derivative), Filter::new(self, 1));
        // What turns a derivative per step into one per unit of time, at each point.
        let scales = |times: &[f64]| {
            ensure!(
                times.len() >= self.window || self.causal,
                "it has {} points, which is fewer than `window`",
                times.len()
            );
            if self.derivative == 0 {
                return Ok(Vec::new());
            }
            rises(times)?;
            let uneven = |three: &&[f64]| {
                !(0.6..1.67).contains(&((three[2] - three[1]) / (three[1] - three[0])))
            };
            if let Some(three) = times.windows(3).find(uneven) {
                bail!(
                    "its steps jump in size at {}; put a `resample` node before a derivative",
                    three[1]
                );
            }
            let scale =
                |step: f64| if step == 0.0 { 0.0 } else { step.powi(-(self.derivative as i32)) };
            Ok(slope.apply(times).into_iter().map(scale).collect())
        };
        each_channel(data, scales, |scales: &Vec<f64>, _, old| {
            let mut new = filter.apply(old);
            new.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
            new
        })?;
        let per = data.times.axis.unit.as_ref().map(|unit| match self.derivative {
            1 => unit.clone(),
            power => format!("{unit}^{power}"),
        });
        for channel in data.values.shape.channels.iter_mut().filter(|_| self.derivative > 0) {
            channel.unit =
                channel.unit.take().zip(per.as_ref()).map(|(unit, per)| format!("{unit}/{per}"));
        }
        Ok(())
    }
}

/// A Savitzky-Golay filter, per step.
struct Filter<'a> {
    smooth: &'a Smooth,
    derivative: usize,
    basis: Basis,
    /// The basis at each place in a window.
    places: Vec<Vec<f64>>,
    weights: Vec<f64>,
}

impl<'a> Filter<'a> {
    fn new(smooth: &'a Smooth, derivative: usize) -> Self {
        let basis = Basis::new(&Grid::counting(smooth.window).0, smooth.order());
        let places: Vec<_> = (0..smooth.window).map(|at| basis.at(at as f64, derivative)).collect();
        let weights = basis.curve(&places[smooth.lead()]);
        Self { smooth, derivative, basis, places, weights }
    }

    fn apply(&self, values: &[f64]) -> Vec<f64> {
        let (window, lead) = (self.smooth.window, self.smooth.lead());
        if self.smooth.causal {
            // The first points have only their own past, and a polynomial as low as that needs.
            let early = |last: usize| {
                let basis = Basis::new(&Grid::counting(last + 1).0, self.smooth.order().min(last));
                Basis::value(&basis.at(last as f64, self.derivative), &basis.fit(&values[..=last]))
            };
            return (0..lead.min(values.len()))
                .map(early)
                .chain(slide(values, &self.weights))
                .collect();
        }
        // Near the ends, the polynomials of the first and last windows are read off-centre.
        let edge = |values: &[f64], places: &'_ [Vec<f64>]| {
            let fit = self.basis.fit(values);
            places.iter().map(|at| Basis::value(at, &fit)).collect::<Vec<_>>()
        };
        let first = edge(&values[..window], &self.places[..lead]);
        let last = edge(&values[values.len() - window..], &self.places[lead + 1..]);
        [first, slide(values, &self.weights), last].concat()
    }
}

/// The weighted sum of each whole window.
fn slide(values: &[f64], weights: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; (values.len() + 1).saturating_sub(weights.len())];
    // A weight at a time over a block that stays in the cache, which the compiler vectorises.
    for (block, sums) in sums.chunks_mut(1024).enumerate() {
        for (offset, weight) in weights.iter().enumerate() {
            let values = &values[block * 1024 + offset..];
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
    }
    sums
}

fn medians(values: &[f64], window: usize) -> Vec<f64> {
    let mut sorted = values[..window - 1].to_vec();
    sorted.sort_by(f64::total_cmp);
    let median = |run: &[f64]| {
        let place =
            |sorted: &[f64], value: f64| sorted.partition_point(|it| it.total_cmp(&value).is_lt());
        sorted.insert(place(&sorted, run[window - 1]), run[window - 1]);
        let median = sorted[(window - 1) / 2].midpoint(sorted[window / 2]);
        sorted.remove(place(&sorted, run[0]));
        median
    };
    values.windows(window).map(median).collect()
}
