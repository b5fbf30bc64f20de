//! Small simulated problems, and settings to train on them.

use labsweep_learn::{Examples, Inputs, Targets, Training};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

/// Noisy two-channel series in three classes that fall, stay or rise. Lengths cycle through `steps`.
pub fn slopes(samples: usize, steps: &[usize], seed: u64) -> Examples {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut inputs = Inputs { channels: 2, offsets: vec![0], values: Vec::new() };
    let index: Vec<u32> = (0..samples).map(|_| random.random_range(0..3)).collect();
    for (&class, &steps) in index.iter().zip(steps.iter().cycle()) {
        for step in 0..steps {
            let level = (class as f32 - 1.0) * (step + 1) as f32 / steps as f32;
            inputs.values.extend([level, 0.0].map(|value| value + random.random_range(-0.2..0.2)));
        }
        inputs.offsets.push(inputs.values.len() / 2);
    }
    Examples { inputs, targets: Targets::Classes { count: 3, index } }
}

pub fn classes(examples: &Examples) -> &[u32] {
    match &examples.targets {
        Targets::Classes { index, .. } => index,
        Targets::Values { .. } => panic!("not classes"),
    }
}

/// Usual settings, with `changes`.
pub fn training(model: Value, changes: Value) -> Training {
    let mut settings = json!({
        "model": model,
        "optimizer": {"type": "adam", "learning_rate": 0.01},
        "l2": 0.0,
        "epochs": 4,
        "batch_size": 8,
        "seed": 1,
    });
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(settings).unwrap()
}
