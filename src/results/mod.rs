//! Gathering the reports of a run into the files of its results folder.

mod folder;
mod manifest;
mod name;
mod page;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use labsweep_engine::{Graph, Kind, Outcome, Report, Rows, TaskId};
use labsweep_report::table::csv;

use self::name::Names;
pub use self::name::legal_name;
use crate::project::Project;

/// The reports of each node, by its position in the file, in the order of the sweep.
pub fn by_node<'a>(
    graph: &Graph,
    outcome: &'a Outcome,
) -> BTreeMap<usize, Vec<(TaskId, &'a Report)>> {
    let mut nodes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (&task, report) in &outcome.reports {
        nodes.entry(graph.node(task)).or_default().push((task, report));
    }
    nodes.values_mut().for_each(|reports| reports.sort_by(|a, b| graph.compare(a.0, b.0)));
    nodes
}

/// Replaces the results in `folder` by those of this run.
pub fn publish(project: &Project, outcome: &Outcome, folder: &Path) -> Result<()> {
    let graph = &project.graph;
    let (mut files, mut names) =
        (Vec::new(), Names::beside(page::FILES.into_iter().chain([folder::MANIFEST])));
    let (nodes, mut listed) = (by_node(graph, outcome), Vec::new());
    for reports in nodes.values() {
        let first = reports[0].0;
        let node = graph.name(first);
        for &(task, report) in reports {
            let labels = graph.bindings(task).into_iter().map(|(_, label)| label);
            let stem = [node.clone()].into_iter().chain(labels).collect::<Vec<_>>().join("-");
            files.extend(
                report
                    .files
                    .iter()
                    .map(|(suffix, bytes)| (names.take(&stem, suffix), bytes.clone())),
            );
        }
        let is_scores = graph.facts(first).kind == Kind::Scores;
        if let Some(rows) = merged_rows(graph, reports, is_scores) {
            let text = csv::write_rows([&rows.columns].into_iter().chain(&rows.cells));
            files.push((names.take(node, ".csv"), csv::into_file(text)));
            listed.push((first, rows));
        }
    }
    files.extend(
        page::FILES
            .map(str::to_owned)
            .into_iter()
            .zip(page::write(project, outcome, &nodes, listed)),
    );
    folder::replace(folder, &files, manifest::describe(project, outcome))
}

/// The rows of one node's reports under one header, led by a column for each axis. With
/// `counters`, `repeat` and `fold` are there even if nothing was repeated or folded.
pub fn merged_rows(graph: &Graph, reports: &[(TaskId, &Report)], counters: bool) -> Option<Rows> {
    let tables: Vec<_> =
        reports.iter().filter_map(|(task, it)| Some((*task, it.rows.as_ref()?))).collect();
    tables.first()?;
    let used: BTreeSet<_> = tables.iter().flat_map(|(task, _)| graph.point(*task).axes()).collect();
    let mut axes: Vec<&str> =
        used.into_iter().map(|id| &*graph.experiment.sweep.axis(id).name).collect();
    if counters {
        let is_swept = |axis: &&str| {
            labsweep_nodes::value::gathered::kind_of(axis) == labsweep_report::AxisKind::Swept
        };
        let (swept, inner): (Vec<_>, Vec<_>) = axes.iter().partition(|axis| is_swept(axis));
        let inner = inner.into_iter().filter(|axis| !["repeat", "fold"].contains(axis));
        axes = swept.into_iter().chain(["repeat", "fold"]).chain(inner).collect();
    }

    let mut merged = Rows::new(axes.iter().copied());
    // Points may differ in their columns, and one point may have two of a name.
    let mut places: HashMap<(&str, usize), usize> = HashMap::new();
    for (task, rows) in &tables {
        let mut seen = HashMap::new();
        let place = |name| {
            let earlier = *seen.entry(name).and_modify(|count| *count += 1).or_insert(0);
            *places.entry((name, earlier)).or_insert_with(|| {
                merged.columns.push(name.to_owned());
                merged.columns.len() - 1
            })
        };
        let places: Vec<_> = rows.columns.iter().map(String::as_str).map(place).collect();
        let bindings = graph.bindings(*task);
        let label = |axis: &&str| match bindings.iter().find(|(name, _)| **name == **axis) {
            Some((_, label)) => label.to_string(),
            None if *axis == "fold" && graph.fitting(*task).with_folds => String::new(),
            None => if ["repeat", "fold"].contains(axis) { "1" } else { "" }.to_owned(),
        };
        let mut blank: Vec<_> = axes.iter().map(label).collect();
        blank.resize(merged.columns.len(), String::new());
        for cells in &rows.cells {
            let mut row = blank.clone();
            places.iter().zip(cells).for_each(|(&at, cell)| row[at].clone_from(cell));
            merged.cells.push(row);
        }
    }
    merged.cells.iter_mut().for_each(|row| row.resize(merged.columns.len(), String::new()));
    Some(merged)
}
