//! `labsweep predict`.

use std::path::PathBuf;

use anyhow::Context as _;
use clap::Args;
use labsweep_data::read::Paths;
use labsweep_engine::{Link, Registry};
use labsweep_nodes::export::{Model, Predicted};
use labsweep_report::table::{csv, terminal};
use labsweep_schema::suggest;

use super::show::Format;
use crate::console::{log, print};
use crate::exit::Exit;
use crate::setting;
use crate::survey::describe_paths;

#[derive(Args)]
pub struct Predict {
    /// The file that an `export` node wrote
    model: PathBuf,
    /// Files, a folder, or a pattern such as 'new/*.csv'. They need no labels
    #[arg(required = true)]
    data: Vec<String>,
    /// Names a side file or says how the data is read, as in `steps=additions.csv` or `raw.sheet=2`
    #[arg(long, value_name = "[NODE.]KEY=VALUE")]
    set: Vec<String>,
    /// How to print the predictions
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Lets the model run the programs of its `command` steps. Only for a file that you trust
    #[arg(long)]
    allow_commands: bool,
}

impl Predict {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let bytes = fs_err::read(&self.model).map_err(Exit::usage)?;
        let model = Model::from_bytes(&bytes, registry);
        let mut model =
            model.with_context(|| format!("{} cannot be used", self.model.display()))?;
        if let Some(link) = model.links.iter().find(|link| link.node_type.name == "command")
            && !self.allow_commands
        {
            return Err(Exit::usage(format!(
                "the model would run a program of its own, {}; if you trust the file, add \
                 `--allow-commands`",
                link.params["apply"]
            )));
        }
        self.set.iter().try_for_each(|set| change(&mut model.links, set))?;
        let data = match describe_paths(&self.data).map_err(Exit::usage)?.0 {
            Paths::List(patterns) => patterns,
            Paths::Parts(parts) => parts.into_values().flatten().collect(),
        };
        let Predicted { rows, notes } = model.predict(&data)?;
        notes.iter().for_each(|note| log(note));
        if model.simulated {
            log("The model was trained on simulated data.");
        }
        Ok(print(&match self.format {
            Format::Text => terminal::columns(&rows.columns, &rows.cells),
            Format::Csv => csv::write_rows([&rows.columns].into_iter().chain(&rows.cells)),
        })?)
    }
}

/// Applies one `--set`. Only how files are read may change: all else is what the model is.
fn change(links: &mut [Link], set: &str) -> Result<(), Exit> {
    let (place, value) = setting::split(set)?;
    let mut open = Vec::new();
    for (at, link) in links.iter().enumerate() {
        let roles = link.file_keys()?;
        let keys = link.params.as_object().into_iter().flat_map(|params| params.keys());
        let keys =
            keys.filter(|key| link.inputs.is_empty() || roles.contains(key) || *key == "steps");
        open.extend(keys.map(|key| (at, key.clone(), format!("{}.{key}", link.name))));
    }
    let meant: Vec<_> =
        open.iter().filter(|(_, key, full)| [key, full].contains(&&place.to_owned())).collect();
    let (at, key, _) = match meant[..] {
        [one] => one,
        [] => {
            let hint = suggest(
                place,
                open.iter().map(|it| if place.contains('.') { &it.2 } else { &it.1 }),
            );
            let only = "only side files and the keys of `load` can be set";
            return Err(Exit::usage(format!("the model has no setting `{place}`; {only}: {hint}")));
        }
        [a, b, ..] => {
            return Err(Exit::usage(format!(
                "`{place}` may be `{}` or `{}`: write which",
                a.2, b.2
            )));
        }
    };
    let link = &mut links[*at];
    link.params[key] = setting::typed(key, value, &link.node_type)?;
    Ok(())
}
