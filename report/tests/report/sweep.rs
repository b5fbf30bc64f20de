//! A small made-up sweep for the tests to lay out.

use labsweep_report::metrics::{Classified, Metric, Outcomes};
use labsweep_report::{Axis, AxisKind, Measured, Predictions, Run, Score, Scores, Swept};

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

pub fn axis(name: &str, kind: AxisKind, labels: &[&str]) -> Axis {
    Axis { name: name.into(), kind, labels: names(labels) }
}

pub fn score(at: &[Option<usize>], values: &[f64]) -> Score {
    let measured = Measured {
        part: "test".into(),
        n: 20,
        n_train: 80,
        groups: Some(4),
        samples: at[at.len() - 1].unwrap_or(0) as u64,
        values: values.iter().copied().map(Some).collect(),
        ..Measured::default()
    };
    Score { at: at.to_vec(), measured: Some(measured) }
}

/// LSTMs of two sizes and an SVM, which has no size, over five folds.
pub fn models() -> Scores {
    let points = [(0, Some(0), 0.6), (0, Some(1), 0.8), (1, None, 0.7)];
    let rows = points.into_iter().flat_map(|(model, hidden, level)| {
        (0..5).map(move |fold| {
            let accuracy = level + 0.01 * (fold as f64 - 2.0);
            score(&[Some(model), hidden, Some(fold)], &[accuracy, accuracy - 0.1])
        })
    });
    Scores {
        axes: vec![
            axis("model", AxisKind::Swept, &["LSTM", "SVM"]),
            axis("hidden", AxisKind::Swept, &["50", "100"]),
            axis("fold", AxisKind::Fold, &["1", "2", "3", "4", "5"]),
        ],
        metrics: vec![Metric::Accuracy, Metric::MacroF1],
        rows: rows.collect(),
    }
}

/// Predictions of three classes for 30 samples in groups of `group`, of which `right` are right.
pub fn classified(right: usize, group: u64) -> Predictions {
    let truth: Vec<_> = (0..30).map(|sample| sample % 3).collect();
    let predicted: Vec<_> = (0..30).map(|at| (truth[at] + usize::from(at >= right)) % 3).collect();
    let scores = |at: usize| {
        [0, 1, 2].map(|c| f64::from(c == predicted[at]) + ((at * 7 + c * 5) % 11) as f64 / 12.0)
    };
    let probabilities = (0..30).flat_map(scores).collect();
    Predictions {
        target: "level".into(),
        classes: names(&["Blank", "10 nM", "1 µM"]),
        outcomes: Outcomes::Classes(Classified {
            classes: 3,
            truth,
            predicted,
            probabilities,
            positive: None,
        }),
        groups: (0..30).map(|sample| sample / group).collect(),
        trained_on: 100,
    }
}

/// One simulated run for each label of an axis `model`, on the part `test`.
pub fn swept<T>(labels: &[&str], value: impl Fn(usize) -> T) -> Swept<T> {
    let run =
        |at| Run { at: vec![Some(at), Some(0)], value: value(at), leakage: false, simulated: true };
    let axes = vec![Axis::swept("model", labels), Axis::swept("part", ["test"])];
    Swept { axes, runs: (0..labels.len()).map(run).collect(), failed: Vec::new() }
}
