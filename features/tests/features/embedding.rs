//! t-SNE.

use std::sync::atomic::{AtomicUsize, Ordering};

use labsweep_features::tsne::Tsne;
use labsweep_features::{Alone, Host, Matrix};

use crate::{fixture, matrix};

/// Runs pieces last to first, and is cancelled once it has been asked so many times.
struct Contrary(AtomicUsize);

impl Host for Contrary {
    fn cancelled(&self) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1)).is_err()
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).rev().for_each(work);
    }

    fn progress(&self, _done: f64) {}
}

/// The other samples, nearest first.
fn by_distance(samples: &Matrix, from: usize) -> Vec<usize> {
    let square = |to: usize| -> f64 {
        samples.row(from).iter().zip(samples.row(to)).map(|(a, b)| (a - b).powi(2)).sum()
    };
    let mut others: Vec<_> = (0..samples.height()).filter(|&to| to != from).collect();
    others.sort_by_cached_key(|&to| square(to).to_bits());
    others
}

#[test]
fn the_map_is_as_faithful_as_scikit_learns() {
    let case = fixture("tsne");
    let samples = matrix(&case["samples"]);
    let map = Tsne::default().embed(&samples, 1, &Alone).unwrap();
    let expected = case["divergence"].as_f64().unwrap();
    assert!((map.divergence / expected - 1.0).abs() < 0.04, "{} {expected}", map.divergence);

    let (count, near) = (samples.height(), 10);
    let intrusions = (0..count).map(|from| {
        let true_order = by_distance(&samples, from);
        let rank = |to: &usize| 1 + true_order.iter().position(|it| it == to).unwrap();
        let seen = by_distance(&map.points, from);
        seen[..near].iter().map(|to| rank(to).saturating_sub(near)).sum::<usize>()
    });
    let worst = count * near * (2 * count - 3 * near - 1) / 2;
    let trustworthiness = 1.0 - intrusions.sum::<usize>() as f64 / worst as f64;
    assert!(trustworthiness > case["trustworthiness"].as_f64().unwrap() - 0.003);
}

#[test]
fn the_map_depends_on_neither_the_order_of_work_nor_the_unit_and_can_be_cancelled() {
    let (mut samples, tsne) =
        (matrix(&fixture("tsne")["samples"]), Tsne { iterations: 260, ..Tsne::default() });
    let map = tsne.embed(&samples, 1, &Alone).unwrap();
    samples.values.iter_mut().for_each(|value| *value *= 2f64.powi(-100));
    assert_eq!(tsne.embed(&samples, 1, &Contrary(usize::MAX.into())).unwrap().points, map.points);
    assert!(tsne.embed(&samples, 1, &Contrary(900.into())).is_err());
}

#[test]
fn few_samples_copies_and_a_single_feature_give_a_map() {
    let tsne = Tsne { perplexity: 1.0, ..Tsne::default() };
    for values in [vec![0.0, 1.0], [[0.0; 40], [1.0; 40]].concat()] {
        let map = tsne.embed(&Matrix { width: 1, values }, 0, &Alone).unwrap().points;
        assert!(map.values.iter().all(|it| it.is_finite()));
        assert_ne!(map.row(0), map.row(map.height() - 1));
    }
    assert!(tsne.embed(&Matrix { width: 1, values: vec![2.0; 9] }, 0, &Alone).is_err());
}
