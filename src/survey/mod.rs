//! What `inspect` and `init` share: finding out how to load some data, and writing that as YAML.

mod paths;
mod yaml;

use std::path::Path;

use clap::Args;
use labsweep_data::read::{self, Inspection, Load};
use labsweep_engine::{Registry, Wanted, find_files};
use labsweep_schema::{Diagnostics, Experiment, conform};

pub use yaml::{comment, node, quoted};

use crate::console::log_has_colour;
use crate::exit::Exit;

#[derive(Args)]
pub struct Stated {
    /// States a key of the `load` node instead of having it guessed, as in `target=level`
    #[arg(long, value_name = "KEY=VALUE", requires = "data")]
    set: Vec<String>,
}

impl Stated {
    /// `data` are files, folders or patterns. The settings name them as they are given.
    pub fn inspect(&self, data: &[String], registry: &Registry) -> Result<Inspection, Exit> {
        let (path, labels) = paths::describe(data).map_err(Exit::usage)?;
        let stated = Load { path, ..self.settings(registry)? };
        if let Some(labels) = labels.filter(|_| stated.join.is_empty()) {
            let joined =
                inspect(&Load { join: vec![read::Joined::Path(labels)], ..stated.clone() });
            if joined.as_ref().is_ok_and(|it| it.loaded.is_ok()) {
                return joined;
            }
        }
        inspect(&stated)
    }

    fn settings(&self, registry: &Registry) -> Result<Load, Exit> {
        let mut text = "nodes:\n  data:\n    type: load\n    path: []\n".to_owned();
        for set in &self.set {
            let wrong = || {
                Exit::usage(format!(
                    "`--set {set}` needs a key and a value, as in `--set target=level`"
                ))
            };
            let (key, value) = set.split_once('=').ok_or_else(wrong)?;
            // The shell has taken the quotes off a pattern or a mark, which YAML would misread.
            let textual = ["file_pattern", "title_pattern", "begin", "end", "separator"]
                .contains(&key.trim());
            let value = if textual { quoted(value) } else { value.to_owned() };
            text += &format!("    {}: {value}\n", key.trim());
        }
        let mut errors = Diagnostics::default();
        let experiment = Experiment::read("--set", &text, &[], &mut errors);
        let schema =
            registry.get("load").ok_or_else(|| Exit::usage("there is no `load` node"))?.schema();
        let typed = experiment
            .nodes
            .first()
            .and_then(|node| conform(&node.body, schema, "load", node.body.span, &mut errors));
        let Some(mut typed) = typed.filter(|_| errors.is_empty()) else {
            return Err(Exit::Usage(experiment.sources.render(&errors, log_has_colour())));
        };
        typed.as_object_mut().map(|keys| keys.remove("type"));
        serde_json::from_value(typed).map_err(Exit::usage)
    }
}

fn inspect(stated: &Load) -> Result<Inspection, Exit> {
    let wanted = labsweep_nodes::wanted_files(stated);
    let found = find_files(Path::new(""), &wanted).map_err(Exit::usage)?;
    let files = |role: &str| {
        let of_role =
            wanted.iter().zip(&found).filter(|(wanted, _): &(&Wanted, _)| wanted.role == role);
        of_role.flat_map(|(_, files)| labsweep_nodes::readable(files)).collect()
    };
    Ok(read::inspect(stated, &files)?)
}
