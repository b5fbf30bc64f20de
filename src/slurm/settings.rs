//! What jobs ask of Slurm: from the command line, or else from a profile.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, CommandFactory, Parser};
use labsweep_schema::{Diagnostic, Diagnostics, Entry, Form, Sources, Yaml, suggest};

use crate::console::log_has_colour;
use crate::exit::Exit;

#[derive(Args, Default, Clone, PartialEq)]
#[command(next_help_heading = "Slurm")]
pub struct Settings {
    /// The partition to submit to
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// The time limit of each job, such as 2h or 2:00:00
    #[arg(long)]
    time: Option<String>,
    /// The cores of each job [default: 1]
    #[arg(long, value_name = "N")]
    cores: Option<NonZeroUsize>,
    /// The GPUs of each job, such as 1 or a100:1
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// Any other option of sbatch, as in --sbatch=--qos=long
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Short tasks share a job until it is expected to take this long [default: 2min]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pack: Option<Duration>,
    /// The most jobs to have in the queue at once [default: 1000]
    #[arg(long, value_name = "N")]
    max_jobs: Option<NonZeroUsize>,
    /// How late the shared file system may show a new file [default: 90s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    latency: Option<Duration>,
    /// The labsweep that jobs run [default: this one]
    #[arg(long, value_name = "PROGRAM")]
    worker: Option<PathBuf>,
}

/// A profile's keys are the names of the options.
#[derive(Parser, Default)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Profile {
    #[command(flatten)]
    pub settings: Settings,
    #[arg(long)]
    pub memory: Option<ByteSize>,
}

impl Profile {
    pub fn read(path: &Path) -> Result<Self, Exit> {
        let text = fs_err::read_to_string(path).map_err(Exit::usage)?;
        let (mut sources, mut errors) = (Sources::default(), Diagnostics::default());
        let yaml = Yaml::parse(&text, sources.add(&path.display().to_string(), &text), &mut errors);
        let mut profile = Self::default();
        if let Some(yaml) = yaml {
            if !matches!(yaml.form, Form::Map(_)) && !yaml.is_null() {
                let error = Diagnostic::new(yaml.span, "a profile must be a mapping");
                errors.push(error.hint("write lines such as `partition: short`"));
            }
            let faults = yaml.entries().iter().filter_map(|entry| profile.take(entry).err());
            faults.for_each(|error| errors.push(error));
        }
        match errors.is_empty() {
            true => Ok(profile),
            false => Err(Exit::Usage(sources.render(&errors, log_has_colour()))),
        }
    }

    fn take(&mut self, Entry { key, key_span, value }: &Entry) -> Result<(), Diagnostic> {
        let (command, name) = (Self::command(), key.replace('_', "-"));
        let known = || command.get_arguments().filter_map(|option| option.get_long());
        if known().all(|known| known != name) {
            let error = Diagnostic::new(*key_span, format!("a profile has no key `{key}`"));
            return Err(error.hint(suggest(key, known())));
        }
        let wrong = || {
            Diagnostic::new(value.span, format!("`{key}` cannot be {value}"))
                .hint(format!("`labsweep run --help` says what `--{name}` takes"))
        };
        let option = |item: &Yaml| Some(format!("--{name}={}", item.text()?));
        let options: Option<Vec<_>> = value.items().iter().map(option).collect();
        self.try_update_from(options.ok_or_else(wrong)?).map_err(|_| wrong())
    }

    /// With whatever the command line says put first.
    pub fn overridden(self, by: Settings, memory: Option<ByteSize>) -> Self {
        let own = self.settings;
        let settings = Settings {
            partition: by.partition.or(own.partition),
            account: by.account.or(own.account),
            time: by.time.or(own.time),
            cores: by.cores.or(own.cores),
            gpus: by.gpus.or(own.gpus),
            sbatch: [own.sbatch, by.sbatch].concat(),
            pack: by.pack.or(own.pack),
            max_jobs: by.max_jobs.or(own.max_jobs),
            latency: by.latency.or(own.latency),
            worker: by.worker.or(own.worker),
        };
        Self { settings, memory: memory.or(self.memory) }
    }

    pub fn cores(&self) -> usize {
        self.settings.cores.map_or(1, usize::from)
    }

    pub fn pack(&self) -> Duration {
        self.settings.pack.unwrap_or(Duration::from_secs(120))
    }

    pub fn max_jobs(&self) -> usize {
        self.settings.max_jobs.map_or(1000, usize::from)
    }

    /// NFS keeps what it knows of a folder for up to a minute, by default.
    pub fn latency(&self) -> Duration {
        self.settings.latency.unwrap_or(Duration::from_secs(90))
    }

    pub fn worker(&self) -> std::io::Result<PathBuf> {
        self.settings.worker.as_ref().map_or_else(std::env::current_exe, std::path::absolute)
    }

    /// What is not stated is left to the cluster's defaults.
    pub fn sbatch_options(&self) -> Vec<String> {
        let Settings { partition, account, time, gpus, sbatch, .. } = self.settings.clone();
        let in_minutes = |text: String| match humantime::parse_duration(&text) {
            Ok(time) => time.as_secs().div_ceil(60).to_string(),
            Err(_) => text,
        };
        let stated = [
            ("cpus-per-task", Some(self.cores().to_string())),
            ("partition", partition),
            ("account", account),
            ("time", time.map(in_minutes)),
            ("mem", self.memory.map(|size| format!("{}M", size.as_u64().div_ceil(1 << 20)))),
            ("gres", gpus.map(|gpus| format!("gpu:{gpus}"))),
        ];
        let options = stated.into_iter().filter_map(|(name, it)| Some(format!("--{name}={}", it?)));
        options.chain(sbatch).collect()
    }
}
