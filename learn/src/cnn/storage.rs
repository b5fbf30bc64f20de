//! A convolutional network as safetensors, under PyTorch's names and in its shapes. That is both
//! how published weights come and how trained ones are kept.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::ConvNet;
use super::architectures::Naming;
use super::graph::Convolve;
use super::network::Design;
use crate::Error;

/// The metadata that describes the network.
const ABOUT: &str = "labsweep";
/// So many outputs are transposed together, so that both sides are read by whole cache lines.
const BLOCK: usize = 16;

/// Where the values of a tensor with one for each channel are kept.
#[derive(Clone, Copy)]
enum Place {
    Weights(usize),
    Statistics(usize, usize),
}

impl Convolve {
    fn vectors(&self) -> Vec<(String, Place)> {
        let Some((name, norm)) = &self.norm else {
            return vec![(format!("{}.bias", self.name), Place::Weights(self.weights + 1))];
        };
        let places = [
            ("bias", Place::Weights(self.weights + 1)),
            ("weight", Place::Weights(self.weights + 2)),
            ("running_mean", Place::Statistics(*norm, 0)),
            ("running_var", Place::Statistics(*norm, 1)),
        ];
        places.into_iter().map(|(part, place)| (format!("{name}.{part}"), place)).collect()
    }

    fn shape(&self, (rows, columns): (usize, usize)) -> Vec<usize> {
        let kernel = self.window.kernel;
        if self.is_dense {
            vec![columns, rows]
        } else {
            vec![columns, rows / kernel.pow(2), kernel, kernel]
        }
    }

    /// Calls `visit` with the row and column of each weight here, and its position in PyTorch,
    /// which has an output's channels outside its taps.
    fn each_weight(
        &self,
        (rows, columns): (usize, usize),
        mut visit: impl FnMut(usize, usize, usize),
    ) {
        let taps = self.window.kernel.pow(2);
        for first in (0..columns).step_by(BLOCK) {
            for at in 0..rows {
                let row = at % taps * (rows / taps) + at / taps;
                (first..columns.min(first + BLOCK))
                    .for_each(|column| visit(row, column, column * rows + at));
            }
        }
    }
}

fn open(bytes: &[u8]) -> Result<SafeTensors<'_>, Error> {
    SafeTensors::deserialize(bytes).map_err(|error| {
        Error::Data(format!("the weights are no safetensors file, or are cut short ({error})"))
    })
}

/// Refuses bytes that are not a whole safetensors file.
pub fn check_safetensors(bytes: &[u8]) -> Result<(), Error> {
    open(bytes).map(drop)
}

impl ConvNet {
    /// Takes the weights of its first `count` convolutions from a file.
    pub(super) fn take_weights(&mut self, bytes: &[u8], count: usize) -> Result<(), Error> {
        let file = open(bytes)?;
        let naming = if file.tensor("features.0.0.weight").is_ok() {
            Naming::Torchvision
        } else {
            Naming::Timm
        };
        let tensor = |name: &str, shape: &[usize]| {
            let fault = match file.tensor(name) {
                Ok(it) if it.dtype() != Dtype::F32 => {
                    format!("`{name}` is not in single precision")
                }
                Ok(it) if it.shape() == shape => return Ok(it.data().as_chunks::<4>().0),
                Ok(it) => format!("`{name}` has the shape {:?}, not {shape:?}", it.shape()),
                Err(_) => format!("they have no `{name}`"),
            };
            Err(Error::Data(format!(
                "the weights do not fit this network, as {fault}; use torchvision's or timm's for it"
            )))
        };
        for (it, size) in
            self.design.model.graph(self.design.outputs, naming).convolutions().take(count)
        {
            let (values, weights) = (
                tensor(&format!("{}.weight", it.name), &it.shape(size))?,
                &mut self.weights[it.weights],
            );
            it.each_weight(size, |row, column, at| {
                weights.row_mut(row)[column] = f32::from_le_bytes(values[at])
            });
            for (name, place) in it.vectors() {
                let row = match place {
                    Place::Weights(at) => self.weights[at].row_mut(0),
                    Place::Statistics(at, row) => self.statistics[at].row_mut(row),
                };
                row.iter_mut()
                    .zip(tensor(&name, &[size.1])?)
                    .for_each(|(to, from)| *to = f32::from_le_bytes(*from));
            }
        }
        Ok(())
    }

    /// The metadata `labsweep` holds its design as JSON, and whatever `more` has.
    pub fn to_safetensors(&self, mut more: serde_json::Map<String, serde_json::Value>) -> Vec<u8> {
        let mut tensors = Vec::new();
        for (it, size) in self.graph.convolutions() {
            let (mut values, weights) = (vec![[0; 4]; size.0 * size.1], &self.weights[it.weights]);
            it.each_weight(size, |row, column, at| {
                values[at] = weights.row(row)[column].to_le_bytes()
            });
            tensors.push((format!("{}.weight", it.name), it.shape(size), values));
            for (name, place) in it.vectors() {
                let row = match place {
                    Place::Weights(at) => self.weights[at].row(0),
                    Place::Statistics(at, row) => self.statistics[at].row(row),
                };
                tensors.push((name, vec![size.1], row.iter().map(|it| it.to_le_bytes()).collect()));
            }
        }
        let views = tensors.iter().map(|(name, shape, values)| {
            (
                name,
                TensorView::new(Dtype::F32, shape.clone(), values.as_flattened())
                    .expect("the shape fits"),
            )
        });
        more.extend(serde_json::json!(self.design).as_object().cloned().unwrap_or_default());
        let metadata =
            HashMap::from([(ABOUT.to_owned(), serde_json::Value::from(more).to_string())]);
        safetensors::serialize(views, Some(metadata)).expect("the tensors are plain data")
    }

    /// Reads what [`Self::to_safetensors`] wrote.
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self, Error> {
        let design = || {
            let (_, header) = SafeTensors::read_metadata(bytes).ok()?;
            serde_json::from_str::<Design>(header.metadata().as_ref()?.get(ABOUT)?).ok()
        };
        let mut net = Self::zeros(design().ok_or(Error::Damaged)?);
        net.take_weights(bytes, usize::MAX)?;
        Ok(net)
    }
}
