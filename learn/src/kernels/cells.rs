//! One time step of each recurrent cell, forward and backward, once the products are known.
//!
//! Gates lie side by side with no padding between them, so that no product is spent on it. A
//! gate's last vector therefore hangs over into the next gate. Read, it gives finite values in
//! lanes that nothing uses. Written, it is repaired by going from the last vector to the first.

use pulp::Simd;

use super::lanes::Lanes;
use super::machine::dispatch;
use super::matrix::LINE;
use super::{InstructionSet, Matrix, Rows};
use crate::Activation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cell {
    /// Gates: input, forget, candidate, output.
    Lstm,
    /// Gates: reset, update, candidate.
    Gru,
    Plain(Activation),
}

impl Cell {
    pub fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Gru => 3,
            Self::Plain(_) => 1,
        }
    }

    /// Whether a gate multiplies the recurrent product, which then has its own bias and gradient.
    pub fn gates_its_recurrence(self) -> bool {
        self == Self::Gru
    }

    /// The values for each unit that a forward step leaves on the tape for the backward step.
    pub fn remembered(self) -> usize {
        match self {
            Self::Lstm => 6,
            Self::Gru => 5,
            Self::Plain(_) => 2,
        }
    }

    /// Each row opens with the state before its step, as plain columns.
    pub fn tape(self, hidden: usize) -> Matrix {
        Matrix::empty(self.remembered() * hidden.next_multiple_of(LINE))
    }
}

/// Each matrix has a row for each sample that has this step.
pub(crate) struct Forward<'a> {
    /// The gates' products with the input, and with the state.
    pub from_input: Rows<&'a [f32]>,
    pub from_state: Rows<&'a [f32]>,
    /// Replaced by the new ones. Only an LSTM has memory.
    pub state: Rows<&'a mut [f32]>,
    pub memory: Rows<&'a mut [f32]>,
    pub tape: Rows<&'a mut [f32]>,
}

/// Each matrix has a row for each sample that has this step. `d_` marks a gradient.
pub(crate) struct Backward<'a> {
    pub tape: Rows<&'a [f32]>,

    /// Replaced, for a GRU, by the part that reaches the earlier state without a product.
    pub d_state: Rows<&'a mut [f32]>,
    /// Replaced by that of the earlier memory.
    pub d_memory: Rows<&'a mut [f32]>,
    pub d_from_input: Rows<&'a mut [f32]>,
    /// Written only if the cell gates its recurrence. Otherwise it equals `d_from_input`.
    pub d_from_state: Rows<&'a mut [f32]>,
}

impl Forward<'_> {
    pub fn run(mut self, set: InstructionSet, cell: Cell) {
        dispatch!(set, |simd| self.rows(simd, cell));
    }

    #[inline(always)]
    fn rows<S: Simd>(&mut self, simd: S, cell: Cell) {
        let (hidden, lanes) = (self.state.columns, S::F32_LANES);
        for row in 0..self.state.rows {
            let (x, h) = (self.from_input.padded_row(row), self.from_state.padded_row(row));
            let (state, memory) = (self.state.padded_row(row), self.memory.padded_row(row));
            let (state_before, tape) =
                self.tape.padded_row(row).split_at_mut(hidden.next_multiple_of(LINE));
            for at in (0..hidden).step_by(lanes) {
                let gate = Gates { simd, x, h, hidden, at };
                let old_state = Lanes::load(simd, state, at);
                old_state.store(state_before, at);
                let new_state = match cell {
                    Cell::Lstm => {
                        let (i, f) = (gate.sum(0).sigmoid(), gate.sum(1).sigmoid());
                        let (g, o) = (gate.sum(2).tanh(), gate.sum(3).sigmoid());
                        let before = Lanes::load(simd, memory, at);
                        remember([i, f, g, o, before], tape, at);
                        f.mul_add(before, i * g).store(memory, at);
                        o
                    }
                    Cell::Gru => {
                        let (r, z) = (gate.sum(0).sigmoid(), gate.sum(1).sigmoid());
                        let (input, recurrent) = gate.parts(2);
                        let n = r.mul_add(recurrent, input).tanh();
                        remember([r, z, n, recurrent], tape, at);
                        z.mul_add(old_state - n, n)
                    }
                    Cell::Plain(activation) => {
                        let output = gate.sum(0).activate(activation);
                        remember([output], tape, at);
                        output
                    }
                };
                new_state.store(state, at);
            }
        }
        // An LSTM's state is so far only its output gate. In a loop of its own, the second tanh
        // need not wait for the first.
        if cell == Cell::Lstm {
            for (state, memory) in self
                .state
                .values
                .chunks_exact_mut(lanes)
                .zip(self.memory.values.chunks_exact(lanes))
            {
                (Lanes::load(simd, state, 0) * Lanes::load(simd, memory, 0).tanh()).store(state, 0);
            }
        }
    }
}

