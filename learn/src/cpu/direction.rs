//! One direction of one recurrent layer: the loop over time, and back again.

use std::ops::Range;

use super::timeline::Timeline;
use crate::Error;
use crate::kernels::{
    Backward, DEPTH, Forward, Left, Machine, Matrix, Panels, Start, Usage, add_scaled, multiply,
    multiply_and_fetch,
};
use crate::layout::Recurrent;

/// The places of a direction's matrices among its weights or gradients.
const INPUT_WEIGHTS: usize = 0;
const STATE_WEIGHTS: usize = 1;
const INPUT_BIAS: usize = 2;
const STATE_BIAS: usize = 3;

/// Products that need not wait for the previous step take this many rows at once, so that the
/// weights or their gradient pass through the cache less often.
const SPAN_ROWS: usize = DEPTH;
/// With no more inputs than this, the input weights stay in the cache anyway.
const FEW_INPUTS: usize = 16;

/// Matrices named `d_` hold gradients. Those with a row for each step follow the timeline.
pub(super) struct Direction {
    shape: Recurrent,
    /// Filled by the caller.
    pub inputs: Matrix,
    /// For the layer below, if there is one.
    pub d_inputs: Option<Matrix>,
    /// The state after each step, for the layer above, if there is one.
    pub outputs: Option<Matrix>,
    /// Filled by the caller, if there is a layer above.
    pub d_outputs: Matrix,
    /// A row for each sample. After the forward pass, its last state.
    pub state: Matrix,
    /// Filled by the caller with the gradient of the last state.
    pub d_state: Matrix,
    memory: Matrix,
    d_memory: Matrix,

    tape: Matrix,
    /// The gates' products for a span of steps, or their gradients on the way back.
    from_input: Matrix,
    from_state: Matrix,
    input_weights: Panels,
    state_weights: Panels,
}

impl Direction {
    pub fn new(shape: Recurrent, layer: usize) -> Self {
        let (units, inputs) =
            (|| Matrix::empty(shape.hidden), || Matrix::empty(shape.inputs(layer)));
        Self {
            shape,
            inputs: inputs(),
            d_inputs: (layer > 0).then(inputs),
            outputs: (layer + 1 < shape.layers).then(units),
            d_outputs: units(),
            state: units(),
            d_state: units(),
            memory: units(),
            d_memory: units(),

            tape: shape.cell.tape(shape.hidden),
            from_input: Matrix::with_overhang(shape.gates()),
            from_state: Matrix::with_overhang(shape.gates()),
            input_weights: Panels::default(),
            state_weights: Panels::default(),
        }
    }

