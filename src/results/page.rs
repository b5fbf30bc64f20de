//! The two files that tell of a run as a whole: `report.html` and `methods.md`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use labsweep_engine::{Kind, Outcome, Report, Rows, TaskId};
use labsweep_nodes::methods::{self, Account};
use labsweep_nodes::present::Exhibits;
use labsweep_report::page::{Page, Points, Step};
use labsweep_report::table::markdown;

use crate::project::Project;

pub const FILES: [&str; 2] = ["report.html", "methods.md"];
/// Longer lists are in their CSV file alone, which keeps the page quick to open.
const MOST_SCORES: usize = 200_000;
const MOST_LISTED: usize = 5_000;
const MOST_NOTES: usize = 12;

type Reports<'a> = BTreeMap<usize, Vec<(TaskId, &'a Report)>>;

/// `rows` are those of each node's CSV file. Like the manifest, the files hold no time and no count
/// of cache hits, so equal results give equal files.
pub fn write(
    project: &Project,
    outcome: &Outcome,
    reports: &Reports,
    rows: Vec<(TaskId, Rows)>,
) -> [Vec<u8>; 2] {
    let graph = &project.graph;
    let accounts = methods::accounts(graph, outcome);
    let paragraph = methods::paragraph(graph, outcome, &accounts, env!("CARGO_PKG_VERSION"));
    let mut page = Page {
        name: project.name.clone(),
        simulated: accounts.iter().any(Account::is_simulated),
        steps: accounts
            .iter()
            .map(|account| step(project, outcome, reports, &accounts, account))
            .collect(),
        methods: paragraph.clone(),
        failures: outcome
            .failures
            .iter()
            .map(|it| (graph.label(it.task), it.message.clone()))
            .collect(),
        provenance: provenance(project),
        files: outcome
            .files
            .iter()
            .map(|(path, digest)| (path.display().to_string(), digest.to_string()))
            .collect(),
        source: project.text.clone(),
        ..Page::default()
    };
    page.failures.sort();
    for &(task, report) in reports.values().flatten() {
        let Some(Exhibits { tables, of_data, figures }) = Exhibits::of(report) else { continue };
        let section = if of_data { &mut page.data } else { &mut page.tables };
        section.extend((!tables.is_empty()).then(|| (graph.label(task), tables)));
        page.figures
            .extend(figures.into_iter().map(|(title, svg)| (graph.label(task), title, svg)));
    }
    for (task, Rows { columns, mut cells }) in rows {
        let is_scores = graph.facts(task).kind == Kind::Scores;
        let leakage = columns.iter().rposition(|column| is_scores && column == "leakage");
        page.leakage |= leakage.is_some_and(|at| cells.iter().any(|row| row[at] == "true"));
        let (section, most) = if is_scores {
            (&mut page.points, MOST_SCORES)
        } else {
            (&mut page.listings, MOST_LISTED)
        };
        let cut = if cells.len() > most {
            format!(" (the first {most} of {} rows)", cells.len())
        } else {
            String::new()
        };
        cells.truncate(most);
        section.extend((!cells.is_empty()).then(|| Points {
            name: format!("{}{cut}", graph.name(task)),
            columns,
            rows: cells,
        }));
    }
    [page.render().into_bytes(), format!("{}\n", markdown::escape(&paragraph)).into_bytes()]
}

fn step(
    project: &Project,
    outcome: &Outcome,
    reports: &Reports,
    all: &[Account],
    account: &Account,
) -> Step {
    let graph = &project.graph;
    let noted = reports.get(&account.node).into_iter().flatten();
    let mut tasks: IndexMap<&String, Vec<TaskId>> = IndexMap::new();
    for (task, report) in noted {
        report.notes.iter().for_each(|note| tasks.entry(note).or_default().push(*task));
    }
    // A note that only one of several points made is told with that point.
    let notes = tasks.iter().map(|(note, tasks)| match tasks[..] {
        [task] if account.tasks > 1 => {
            format!("{}: {note}", graph.label(task)[account.name.len()..].trim())
        }
        _ => note.to_string(),
    });
    let more = notes.len().checked_sub(MOST_NOTES + 1).map(|more| format!("and {} more", more + 1));
    Step {
        name: account.name.to_owned(),
        kind: account.kind.to_owned(),
        is_data: Kind::DATASETS.contains(&account.gives),
        inputs: (0..all.len()).filter(|&at| account.inputs.contains(&all[at].node)).collect(),
        tasks: account.tasks,
        failed: outcome.failures.iter().filter(|it| graph.node(it.task) == account.node).count(),
        settings: account.settings.all(),
        notes: notes.take(MOST_NOTES).chain(more).collect(),
    }
}

fn provenance(project: &Project) -> Vec<(String, String)> {
    let experiment = &project.graph.experiment;
    let platform = format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS);
    let facts = [
        ("Experiment file", project.file.clone()),
        ("Overrides", project.overrides.join(", ")),
        ("Seed", experiment.seed.to_string()),
        ("Repeats", experiment.repeats.to_string()),
        ("labsweep", env!("CARGO_PKG_VERSION").to_owned()),
        ("Platform", format!("{platform}, {}", labsweep_nodes::instruction_set())),
    ];
    facts
        .into_iter()
        .filter(|fact| !fact.1.is_empty())
        .map(|(name, it)| (name.to_owned(), it))
        .collect()
}
