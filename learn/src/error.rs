//! The ways in which training or prediction can fail, worded for the user.

use crate::MAX_PARAMETERS;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the training was cancelled")]
    Cancelled,
    #[error(
        "the training diverged in epoch {epoch}: its loss or weights are no longer finite; \
         lower `learning_rate`, set `clip`, or normalize the inputs"
    )]
    Diverged {
        /// Counted from 1.
        epoch: u32,
    },
    #[error(
        "the model has {parameters} parameters, and the limit is {MAX_PARAMETERS}; \
         lower `hidden` or `layers`"
    )]
    TooLarge { parameters: u64 },
    #[error("`{name}` is {value}, but it must be {allowed}")]
    Setting { name: &'static str, value: String, allowed: String },
    #[error("the GPU cannot be used: {0}")]
    Gpu(String),
    /// The samples do not suit the model.
    #[error("{0}")]
    Data(String),
    #[error("the saved network is damaged, or was written by another version")]
    Damaged,
}

/// Refuses a setting unless it is `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    value: impl ToString,
    allowed: impl ToString,
) -> Result<(), Error> {
    if valid {
        return Ok(());
    }
    Err(Error::Setting { name, value: value.to_string(), allowed: allowed.to_string() })
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<(), Error> {
    require((value as f32).is_normal() && value > 0.0, name, value, "above 0")
}

pub(crate) fn require_not_negative(name: &'static str, value: f64) -> Result<(), Error> {
    require(value.is_finite() && value >= 0.0, name, value, "at least 0")
}

pub(crate) fn require_fraction(name: &'static str, value: f64) -> Result<(), Error> {
    require((0.0..1.0).contains(&(value as f32)), name, value, "at least 0 and below 1")
}
