//! Printing: results to standard output, all else to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use labsweep_report::table::terminal::Style;

/// Prints results. A reader that stops early, as `head` does, is no error.
pub fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub fn print_json(value: &serde_json::Value) -> io::Result<()> {
    print(&format!("{value:#}\n"))
}

/// Prints a line for the user. A closed or full log must not end a run.
pub fn log(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn log_has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// How to print tables if standard output is a terminal.
pub fn table_style() -> Option<Style> {
    let (width, _) = terminal_size::terminal_size_of(io::stdout())?;
    Some(Style { ansi: std::env::var_os("NO_COLOR").is_none(), width: Some(width.0.into()) })
}

/// A duration to about two digits.
pub fn roughly(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ ..10.0 => format!("{seconds:.1} s"),
        seconds @ ..100.0 => format!("{seconds:.0} s"),
        seconds @ ..6000.0 => format!("{:.0} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}

/// A count with its noun, as `1 task` or `3 tasks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
