//! The `labsweep` program, with the built-in nodes.

fn main() -> std::process::ExitCode {
    labsweep::main(&labsweep::registry())
}
