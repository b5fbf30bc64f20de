//! A convolutional network's graph as tensor operations.

use burn_tensor::Tensor;
use burn_tensor::activation::relu;
use burn_tensor::module::{adaptive_avg_pool2d, batch_norm, batch_norm_train, conv2d, max_pool2d};
use burn_tensor::ops::{ConvOptions, MaxPoolOptions};

use super::Pass;
use crate::Error;
use crate::cnn::graph::{Convolve, Graph, Layer, Operation, RELU};
use crate::kernels::{Matrix, Window};

/// The CPU has the channels innermost, and burn has them outside the rows.
const TO_BURN: [usize; 4] = [0, 3, 1, 2];
const FROM_BURN: [usize; 4] = [0, 2, 3, 1];

impl Pass<'_> {
    /// A row of outputs for each image. In training, `moments` gains the batch's means and
    /// variances at each normalisation.
    pub(super) fn images(
        &self,
        graph: &Graph,
        statistics: &[Matrix],
        pixels: &[f32],
        moments: &mut Vec<Tensor<2>>,
    ) -> Result<Tensor<2>, Error> {
        let side = graph.shapes[0].0;
        let batch = pixels.len() / (3 * side * side);
        let mut values =
            vec![self.tensor(pixels.to_vec(), [batch, side, side, 3]).permute(TO_BURN)];
        for (Layer { operation, inputs }, value) in graph.layers.iter().zip(1..) {
            self.machine.check_cancelled()?;
            let (input, (side, channels)) = (values[inputs[0]].clone(), graph.shapes[value]);
            values.push(match *operation {
                Operation::Convolve(ref it) => {
                    let raw = self.convolve(it, input);
                    let vector =
                        |at: usize| self.weights[it.weights + at].whole().reshape([channels]);
                    let mut out = match it.norm {
                        None => raw + vector(1).reshape([1, channels, 1, 1]),
                        Some(_) if self.dropout.is_some() => {
                            let own = batch_norm_train(raw, vector(2), vector(1), graph.epsilon);
                            moments.push(Tensor::stack(vec![own.mean, own.variance], 0));
                            own.output
                        }
                        Some((_, norm)) => {
                            let row = |at| self.tensor(statistics[norm].row(at).into(), [channels]);
                            batch_norm(raw, vector(2), vector(1), row(0), row(1), graph.epsilon)
                        }
                    };
                    if let Some(&shortcut) = inputs.get(1) {
                        out = out + values[shortcut].clone();
                    }
                    match it.ceiling {
                        None => out,
                        ceiling if ceiling == RELU => relu(out),
                        Some(ceiling) => relu(out).clamp_max(ceiling),
                    }
                }
                Operation::MaxPool(Window { kernel, stride, pad, input: before, output }) => {
                    let overhangs = (output - 1) * stride + kernel > before + 2 * pad;
                    let options = MaxPoolOptions::new([kernel; 2]).with_stride([stride; 2]);
                    max_pool2d(input, options.with_padding([pad; 2]).with_ceil_mode(overhangs))
                }
                Operation::Average => adaptive_avg_pool2d(input, [side; 2]),
                Operation::Concatenate => {
                    Tensor::cat(inputs.iter().map(|&input| values[input].clone()).collect(), 1)
                }
                Operation::Dropout(rate) => {
                    let rows = input.permute(FROM_BURN).reshape([batch * side * side, channels]);
                    let kept = self.drop_out(rows, rate, value);
                    kept.reshape([batch, side, side, channels]).permute(TO_BURN)
                }
            });
        }
        Ok(values.swap_remove(graph.last()).flatten(1, 3))
    }

    fn convolve(&self, it: &Convolve, input: Tensor<4>) -> Tensor<4> {
        let (Window { kernel, stride, pad, .. }, weights) = (it.window, &self.weights[it.weights]);
        if it.is_dense {
            let flat = input.permute(FROM_BURN).flatten(1, 3);
            return weights.apply(flat).unsqueeze_dims(&[2, 3]);
        }
        let [rows, channels] = weights.whole().dims();
        let taps = weights.whole().reshape([kernel, kernel, rows / kernel.pow(2), channels]);
        let groups = if it.depthwise { channels } else { 1 };
        let options = ConvOptions::new([stride; 2], [pad; 2], [1; 2], groups);
        conv2d(input, taps.permute([3, 2, 0, 1]), None, options)
    }
}
