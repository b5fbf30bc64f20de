//! What `inspect` and `init` share: finding out how to load some data, and writing that as YAML.

mod paths;
mod yaml;

use std::path::Path;

use clap::Args;
use labsweep_data::read::{self, Inspection, Load};
use labsweep_engine::{Registry, Wanted, find_files};
pub use paths::describe as describe_paths;
use serde_json::json;

pub use yaml::{comment, node};

use crate::exit::Exit;
use crate::setting;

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
        let load = registry.get("load").ok_or_else(|| Exit::usage("there is no `load` node"))?;
        let mut typed = json!({"path": []});
        for set in &self.set {
            let (key, value) = setting::split(set)?;
            typed[key] = setting::typed(key, value, load)?;
        }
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
