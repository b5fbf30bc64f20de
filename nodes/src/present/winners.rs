//! What a table says of the choices that a `select` made.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use labsweep_engine::Context;
use labsweep_report::table::{Pivot, Table};
use labsweep_report::{Axis, AxisKind, Scores};

use crate::methods::list;
use crate::value::Stored;
use crate::value::gathered::{At, Gathered};
use crate::value::scores::Winner;

/// The choice at each point that made one.
pub struct Winners<'a>(IndexMap<&'a At, Winner>);

impl<'a> Winners<'a> {
    pub fn read(task: &Context, gathered: &'a Gathered) -> Result<Self> {
        let outputs = gathered.points.iter().filter_map(|(at, output)| Some((at, (*output)?)));
        let chose = outputs.filter(|(_, output)| output.get(Winner::NAME).is_some());
        Ok(Self(chose.map(|(at, it)| Ok((at, Winner::read(task, it)?))).collect::<Result<_>>()?))
    }

    /// Adds a footnote on how the winners were picked, if any were.
    pub fn explain(&self, pivot: &Pivot, mut tables: Vec<Table>) -> Vec<Table> {
        let Some(first) = self.0.values().next() else { return tables };
        let names: Vec<_> = self.axes().keys().map(|name| pivot.labels.title(name)).collect();
        let among = self.0.values().map(|winner| winner.among).max().unwrap_or(0);
        let note = format!(
            "Chosen by {} on validation among {among} settings{}{}{}.",
            pivot.labels.metric(first.metric),
            if names.is_empty() { "" } else { " of " },
            list(&names, "and"),
            if first.refitted { ", then refitted" } else { "" },
        );
        tables.iter_mut().for_each(|table| table.notes.push(note.clone()));
        tables
    }

    /// A row for each choice with its scores, and then their means if there are repeats or folds.
    pub fn tables(&self, pivot: &Pivot, scores: &Scores) -> Result<Vec<Table>> {
        let axes = self.axes();
        let mut each = scores.clone();
        for row in &mut each.rows {
            let point: HashMap<_, _> = (self.0.get(&row.at).iter())
                .flat_map(|winner| winner.point.iter().map(|(name, label)| (&**name, &**label)))
                .collect();
            row.at.extend(axes.iter().map(|(name, labels)| labels.get_index_of(point.get(name)?)));
        }
        // Another input may have an axis of the same name.
        let name = |name: &str| match scores.axes.iter().any(|axis| axis.name == name) {
            true => format!("{name} (chosen)"),
            false => name.to_owned(),
        };
        each.axes.extend(axes.iter().map(|(axis, labels)| Axis::swept(&name(axis), labels)));
        let winners = Pivot {
            rows: each.axes.iter().map(|axis| axis.name.clone()).collect(),
            columns: vec!["part".to_owned(), "metric".to_owned()],
            label: pivot.label.as_ref().map(|label| format!("{label}-winners")),
            no_bold: true,
            ..pivot.clone()
        };
        let mut tables = winners.tables(&each)?;
        if scores.axes.iter().any(|axis| axis.kind != AxisKind::Swept) {
            tables.extend(pivot.tables(scores)?);
        }
        Ok(tables)
    }

    /// The axes chosen over, each with the values that won.
    fn axes(&self) -> IndexMap<&str, IndexSet<&str>> {
        let mut axes = IndexMap::<_, IndexSet<_>>::new();
        for (name, label) in self.0.values().flat_map(|winner| &winner.point) {
            axes.entry(name.as_str()).or_default().insert(label.as_str());
        }
        axes
    }
}
