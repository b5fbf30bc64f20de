//! The distances from samples to all others, and the nearest among them.

use anyhow::Result;
use pulp::{Arch, Simd, WithSimd};

use crate::lanes::{LANES, Lanes};
use crate::{Host, Matrix};

/// The samples whose distances are summed together, each in a register of its own.
const TILE: usize = 8;
/// The samples in a piece of work. They share one pass through memory.
const PIECE: usize = 4 * TILE;

#[derive(Clone, Copy)]
pub(crate) enum Distance {
    Manhattan,
    SquaredEuclidean,
}

/// Samples in single precision, so their values should be centred and of ordinary size.
pub(crate) struct Cloud {
    count: usize,
    width: usize,
    /// For each run of samples, each feature.
    blocks: Vec<Lanes>,
}

impl Cloud {
    pub fn new(samples: &Matrix) -> Self {
        let (count, width) = (samples.height(), samples.width);
        let mut blocks = vec![[0.0; LANES]; count.div_ceil(LANES) * width];
        for (at, row) in samples.view().rows().enumerate() {
            for (slot, &value) in blocks[at / LANES * width..].iter_mut().zip(row) {
                slot[at % LANES] = value as f32;
            }
        }
        Self { count, width, blocks }
    }

    /// Gives `visit` each of `queries` with its distance to every sample, infinite to itself.
    pub fn scan<T: Send>(
        &self,
        queries: &[usize],
        distance: Distance,
        host: &dyn Host,
        visit: impl Fn(usize, &[f32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let pieces = host.map(queries.chunks(PIECE), |queries| {
            let mut distances = self.distances(queries, distance);
            let rows = distances.chunks_mut(self.count.div_ceil(LANES));
            let visited = queries.iter().zip(rows).map(|(&query, row)| {
                let row = &mut row.as_flattened_mut()[..self.count];
                row[query] = f32::INFINITY;
                visit(query, row)
            });
            Ok(visited.collect::<Vec<_>>())
        })?;
        Ok(pieces.into_iter().flatten().collect())
    }

    fn distances(&self, queries: &[usize], distance: Distance) -> Vec<Lanes> {
        let (width, runs) = (self.width, self.count.div_ceil(LANES));
        let mut tiles = vec![[0.0; TILE]; queries.len().div_ceil(TILE) * width];
        for (at, query) in queries.iter().enumerate() {
            let own = &self.blocks[query / LANES * width..][..width];
            for (slot, feature) in tiles[at / TILE * width..].iter_mut().zip(own) {
                slot[at % TILE] = feature[query % LANES];
            }
        }
        let mut distances = vec![[0.0; LANES]; queries.len().next_multiple_of(TILE) * runs];
        for (run, block) in self.blocks.chunks_exact(width).enumerate() {
            for (at, tile) in tiles.chunks_exact(width).enumerate() {
                let sums = Arch::new().dispatch(Tile { block, tile, distance });
                for (query, sum) in sums.into_iter().enumerate() {
                    distances[(at * TILE + query) * runs + run] = sum;
                }
            }
        }
        distances
    }
}

/// The distances from a tile of queries to a run of samples. The vectors are explicit, as the
/// compiler would otherwise lay them across the queries and gather every value.
struct Tile<'a> {
    block: &'a [Lanes],
    tile: &'a [[f32; TILE]],
    distance: Distance,
}

impl Tile<'_> {
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, add: impl Fn(S::f32s, S::f32s) -> S::f32s) -> [Lanes; TILE] {
        let (vectors, parts) = (S::as_simd_f32s(self.block.as_flattened()).0, LANES / S::F32_LANES);
        let mut all = [[0.0; LANES]; TILE];
        for part in 0..parts {
            let mut sums = [simd.splat_f32s(0.0); TILE];
            for (theirs, own) in vectors.chunks_exact(parts).zip(self.tile) {
                for (sum, &own) in sums.iter_mut().zip(own) {
                    *sum = add(*sum, simd.sub_f32s(theirs[part], simd.splat_f32s(own)));
                }
            }
            for (lanes, sum) in all.iter_mut().zip(sums) {
                S::as_mut_simd_f32s(lanes).0[part] = sum;
            }
        }
        all
    }
}

impl WithSimd for Tile<'_> {
    type Output = [Lanes; TILE];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        match self.distance {
            Distance::Manhattan => self.sum(
                simd,
                #[inline(always)]
                |sum, gap| simd.add_f32s(sum, simd.abs_f32s(gap)),
            ),
            Distance::SquaredEuclidean => self.sum(
                simd,
                #[inline(always)]
                |sum, gap| simd.mul_add_f32s(gap, gap, sum),
            ),
        }
    }
}

/// The positions of up to `count` least finite distances, nearest first. Of equals, the earliest.
pub(crate) fn nearest(distances: &[f32], count: usize) -> Vec<usize> {
    // The bits of a distance rise as it does, so that one integer orders by it and then by place.
    let mut kept: Vec<u64> = Vec::with_capacity(2 * count + LANES);
    let mut bound = f32::INFINITY;
    for (run, distances) in distances.chunks(LANES).enumerate() {
        if !distances.iter().fold(false, |any, &distance| any | (distance < bound)) {
            continue;
        }
        let close = distances.iter().zip(run * LANES..).filter(|it| *it.0 < bound);
        kept.extend(close.map(|(distance, at)| u64::from(distance.to_bits()) << 32 | at as u64));
        if kept.len() >= 2 * count {
            bound = f32::from_bits((*kept.select_nth_unstable(count - 1).1 >> 32) as u32);
            kept.truncate(count);
        }
    }
    kept.sort_unstable();
    kept.into_iter().take(count).map(|entry| entry as u32 as usize).collect()
}
