//! The kernels against plain arithmetic in double precision, on every instruction set here.

use std::hint::black_box;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::{Activation, Alone};

fn machines() -> impl Iterator<Item = Machine<'static>> {
    let both = |set| [false, true].map(|pairs| Machine { set, pairs, host: &Alone });
    InstructionSet::available().flat_map(both)
}

fn matrix(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Matrix {
    let mut matrix = Matrix::zeros(rows, columns);
    for row in 0..rows {
        matrix.row_mut(row).iter_mut().enumerate().for_each(|(i, slot)| *slot = value(row, i));
    }
    matrix
}

fn transposed(m: &Matrix) -> Matrix {
    matrix(m.columns(), m.rows(), |row, column| m.row(column)[row])
}

/// Rows of wildly different sizes, as gradients are. Some are all zero, and some all positive.
fn uneven(rows: usize, columns: usize, random: &mut ChaCha8Rng) -> Matrix {
    let kinds: Vec<(f32, f32)> = (0..rows)
        .map(|_| {
            let size = [0.0, 1e-14, 1e-3, 1.0, 1.0, 1e9][random.random_range(0..6)];
            (size, if random.random_bool(0.3) { 0.0 } else { -1.0 })
        })
        .collect();
    matrix(rows, columns, |row, _| kinds[row].0 * random.random_range(kinds[row].1..1.0))
}

fn norm(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn products_are_accurate_for_any_shape_and_scale(
        rows in prop_oneof![1..20_usize, 60..150_usize],
        depth in prop_oneof![1..10_usize, 70..100_usize, 140..150_usize, 280..450_usize],
        columns in prop_oneof![1..40_usize, 70..220_usize],
        (left_form, right_form, start_form) in (0..2, 0..3, 0..3),
        seed: u64,
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (a, b_transposed) = (uneven(rows, depth, &mut random), uneven(columns, depth, &mut random));
        let (a_transposed, b) = (transposed(&a), transposed(&b_transposed));
        let (bias, before) = (uneven(1, columns, &mut random), uneven(rows, columns, &mut random));
        let left = if left_form == 0 { a.all().into() } else { Left::transposed(a_transposed.all()) };
        let start = [Start::Zero, Start::Bias(&bias), Start::Kept][start_form as usize];

        for machine in machines() {
            let (mut panels, usage) = (Panels::default(), Usage { rows: 20, total_rows: 1000 });
            match right_form {
                0 => panels.pack(machine, b.all(), usage),
                _ => panels.pack_transposed(machine, b_transposed.all(), usage),
            }
            let right = if right_form == 2 { operand::Right::from(b.all()) } else { (&panels).into() };
            let (mut out, mut again) = (before.clone(), before.clone());
            multiply(machine, out.all_mut(), start, left, right);
            multiply(machine, again.all_mut(), start, left, right);
            prop_assert_eq!(out.padded(), again.padded(), "the other way round");

            for row in 0..rows {
                prop_assert!(out.all().padded_row(row)[columns..].iter().all(|&value| value == 0.0));
                for (column, &found) in out.row(row).iter().enumerate() {
                    let (a, b) = (a.row(row), b_transposed.row(column));
                    let start = [0.0, bias.row(0)[column], before.row(row)[column]][start_form as usize];
                    let sum: f64 = a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
                    let error = (f64::from(found) - f64::from(start) - sum).abs();
                    let allowed = 1.5e-6 * (norm(a) * norm(b) + f64::from(start.abs()));
                    prop_assert!(error <= allowed, "{error} > {allowed} on {:?}", machine.set);
                }
            }
        }
    }
}

#[test]
fn tanh_is_within_a_few_roundings() {
    let near = (-6000..6000).map(|i| i as f32 / 500.0);
    let inputs: Vec<f32> = near.chain((-16..16).map(|power| -(10f32.powi(power)))).collect();
    for set in InstructionSet::available() {
        let mut outputs = inputs.clone();
        activate(set, Activation::Tanh, &mut outputs);
        for (&x, &y) in inputs.iter().zip(&outputs) {
            let exact = f64::from(x).tanh();
            assert!((f64::from(y) - exact).abs() <= 4e-7 * exact.abs(), "{x} on {}", set.name());
        }
    }
}

#[test]
fn dropout_drops_its_share_independently_in_each_layer() {
    let (dropout, ones) = (Dropout { rate: 0.3, key: 7 }, matrix(500, 80, |_, _| 1.0));
    let mut results = Vec::new();
    for set in InstructionSet::available() {
        let mut values = ones.clone();
        for (layer, expected) in [(0, 0.7), (1, 0.49)] {
            dropout.layer(layer).apply(set, values.all_mut());
            let kept = values.padded().iter().filter(|&&value| value != 0.0).count();
            assert!((kept as f64 / 40_000.0 - expected).abs() < 0.01);
            assert!((values.padded().iter().sum::<f32>() / 40_000.0 - 1.0).abs() < 0.02);
        }
        results.push(values.padded().to_vec());
    }
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn denormals_are_flushed_only_while_computing() {
    let flushes = || black_box(black_box(f32::MIN_POSITIVE) / black_box(4.0)).to_bits() == 0;
    let machine = Machine::new(&Alone).unwrap();
    let mode = machine.enter();
    machine.for_each(2, |_| assert!(flushes()));
    assert!(flushes());
    drop(mode);
    assert!(!flushes());
}

#[test]
fn an_instruction_set_can_be_lowered_but_not_misspelt() {
    let best = InstructionSet::available().next().unwrap().name();
    let chosen = |name| InstructionSet::at_most(name).map(InstructionSet::name);
    assert_eq!(
        [chosen(""), chosen("AVX512"), chosen("scalar")],
        [Ok(best), Ok(best), Ok("scalar")]
    );
    assert_ne!(chosen("avx2"), Ok("avx512"));
    assert_eq!(
        chosen("sse").unwrap_err().to_string(),
        "`LABSWEEP_SIMD` is sse, but it must be one of avx512, avx2, neon, scalar"
    );
}
