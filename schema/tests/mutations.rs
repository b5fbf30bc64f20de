//! Garbled experiment files give errors that can be shown, and never a panic. `fuzz/` searches
//! for longer.

use labsweep_schema::{Diagnostics, Experiment};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const SOUND: &str = include_str!("../../fuzz/seeds/experiment/sweep.yaml");
const PIECES: [&str; 20] = [
    "\n", "  ", "\t", ":", ": ", "- ", "[", "]", "{", "}", ",", "$", "${", "&a ", "*a", "'", "µ",
    "1e999", "---\n", "cases",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_error_says_where_it_is(
        changes in prop::collection::vec((any::<Index>(), 0..4usize, select(&PIECES)), 1..5),
    ) {
        let mut letters: Vec<_> = SOUND.chars().collect();
        for (at, removed, piece) in changes {
            let at = at.index(letters.len());
            letters.splice(at..letters.len().min(at + removed), piece.chars());
        }
        let mut errors = Diagnostics::default();
        let experiment = Experiment::read("e.yaml", &String::from_iter(letters), &[], &mut errors);
        let shown = experiment.sources.render(&errors, false);
        prop_assert_eq!(errors.is_empty(), !shown.contains("e.yaml:"), "{}", shown);
    }
}
