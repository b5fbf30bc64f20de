//! Why a table, figure or statistic cannot be made.

pub type Result<T> = std::result::Result<T, Error>;

/// What is wrong, and what to write instead.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default())]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), hint: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Error {
        Error { hint: Some(hint.into()), ..self }
    }

    /// Hints at the names that would have been right.
    pub(crate) fn choose_from(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Error {
        let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
        if names.is_empty() { self } else { self.hint(format!("choose from {}", names.join(", "))) }
    }
}
