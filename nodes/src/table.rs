//! The `table` node.

use std::collections::BTreeMap;

use anyhow::Result;
use labsweep_engine::{AtPrediction, Check, Context, Facts, Gather, Kind, Node, Output, Report};
use labsweep_report::table::{Format, Pivot, terminal};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{METRIC, SCORED};
use crate::value::scores::{self, INPUT_AXIS};

/// Lays the scores of a sweep out as a table, with mean ± SD over repeats and folds.
///
/// It never averages over any other axis: one that is neither placed nor fixed gives a table for
/// each of its values.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// The axes down the side, outermost first. `metric` and `part` count as axes.
    rows: Vec<String>,
    /// The axes along the top, outermost first.
    columns: Vec<String>,
    /// Keeps only these values of some axes, as in `{optimizer: Adam}`.
    r#where: BTreeMap<String, Vec<String>>,
    /// The parts to show. By default, all that were scored.
    part: Vec<String>,
    /// The metrics to show. By default, all that were scored.
    metrics: Vec<String>,
    /// The text above the table.
    caption: Option<String>,
    /// The files to write, as `<node>.<format>`.
    formats: Vec<Format>,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            columns: Vec::new(),
            r#where: BTreeMap::new(),
            part: Vec::new(),
            metrics: Vec::new(),
            caption: None,
            formats: vec![Format::Md, Format::Csv],
        }
    }
}

impl Node for Table {
    fn identity() -> (&'static str, u32) {
        ("table", 1)
    }

    fn gathers(&self, _axis: &str) -> Gather {
        Gather::Every
    }

    fn names_inputs(&self) -> bool {
        true
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Skip
    }

    fn check(&self, check: &mut Check) -> Facts {
        let inputs = check.inputs(&[Kind::Scores]);
        if !check.is_wired() {
            return Facts::new(Kind::Files);
        }
        let axes = check.axes().iter().map(|axis| &*axis.name);
        let axes: Vec<_> = axes.chain(["metric", "part", INPUT_AXIS]).collect();
        let stated = |fact| inputs.iter().flat_map(|input| input.all(fact)).collect::<Vec<_>>();
        let fixed: Vec<_> = self.r#where.keys().cloned().collect();
        for (key, what, listed, known) in [
            ("rows", "axis", &self.rows, &axes),
            ("columns", "axis", &self.columns, &axes),
            ("where", "axis", &fixed, &axes),
            ("part", "part", &self.part, &stated(SCORED)),
            ("metrics", "metric", &self.metrics, &stated(METRIC)),
        ] {
            for (at, name) in
                listed.iter().enumerate().filter(|(_, it)| !known.contains(&it.as_str()))
            {
                let message = format!("these scores have no {what} `{name}`");
                check.refuse(&format!("{key}.{at}"), message, suggest(name, known));
            }
        }
        Facts::new(Kind::Files)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let listed = [("part", &self.part), ("metric", &self.metrics)].into_iter();
        let listed =
            listed.filter(|(_, it)| !it.is_empty()).map(|(key, it)| (key.to_owned(), it.clone()));
        let pivot = Pivot {
            rows: self.rows.clone(),
            columns: self.columns.clone(),
            selection: self.r#where.clone().into_iter().chain(listed).collect(),
            caption: self.caption.clone(),
            ..Pivot::default()
        };
        let tables = pivot.tables(&scores::gather(task)?)?;
        let file =
            |format: &Format| Ok((format!(".{}", format.extension()), format.render(&tables)?));
        let report = Report {
            text: terminal::render(&tables, terminal::Style::default()),
            files: self.formats.iter().map(file).collect::<Result<_>>()?,
            ..Report::default()
        };
        Ok(Output { report, ..Output::default() })
    }
}
