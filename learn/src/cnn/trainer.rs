//! The back end that trains a convolutional network.

use std::collections::HashMap;

use rand::Rng;

use super::network::Design;
use super::pass::Pass;
use super::{Cnn, ConvNet, Images};
use crate::cpu::{Descent, read_matrices, stored_size, write_matrices};
use crate::device::{Batch, Layers, Learning};
use crate::examples::all_finite;
use crate::kernels::{Machine, Matrix, Panels};
use crate::random::{self, Purpose};
use crate::{
    Backend, Device, Error, Fitted, Host, Loss, Saved, Step, Tally, Targets, Training, fit,
};

/// The share of a batch in the running means and variances.
const MOMENTUM: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Labelled<'a> {
    pub images: &'a dyn Images,
    pub targets: &'a Targets,
}

pub(super) struct Trainer<'a> {
    machine: Machine<'a>,
    training: &'a Training<Cnn>,
    examples: Labelled<'a>,
    validation: Option<Labelled<'a>>,
    pub net: ConvNet,
    packed: HashMap<usize, Panels>,
    pass: Pass,
    gradients: Vec<Matrix>,
    /// The optimizer's: as many matrices as there are weights, for each of its moments.
    moments: Vec<Matrix>,
}

/// Trains all of a network under a new head, from the host's latest checkpoint if it has one.
/// `pretrained` is a safetensors file to start from.
pub fn train_cnn(
    training: &Training<Cnn>,
    pretrained: Option<&[u8]>,
    examples: Labelled,
    validation: Option<Labelled>,
    host: &dyn Host,
) -> Result<(ConvNet, Fitted), Error> {
    training.check_settings()?;
    [examples].iter().chain(&validation).try_for_each(|it| it.targets.check(it.images.count()))?;
    let (outputs, classifies) = (Some(examples.targets.outputs()), examples.targets.are_classes());
    let net = ConvNet::new(
        Design { model: training.model.clone(), outputs, classifies },
        pretrained,
        training.seed,
    )?;
    let mut trainer = Trainer::new(net, training, examples, validation, Machine::new(host)?);
    let fitted = fit(&training.plan(examples.images.count()), &mut trainer, host)?;
    Ok((trainer.net, fitted))
}

impl<'a> Trainer<'a> {
    pub fn new(
        net: ConvNet,
        training: &'a Training<Cnn>,
        examples: Labelled<'a>,
        validation: Option<Labelled<'a>>,
        machine: Machine<'a>,
    ) -> Self {
        let zeros = || net.weights.iter().map(|it| Matrix::zeros(it.rows(), it.columns()));
        let (gradients, moments) =
            (zeros().collect(), (0..training.optimizer.moments()).flat_map(|_| zeros()).collect());
        let (packed, pass) = Default::default();
        Self { machine, training, examples, validation, net, packed, pass, gradients, moments }
    }

