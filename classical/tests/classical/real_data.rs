//! The accuracies that scikit-learn and aeon reach on real data, found through `LABSWEEP_DATA`.

use labsweep_classical::{Examples, Inputs, Model, Targets};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::simulated::{mean_and_variance, model, score};

/// Rows of numbers, each with its label first.
fn read(file: &str, header_lines: usize) -> Vec<Vec<f64>> {
    let folder = std::env::var("LABSWEEP_DATA").expect("LABSWEEP_DATA names the real data");
    let text = std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
    let row = |line: &str| line.split(['\t', ',']).map(|it| it.trim().parse().unwrap()).collect();
    text.lines().skip(header_lines).map(row).collect()
}

fn examples(parts: [Vec<Vec<f64>>; 2]) -> [Examples; 2] {
    let mut labels: Vec<_> = parts[0].iter().map(|row| row[0]).collect();
    labels.sort_by(f64::total_cmp);
    labels.dedup();
    parts.map(|rows| {
        let values = rows.iter().flat_map(|row| &row[1..]).copied().collect();
        let offsets = (0..=rows.len()).map(|at| at * (rows[0].len() - 1)).collect();
        let index =
            rows.iter().map(|row| labels.partition_point(|&it| it < row[0]) as u32).collect();
        let targets = Targets::Classes { count: labels.len(), index };
        Examples { inputs: Inputs { channels: 1, offsets, values }, targets }
    })
}

/// The reference is one draw, so it may lie three standard deviations above our mean.
fn assert_reached(name: &str, reference: f64, seeds: u64, score: impl Fn(u64) -> f64) {
    let (mean, variance) = mean_and_variance(&(0..seeds).map(score).collect::<Vec<_>>());
    let report = format!("{name}: {mean:.3} ± {:.3} against {reference}", variance.sqrt());
    println!("{report}");
    assert!(mean + 3.0 * variance.sqrt() + 1e-4 >= reference, "{report}");
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn ecg200_and_coffee() {
    let sets = [("ecg200/ECG200", [0.88, 0.86, 0.91]), ("coffee/Coffee", [1.0, 0.9286, 1.0])];
    for (name, [nearest, svm, rocket]) in sets {
        let parts = examples(["TRAIN", "TEST"].map(|part| read(&format!("{name}_{part}.tsv"), 0)));
        assert_eq!(score(&model(json!({"type": "knn", "k": 1})), &parts, 0), nearest);
        assert!((score(&model(json!({"type": "svm"})), &parts, 0) - svm).abs() < 1e-4);
        let minirocket = model(json!({"type": "minirocket"}));
        assert_reached(name, rocket, 10, |seed| score(&minirocket, &parts, seed));
    }
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn bsa_kinetics() {
    let rows = read("bsa-kinetics/ExperimentalTrainingSet.csv", 1);
    let five_folds = |model: &Model, seed: u64| {
        let mut rows = rows.clone();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let fold = |fold: usize| {
            let mut parts = [Vec::new(), Vec::new()];
            for (at, row) in rows.iter().enumerate() {
                parts[usize::from(at % 5 == fold)].push(row.clone());
            }
            let mut parts = examples(parts);
            if matches!(model, Model::Svm(_)) {
                standardise(&mut parts);
            }
            score(model, &parts, seed)
        };
        (0..5).map(fold).sum::<f64>() / 5.0
    };
    let references = [
        (json!({"type": "minirocket"}), 0.853),
        (json!({"type": "forest"}), 0.563),
        (json!({"type": "knn", "k": 1}), 0.514),
        (json!({"type": "svm"}), 0.452),
    ];
    for (settings, reference) in references {
        let model = model(settings);
        assert_reached(model.name(), reference, 5, |seed| five_folds(&model, seed));
    }
}

fn standardise(parts: &mut [Examples; 2]) {
    let width = parts[0].inputs.steps(0);
    for column in 0..width {
        let values: Vec<_> = parts[0].inputs.values.chunks(width).map(|row| row[column]).collect();
        let (mean, variance) = mean_and_variance(&values);
        for row in parts.iter_mut().flat_map(|part| part.inputs.values.chunks_mut(width)) {
            row[column] = (row[column] - mean) / variance.sqrt().max(f64::MIN_POSITIVE);
        }
    }
}
