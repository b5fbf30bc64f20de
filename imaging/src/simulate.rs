//! Made-up micrographs of beads that an electric field has drawn into chains.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Bead, Image};

/// How often a place is sought for a chain before the field counts as full.
const TRIES: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Micrographs {
    /// The voltages run from 1 V to this.
    #[schemars(range(min = 1, max = 1000))]
    pub volts: usize,
    /// How many images there are of each.
    #[schemars(range(min = 1, max = 10_000))]
    pub each: usize,
    /// The width and height in pixels.
    #[schemars(range(min = 32, max = 10_000))]
    pub size: usize,
    /// About how many beads each image has.
    #[schemars(range(max = 2000))]
    pub beads: usize,
    /// Their radius in pixels.
    #[schemars(range(min = 2, max = 200))]
    pub radius: f64,
    /// The voltage at which half of the beads have a next one in their chain.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub half_voltage: f64,
}

impl Default for Micrographs {
    fn default() -> Self {
        Self { volts: 10, each: 20, size: 256, beads: 50, radius: 5.0, half_voltage: 5.0 }
    }
}

impl Micrographs {
    pub fn voltage(&self, number: usize) -> usize {
        1 + number / self.each
    }

    /// Straight chains that keep clear of each other. The pull between beads grows with the
    /// square of the voltage.
    fn scatter(&self, random: &mut ChaCha8Rng, number: usize) -> Vec<Vec<Bead>> {
        let pull = (self.voltage(number) as f64 / self.half_voltage).powi(2);
        let (size, radius) = (self.size as f32, self.radius as f32);
        let (mut chains, mut left) = (Vec::<Vec<Bead>>::new(), self.beads);
        while left > 0 {
            let longest = left.min((0.7 * size / (2.0 * radius)) as usize);
            let length =
                1 + (1..longest).take_while(|_| random.random_bool(pull / (1.0 + pull))).count();
            let attempt = |_| {
                let [x, y, turn] = [size, size, 0.3].map(|most| most * random.random::<f32>());
                let (down, across) = (0.8 + turn).sin_cos();
                let along = (0..length).map(|at| 2.0 * radius * at as f32);
                Vec::from_iter(along.map(|it| Bead {
                    x: x + it * across,
                    y: y + it * down,
                    radius,
                    score: 1.0,
                }))
            };
            let is_free = |bead: &Bead| {
                [bead.x, bead.y].iter().all(|it| (2.0 * radius..size - 2.0 * radius).contains(it))
                    && chains.iter().flatten().all(|other| bead.distance(*other) > 3.0 * radius)
            };
            let placed = (0..TRIES).map(attempt).find(|chain| chain.iter().all(is_free));
            chains.extend(placed);
            left -= length;
        }
        chains
    }

    /// Dark beads with a glint, under uneven light and with noise.
    pub(crate) fn draw(&self, seed: u64, number: usize) -> Image {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(number as u64);
        let (size, mut passed) = (self.size, vec![1.0f32; self.size * self.size]);
        for Bead { x, y, radius, .. } in self.scatter(&mut random, number).into_iter().flatten() {
            let span = |centre: f32| {
                (centre - radius - 1.0) as usize..size.min((centre + radius + 2.0) as usize)
            };
            for (row, column) in span(y).flat_map(|row| span(x).map(move |column| (row, column))) {
                let distance = (column as f32 + 0.5 - x).hypot(row as f32 + 0.5 - y);
                let (cover, glint) = (
                    (radius - distance + 0.5).clamp(0.0, 1.0),
                    (-(4.0 * distance / radius).powi(2)).exp(),
                );
                passed[row * size + column] *= 1.0 - cover * (0.8 - 0.4 * glint);
            }
        }
        let [light, across, down] = [(170.0, 40.0), (-20.0, 40.0), (-20.0, 40.0)]
            .map(|(least, range)| least + range * random.random::<f32>());
        let value = |(at, passed): (usize, f32)| {
            let light =
                light + (across * (at % size) as f32 + down * (at / size) as f32) / size as f32;
            (light * passed + random.random_range(-6.0..6.0)).clamp(0.0, 255.0) as u16
        };
        Image {
            width: size,
            height: size,
            channels: 1,
            full: 255,
            values: passed.into_iter().enumerate().map(value).collect(),
        }
    }
}
