//! Dealing whole groups into parts, so that each part gets its share of every class.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Gives each sample's part, from its unit and its stratum. No part is left empty, so there must
/// be as many units as parts.
///
/// Each unit goes to the part that is furthest behind its share of what has been dealt so far,
/// counting both the unit's strata and the total. Large units go first, for small ones to even out.
pub(super) fn deal(units: &[usize], strata: &[usize], shares: &[f64], seed: u64) -> Vec<usize> {
    let count = |codes: &[usize]| codes.iter().max().map_or(0, |last| last + 1);
    let mut contents = vec![BTreeMap::new(); count(units)];
    for (&unit, &stratum) in units.iter().zip(strata) {
        *contents[unit].entry(stratum).or_insert(0.0) += 1.0;
    }
    let size = |unit: usize| contents[unit].values().sum::<f64>();
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<_> = (0..contents.len()).collect();
    order.shuffle(&mut random);
    // Sizes count only roughly, or groups of unequal sizes would be dealt alike for every seed.
    order.sort_by_cached_key(|&unit| {
        let magnitude = (size(unit).log(4.0) + random.random::<f64>()) as i32;
        (-magnitude, contents[unit].keys().next().copied())
    });

    let mut owed = vec![vec![0.0; count(strata)]; shares.len()];
    let mut owed_in_all = vec![0.0; shares.len()];
    let mut dealt = vec![Vec::new(); shares.len()];
    for unit in order {
        let (content, size) = (&contents[unit], size(unit));
        let mut best = (f64::NEG_INFINITY, 0);
        for (part, share) in shares.iter().enumerate() {
            owed_in_all[part] += share * size;
            // A unit spread over several strata weighs on the total as it does on each of them.
            let mut need = owed_in_all[part] * size / content.len() as f64;
            for (&stratum, samples) in content {
                owed[part][stratum] += share * samples;
                need += owed[part][stratum] * samples;
            }
            if need > best.0 + 1e-9 {
                best = (need, part);
            }
        }
        owed_in_all[best.1] -= size;
        content.iter().for_each(|(&stratum, samples)| owed[best.1][stratum] -= samples);
        dealt[best.1].push(unit);
    }
    while let Some(empty) = dealt.iter().position(Vec::is_empty) {
        let fullest = dealt.iter_mut().max_by_key(|units| units.len()).and_then(Vec::pop);
        dealt[empty].extend(fullest);
    }

    let mut places = vec![0; contents.len()];
    for (part, units) in dealt.iter().enumerate() {
        units.iter().for_each(|&unit| places[unit] = part);
    }
    units.iter().map(|&unit| places[unit]).collect()
}
