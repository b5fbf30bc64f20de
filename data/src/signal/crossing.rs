//! Where an amplification curve rises through a threshold: its quantification cycle, Cq.

use anyhow::Result;

use super::{Baseline, BaselineMethod, Peaks, Stretch};
use crate::Dataset;
use crate::forecast::Curve;
use crate::statistics::mean_and_sd;

/// One channel of each sample, less the straight line through its `baseline`.
pub fn above_baseline(mut data: Dataset, channel: usize, baseline: Stretch) -> Result<Vec<Curve>> {
    let (method, windows) = (BaselineMethod::Polynomial, vec![baseline]);
    Baseline {
        method,
        order: Some(1),
        windows,
        smoothness: None,
        asymmetry: None,
        peaks: Peaks::Up,
    }
    .apply(&mut data)?;
    (0..data.len()).map(|sample| Curve::of(&data, sample, channel)).collect()
}

impl Curve {
    /// The SD of the values in a stretch, with n − 1 in the denominator.
    pub fn noise(&self, stretch: Stretch) -> f64 {
        let inside = self.points().into_iter().filter(|point| stretch.contains(point.0));
        let values: Vec<_> = inside.map(|point| point.1).collect();
        mean_and_sd(&values).1 * (values.len() as f64 / (values.len() as f64 - 1.0)).sqrt()
    }

    /// When it rises through a positive threshold for good, which a spike does not. Between two
    /// points it is taken to grow exponentially.
    pub fn crossing(&self, threshold: f64) -> Option<f64> {
        let below = self.values.iter().rposition(|value| *value < threshold)?;
        let (low, high) = (self.values[below], *self.values.get(below + 1)?);
        let share = match low > 0.0 {
            true => (threshold / low).ln() / (high / low).ln(),
            false => (threshold - low) / (high - low),
        };
        Some(self.times[below] + share * (self.times[below + 1] - self.times[below]))
    }
}
