//! The numerics against `make_feature_fixtures.py`, and their edge cases.

mod components;
mod embedding;
mod extraction;
mod ranking;

use labsweep_features::Matrix;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn fixture(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../fixtures/features.json")).unwrap()[name].take()
}

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

fn matrix(rows: &Value) -> Matrix {
    let rows: Vec<Vec<f64>> = read(rows);
    Matrix { width: rows[0].len(), values: rows.concat() }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: impl std::fmt::Display) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (1.0 + b.abs());
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{what}:\n{found:?}\n{expected:?}"
    );
}
