//! What holds for every model: any cores, saving, cancelling, any unit, awkward data.

use std::sync::atomic::{AtomicUsize, Ordering};

use labsweep_classical::{Alone, Error, Examples, Fitted, Host, Inputs, Model, Targets, Task};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde_json::json;

use crate::simulated::{Data, model, score};

fn models(task: Task) -> impl Iterator<Item = Model> {
    let all = [
        json!({"type": "svm"}),
        json!({"type": "svm", "kernel": "linear"}),
        json!({"type": "svm", "kernel": "poly"}),
        json!({"type": "forest", "trees": 10}),
        json!({"type": "knn", "k": 2, "weights": "distance"}),
        json!({"type": "linear"}),
        json!({"type": "linear", "method": "ridge"}),
        json!({"type": "linear", "method": "lasso", "alpha": 0.05}),
        json!({"type": "pls"}),
        json!({"type": "lda"}),
        json!({"type": "tree"}),
        json!({"type": "naive-bayes"}),
        json!({"type": "minirocket", "features": 336}),
    ];
    all.into_iter().map(model).filter(move |model| model.check(task).is_ok())
}

/// Shares work among threads, last piece first, and cancels when asked for the `patience`th time.
struct Crowd {
    asked: AtomicUsize,
    patience: usize,
}

impl Crowd {
    fn new(patience: usize) -> Self {
        Self { asked: AtomicUsize::new(0), patience }
    }
}

impl Host for Crowd {
    fn cancelled(&self) -> bool {
        self.asked.fetch_add(1, Ordering::Relaxed) >= self.patience
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).into_par_iter().for_each(|piece| work(count - 1 - piece));
    }

    fn progress(&self, done: f64) {
        assert!((0.0..=1.0).contains(&done));
    }
}

#[test]
fn cores_and_saving_change_no_bit_and_work_can_be_cancelled_halfway() {
    for data in [Data::series(400, 10, 3), Data::series(230, 1300, 0), Data::series(230, 1300, 2)] {
        let [train, test] = data.train_and_test();
        for model in models(train.targets.task()) {
            let run = |seed, host: &dyn Host| {
                let bytes = model.fit(&train, None, seed, host)?.to_bytes();
                Ok((Fitted::from_bytes(&bytes)?.predict(&test.inputs, host)?, bytes))
            };
            let alone = model.fit(&train, None, 1, &Alone).unwrap();
            let alone = Ok((alone.predict(&test.inputs, &Alone).unwrap(), alone.to_bytes()));
            let crowd = Crowd::new(usize::MAX);
            assert!(run(1, &crowd) == alone, "{model:?}");
            assert_eq!(run(2, &Alone) != alone, model.is_random(), "{model:?}");
            let halfway = Crowd::new(crowd.asked.into_inner() / 2);
            assert!(run(1, &halfway) == Err(Error::Cancelled), "{model:?}");
        }
    }
}

#[test]
fn damage_to_a_saved_model_is_noticed() {
    let [train, _] = Data::series(6, 2, 2).train_and_test();
    let bytes = model(json!({"type": "svm"})).fit(&train, None, 0, &Alone).unwrap().to_bytes();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        assert_eq!(Fitted::from_bytes(&flipped), Err(Error::Damaged));
        assert_eq!(Fitted::from_bytes(&bytes[..at]), Err(Error::Damaged));
    }
}

/// The saved models are in the order of `models`. A change that fails this needs a new version in
/// the format's header; `LABSWEEP_BLESS=1` then writes them anew.
#[test]
fn models_that_were_saved_earlier_still_predict() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/saved.bin");
    let [train, _] = Data::series(12, 9, 3).train_and_test();
    if std::env::var_os("LABSWEEP_BLESS").is_some() {
        let save = |model: Model| {
            let fitted = model.fit(&train, None, 0, &Alone).unwrap();
            (fitted.to_bytes(), fitted.predict(&train.inputs, &Alone).unwrap())
        };
        let saved: Vec<_> = models(Task::Classification).map(save).collect();
        std::fs::write(path, postcard::to_stdvec(&saved).unwrap()).unwrap();
    }
    let saved: Vec<(Vec<u8>, Vec<f64>)> =
        postcard::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(saved.len(), models(Task::Classification).count());
    for (bytes, expected) in saved {
        let found = Fitted::from_bytes(&bytes).unwrap().predict(&train.inputs, &Alone).unwrap();
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}

