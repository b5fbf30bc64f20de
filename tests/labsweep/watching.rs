//! `run --watch`, while a file grows.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::lab::{Lab, parse_csv};

/// A running `--watch`, and the lines of its log.
struct Watcher(Child, Receiver<String>);

impl Watcher {
    fn start(lab: &Lab) -> Self {
        let mut command = lab.command(&["run", "e.yaml", "--watch", "--out", "out"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (log, (sender, lines)) = (BufReader::new(child.stderr.take().unwrap()), channel());
        std::thread::spawn(move || {
            log.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self(child, lines)
    }

    /// The log up to the next time that it waits.
    #[track_caller]
    fn pass(&self) -> String {
        let mut log = String::new();
        while !log.contains("Watching for changes") && !log.contains("Waiting for that") {
            let line = self.1.recv_timeout(Duration::from_secs(120));
            log += &(line.unwrap_or_else(|_| panic!("it stopped after:\n{log}")) + "\n");
        }
        log
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn append(lab: &Lab, name: &str, bytes: &[u8]) {
    OpenOptions::new().append(true).open(lab.path(name)).unwrap().write_all(bytes).unwrap();
}

fn live(file: &str) -> Lab {
    let lab = Lab::example("qpcr", "live.yaml");
    lab.edit("e.yaml", "data/run.csv", file);
    lab.edit("e.yaml", "{from: 10, to: 35}", "{from: 14, to: 24}");
    lab.edit("e.yaml", "epochs: 100", "epochs: 20");
    lab
}

#[test]
fn a_file_that_is_fed_cycle_by_cycle_gives_the_calls_of_separate_runs() {
    let (lab, apart) = (live("growing.csv"), live("growing.csv"));
    let whole = lab.read("data/run.csv");
    let line_ends: Vec<_> = whole.match_indices('\n').map(|it| it.0 + 1).collect();
    let watcher = Watcher::start(&lab);
    assert!(watcher.pass().contains("there is no file"));

    // Each write ends in the middle of a number of the next cycle, where all its cells are there.
    let cut = |cycle: usize| line_ends[cycle + 1] - 3;
    lab.write("start.csv", &whole[..cut(12)]);
    std::fs::rename(lab.path("start.csv"), lab.path("growing.csv")).unwrap();
    let mut seen = Vec::new();
    for cycle in 12..=25 {
        let log = watcher.pass();
        assert!(log.contains("left out until it ends") && !log.contains("error"), "{log}");
        apart.write("growing.csv", &whole[..line_ends[cycle]]);
        apart.call(&["run", "e.yaml", "--out", "out"]).exits(0).says("P3-04");
        assert_eq!(lab.read("out/calls.csv"), apart.read("out/calls.csv"), "cycle {cycle}");
        let calls = parse_csv(&lab.read("out/calls.csv"));
        seen.extend(calls.iter().filter(|it| it["part"] == "live").map(|it| it["call"].clone()));
        append(&lab, "growing.csv", &whole.as_bytes()[cut(cycle)..cut(cycle + 1)]);
    }
    assert!(
        ["pending", "positive", "negative"].iter().all(|call| seen.iter().any(|it| it == call))
    );
}

#[test]
fn it_outlives_mistakes_and_waits_for_whole_lines_of_utf_16() {
    let lab = Lab::new("nodes:\n  raw: {type: load, path: run.txt, layout: files}\n");
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let text = wide("\u{feff}time\tsignal\r\n1\t10\r\n2\t11\r\n3\t12\r\n4\t13\r\n");
    lab.write("run.txt", &text[..text.len() - 3]);
    let mut watcher = Watcher::start(&lab);
    assert!(watcher.pass().contains("1 series of 3 points"));
    append(&lab, "run.txt", &text[text.len() - 3..]);
    assert!(watcher.pass().contains("1 series of 4 points"));

    let replace = |text: String| {
        lab.write("next.yaml", text);
        std::fs::rename(lab.path("next.yaml"), lab.path("e.yaml")).unwrap();
    };
    let sound = lab.read("e.yaml");
    replace(sound.replace("layout", "layuot"));
    assert!(watcher.pass().contains("layuot"));
    replace(sound.replace("files", "files, values: current"));
    assert!(watcher.pass().contains("1 failed"));
    replace(sound);
    assert!(watcher.pass().contains("0 tasks ran, 1 cached"));
    if cfg!(unix) {
        let stop = format!("kill -INT {}", watcher.0.id());
        std::process::Command::new("sh").args(["-c", &stop]).status().unwrap();
        assert_eq!(watcher.0.wait().unwrap().code(), Some(130));
    }
}
