//! Principal components.

use labsweep_features::pca::{Components, Wanted};
use labsweep_features::{Alone, Matrix};

use crate::{assert_close, fixture, matrix, read};

#[test]
fn components_of_tall_and_wide_data_match_scikit_learn() {
    for case in fixture("components").as_array().unwrap() {
        let mut train = matrix(&case["samples"]);
        let values = train.values.split_off((train.height() - 3) * train.width);
        let new = Matrix { width: train.width, values };
        let found = Components::fit(&train, Wanted::Count(4), &Alone).unwrap();
        assert_close(&found.variances, &read::<Vec<_>>(&case["variances"]), 1e-10, "variances");
        let shares: Vec<_> = found.variances.iter().map(|it| it / found.total).collect();
        assert_close(&shares, &read::<Vec<_>>(&case["shares"]), 1e-10, "shares");
        let whitened = found.project(&new, true, &Alone).unwrap();
        assert_close(&whitened.values, &matrix(&case["whitened"]).values, 1e-9, "scores");
        let enough = Components::fit(&train, Wanted::Share(0.9), &Alone).unwrap();
        assert_eq!(enough.variances.len(), case["needed"]);
    }
}

#[test]
fn components_of_large_data_are_those_that_it_was_made_of() {
    // Cosines of whole frequencies are orthogonal, so the variances are known.
    const SIDE: usize = 820;
    let wave = |k: usize| -> Vec<_> {
        let angle = |at| std::f64::consts::TAU * (k * at) as f64 / SIDE as f64;
        (0..SIDE).map(|at| angle(at).cos() * (2.0 / SIDE as f64).sqrt()).collect()
    };
    let mut samples = Matrix { width: SIDE, values: vec![3.0; SIDE * SIDE] };
    let sizes: Vec<_> = (1..=60).map(|k| 100.0 / f64::from(k).sqrt()).collect();
    for (wave, size) in (1..).map(wave).zip(&sizes) {
        for (row, a) in samples.values.chunks_mut(SIDE).zip(&wave) {
            row.iter_mut().zip(&wave).for_each(|(value, b)| *value += size * a * b);
        }
    }
    let variances: Vec<_> = sizes.iter().map(|size| size * size / (SIDE - 1) as f64).collect();
    let found = Components::fit(&samples, Wanted::Count(3), &Alone).unwrap();
    assert_close(&found.variances, &variances[..3], 1e-9, "three");
    let found = Components::fit(&samples, Wanted::Share(0.95), &Alone).unwrap();
    assert_close(&found.variances, &variances[..48], 1e-9, "95%");
}

#[test]
fn components_that_the_samples_lack_are_zero() {
    let line = Matrix { width: 2, values: vec![0.0, 0.0, 1.0, 2.0, 2.0, 4.0] };
    let found = Components::fit(&line, Wanted::Count(2), &Alone).unwrap();
    let scores = found.project(&line, true, &Alone).unwrap();
    assert_close(&scores.values, &[-1.0, 0.0, 0.0, 0.0, 1.0, 0.0], 1e-12, "scores");
    assert!(Components::fit(&line, Wanted::Count(3), &Alone).is_err());
}
