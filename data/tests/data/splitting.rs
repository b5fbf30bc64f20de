//! Properties of splits, on random groups and classes.

use labsweep_data::augment::{Amount, Method, Weight, augment};
use labsweep_data::leakage::HeldOut;
use labsweep_data::split::{Rule, Split};
use labsweep_data::{Dataset, Parts};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::preparation::series;

fn dataset(classes: &[usize], groups: &[usize]) -> Dataset {
    let mut data = series((0..classes.len()).map(|at| vec![at as f64]).collect(), classes.to_vec());
    data.metadata.insert("group".to_owned(), groups.iter().map(usize::to_string).collect());
    data.group_by("group").unwrap();
    data
}

fn split(data: &Dataset, rule: Rule, seed: u64) -> Dataset {
    let split = Split { rule, seed, stratify: true, allow_leakage: false, rejoined: None };
    let (kept, parts): (_, Parts) = split.divide(data).unwrap().kept();
    Dataset { parts, ..data.select(&kept) }
}

fn shares(test: f64) -> Rule<'static> {
    Rule::Random(vec![("train".to_owned(), 1.0 - test), ("test".to_owned(), test)])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn independent_samples_get_their_share_of_each_class_and_in_all(
        classes in prop::collection::vec(0..8usize, 10..200), test in 0.1..0.6, seed: u64,
    ) {
        let data = split(&dataset(&classes, &Vec::from_iter(0..classes.len())), shares(test), seed);
        let held = data.parts.samples("test");
        prop_assert!((held.len() as f64 - test * classes.len() as f64).abs() < 2.0);
        for class in 0..8 {
            let all = classes.iter().filter(|&&it| it == class).count() as f64;
            let found = held.iter().filter(|&&it| classes[it] == class).count() as f64;
            prop_assert!((found - test * all).abs() < 1.5);
        }
    }

    #[test]
    fn folds_hold_each_original_out_once_and_nothing_related_stays_in_train(
        samples in prop::collection::vec((0..3usize, 0..12usize), 40..80), folds in 2..6usize, seed: u64,
    ) {
        let (classes, groups): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
        let mixup = Method::Mixup { weight: Weight::Uniform };
        let mixed = augment(&dataset(&classes, &groups), mixup, Amount::Copies(3), seed).unwrap().0;
        let mut held_out = Vec::new();
        for fold in 0..folds {
            let data = split(&mixed, Rule::Fold { folds, fold, into: "test" }, seed);
            let test = data.parts.samples("test");
            let held = HeldOut::new(&data.lineage, &test, false);
            let is_apart = |sources: &[_]| held.overlap(sources).is_none();
            let train = data.parts.samples("train");
            prop_assert!(train.iter().all(|&it| is_apart(&data.lineage.sources[it])));
            prop_assert_eq!(train.len(), mixed.lineage.sources.iter().filter(|it| is_apart(it)).count());
            let is_held = |at: usize| test.iter().any(|&it| groups[it] == groups[at]);
            prop_assert!(!test.is_empty() && (0..groups.len()).all(|at| is_held(at) == test.contains(&at)));
            held_out.extend(test);
        }
        held_out.sort_unstable();
        prop_assert_eq!(held_out, Vec::from_iter(0..classes.len()));
    }
}

#[test]
fn groups_of_one_class_each_are_stratified_and_dealt_anew_for_each_seed() {
    // Twenty patients with 4 to 23 samples each, every other one ill.
    let groups: Vec<_> = (0..20).flat_map(|group| vec![group; 4 + group]).collect();
    let data = dataset(&groups.iter().map(|group| group % 2).collect::<Vec<_>>(), &groups);
    let tests: Vec<_> =
        (0..20).map(|seed| split(&data, shares(0.3), seed).parts.samples("test")).collect();
    assert!(tests.iter().collect::<std::collections::HashSet<_>>().len() > 15);
    for test in tests {
        let ill = test.iter().filter(|&&sample| groups[sample] % 2 == 1).count();
        assert!(
            [ill, test.len() - ill].iter().all(|count| (25..=57).contains(count)),
            "{ill} of {}",
            test.len()
        );
    }
}

#[test]
fn a_column_of_dates_orders_a_split_in_time() {
    let mut data = dataset(&[0; 4], &[0; 4]);
    let rule = || Rule::Time {
        shares: vec![("train".to_owned(), 0.5), ("test".to_owned(), 0.5)],
        column: Some("day"),
    };
    let days = ["2025-10-02", "2024-12-31", "2026-01-01", "2025-09-30"];
    data.metadata.insert("day".to_owned(), days.map(str::to_owned).into_iter().collect());
    assert_eq!(split(&data, rule(), 0).parts.samples("test"), [0, 2]);
    data.metadata
        .insert("day".to_owned(), days.map(|day| format!("1/{day}")).into_iter().collect());
    assert!(
        Split { rule: rule(), seed: 0, stratify: true, allow_leakage: false, rejoined: None }
            .divide(&data)
            .is_err()
    );
}
