//! The data crate, tested through its public interface.

mod damage;
mod expressions;
mod folder;
mod formats;
mod layouts;
mod preparation;
mod real;
mod signals;
mod spellings;
mod splitting;
