//! Recurrent layers on top of each other, and the traffic between their directions.

use super::direction::Direction;
use super::timeline::Timeline;
use crate::kernels::{Dropout, Machine, Matrix};
use crate::layout::Recurrent;
use crate::{Error, Inputs};

/// The multiplications that make a direction worth another core.
const WORTH_SHARING: usize = 2_000_000;

pub(super) struct Stack {
    shape: Recurrent,
    timeline: Timeline,
    /// For each layer, its directions.
    layers: Vec<Vec<Direction>>,
    /// What passes between two layers, in forward order with the directions side by side: states on
    /// the way up, gradients on the way down.
    between: Matrix,
}

impl Stack {
    pub fn new(shape: Recurrent) -> Self {
        let layer = |layer| (0..shape.directions).map(|_| Direction::new(shape, layer)).collect();
        let layers = (0..shape.layers).map(layer).collect();
        Self {
            shape,
            timeline: Timeline::default(),
            layers,
            between: Matrix::empty(shape.outputs()),
        }
    }

    /// Lays out `batch`, which is sorted longest first.
    pub fn load(&mut self, inputs: &Inputs, batch: &[usize]) {
        self.timeline.set(batch.iter().map(|&sample| inputs.steps(sample)));
        for (side, direction) in self.layers[0].iter_mut().enumerate() {
            direction.inputs.resize(self.timeline.total_rows());
            self.timeline.places(side).for_each(|place| {
                let values = &inputs.sample(batch[place.sample])[place.step * inputs.channels..];
                match direction.inputs.row_mut(place.row) {
                    [only] => *only = values[0],
                    row => row.copy_from_slice(&values[..inputs.channels]),
                }
            });
        }
    }

    /// Gives each sample's `last` states. It is learning if it has a `dropout`.
    pub fn forward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        dropout: Option<Dropout>,
        last: &mut Matrix,
    ) -> Result<(), Error> {
        let (shape, learning) = (self.shape, dropout.is_some());
        let drop_out = |layer, values: &mut Matrix| {
            dropout.inspect(|dropout| dropout.layer(layer).apply(machine.set, values.all_mut()));
        };
        for (layer, weights) in weights.chunks(shape.directions * shape.matrices()).enumerate() {
            if layer > 0 {
                self.collect_outputs(layer - 1);
                drop_out(layer - 1, &mut self.between);
                self.hand_up(layer);
            }
            let worth_sharing = self.worth_sharing();
            let directions = self.layers[layer].iter_mut().zip(weights.chunks(shape.matrices()));
            machine.try_each(worth_sharing, directions, |(direction, weights)| {
                direction.forward(machine, weights, &self.timeline, learning)
            })?;
        }

        last.resize(self.timeline.samples());
        for sample in 0..last.rows() {
            let sides = last.row_mut(sample).chunks_mut(shape.hidden);
            for (side, direction) in sides.zip(&self.layers[shape.layers - 1]) {
                side.copy_from_slice(direction.state.row(sample));
            }
        }
        drop_out(shape.layers - 1, last);
        Ok(())
    }

    /// Replaces `gradients`, given that of the last states.
    pub fn backward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        gradients: &mut [Matrix],
        dropout: Dropout,
        d_last: &mut Matrix,
    ) -> Result<(), Error> {
        let (shape, top) = (self.shape, self.shape.layers - 1);
        for direction in self.layers.iter_mut().flatten() {
            direction.d_state.reset(d_last.rows());
        }
        dropout.layer(top).apply(machine.set, d_last.all_mut());
        for sample in 0..d_last.rows() {
            let sides = d_last.row(sample).chunks(shape.hidden);
            for (side, direction) in sides.zip(&mut self.layers[top]) {
                direction.d_state.row_mut(sample).copy_from_slice(side);
            }
        }

        let (each, per_layer) = (shape.matrices(), shape.directions * shape.matrices());
        let layers = weights.chunks(per_layer).zip(gradients.chunks_mut(per_layer));
        for (layer, (weights, gradients)) in layers.enumerate().rev() {
            if layer < top {
                self.collect_gradients(layer + 1);
                dropout.layer(layer).apply(machine.set, self.between.all_mut());
                self.hand_down(layer);
            }
            let worth_sharing = self.worth_sharing();
            let matrices = weights.chunks(each).zip(gradients.chunks_mut(each));
            let directions = self.layers[layer].iter_mut().zip(matrices);
            machine.try_each(worth_sharing, directions, |(direction, (weights, gradients))| {
                direction.backward(machine, weights, gradients, &self.timeline)
            })?;
        }
        Ok(())
    }

    fn worth_sharing(&self) -> bool {
        let multiplications = self.timeline.total_rows() * self.shape.hidden * self.shape.gates();
        self.shape.directions > 1 && multiplications >= WORTH_SHARING
    }

    fn collect_outputs(&mut self, layer: usize) {
        let hidden = self.shape.hidden;
        self.between.resize(self.timeline.total_rows());
        for (side, direction) in self.layers[layer].iter().enumerate() {
            let outputs = direction.outputs.as_ref().expect("there is a layer above");
            self.timeline.places(side).for_each(|place| {
                let row = &mut self.between.row_mut(place.forward_row)[side * hidden..][..hidden];
                row.copy_from_slice(outputs.row(place.row));
            });
        }
    }

    fn hand_up(&mut self, layer: usize) {
        for (side, direction) in self.layers[layer].iter_mut().enumerate() {
            direction.inputs.resize(self.timeline.total_rows());
            self.timeline.places(side).for_each(|place| {
                let row = self.between.row(place.forward_row);
                direction.inputs.row_mut(place.row).copy_from_slice(row);
            });
        }
    }

    fn collect_gradients(&mut self, layer: usize) {
        self.between.reset(self.timeline.total_rows());
        for (side, direction) in self.layers[layer].iter().enumerate() {
            let d_inputs = direction.d_inputs.as_ref().expect("there is a layer below");
            self.timeline.places(side).for_each(|place| {
                let sums = self.between.row_mut(place.forward_row).iter_mut();
                sums.zip(d_inputs.row(place.row)).for_each(|(sum, value)| *sum += value);
            });
        }
    }

    fn hand_down(&mut self, layer: usize) {
        let hidden = self.shape.hidden;
        for (side, direction) in self.layers[layer].iter_mut().enumerate() {
            direction.d_outputs.resize(self.timeline.total_rows());
            self.timeline.places(side).for_each(|place| {
                let row = &self.between.row(place.forward_row)[side * hidden..][..hidden];
                direction.d_outputs.row_mut(place.row).copy_from_slice(row);
            });
        }
    }
}
