//! Both searches for neighbours against sorting all distances.

use labsweep_classical::{Alone, Examples, Fitted, Inputs, Knn, Model, Targets};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[test]
fn neighbours_are_exact_among_ties_offsets_and_outliers() {
    for seed in 0..60 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let features = [1, 2, 7, 15, 16, 40][seed as usize % 6];
        let (count, k) = (random.random_range(9..700), random.random_range(1..9));
        // Powers of two keep every distance exact, so that ties are ties.
        let unit = 2_f64.powi([0, -150, 100][random.random_range(0..3)]);
        let mut rows = |count: usize| -> Vec<f64> {
            let mut value = |_| {
                let size = if random.random_bool(0.002) { 1e5 } else { 1.0 };
                (1e9 + size * f64::from(random.random_range(0..4))) * unit
            };
            (0..count * features).map(&mut value).collect()
        };
        let (train, queries) = (rows(count), rows(40));
        let examples = Examples {
            inputs: Inputs::table(features, train.clone()),
            targets: Targets::Values((0..count).map(|it| (it * it) as f64).collect()),
        };
        let fitted = Model::Knn(Knn { k, ..Knn::default() }).fit(&examples, None, 0, &Alone);
        let fitted = Fitted::from_bytes(&fitted.unwrap().to_bytes()).unwrap();
        let found = fitted.predict(&Inputs::table(features, queries.clone()), &Alone).unwrap();
        for (query, found) in queries.chunks(features).zip(found) {
            let distance = |row: &[f64]| row.iter().zip(query).map(|(a, b)| (a - b).powi(2)).sum();
            let mut all: Vec<(f64, usize)> =
                train.chunks(features).map(distance).zip(0..).collect();
            all.sort_by(|a, b| a.partial_cmp(b).unwrap());
            let sum: usize = all[..k].iter().map(|it| it.1 * it.1).sum();
            assert_eq!(found, sum as f64 / k as f64, "seed {seed}");
        }
    }
}
