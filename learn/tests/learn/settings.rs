//! Settings as text, and what can be known of a training before it runs.

use labsweep_learn::{Model, Optimizer};
use serde_json::{Value, from_value, json, to_value};

use crate::samples::training;

#[test]
fn defaults_are_written_out_and_unknown_keys_refused() {
    let model: Model = from_value(json!({"type": "rnn"})).unwrap();
    let expected = json!({
        "type": "rnn", "hidden": 100, "layers": 1, "bidirectional": false, "dropout": 0.0,
        "activation": "tanh",
    });
    assert_eq!(to_value(model).unwrap(), expected);
    let expected = json!({"type": "adam", "learning_rate": 0.001, "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8});
    assert_eq!(to_value(Optimizer::default()).unwrap(), expected);
    assert!(from_value::<Model>(json!({"type": "lstm", "activation": "relu"})).is_err());
    assert!(from_value::<Optimizer>(json!({"type": "sgdm", "beta1": 0.5})).is_err());
}

#[test]
fn every_setting_has_help_and_a_default_in_the_schema() {
    for schema in [schemars::schema_for!(Model), schemars::schema_for!(Optimizer)] {
        for variant in schema.as_value()["oneOf"].as_array().unwrap() {
            assert!(variant["description"].is_string() && variant["additionalProperties"] == false);
            let settings = variant["properties"].as_object().unwrap();
            for (name, setting) in settings.iter().filter(|(name, _)| *name != "type") {
                assert!(
                    setting["description"].is_string() && !setting["default"].is_null(),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn parameters_are_counted() {
    let count = |model: Value| from_value::<Model>(model).unwrap().parameters(3, 2);
    assert_eq!(count(json!({"type": "lstm", "hidden": 10})), 40 * (3 + 10 + 1) + 22);
    assert_eq!(count(json!({"type": "gru", "hidden": 10})), 30 * (3 + 10 + 2) + 22);
    let stacked = json!({"type": "rnn", "hidden": 10, "layers": 2, "bidirectional": true});
    assert_eq!(count(stacked), 2 * 140 + 2 * 310 + 42);
    assert_eq!(count(json!({"type": "mlp", "hidden": [5, 4]})), 20 + 24 + 10);
    assert_eq!(count(json!({"type": "lstm", "hidden": u64::MAX})), u64::MAX);
}

#[test]
fn cost_follows_the_work() {
    let cost = |hidden: usize, lengths: &[usize]| {
        let model = json!({"type": "lstm", "hidden": hidden, "bidirectional": true});
        training(model, json!({"batch_size": 20})).cost(1, 6, lengths)
    };
    let large = cost(500, &[1000; 100]);
    assert!((500_000_000..800_000_000).contains(&large.bytes), "{large:?}");
    assert!((cost(500, &[1000; 200]).seconds / large.seconds - 2.0).abs() < 0.01);
    assert_eq!(cost(500, &[1000; 200]).bytes, large.bytes);
    assert!(cost(50, &[1000; 100]).seconds < large.seconds / 30.0);
    assert_eq!(cost(50, &[]).seconds, 0.0);
}
