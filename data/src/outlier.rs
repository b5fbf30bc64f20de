//! Finding samples that are unlike the rest, by robust z-scores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::statistics::{mean_and_sd, median, median_and_robust_sd};
use crate::{Form, Values};

/// With fewer samples than this there is no telling what is usual.
pub const LEAST_SAMPLES: usize = 5;
/// Sizes are compared by their logarithms, whose SD is taken to be at least this. So with the
/// default threshold, a size within a factor of three of the usual is never an outlier.
const LEAST_LOG_SD: f64 = 0.22;
/// A series whose level is under this share of the usual is of a dead device, however much the
/// sound ones differ: an SD cannot say so once it is a fifth of the level.
const DEAD_LEVEL: f64 = 0.01;

/// A property of each channel of a series.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Property {
    /// The median: far off for a dead or shorted device.
    Level,
    /// The SD: small for a device that does not respond.
    Spread,
    /// The typical change from one point to the next.
    Noise,
    /// The largest change from one point to the next: large for a spike or a lost contact.
    Jump,
}

impl Property {
    pub const ALL: [Property; 4] = [Self::Level, Self::Spread, Self::Noise, Self::Jump];

    fn name(self) -> &'static str {
        ["level", "spread", "noise", "jump"][self as usize]
    }

    fn measure(self, values: &[f64]) -> f64 {
        let changes = || values.windows(2).map(|pair| pair[1] - pair[0]);
        match self {
            Self::Level => median(values),
            Self::Spread => mean_and_sd(values).1.ln(),
            Self::Noise => median_and_robust_sd(&changes().collect::<Vec<_>>()).1.ln(),
            Self::Jump => changes().map(f64::abs).fold(f64::NAN, f64::max).ln(),
        }
    }
}

/// What is usual: the centre and SD of each column of a table, or each property of each channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Norms {
    properties: Vec<Property>,
    usual: Vec<(f64, f64)>,
    /// The levels that are clear of zero, by position in `usual`, with the least that is alive.
    floors: Vec<(usize, f64)>,
}

impl Norms {
    /// `None` if there are too few samples.
    pub fn fit(values: &Values, samples: &[usize], properties: &[Property]) -> Option<Self> {
        if samples.len() < LEAST_SAMPLES {
            return None;
        }
        let is_table = values.shape.form == Form::Table;
        let properties = if is_table { vec![Property::Level] } else { properties.to_vec() };
        let mut norms = Self { properties, usual: Vec::new(), floors: Vec::new() };
        let measured: Vec<_> =
            samples.iter().map(|&sample| norms.measure(values, sample)).collect();
        for (at, property) in norms.properties.iter().cycle().take(measured[0].len()).enumerate() {
            let column: Vec<_> = measured.iter().map(|sample| sample[at]).collect();
            let (centre, sd) = median_and_robust_sd(&column);
            if *property == Property::Level && centre.abs() > 2.0 * sd {
                norms.floors.push((at, DEAD_LEVEL * centre.abs()));
            }
            let least = if *property == Property::Level { 0.0 } else { LEAST_LOG_SD };
            // The SD of a few samples is often far too small by chance, and would drop sound ones.
            let doubt = 1.0 + 8.0 / samples.len() as f64;
            norms.usual.push((centre, (sd * doubt).max(least)));
        }
        Some(norms)
    }

    /// Why a sample is an outlier, if anything about it is over `threshold` SDs from the usual.
    pub fn judge(&self, values: &Values, sample: usize, threshold: f64) -> Option<String> {
        let measured = self.measure(values, sample);
        // A level that is the same in all but for rounding, as after centring, says nothing.
        let size = values.numbers[sample].iter().fold(0.0, |size, it| it.abs().max(size));
        let is_series = values.shape.form == Form::Series;
        let rounding = if is_series { size * 1e-9 } else { 0.0 };
        // A dead device has no signal either, whereas a sound one may cross zero.
        let is_dead = |&&(at, floor): &&(usize, f64)| {
            let mut series = values.channel(sample, at / self.properties.len());
            is_series && measured[at].abs() < floor && series.all(|it| it.abs() < 5.0 * floor)
        };
        if let Some((at, _)) = self.floors.iter().find(is_dead) {
            let channel = &values.shape.channels[at / self.properties.len()].name;
            return Some(format!("the level of {channel} is under 1% of the usual"));
        }
        let scores = measured.iter().zip(&self.usual).zip(self.properties.iter().cycle());
        let scores = scores.map(|((value, (centre, sd)), property)| match property {
            Property::Level => (value - centre) / sd.max(rounding),
            _ => (value - centre) / sd,
        });
        let (at, score) = (scores.enumerate().filter(|(_, score)| score.abs() > threshold))
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let channel = &values.shape.channels[at / self.properties.len()].name;
        let property = self.properties[at % self.properties.len()];
        let side = if score > 0.0 { "above" } else { "below" };
        Some(match property {
            _ if !is_series => format!("{channel} is {:.1} SDs {side} the median", score.abs()),
            Property::Level => {
                format!("the level of {channel} is {:.1} SDs {side} the usual", score.abs())
            }
            _ if measured[at] == f64::NEG_INFINITY => {
                format!("{channel} has no {}", property.name())
            }
            _ => {
                let ratio = (measured[at] - self.usual[at].0).abs().exp();
                format!("the {} of {channel} is {ratio:.1} times {side} the usual", property.name())
            }
        })
    }

    fn measure(&self, values: &Values, sample: usize) -> Vec<f64> {
        if values.shape.form == Form::Table {
            return values.numbers[sample].to_vec();
        }
        let mut measured = Vec::new();
        for channel in 0..values.width() {
            let series: Vec<_> = values.channel(sample, channel).collect();
            measured.extend(self.properties.iter().map(|property| property.measure(&series)));
        }
        measured
    }
}
