//! What the training loop needs of whatever holds the weights.

use crate::{Error, Tally};

/// One change of the weights.
#[derive(Debug, Clone, Copy)]
pub struct Step<'a> {
    /// The training samples to learn from.
    pub batch: &'a [usize],
    /// The number of steps before this one. Anything random must follow from it and the seed.
    pub number: u64,
    pub learning_rate: f64,
}

/// Which part of a back end's state is saved or loaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Saved {
    /// All that prediction needs.
    Weights,
    /// The weights and the optimizer's state.
    Everything,
}

/// A network under training, with its optimizer's state and its samples.
pub trait Backend {
    /// Learns from one batch, and scores it as it was before the change. A step that is cancelled
    /// leaves the state as it was.
    fn step(&mut self, step: Step) -> Result<Tally, Error>;

    /// Whether it has validation samples.
    fn validates(&self) -> bool;

    /// Predicts and scores the validation samples.
    fn predict(&mut self) -> Result<Tally, Error>;

    /// Whether the weights are free of NaN and infinity.
    fn is_finite(&self) -> bool;

    /// Appends the state to `bytes`.
    fn save(&self, what: Saved, bytes: &mut Vec<u8>);

    /// Takes a saved state. One that does not fit is an error, and changes nothing.
    fn load(&mut self, what: Saved, bytes: &[u8]) -> Result<(), Error>;
}
