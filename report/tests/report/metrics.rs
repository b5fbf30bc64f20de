//! Metrics against scikit-learn, and where they are undefined.

use std::collections::HashMap;

use labsweep_report::metrics::{Classified, Estimated, Metric, Outcomes};
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
struct Case {
    outcomes: Outcomes,
    expected: HashMap<Metric, f64>,
}

fn classes(classes: usize, truth: &[usize], predicted: &[usize]) -> Outcomes {
    let (truth, predicted) = (truth.to_vec(), predicted.to_vec());
    Outcomes::Classes(Classified {
        classes,
        truth,
        predicted,
        probabilities: vec![],
        positive: Some(1),
    })
}

#[test]
fn metrics_match_scikit_learn() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../fixtures/metrics.json")).unwrap();
    for Case { outcomes, expected } in cases {
        for (metric, expected) in expected {
            assert_close(outcomes.score(&[metric])[0].unwrap(), expected, 1e-10, metric.name());
            assert_eq!(metric.is_for_classes(), matches!(outcomes, Outcomes::Classes(_)));
            assert_eq!(serde_json::to_value(metric).unwrap(), metric.name());
        }
    }
}

#[test]
fn macro_f1_counts_classes_that_were_never_found() {
    let one_right = classes(6, &[0, 1, 2, 3, 4, 5], &[0; 6]);
    assert!(one_right.score(&[Metric::MacroF1])[0].unwrap() <= 1.0 / 6.0);
}

#[test]
fn undefined_metrics_have_no_value() {
    let no_positives = classes(2, &[0, 0], &[0, 1]);
    let metrics = [Metric::Sensitivity, Metric::RocAuc, Metric::Mae, Metric::Specificity];
    assert_eq!(no_positives.score(&metrics), [None, None, None, Some(0.5)]);
    let blanks = Estimated { truth: vec![0.0; 2], predicted: vec![0.0, 1.0], tolerance: None };
    let metrics = [Metric::Mape, Metric::R2, Metric::LevelSlope, Metric::Smape];
    assert_eq!(Outcomes::Numbers(blanks).score(&metrics), [None, None, None, Some(1.0)]);
}