#[test]
fn without_a_penalty_the_unit_of_the_features_changes_no_score() {
    for classes in [0, 3] {
        let parts = Data::series(120, 12, classes).train_and_test();
        for model in models(parts[0].targets.task()) {
            let is_penalised = match &model {
                Model::Svm(svm) => svm.kernel == labsweep_classical::Kernel::Linear,
                Model::Linear(linear) => classes > 0 || *linear != Default::default(),
                _ => false,
            };
            for unit in [2_f64.powi(-160), 2_f64.powi(160)].into_iter().filter(|_| !is_penalised) {
                let mut scaled = parts.clone();
                scaled.iter_mut().flat_map(|it| &mut it.inputs.values).for_each(|it| *it *= unit);
                let (expected, found) = (score(&model, &parts, 0), score(&model, &scaled, 0));
                assert!((expected - found).abs() < 1e-9, "{model:?}: {expected} {found}");
            }
        }
    }
}

#[test]
fn least_squares_keeps_a_feature_in_nanoamperes_beside_one_in_megahertz() {
    let mut parts = Data { channels: 0, ..Data::series(100, 3, 0) }.train_and_test();
    let linear = model(json!({"type": "linear"}));
    let expected = score(&linear, &parts, 0);
    for part in &mut parts {
        let units = [1e-9, 1e6, 1.0].into_iter().cycle();
        part.inputs.values.iter_mut().zip(units).for_each(|(value, unit)| *value *= unit);
    }
    assert!((score(&linear, &parts, 0) - expected).abs() < 1e-9);
}

#[test]
fn awkward_data_gives_finite_outputs_or_a_refusal() {
    let mut fits = 0;
    for seed in 0..150 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (count, width) = (random.random_range(1..24), [1, 2, 9, 17, 30][seed as usize % 5]);
        // Few levels give constant features, repeated samples and contradictory targets.
        let (levels, unit) =
            (random.random_range(1..4), [1e-30, 1.0, 1.0, 1e30][seed as usize % 4]);
        let values = (0..count * width).map(|_| unit * f64::from(random.random_range(0..levels)));
        let offsets = (0..=count).map(|sample| sample * width).collect();
        let inputs = Inputs { channels: 1, offsets, values: values.collect() };
        let targets = match random.random_range(0..4) {
            0 => Targets::Values(vec![7.0; count]),
            1 => Targets::Values((0..count).map(|_| random.random()).collect()),
            classes => Targets::Classes {
                count: classes as usize,
                index: (0..count as u32).map(|it| it % classes).collect(),
            },
        };
        let examples = Examples { inputs, targets };
        for model in models(examples.targets.task()) {
            let fitted = match model.fit(&examples, None, seed, &Alone) {
                Err(Error::Data(_)) => continue,
                fitted => fitted.unwrap(),
            };
            let outputs = fitted.predict(&examples.inputs, &Alone);
            let outputs = outputs.unwrap_or_else(|error| panic!("{seed} {model:?}: {error}"));
            assert_eq!(outputs.len(), count * fitted.outputs());
            if fitted.outputs() > 1 && model.gives_probabilities() {
                let sums_to_one = |row: &[f64]| (row.iter().sum::<f64>() - 1.0).abs() < 1e-9;
                assert!(outputs.chunks(fitted.outputs()).all(sums_to_one), "{seed} {model:?}");
            } else if examples.targets == Targets::Values(vec![7.0; count]) {
                assert!(outputs.iter().all(|it| (it - 7.0).abs() < 1e-9), "{seed} {model:?}");
            }
            fits += 1;
        }
    }
    assert!(fits > 1200, "{fits}");
}

#[test]
fn minirocket_tells_rhythms_apart_in_one_of_several_channels_at_any_length() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let parts = [45, 60].map(|count| {
        let mut inputs = Inputs { channels: 2, offsets: vec![0], values: Vec::new() };
        for sample in 0..count {
            let (rate, phase) = ([0.3, 0.6, 1.2][sample % 3], random.random_range(0.0..6.0));
            for step in 0..random.random_range(40..200) {
                let wave = f64::sin(rate * f64::from(step) + phase);
                inputs.values.extend([random.random(), wave + random.random::<f64>()]);
            }
            inputs.offsets.push(inputs.values.len() / 2);
        }
        let index = (0..count as u32).map(|sample| sample % 3).collect();
        Examples { inputs, targets: Targets::Classes { count: 3, index } }
    });
    assert_eq!(score(&model(json!({"type": "minirocket"})), &parts, 0), 1.0);
}

#[test]
fn a_heavier_class_is_predicted_more_often() {
    let [train, test] = Data { signal: 0.2, ..Data::series(400, 9, 2) }.train_and_test();
    // A fully grown tree has pure leaves, which no weight changes.
    for model in models(Task::Classification).filter(|it| !matches!(it, Model::Tree(_))) {
        let [light, heavy] = [[5.0, 1.0], [1.0, 5.0]].map(|weights| {
            let fitted = model.fit(&train, Some(&weights), 0, &Alone).unwrap();
            fitted
                .predict(&test.inputs, &Alone)
                .unwrap()
                .chunks(2)
                .filter(|it| it[1] > it[0])
                .count()
        });
        assert!(light < heavy, "{model:?}: {light} {heavy}");
    }
}
