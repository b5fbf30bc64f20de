//! The `load` node.

use anyhow::Result;
use labsweep_data::{TRAIN, read};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::HELD_OUT;
use crate::value::dataset;

/// Reads data files as a table or as series.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Load(read::Load);

impl Node for Load {
    fn identity() -> (&'static str, u32) {
        ("load", 1)
    }

    fn files(&self) -> Vec<Wanted> {
        let wanted = |(role, patterns): (String, _)| Wanted {
            side: !role.starts_with("path"),
            role,
            patterns,
        };
        self.0.patterns().into_iter().map(wanted).collect()
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.no_input();
        let kind = match self.0.check() {
            Ok(layout) => layout.map_or(Kind::Table, |_| Kind::Series),
            Err(error) => {
                let text = error.to_string();
                let (message, hint) =
                    text.split_once("; ").or(text.split_once(": ")).unwrap_or((&text, ""));
                check.refuse("layout", message, hint);
                Kind::Series
            }
        };
        let roles = self.0.patterns();
        let parts = roles.iter().filter_map(|(role, _)| role.strip_prefix("path."));
        parts
            .filter(|part| *part != TRAIN)
            .fold(Facts::new(kind), |facts, part| facts.with(HELD_OUT, part))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let file = |file: &labsweep_engine::File| read::File {
            name: file.name.clone(),
            path: file.path.clone(),
        };
        let read::Loaded { data, notes } =
            self.0.read_with_notes(&|role| task.files(role).iter().map(file).collect())?;
        Ok(Output { value: dataset::write(data), report: Report { notes, ..Report::default() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
