//! `labsweep nodes`.

use clap::Args;
use labsweep_engine::Registry;
use labsweep_schema::suggest;

use crate::console::print;
use crate::exit::Exit;
use crate::reference;

#[derive(Args)]
pub struct Nodes {
    /// The node type to describe
    name: Option<String>,
    /// Prints the whole reference, as Markdown
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

impl Nodes {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        let text = match &self.name {
            Some(name) => reference::node(registry.get(name).ok_or_else(|| {
                let hint = suggest(name, registry.iter().map(|known| known.name));
                Exit::usage(format!("there is no node type `{name}`: {hint}"))
            })?),
            None if self.all => reference::page(registry),
            None => reference::index(registry) + "\n`labsweep nodes NAME` lists the keys of one.\n",
        };
        Ok(print(&text)?)
    }
}
