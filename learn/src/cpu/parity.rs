//! Outputs, gradients and ten optimizer steps against PyTorch, on every instruction set here.

use serde::Deserialize;

use super::{Pass, Trainer};
use crate::kernels::{InstructionSet, Machine, Matrix};
use crate::layout::Layout;
use crate::{Alone, Backend, Examples, Inputs, Step, Targets, Training, fit};

const FIXTURES: &str = include_str!("../../tests/fixtures/pytorch.jsonl");

/// A matrix's root mean square, then a few values spread from its first to its last.
type Digest = Vec<f64>;

#[derive(Deserialize)]
struct Case {
    training: Training,
    channels: usize,
    lengths: Vec<usize>,
    outputs: usize,
    classifies: bool,
    losses: Vec<f64>,
    predictions: Digest,
    gradients: Vec<Digest>,
    changes: Vec<Digest>,
}

/// The same values as in the script that made the fixtures.
fn noise(stream: u64) -> impl Iterator<Item = f32> {
    (7919 * stream..)
        .map(|at| ((at * at % 65521 * 31421 + at * 6927) % 65521) as f32 / 32768.0 - 1.0)
}

fn values(matrix: &Matrix) -> Vec<f32> {
    (0..matrix.rows()).flat_map(|row| matrix.row(row)).copied().collect()
}

impl Case {
    fn examples(&self) -> Examples {
        let mut offsets = vec![0];
        self.lengths.iter().for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
        let (samples, outputs) = (self.lengths.len(), self.outputs);
        let values = noise(0).take(offsets[samples] * self.channels).collect();
        let targets = if self.classifies {
            Targets::Classes {
                count: outputs,
                index: (0..outputs as u32).cycle().take(samples).collect(),
            }
        } else {
            Targets::Values { width: outputs, values: noise(1).take(samples * outputs).collect() }
        };
        Examples { inputs: Inputs { channels: self.channels, offsets, values }, targets }
    }

    fn layout(&self) -> Layout {
        let steps = if self.training.model.is_recurrent() { 1 } else { self.lengths[0] };
        Layout::new(&self.training.model, self.channels * steps, self.outputs)
    }

    fn trainer<'a>(&'a self, examples: &'a Examples, machine: Machine<'a>) -> Trainer<'a> {
        let mut trainer = Trainer::new(&self.training, examples, None, machine).unwrap();
        for ((matrix, shape), stream) in
            trainer.state.iter_mut().zip(self.layout().shapes()).zip(2..)
        {
            let rows = if shape.role.is_bias() { 16 } else { shape.rows.max(2) };
            let mut noise = noise(stream).map(|value| value / (rows as f32).sqrt());
            (0..shape.rows).for_each(|row| matrix.row_mut(row).fill_with(|| noise.next().unwrap()));
        }
        trainer
    }
}

#[track_caller]
fn assert_matches(values: &[f32], expected: &Digest, tolerance: f64, what: &str) {
    let squares: f64 = values.iter().map(|&value| f64::from(value).powi(2)).sum();
    let kept = expected.len() - 1;
    let spread = (0..kept).map(|i| f64::from(values[i * (values.len() - 1) / (kept - 1).max(1)]));
    let found: Digest =
        [(squares / values.len() as f64).sqrt()].into_iter().chain(spread).collect();
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (expected[0] + b.abs());
    assert!(found.iter().zip(expected).all(close), "{what}:\n{found:?}\n{expected:?}");
}

fn for_each_case(check: impl Fn(&Case, &Examples, Machine, &str)) {
    for (line, text) in FIXTURES.lines().enumerate() {
        let case: Case = serde_json::from_str(text).unwrap();
        for (set, pairs) in InstructionSet::available().flat_map(|set| [(set, false), (set, true)])
        {
            let name = format!("line {}, {}, pairs: {pairs}", line + 1, set.name());
            check(&case, &case.examples(), Machine { set, pairs, host: &Alone }, &name);
        }
    }
}

#[test]
fn outputs_and_gradients_match_pytorch() {
    for_each_case(|case, examples, machine, name| {
        let mut trainer = case.trainer(examples, machine);
        assert_eq!(trainer.gradients.len(), case.gradients.len(), "{name}");
        let weights = &trainer.state[..case.gradients.len()];
        let outputs = Pass::new(case.layout()).predict(machine, weights, &examples.inputs).unwrap();
        assert_matches(&outputs, &case.predictions, 2e-5, &format!("{name}, outputs"));

        let batch: Vec<usize> = (0..case.lengths.len()).collect();
        trainer.step(Step { batch: &batch, number: 0, learning_rate: 0.0 }).unwrap();
        for (i, (gradient, expected)) in trainer.gradients.iter().zip(&case.gradients).enumerate() {
            assert_matches(&values(gradient), expected, 5e-5, &format!("{name}, gradient {i}"));
        }
    });
}

#[test]
fn ten_optimizer_steps_match_pytorch() {
    for_each_case(|case, examples, machine, name| {
        let mut trainer = case.trainer(examples, machine);
        let before = trainer.state.clone();
        let fitted = fit(&case.training.plan(case.lengths.len()), &mut trainer, &Alone).unwrap();
        assert_eq!(fitted.history.len(), case.losses.len());
        for (epoch, expected) in fitted.history.iter().zip(&case.losses) {
            assert!((epoch.loss - expected).abs() < 2e-5 * (1.0 + expected), "{name}: {epoch:?}");
        }
        for (i, expected) in case.changes.iter().enumerate() {
            let (before, after) = (values(&before[i]), values(&trainer.state[i]));
            let change: Vec<f32> = after.iter().zip(before).map(|(a, b)| a - b).collect();
            assert_matches(&change, expected, 1e-3, &format!("{name}, change {i}"));
        }
    });
}

/// PyTorch cannot draw our masks, so the reference here is the loss's own slope.
#[test]
fn gradients_with_dropout_match_finite_differences() {
    let models = [
        r#"{"type": "lstm", "hidden": 7, "layers": 3, "bidirectional": true, "dropout": 0.3}"#,
        r#"{"type": "gru", "hidden": 18, "layers": 2, "dropout": 0.5}"#,
        r#"{"type": "mlp", "hidden": [20, 9], "activation": "tanh", "dropout": 0.4}"#,
    ];
    for model in models {
        let mut case: Case = serde_json::from_str(FIXTURES.lines().nth(1).unwrap()).unwrap();
        case.training.model = serde_json::from_str(model).unwrap();
        let examples = case.examples();
        let mut trainer = case.trainer(&examples, Machine::new(&Alone).unwrap());
        let step = Step { batch: &[0, 1, 2, 3], number: 5, learning_rate: 0.0 };
        let loss = trainer.step(step).unwrap().loss;
        assert_ne!(loss, trainer.step(Step { number: 6, ..step }).unwrap().loss, "a new mask");
        assert_eq!(loss, trainer.step(step).unwrap().loss, "the same mask");

        for (i, gradient) in trainer.gradients.clone().iter().enumerate() {
            let norm = values(gradient).iter().map(|value| value * value).sum::<f32>().sqrt();
            let mut loss_after = |distance: f32| {
                let weights = trainer.state[i].padded_mut().iter_mut();
                weights.zip(gradient.padded()).for_each(|(w, g)| *w += distance * g / norm);
                trainer.step(step).unwrap().mean_loss()
            };
            let slope = (loss_after(0.05) - loss_after(-0.1)) / 0.1;
            loss_after(0.05);
            let norm = f64::from(norm);
            assert!((slope - norm).abs() < 0.01 * norm + 5e-6, "{model}, {i}: {slope} ≠ {norm}");
        }
    }
}
