//! Normalised cross-correlation of a template with every window of an image.
//!
//! The image is cut into tiles that fit the processor's cache, and each is correlated through its
//! Fourier transform. As the template is real, two tiles go through as one of complex numbers.

use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Image;

/// A window whose squares sum to less than this, as a share of white squared, scores 0. There, the
/// transform's rounding would be all of the score.
const FLATTEST: f64 = 2e-6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Correlation {
    /// With the means taken out, so that uneven light does not matter: OpenCV's `TM_CCOEFF_NORMED`.
    #[default]
    ZeroMean,
    /// Of the values as they are: `TM_CCORR_NORMED`. Even bare background scores high.
    Plain,
}

struct Transform {
    side: usize,
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    tile: Vec<Complex32>,
    turned: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Transform {
    fn new(side: usize) -> Self {
        let mut planner = FftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(side), planner.plan_fft_inverse(side));
        let zeros = |count| vec![Complex32::ZERO; count];
        let scratch =
            zeros(forward.get_inplace_scratch_len().max(inverse.get_inplace_scratch_len()));
        Self {
            side,
            forward,
            inverse,
            tile: zeros(side * side),
            turned: zeros(side * side),
            scratch,
        }
    }

    /// Leaves the spectrum of `tile`, transposed, in `turned`.
    fn analyse(&mut self) {
        self.forward.process_with_scratch(&mut self.tile, &mut self.scratch);
        transpose::transpose(&self.tile, &mut self.turned, self.side, self.side);
        self.forward.process_with_scratch(&mut self.turned, &mut self.scratch);
    }

    /// Replaces the first `rows` of `tile` by its convolution with what has this spectrum.
    fn filter(&mut self, spectrum: &[Complex32], rows: usize) {
        self.analyse();
        self.turned.iter_mut().zip(spectrum).for_each(|(value, factor)| *value *= factor);
        self.inverse.process_with_scratch(&mut self.turned, &mut self.scratch);
        transpose::transpose(&self.turned, &mut self.tile, self.side, self.side);
        self.inverse.process_with_scratch(&mut self.tile[..rows * self.side], &mut self.scratch);
    }
}

/// The score of each window by its top left corner, and how many there are in a row. Both images
/// are grey, and the template is no larger than the image.
pub fn correlate(image: &Image, template: &Image, method: Correlation) -> (Vec<f32>, usize) {
    let (width, height) = (image.width + 1 - template.width, image.height + 1 - template.height);
    let side =
        (4 * template.width.max(template.height)).max(128).min(image.width.max(image.height));
    let side = side.next_power_of_two();
    let (across, down) = (side + 1 - template.width, side + 1 - template.height);

    let count = template.values.len() as f64;
    let sum: f64 = template.values.iter().copied().map(f64::from).sum();
    let mean = if method == Correlation::ZeroMean { sum / count } else { 0.0 };
    let norm = template.values.iter().map(|&it| (f64::from(it) - mean).powi(2)).sum::<f64>().sqrt();
    let mut transform = Transform::new(side);
    for (tile, row) in transform.tile.chunks_mut(side).zip(template.rows()) {
        tile.iter_mut()
            .zip(row)
            .for_each(|(tile, &it)| tile.re = ((f64::from(it) - mean) / norm) as f32);
    }
    transform.analyse();
    let spectrum: Vec<_> =
        transform.turned.iter().map(|it| it.conj() / (side * side) as f32).collect();
    let gain = ((sum - mean * count) / norm) as f32;

    let (mut scores, mut windows) =
        (vec![0.0; width * height], Windows::new(image, template, method));
    for (strip, scores) in scores.chunks_mut(down * width).enumerate() {
        let top = strip * down;
        for left in (0..width).step_by(2 * across) {
            // Rounding is relative to a tile's values, so they are taken from one of their own.
            let level = f32::from(image.row(top)[left]);
            transform.tile.fill(Complex32::ZERO);
            for (tile, row) in transform.tile.chunks_mut(side).zip(image.rows().skip(top)) {
                let next = row.get(left + across..).unwrap_or_default();
                tile.iter_mut()
                    .zip(&row[left..])
                    .for_each(|(tile, &it)| tile.re = f32::from(it) - level);
                tile.iter_mut().zip(next).for_each(|(tile, &it)| tile.im = f32::from(it) - level);
            }
            transform.filter(&spectrum, scores.len() / width);
            for (tile, row) in transform.tile.chunks(side).zip(scores.chunks_mut(width)) {
                let (first, next) = row[left..].split_at_mut(across.min(width - left));
                first.iter_mut().zip(tile).for_each(|(score, it)| *score = it.re + level * gain);
                next.iter_mut()
                    .zip(&tile[..across])
                    .for_each(|(score, it)| *score = it.im + level * gain);
            }
        }
        scores.chunks_mut(width).zip(top..).for_each(|(row, y)| windows.divide(row, y));
    }
    (scores, width)
}

/// The sums, and sums of squares, of a row of windows as it moves down the image.
struct Windows<'a> {
    image: &'a Image,
    template: &'a Image,
    method: Correlation,
    columns: Vec<[u64; 2]>,
    squares: Vec<f32>,
}

impl<'a> Windows<'a> {
    fn new(image: &'a Image, template: &'a Image, method: Correlation) -> Self {
        let mut windows = Self {
            image,
            template,
            method,
            columns: vec![[0; 2]; image.width],
            squares: Vec::new(),
        };
        (0..template.height - 1).for_each(|y| windows.change(y, u64::wrapping_add));
        windows
    }

    fn change(&mut self, y: usize, by: impl Fn(u64, u64) -> u64) {
        for ([sum, squares], &value) in self.columns.iter_mut().zip(self.image.row(y)) {
            (*sum, *squares) = (by(*sum, value.into()), by(*squares, u64::from(value).pow(2)));
        }
    }

    /// Divides a row of products by their windows' norms. Rows come in order.
    fn divide(&mut self, scores: &mut [f32], y: usize) {
        self.change(y + self.template.height - 1, u64::wrapping_add);
        let share =
            f64::from(self.method == Correlation::ZeroMean) / self.template.values.len() as f64;
        let (before, entering) = self.columns.split_at(self.template.width - 1);
        let mut sums = before.iter().fold([0, 0], |sums, it| [sums[0] + it[0], sums[1] + it[1]]);
        self.squares.clear();
        self.squares.extend(entering.iter().zip(&self.columns).map(|(new, old)| {
            let [sum, squares] = [sums[0] + new[0], sums[1] + new[1]];
            sums = [sum - old[0], squares - old[1]];
            (squares as i64 as f64 - (sum as i64 as f64).powi(2) * share) as f32
        }));
        let least = (FLATTEST * f64::from(self.image.full).powi(2)) as f32;
        for (score, &squares) in scores.iter_mut().zip(&self.squares) {
            *score = if squares > least { *score / squares.sqrt() } else { 0.0 };
        }
        self.change(y, u64::wrapping_sub);
    }
}
