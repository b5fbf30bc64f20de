//! Networks learn, predict each sample on its own, and do not depend on the number of cores.

use std::sync::atomic::Ordering::Relaxed;

use labsweep_learn::{Alone, Examples, Inputs, Network, Targets, train};
use serde_json::{Value, json};

use crate::hosts::{TestHost, flushes_denormals};
use crate::samples::{classes, slopes, training};

/// Each kind of model, with sample lengths that it takes.
fn models(hidden: usize) -> [(Value, &'static [usize]); 4] {
    let uneven = &[12, 5, 20, 9, 1, 16, 11];
    [
        (json!({"type": "lstm", "hidden": hidden, "bidirectional": true}), uneven),
        (json!({"type": "gru", "hidden": hidden, "layers": 2, "dropout": 0.1}), uneven),
        (json!({"type": "rnn", "hidden": hidden}), uneven),
        (json!({"type": "mlp", "hidden": [4 * hidden, 3 * hidden], "dropout": 0.1}), &[10]),
    ]
}

#[test]
fn every_model_learns_to_classify_new_samples() {
    for (model, steps) in models(12) {
        let (examples, new) = (slopes(90, steps, 0), slopes(60, steps, 1));
        let settings = training(model.clone(), json!({"epochs": 12}));
        let trained = train(&settings, &examples, Some(&new), &Alone).unwrap();
        let probabilities = trained.network.predict(&new.inputs, &Alone).unwrap();
        let own = probabilities.chunks(3).zip(classes(&new)).map(|(row, &class)| {
            assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-6);
            f64::from(row[class as usize])
        });
        let loss = own.map(|probability| -probability.ln()).sum::<f64>() / 60.0;

        let last = trained.history.last().unwrap();
        assert!(
            last.accuracy > Some(0.9) && last.validation_accuracy > Some(0.9),
            "{model}: {last:?}"
        );
        assert!((last.validation_loss.unwrap() - loss).abs() < 1e-6, "{model}");
        assert_eq!((trained.history.len(), trained.best_epoch), (12, None));
    }
}

#[test]
fn a_set_smaller_than_a_batch_learns_values() {
    let inputs = slopes(5, &[6], 0).inputs;
    let values: Vec<f32> = (0..10).map(|i| i as f32 / 5.0 - 1.0).collect();
    let examples =
        Examples { inputs, targets: Targets::Values { width: 2, values: values.clone() } };
    for model in [json!({"type": "lstm", "hidden": 16}), json!({"type": "mlp"})] {
        let settings = training(model, json!({"epochs": 400, "batch_size": 1_000_000}));
        let trained = train(&settings, &examples, None, &Alone).unwrap();
        let predicted = trained.network.predict(&examples.inputs, &Alone).unwrap();
        assert!(predicted.iter().zip(&values).all(|(a, b)| (a - b).abs() < 0.05), "{predicted:?}");
        assert_eq!((trained.history[0].accuracy, trained.history[0].validation_loss), (None, None));
    }
}

#[test]
fn a_prediction_depends_on_its_sample_alone_and_survives_saving() {
    for (model, steps) in models(83) {
        let examples = slopes(110, steps, 0);
        let settings = training(model, json!({"epochs": 1}));
        let network = train(&settings, &examples, None, &Alone).unwrap().network;
        let together = network.predict(&examples.inputs, &Alone).unwrap();
        let loaded = Network::from_bytes(&network.to_bytes()).unwrap();
        assert_eq!(loaded.to_bytes(), network.to_bytes());
        for (sample, expected) in together.chunks(3).enumerate().step_by(3) {
            let values = examples.inputs.sample(sample).to_vec();
            let one = Inputs { channels: 2, offsets: vec![0, values.len() / 2], values };
            assert_eq!(loaded.predict(&one, &Alone).unwrap(), expected);
        }
    }
}

#[test]
fn sharing_a_training_among_threads_changes_no_bit() {
    for (model, steps) in models(370) {
        let examples = slopes(30, steps, 0);
        let settings = training(model.clone(), json!({"epochs": 1, "batch_size": 20, "clip": 1.0}));
        let host = TestHost { threads: true, ..TestHost::default() };
        let shared = train(&settings, &examples, None, &host).unwrap();
        let alone = train(&settings, &examples, None, &Alone).unwrap();
        assert!(host.shared.load(Relaxed) > 0, "{model}");
        assert!(shared.network.to_bytes() == alone.network.to_bytes(), "{model}");
        assert!(!flushes_denormals());
    }
}

#[test]
fn early_stopping_keeps_the_best_weights() {
    // The validation labels are arbitrary, so learning soon makes their loss worse.
    let (examples, mut validation) = (slopes(40, &[8], 0), slopes(30, &[8], 1));
    validation.targets = slopes(30, &[8], 2).targets;
    let model = json!({"type": "gru", "hidden": 8});
    let changes = json!({"epochs": 50, "early_stopping": {"patience": 3}});
    let stopped =
        train(&training(model.clone(), changes), &examples, Some(&validation), &Alone).unwrap();

    let best = stopped.best_epoch.unwrap();
    assert_eq!(stopped.history.len(), best as usize + 3);
    let least = stopped.history[best as usize - 1].validation_loss;
    assert!(stopped.history.iter().all(|epoch| epoch.validation_loss >= least));
    let short = train(&training(model, json!({"epochs": best})), &examples, None, &Alone).unwrap();
    assert!(stopped.network.to_bytes() == short.network.to_bytes());
}

#[test]
fn small_improvements_do_not_count_below_min_delta() {
    let (examples, model) = (slopes(40, &[8], 0), json!({"type": "mlp"}));
    let changes = json!({"epochs": 50, "early_stopping": {"patience": 2, "min_delta": 10.0}});
    let stopped = train(&training(model, changes), &examples, Some(&examples), &Alone).unwrap();
    assert_eq!((stopped.best_epoch, stopped.history.len()), (Some(1), 3));
}

#[test]
fn the_schedule_lowers_the_rate_and_progress_rises_to_one() {
    let changes = json!({"epochs": 5, "schedule": {"drop_factor": 0.5, "drop_every": 2}});
    let host = TestHost::default();
    let trained =
        train(&training(json!({"type": "mlp"}), changes), &slopes(9, &[3], 0), None, &host);
    let rates: Vec<f64> =
        trained.unwrap().history.iter().map(|epoch| epoch.learning_rate).collect();
    assert_eq!(rates, [0.01, 0.01, 0.005, 0.005, 0.0025]);
    let reported = host.reported.into_inner().unwrap();
    assert!(reported.is_sorted() && reported[0] == 0.1 && reported[9] == 1.0);
}
