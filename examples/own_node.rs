//! labsweep with one more node type. Try `cargo run --example own_node -- nodes clip`.

use labsweep::engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report};
use labsweep::nodes::value::dataset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Holds every value within a limit, as a saturating amplifier would.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Clip {
    /// The largest size of a value, of either sign.
    #[schemars(range(min = 0))]
    limit: f64,
}

impl Node for Clip {
    fn identity() -> (&'static str, u32) {
        ("clip", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(&[Kind::Table, Kind::Series])
    }

    fn run(&self, task: &Context) -> anyhow::Result<Output> {
        dataset::change(task, |data| {
            for value in &mut data.values.numbers.items {
                *value = value.clamp(-self.limit, self.limit);
            }
            Ok(())
        })
    }

    fn show(&self, output: &Artifact, task: &Context) -> anyhow::Result<Option<Report>> {
        dataset::show(output, task)
    }
}

fn main() -> std::process::ExitCode {
    labsweep::main(&labsweep::registry().with::<Clip>())
}

#[test]
fn the_node_runs_among_the_built_in_ones() {
    use labsweep::engine::{Graph, Options, run};
    use labsweep_schema::{Diagnostics, Experiment};

    let text = "nodes:
  raw: {type: simulate, signal: {type: noise, samples: 6, length: 9}}
  held: {type: clip, input: raw, limit: 0.25}";
    let (folder, mut errors) = (tempfile::tempdir().unwrap(), Diagnostics::default());
    let experiment = Experiment::read("e.yaml", text, &[], &mut errors);
    let registry = labsweep::registry().with::<Clip>();
    let mut graph = Graph::build(experiment, folder.path(), &registry, &mut errors);
    assert!(errors.is_empty());
    let store = labsweep_cache::Store::at(folder.path());
    let options = Options { show: true, ..Options::default() };
    let outcome = run(&mut graph, &store, &options, None, &mut ()).unwrap();
    let rows = outcome.reports[&graph.roots()[0]].rows.as_ref().unwrap();
    let sizes = rows.cells.iter().map(|row| row.last().unwrap().parse::<f64>().unwrap().abs());
    assert_eq!(sizes.fold(0.0, f64::max), 0.25);
}
