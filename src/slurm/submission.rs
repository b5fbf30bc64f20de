//! Turning tickets into a job array.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context as _, Result};
use labsweep_cache::Digest;
use labsweep_engine::{KnownFiles, Options, Registry, Ticket};

use super::papers::{self, BRIEF, Brief, Job};
use super::{Profile, client};
use crate::results::legal_name;

/// Where one run's jobs go, and what they are told.
pub struct Desk {
    /// The name of all its jobs.
    pub name: String,
    /// It has a folder for each array.
    pub folder: PathBuf,
    pub profile: Profile,
    brief: Brief,
    version: String,
}

impl Desk {
    /// A run is known by its cache and its results folder, so the same command finds its jobs.
    pub fn new(
        [cache, results]: [PathBuf; 2],
        profile: Profile,
        options: &Options,
        registry: &Registry,
    ) -> Result<Self> {
        let [cache, results] = [std::path::absolute(cache)?, std::path::absolute(results)?];
        let tidy = |path: &PathBuf| path.components().collect::<PathBuf>().into_os_string();
        let places = [tidy(&cache), tidy(&results)];
        let digest = Digest::of_parts(places.iter().map(|it| it.as_encoded_bytes())).short();
        let title = legal_name(&results.file_name().unwrap_or_default().to_string_lossy());
        let name = format!("{}-{digest}", title.replace(',', "_"));
        let brief = Brief {
            folder: std::env::current_dir()?,
            cache: cache.clone(),
            results,
            jobs: profile.cores(),
            memory: options.memory,
            checkpoint_every: options.checkpoint_every,
            files: Vec::new(),
        };
        let (folder, version) = (cache.join("slurm").join(&name), papers::version(registry));
        Ok(Self { name, folder, profile, brief, version })
    }

    /// Submits a job for each list of tickets. Gives the name of the array's folder, and its id.
    pub fn submit(&mut self, jobs: &[Vec<&Ticket>], files: KnownFiles) -> Result<(String, String)> {
        let array = SystemTime::UNIX_EPOCH.elapsed()?.as_micros().to_string();
        let folder = self.folder.join(&array);
        fs_err::create_dir_all(&folder)?;
        self.brief.files = files;
        papers::write(&folder.join(BRIEF), &self.brief)?;
        for (index, tickets) in jobs.iter().enumerate() {
            papers::write(&Job(&folder, index).tickets(), tickets)?;
        }
        let latency = humantime::format_duration(self.profile.latency());
        let command: [OsString; 5] = [
            self.profile.worker()?.into(),
            "worker".into(),
            self.version.clone().into(),
            latency.to_string().into(),
            folder.clone().into(),
        ];
        let options = self.profile.sbatch_options();
        let id = client::submit(&self.name, (&folder, jobs.len()), &options, &command);
        if id.is_err() {
            fs_err::remove_dir_all(&folder)?;
        }
        Ok((array, id.context("Slurm refused the jobs")?))
    }
}
