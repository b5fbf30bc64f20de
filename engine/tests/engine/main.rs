//! Tests of the engine with toy nodes.

mod edits;
mod growth;
mod scheduling;
mod toy;
