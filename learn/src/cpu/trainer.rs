//! The back end that the training loop drives: weights, gradients and the optimizer's state.

use rand::Rng;

use super::pass::Lesson;
use super::{Pass, read_matrices, weights, write_matrices, zeros};
use crate::examples::all_finite;
use crate::kernels::{Dropout, Machine, Matrix, Rule, Update, dot};
use crate::network::Design;
use crate::random::{self, Purpose};
use crate::{Backend, Error, Examples, Loss, Network, Optimizer, Saved, Step, Tally, Training};

/// The number of weights that is worth another core when they are updated.
const UPDATE_PIECE: usize = 1 << 18;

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

    /// The factor that brings the gradient's norm down to `clip`.
    fn clipping(&self) -> f32 {
        let Some(clip) = self.training.clip else { return 1.0 };
        let square = |g: &Matrix| match dot(self.machine.set, g.padded(), g.padded()) {
            sum if sum.is_finite() => sum,
            // An exploded gradient, which clipping is for, can have squares beyond single precision.
            _ => g.padded().iter().map(|&value| f64::from(value).powi(2)).sum(),
        };
        (clip / self.gradients.iter().map(square).sum::<f64>().sqrt()).min(1.0) as f32
    }

    fn update(&mut self, rule: Rule) {
        let (machine, scale, l2) = (self.machine, self.clipping(), self.training.l2 as f32);
        let (weights, moments) = self.state.split_at_mut(self.gradients.len());
        let (first, second) = moments.split_at_mut(weights.len());
        let mut second = second.iter_mut();
        let matrices = weights.iter_mut().zip(&self.gradients).zip(first);
        for (((weights, gradient), first), shape) in matrices.zip(self.pass.layout.shapes()) {
            let l2 = if shape.role.is_bias() { 0.0 } else { l2 };
            let worth_sharing = gradient.padded().len() >= 2 * UPDATE_PIECE;
            let second = second.next().map_or(&mut [][..], Matrix::padded_mut);
            let mut second = second.chunks_mut(UPDATE_PIECE);
            let pieces = (weights.padded_mut().chunks_mut(UPDATE_PIECE))
                .zip(gradient.padded().chunks(UPDATE_PIECE))
                .zip(first.padded_mut().chunks_mut(UPDATE_PIECE))
                .map(|((weights, gradient), first)| {
                    let second = second.next().unwrap_or_default();
                    Update { weights, gradient, first, second, scale, l2 }
                });
            machine.each(worth_sharing, pieces, |piece| piece.run(machine.set, rule));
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
        let tally = self.pass.gradients(self.machine, weights, &mut self.gradients, lesson)?;
        self.update(rule(&self.training.optimizer, step));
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
        let mut outputs = self.pass.predict(self.machine, weights, &validation.inputs)?;
        for (sample, outputs) in outputs.chunks_mut(self.design.outputs).enumerate() {
            tally += self.loss(validation).score(sample, outputs, 1.0);
        }
        Ok(tally)
    }

    fn is_finite(&self) -> bool {
        self.state.iter().all(|matrix| all_finite(matrix.padded()))
    }

    fn save(&self, what: Saved, bytes: &mut Vec<u8>) {
        write_matrices(&self.state[..self.matrices(what)], bytes);
    }

    fn load(&mut self, what: Saved, bytes: &[u8]) -> Result<(), Error> {
        let matrices = self.matrices(what);
        read_matrices(&mut self.state[..matrices], bytes)
    }
}

fn rule(optimizer: &Optimizer, Step { number, learning_rate, .. }: Step) -> Rule {
    let filled = |beta: f64| 1.0 - beta.powf(number as f64 + 1.0);
    match optimizer {
        Optimizer::Adam(adam) => Rule::Adam {
            rate: (learning_rate / filled(adam.beta1)) as f32,
            share: (1.0 - adam.beta1) as f32,
            square_share: (1.0 - adam.beta2) as f32,
            correction: filled(adam.beta2).sqrt().recip() as f32,
            epsilon: adam.epsilon as f32,
        },
        Optimizer::Rmsprop(rmsprop) => Rule::RmsProp {
            rate: learning_rate as f32,
            square_share: (1.0 - rmsprop.decay) as f32,
            epsilon: rmsprop.epsilon as f32,
        },
        Optimizer::Sgdm(sgdm) => {
            Rule::Sgdm { rate: learning_rate as f32, momentum: sgdm.momentum as f32 }
        }
    }
}
