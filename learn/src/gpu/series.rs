//! Recurrent and dense layers as tensor operations.

use std::cmp::Reverse;
use std::ops::Range;

use burn_tensor::activation::{relu, sigmoid};
use burn_tensor::{Int, Tensor, TensorData};

use super::{Pass, Weights};
use crate::cpu::Timeline;
use crate::kernels::Cell;
use crate::layout::{Layout, Recurrent};
use crate::{Activation, Error, Inputs};

fn activate(values: Tensor<2>, activation: Activation) -> Tensor<2> {
    match activation {
        Activation::Tanh => values.tanh(),
        Activation::Relu => relu(values),
        Activation::Linear => values,
    }
}

/// The rows of each of these steps. The gradient of a slice is as large as the whole, so cutting
/// by halves keeps long series from costing the square of their length.
fn cut(rows: Tensor<2>, timeline: &Timeline, steps: Range<usize>) -> Vec<Tensor<2>> {
    if steps.len() == 1 {
        return vec![rows];
    }
    let middle = steps.start.midpoint(steps.end);
    let (early, count) = (timeline.rows(steps.start..middle).len(), rows.dims()[0]);
    let mut pieces = cut(rows.clone().narrow(0, 0, early), timeline, steps.start..middle);
    pieces.extend(cut(rows.narrow(0, early, count - early), timeline, middle..steps.end));
    pieces
}

impl Pass<'_> {
    /// A row of outputs for each of `samples`, which it may put in another order.
    pub(super) fn series(
        &self,
        layout: &Layout,
        inputs: &Inputs,
        samples: &mut [usize],
    ) -> Result<Tensor<2>, Error> {
        let mut values = match layout.recurrent {
            Some(shape) => {
                samples.sort_by_key(|&sample| Reverse(inputs.steps(sample)));
                self.stack(shape, layout.dropout, inputs, samples)?
            }
            None => {
                let values = samples.iter().flat_map(|&sample| inputs.sample(sample));
                self.tensor(values.copied().collect(), [samples.len(), layout.widths[0]])
            }
        };
        let dense = self.weights[layout.dense_start()..].as_chunks().0;
        for (layer, [weights, bias]) in dense.iter().enumerate() {
            values = weights.apply(values) + bias.whole();
            if layer + 1 < dense.len() {
                values = self.drop_out(activate(values, layout.activation), layout.dropout, layer);
            }
        }
        Ok(values)
    }

    fn select(&self, values: Tensor<2>, rows: impl Iterator<Item = usize>) -> Tensor<2> {
        let rows: Vec<_> = rows.map(|row| row as i32).collect();
        let shape = [rows.len()];
        values.select(0, Tensor::<1, Int>::from_data(TensorData::new(rows, shape), &self.device))
    }

    /// Each sample's last states.
    fn stack(
        &self,
        shape: Recurrent,
        dropout: f64,
        inputs: &Inputs,
        samples: &[usize],
    ) -> Result<Tensor<2>, Error> {
        let mut timeline = Timeline::default();
        timeline.set(samples.iter().map(|&sample| inputs.steps(sample)));
        let values = timeline.places(0).flat_map(|place| {
            &inputs.sample(samples[place.sample])[place.step * shape.channels..][..shape.channels]
        });
        let mut values =
            self.tensor(values.copied().collect(), [timeline.total_rows(), shape.channels]);
        // Turning each series round twice gives it back, so this serves both ways.
        let turn = |values: Tensor<2>, side: usize| match side {
            0 => values,
            _ => self.select(values, timeline.places(side).map(|place| place.forward_row)),
        };
        let ends = || {
            let lengths = samples.iter().map(|&sample| inputs.steps(sample)).enumerate();
            lengths.map(|(at, steps)| timeline.rows(steps - 1..steps).start + at)
        };
        let mut matrices = self.weights.chunks(shape.matrices());
        for layer in 0..shape.layers {
            let mut sides = Vec::new();
            for (side, weights) in (0..shape.directions).zip(&mut matrices) {
                let states =
                    self.direction(shape, weights, turn(values.clone(), side), &timeline)?;
                let is_top = layer + 1 == shape.layers;
                sides.push(if is_top { self.select(states, ends()) } else { turn(states, side) });
            }
            values = self.drop_out(Tensor::cat(sides, 1), dropout, layer);
        }
        Ok(values)
    }

    /// The state after each row of the timeline.
    fn direction(
        &self,
        Recurrent { cell, hidden, .. }: Recurrent,
        weights: &[Weights],
        inputs: Tensor<2>,
        timeline: &Timeline,
    ) -> Result<Tensor<2>, Error> {
        let from_inputs = weights[0].apply(inputs) + weights[2].whole();
        let mut state = Tensor::<2>::zeros([timeline.samples(), hidden], &self.device);
        let (mut memory, mut states) = (state.clone(), Vec::new());
        let gate = |all: &Tensor<2>, at: usize| all.clone().narrow(1, at * hidden, hidden);
        for from_input in cut(from_inputs, timeline, 0..timeline.steps()) {
            self.machine.check_cancelled()?;
            let active = from_input.dims()[0];
            if active < state.dims()[0] {
                (state, memory) = (state.narrow(0, 0, active), memory.narrow(0, 0, active));
            }
            let from_state = weights[1].apply(state.clone());
            state = match cell {
                Cell::Lstm => {
                    let sums = from_input + from_state;
                    let open = sigmoid(sums.clone());
                    memory = gate(&open, 1) * memory + gate(&open, 0) * gate(&sums, 2).tanh();
                    gate(&open, 3) * memory.clone().tanh()
                }
                Cell::Gru => {
                    let from_state = from_state + weights[3].whole();
                    let open = sigmoid(from_input.clone() + from_state.clone());
                    let new = (gate(&from_input, 2) + gate(&open, 0) * gate(&from_state, 2)).tanh();
                    new.clone() + gate(&open, 1) * (state - new)
                }
                Cell::Plain(activation) => activate(from_input + from_state, activation),
            };
            states.push(state.clone());
        }
        Ok(Tensor::cat(states, 0))
    }
}
