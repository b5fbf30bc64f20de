//! An experiment file on disk: its checked graph, and where its cache and results go.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use labsweep_cache::Store;
use labsweep_engine::{Graph, Registry};
use labsweep_schema::{Diagnostics, Experiment, limits};

use crate::console::log_has_colour;
use crate::exit::Exit;
use crate::results::legal_name;

pub const CACHE_FOLDER: &str = ".labsweep";

#[derive(Args)]
pub struct ProjectArgs {
    /// The experiment file
    file: PathBuf,
    /// Overrides a param, `seed` or `repeats`, or replaces the values of an axis
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// The cache folder [default: .labsweep beside the file]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
}

pub struct Project {
    pub name: String,
    /// The experiment file's name, without its folder.
    pub file: String,
    pub text: String,
    pub overrides: Vec<String>,
    pub graph: Graph,
    pub store: Store,
}

impl ProjectArgs {
    pub fn open(&self, registry: &Registry) -> Result<Project, Exit> {
        let (path, mut text) = (&self.file, String::new());
        let mut start =
            fs_err::File::open(path).map_err(Exit::usage)?.take(limits::FILE_BYTES as u64 + 4);
        start.read_to_string(&mut text).map_err(|error| {
            Exit::usage(format!("{} must be a YAML file saved as UTF-8: {error}", path.display()))
        })?;
        let mut errors = Diagnostics::default();
        let experiment =
            Experiment::read(&path.display().to_string(), &text, &self.set, &mut errors);
        let folder = path.parent().unwrap_or(Path::new(""));
        let graph = Graph::build(experiment, folder, registry, &mut errors);
        refuse(&graph, &errors)?;
        let lossy = |name: Option<&std::ffi::OsStr>| {
            name.unwrap_or_default().to_string_lossy().into_owned()
        };
        Ok(Project {
            name: graph.experiment.name.clone().unwrap_or_else(|| lossy(path.file_stem())),
            file: lossy(path.file_name()),
            text,
            overrides: self.set.clone(),
            store: Store::at(&self.cache.clone().unwrap_or_else(|| folder.join(CACHE_FOLDER))),
            graph,
        })
    }
}

/// Ends the command if there are errors in the experiment.
pub fn refuse(graph: &Graph, errors: &Diagnostics) -> Result<(), Exit> {
    match errors.is_empty() {
        true => Ok(()),
        false => Err(Exit::Usage(graph.experiment.sources.render(errors, log_has_colour()))),
    }
}

impl Project {
    /// A run with `--set` has a folder of its own, so that a trial never replaces the real results.
    pub fn results_folder(&self) -> PathBuf {
        let mut overrides = self.overrides.clone();
        // The sort is stable: of two that set one name, the later still wins.
        overrides.sort_by_key(|set| set.split('=').next().map(str::to_owned));
        let pieces: Vec<_> = [self.name.clone()].into_iter().chain(overrides).collect();
        self.graph.folder().join("results").join(legal_name(&pieces.join("+")))
    }
}
