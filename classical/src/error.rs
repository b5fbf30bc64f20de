//! The ways in which fitting or prediction can fail, worded for the user.

use crate::Task;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the work was cancelled")]
    Cancelled,
    #[error("`{name}` is {value}, but it must be {allowed}")]
    Setting { name: &'static str, value: String, allowed: String },
    /// The model cannot do this task. `hint` says what to write instead.
    #[error("`{model}` does no {task}")]
    Task { model: &'static str, task: Task, hint: &'static str },
    /// The samples do not suit the model.
    #[error("{0}")]
    Data(String),
    #[error("the saved model is damaged, or was written by another version")]
    Damaged,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Refuses a setting unless it is `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    value: impl ToString,
    allowed: impl ToString,
) -> Result<()> {
    if valid {
        return Ok(());
    }
    Err(Error::Setting { name, value: value.to_string(), allowed: allowed.to_string() })
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<()> {
    require(value.is_normal() && value > 0.0, name, value, "above 0")
}

pub(crate) fn require_not_negative(name: &'static str, value: f64) -> Result<()> {
    require(value.is_finite() && value >= 0.0, name, value, "at least 0")
}

pub(crate) fn require_count(name: &'static str, value: usize, most: usize) -> Result<()> {
    require((1..=most).contains(&value), name, value, format_args!("from 1 to {most}"))
}

/// Refuses the samples unless they are `valid`.
pub(crate) fn ensure(valid: bool, message: impl FnOnce() -> String) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::Data(message())) }
}
