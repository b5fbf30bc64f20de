//! A graph that grows as it runs: a node asks for points that the file does not list.

use anyhow::Result;
use labsweep_engine::{Check, Context, Facts, Gather, Kind, Node, Output, Request};

use crate::toy::{Bench, give, number};

/// Tries one value of `x` after another, each chosen from the last answer.
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Search {
    trials: usize,
}

impl Node for Search {
    fn identity() -> (&'static str, u32) {
        ("search", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(&[Kind::Table])
    }

    fn gathers(&self, axis: &str) -> Gather {
        if axis == "x" { Gather::OnRequest } else { Gather::No }
    }

    fn ask(&self, task: &Context) -> Result<Vec<Request>> {
        let last = task.inputs().last().and_then(|input| input.output.as_ref());
        let next = last.map_or(Ok(1000), |answer| number(task, answer))? % 100_000;
        let request =
            Request { point: vec![("x".into(), next.to_string().into())], ..Request::default() };
        Ok(if task.inputs().len() < self.trials { vec![request] } else { Vec::new() })
    }

    fn run(&self, task: &Context) -> Result<Output> {
        Ok(give(task.inputs().len() as u64))
    }
}

const SEARCH: &str = "sweep: {x: {from: 0, to: 99999, integer: true}, dataset: [2, 4]}
nodes:
  data: {type: mix, add: $dataset}
  trial: {type: mix, input: data, add: $x}
  best: {type: search, input: trial, trials: 3}";

#[test]
fn a_search_replays_from_the_cache_and_a_larger_budget_repeats_no_trial() {
    let mut bench = Bench::new();
    bench.registry = bench.registry.with::<Search>();
    let first = bench.run(SEARCH);
    assert_eq!(first.ran(), [2, 6, 2]);
    assert!(first.reports().keys().all(|label| !label.contains("x=0")));
    let again = bench.run(SEARCH);
    assert_eq!((again.ran(), again.reports()), (vec![0, 0, 0], first.reports()));
    let longer = bench.run(&SEARCH.replace("trials: 3", "trials: 5"));
    assert_eq!((longer.ran(), &*longer.reports()["best [dataset=4]"].text), (vec![0, 4, 2], "5"));
}
