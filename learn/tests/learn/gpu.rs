//! Whole trainings on the GPU against the same on the CPU.

use labsweep_learn::{Alone, Cnn, Device, Epoch, Labelled, Targets, Training, train, train_cnn};
use serde_json::json;

use crate::convolutional::Stripes;
use crate::samples::{slopes, training};

/// The losses of each epoch, and then the trained network's outputs.
fn numbers(history: &[Epoch], outputs: Vec<f32>) -> Vec<f64> {
    let losses = history.iter().flat_map(|epoch| [epoch.loss, epoch.validation_loss.unwrap()]);
    losses.chain(outputs.into_iter().map(f64::from)).collect()
}

#[track_caller]
fn assert_alike(about: &str, on: impl Fn(Device) -> Vec<f64>) {
    let (cpu, gpu) = (on(Device::Cpu), on(Device::Gpu));
    assert!(cpu.len() == gpu.len() && cpu[0] != cpu[2]);
    for (cpu, gpu) in cpu.iter().zip(&gpu) {
        assert!((cpu - gpu).abs() < 1e-4, "{about}: {cpu} on the CPU, {gpu} on the GPU");
    }
}

#[test]
fn recurrent_and_dense_networks_train_as_on_the_cpu() {
    for (model, steps) in [
        (json!({"type": "lstm", "hidden": 5, "layers": 2, "bidirectional": true}), &[4, 7, 1][..]),
        (json!({"type": "gru", "hidden": 17, "layers": 2, "bidirectional": true}), &[6, 3]),
        (json!({"type": "rnn", "hidden": 4, "activation": "relu"}), &[5]),
        (json!({"type": "mlp", "hidden": [9, 6], "activation": "tanh"}), &[3]),
    ] {
        let (examples, validation) = (slopes(13, steps, 0), slopes(9, steps, 1));
        let mut model = model;
        model["dropout"] = 0.25.into();
        assert_alike(&model.to_string(), |device| {
            let changes = json!({
                "device": device, "epochs": 2, "l2": 0.01, "clip": 0.5, "class_weights": [1, 2, 0.5]
            });
            let settings = training(model.clone(), changes);
            let trained = train(&settings, &examples, Some(&validation), &Alone).unwrap();
            numbers(&trained.history, trained.network.predict(&validation.inputs, &Alone).unwrap())
        });
    }
}

#[test]
fn a_convolutional_network_trains_as_on_the_cpu() {
    let targets = Targets::Values { width: 1, values: [-1.0, 1.0].repeat(4) };
    let examples = Labelled { images: &Stripes, targets: &targets };
    assert_alike("cnn", |device| {
        let settings: Training<Cnn> = serde_json::from_value(json!({
            "model": {"type": "cnn", "channels": [5, 19], "size": 21}, "device": device,
            "optimizer": {"type": "sgdm"}, "l2": 0, "epochs": 2, "batch_size": 4, "seed": 1
        }))
        .unwrap();
        let (net, fitted) = train_cnn(&settings, None, examples, Some(examples), &Alone).unwrap();
        numbers(&fitted.history, net.predict(&Stripes, &Alone).unwrap())
    });
}
