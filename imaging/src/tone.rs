//! Changes to each pixel's value: grey, contrast and thresholds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Image;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Objects {
    /// Darker than their background.
    #[default]
    Dark,
    /// Brighter than their background, as in fluorescence.
    Bright,
}

impl Image {
    /// The luma of ITU-R BT.601.
    pub fn grey(self) -> Self {
        if self.channels == 1 {
            return self;
        }
        let luma = |pixel: &[u16; 3]| {
            let [red, green, blue] = pixel.map(u32::from);
            ((9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15) as u16
        };
        Self { channels: 1, values: self.values.as_chunks().0.iter().map(luma).collect(), ..self }
    }

    pub(crate) fn stretch(mut self) -> Self {
        let (low, high) =
            self.values.iter().fold((u16::MAX, 0), |(low, high), &it| (low.min(it), high.max(it)));
        let gain = f32::from(self.full) / f32::from((high - low).max(1));
        self.values
            .iter_mut()
            .for_each(|value| *value = (f32::from(*value - low) * gain + 0.5) as u16);
        self
    }

    /// The objects in white on black. `at` is a share of white, and by default Otsu's level.
    pub(crate) fn threshold(self, at: Option<f64>, objects: Objects) -> Self {
        let mut image = self.grey();
        let level = at.map_or_else(|| image.otsu(), |share| (share * f64::from(image.full)) as u16);
        let flip = if objects == Objects::Dark { 255 } else { 0 };
        image.values.iter_mut().for_each(|value| *value = (255 * u16::from(*value > level)) ^ flip);
        Self { full: 255, ..image }
    }

    /// The highest value of the darker of the two classes that differ most.
    fn otsu(&self) -> u16 {
        // Neighbours are often equal, and would each wait for the last to be counted.
        let mut counts = vec![[0u32; 4]; usize::from(self.full) + 1];
        self.values
            .iter()
            .enumerate()
            .for_each(|(at, &value)| counts[usize::from(value)][at % 4] += 1);
        let counts =
            || counts.iter().map(|it| f64::from(it.iter().sum::<u32>())).zip(0..=self.full);
        let (all, total) =
            (self.values.len() as f64, counts().map(|(n, it)| n * f64::from(it)).sum::<f64>());
        let (mut below, mut sum, mut best) = (0.0, 0.0, (0.0, 0));
        for (count, level) in counts() {
            (below, sum) = (below + count, sum + count * f64::from(level));
            let between = (sum * all - total * below).powi(2) / (below * (all - below));
            if below < all && between > best.0 {
                best = (between, level);
            }
        }
        best.1
    }
}
