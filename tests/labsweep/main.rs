//! Tests of the `labsweep` program as users call it.

mod classical;
#[cfg(target_os = "linux")]
mod cluster;
#[cfg(unix)]
mod commands;
mod docs;
mod errors;
mod example;
#[cfg(unix)]
mod faults;
mod features;
mod forecasting;
mod forecasting_real;
mod gpu;
mod images;
mod lab;
mod language;
mod leakage;
mod loading;
mod predicting;
mod preparation;
mod presenting;
#[cfg(unix)]
mod processes;
mod rerun;
mod results;
mod selecting;
mod signals;
#[cfg(target_os = "linux")]
mod slurm;
mod stacking;
mod studies;
mod study;
mod training;
mod upkeep;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod versions;
mod watching;
