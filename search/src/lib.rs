//! Where a search of hyperparameters looks next.
//!
//! A place is a share from 0 to 1 along each dimension. Each function depends on its arguments
//! alone, so a search can be replayed, and a longer one starts as a shorter one did.

mod parzen;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::parzen::Parzen;

/// How many trials are drawn at random before there is enough to learn from.
pub const STARTUP: usize = 10;
/// How many places are drawn near the good trials, of which the most promising is tried.
const CANDIDATES: usize = 24;
/// A tenth of the trials count as good, up to this many.
const MOST_GOOD: usize = 25;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Continuous,
    /// So many values, of which neighbours are alike.
    Ordered(usize),
    /// So many values in no order.
    Unordered(usize),
}

impl Dimension {
    /// The place of the value at `index`: the middle of its share of the dimension.
    pub fn place(self, index: usize) -> f64 {
        (index as f64 + 0.5) / self.count() as f64
    }

    /// The value that a place falls on.
    pub fn index(self, place: f64) -> usize {
        ((place * self.count() as f64) as usize).min(self.count() - 1)
    }

    fn count(self) -> usize {
        match self {
            Self::Continuous => 1,
            Self::Ordered(count) | Self::Unordered(count) => count,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// `None` along a dimension that it turned out not to use.
    pub place: Vec<Option<f64>>,
    /// Higher is better. `None` if it failed or is not back yet, which both count as bad.
    pub merit: Option<f64>,
}

/// The `draw`th place of a random search.
pub fn random(dimensions: usize, seed: u64, draw: u64) -> Vec<f64> {
    generator(seed, 2 * draw).random_iter().take(dimensions).collect()
}

/// Places to try next, the most promising first, by the tree-structured Parzen estimator
/// (Bergstra et al. 2011) with one kernel over all dimensions (Falkner et al. 2018).
pub fn promising(space: &[Dimension], trials: &[Trial], seed: u64) -> Vec<Vec<f64>> {
    let merit = |trial: &Trial| trial.merit.unwrap_or(f64::NEG_INFINITY);
    let mut ranked: Vec<_> = trials.iter().collect();
    ranked.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let scored = ranked.partition_point(|trial| trial.merit.is_some());
    let (good, bad) = ranked.split_at(trials.len().div_ceil(10).min(MOST_GOOD).min(scored));
    let (good, bad) = (Parzen::around(space, good), Parzen::around(space, bad));

    let mut random = generator(seed, 2 * trials.len() as u64 + 1);
    let promise = |place: Vec<f64>| (good.log_density(&place) - bad.log_density(&place), place);
    let mut places: Vec<_> = (0..CANDIDATES).map(|_| good.draw(&mut random)).map(promise).collect();
    places.sort_by(|a, b| b.0.total_cmp(&a.0));
    places.into_iter().map(|(_, place)| place).collect()
}

fn generator(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(stream);
    random
}
