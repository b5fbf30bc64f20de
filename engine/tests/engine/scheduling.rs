//! The order of work, the memory budget, idle cores, and failures.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use labsweep_engine::{Check, Context, Facts, Kind, Node, Output};

use crate::toy::{Bench, give};

#[test]
fn the_longest_tasks_start_first() {
    let mut bench = Bench::new();
    bench.options.jobs = 1;
    let run = bench
        .run("sweep: {s: [2, 9, 5]}\nnodes: {n: {type: heavy, seconds: $s, bytes: 0, counter: 0}}");
    let turn = |seconds| run.reports()[&format!("n [s={seconds}]")].text.parse::<u64>().unwrap();
    assert!(turn(9) < turn(5) && turn(5) < turn(2));
}

#[test]
fn running_tasks_stay_within_the_memory_budget() {
    let mut bench = Bench::new();
    (bench.options.jobs, bench.options.memory) = (6, 250);
    let run = bench.run(
        "sweep: {s: {from: 1, to: 8}}
nodes:
  fits: {type: heavy, seconds: $s, bytes: 100, counter: 1}
  huge: {type: heavy, seconds: 1, bytes: 251, counter: 1}",
    );
    assert_eq!(run.ran(), [8, 0]);
    assert!(run.reports().values().all(|report| report.notes[0].parse::<usize>().unwrap() <= 2));
    assert!(run.outcome.failures[0].message.contains("--memory"));
}

#[test]
fn a_failure_or_a_panic_stops_only_what_depends_on_it() {
    let run = Bench::new().run(
        "sweep:
  point: {cases: {a: {add: 2}, b: {add: 4}, c: {add: 6}}}
  fault: {cases: {none: {fail: false, panic: false}, error: {fail: true, panic: false}, panic: {fail: false, panic: true}}}
nodes:
  risky: {type: mix, add: $point.add, fail: $fault.fail, panic: $fault.panic}
  after: {type: mix, input: risky}
  all: {type: total, input: after}",
    );
    assert_eq!((run.ran(), run.outcome.total().failed, run.outcome.skipped), (vec![3, 3, 1], 6, 6));
    assert_eq!(run.reports()["all"].notes, ["3 of 9"]);
    let messages: HashSet<_> = run.outcome.failures.iter().map(|it| it.message.as_str()).collect();
    assert!(messages.len() == 2 && messages.iter().any(|it| it.contains("told to panic")));
}

#[test]
fn equal_tasks_of_one_run_are_computed_once() {
    let run = Bench::new().run(
        "sweep: {name: {cases: {a: 1, b: 1, c: 1}}}\nnodes: {n: {type: heavy, seconds: $name, bytes: 0, counter: 0}}",
    );
    assert_eq!(run.reports().values().map(|report| &report.text).collect::<HashSet<_>>().len(), 1);
    assert_eq!((run.outcome.total().ran, run.outcome.total().cached), (1, 0));
}

/// Gives the number of threads that its pieces ran on.
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Spread {
    threads: usize,
}

impl Node for Spread {
    fn identity() -> (&'static str, u32) {
        ("spread", 1)
    }

    fn check(&self, _: &mut Check) -> Facts {
        Facts::new(Kind::Table)
    }

    fn run(&self, task: &Context) -> anyhow::Result<Output> {
        let (threads, started) = (Mutex::new(HashSet::new()), Instant::now());
        task.for_each(16, &|_| {
            threads.lock().unwrap().insert(std::thread::current().id());
            while threads.lock().unwrap().len() < self.threads && started.elapsed().as_secs() < 20 {
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        Ok(give(threads.into_inner().unwrap().len() as u64))
    }
}

#[test]
fn the_last_task_borrows_the_idle_cores_and_no_more() {
    for jobs in [1, 3] {
        let mut bench = Bench::new();
        (bench.registry, bench.options.jobs) = (bench.registry.with::<Spread>(), jobs);
        let run = bench.run(&format!("nodes: {{n: {{type: spread, threads: {jobs}}}}}"));
        assert_eq!(run.reports()["n"].text, jobs.to_string());
    }
}
