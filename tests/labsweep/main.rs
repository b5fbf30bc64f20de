//! Tests of the `labsweep` program as users call it.

mod errors;
mod example;
#[cfg(unix)]
mod faults;
mod lab;
mod language;
mod leakage;
mod preparation;
#[cfg(unix)]
mod processes;
mod rerun;
mod results;
mod study;
mod training;
mod upkeep;
mod loading;
mod preparing;
