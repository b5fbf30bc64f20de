//! Which nodes feed which, at any point of the sweep: the ends of the graph, and its cycles.

use labsweep_schema::{Diagnostic, Diagnostics, Experiment, Point, Unresolved, Yaml, limits};
use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

/// The nodes that nothing takes as input, and for each node all that it may depend on; or `None`
/// if the graph cannot be followed. A branch that `--set` or `exclude` has cut off is no end of
/// the graph, and so does not run.
pub(crate) fn trace(
    experiment: &Experiment,
    errors: &mut Diagnostics,
) -> Option<(Vec<usize>, Vec<Vec<usize>>)> {
    let nodes = &experiment.nodes;
    let graph = connect(experiment);
    let at_input = |node: NodeIndex| {
        let definition = &nodes[node.index()];
        definition.body.span_at("input").unwrap_or(definition.span)
    };
    let before = errors.len();
    let mut depths = vec![0; nodes.len()];
    // Components come with their inputs first.
    for mut component in kosaraju_scc(&graph) {
        component.sort();
        let first = component[0];
        if component.len() > 1 || graph.contains_edge(first, first) {
            let names: Vec<_> =
                component.iter().map(|node| format!("`{}`", nodes[node.index()].name)).collect();
            let message = format!("the inputs of {} form a cycle", names.join(", "));
            let hint = "a node cannot depend on its own output: change one `input`";
            errors.push(Diagnostic::new(at_input(first), message).hint(hint));
        }
        let deepest = graph.neighbors(first).map(|input| depths[input.index()]).max();
        depths[first.index()] = 1 + deepest.unwrap_or(0);
        if depths[first.index()] == limits::CHAIN + 1 {
            let message = format!("a chain of inputs has at most {} nodes", limits::CHAIN);
            errors.push(Diagnostic::new(at_input(first), message));
        }
    }
    let sinks = graph.externals(Direction::Incoming).map(NodeIndex::index).collect();
    let upstream = |node| Dfs::new(&graph, node).iter(&graph).map(NodeIndex::index).collect();
    (errors.len() == before).then(|| (sinks, graph.node_indices().map(upstream).collect()))
}

/// An edge from each node to each of its possible inputs.
fn connect(experiment: &Experiment) -> DiGraph<(), ()> {
    let sweep = experiment.sweep.as_written();
    let mut graph = DiGraph::new();
    let indices: Vec<_> = experiment.nodes.iter().map(|_| graph.add_node(())).collect();
    for (definition, &node) in experiment.nodes.iter().zip(&indices) {
        let is_reference = definition.body.text().is_some();
        let written =
            if is_reference { Some(&definition.body) } else { definition.body.get("input") };
        let Some(written) = written else { continue };
        let mut pending = vec![(Point::default(), 1usize)];
        while let Some((point, size)) = pending.pop() {
            match sweep.substitute(written, &point, &mut Point::default()) {
                Ok(filled) => {
                    let listed = if is_reference { filled.get("input") } else { Some(&filled) };
                    for name in listed.map_or(&[][..], Yaml::items).iter().filter_map(Yaml::text) {
                        if let Some(at) = experiment.nodes.iter().position(|n| &*n.name == name) {
                            graph.update_edge(node, indices[at], ());
                        }
                    }
                }
                Err(Unresolved::Needs(axis)) => {
                    let count = sweep.axis(axis).choices.len();
                    if size * count > limits::POINTS {
                        // Decoding the node refuses this.
                        break;
                    }
                    pending.extend((0..count).map(|choice| {
                        let mut further = point.clone();
                        further.bind(axis, choice);
                        (further, size * count)
                    }));
                }
                Err(_) => {}
            }
        }
    }
    graph
}
