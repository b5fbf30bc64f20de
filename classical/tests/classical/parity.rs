//! Predictions against those of scikit-learn and aeon.

use labsweep_classical::{Alone, Model};
use serde::Deserialize;

use crate::simulated::{Data, class_of, mean_and_variance, score};

#[derive(Deserialize)]
struct Exact {
    data: Data,
    model: Model,
    class_weights: Option<Vec<f64>>,
    /// Those of the first few held-out samples.
    outputs: Vec<f64>,
    /// A digit for each held-out sample.
    classes: String,
}

#[derive(Deserialize)]
struct Random {
    data: Data,
    model: Model,
    /// One for each seed.
    scores: Vec<f64>,
}

#[test]
fn deterministic_models_give_the_predictions_of_scikit_learn() {
    let mut faults = Vec::new();
    for line in include_str!("../fixtures/exact.jsonl").lines() {
        let Exact { data, model, class_weights, mut outputs, classes } =
            serde_json::from_str(line).unwrap();
        let [train, test] = data.train_and_test();
        let fitted = model.fit(&train, class_weights.as_deref(), 0, &Alone).unwrap();
        let found = fitted.predict(&test.inputs, &Alone).unwrap();
        let tolerance = match model {
            Model::Svm(_) => 3e-3,
            Model::Linear(_) => 2e-5,
            _ => 1e-7,
        };
        let mut first = found[..outputs.len()].to_vec();
        // Where votes tie, scikit-learn's top score is not that of the class that it predicts.
        if matches!(model, Model::Svm(_)) && data.classes > 2 {
            let rows = [&mut first, &mut outputs].map(|it| it.chunks_exact_mut(data.classes));
            rows.into_iter().flatten().for_each(|row| row.sort_by(f64::total_cmp));
        }
        let error = first.iter().zip(outputs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        let pairs = found.chunks(fitted.outputs()).zip(classes.bytes());
        let others =
            pairs.filter(|&(row, digit)| class_of(row) != usize::from(digit - b'0')).count();
        if error > tolerance || others > 0 || !fitted.notes().is_empty() {
            let notes = fitted.notes();
            faults
                .push(format!("{model:?} on {data:?}: {error:e} off, {others} differ, {notes:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn random_models_score_as_their_peers_do_over_seeds() {
    for line in include_str!("../fixtures/random.jsonl").lines() {
        let Random { data, model, scores } = serde_json::from_str(line).unwrap();
        let (parts, seeds) = (data.train_and_test(), scores.len());
        let own: Vec<_> = (0..seeds as u64).map(|seed| score(&model, &parts, seed)).collect();
        let [(own, own_variance), (peer, variance)] =
            [own, scores].map(|it| mean_and_variance(&it));
        let standard_error = ((own_variance + variance) / (seeds - 1) as f64).sqrt();
        let report =
            format!("{model:?} on {data:?}: {own:.3} against {peer:.3} ± {standard_error:.3}");
        println!("{report}");
        assert!((own - peer).abs() <= 3.0 * standard_error, "{report}");
    }
}