    /// Only when `learning` does it keep what the backward pass needs.
    pub fn forward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        timeline: &Timeline,
        learning: bool,
    ) -> Result<(), Error> {
        let (samples, total) = (timeline.samples(), timeline.total_rows());
        // A prediction must not depend on the size of its batch.
        let usage = |rows| if learning { Usage { rows, total_rows: total } } else { Usage::LARGE };
        self.input_weights.pack(machine, weights[INPUT_WEIGHTS].all(), usage(total));
        self.state_weights.pack(machine, weights[STATE_WEIGHTS].all(), usage(samples));
        self.state.reset(samples);
        self.memory.reset(samples);
        self.from_input.resize(samples.max(SPAN_ROWS));
        self.from_state.resize(samples);
        self.tape.resize(if learning { total } else { samples });

        self.outputs.iter_mut().for_each(|outputs| outputs.resize(total));

        let state_bias = weights.get(STATE_BIAS).map_or(Start::Zero, Start::Bias);
        let span_rows = if self.inputs.columns() > FEW_INPUTS { SPAN_ROWS } else { 16 };
        for span in timeline.spans(span_rows) {
            let span_rows = timeline.rows(span.clone());
            multiply(
                machine,
                self.from_input.slice_mut(0..span_rows.len()),
                Start::Bias(&weights[INPUT_BIAS]),
                self.inputs.slice(span_rows.clone()),
                &self.input_weights,
            );
            for step in span {
                machine.check_cancelled()?;
                let rows = timeline.rows(step..step + 1);
                let active = || 0..rows.len();
                let (state, from_state) =
                    (self.state.slice(active()), self.from_state.slice_mut(active()));
                let on_tape = if learning { rows.clone() } else { active() };
                if step > 0 {
                    let (weights, tape) =
                        ((&self.state_weights).into(), self.tape.slice(on_tape.clone()).padded());
                    multiply_and_fetch(
                        machine,
                        from_state,
                        state_bias,
                        state.into(),
                        weights,
                        tape,
                    );
                } else {
                    // The first state is zero, and so is its product: only the bias is left.
                    let none = weights[STATE_WEIGHTS].slice(0..0);
                    multiply(machine, from_state, state_bias, state.first(0), none);
                }

                let step = Forward {
                    from_input: self.from_input.slice(within(&rows, &span_rows)),
                    from_state: self.from_state.slice(active()),
                    state: self.state.slice_mut(active()),
                    memory: self.memory.slice_mut(active()),
                    tape: self.tape.slice_mut(on_tape),
                };
                step.run(machine.set, self.shape.cell);
                if let Some(outputs) = &mut self.outputs {
                    outputs.slice_mut(rows.clone()).copy_from(self.state.slice(active()));
                }
            }
        }
        Ok(())
    }

    /// Replaces `gradients`, and fills `d_inputs`.
    pub fn backward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        gradients: &mut [Matrix],
        timeline: &Timeline,
    ) -> Result<(), Error> {
        let (samples, total) = (timeline.samples(), timeline.total_rows());
        let usage = Usage { rows: samples, total_rows: total };
        self.state_weights.pack_transposed(machine, weights[STATE_WEIGHTS].all(), usage);
        if let Some(d_inputs) = &mut self.d_inputs {
            self.input_weights.pack_transposed(
                machine,
                weights[INPUT_WEIGHTS].all(),
                Usage::once(total),
            );
            d_inputs.resize(total);
        }
        self.d_memory.reset(timeline.samples());
        self.from_state.resize(self.from_input.rows());

        let mut start = Start::Zero;
        for span in timeline.spans(SPAN_ROWS).into_iter().rev() {
            let span_rows = timeline.rows(span.clone());
            for step in span.rev() {
                machine.check_cancelled()?;
                let rows = timeline.rows(step..step + 1);
                self.step_back(machine, rows.clone(), within(&rows, &span_rows));
            }
            self.add_gradients(machine, gradients, start, span_rows, timeline.samples());
            start = Start::Kept;
        }
        Ok(())
    }

    fn step_back(&mut self, machine: Machine, rows: Range<usize>, in_span: Range<usize>) {
        let (cell, active) = (self.shape.cell, || 0..rows.len());
        if self.outputs.is_some() {
            let from_above = self.d_outputs.slice(rows.clone()).padded();
            add_scaled(machine.set, self.d_state.slice_mut(active()).padded(), 1.0, from_above);
        }
        let step = Backward {
            tape: self.tape.slice(rows.clone()),

            d_state: self.d_state.slice_mut(active()),
            d_memory: self.d_memory.slice_mut(active()),
            d_from_input: self.from_input.slice_mut(in_span.clone()),
            d_from_state: self.from_state.slice_mut(in_span.clone()),
        };
        step.run(machine.set, cell);
        if rows.start > 0 {
            let (start, d_gates) = match cell.gates_its_recurrence() {
                true => (Start::Kept, &self.from_state),
                false => (Start::Zero, &self.from_input),
            };
            let d_state = self.d_state.slice_mut(active());
            let (d_gates, weights) = (d_gates.slice(in_span).into(), (&self.state_weights).into());
            let earlier = self.tape.slice(rows.start - rows.len()..rows.start).padded();
            multiply_and_fetch(machine, d_state, start, d_gates, weights, earlier);
        }
    }

    /// Adds a span's share of the gradients. The `first_step`'s rows had a state of zero.
    fn add_gradients(
        &mut self,
        machine: Machine,
        gradients: &mut [Matrix],
        start: Start,
        rows: Range<usize>,
        first_step: usize,
    ) {
        let mut add = |matrix: usize, left, right| {
            multiply(machine, gradients[matrix].all_mut(), start, left, right);
        };
        let (all, ones) = (|| 0..rows.len(), Left::ones(rows.len()));
        let d_from_input = self.from_input.slice(all());
        add(INPUT_BIAS, ones, d_from_input);
        add(INPUT_WEIGHTS, Left::transposed(self.inputs.slice(rows.clone())), d_from_input);

        let mut d_from_state = &self.from_input;
        if self.shape.cell.gates_its_recurrence() {
            d_from_state = &self.from_state;
            add(STATE_BIAS, ones, d_from_state.slice(all()));
        }
        let later = rows.start.max(first_step)..rows.end;
        let states = Left::transposed(self.tape.slice(later.clone()).first(self.shape.hidden));
        add(STATE_WEIGHTS, states, d_from_state.slice(within(&later, &rows)));

        if let Some(d_inputs) = &mut self.d_inputs {
            let d_inputs = d_inputs.slice_mut(rows.clone());
            multiply(machine, d_inputs, Start::Zero, d_from_input, &self.input_weights);
        }
    }
}

/// `rows`, counted from the start of `span`.
fn within(rows: &Range<usize>, span: &Range<usize>) -> Range<usize> {
    rows.start - span.start..rows.end - span.start
}
