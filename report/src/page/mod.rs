//! One self-contained web page about a run. It loads nothing, and its policy forbids loading.

mod graph;

use std::fmt::Write;

use serde::Serialize;

use crate::markup::escape;
use crate::table::{Table, html};

/// A longer table is cut short on the page, since the table of points holds the same and more.
const MOST_ROWS: usize = 200;
const MOST_TABLES: usize = 24;
const MOST_FAILURES: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Page {
    pub name: String,
    pub simulated: bool,
    pub leakage: bool,
    pub steps: Vec<Step>,
    pub methods: String,
    /// Tables of the data, and of the results, each under the name of its step.
    pub data: Vec<(String, Vec<Table>)>,
    pub tables: Vec<(String, Vec<Table>)>,
    /// The name, title and SVG of each figure.
    pub figures: Vec<(String, String, String)>,
    pub points: Vec<Points>,
    /// What the steps that make the data list, such as segments and outliers.
    pub listings: Vec<Points>,
    /// What failed, and why.
    pub failures: Vec<(String, String)>,
    pub provenance: Vec<(String, String)>,
    /// Each file that was read, with its digest.
    pub files: Vec<(String, String)>,
    /// The experiment file.
    pub source: String,
}

/// A node of the graph.
#[derive(Debug, Clone, Default)]
pub struct Step {
    pub name: String,
    pub kind: String,
    /// Whether it gives a dataset, so that its notes describe the data.
    pub is_data: bool,
    /// The positions of its inputs among the steps.
    pub inputs: Vec<usize>,
    pub tasks: usize,
    pub failed: usize,
    /// Each setting, with the values that it takes.
    pub settings: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// Rows that the reader can sort and filter.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Points {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Page {
    pub fn render(&self) -> String {
        let sections = [
            ("Failures", self.failures()),
            ("Tables", tables(&self.tables)),
            ("Figures", self.figures()),
            ("Points", self.points.iter().map(points).collect()),
            ("Data", self.data()),
            ("Graph", self.graph()),
            ("Methods", format!("<p>{}</p>\n", escape(&self.methods))),
            ("Provenance", self.provenance()),
        ];
        let (mut links, mut body) = (String::new(), String::new());
        for (title, content) in sections.iter().filter(|section| !section.1.is_empty()) {
            let id = title.to_lowercase();
            let _ = write!(links, "<a href=\"#{id}\">{title}</a>");
            let _ = write!(body, "<section id=\"{id}\">\n<h2>{title}</h2>\n{content}</section>\n");
        }
        let warnings = [
            (self.simulated, "This run used simulated data."),
            (self.leakage, "Some scores leak held-out data, and are marked as such."),
            (!self.failures.is_empty(), "Some tasks failed."),
        ];
        let warnings = warnings.iter().filter(|warning| warning.0);
        let warnings: String =
            warnings.map(|w| format!("<p class=\"warning\">{}</p>\n", w.1)).collect();
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
             img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
             <title>{name}</title>\n<style>\n{}{}</style>\n<h1>{name}</h1>\n<nav>{links}</nav>\n\
             {warnings}{body}<script>\n{}</script>\n</html>\n",
            html::STYLE,
            include_str!("page.css"),
            include_str!("points.js"),
            name = escape(&self.name),
        )
    }

    fn data(&self) -> String {
        let noted = self.steps.iter().filter(|step| step.is_data && !step.notes.is_empty());
        let notes =
            noted.flat_map(|step| step.notes.iter().map(|note| (step.name.clone(), note.clone())));
        let listing = |listing: &Points| {
            let (name, count) = (escape(&listing.name), listing.rows.len());
            format!(
                "<details><summary><b>{name}</b> ({count} rows)</summary>{}</details>\n",
                points(listing)
            )
        };
        definitions(&notes.collect::<Vec<_>>())
            + &tables(&self.data)
            + &self.listings.iter().map(listing).collect::<String>()
    }

    fn failures(&self) -> String {
        let shown = &self.failures[..self.failures.len().min(MOST_FAILURES)];
        definitions(shown) + &more(self.failures.len() - shown.len(), "failures")
    }

    fn figures(&self) -> String {
        let figure = |(name, title, svg): &(String, String, String)| {
            let (name, title) = (escape(name), escape(title));
            format!(
                "<figure class=\"plot\">\n{svg}<figcaption><code>{name}</code> {title}</figcaption>\n</figure>\n"
            )
        };
        self.figures.iter().map(figure).collect()
    }

    fn graph(&self) -> String {
        let mut html = format!("<div class=\"scroll\">{}</div>\n", graph::draw(&self.steps));
        for (at, step) in self.steps.iter().enumerate() {
            let (name, kind, settings) =
                (escape(&step.name), escape(&step.kind), definitions(&step.settings));
            let notes: String =
                step.notes.iter().map(|n| format!("<p class=\"note\">{}</p>", escape(n))).collect();
            let _ = writeln!(
                html,
                "<details><summary><b>{name}</b> {kind}</summary><div id=\"step-{at}\">{settings}{notes}</div></details>"
            );
        }
        html
    }

    fn provenance(&self) -> String {
        let source: Vec<_> = self.source.lines().map(escape).collect();
        format!(
            "{}<details><summary>Files read ({}), with their BLAKE3 digests</summary>{}</details>\n\
             <details><summary>The experiment file</summary><pre>{}</pre></details>\n",
            definitions(&self.provenance),
            self.files.len(),
            definitions(&self.files),
            source.join("\n"),
        )
    }
}

fn definitions(pairs: &[(String, String)]) -> String {
    let pair = |(term, text): &(String, String)| {
        format!("<dt>{}</dt><dd>{}</dd>\n", escape(term), escape(text))
    };
    if pairs.is_empty() {
        String::new()
    } else {
        format!("<dl>\n{}</dl>\n", pairs.iter().map(pair).collect::<String>())
    }
}

fn more(count: usize, what: &str) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("<p class=\"note\">Not shown here: {count} more {what}.</p>\n")
    }
}

fn tables(named: &[(String, Vec<Table>)]) -> String {
    let mut html = String::new();
    for (name, tables) in named {
        let _ = writeln!(html, "<h3>{}</h3>", escape(name));
        for table in tables.iter().take(MOST_TABLES) {
            html += &html::fragment(table, MOST_ROWS);
            html += &more(table.rows.len().saturating_sub(MOST_ROWS), "rows");
        }
        html += &more(tables.len().saturating_sub(MOST_TABLES), "tables");
    }
    html
}

/// The rows go in as data, and the script shows a page of them at a time.
fn points(points: &Points) -> String {
    let json = serde_json::to_string(points).expect("text is valid JSON").replace('<', "\\u003c");
    format!(
        "<div class=\"points\">\n<h3>{}</h3>\n<script type=\"application/json\">{json}</script>\n\
         <noscript>This table needs JavaScript. The same rows are in the CSV file of this name.</noscript>\n</div>\n",
        escape(&points.name)
    )
}
