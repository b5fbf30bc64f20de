//! Tests of the library through its public interface.

mod comparisons;
mod figures;
mod metrics;
mod programs;
mod statistics;
mod sweep;
mod tables;

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64, what: &str) {
    let close =
        (actual - expected).abs() <= tolerance * expected.abs().max(1e-300) || actual == expected;
    assert!(
        close || (expected == 0.0 && actual.abs() < 1e-14),
        "{what}: {actual}, expected {expected}"
    );
}
