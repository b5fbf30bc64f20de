//! A network's weights as safetensors, under the names and in the shapes that PyTorch uses.

use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::Network;
use crate::kernels::Matrix;

/// A name, a shape and little-endian floats.
type Tensor = (String, Vec<usize>, Vec<u8>);

/// PyTorch has a row for each output, and a bias is a vector.
fn tensor(name: String, matrix: &Matrix) -> Tensor {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    let values = (0..columns).flat_map(|column| (0..rows).map(move |row| matrix.row(row)[column]));
    let shape = if name.contains("bias") { vec![columns] } else { vec![columns, rows] };
    (name, shape, values.flat_map(f32::to_le_bytes).collect())
}

impl Network {
    /// The state of a module that has `rnn`, an `nn.LSTM`, `nn.GRU` or `nn.RNN` if any, and
    /// `dense`, a list of `nn.Linear`. `about` becomes the metadata `labsweep`.
    pub fn to_safetensors(&self, about: String) -> Vec<u8> {
        let layout = self.design.layout();
        let (recurrent, dense) = self.weights.split_at(layout.dense_start());
        let mut tensors = Vec::new();
        for (shape, (at, matrices)) in layout
            .recurrent
            .iter()
            .flat_map(|it| recurrent.chunks(it.matrices()).enumerate().map(move |m| (it, m)))
        {
            let way = ["", "_reverse"][at % shape.directions];
            // Only a GRU has a second bias.
            let unused = Matrix::zeros(1, shape.gates());
            let names = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"];
            for (name, matrix) in names.iter().zip(matrices.iter().chain([&unused])) {
                tensors.push(tensor(format!("rnn.{name}_l{}{way}", at / shape.directions), matrix));
            }
        }
        for (at, matrix) in dense.iter().enumerate() {
            tensors
                .push(tensor(format!("dense.{}.{}", at / 2, ["weight", "bias"][at % 2]), matrix));
        }
        let views = tensors.iter().map(|(name, shape, bytes)| {
            (name, TensorView::new(Dtype::F32, shape.clone(), bytes).expect("the shape fits"))
        });
        let metadata = [("labsweep".to_owned(), about)].into_iter().collect();
        safetensors::serialize(views, Some(metadata)).expect("the tensors are plain data")
    }
}
