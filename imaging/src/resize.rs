//! Changing an image's size: by the mean over each new pixel's area where it shrinks, and along
//! straight lines between the old pixels where it grows.

use crate::Image;

/// For each new position along an axis, the first old one that it draws on and their weights.
fn weights(old: usize, new: usize) -> Vec<(usize, Vec<f32>)> {
    let ratio = old as f64 / new as f64;
    let of = |at: usize| {
        if new > old {
            let place = ((at as f64 + 0.5) * ratio - 0.5).clamp(0.0, old as f64 - 1.0);
            let shares = [1.0 - place.fract() as f32, place.fract() as f32];
            return (place as usize, shares[..2.min(old - place as usize)].to_vec());
        }
        let (from, to) = (at as f64 * ratio, (at + 1) as f64 * ratio);
        let overlap =
            |pixel: usize| ((to.min(pixel as f64 + 1.0) - from.max(pixel as f64)) / ratio) as f32;
        (from as usize, (from as usize..old.min(to.ceil() as usize)).map(overlap).collect())
    };
    (0..new).map(of).collect()
}

impl Image {
    pub fn resize(self, width: usize, height: usize) -> Self {
        if (width, height) == (self.width, self.height) {
            return self;
        }
        let (across, channels) = (weights(self.width, width), self.channels);
        let (mut values, mut row) =
            (Vec::with_capacity(width * height * channels), vec![0.0; self.row_length()]);
        for (first, weights) in weights(self.height, height) {
            row.fill(0.0);
            for (old, weight) in self.rows().skip(first).zip(weights) {
                row.iter_mut().zip(old).for_each(|(sum, &value)| *sum += weight * f32::from(value));
            }
            for (first, weights) in &across {
                values.extend((0..channels).map(|channel| {
                    let old = row[first * channels + channel..].iter().step_by(channels);
                    (old.zip(weights).map(|(value, weight)| value * weight).sum::<f32>() + 0.5)
                        as u16
                }));
            }
        }
        Self { width, height, values, ..self }
    }
}
