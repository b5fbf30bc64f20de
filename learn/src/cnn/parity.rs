//! Outputs and a step of training against torchvision and timm (see `make_cnn_fixtures.py`).

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::graph::Operation;
use super::network::Design;
use super::trainer::Trainer;
use super::{Cnn, ConvNet, Images, Labelled};
use crate::kernels::{InstructionSet, Machine};
use crate::{Alone, Backend, Device, Error, Step, Targets, Training};

#[derive(Deserialize)]
struct Case {
    model: Cnn,
    tensors: Vec<(String, Vec<usize>, Vec<f64>)>,
    outputs: Vec<f64>,
    loss: f64,
}

fn noise(stream: u32) -> impl Iterator<Item = f64> {
    (0u32..).map(move |at| {
        let mix = |bits: u32| (bits ^ bits >> 16).wrapping_mul(0x45d_9f3b);
        f64::from(mix(mix(at.wrapping_add(stream.wrapping_mul(0x100_0193)))) >> 16) / 32768.0 - 1.0
    })
}

struct Noise;

impl Images for Noise {
    fn count(&self) -> usize {
        4
    }

    fn read(&self, image: usize, side: usize) -> Result<Vec<f32>, Error> {
        let values = noise(9999).skip(image * side * side * 3).take(side * side * 3);
        Ok(values.map(|it| ((it + 1.0) * (image + 1) as f64 / 8.0) as f32).collect())
    }
}

fn weights(case: &Case) -> Vec<u8> {
    let values = |((name, shape, _), stream): (&(String, Vec<usize>, _), u32)| -> Vec<f32> {
        let (count, is_scale) =
            (shape.iter().product(), name.ends_with("weight") || name.ends_with("var"));
        let (factor, offset) = match shape.len() {
            1 => (0.25, f64::from(is_scale)),
            _ => ((4.0 * shape[0] as f64 / count as f64).sqrt(), 0.0),
        };
        noise(stream).take(count).map(|it| (it * factor + offset) as f32).collect()
    };
    let values: Vec<_> = case.tensors.iter().zip(0..).map(values).collect();
    let views = case.tensors.iter().zip(&values).map(|((name, shape, _), values)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

fn check(case: &Case, file: &[u8], machine: Machine, device: Device) {
    let about = format!("{:?} on {}, {device:?}", case.model, machine.set.name());
    let mut net =
        ConvNet::zeros(Design { model: case.model.clone(), outputs: Some(3), classifies: true });
    net.take_weights(file, usize::MAX).unwrap();
    let outputs = net.raw_outputs(machine, &Noise, |_| {}).unwrap();
    let largest = case.outputs.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
    for (found, expected) in outputs.iter().zip(&case.outputs) {
        assert!((f64::from(*found) - expected).abs() < 1e-4 * largest, "{about}: {outputs:?}");
    }
    if case.tensors[0].2.is_empty() {
        return;
    }

    for layer in
        net.graph.layers.iter_mut().filter(|it| matches!(it.operation, Operation::Dropout(_)))
    {
        layer.operation = Operation::Dropout(0.0);
    }
    let settings = serde_json::json!({
        "model": case.model, "optimizer": {"type": "sgdm"}, "l2": 0, "epochs": 1, "batch_size": 4, "seed": 0,
        "device": device
    });
    let training: Training<Cnn> = serde_json::from_value(settings).unwrap();
    let targets = Targets::Classes { count: 3, index: vec![0, 1, 2, 0] };
    let mut trainer =
        Trainer::new(net, &training, Labelled { images: &Noise, targets: &targets }, None, machine);
    let loss = trainer
        .step(Step { batch: &[0, 1, 2, 3], number: 0, learning_rate: 0.01 })
        .unwrap()
        .mean_loss();
    assert!((loss - case.loss).abs() < 1e-3 * case.loss, "{about}: {loss}");
    let after = trainer.net.to_safetensors(Default::default());
    let files = [file, &after].map(|it| SafeTensors::deserialize(it).unwrap());
    // In a deep network, rounding tips some rectifiers the other way, and their gradients with them.
    let tolerance = if case.tensors.len() > 20 { 0.06 } else { 2e-3 };
    for (name, _, probes) in &case.tensors {
        let [before, after] =
            files.each_ref().map(|it| it.tensor(name).unwrap().data().as_chunks().0);
        let changes = before
            .iter()
            .zip(after)
            .map(|(a, b)| f64::from(f32::from_le_bytes(*b) - f32::from_le_bytes(*a)));
        let (squares, product) = changes
            .zip(noise(7777))
            .fold((0.0, 0.0), |sums, (it, by)| (sums.0 + it * it, sums.1 + it * by));
        let error = (f64::sqrt(squares) - probes[0]).abs().max((product - probes[1]).abs());
        assert!(
            error < tolerance * probes[0] + 1e-6,
            "{about}: {name} is {error:e} off {probes:?}"
        );
    }
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../../tests/fixtures/cnn.json")).unwrap()
}

#[cfg(feature = "gpu")]
#[test]
fn gradients_on_the_gpu_match_pytorch() {
    for case in &cases() {
        check(case, &weights(case), Machine::new(&Alone).unwrap(), Device::Gpu);
    }
}

#[test]
fn each_network_and_its_gradients_match_pytorch() {
    for (at, case) in cases().iter().enumerate() {
        let (file, usual) = (weights(case), Machine::new(&Alone).unwrap());
        // The first two have nearly every kernel, and are quick enough for the slow sets.
        for set in InstructionSet::available().take(if at < 2 { usize::MAX } else { 1 }) {
            let machine = Machine { set, pairs: usual.pairs && set.lanes() > 1, ..usual };
            check(case, &file, machine, Device::Cpu);
        }
    }
}
