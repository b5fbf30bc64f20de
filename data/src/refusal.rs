//! A setting that cannot work, known before any data is read.

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// The setting to point at.
    pub key: &'static str,
    pub message: String,
    pub hint: String,
}

impl Refusal {
    pub(crate) fn unless(
        fine: bool,
        key: &'static str,
        message: &str,
        hint: &str,
    ) -> Result<(), Self> {
        if fine {
            Ok(())
        } else {
            Err(Self { key, message: message.to_owned(), hint: hint.to_owned() })
        }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for Refusal {}
