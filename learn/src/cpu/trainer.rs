//! The back end that the training loop drives: weights, gradients and the optimizer's state.

use rand::Rng;

use super::pass::Lesson;
use super::{Descent, Pass, read_matrices, weights, write_matrices, zeros};
use crate::device::{Batch, Layers, Learning};
use crate::examples::all_finite;
use crate::kernels::{Dropout, Machine, Matrix};
use crate::network::Design;
use crate::random::{self, Purpose};
use crate::{Backend, Device, Error, Examples, Loss, Network, Saved, Step, Tally, Training};

pub(crate) struct Trainer<'a> {
    machine: Machine<'a>,
    training: &'a Training,
    examples: &'a Examples,
    validation: Option<&'a Examples>,
    design: Design,
    pass: Pass,
    /// The weights, followed by as many matrices again for each of the optimizer's moments.
    pub(super) state: Vec<Matrix>,
    pub(super) gradients: Vec<Matrix>,
}

impl<'a> Trainer<'a> {
    pub fn new(
        training: &'a Training,
        examples: &'a Examples,
        validation: Option<&'a Examples>,
        machine: Machine<'a>,
    ) -> Result<Self, Error> {
        let design = Design::new(&training.model, examples)?;
        validation.map_or(Ok(()), |validation| design.check_validation(validation))?;
        if let Some(weights) = &training.class_weights
            && !(examples.targets.are_classes() && weights.len() == design.outputs)
        {
            return Err(Error::Data(
                "`class_weights` is for classification, and needs one weight for each class".into(),
            ));
        }

        let _mode = machine.enter();
        let layout = design.layout();
        let mut state = weights::initial(machine, &layout, training.seed)?;
        state.extend((0..training.optimizer.moments()).flat_map(|_| zeros(&layout)));
        let (gradients, pass) = (zeros(&layout), Pass::new(layout));
        Ok(Self { machine, training, examples, validation, design, pass, state, gradients })
    }

    pub fn into_network(mut self) -> Network {
        self.state.truncate(self.gradients.len());
        Network { design: self.design, weights: self.state }
    }

    fn loss(&self, examples: &'a Examples) -> Loss<'a> {
        Loss { targets: &examples.targets, class_weights: self.training.class_weights.as_deref() }
    }

    fn matrices(&self, what: Saved) -> usize {
        match what {
            Saved::Weights => self.gradients.len(),
            Saved::Everything => self.state.len(),
        }
    }
}

impl Backend for Trainer<'_> {
    fn step(&mut self, step: Step) -> Result<Tally, Error> {
        let _mode = self.machine.enter();
        let rate = self.pass.layout.dropout;
        let draw = || random::stream(self.training.seed, Purpose::Dropout, step.number).next_u64();
        let lesson = Lesson {
            inputs: &self.examples.inputs,
            batch: step.batch,
            loss: self.loss(self.examples),
            dropout: Dropout { rate, key: if rate > 0.0 { draw() } else { 0 } },
        };
        let weights = &self.state[..self.gradients.len()];
        let tally = match self.training.device {
            Device::Cpu => {
                self.pass.gradients(self.machine, weights, &mut self.gradients, lesson)?
            }
            Device::Gpu => {
                let Lesson { inputs, batch: samples, loss, dropout } = lesson;
                let layers = Layers::Series { layout: &self.pass.layout, inputs };
                let (gradients, moments) = (&mut self.gradients[..], &mut Vec::new());
                Batch { machine: self.machine, weights, samples, loss, layers }
                    .run(Some(Learning { dropout: dropout.key, gradients, moments }))?
            }
        };
        let (weights, moments) = self.state.split_at_mut(self.gradients.len());
        let descent =
            Descent { machine: self.machine, weights, moments, gradients: &self.gradients };
        descent.take(self.training, step, self.pass.layout.shapes().map(|it| it.role.is_bias()));
        Ok(tally)
    }

    fn validates(&self) -> bool {
        self.validation.is_some()
    }

    fn predict(&mut self) -> Result<Tally, Error> {
        let mut tally = Tally::default();
        let Some(validation) = self.validation else { return Ok(tally) };
        let _mode = self.machine.enter();
        let weights = &self.state[..self.gradients.len()];
        if self.training.device == Device::Gpu {
            let (inputs, loss) = (&validation.inputs, self.loss(validation));
            for samples in Vec::from_iter(0..inputs.len()).chunks(self.training.batch_size) {
                let layers = Layers::Series { layout: &self.pass.layout, inputs };
                tally +=
                    Batch { machine: self.machine, weights, samples, loss, layers }.run(None)?;
            }
            return Ok(tally);
        }
        let mut outputs = self.pass.predict(self.machine, weights, &validation.inputs)?;
        for (sample, outputs) in outputs.chunks_mut(self.design.outputs).enumerate() {
            tally += self.loss(validation).score(sample, outputs, 1.0);
        }
        Ok(tally)
    }

    fn is_finite(&self) -> bool {
        self.state[..self.gradients.len()].iter().all(|matrix| all_finite(matrix.padded()))
    }

    fn save(&self, what: Saved, bytes: &mut Vec<u8>) {
        write_matrices(&self.state[..self.matrices(what)], bytes);
    }

    fn load(&mut self, what: Saved, bytes: &[u8]) -> Result<(), Error> {
        let matrices = self.matrices(what);
        read_matrices(&mut self.state[..matrices], bytes)
    }
}
