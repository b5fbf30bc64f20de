//! A batch's way through all of a network's layers and back, in buffers that are reused.

use std::cmp::Reverse;

use super::dense::Dense;
use super::stack::Stack;
use crate::kernels::{Dropout, Machine, Matrix, prefetch};
use crate::layout::Layout;
use crate::{Error, Inputs, Loss, Tally};

/// Prediction takes samples in batches of at most this many.
const PREDICTED_SAMPLES: usize = 96;
/// It takes fewer if they would give a layer more inputs than this.
const PREDICTED_VALUES: usize = 4 << 20;

pub(crate) struct Pass {
    pub(super) layout: Layout,
    stack: Option<Stack>,
    dense: Dense,
    batch: Vec<usize>,
}

impl Pass {
    pub fn new(layout: Layout) -> Self {
        let (stack, dense) = (layout.recurrent.map(Stack::new), Dense::new(&layout));
        Self { layout, stack, dense, batch: Vec::new() }
    }

    /// The raw outputs, a row for each sample.
    pub fn predict(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        inputs: &Inputs,
    ) -> Result<Vec<f32>, Error> {
        let width = self.dense.outputs.columns();
        let mut outputs = vec![0.0; inputs.len() * width];
        let mut order: Vec<usize> = (0..inputs.len()).collect();
        self.sort(inputs, &mut order);
        let per_step = self.layout.recurrent.map_or(1, |r| r.inputs(r.layers - 1).max(16));

        let mut rest = &order[..];
        while let Some(&longest) = rest.first() {
            let fitting =
                PREDICTED_VALUES / (inputs.steps(longest) * per_step.max(inputs.channels));
            let batch;
            (batch, rest) = rest.split_at(fitting.clamp(1, PREDICTED_SAMPLES).min(rest.len()));
            self.forward(machine, weights, inputs, batch, None)?;
            for (row, sample) in batch.iter().enumerate() {
                outputs[sample * width..][..width].copy_from_slice(self.dense.outputs.row(row));
            }
        }
        Ok(outputs)
    }

    /// Replaces `gradients` by those of the batch's mean loss.
    pub(super) fn gradients(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        gradients: &mut [Matrix],
        Lesson { inputs, batch, loss, dropout }: Lesson,
    ) -> Result<Tally, Error> {
        let mut sorted = std::mem::take(&mut self.batch);
        batch.clone_into(&mut sorted);
        self.sort(inputs, &mut sorted);

        self.forward(machine, weights, inputs, &sorted, Some(dropout))?;

        // Gathered in one tight loop, the waits for memory overlap.
        let loss = Loss { targets: &loss.targets.select(&sorted), ..loss };
        let (mut tally, share) = (Tally::default(), 1.0 / batch.len() as f32);
        for row in 0..batch.len() {
            tally += loss.score(row, self.dense.outputs.row_mut(row), share);
        }
        self.batch = sorted;

        let (recurrent, dense) = weights.split_at(self.layout.dense_start());
        let (d_recurrent, d_dense) = gradients.split_at_mut(recurrent.len());
        self.dense.backward(machine, dense, d_dense, dropout)?;
        if let Some(stack) = &mut self.stack {
            stack.backward(machine, recurrent, d_recurrent, dropout, self.dense.d_inputs())?;
        }
        Ok(tally)
    }

    fn sort(&self, inputs: &Inputs, samples: &mut [usize]) {
        if self.stack.is_some() {
            samples.sort_by_key(|&sample| Reverse(inputs.steps(sample)));
        }
    }

    fn forward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        inputs: &Inputs,
        batch: &[usize],
        dropout: Option<Dropout>,
    ) -> Result<(), Error> {
        let (recurrent, dense) = weights.split_at(self.layout.dense_start());
        let features = self.dense.inputs();
        if let Some(stack) = &mut self.stack {
            stack.load(inputs, batch);
            stack.forward(machine, recurrent, dropout, features)?;
        } else {
            // Samples are equally long, and lie all over the memory: ask for all before waiting for one.
            let (values, width) =
                (&inputs.values[inputs.offsets[0] * inputs.channels..], features.columns());
            batch.iter().for_each(|sample| prefetch(&values[sample * width]));
            features.resize(batch.len());
            for (row, &sample) in batch.iter().enumerate() {
                features.row_mut(row).copy_from_slice(&values[sample * width..][..width]);
            }
        }
        // These layers choose by the size of the batch, on which a prediction must not depend.
        let machine = if dropout.is_some() { machine } else { machine.unpaired() };
        self.dense.forward(machine, dense, dropout)
    }
}

/// What one step learns from.
#[derive(Clone, Copy)]
pub(super) struct Lesson<'a> {
    pub inputs: &'a Inputs,
    pub batch: &'a [usize],
    pub loss: Loss<'a>,
    pub dropout: Dropout,
}
