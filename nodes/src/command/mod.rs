//! The `command` node.

mod exchange;
mod folder;
mod process;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use labsweep_data::{Dataset, Form, TRAIN};
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::exchange::Written;
use self::folder::{Folder, INPUT, JOB, OUTPUT, STATE, TARGETS, is_inside, with_file};
use self::process::Call;
use crate::facts::{self, EXTERNAL, FITTED, TASK, TRANSFORMED};
use crate::train::{self, Legend, Scale, classes_of};
use crate::value::model::{Predictions, label, quantity};
use crate::value::{Stored, dataset};

/// Runs a program of yours as a transform or, with `task`, as a model.
///
/// The program runs in a new folder that holds its `files`, reads `input.csv` and writes
/// `output.csv`. No argument passes through a shell.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// The program and its arguments, to give each sample its new values or its prediction.
    #[schemars(length(min = 1))]
    apply: Vec<String>,
    /// The program and its arguments, to learn from `train` first. What it leaves in the folder
    /// `state` is there for `apply`.
    #[serde(default)]
    fit: Vec<String>,
    /// What it predicts, if it is a model.
    task: Option<Task>,
    /// What a transform gives. By default, the same kind as it takes.
    gives: Option<Gives>,
    /// Paths or patterns of its script and all else that it reads. It runs again if one changes.
    #[serde(default)]
    files: Vec<String>,
    /// Anything else that it should know. It finds these in `job.json`.
    #[serde(default)]
    params: BTreeMap<String, Value>,
    /// Environment variables to set. It runs again if one changes.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// The names of your own environment variables to pass on. Their values must not affect it.
    #[serde(default)]
    inherit: Vec<String>,
    /// Whether it gets a seed, and so runs once for each repeat. By default, if it has a `fit`.
    random: Option<bool>,
    /// How long each call may take, such as `90s` or `2h`. By default, a day.
    #[serde(skip_serializing)]
    timeout: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Task {
    /// Which of the training samples' classes a sample is of.
    Classification,
    /// The target's quantity.
    Regression,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Gives {
    /// One row for each sample.
    Table,
    /// A row for each time of each sample.
    Series,
}

/// A file's place in the program's folder follows from its pattern, so that is part of the key.
fn role(pattern: &str) -> String {
    format!("files.{pattern}")
}

impl Command {
    fn timeout(&self) -> Result<std::time::Duration, humantime::DurationError> {
        humantime::parse_duration(self.timeout.as_deref().unwrap_or("1day"))
    }

    fn call(&self, task: &Context, words: &[String], folder: &Folder) -> Result<()> {
        let (env, inherit, timeout) = (&self.env, &self.inherit[..], self.timeout()?);
        Call { words, folder: folder.path(), env, inherit, timeout }.run(task)
    }

    fn job(&self, task: &Context, Legend { classes, .. }: &Legend) -> Vec<u8> {
        let classes: Vec<_> = classes.iter().map(|class| &class.text).collect();
        // R takes no seed above 31 bits.
        let seed = task.seed() % (1 << 31);
        let job =
            json!({"task": self.task, "classes": classes, "seed": seed, "params": self.params});
        job.to_string().into_bytes()
    }

    /// The declared files, each at its path below the experiment's folder.
    fn program(&self, task: &Context) -> Result<Artifact> {
        let mut program = Artifact::default();
        for pattern in &self.files {
            let pieces: Vec<_> = pattern.split('/').filter(|it| !["", "."].contains(it)).collect();
            let is_fixed = |piece: &&&str| !piece.contains(['*', '?', '[']);
            let fixed = pieces[..pieces.len().saturating_sub(1)].iter().take_while(is_fixed);
            let start: String = fixed.map(|piece| format!("{piece}/")).collect();
            for file in task.files(&role(pattern)) {
                let path = format!("{start}{}", file.name);
                ensure!(
                    ![JOB, INPUT, TARGETS, OUTPUT, STATE]
                        .iter()
                        .any(|it| Path::new(&path).starts_with(it)),
                    "`{path}` has a name that labsweep uses in the program's folder: rename it"
                );
                program = with_file(program, &path, fs_err::read(&file.path)?);
            }
        }
        Ok(program)
    }

    fn legend(&self, data: &Dataset) -> Result<Legend> {
        let (train, mut classes) = (data.parts.samples(TRAIN), Vec::new());
        let needs_train = !self.fit.is_empty() || self.task == Some(Task::Classification);
        ensure!(!needs_train || !train.is_empty(), "there are no samples in `train`");
        if self.task == Some(Task::Classification) {
            train.iter().try_for_each(|&it| label(&data.targets, &data.ids, it).map(drop))?;
            classes = classes_of(&data.targets, &train, "`task: regression`")?;
        }
        Ok(Legend { classes, scale: Scale::Linear })
    }

    /// Applies the program to some samples, and reads what it wrote.
    fn apply(
        &self,
        task: &Context,
        data: &Dataset,
        samples: &[usize],
        form: Form,
    ) -> Result<Written> {
        let folder = Folder::with(task, &[task.fitted()])?;
        fs_err::write(folder.path().join(INPUT), exchange::input(data, samples)?)?;
        self.call(task, &self.apply, &folder)?;
        let bytes = fs_err::read(folder.path().join(OUTPUT)).ok();
        let bytes =
            bytes.with_context(|| format!("`{}` wrote no {OUTPUT}", self.apply.join(" ")))?;
        Written::read(&bytes, samples.len(), form)
    }
}

impl Node for Command {
    fn identity() -> (&'static str, u32) {
        ("command", 1)
    }

    fn is_random(&self) -> bool {
        self.random.unwrap_or(!self.fit.is_empty())
    }

    fn files(&self) -> Vec<Wanted> {
        let wanted =
            |it: &String| Wanted { role: role(it), patterns: vec![it.clone()], side: true };
        self.files.iter().map(wanted).collect()
    }

    fn check(&self, check: &mut Check) -> Facts {
        let mut facts = check.input(&[Kind::Table, Kind::Series]);
        if let Some(outside) = self.files.iter().find(|pattern| !is_inside(pattern)) {
            let message = format!("`{outside}` lies outside the experiment's folder");
            check.refuse("files", message, "move or link it there, and give its relative path");
        }
        if let Err(error) = self.timeout() {
            check.refuse(
                "timeout",
                format!("`timeout` is no time: {error}"),
                "write one such as `90s`",
            );
        }
        if !self.fit.is_empty() && self.task.is_none() {
            facts = facts.with(FITTED, check.name());
        }
        let Some(task) = self.task else {
            let kind = self.gives.map_or(facts.kind, |it| [Kind::Table, Kind::Series][it as usize]);
            return facts.giving(kind);
        };
        if self.gives.is_some() {
            check.refuse("gives", "a model gives predictions", "remove `gives` or `task`");
        }
        facts::refuse_a_map(&facts, check);
        let task = ["classification", "regression"][task as usize];
        facts
            .giving(Kind::Model)
            .with(TASK, task)
            .with(TRANSFORMED, "false")
            .with(EXTERNAL, check.name())
    }

    /// Nothing is known of the program, so this only keeps it from counting as slight.
    fn cost(&self, task: &Context) -> Result<Cost> {
        Ok(Cost { seconds: 10.0, bytes: 20 * dataset::size(task.input()) })
    }

    /// Even without a `fit`, the fitted state holds the program, so that an export has it.
    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        let data = dataset::read(task, task.input())?;
        let (train, legend) = (data.parts.samples(TRAIN), self.legend(&data)?);
        if self.fit.is_empty() {
            return Ok(Some(legend.onto(task.input().clone())));
        }
        let target = |&sample: &usize| match self.task {
            Some(Task::Regression) => {
                Ok(format!("{:?}", quantity(label(&data.targets, &data.ids, sample)?)?))
            }
            _ => Ok(data.targets.labels[sample]
                .as_ref()
                .map(|it| it.text.clone())
                .unwrap_or_default()),
        };
        let targets = train.iter().map(target).collect::<Result<_>>()?;
        let view = with_file(legend.alone(), TARGETS, exchange::targets(&data, &train, targets)?);
        Ok(Some(with_file(view, INPUT, exchange::input(&data, &train)?)))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let (program, legend) = (self.program(task)?, Legend::read(task, task.input())?);
        let fitted = legend.onto(with_file(program, JOB, self.job(task, &legend)));
        if self.fit.is_empty() {
            return Ok(fitted);
        }
        let folder = Folder::with(task, &[&fitted, task.input()])?;
        self.call(task, &self.fit, &folder)?;
        folder.gather(STATE, fitted)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let mut data = dataset::read(task, task.input())?;
        let mut samples = Vec::from_iter(0..data.len());
        if self.task.is_some() {
            samples.retain(|&it| !(data.lineage.synthetic[it] && data.parts[it].is_train()));
            let classes = Legend::read(task, task.fitted())?.classes;
            let outputs = self.apply(task, &data, &samples, Form::Table)?.predictions(&classes)?;
            let predictions = Predictions { samples, outputs, classes, used_validation: false };
            return Ok(predictions.onto(task.input().clone()).into());
        }
        let form = self
            .gives
            .map_or(data.values.shape.form, |it| [Form::Table, Form::Series][it as usize]);
        self.apply(task, &data, &samples, form)?.replace(&mut data, form)?;
        // Each new value may depend on the whole of its series.
        samples.iter().for_each(|&sample| data.lineage.look_ahead(sample, None));
        Ok(dataset::write(data).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        match self.task {
            Some(_) => train::show(output, task).map(Some),
            None => dataset::show(output, task),
        }
    }
}
