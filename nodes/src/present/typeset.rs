//! The keys that say how tables are set and saved, and turning tables into a task's report.

use anyhow::Result;
use labsweep_engine::Report;
use labsweep_report::Selection;
use labsweep_report::table::{Format, Pivot, Table, terminal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exhibits;
use super::focus::Focus;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Typeset {
    /// The name by which LaTeX refers to it, such as `tab:results`. Several tables get `-1`, `-2`.
    label: Option<String>,
    /// The digits after the point. By default 3, or for errors as many as give three digits.
    #[schemars(range(max = 15))]
    decimals: Option<usize>,
    /// Whether the best or significant values are bold.
    bold: bool,
    /// The files to write, as `<node>.<format>`.
    formats: Vec<Format>,
}

impl Default for Typeset {
    fn default() -> Self {
        Self { label: None, decimals: None, bold: true, formats: vec![Format::Md, Format::Csv] }
    }
}

impl Typeset {
    pub fn pivot(&self, focus: &Focus, selection: Selection, usual_caption: Option<&str>) -> Pivot {
        Pivot {
            selection,
            labels: focus.labels(),
            caption: focus.caption.as_deref().or(usual_caption).map(str::to_owned),
            label: self.label.clone(),
            decimals: self.decimals,
            no_bold: !self.bold,
            ..Pivot::default()
        }
    }

    pub fn report(&self, tables: Vec<Table>, of_data: bool) -> Result<Report> {
        let formats =
            self.formats.iter().enumerate().filter(|(at, it)| !self.formats[..*at].contains(it));
        let file =
            |(_, it): (_, &Format)| Ok((format!(".{}", it.extension()), it.render(&tables)?));
        Ok(Report {
            text: terminal::render(&tables, terminal::Style::default()),
            files: formats.map(file).collect::<Result<_>>()?,
            exhibits: Exhibits { tables, of_data, figures: Vec::new() }.to_bytes(),
            ..Report::default()
        })
    }
}
