//! Tests of the `labsweep` program as users call it.

mod example;
mod lab;
