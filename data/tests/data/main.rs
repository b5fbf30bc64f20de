//! The data crate, tested through its public interface.

mod folder;
mod layouts;
mod spellings;
