//! Estimates of a training's time and memory, for scheduling it.

use crate::Training;
use crate::layout::Layout;

/// Round figures for a recent core. A scheduler needs only the proportions between trainings.
const SECONDS_PER_MULTIPLY: f64 = 1e-11;
const SECONDS_PER_UNIT: f64 = 2.5e-9;
const SECONDS_PER_UPDATE: f64 = 1e-9;

/// Covers the scratch matrices, whose size is bounded, and the rounding to whole pages.
const SCRATCH_BYTES: f64 = 16e6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    /// On one core.
    pub seconds: f64,
    /// At the peak, without the samples themselves.
    pub bytes: u64,
}

impl Training {
    /// The cost of training on samples with these numbers of steps.
    pub fn cost(&self, channels: usize, outputs: usize, lengths: &[usize]) -> Cost {
        let mut lengths = lengths.to_vec();
        lengths.sort_unstable_by(|a, b| b.cmp(a));
        let flattened = channels.saturating_mul(lengths.first().copied().unwrap_or(1));
        let inputs = if self.model.is_recurrent() { channels } else { flattened };
        let layout = Layout::new(&self.model, inputs, outputs);
        let parameters = layout.parameters() as f64;

        // A row is what passes through the weights once: a time step, or a whole sample.
        let rows = |lengths: &[usize]| match layout.recurrent {
            Some(_) => lengths.iter().map(|&steps| steps as f64).sum(),
            None => lengths.len() as f64,
        };
        let (units, kept_per_row) = match layout.recurrent {
            Some(r) => {
                let units = r.layers as f64 * r.outputs() as f64;
                let padded = (r.hidden as f64 + 32.0) * (r.layers * r.directions) as f64;
                // Between layers pass outputs, each direction's copy of them, and gradients.
                let between = if r.layers > 1 { 4 + r.directions } else { 0 };
                let kept = padded * (r.cell.remembered() + between) as f64;
                (units, kept + (channels as f64 + 32.0) * r.directions as f64)
            }
            None => {
                let units = layout.widths.iter().map(|&width| width as f64).sum::<f64>();
                (units, 2.0 * (units + 32.0 * layout.widths.len() as f64))
            }
        };

        let batch_size = self.batch_size.max(1);
        let per_row = 3.0 * parameters * SECONDS_PER_MULTIPLY + units * SECONDS_PER_UNIT;
        let updates = lengths.len().div_ceil(batch_size) as f64 * parameters;
        let epoch = rows(&lengths) * per_row + updates * SECONDS_PER_UPDATE;

        // Weights and moments, live and in a checkpoint; the gradient; two packed copies; and the
        // best weights, live and in a checkpoint.
        let best = if self.early_stopping.is_some() { 2 } else { 0 };
        let copies = 2 * (1 + self.optimizer.moments()) + 3 + best;
        let largest_batch = rows(&lengths[..batch_size.min(lengths.len())]);
        let floats = parameters * copies as f64 + largest_batch * kept_per_row;
        Cost {
            seconds: epoch * f64::from(self.epochs),
            bytes: (4.0 * floats + SCRATCH_BYTES) as u64,
        }
    }
}
