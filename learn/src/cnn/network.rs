//! A convolutional network with its weights, and predicting with it.

use std::collections::HashMap;
use std::sync::Mutex;

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::Cnn;
use super::architectures::Naming;
use super::convolution::each;
use super::graph::Graph;
use super::pass::{Net, Pass};
use crate::kernels::{Machine, Matrix};
use crate::loss::softmax;
use crate::random::{self, Purpose};
use crate::{Cost, Error, Host};

/// The images that go through a network together in prediction, and the groups between two
/// chances to take up idle cores.
const GROUP: usize = 4;
const ROUND: usize = 8;

/// Images that are read when they are needed.
pub trait Images: Sync {
    fn count(&self) -> usize;

    /// The red, green and blue of each pixel from 0 to 1, in a square of this side.
    fn read(&self, image: usize, side: usize) -> Result<Vec<f32>, Error>;
}

/// All of a network but its weights.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Design {
    pub model: Cnn,
    /// `None` if it has no head, and gives its features.
    pub outputs: Option<usize>,
    pub classifies: bool,
}

pub struct ConvNet {
    pub(super) design: Design,
    pub(super) graph: Graph,
    pub(super) weights: Vec<Matrix>,
    pub(super) statistics: Vec<Matrix>,
}

impl ConvNet {
    pub(super) fn zeros(design: Design) -> Self {
        let graph = design.model.graph(design.outputs, Naming::Timm);
        let weights =
            graph.parameters().map(|(rows, columns, _)| Matrix::zeros(rows, columns)).collect();
        let normalised = graph.convolutions().filter(|it| it.0.norm.is_some());
        let statistics = normalised.map(|(_, (_, channels))| Matrix::zeros(2, channels)).collect();
        Self { design, graph, weights, statistics }
    }

    /// With the weights in a safetensors file, or else He's random ones. A head starts small.
    pub(super) fn new(design: Design, pretrained: Option<&[u8]>, seed: u64) -> Result<Self, Error> {
        let mut net = Self::zeros(design);
        let body = net.graph.convolutions().count() - usize::from(net.design.outputs.is_some());
        pretrained.map(|bytes| net.take_weights(bytes, body)).transpose()?;
        for (at, (it, (rows, _))) in
            net.graph.convolutions().enumerate().skip(pretrained.map_or(0, |_| body))
        {
            let mut random = random::stream(seed, Purpose::Weights, at as u64);
            let sd = (if at < body { 2.0 } else { 0.1 } / rows as f32).sqrt();
            for row in 0..rows {
                net.weights[it.weights]
                    .row_mut(row)
                    .fill_with(|| sd * random.sample::<f32, _>(StandardNormal));
            }
            if let Some((_, norm)) = it.norm {
                net.weights[it.weights + 2].row_mut(0).fill(1.0);
                net.statistics[norm].row_mut(1).fill(1.0);
            }
        }
        Ok(net)
    }

    /// A network without a head, which gives each image's features.
    pub fn backbone(model: &Cnn, pretrained: Option<&[u8]>, seed: u64) -> Result<Self, Error> {
        Self::new(
            Design { model: model.clone(), outputs: None, classifies: false },
            pretrained,
            seed,
        )
    }

    /// The number of values that [`Self::predict`] gives for each image.
    pub fn outputs(&self) -> usize {
        self.graph.shapes[self.graph.last()].1
    }

    pub(super) fn on<'a>(&'a self, machine: Machine<'a>) -> Net<'a> {
        Net { machine, graph: &self.graph, weights: &self.weights, statistics: &self.statistics }
    }

    /// Puts some images into a pass.
    pub(super) fn feed(
        &self,
        machine: Machine,
        images: &dyn Images,
        batch: &[usize],
        pass: &mut Pass,
    ) -> Result<(), Error> {
        let (side, colours) = (self.design.model.size(), self.design.model.colours());
        pass.images.resize(batch.len() * side * side * 3, 0.0);
        machine.try_each(
            true,
            pass.images.chunks_mut(side * side * 3).zip(batch),
            |(to, &image)| {
                machine.check_cancelled()?;
                for (to, from) in to
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(images.read(image, side)?.as_chunks::<3>().0)
                {
                    *to = [0, 1, 2].map(|at| (from[at] - colours[at].0) / colours[at].1);
                }
                Ok(())
            },
        )
    }

    /// The last layer's outputs for each image. `progress` is told the share that is done.
    pub(super) fn raw_outputs(
        &self,
        machine: Machine,
        images: &dyn Images,
        progress: impl Fn(f64),
    ) -> Result<Vec<f32>, Error> {
        let (_mode, mut packed) = (machine.enter(), HashMap::new());
        self.on(machine).pack(&mut packed, None);
        let (all, passes) = (Vec::from_iter(0..images.count()), Mutex::new(Vec::<Pass>::new()));
        let passes = || passes.lock().expect("no piece panics while it holds the lock");
        let mut outputs = Vec::new();
        for (at, round) in all.chunks(GROUP * ROUND).enumerate() {
            let groups = each(machine, round.chunks(GROUP), |_, group| {
                let mut pass = passes().pop().unwrap_or_default();
                self.feed(machine, images, group, &mut pass)?;
                let last = pass.forward(self.on(machine), &packed, None)?;
                let rows: Vec<_> =
                    (0..last.rows()).flat_map(|row| last.row(row)).copied().collect();
                passes().push(pass);
                Ok(rows)
            });
            outputs.extend(groups.into_iter().collect::<Result<Vec<_>, Error>>()?.concat());
            progress((at * GROUP * ROUND + round.len()) as f64 / all.len() as f64);
        }
        Ok(outputs)
    }

    /// A row for each image: its features, the probability of each class, or the predicted values.
    /// A row does not depend on the other images.
    pub fn predict(&self, images: &dyn Images, host: &dyn Host) -> Result<Vec<f32>, Error> {
        let mut outputs =
            self.raw_outputs(Machine::new(host)?, images, |done| host.progress(done))?;
        outputs.chunks_mut(self.outputs()).filter(|_| self.design.classifies).for_each(softmax);
        match outputs.iter().position(|output| !output.is_finite()) {
            None => Ok(outputs),
            Some(at) => Err(Error::Data(format!(
                "the network's output for image {} overflowed",
                at / self.outputs() + 1
            ))),
        }
    }
}

impl Cnn {
    /// The cost of so many images: of learning from them in batches, or else of predicting them.
    pub fn cost(&self, images: usize, batch: Option<usize>) -> Cost {
        let graph = self.graph(Some(1), Naming::Timm);
        let products = graph
            .convolutions()
            .map(|(it, (rows, columns))| it.window.output.pow(2) * rows * columns);
        let maps = graph.shapes.iter().map(|&(side, channels)| side * side * (channels + 16));
        let weights: usize = graph.parameters().map(|it| it.0 * it.1).sum();
        let (maps, passes) = (maps.sum::<usize>(), if batch.is_some() { 3.0 } else { 1.0 });
        let seconds = passes
            * images as f64
            * (products.sum::<usize>() as f64 * 1.2e-11 + maps as f64 * 5e-10);
        let floats =
            batch.map_or(4 * weights + 2 * maps, |batch| 9 * weights + 5 * batch * maps / 2);
        Cost { seconds, bytes: 4 * floats as u64 }
    }
}
