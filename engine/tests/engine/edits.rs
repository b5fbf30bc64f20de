//! Random edits to random graphs: the cache never changes a result, and never repeats work.

use std::collections::HashSet;

use labsweep_engine::NodeType;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::toy::{Bench, Mix, Run};

const AXES: [&str; 2] = ["a", "b"];

#[derive(Debug, Clone)]
struct Sketch {
    gathers: bool,
    /// A constant or, past 5, an axis.
    add: usize,
    random: bool,
    /// Taken modulo the node's position, so the graph has no cycle.
    inputs: Vec<usize>,
}

#[derive(Debug, Clone)]
struct Design {
    nodes: Vec<Sketch>,
    lengths: [usize; 2],
    repeats: usize,
    /// Changes names and the order of keys, and nothing that matters.
    restyled: bool,
}

#[derive(Debug, Clone)]
enum Edit {
    Replace(usize, Sketch),
    Append(Sketch),
    Resize(usize, usize),
    Repeats(usize),
    Restyle,
}

impl Design {
    fn inputs(&self, node: usize) -> Vec<usize> {
        let most = if self.nodes[node].gathers { 1 } else { 2 };
        self.nodes[node].inputs.iter().take(most).filter_map(|it| it.checked_rem(node)).collect()
    }

    fn gathers(&self, node: usize) -> bool {
        self.nodes[node].gathers && !self.inputs(node).is_empty()
    }

    fn axis(&self, node: usize) -> Option<usize> {
        self.nodes[node].add.checked_sub(6).filter(|_| !self.gathers(node))
    }

    fn yaml(&self) -> String {
        let name = |node: usize| format!("{}{node}", if self.restyled { "step" } else { "n" });
        let mut text = format!("repeats: {}\nsweep:\n", self.repeats);
        for (at, axis) in AXES.iter().enumerate() {
            if (0..self.nodes.len()).any(|node| self.axis(node) == Some(at)) {
                text += &format!("  {axis}: {{from: 1, to: {}}}\n", self.lengths[at]);
            }
        }
        text += "nodes:\n";
        for (node, sketch) in self.nodes.iter().enumerate() {
            let inputs: Vec<_> = self.inputs(node).into_iter().map(name).collect();
            let mut keys = vec![format!("input: [{}]", inputs.join(", "))];
            let add =
                self.axis(node).map_or(sketch.add.to_string(), |axis| format!("${}", AXES[axis]));
            keys.push(match self.gathers(node) {
                true => "type: total".to_owned(),
                false => format!("type: mix, add: {add}, random: {}", sketch.random),
            });
            if self.restyled {
                keys.reverse();
            }
            text += &format!("  {}: {{{}}}\n", name(node), keys.join(", "));
        }
        text
    }

    /// Applies an edit, and gives the nodes that it reaches.
    fn apply(&mut self, edit: Edit) -> Vec<bool> {
        let count = self.nodes.len();
        let mut reached = vec![false; count];
        match edit {
            Edit::Replace(at, sketch) => {
                (self.nodes[at % count], reached[at % count]) = (sketch, true)
            }
            Edit::Append(sketch) => {
                self.nodes.push(sketch);
                reached.push(true);
            }
            Edit::Resize(axis, length) => {
                self.lengths[axis] = length;
                (0..count).for_each(|node| reached[node] = self.axis(node) == Some(axis));
            }
            Edit::Repeats(repeats) => {
                self.repeats = repeats;
                (0..count).for_each(|node| reached[node] = self.nodes[node].random);
            }
            Edit::Restyle => self.restyled ^= true,
        }
        for node in 0..reached.len() {
            reached[node] |= self.inputs(node).iter().any(|&input| reached[input]);
        }
        reached
    }
}

fn sketch() -> impl Strategy<Value = Sketch> {
    let inputs = prop::collection::vec(0..100usize, 0..3);
    (prop::bool::weighted(0.2), 0..8usize, prop::bool::weighted(0.3), inputs)
        .prop_map(|(gathers, add, random, inputs)| Sketch { gathers, add, random, inputs })
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        3 => (0..100usize, sketch()).prop_map(|(at, sketch)| Edit::Replace(at, sketch)),
        1 => sketch().prop_map(Edit::Append),
        1 => (0..2usize, 1..4usize).prop_map(|(axis, length)| Edit::Resize(axis, length)),
        1 => (1..3usize).prop_map(Edit::Repeats),
        1 => Just(Edit::Restyle),
    ]
}

fn keys(run: &Run) -> HashSet<labsweep_cache::Digest> {
    run.outcome.keys.values().copied().collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_cached_run_equals_a_cold_one_and_runs_only_what_an_edit_reaches(
        nodes in prop::collection::vec(sketch(), 1..8),
        edits in prop::collection::vec(edit(), 1..5),
    ) {
        let mut design = Design { nodes, lengths: [2, 3], repeats: 1, restyled: false };
        let bench = Bench::new();
        let mut known = keys(&bench.run(&design.yaml()));
        for edit in edits {
            let reached = design.apply(edit);
            let text = design.yaml();
            let plan = bench.plan(&text);
            let (warm, cold) = (bench.run(&text), Bench::new().run(&text));
            prop_assert_eq!(warm.reports(), cold.reports());
            prop_assert!(warm.outcome.failures.is_empty());
            prop_assert_eq!(warm.outcome.total().ran, keys(&warm).difference(&known).count());
            for (node, ran) in warm.ran().into_iter().enumerate() {
                prop_assert!(ran == 0 || reached[node], "node {} ran in\n{}", node, text);
                prop_assert!(ran <= plan.nodes[node].will_run + plan.nodes[node].may_run);
            }
            known.extend(keys(&warm));
        }
    }
}

const CHAIN: &str = "nodes:
  source: {type: heavy, seconds: 0, bytes: 0, counter: 0}
  middle: {type: mix, input: source, add: 2}
  end: {type: total, input: middle}";

#[test]
fn a_step_that_gives_the_same_output_stops_the_rerun() {
    let bench = Bench::new();
    bench.run(CHAIN);
    assert_eq!(bench.run(&CHAIN.replace("add: 2", "add: 3")).ran(), [0, 1, 0]);
    assert_eq!(bench.run(&CHAIN.replace("add: 2", "add: 4")).ran(), [0, 1, 1]);
}

#[test]
fn a_new_version_reruns_its_type_and_plan_says_so() {
    let mut bench = Bench::new();
    bench.run(CHAIN);
    let mut upgraded = NodeType::of::<Mix>();
    upgraded.version = 2;
    bench.registry = bench.registry.with_type(upgraded);
    let plan = bench.plan(CHAIN);
    let verdicts: Vec<_> =
        plan.nodes.iter().map(|it| (it.cached, it.will_run, it.may_run)).collect();
    assert_eq!(verdicts, [(1, 0, 0), (0, 1, 0), (0, 0, 1)]);
    assert!(
        plan.nodes[1..]
            .iter()
            .all(|it| it.causes.contains_key("`mix` was upgraded: version 1 -> 2"))
    );
    assert_eq!(bench.run(CHAIN).ran(), [0, 1, 0]);
}
