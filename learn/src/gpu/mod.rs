//! The GPU back end, on burn's wgpu: a batch's way forward, and its gradient by autodiff.
//!
//! It keeps nothing between batches. The weights, the loss, the optimizer and the random numbers
//! are the CPU back end's, so the two differ by rounding alone.

mod images;
mod series;

use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};

use burn_tensor::{Device, DeviceKind, DeviceType, Tensor, TensorData};

use crate::device::{Batch, Layers, Learning};
use crate::kernels::{Dropout, Machine, Matrix};
use crate::{Error, Tally};

/// Trainings take turns by the batch, so the card needs memory for one only.
static CARD: LazyLock<Option<Mutex<Device>>> = LazyLock::new(|| {
    let has_adapter = !Device::enumerate(DeviceType::Wgpu).is_empty();
    has_adapter.then(|| Mutex::new(Device::wgpu(DeviceKind::DefaultDevice)))
});

/// The most values in a block of weights. Vulkan promises only 128 MiB for one tensor.
const BLOCK: usize = 1 << 24;

/// A matrix of weights, as blocks of its rows.
struct Weights(Vec<Tensor<2>>);

impl Weights {
    fn whole(&self) -> Tensor<2> {
        if let [only] = &self.0[..] { only.clone() } else { Tensor::cat(self.0.clone(), 0) }
    }

    fn apply(&self, inputs: Tensor<2>) -> Tensor<2> {
        let pieces = match &self.0[..] {
            [_] => vec![inputs],
            blocks => inputs.split(blocks[0].dims()[0], 1),
        };
        let products = pieces.into_iter().zip(&self.0).map(|(it, block)| it.matmul(block.clone()));
        products.reduce(|sum, product| sum + product).expect("there is a block")
    }
}

/// What the layers of one pass share.
struct Pass<'a> {
    machine: Machine<'a>,
    device: Device,
    weights: Vec<Weights>,
    /// The key of its masks, in training.
    dropout: Option<u64>,
}

pub(crate) fn run(batch: Batch, learning: Option<Learning>) -> Result<Tally, Error> {
    let card = CARD.as_ref().ok_or_else(|| {
        Error::Gpu(
            "no adapter was found; install its Vulkan, Metal or DirectX 12 driver, or write \
             `device: cpu`"
                .into(),
        )
    })?;
    let card = card.lock().unwrap_or_else(PoisonError::into_inner);
    let Batch { machine, weights, samples, loss, layers } = batch;
    let dropout = learning.as_ref().map(|it| it.dropout);
    let device = if learning.is_some() { card.clone().autodiff() } else { card.clone() };
    let mut pass = Pass { machine, device, weights: Vec::new(), dropout };
    let tracked = |it: Tensor<2>| if dropout.is_some() { it.require_grad() } else { it };
    let in_blocks = |matrix: &Matrix| {
        let height = (BLOCK / matrix.columns()).max(1);
        let blocks =
            (0..matrix.rows()).step_by(height).map(|at| at..matrix.rows().min(at + height));
        Weights(blocks.map(|rows| tracked(pass.rows(matrix, rows))).collect())
    };
    pass.weights = weights.iter().map(in_blocks).collect();

    let (mut samples, mut moments) = (samples.to_vec(), Vec::new());
    let outputs = match layers {
        Layers::Series { layout, inputs } => pass.series(layout, inputs, &mut samples)?,
        Layers::Images { graph, statistics, pixels } => {
            pass.images(graph, statistics, pixels, &mut moments)?
        }
    };
    let (shape, mut rows, mut tally) = (outputs.dims(), read(outputs.clone())?, Tally::default());
    for (row, &sample) in rows.chunks_mut(shape[1]).zip(&samples) {
        tally += loss.score(sample, row, 1.0 / samples.len() as f32);
    }
    let Some(learning) = learning else { return Ok(tally) };

    // `rows` now holds the loss's gradient, which is also that of this sum.
    let mut found = (outputs * pass.tensor(rows, shape)).sum().backward();
    for (weights, gradient) in pass.weights.iter().zip(learning.gradients) {
        machine.check_cancelled()?;
        let blocks = weights.0.iter().map(|block| block.grad_remove(&mut found));
        copy(blocks.map(|it| it.expect("each weight reaches the output")), gradient)?;
    }
    learning.moments.clear();
    for pair in moments {
        let mut matrix = Matrix::zeros(2, pair.dims()[1]);
        copy([pair], &mut matrix)?;
        learning.moments.push(matrix);
    }
    Ok(tally)
}

fn read(tensor: Tensor<2>) -> Result<Vec<f32>, Error> {
    tensor.try_into_vec_as().map_err(|error| {
        // burn lists each operation that it has skipped for the one that failed.
        let text = error.to_string();
        let mut seen = std::collections::HashSet::new();
        let lines = text.lines().map(str::trim).filter(|line| seen.insert(*line));
        let causes: Vec<_> = lines.filter(|line| !line.starts_with("skipped")).take(8).collect();
        Error::Gpu(format!("{}; if it is short of memory, lower `batch_size`", causes.join(" ")))
    })
}

fn copy(blocks: impl IntoIterator<Item = Tensor<2>>, matrix: &mut Matrix) -> Result<(), Error> {
    let mut rows = 0..;
    for block in blocks {
        for (values, row) in read(block)?.chunks(matrix.columns()).zip(&mut rows) {
            matrix.row_mut(row).copy_from_slice(values);
        }
    }
    Ok(())
}

impl Pass<'_> {
    fn tensor<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    fn rows(&self, matrix: &Matrix, rows: Range<usize>) -> Tensor<2> {
        let rows = Vec::from_iter(rows.map(|row| matrix.row(row)));
        self.tensor(rows.concat(), [rows.len(), matrix.columns()])
    }

    fn drop_out(&self, values: Tensor<2>, rate: f64, layer: usize) -> Tensor<2> {
        let Some(key) = self.dropout.filter(|_| rate > 0.0) else { return values };
        let [rows, columns] = values.dims();
        let mut mask = Matrix::zeros(rows, columns);
        mask.padded_mut().fill(1.0);
        Dropout { rate, key }.layer(layer).apply(self.machine.set, mask.all_mut());
        values * self.rows(&mask, 0..rows)
    }
}
