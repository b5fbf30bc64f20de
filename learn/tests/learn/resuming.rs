//! An interrupted or extended training ends exactly where an unbroken one does.

use std::sync::atomic::Ordering::Relaxed;

use labsweep_learn::{Alone, Error, Examples, Trained, Training, train};
use serde_json::json;

use crate::hosts::TestHost;
use crate::samples::{slopes, training};

struct Study {
    training: Training,
    examples: Examples,
    validation: Examples,
}

/// Shuffling, dropout, a rate drop, a short last batch, and each optimizer.
fn studies() -> Vec<Study> {
    let lstm =
        json!({"type": "lstm", "hidden": 77, "layers": 2, "bidirectional": true, "dropout": 0.2});
    let kinds = [
        (lstm, "adam", &[14, 4, 11][..]),
        (json!({"type": "gru", "hidden": 19, "dropout": 0.2}), "rmsprop", &[3, 9]),
        (json!({"type": "mlp", "hidden": [9, 5], "dropout": 0.2}), "sgdm", &[4]),
    ];
    let study = |(model, optimizer, steps)| {
        let changes = json!({
            "optimizer": {"type": optimizer},
            "schedule": {"drop_factor": 0.5, "drop_every": 2},
            "early_stopping": {"patience": 9},
            "l2": 0.01,
        });
        let (examples, validation) = (slopes(21, steps, 0), slopes(5, steps, 1));
        Study { training: training(model, changes), examples, validation }
    };
    kinds.map(study).into()
}

impl Study {
    fn run(&self, epochs: u32, host: &TestHost) -> Result<Trained, Error> {
        let training = Training { epochs, ..self.training.clone() };
        train(&training, &self.examples, Some(&self.validation), host)
    }
}

#[track_caller]
fn assert_same(a: &Trained, b: &Trained) {
    assert_eq!((&a.history, a.best_epoch), (&b.history, b.best_epoch));
    assert!(a.network.to_bytes() == b.network.to_bytes());
}

#[test]
fn a_training_cancelled_at_any_moment_keeps_every_whole_step() {
    for study in studies() {
        let host = TestHost::default();
        let unbroken = study.run(4, &host).unwrap();
        assert_eq!(host.positions(), [(4, 0)]);
        let moments = host.asked.into_inner();
        for moment in (0..moments).rev().step_by(moments / 40) {
            let host = TestHost { cancel_after: Some(moment), ..TestHost::default() };
            assert_eq!(study.run(4, &host).unwrap_err(), Error::Cancelled);
            let done = host.reported.lock().unwrap().len();
            let host = host.restarted();
            assert_same(&study.run(4, &host).unwrap(), &unbroken);
            assert_eq!(done + host.steps(), 12);
        }
    }
}

#[test]
fn a_killed_training_resumes_from_any_checkpoint() {
    for study in studies() {
        let host = TestHost { always_due: true, ..TestHost::default() };
        let unbroken = study.run(4, &host).unwrap();
        assert_eq!(host.positions().len(), 12);
        for checkpoint in host.checkpoints.into_inner().unwrap() {
            let (at, host) = (checkpoint.0, TestHost::default());
            host.checkpoints.lock().unwrap().extend([checkpoint]);
            assert_same(&study.run(4, &host).unwrap(), &unbroken);
            assert_eq!(host.steps() as u32, 12 - 3 * at.epoch - at.batch);
        }
    }
}

#[test]
fn raising_epochs_continues_and_lowering_them_starts_again() {
    for study in studies() {
        let host = TestHost::default();
        study.run(3, &host).unwrap();
        let mut host = host.restarted();
        for (epochs, steps) in [(5, 6), (2, 6), (5, 0)] {
            let continued = study.run(epochs, &host).unwrap();
            assert_same(&continued, &study.run(epochs, &TestHost::default()).unwrap());
            assert_eq!(host.steps(), steps);
            host = host.restarted();
        }
    }
}

#[test]
fn a_training_that_stopped_early_stays_stopped() {
    let mut study = studies().pop().unwrap();
    study.training.early_stopping =
        serde_json::from_value(json!({"patience": 2, "min_delta": 9})).unwrap();
    let host = TestHost::default();
    let stopped = study.run(10, &host).unwrap();
    let host = host.restarted();
    assert_same(&study.run(20, &host).unwrap(), &stopped);
    assert_eq!((host.steps(), host.positions()), (0, vec![(3, 0)]));
}

#[test]
fn a_checkpoint_that_does_not_fit_is_ignored() {
    let study = studies().pop().unwrap();
    let unbroken =
        train(&study.training, &study.examples, Some(&study.validation), &Alone).unwrap();
    for kept in [0, 1, 40, 700] {
        let host = TestHost::default();
        study.run(2, &host).unwrap();
        host.checkpoints.lock().unwrap().values_mut().for_each(|state| state.truncate(kept));
        assert_same(&study.run(4, &host.restarted()).unwrap(), &unbroken);
    }
}

#[test]
fn cancellation_is_checked_at_every_time_step_and_obeyed_at_once() {
    let settings = training(json!({"type": "lstm", "hidden": 4}), json!({"epochs": 1}));
    let examples = slopes(2, &[1000], 0);
    for moment in [500, 1500] {
        let host = TestHost { cancel_after: Some(moment), ..TestHost::default() };
        assert_eq!(train(&settings, &examples, None, &host).unwrap_err(), Error::Cancelled);
        assert_eq!(host.asked.load(Relaxed), moment + 1);
    }
    let network = train(&settings, &examples, None, &Alone).unwrap().network;
    let host = TestHost { cancel_after: Some(500), ..TestHost::default() };
    assert_eq!(network.predict(&examples.inputs, &host), Err(Error::Cancelled));
}
