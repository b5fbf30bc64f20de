//! The ways in which a command ends badly, and their exit codes.

use std::process::ExitCode;

use crate::console::log;

pub const INTERRUPTED: u8 = 130;

pub enum Exit {
    /// Tasks failed, and have been reported.
    TasksFailed,
    /// The work could not be done or kept.
    Error(anyhow::Error),
    /// The call or the experiment file is wrong. The text is ready to print.
    Usage(String),
    Interrupted,
}

impl Exit {
    pub fn usage(message: impl std::fmt::Display) -> Self {
        Self::Usage(format!("error: {message}"))
    }

    pub fn report(self) -> ExitCode {
        let (code, text) = match self {
            Self::TasksFailed => return ExitCode::FAILURE,
            Self::Error(error) => (1, format!("error: {error:#}")),
            Self::Usage(text) => (2, text),
            Self::Interrupted => (
                INTERRUPTED,
                "Stopped. Progress is kept: run the same command to go on.".to_owned(),
            ),
        };
        log(text.trim_end());
        ExitCode::from(code)
    }
}

impl<E: Into<anyhow::Error>> From<E> for Exit {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}
