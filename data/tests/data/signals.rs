//! Signal operations, against SciPy and pybaselines (see `make_signal_fixtures.py`).

use anyhow::Result;
use labsweep_data::signal::{Baseline, Crop, Fill, Fills, Resample, Smooth, fill_gaps};
use labsweep_data::{Channel, Dataset, Form, Grid, Shape, Times, Values};
use proptest::prelude::*;
use serde_json::{Value, from_value, json};

use crate::folder::*;

/// One series, with a second channel that is twice the first.
fn series(times: &[f64], values: &[f64]) -> Dataset {
    let shape =
        Shape { form: Form::Series, channels: vec![Channel::named("a"), Channel::named("b")] };
    let numbers = [values.iter().flat_map(|value| [*value, 2.0 * value])].into_iter().collect();
    let times =
        Times { axis: Channel::named("t"), grids: [Grid(times.to_vec())].into_iter().collect() };
    Dataset::new("test", vec!["s".into()], Values { shape, numbers }, times)
}

fn apply(node: &str, settings: &Value, mut data: Dataset) -> Result<Dataset> {
    let settings = settings.clone();
    match node {
        "smooth" => from_value::<Smooth>(settings)?.apply(&mut data),
        "resample" => from_value::<Resample>(settings)?.apply(&mut data),
        "baseline" => from_value::<Baseline>(settings)?.apply(&mut data),
        _ => from_value::<Crop>(settings)?.apply(&mut data),
    }?;
    Ok(data)
}

fn first_channel(data: &Dataset) -> Vec<f64> {
    data.values.channel(0, 0).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], about: &dyn std::fmt::Display) {
    let close = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(close, "{about}\n{found:?}\n{expected:?}");
}

fn cases() -> Vec<Value> {
    serde_json::from_str(include_str!("../fixtures/signals.json")).unwrap()
}

#[test]
fn every_operation_matches_its_reference() {
    let cases = cases();
    let list = |value: &Value| from_value::<Vec<f64>>(value.clone()).unwrap();
    for case in &cases[1..] {
        let points = case["points"].as_u64().unwrap() as usize;
        let (times, values) =
            (list(&cases[0][case["times"].as_str().unwrap()]), list(&cases[0]["values"]));
        let data = apply(
            case["node"].as_str().unwrap(),
            &case["settings"],
            series(&times[..points], &values[..points]),
        )
        .unwrap();
        assert_close(&first_channel(&data), &list(&case["expected"]), &case["settings"]);
        let halved: Vec<_> = data.values.channel(0, 1).map(|value| value / 2.0).collect();
        assert_close(&halved, &list(&case["expected"]), &case["settings"]);
    }
}

#[test]
fn falling_and_drifting_axes_are_followed() {
    let times: Vec<_> =
        (0..20).map(|step| 100.0 - f64::from(step) - 0.05 * f64::from(step * step)).collect();
    let line = || series(&times, &times.iter().map(|time| 3.0 * time).collect::<Vec<_>>());
    let slope = apply("smooth", &json!({"window": 5, "derivative": 1}), line()).unwrap();
    assert_close(&first_channel(&slope), &[3.0; 20], &"slope");
    let even = apply("resample", &json!({"from": 70, "to": 90, "every": 10}), line()).unwrap();
    assert_close(&first_channel(&even), &[210.0, 240.0, 270.0], &"resampled");
}

#[test]
fn cropping_narrows_the_lineage() {
    let data = series(&[0.1, 0.2, 0.1 + 0.2, 0.4], &[1., 2., 3., 4.]);
    let cropped = apply("crop", &json!({"from": 0.2, "to": 0.3}), data.clone()).unwrap();
    assert_eq!(first_channel(&cropped), [2., 3.]);
    let source = cropped.lineage.sources[0][0];
    assert_eq!((source.start, source.last_seen()), (0.2, 0.1 + 0.2));
    assert_eq!(first_channel(&apply("crop", &json!({"points": 1}), data).unwrap()), [1.]);
}

#[test]
fn what_cannot_be_done_is_explained() {
    let plain = || series(&[0., 1., 2., 9.], &[1., 2., 3., 4.]);
    for (node, settings, data, expected) in [
        ("smooth", json!({"window": 4}), plain(), "write 3 or 5"),
        ("smooth", json!({"window": 5}), plain(), "sample `s`: it has 4 points"),
        ("smooth", json!({"window": 3, "derivative": 1}), plain(), "`resample`"),
        ("smooth", json!({"window": 1, "order": 0}), series(&[0.], &[f64::NAN]), "`impute`"),
        ("resample", json!({"points": 3, "to": 10}), plain(), "nothing is extrapolated"),
        ("resample", json!({"every": 1e-12}), plain(), "more than a billion"),
        ("resample", json!({"points": 3}), series(&[0., 1., 0.], &[1., 2., 3.]), "turn back at 1"),
        ("baseline", json!({"method": "polynomial", "windows": [{"from": 5}]}), plain(), "too few"),
        ("crop", json!({"from": 20}), plain(), "runs from 0 to 9"),
    ] {
        let message = format!("{:#}", apply(node, &settings, data).unwrap_err());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn gaps_are_filled_along_a_series_or_from_a_column() {
    let gappy = || series(&[0., 1., 2., 5., 6.], &[f64::NAN, 2., f64::NAN, 6., f64::NAN]);
    for (method, expected) in
        [(Fill::Linear, [2., 2., 3., 6., 6.]), (Fill::Previous, [2., 2., 2., 6., 6.])]
    {
        let mut data = gappy();
        assert_eq!(fill_gaps(&mut data, method).unwrap(), 6);
        assert_eq!(first_channel(&data), expected);
    }
    let mut table = load("a,b\n1,5\n2,\n9,7\n,8\n", json!({"missing": "keep"})).values;
    assert_eq!(Fills::fit(&table, Fill::Mean).0[0], 4.0);
    assert_eq!(Fills::fit(&table, Fill::Median).apply(&mut table).unwrap(), 2);
    assert_eq!(table.numbers.items, [1., 5., 2., 7., 9., 7., 2., 8.]);
}

proptest! {
    #![proptest_config(crate::damage::config())]

    /// Whatever the lineage does not own up to having seen can change without any effect.
    #[test]
    fn the_lineage_tells_how_far_values_look_ahead(
        case in proptest::sample::select(cases()[1..].to_vec()),
        values in prop::collection::vec(-5.0..5.0, 41),
        end in 5.0..11.0,
    ) {
        let times: Vec<_> = (0..41).map(|step| 0.5 + 0.25 * f64::from(step)).collect();
        let prepare = |values: &[f64]| {
            let data = apply(case["node"].as_str().unwrap(), &case["settings"], series(&times, values)).unwrap();
            apply("crop", &json!({"to": end}), data).unwrap()
        };
        let before = prepare(&values);
        let seen = before.lineage.sources[0][0].last_seen();
        let changed: Vec<_> = values.iter().zip(&times).map(|(value, time)| if *time > seen { 77.0 } else { *value }).collect();
        prop_assert_eq!(prepare(&changed).values, before.values);
    }
}