impl Backward<'_> {
    pub fn run(mut self, set: InstructionSet, cell: Cell) {
        dispatch!(set, |simd| self.rows(simd, cell));
    }

    #[inline(always)]
    fn rows<S: Simd>(&mut self, simd: S, cell: Cell) {
        let (hidden, lanes) = (self.d_state.columns, S::F32_LANES);
        for row in 0..self.d_state.rows {
            let (state_before, tape) =
                self.tape.padded_row(row).split_at(hidden.next_multiple_of(LINE));
            let d_x = self.d_from_input.padded_row(row);
            let (d_state, d_memory) = (self.d_state.padded_row(row), self.d_memory.padded_row(row));
            for vector in (0..hidden.div_ceil(lanes)).rev() {
                let at = vector * lanes;
                let d = Lanes::load(simd, d_state, at);
                match cell {
                    Cell::Lstm => {
                        let [i, f, g, o, before] = recall(simd, tape, at);
                        let squashed = f.mul_add(before, i * g).tanh();
                        let later = Lanes::load(simd, d_memory, at);
                        let d_after = (d * o).mul_add(squashed.tanh_slope(), later);
                        (d_after * f).store(d_memory, at);
                        let d_gates = [
                            d_after * g * i.sigmoid_slope(),
                            d_after * before * f.sigmoid_slope(),
                            d_after * i * g.tanh_slope(),
                            d * squashed * o.sigmoid_slope(),
                        ];
                        store_gates(d_gates, d_x, hidden, at);
                    }
                    Cell::Gru => {
                        let [r, z, n, recurrent] = recall(simd, tape, at);
                        let before = Lanes::load(simd, state_before, at);
                        let carried = d * z;
                        carried.store(d_state, at);
                        let d_n = (d - carried) * n.tanh_slope();
                        let d_r = d_n * recurrent * r.sigmoid_slope();
                        let d_z = d * (before - n) * z.sigmoid_slope();
                        store_gates([d_r, d_z, d_n], d_x, hidden, at);
                        let d_h = self.d_from_state.padded_row(row);
                        store_gates([d_r, d_z, d_n * r], d_h, hidden, at);
                    }
                    Cell::Plain(activation) => {
                        let [output] = recall(simd, tape, at);
                        d.through(activation, output).store(d_x, at);
                    }
                }
            }
        }
    }
}

/// One vector of units in a row of the two products.
struct Gates<'a, S> {
    simd: S,
    x: &'a [f32],
    h: &'a [f32],
    hidden: usize,
    at: usize,
}

impl<S: Simd> Gates<'_, S> {
    #[inline(always)]
    fn parts(&self, gate: usize) -> (Lanes<S>, Lanes<S>) {
        let at = gate * self.hidden + self.at;
        (Lanes::load(self.simd, self.x, at), Lanes::load(self.simd, self.h, at))
    }

    #[inline(always)]
    fn sum(&self, gate: usize) -> Lanes<S> {
        let (input, recurrent) = self.parts(gate);
        input + recurrent
    }
}

#[inline(always)]
fn store_gates<S: Simd, const N: usize>(
    gates: [Lanes<S>; N],
    row: &mut [f32],
    hidden: usize,
    at: usize,
) {
    for (i, gate) in gates.iter().enumerate() {
        gate.store(row, i * hidden + at);
    }
}

#[inline(always)]
fn remember<S: Simd, const N: usize>(values: [Lanes<S>; N], tape: &mut [f32], at: usize) {
    store_gates(values, &mut tape[at * N..][..N * S::F32_LANES], S::F32_LANES, 0);
}

#[inline(always)]
fn recall<S: Simd, const N: usize>(simd: S, tape: &[f32], at: usize) -> [Lanes<S>; N] {
    let (tape, mut values) = (&tape[at * N..][..N * S::F32_LANES], [Lanes::splat(simd, 0.0); N]);
    for (i, value) in values.iter_mut().enumerate() {
        *value = Lanes::load(simd, tape, i * S::F32_LANES);
    }
    values
}
