//! Finding the places in an image that look like a template.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Correlation, Image, Objects, correlate};

/// More matches than this in one image are a wrong threshold, not beads.
const MOST_MATCHES: usize = 1_000_000;

/// In pixels, from the top left corner of the image.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bead {
    pub x: f32,
    pub y: f32,
    pub radius: f32,
    pub score: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Search {
    /// How a place is scored.
    pub method: Correlation,
    /// The least score of a match, up to 1. By default 0.55; `plain` has no default.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub threshold: Option<f64>,
    /// The least SD of a match, as a share of the template's. It keeps out noise that has the right shape.
    #[schemars(range(min = 0, max = 1))]
    pub contrast: f64,
    /// The sizes at which the template is tried.
    #[schemars(length(min = 1, max = 100), inner(range(min = 0.05, max = 20)))]
    pub scales: Vec<f64>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            method: Correlation::ZeroMean,
            threshold: None,
            contrast: 0.1,
            scales: vec![0.9, 1.0, 1.15],
        }
    }
}

impl Bead {
    pub(crate) fn distance(self, other: Self) -> f32 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

/// Beads by the square that they lie in, to find those near a place.
pub(crate) struct Squares {
    side: f32,
    beads: HashMap<(i32, i32), Vec<usize>>,
}

impl Squares {
    /// For distances up to so many of the largest radius among `beads`.
    pub fn new(beads: &[Bead], radii: f32) -> Self {
        Self {
            side: radii * beads.iter().map(|it| it.radius).fold(1.0, f32::max),
            beads: HashMap::new(),
        }
    }

    fn of(&self, bead: Bead) -> (i32, i32) {
        ((bead.x / self.side) as i32, (bead.y / self.side) as i32)
    }

    pub fn add(&mut self, bead: Bead, at: usize) {
        self.beads.entry(self.of(bead)).or_default().push(at);
    }

    pub fn around(&self, bead: Bead) -> impl Iterator<Item = usize> + '_ {
        let (x, y) = self.of(bead);
        (0..9)
            .filter_map(move |at| self.beads.get(&(x + at % 3 - 1, y + at / 3 - 1)))
            .flatten()
            .copied()
    }
}

impl Search {
    pub const USUAL_THRESHOLD: f64 = 0.55;

    /// The beads from top to bottom. Of matches within a radius of each other, the best stays.
    ///
    /// A template that `is_drawn` has no contrast to go by, so the best match stands in for it.
    pub fn find(&self, image: Image, template: &Image, is_drawn: bool) -> Result<Vec<Bead>> {
        let (image, template, mut matches) = (image.grey(), template.clone().grey(), Vec::new());
        for scale in &self.scales {
            let [width, height] =
                [template.width, template.height].map(|it| (it as f64 * scale).round() as usize);
            ensure!(
                width.min(height) > 2 && width <= image.width && height <= image.height,
                "at the scale {scale} the template has {width} × {height} pixels, and the image {} × {}; \
                 it must fit in the image, and be at least 3 × 3",
                image.width,
                image.height
            );
            let template = template.clone().resize(width, height);
            ensure!(
                template.values.iter().any(|it| *it != template.values[0]),
                "the template is blank"
            );
            self.peaks(&image, &template, &mut matches)?;
        }
        matches.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        let own = template.contrast((0, 0), (template.width, template.height));
        let least = self.contrast * matches.first().filter(|_| is_drawn).map_or(own, |best| best.1);
        let matches: Vec<_> =
            matches.into_iter().filter(|it| it.1 >= least).map(|it| it.0).collect();
        let (mut squares, mut beads) = (Squares::new(&matches, 1.0), Vec::<Bead>::new());
        for bead in matches {
            if squares
                .around(bead)
                .all(|at| beads[at].distance(bead) > beads[at].radius.max(bead.radius))
            {
                squares.add(bead, beads.len());
                beads.push(bead);
            }
        }
        beads.sort_by(|a, b| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
        Ok(beads)
    }

    /// Adds each place that scores enough, and no less than its neighbours, with its contrast.
    fn peaks(&self, image: &Image, template: &Image, matches: &mut Vec<(Bead, f64)>) -> Result<()> {
        let (scores, width) = correlate(image, template, self.method);
        let (threshold, height) =
            (self.threshold.unwrap_or(Self::USUAL_THRESHOLD) as f32, scores.len() / width);
        let (across, down) = (template.width as f32, template.height as f32);
        for (at, &score) in scores.iter().enumerate().filter(|(_, score)| **score >= threshold) {
            let (x, y) = (at % width, at / width);
            let near = |y: usize| &scores[y * width..][x.saturating_sub(1)..width.min(x + 2)];
            if (y.saturating_sub(1)..height.min(y + 2)).flat_map(near).all(|other| *other <= score)
            {
                let radius = (across + down) / 4.0;
                let bead =
                    Bead { x: x as f32 + across / 2.0, y: y as f32 + down / 2.0, radius, score };
                matches.push((bead, image.contrast((x, y), (template.width, template.height))));
                ensure!(
                    matches.len() <= MOST_MATCHES,
                    "over {MOST_MATCHES} places match: raise `threshold`"
                );
            }
        }
        Ok(())
    }
}

impl Image {
    /// The SD in a window of a grey image, as a share of white.
    fn contrast(&self, (left, top): (usize, usize), (width, height): (usize, usize)) -> f64 {
        let values = (top..top + height)
            .flat_map(|y| &self.row(y)[left..][..width])
            .map(|&it| u64::from(it));
        let (sum, squares) =
            values.fold((0, 0), |(sum, squares), it| (sum + it, squares + it * it));
        let [mean, square] = [sum, squares].map(|it| it as f64 / (width * height) as f64);
        (square - mean * mean).max(0.0).sqrt() / f64::from(self.full)
    }

    /// A template of a plain round bead, which fills it.
    pub fn disc(radius: usize, objects: Objects) -> Self {
        const FINER: usize = 4;
        let (side, reach) = (2 * radius * FINER, (radius * FINER) as f64);
        let value = |at: usize| {
            let [x, y] = [at % side, at / side].map(|it| it as f64 + 0.5 - reach);
            255 * u16::from((x.hypot(y) < reach) == (objects == Objects::Bright))
        };
        let values = (0..side * side).map(value).collect();
        Self { width: side, height: side, channels: 1, full: 255, values }
            .resize(2 * radius, 2 * radius)
    }
}
