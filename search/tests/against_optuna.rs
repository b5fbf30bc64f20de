//! TPE against Optuna's, on the functions of `fixtures/make_optuna_fixture.py`. `--nocapture`
//! prints the comparison.

use std::f64::consts::{E, PI};

use labsweep_search::{Dimension, STARTUP, Trial, promising, random};
use serde_json::Value;

fn function(name: &str, shares: &[f64]) -> f64 {
    let scaled = |low: f64, high: f64| shares.iter().map(move |it| low + it * (high - low));
    let count = shares.len() as f64;
    match name {
        "branin" => {
            let (x, y) = (15.0 * shares[0] - 5.0, 15.0 * shares[1]);
            let valley = y - 5.1 / (4.0 * PI * PI) * x * x + 5.0 / PI * x - 6.0;
            valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x.cos() + 10.0 - 0.397887
        }
        "sphere" => scaled(-3.0, 7.0).map(|x| x * x).sum(),
        "rosenbrock" => (scaled(-2.0, 2.0).zip(scaled(-2.0, 2.0).skip(1)))
            .map(|(a, b)| 100.0 * (b - a * a).powi(2) + (1.0 - a).powi(2))
            .sum(),
        "ackley" => {
            let mean = |of: fn(f64) -> f64| scaled(-15.0, 30.0).map(of).sum::<f64>() / count;
            20.0 + E
                - 20.0 * (-0.2 * mean(|x| x * x).sqrt()).exp()
                - mean(|x| (2.0 * PI * x).cos()).exp()
        }
        "rastrigin" => scaled(-4.0, 6.0).map(|x| 10.0 + x * x - 10.0 * (2.0 * PI * x).cos()).sum(),
        "styblinski_tang" => {
            scaled(-5.0, 5.0).map(|x| (x.powi(4) - 16.0 * x * x + 5.0 * x) / 2.0 + 39.166166).sum()
        }
        "levy" => {
            let all: Vec<_> = scaled(-10.0, 10.0).map(|x| 1.0 + (x - 1.0) / 4.0).collect();
            let (last, inner) = all.split_last().unwrap();
            let term = |w: &f64| (w - 1.0).powi(2) * (1.0 + 10.0 * (PI * w + 1.0).sin().powi(2));
            let last = (last - 1.0).powi(2) * (1.0 + (2.0 * PI * last).sin().powi(2));
            (PI * all[0]).sin().powi(2) + inner.iter().map(term).sum::<f64>() + last
        }
        _ => {
            let costs = [0.6, 0.0, 0.9, 0.3, 1.2];
            let chosen = costs[(shares[0] * 5.0) as usize] + costs[4 - (shares[1] * 5.0) as usize];
            let integer = (((shares[2] * 20.0).floor() - 13.0) / 8.0).powi(2);
            chosen + integer + function("sphere", &shares[3..]) / 20.0
        }
    }
}

fn search(name: &str, space: &[Dimension], seed: u64) -> Vec<f64> {
    let (mut trials, mut values) = (Vec::new(), Vec::new());
    for draw in 0..100 {
        let place = match draw < STARTUP {
            true => random(space.len(), seed, draw as u64),
            false => promising(space, &trials, seed).swap_remove(0),
        };
        values.push(function(name, &place));
        trials.push(Trial {
            place: place.into_iter().map(Some).collect(),
            merit: Some(-values[draw]),
        });
    }
    values
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

#[test]
fn tpe_finds_minima_as_low_as_optuna_does() {
    let fixture: Value = serde_json::from_str(include_str!("fixtures/optuna.json")).unwrap();
    let mut chances = Vec::new();
    for case in fixture["cases"].as_array().unwrap() {
        let name = case["name"].as_str().unwrap();
        let dimension = |kind| match kind {
            'u' => Dimension::Unordered(5),
            'o' => Dimension::Ordered(20),
            _ => Dimension::Continuous,
        };
        let space: Vec<_> = case["kinds"].as_str().unwrap().chars().map(dimension).collect();
        let same = function(name, &vec![0.3; space.len()]) - case["at_0.3"].as_f64().unwrap();
        assert!(same.abs() < 1e-9, "{name} is another function here");
        let runs: Vec<_> = (0..100).map(|seed| search(name, &space, seed)).collect();
        for (budget, theirs) in case["best"].as_object().unwrap() {
            let theirs: Vec<f64> = serde_json::from_value(theirs.clone()).unwrap();
            let least = |run: &Vec<f64>| {
                run[..budget.parse().unwrap()].iter().copied().fold(f64::MAX, f64::min)
            };
            let ours: Vec<_> = runs.iter().map(least).collect();
            let wins = ours.iter().map(|a| theirs.iter().filter(|b| a < b).count()).sum::<usize>();
            let chance = wins as f64 / (ours.len() * theirs.len()) as f64;
            let (ours, theirs) = (median(&ours), median(&theirs));
            println!(
                "{name:16}{budget:>4} trials: median {ours:8.3}, Optuna {theirs:8.3}; lower in {chance:.2} of pairs"
            );
            chances.push(chance);
        }
    }
    let mean = chances.iter().sum::<f64>() / chances.len() as f64;
    println!("lower in {mean:.2} of all pairs");
    // Equals win half of the pairs, give or take 0.055 for one function.
    assert!(mean > 0.48 && chances.iter().all(|&chance| chance > 0.35), "{chances:?}");
}
