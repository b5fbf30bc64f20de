//! Fully connected layers: a whole MLP, or the head of a recurrent network.

use crate::kernels::{
    Dropout, Left, Machine, Matrix, Panels, Start, Usage, activate, multiply, scale_by_slope,
};
use crate::layout::Layout;
use crate::{Activation, Error};

pub(super) struct Dense {
    activation: Activation,
    /// The inputs, then each hidden layer's outputs. All have a row for each sample.
    values: Vec<Matrix>,
    /// The gradient of each of `values`.
    d_values: Vec<Matrix>,
    /// The last layer's outputs, which the caller replaces by their gradient.
    pub outputs: Matrix,
    /// Whether there are layers before these, which need the gradient of the inputs.
    is_head: bool,
    transposed: Panels,
}

impl Dense {
    pub fn new(layout: &Layout) -> Self {
        let (&outputs, widths) = layout.widths.split_last().expect("there is an output layer");
        let values = || widths.iter().map(|&width| Matrix::empty(width)).collect();
        Self {
            activation: layout.activation,
            values: values(),
            d_values: values(),
            outputs: Matrix::empty(outputs),
            is_head: layout.recurrent.is_some(),
            transposed: Panels::default(),
        }
    }

    pub fn inputs(&mut self) -> &mut Matrix {
        &mut self.values[0]
    }

    pub fn d_inputs(&mut self) -> &mut Matrix {
        &mut self.d_values[0]
    }

    pub fn forward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        dropout: Option<Dropout>,
    ) -> Result<(), Error> {
        for (layer, [weights, bias]) in weights.as_chunks().0.iter().enumerate() {
            machine.check_cancelled()?;
            let (before, after) = self.values.split_at_mut(layer + 1);
            let (inputs, is_hidden) = (&before[layer], !after.is_empty());
            let outputs = after.first_mut().unwrap_or(&mut self.outputs);
            outputs.resize(inputs.rows());
            multiply(machine, outputs.all_mut(), Start::Bias(bias), inputs.all(), weights.all());
            if is_hidden {
                activate(machine.set, self.activation, outputs.padded_mut());
                if let Some(dropout) = dropout {
                    dropout.layer(layer).apply(machine.set, outputs.all_mut());
                }
            }
        }
        Ok(())
    }

    /// Replaces `gradients`, given that of the outputs.
    pub fn backward(
        &mut self,
        machine: Machine,
        weights: &[Matrix],
        gradients: &mut [Matrix],
        dropout: Dropout,
    ) -> Result<(), Error> {
        for (layer, [d_weights, d_bias]) in gradients.as_chunks_mut().0.iter_mut().enumerate().rev()
        {
            machine.check_cancelled()?;
            let (before, after) = self.d_values.split_at_mut(layer + 1);
            let (inputs, d_inputs) = (&self.values[layer], &mut before[layer]);
            let d_outputs = after.first().unwrap_or(&self.outputs).all();
            let (transposed, ones) = (Left::transposed(inputs.all()), Left::ones(inputs.rows()));
            multiply(machine, d_weights.all_mut(), Start::Zero, transposed, d_outputs);
            multiply(machine, d_bias.all_mut(), Start::Zero, ones, d_outputs);
            if layer > 0 || self.is_head {
                self.transposed.pack_transposed(
                    machine,
                    weights[2 * layer].all(),
                    Usage::once(inputs.rows()),
                );
                d_inputs.resize(inputs.rows());
                multiply(machine, d_inputs.all_mut(), Start::Zero, d_outputs, &self.transposed);
            }
            if layer > 0 {
                dropout.layer(layer - 1).apply(machine.set, d_inputs.all_mut());
                let (d_inputs, inputs) = (d_inputs.padded_mut(), inputs.padded());
                scale_by_slope(machine.set, self.activation, d_inputs, inputs, dropout.kept());
            }
        }
        Ok(())
    }
}
