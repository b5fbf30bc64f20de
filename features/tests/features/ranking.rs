//! ReliefF, RReliefF and permutation importance.

use labsweep_features::relief::Relief;
use labsweep_features::{Alone, permutation};

use crate::{assert_close, fixture, matrix, read};

#[test]
fn relief_matches_skrebate_and_the_published_formulas() {
    let (case, relief) = (fixture("relief"), Relief { neighbors: 6, ..Relief::default() });
    let samples = matrix(&case["samples"]);
    for name in ["binary", "classes", "quantities"] {
        let found = match name {
            "quantities" => relief.for_quantities(&samples, &read::<Vec<_>>(&case[name]), &Alone),
            _ => relief.for_classes(&samples, &read::<Vec<_>>(&case[name]), &Alone),
        };
        assert_close(&found.unwrap(), &read::<Vec<_>>(&case[format!("of_{name}")]), 1e-12, name);
    }
}

#[test]
fn shuffling_a_feature_costs_a_linear_model_twice_its_share_of_the_variance() {
    let rows: Vec<_> =
        (0..400).flat_map(|at| [at % 2, at / 2 % 2, at % 7].map(f64::from)).collect();
    let model = |row: &[f64]| 2.0 * row[0] + row[1];
    let found = permutation::importance((&rows, 3), (50, 1), &Alone, |shuffled| {
        let errors = shuffled.chunks(3).zip(rows.chunks(3)).map(|(a, b)| model(a) - model(b));
        Ok(-errors.map(|error| error * error).sum::<f64>() / 400.0)
    });
    assert_close(&found.unwrap(), &[2.0, 0.5, 0.0], 0.02, "importance");
}
