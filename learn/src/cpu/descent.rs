//! One change of the weights by their gradients: clipping, L2 and the optimizer.

use crate::kernels::{Machine, Matrix, Rule, Update, dot};
use crate::{Optimizer, Step, Training};

/// The number of weights that is worth another core when they are updated.
const PIECE: usize = 1 << 18;

pub(crate) struct Descent<'a> {
    pub machine: Machine<'a>,
    pub weights: &'a mut [Matrix],
    /// As many matrices as there are weights, for each of the optimizer's moments.
    pub moments: &'a mut [Matrix],
    pub gradients: &'a [Matrix],
}

impl Descent<'_> {
    /// `spared` says of each matrix whether L2 leaves it alone.
    pub fn take<M>(self, training: &Training<M>, step: Step, spared: impl Iterator<Item = bool>) {
        let scale = training.clip.map_or(1.0, |clip| self.clipping(clip));
        let (machine, rule) = (self.machine, rule(&training.optimizer, step));
        let (first, second) = self.moments.split_at_mut(self.weights.len());
        let mut second = second.iter_mut();
        let matrices = self.weights.iter_mut().zip(self.gradients).zip(first);
        for (((weights, gradient), first), is_spared) in matrices.zip(spared) {
            let l2 = if is_spared { 0.0 } else { training.l2 as f32 };
            let worth_sharing = gradient.padded().len() >= 2 * PIECE;
            let second = second.next().map_or(&mut [][..], Matrix::padded_mut);
            let mut second = second.chunks_mut(PIECE);
            let pieces = (weights.padded_mut().chunks_mut(PIECE))
                .zip(gradient.padded().chunks(PIECE))
                .zip(first.padded_mut().chunks_mut(PIECE))
                .map(|((weights, gradient), first)| {
                    let second = second.next().unwrap_or_default();
                    Update { weights, gradient, first, second, scale, l2 }
                });
            machine.each(worth_sharing, pieces, |piece| piece.run(machine.set, rule));
        }
    }

    /// The factor that brings the gradient's norm down to `clip`.
    fn clipping(&self, clip: f64) -> f32 {
        let square = |g: &Matrix| match dot(self.machine.set, g.padded(), g.padded()) {
            sum if sum.is_finite() => sum,
            // An exploded gradient, which clipping is for, can have squares beyond single precision.
            _ => g.padded().iter().map(|&value| f64::from(value).powi(2)).sum(),
        };
        (clip / self.gradients.iter().map(square).sum::<f64>().sqrt()).min(1.0) as f32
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
