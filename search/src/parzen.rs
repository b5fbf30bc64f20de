//! A density over the search space: a kernel at each of some trials, and one that is flat.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::{Dimension, Trial};

/// No kernel is narrower than this share of its dimension.
const LEAST_WIDTH: f64 = 0.02;

/// One kernel along one dimension.
#[derive(Clone, Copy)]
enum Bump {
    Flat,
    /// A normal density cut to 0..1, with the logarithm of its height.
    Normal {
        centre: f64,
        width: f64,
        peak: f64,
    },
    /// One value with the chance `stay`, and otherwise any value.
    Favourite {
        index: usize,
        stay: f64,
    },
}

pub(crate) struct Parzen<'a> {
    space: &'a [Dimension],
    /// By dimension, then by kernel. All kernels weigh the same.
    bumps: Vec<Vec<Bump>>,
    kernels: usize,
}

impl<'a> Parzen<'a> {
    pub fn around(space: &'a [Dimension], trials: &[&Trial]) -> Self {
        let along = |(at, &dimension): (usize, &Dimension)| {
            let places = || trials.iter().map(|trial| trial.place[at]);
            let mut sorted: Vec<_> = places().flatten().collect();
            sorted.sort_by(f64::total_cmp);
            let bump = |place: Option<f64>| {
                place.map_or(Bump::Flat, |it| Bump::at(it, dimension, &sorted))
            };
            places().chain([None]).map(bump).collect()
        };
        Self {
            space,
            bumps: space.iter().enumerate().map(along).collect(),
            kernels: trials.len() + 1,
        }
    }

    pub fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        let kernel = random.random_range(0..self.kernels);
        let along = |(&dimension, bumps): (&Dimension, &Vec<Bump>)| {
            let place = bumps[kernel].draw(dimension, random);
            match dimension {
                Dimension::Continuous => place,
                _ => dimension.place(dimension.index(place)),
            }
        };
        self.space.iter().zip(&self.bumps).map(along).collect()
    }

    pub fn log_density(&self, place: &[f64]) -> f64 {
        let mut logs = vec![0.0; self.kernels];
        for ((&dimension, bumps), &place) in self.space.iter().zip(&self.bumps).zip(place) {
            logs.iter_mut()
                .zip(bumps)
                .for_each(|(log, it)| *log += it.log_density(dimension, place));
        }
        // The flat kernel keeps the sum at 1 or more.
        libm::log(logs.into_iter().map(libm::exp).sum::<f64>() / self.kernels as f64)
    }
}

impl Bump {
    /// A kernel as wide as the gap to its further neighbour among `sorted`, and wider while they are few.
    fn at(centre: f64, dimension: Dimension, sorted: &[f64]) -> Self {
        let count = sorted.len() as f64;
        let least = match dimension {
            Dimension::Unordered(_) => {
                return Self::Favourite {
                    index: dimension.index(centre),
                    stay: count / (count + 2.0),
                };
            }
            Dimension::Ordered(values) => LEAST_WIDTH.max(0.5 / values as f64),
            Dimension::Continuous => LEAST_WIDTH,
        };
        let at = sorted.partition_point(|&other| other < centre);
        let neighbours = [at.checked_sub(1), Some(at + 1)].map(|at| sorted.get(at?));
        let gap = neighbours.iter().flatten().map(|it| (*it - centre).abs()).fold(0.0, f64::max);
        let width = gap.max(least).max(0.5 / (count + 1.0));
        let below = |end: f64| 0.5 * libm::erf((end - centre) / width * FRAC_1_SQRT_2);
        Self::Normal {
            centre,
            width,
            peak: -libm::log(width * TAU.sqrt() * (below(1.0) - below(0.0))),
        }
    }

    fn draw(self, dimension: Dimension, random: &mut impl Rng) -> f64 {
        match self {
            Self::Favourite { index, stay } if random.random_bool(stay) => dimension.place(index),
            Self::Flat | Self::Favourite { .. } => random.random(),
            Self::Normal { centre, width, .. } => loop {
                let place = centre + width * random.sample::<f64, _>(StandardNormal);
                if (0.0..1.0).contains(&place) {
                    return place;
                }
            },
        }
    }

    fn log_density(self, dimension: Dimension, place: f64) -> f64 {
        match self {
            Self::Flat => 0.0,
            Self::Normal { centre, width, peak } => peak - 0.5 * ((place - centre) / width).powi(2),
            Self::Favourite { index, stay } => {
                let is_it = f64::from(dimension.index(place) == index);
                libm::log(1.0 - stay + is_it * stay * dimension.count() as f64)
            }
        }
    }
}
