//! Bad settings, bad samples and damaged networks get errors that name the cause.

use labsweep_learn::{Alone, Error, Examples, Inputs, Network, Targets, train};
use serde_json::{Value, json};

use crate::hosts::TestHost;
use crate::samples::{slopes, training};

#[track_caller]
fn assert_refused(model: Value, changes: Value, examples: &Examples, expected: &str) {
    let error = train(&training(model, changes), examples, None, &Alone).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn settings_out_of_range() {
    let examples = slopes(4, &[3], 0);
    let cases = [
        (json!({"model": {"type": "lstm", "hidden": 10_000_000}}), "must be from 1 to 16384"),
        (json!({"model": {"type": "mlp", "hidden": [5, 0]}}), "`hidden` is 0"),
        (json!({"model": {"type": "rnn", "layers": u64::MAX}}), "must be from 1 to 64"),
        (json!({"model": {"type": "gru", "dropout": 1}}), "`dropout` is 1"),
        (json!({"model": {"type": "lstm", "hidden": 16384}}), "the limit is 500000000"),
        (json!({"optimizer": {"type": "sgdm", "learning_rate": 0}}), "must be above 0"),
        (json!({"optimizer": {"type": "adam", "beta2": 1}}), "`beta2` is 1"),
        (json!({"optimizer": {"type": "rmsprop", "epsilon": 0}}), "`epsilon` is 0"),
        (json!({"schedule": {"drop_every": 0}}), "`drop_every` is 0"),
        (json!({"batch_size": 0}), "`batch_size` is 0"),
        (json!({"l2": -1}), "`l2` is -1"),
        (json!({"clip": 0}), "`clip` is 0"),
        (json!({"class_weights": [1, 2]}), "one weight for each class"),
        (json!({"early_stopping": {}}), "needs samples in the `validation` part"),
    ];
    for (changes, expected) in cases {
        assert_refused(json!({"type": "mlp"}), changes, &examples, expected);
    }
}

#[test]
fn samples_that_cannot_be_learned_from() {
    type Damage = fn(&mut Examples);
    let cases: [(Damage, &str); 7] = [
        (|e| *e = slopes(0, &[3], 0), "no samples to train on"),
        (
            |e| *e = slopes(4, &[3, 3, 5], 0),
            "sample 3 has 5 steps and the first training sample has 3",
        ),
        (|e| *e = slopes(4, &[3, 0], 0), "sample 2 has no values"),
        (|e| e.inputs.values[7] = f32::NAN, "sample 2 has a missing or infinite value"),
        (|e| e.inputs.offsets[4] = 99, "offsets do not match"),
        (|e| e.targets = Targets::Classes { count: 2, index: vec![0, 1, 2, 0] }, "sample 3 has"),
        (|e| e.targets = Targets::Values { width: 2, values: vec![0.0; 4] }, "one target each"),
    ];
    for (damage, expected) in cases {
        let mut examples = slopes(4, &[3], 0);
        damage(&mut examples);
        assert_refused(json!({"type": "mlp"}), json!({}), &examples, expected);
    }
}

#[test]
fn new_samples_unlike_those_for_training() {
    let (settings, examples) = (training(json!({"type": "mlp"}), json!({})), slopes(4, &[3], 0));
    let error = train(&settings, &examples, Some(&slopes(2, &[4], 0)), &Alone).unwrap_err();
    assert!(error.to_string().starts_with("in the validation part, an mlp needs"), "{error}");

    let network = train(&settings, &examples, None, &Alone).unwrap().network;
    let narrow = Inputs { channels: 1, offsets: vec![0, 6], values: vec![0.0; 6] };
    assert!(network.predict(&narrow, &Alone).unwrap_err().to_string().contains("trained on 2"));
    assert_eq!(network.predict(&slopes(0, &[1], 0).inputs, &Alone), Ok(Vec::new()));
}

#[test]
fn a_diverged_training_fails_and_leaves_no_broken_checkpoint() {
    let mut examples = slopes(16, &[30], 0);
    examples.targets = Targets::Values { width: 1, values: vec![1000.0; 16] };
    let changes = json!({"optimizer": {"type": "sgdm", "learning_rate": 1000.0}, "epochs": 50});
    let models = ["lstm", "gru", "rnn", "mlp"].map(|kind| json!({"type": kind}));
    for model in models.into_iter().chain([json!({"type": "rnn", "activation": "relu"})]) {
        let (settings, host) = (
            training(model, changes.clone()),
            TestHost { always_due: true, ..TestHost::default() },
        );
        let error = train(&settings, &examples, None, &host).unwrap_err();
        assert!(matches!(error, Error::Diverged { .. }), "{error}");
        assert_eq!(train(&settings, &examples, None, &host.restarted()).unwrap_err(), error);
    }
}

#[test]
fn a_damaged_network_is_refused_or_still_safe_to_use() {
    let examples = slopes(4, &[3], 0);
    for model in [json!({"type": "gru", "hidden": 2}), json!({"type": "mlp", "hidden": [2]})] {
        let trained = train(&training(model, json!({})), &examples, None, &Alone).unwrap();
        let bytes = trained.network.to_bytes();
        for at in 0..bytes.len() {
            assert_eq!(Network::from_bytes(&bytes[..at]).unwrap_err(), Error::Damaged);
            for byte in [b'0', b'9', 0x7f, 0xff] {
                let mut damaged = bytes.clone();
                damaged[at] = byte;
                let network = Network::from_bytes(&damaged);
                if let Ok(outputs) = network.and_then(|n| n.predict(&examples.inputs, &Alone)) {
                    assert!(outputs.len() == 12 && outputs.iter().all(|p| p.is_finite()));
                }
            }
        }
    }
}

#[test]
fn a_gradient_whose_square_overflows_does_not_end_the_training() {
    let mut examples = slopes(16, &[1], 0);
    examples.inputs.values.iter_mut().for_each(|value| *value *= 1e22);
    for optimizer in ["rmsprop", "adam"] {
        let model = json!({"type": "mlp", "hidden": [3], "activation": "linear"});
        let settings = training(model, json!({"optimizer": {"type": optimizer}}));
        assert_eq!(train(&settings, &examples, None, &Alone).unwrap().history.len(), 4);
    }
}
