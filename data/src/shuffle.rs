//! Shuffling targets for a permutation test, among the samples that chance could exchange.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Lineage, Parts, Targets};

/// For each sample, the sample whose target it gets.
///
/// Where a target belongs to a whole group, as a diagnosis to a patient, shuffling single samples
/// would make luck look rarer than it is. So such targets move group by group.
pub fn shuffled_order(
    targets: &Targets,
    parts: &Parts,
    lineage: &Lineage,
    seed: u64,
) -> Result<Vec<usize>> {
    ensure!(
        !lineage.synthetic.contains(&true),
        "synthetic samples were made from the true targets: move this node ahead of `augment`"
    );
    ensure!(targets.classes().len() > 1, "there are no different targets to shuffle");
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<_> = (0..parts.len()).collect();
    for part in parts.names() {
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        for sample in parts.samples(part).into_iter().filter(|&it| targets.labels[it].is_some()) {
            groups.entry(lineage.sources[sample][0].group).or_default().push(sample);
        }
        let code = |sample: usize| targets.labels.code(sample);
        if groups.values().all(|group| group.iter().all(|&it| code(it) == code(group[0]))) {
            let mut donors: Vec<_> = groups.values().map(|group| group[0]).collect();
            donors.shuffle(&mut random);
            for (group, donor) in groups.values().zip(donors) {
                group.iter().for_each(|&sample| order[sample] = donor);
            }
        } else {
            for group in groups.values() {
                let mut donors = group.clone();
                donors.shuffle(&mut random);
                group.iter().zip(donors).for_each(|(&sample, donor)| order[sample] = donor);
            }
        }
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Coded, Key, Part, Source, TRAIN};

    /// The targets of 24 samples in groups of 4, after a shuffle.
    fn shuffled(target: fn(usize) -> usize) -> Vec<usize> {
        let targets = Targets::from_texts("y", &(0..24).map(|it| target(it).to_string()).collect());
        let source = |sample: usize| {
            let group = Key::of(&[&(sample / 4).to_string()]);
            [Source { origin: group, group, start: 0.0, end: 0.0, horizon: 0.0 }]
        };
        let lineage =
            Lineage { sources: (0..24).map(source).collect(), synthetic: vec![false; 24] };
        let order = shuffled_order(&targets, &Coded::repeat(Part::named(TRAIN), 24), &lineage, 1);
        let after: Vec<_> = order.unwrap().into_iter().map(target).collect();
        assert_ne!(after, (0..24).map(target).collect::<Vec<_>>());
        after
    }

    #[test]
    fn a_target_of_a_whole_group_moves_as_a_whole() {
        assert!(shuffled(|sample| sample / 8).chunks(4).all(|group| group == [group[0]; 4]));
    }

    #[test]
    fn targets_that_vary_within_a_group_stay_in_it() {
        let groups: Vec<_> = shuffled(|sample| sample).iter().map(|target| target / 4).collect();
        assert!(groups.is_sorted());
    }
}
