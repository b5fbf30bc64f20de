//! The training loop's own state, and the checkpoint that joins it to a back end's.

use serde::{Deserialize, Serialize};

use crate::{Backend, Epoch, Host, Position, Saved, Tally};

/// Raised when the bytes change their meaning.
const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub position: Position,
    /// The scores of the current epoch so far.
    pub tally: Tally,
    pub history: Vec<Epoch>,
    /// Kept for early stopping only.
    pub best: Option<Best>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Best {
    /// Counted from 1.
    pub epoch: u32,
    pub loss: f64,
    /// Follows the header as raw bytes, which is much faster than through serde.
    #[serde(skip)]
    pub weights: Vec<u8>,
}

impl Progress {
    pub fn save(&self, backend: &dyn Backend, host: &dyn Host) {
        let best = self.best.as_ref().map_or(&[][..], |best| &best.weights);
        let mut bytes =
            postcard::to_stdvec(&(FORMAT, self, best.len())).expect("numbers always serialise");
        bytes.extend_from_slice(best);
        backend.save(Saved::Everything, &mut bytes);
        host.save_checkpoint(self.position, &bytes);
    }

    /// Restores the host's checkpoint, unless there is none that fits.
    pub fn load(epochs: u32, backend: &mut dyn Backend, host: &dyn Host) -> Option<Self> {
        let bytes = host.load_checkpoint(epochs)?;
        let ((format, mut progress, best_length), rest) =
            postcard::take_from_bytes::<(u32, Self, usize)>(&bytes).ok()?;
        if format != FORMAT || progress.position > (Position { epoch: epochs, batch: 0 }) {
            return None;
        }
        let (weights, state) = rest.split_at_checked(best_length)?;
        if let Some(best) = &mut progress.best {
            best.weights = weights.to_vec();
        }
        backend.load(Saved::Everything, state).ok()?;
        Some(progress)
    }
}
