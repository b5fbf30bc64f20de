//! Showing a run's progress: bars on a terminal, plain lines in a log.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use labsweep_engine::{Event, Progress, Status};

use crate::console::{log, roughly};

/// A log gets a line for each task that takes this long, and one in any case this often.
const WORTH_A_LINE: f64 = 0.2;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// Notes are shown for this many of a node's tasks, and one error for this many.
const MOST_NOTED: usize = 2;
const MOST_REPEATS: usize = 5;
const MOST_BARS: usize = 8;

pub struct Display {
    bars: MultiProgress,
    overall: ProgressBar,
    running: Vec<ProgressBar>,
    /// Lines for the log that wait for the next status.
    finished: Vec<String>,
    last_line: Instant,
    noted: HashMap<usize, HashSet<Vec<String>>>,
    errors: HashMap<(usize, String), usize>,
}

fn bar(template: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::hidden());
    bar.with_style(style.progress_chars("━╸─"))
}

impl Display {
    pub fn new() -> Self {
        let bars = MultiProgress::new();
        Self {
            overall: bars.add(bar("{bar:30.cyan/dim} {pos}/{len} tasks {wide_msg}", 0)),
            bars,
            running: Vec::new(),
            finished: Vec::new(),
            last_line: Instant::now(),
            noted: HashMap::new(),
            errors: HashMap::new(),
        }
    }

    fn say(&mut self, line: &str) {
        self.bars.suspend(|| log(line));
        self.last_line = Instant::now();
    }

    fn draw(&mut self, status: &Status, left: String) {
        self.overall.set_length(status.total as u64);
        self.overall.set_position(status.settled as u64);
        self.overall.set_message(left);
        let count = status.running.len().min(MOST_BARS);
        self.running
            .split_off(count.min(self.running.len()))
            .iter()
            .for_each(|it| self.bars.remove(it));
        self.running.resize_with(count, || {
            self.bars.add(bar("  {bar:20.green/dim} {percent:>3}% {wide_msg}", 1000))
        });
        for (bar, (label, share)) in self.running.iter().zip(&status.running) {
            bar.set_message(label.clone());
            bar.set_position((share * 1000.0) as u64);
        }
    }
}

impl Progress for Display {
    fn event(&mut self, event: Event) {
        match event {
            Event::Finished { node, label, seconds, notes } => {
                if let Some(seconds) =
                    seconds.filter(|&it| it >= WORTH_A_LINE && self.bars.is_hidden())
                {
                    self.finished.push(format!(
                        "{label} took {}",
                        roughly(Duration::from_secs_f64(seconds))
                    ));
                }
                let noted = self.noted.entry(node).or_default();
                if !notes.is_empty() && noted.len() < MOST_NOTED && noted.insert(notes.clone()) {
                    notes.iter().for_each(|note| self.say(&format!("{label}: {note}")));
                }
            }
            Event::Failed { node, label, message } => {
                let count = self.errors.entry((node, message.clone())).or_default();
                *count += 1;
                if *count <= MOST_REPEATS {
                    self.say(&format!("error: {label}: {message}"));
                }
            }
            Event::Notice(line) => self.say(&line),
            Event::Restoring { label } => {
                self.say(&format!("{label}: its cache entry is damaged or gone, so it runs again"));
            }
        }
    }

    fn status(&mut self, status: &Status) {
        let left = status.remaining.filter(|left| left.as_secs() > 0);
        let left = left.map(|left| format!("(about {} left)", roughly(left))).unwrap_or_default();
        let left = status.elsewhere.as_ref().map_or(left, |summary| format!("({summary})"));
        if !self.bars.is_hidden() {
            return self.draw(status, left);
        }
        if self.finished.is_empty() && self.last_line.elapsed() > LONGEST_SILENCE {
            let first = status
                .running
                .first()
                .map(|(label, share)| format!("{label} is at {:.0}%", share * 100.0));
            self.finished.push(first.unwrap_or_else(|| "working".to_owned()));
        }
        for line in std::mem::take(&mut self.finished) {
            self.say(format!("[{}/{}] {line} {left}", status.settled, status.total).trim_end());
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.running.iter().chain([&self.overall]).for_each(ProgressBar::finish_and_clear);
        for ((_, message), count) in self.errors.iter().filter(|(_, count)| **count > MOST_REPEATS)
        {
            log(&format!("error: {} more tasks: {message}", count - MOST_REPEATS));
        }
    }
}
