//! Normalising, outliers, segmentation and augmentation.

use labsweep_data::augment::{self, Amount, Weight, augment};
use labsweep_data::normalize::{Method, Per, Scaling, Window, each_sample};
use labsweep_data::outlier::{Norms, Property};
use labsweep_data::segment::{Boundaries, Detection, Segmentation, Step, cut};
use labsweep_data::simulate::Titration;
use labsweep_data::statistics::mean_and_sd;
use labsweep_data::{Channel, Dataset, Form, Grid, Grouping, Shape, Targets, Times, Values};
use serde_json::Value;

/// Independent series of one channel, with these labels.
pub fn series(numbers: Vec<Vec<f64>>, labels: impl IntoIterator<Item = usize>) -> Dataset {
    let ids = (1..=numbers.len()).map(|at| at.to_string()).collect();
    let grids = numbers.iter().map(|it| Grid::counting(it.len())).collect();
    let shape = Shape { form: Form::Series, channels: vec![Channel::named("x")] };
    let values = Values { shape, numbers: numbers.into_iter().collect() };
    let mut data = Dataset::new("test", ids, values, Times { axis: Channel::named("t"), grids });
    data.targets = Targets::from_texts("y", &labels.into_iter().map(|it| it.to_string()).collect());
    data.about.grouping = Grouping::Independent;
    data
}

fn titration(settings: Titration, seed: u64) -> Dataset {
    let step = |(at, label): (usize, &str)| Step {
        end: Some(300.0 * (at + 1) as f64),
        label: Some(label.to_owned()),
        ..Step::from(300.0 * at as f64)
    };
    let steps: Vec<_> =
        ["Blank", "1 nM", "10 nM", "100 nM", "1 µM"].into_iter().enumerate().map(step).collect();
    settings.simulate(&steps, seed).unwrap()
}

#[test]
fn scaling_matches_scikit_learn() {
    let fixture: Value = serde_json::from_str(include_str!("../fixtures/scaling.json")).unwrap();
    let rows = |value: &Value| serde_json::from_value::<Vec<Vec<f64>>>(value.clone()).unwrap();
    let [train, test] = ["train", "test"].map(|part| series(rows(&fixture[part]), []));
    for case in fixture["cases"].as_array().unwrap() {
        let method: Method = serde_json::from_value(case["method"].clone()).unwrap();
        let mut data = test.clone();
        match serde_json::from_value(case["per"].clone()).unwrap() {
            Per::Sample => each_sample(&mut data, method, None).unwrap(),
            per => Scaling::fit(&train.values, method, per)
                .unwrap()
                .apply(&mut data.values, per)
                .unwrap(),
        }
        for (ours, theirs) in data.values.numbers.items.iter().zip(rows(&case["scaled"]).concat()) {
            assert!(
                (ours - theirs).abs() < 1e-10,
                "{method:?} per {}: {ours} {theirs}",
                case["per"]
            );
        }
    }
}

#[test]
fn a_baseline_window_alone_sets_the_scale() {
    let mut data = series(vec![vec![9.0, 1.0, 3.0, 6.0]], []);
    let window = Some(Window { from: Some(1.0), to: 2.0 });
    each_sample(&mut data, Method::Relative, window).unwrap();
    assert_eq!(
        (&data.values.numbers[0], data.lineage.sources[0][0].horizon),
        (&[3.5, -0.5, 0.5, 2.0][..], 2.0)
    );
    let outside = Some(Window { from: Some(10.0), to: 20.0 });
    assert!(
        each_sample(&mut data, Method::Zscore, outside)
            .unwrap_err()
            .to_string()
            .contains("too few points")
    );
}

#[test]
fn dead_and_spiking_devices_are_outliers_and_sound_ones_hardly_ever() {
    let mut false_alarms = 0;
    for seed in 0..50 {
        let mut data =
            titration(Titration { recordings: 12, dead: 1, ..Titration::default() }, seed);
        data.values.numbers.get_mut(10)[700] *= 2.0;
        let norms = Norms::fit(&data.values, &Vec::from_iter(0..12), &Property::ALL).unwrap();
        let reason = |sample| norms.judge(&data.values, sample, 5.0);
        assert!(reason(10).unwrap().contains("jump") && reason(11).is_some(), "seed {seed}");
        false_alarms += (0..10).filter_map(reason).count();
    }
    assert!(false_alarms <= 2, "{false_alarms} of 500");
}

