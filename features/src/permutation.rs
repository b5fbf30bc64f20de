//! Permutation importance: how much a model's score falls when one feature is shuffled.

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::Host;

/// The mean fall of `score` over `rounds` shuffles of each column. `rows` holds rows of `width`
/// values, and `score` is given the like. Every column gets the same shuffles.
pub fn importance<T: Copy + Sync>(
    (rows, width): (&[T], usize),
    (rounds, seed): (usize, u64),
    host: &dyn Host,
    score: impl Fn(Vec<T>) -> Result<f64> + Sync,
) -> Result<Vec<f64>> {
    let whole = score(rows.to_vec())?;
    let fall = |column: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut values: Vec<_> = rows.iter().skip(column).step_by(width).copied().collect();
        let mut fall = 0.0;
        for _ in 0..rounds {
            host.check()?;
            values.shuffle(&mut random);
            let mut shuffled = rows.to_vec();
            shuffled.chunks_mut(width).zip(&values).for_each(|(row, &value)| row[column] = value);
            fall += whole - score(shuffled)?;
        }
        Ok(fall / rounds as f64)
    };
    host.map(0..width, |column| Ok(fall(column)))?.into_iter().collect()
}
