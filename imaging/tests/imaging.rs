//! Steps and matching against OpenCV and scikit-image (see `make_image_fixtures.py`), and linking.

use labsweep_imaging::{Bead, Correlation, Image, Jitter, Linking, Objects, Search, Step};
use labsweep_imaging::{correlate, dimensions};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, from_value};

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn open(name: &str) -> Image {
    Image::decode(&bytes(name)).unwrap()
}

fn fixtures() -> Value {
    serde_json::from_slice(&bytes("images.json")).unwrap()
}

#[test]
fn every_format_and_step_matches_its_reference() {
    for case in fixtures()["steps"].as_array().unwrap() {
        let (file, steps) = (case["file"].as_str().unwrap(), &case["steps"]);
        let image = open(file);
        assert_eq!(dimensions(&bytes(file)).unwrap(), (image.width, image.height));
        let steps: Vec<Step> = from_value(steps.clone()).unwrap();
        let image = steps.iter().try_fold(image, |image, step| step.apply(image)).unwrap();
        let expected: Vec<u16> = from_value(case["values"].clone()).unwrap();
        assert_eq!((case["width"] == image.width, image.values.len()), (true, expected.len()));
        let widest = image.values.iter().zip(expected).map(|(a, b)| a.abs_diff(b)).max().unwrap();
        assert!(u64::from(widest) <= case["slack"].as_u64().unwrap(), "{file} {steps:?}: {widest}");
        assert_eq!(Image::decode(&image.to_png().unwrap()).unwrap(), image);
    }
}

#[test]
fn both_correlations_match_opencv() {
    for (name, expected) in fixtures()["scores"].as_object().unwrap() {
        let method: Correlation = from_value(name.as_str().into()).unwrap();
        let (scores, width) = correlate(&open("field.png"), &open("grey.png"), method);
        assert_eq!((width, scores.len()), (268, 268 * 132));
        let expected: Vec<f32> = from_value(expected.clone()).unwrap();
        let errors = scores.iter().step_by(37).zip(expected).map(|(a, b)| (a - b).abs());
        assert!(errors.fold(0.0, f32::max) < 1e-4, "{name}");
    }
}

#[test]
fn a_template_is_found_where_it_was_pasted_at_any_size_and_place() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..30 {
        let (width, height) = (random.random_range(60..420), random.random_range(60..300));
        let (scale, template) = ([1.0, 2.0][random.random_range(0..2)], open("grey.png"));
        let pasted = template.clone().resize(23 * scale as usize, 19 * scale as usize);
        let [left, top] = [width - pasted.width, height - pasted.height]
            .map(|most| [0, most, random.random_range(0..=most)][random.random_range(0..3)]);
        let mut image =
            Image { width, height, channels: 1, full: 255, values: vec![90; width * height] };
        for (y, row) in pasted.values.chunks(pasted.width).enumerate() {
            image.values[(top + y) * width + left..][..row.len()].copy_from_slice(row);
        }
        let search = Search { threshold: Some(0.9), scales: vec![1.0, 2.0], ..Search::default() };
        let found = search.find(image, &template, false).unwrap();
        let places: Vec<_> =
            found.iter().map(|it| [it.x, it.y, it.radius].map(f64::from)).collect();
        assert_eq!(places, [[left as f64 + 11.5 * scale, top as f64 + 9.5 * scale, 10.5 * scale]]);
    }
}

#[test]
fn chains_that_meet_at_an_angle_stay_apart_unless_they_may_bend() {
    let bead = |(x, y)| Bead { x, y, radius: 10.0, score: 1.0 };
    let beads =
        [(0.0, 0.0), (20.0, 0.0), (40.0, 0.0), (40.0, 22.0), (60.0, 22.0), (82.6, 22.0)].map(bead);
    assert_eq!(Linking::default().link(&beads).1, [0, 0, 0, 1, 1, 2]);
    assert_eq!(Linking { bend: 180.0, ..Linking::default() }.link(&beads).1, [0, 0, 0, 0, 0, 1]);
    assert_eq!(Linking { gap: 0.3, ..Linking::default() }.link(&beads).1, [0, 0, 0, 1, 1, 1]);
    assert_eq!(Linking::default().link(&[]), (vec![], vec![]));
}

#[test]
fn a_jitter_mirrors_and_then_moves() {
    let image =
        Image { width: 3, height: 2, channels: 1, full: 255, values: vec![1, 2, 3, 4, 5, 6] };
    let jitter =
        |flip, shift| Step::Jitter(Jitter { flip, shift }).apply(image.clone()).unwrap().values;
    assert_eq!(jitter([true, false], [1, 0]), [3, 3, 2, 6, 6, 5]);
    assert_eq!(jitter([false, true], [0, -1]), [1, 2, 3, 1, 2, 3]);
}

#[test]
fn damage_and_misuse_are_errors() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for name in ["colour.png", "colour.tif", "deep.tif", "turned.jpg"] {
        let whole = bytes(name);
        assert!(Image::decode(&whole[..whole.len() * 9 / 10 - 20]).is_err(), "{name}");
        for _ in 0..300 {
            let mut damaged = whole.clone();
            damaged[random.random_range(0..whole.len())] = random.random();
            let sizes = Image::decode(&damaged)
                .map(|it| (it.width * it.height * it.channels, it.values.len()));
            assert!(sizes.is_err() || sizes.is_ok_and(|it| it.0 == it.1));
        }
    }
    assert!(
        Step::FillHoles.apply(open("grey.png")).unwrap_err().to_string().contains("`threshold`")
    );
    let large = Search::default().find(open("grey.png"), &Image::disc(12, Objects::Dark), true);
    assert!(large.unwrap_err().to_string().contains("must fit in the image"));
}
