//! Each value's rank within its feature. Trees sort these small integers, never the values.

use crate::Host;
use crate::error::Result;
use crate::matrix::View;

/// One cache line of a row.
const FEATURES_PER_PIECE: usize = 8;
const FEWEST_FOR_RADIX: usize = 48;

pub(super) struct Ranks<'a> {
    pub samples: View<'a>,
    /// For each feature and sample. Equal values have one rank.
    pub columns: Vec<Vec<u32>>,
}

impl<'a> Ranks<'a> {
    pub fn new(samples: View<'a>, host: &dyn Host) -> Result<Self> {
        let pieces = host.map((0..samples.width).step_by(FEATURES_PER_PIECE), |first| {
            let column = |feature: usize| {
                host.check()?;
                let mut order: Vec<_> = samples.rows().map(|row| row[feature]).zip(0..).collect();
                order.sort_unstable_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0));
                let (mut ranks, mut rank) = (vec![0; order.len()], 0);
                for pair in order.windows(2) {
                    rank += u32::from(pair[0].0 != pair[1].0);
                    ranks[pair[1].1] = rank;
                }
                Ok(ranks)
            };
            (first..samples.width).take(FEATURES_PER_PIECE).map(column).collect::<Result<Vec<_>>>()
        })?;
        Ok(Self { samples, columns: pieces.into_iter().flatten().collect() })
    }
}

/// Sorts places by rank. An entry has its rank in the high half and its place in the low.
#[derive(Default)]
pub(super) struct Sorter {
    entries: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<u32>,
}

impl Sorter {
    /// The sorted entries, unless all ranks are equal.
    pub fn sort(&mut self, ranks: impl Iterator<Item = u32>) -> Option<&[u64]> {
        let (mut lowest, mut highest) = (u32::MAX, 0);
        self.entries.clear();
        self.entries.extend(ranks.enumerate().map(|(place, rank)| {
            (lowest, highest) = (lowest.min(rank), highest.max(rank));
            u64::from(rank) << 32 | place as u64
        }));
        if lowest == highest {
            return None;
        }
        if self.entries.len() < FEWEST_FOR_RADIX {
            self.entries.sort_unstable();
        } else {
            self.sort_by_digits(lowest, (highest - lowest).ilog2() + 1);
        }
        Some(&self.entries)
    }

    fn sort_by_digits(&mut self, lowest: u32, bits: u32) {
        // Counting a digit's values should cost no more than moving the entries.
        let passes = bits.div_ceil((self.entries.len().ilog2() + 2).min(11));
        let width = bits.div_ceil(passes);
        self.spare.resize(self.entries.len(), 0);
        for pass in 0..passes {
            let digit = |entry: u64| {
                (((entry >> 32) as u32 - lowest) >> (pass * width)) as usize & ((1 << width) - 1)
            };
            self.counts.clear();
            self.counts.resize(1 << width, 0);
            let (counts, sorted) = (&mut self.counts[..], &mut self.spare[..]);
            self.entries.iter().for_each(|&entry| counts[digit(entry)] += 1);
            let mut start = 0;
            counts.iter_mut().for_each(|count| start += std::mem::replace(count, start));
            for &entry in &self.entries {
                let next = &mut counts[digit(entry)];
                sorted[*next as usize] = entry;
                *next += 1;
            }
            std::mem::swap(&mut self.entries, &mut self.spare);
        }
    }
}