    fn loss(&self, of: Labelled<'a>) -> Loss<'a> {
        Loss { targets: of.targets, class_weights: self.training.class_weights.as_deref() }
    }

    /// Finds the gradients of a batch.
    fn on_the_cpu(&mut self, batch: &[usize], dropout: u64) -> Result<Tally, Error> {
        let (net, loss) = (self.net.on(self.machine), self.loss(self.examples));
        self.net.feed(self.machine, self.examples.images, batch, &mut self.pass)?;
        net.pack(&mut self.packed, Some(batch.len()));
        let mut outputs = self.pass.forward(net, &self.packed, Some(dropout))?.clone();
        let mut tally = Tally::default();
        for (row, &sample) in batch.iter().enumerate() {
            tally += loss.score(sample, outputs.row_mut(row), 1.0 / batch.len() as f32);
        }
        self.pass.backward(net, outputs, &mut self.gradients, dropout)?;
        Ok(tally)
    }

    /// Scores some samples, and with a `dropout` key finds their gradients.
    fn on_the_gpu(
        &mut self,
        of: Labelled<'a>,
        samples: &[usize],
        dropout: Option<u64>,
    ) -> Result<Tally, Error> {
        let (machine, loss) = (self.machine, self.loss(of));
        self.net.feed(machine, of.images, samples, &mut self.pass)?;
        let ConvNet { graph, weights, statistics, .. } = &self.net;
        let layers = Layers::Images { graph, statistics, pixels: &self.pass.images };
        let (gradients, moments) = (&mut self.gradients[..], &mut self.pass.moments);
        Batch { machine, weights, samples, loss, layers }.run(dropout.map(|dropout| Learning {
            dropout,
            gradients,
            moments,
        }))
    }

    fn update_statistics(&mut self, batch: usize) {
        let normalised = self.net.graph.convolutions().filter(|it| it.0.norm.is_some());
        for (((it, _), running), own) in
            normalised.zip(&mut self.net.statistics).zip(&self.pass.moments)
        {
            let count = (batch * it.window.output.pow(2)) as f32;
            for (row, factor) in [(0, 1.0), (1, count / (count - 1.0).max(1.0))] {
                let pairs = running.row_mut(row).iter_mut().zip(own.row(row));
                pairs.for_each(|(running, own)| *running += MOMENTUM * (factor * own - *running));
            }
        }
    }

    fn state(&self, what: Saved) -> [&[Matrix]; 3] {
        [
            &self.net.weights,
            &self.net.statistics,
            if what == Saved::Everything { &self.moments } else { &[] },
        ]
    }
}

impl Backend for Trainer<'_> {
    fn step(&mut self, step: Step) -> Result<Tally, Error> {
        let (machine, _mode) = (self.machine, self.machine.enter());
        let dropout = random::stream(self.training.seed, Purpose::Dropout, step.number).next_u64();
        let tally = match self.training.device {
            Device::Cpu => self.on_the_cpu(step.batch, dropout)?,
            Device::Gpu => self.on_the_gpu(self.examples, step.batch, Some(dropout))?,
        };
        self.update_statistics(step.batch.len());
        let descent = Descent {
            machine,
            weights: &mut self.net.weights,
            moments: &mut self.moments,
            gradients: &self.gradients,
        };
        descent.take(self.training, step, self.net.graph.parameters().map(|it| it.2));
        Ok(tally)
    }

    fn validates(&self) -> bool {
        self.validation.is_some()
    }

    fn predict(&mut self) -> Result<Tally, Error> {
        let mut tally = Tally::default();
        let Some(validation) = self.validation else { return Ok(tally) };
        if self.training.device == Device::Gpu {
            let all = Vec::from_iter(0..validation.images.count());
            for samples in all.chunks(self.training.batch_size) {
                tally += self.on_the_gpu(validation, samples, None)?;
            }
            return Ok(tally);
        }
        let mut outputs = self.net.raw_outputs(self.machine, validation.images, |_| {})?;
        for (sample, outputs) in outputs.chunks_mut(self.net.outputs()).enumerate() {
            tally += self.loss(validation).score(sample, outputs, 1.0);
        }
        Ok(tally)
    }

    fn is_finite(&self) -> bool {
        self.state(Saved::Weights).into_iter().flatten().all(|matrix| all_finite(matrix.padded()))
    }

    fn save(&self, what: Saved, bytes: &mut Vec<u8>) {
        self.state(what).into_iter().for_each(|matrices| write_matrices(matrices, bytes));
    }

    fn load(&mut self, what: Saved, mut bytes: &[u8]) -> Result<(), Error> {
        let sizes = self.state(what).map(stored_size);
        if sizes.iter().sum::<usize>() != bytes.len() {
            return Err(Error::Damaged);
        }
        let state = [&mut self.net.weights, &mut self.net.statistics, &mut self.moments];
        for (matrices, size) in state.into_iter().zip(sizes).filter(|it| it.1 > 0) {
            read_matrices(matrices, bytes.split_off(..size).ok_or(Error::Damaged)?)?;
        }
        Ok(())
    }
}
