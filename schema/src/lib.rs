//! The experiment language.
