//! Features of one signal.

use labsweep_features::extract::Extract;
use serde_json::{Value, json};

use crate::{assert_close, fixture, read};

fn extract(settings: &Value, times: &[f64], values: &[f64]) -> anyhow::Result<Vec<f64>> {
    let extract: Extract = read(settings);
    let found = extract.prepare(times)?(values);
    assert_eq!(found.len(), extract.names().len());
    Ok(found)
}

#[test]
fn features_match_pywavelets_and_scipy() {
    for series in fixture("series").as_array().unwrap() {
        let (times, values): (Vec<_>, Vec<_>) = (read(&series["times"]), read(&series["values"]));
        for case in series["cases"].as_array().unwrap() {
            let found = extract(&case["extract"], &times, &values).unwrap();
            assert_close(&found, &read::<Vec<_>>(&case["expected"]), 1e-9, &case["extract"]);
        }
    }
}

#[test]
fn flat_and_monotonic_signals_have_finite_features() {
    let times = [0.0, 1.0, 2.0, 3.0];
    let peak = json!({"type": "peak", "of": ["position", "value", "prominence", "width"]});
    assert_eq!(extract(&peak, &times, &times).unwrap(), [3.0, 3.0, 0.0, 0.0]);
    assert_eq!(extract(&peak, &times, &[5.0; 4]).unwrap(), [0.0, 5.0, 0.0, 0.0]);
    let shape =
        json!({"type": "statistics", "of": ["skewness", "kurtosis", "slope", "sign_changes"]});
    assert_eq!(extract(&shape, &times, &[0.1; 4]).unwrap(), [0.0; 4]);
    assert_eq!(extract(&shape, &[1.0], &[0.1]).unwrap(), [0.0; 4]);
}

#[test]
fn times_that_do_not_suit_a_feature_are_refused() {
    let (even, uneven) = ([0.0, 1.0, 2.0, 3.0], [1.0, 10.0, 100.0, 1000.0]);
    for (settings, times, message) in [
        (json!({"type": "wavelet"}), uneven, "`resample`"),
        (json!({"type": "fourier", "bands": 1}), uneven, "`resample`"),
        (json!({"type": "fourier"}), even, "fewer `bands`"),
        (json!({"type": "fourier", "to": 50}), even, "at most 5.0000e-1"),
        (json!({"type": "valley", "from": 7}), even, "runs from 0 to 3"),
        (json!({"type": "valley"}), [0.0, 1.0, 2.0, 1.0], "turn back"),
    ] {
        let error = extract(&settings, &times, &even).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