#[test]
fn steps_are_detected_at_their_onset_and_drift_is_no_step() {
    let starts = |settings: Titration, seed| {
        let data =
            titration(Titration { recordings: 1, noise: 0.001, settling: 15.0, ..settings }, seed);
        let detection = Detection::default();
        let segmentation =
            Segmentation { boundaries: Boundaries::Detected(&detection), skip: 0.0, windows: None };
        segmentation
            .pieces(&data)
            .unwrap()
            .0
            .iter()
            .map(|piece| piece.points.start)
            .collect::<Vec<_>>()
    };
    for seed in 0..20 {
        let response = if seed % 2 == 0 { 0.2 } else { -0.2 };
        let found = starts(Titration { response, ..Titration::default() }, seed);
        assert!(
            found.len() == 5 && (0..5).all(|at| found[at].abs_diff(300 * at) <= 5),
            "{seed}: {found:?}"
        );
        assert_eq!(
            starts(Titration { response: 0.0, drift: 0.1, ..Titration::default() }, seed),
            [0]
        );
    }
}

#[test]
fn windows_keep_their_values_and_their_place_in_the_recording() {
    let data = series(vec![(0..10).map(f64::from).collect()], [7]);
    let steps = [Step { label: Some("b".to_owned()), ..Step::from(4.0) }, Step::from(0.0)];
    let segmentation =
        Segmentation { boundaries: Boundaries::Listed(&steps), skip: 1.0, windows: Some((3, 2)) };
    let segments = cut(&data, &segmentation.pieces(&data).unwrap().0);
    assert_eq!(segments.ids, ["1#1", "1#2", "1#3"]);
    assert_eq!(segments.values.numbers.items, [1.0, 2.0, 3.0, 5.0, 6.0, 7.0, 7.0, 8.0, 9.0]);
    assert_eq!(Vec::from_iter(segments.targets.texts().iter()), ["7", "b", "b"]);
    let spans: Vec<_> =
        segments.lineage.sources.items.iter().map(|it| (it.start, it.end)).collect();
    assert_eq!(spans, [(1.0, 3.0), (5.0, 7.0), (7.0, 9.0)]);
}

#[test]
fn mixup_weights_follow_their_distributions_and_mixtures_are_as_long_as_the_shorter_parent() {
    let data = series(vec![vec![0.0; 3], vec![1.0; 5], vec![8.0; 2], vec![9.0; 2]], [0, 0, 1, 1]);
    // The SDs of U(0, 1), of Beta(0.4, 0.4), and of N(0.5, 0.2) cut to (0, 1).
    for (weight, sd) in [
        (Weight::Uniform, 0.2887),
        (Weight::Beta { alpha: 0.4 }, 0.3727),
        (Weight::Normal { mean: 0.5, sd: 0.2 }, 0.1909),
    ] {
        let mixed =
            augment(&data, augment::Method::Mixup { weight }, Amount::PerClass(4002), 1).unwrap().0;
        assert_eq!((mixed.len(), &mixed.values.numbers[1]), (8004, &[1.0; 5][..]));
        let made = || (4..4004).map(|sample| &mixed.values.numbers[sample]);
        assert!(made().all(|it| it.len() == 3 && it[0] == it[2] && (0.0..=1.0).contains(&it[0])));
        let found = mean_and_sd(&made().map(|it| it[0]).collect::<Vec<_>>());
        assert!(
            (found.0 - 0.5).abs() < 0.02 && (found.1 - sd).abs() < 0.01,
            "{weight:?}: {found:?}"
        );
        assert!(mixed.lineage.synthetic[4] && mixed.lineage.sources[4].len() == 2);
    }
}

#[test]
fn noise_scaling_and_warping_are_of_the_size_asked_for() {
    let ramp: Vec<_> = (1..=2000).map(f64::from).collect();
    let data = series(vec![ramp.clone()], [0]);
    let made = |method, copies| {
        augment(&data, method, Amount::Copies(copies), 1).unwrap().0.values.numbers
    };
    let noisy = made(augment::Method::Noise { sd: 0.1 }, 1);
    let added: Vec<_> = noisy[1].iter().zip(&ramp).map(|(a, b)| a - b).collect();
    assert!((mean_and_sd(&added).1 / mean_and_sd(&ramp).1 - 0.1).abs() < 0.005);

    let scaled = made(augment::Method::Scaling { sd: 0.2 }, 1000);
    assert!(scaled.iter().all(|it| (it[1999] / it[0] - 2000.0).abs() < 1e-9));
    assert!(
        (mean_and_sd(&scaled.iter().map(|it| it[0].ln()).collect::<Vec<_>>()).1 - 0.2).abs()
            < 0.015
    );

    let warped = made(augment::Method::TimeWarp { sd: 0.2 }, 1);
    assert!(warped[1].is_sorted() && warped[1] != ramp);
    assert_eq!((warped[1].len(), warped[1][0], warped[1][1999]), (2000, 1.0, 2000.0));
}
