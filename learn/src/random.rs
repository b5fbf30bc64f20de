//! The random streams of a training. Each follows from the seed and its purpose alone, so a
//! checkpoint holds no generator.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose {
    /// Numbered by matrix.
    Weights = 1,
    /// Numbered by epoch.
    Order = 2,
    /// Numbered by step.
    Dropout = 3,
}

pub(crate) fn stream(seed: u64, purpose: Purpose, number: u64) -> ChaCha8Rng {
    let words = [seed, purpose as u64, number, 0].map(u64::to_le_bytes);
    ChaCha8Rng::from_seed(bytemuck::cast(words))
}
