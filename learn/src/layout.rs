//! A model's layers for given inputs and outputs, and the weight matrices that they need.

use crate::kernels::Cell;
use crate::{Activation, Gated, Model, Rnn};

/// Recurrent layers, if any, followed by dense layers.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub recurrent: Option<Recurrent>,
    /// The dense layers' input width, followed by the output width of each.
    pub widths: Vec<usize>,
    /// Follows each dense layer but the last.
    pub activation: Activation,
    pub dropout: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Recurrent {
    pub cell: Cell,
    pub channels: usize,
    pub hidden: usize,
    pub layers: usize,
    pub directions: usize,
}

/// One matrix of parameters. Weights have a row for each input and a column for each output, with
/// the gates side by side. Biases are one row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub role: Role,
    pub rows: usize,
    pub columns: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Weights,
    RecurrentWeights,
    Bias,
    LstmBias,
}

impl Role {
    pub fn is_bias(self) -> bool {
        matches!(self, Self::Bias | Self::LstmBias)
    }
}

impl Layout {
    pub fn new(model: &Model, channels: usize, outputs: usize) -> Self {
        let (cell, Gated { hidden, layers, bidirectional, dropout }) = match *model {
            Model::Lstm(ref gated) => (Cell::Lstm, gated.clone()),
            Model::Gru(ref gated) => (Cell::Gru, gated.clone()),
            Model::Rnn(Rnn { hidden, layers, bidirectional, dropout, activation }) => {
                (Cell::Plain(activation), Gated { hidden, layers, bidirectional, dropout })
            }
            Model::Mlp(ref mlp) => {
                let widths = [&[channels], &mlp.hidden[..], &[outputs]].concat();
                let (activation, dropout) = (mlp.activation, mlp.dropout);
                return Self { recurrent: None, widths, activation, dropout };
            }
        };
        let directions = 1 + usize::from(bidirectional);
        let recurrent = Recurrent { cell, channels, hidden, layers, directions };
        let widths = vec![recurrent.outputs(), outputs];
        Self { recurrent: Some(recurrent), widths, activation: Activation::Linear, dropout }
    }

    /// Every matrix, in the order in which they are stored: the recurrent layers from the bottom,
    /// forward before backward, then each dense layer's weights and bias.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        let recurrent = self.recurrent.iter().flat_map(|recurrent| {
            (0..recurrent.layers).flat_map(move |layer| {
                (0..recurrent.directions).flat_map(move |_| recurrent.shapes(layer))
            })
        });
        recurrent.chain(self.widths.windows(2).flat_map(|pair| {
            let shape = |role, rows| Shape { role, rows, columns: pair[1] };
            [shape(Role::Weights, pair[0]), shape(Role::Bias, 1)]
        }))
    }

    pub fn parameters(&self) -> u64 {
        let sizes = self.shapes().map(|s| (s.rows as u64).saturating_mul(s.columns as u64));
        sizes.fold(0, u64::saturating_add)
    }

    /// The number of matrices that come before those of the dense layers.
    pub fn dense_start(&self) -> usize {
        self.recurrent.map_or(0, |r| r.layers * r.directions * r.matrices())
    }
}

impl Recurrent {
    pub fn inputs(&self, layer: usize) -> usize {
        if layer == 0 { self.channels } else { self.outputs() }
    }

    pub fn outputs(&self) -> usize {
        self.hidden.saturating_mul(self.directions)
    }

    /// The width of all gates together.
    pub fn gates(&self) -> usize {
        self.hidden.saturating_mul(self.cell.gates())
    }

    /// The number of matrices in one direction of one layer.
    pub fn matrices(&self) -> usize {
        if self.cell.gates_its_recurrence() { 4 } else { 3 }
    }

    fn shapes(&self, layer: usize) -> impl Iterator<Item = Shape> {
        let shape = |role, rows| Shape { role, rows, columns: self.gates() };
        let bias = if self.cell == Cell::Lstm { Role::LstmBias } else { Role::Bias };
        let shapes = [
            shape(Role::Weights, self.inputs(layer)),
            shape(Role::RecurrentWeights, self.hidden),
            shape(bias, 1),
            shape(Role::Bias, 1),
        ];
        shapes.into_iter().take(self.matrices())
    }
}
