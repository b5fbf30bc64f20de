//! `labsweep init`.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use labsweep_data::read::{Inspection, Load, Missing};
use labsweep_data::{Dataset, Form, Grouping};
use labsweep_engine::Registry;

use crate::console::{log, print};
use crate::exit::Exit;
use crate::survey::{Stated, comment, node};
use crate::templates::{Files, STUDIES};

/// Series are thinned out to this many points, so that the first run takes seconds.
const MOST_POINTS: usize = 100;
/// A numeric target with more values than this is a quantity to be predicted.
const MOST_CLASSES: usize = 20;

const SIMULATED: &str = include_str!("starter.yaml");

#[derive(Args)]
pub struct Init {
    /// Files, a folder, or a pattern such as 'data/*.csv' [default: simulated data]
    data: Vec<String>,
    /// The experiment file to write. One that exists is never replaced
    #[arg(long, value_name = "FILE", default_value = "experiment.yaml")]
    out: PathBuf,
    /// Writes one of the example studies, with its simulated data, to a new folder of that name
    #[arg(long, value_name = "STUDY", value_parser = STUDIES.map(|it| it.0), conflicts_with_all = ["data", "out", "set"])]
    template: Option<String>,
    #[command(flatten)]
    stated: Stated,
}

fn write_study(name: &str, files: Files) -> Result<(), Exit> {
    if Path::new(name).exists() {
        return Err(Exit::usage(format!("{name} exists already; call this in another folder")));
    }
    for (file, text) in files {
        let path = Path::new(name).join(file);
        path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(path, text)?;
    }
    Ok(print(&format!(
        "Wrote {name}/. Read its README.md, then: labsweep run {name}/quick.yaml\n"
    ))?)
}

impl Init {
    pub fn execute(self, registry: &Registry) -> Result<(), Exit> {
        if let Some((name, files)) =
            STUDIES.iter().find(|it| Some(it.0) == self.template.as_deref())
        {
            return write_study(name, files);
        }
        let out = self.out.display();
        if self.out.exists() {
            return Err(Exit::usage(format!(
                "{out} exists already; name another file with `--out`"
            )));
        }
        let folder = self.out.parent().unwrap_or(Path::new(""));
        let text = if self.data.is_empty() {
            SIMULATED.to_owned()
        } else {
            self.for_data(folder, registry)?
        };
        fs_err::create_dir_all(folder)?;
        fs_err::File::create_new(&self.out)?.write_all(text.as_bytes())?;
        Ok(print(&format!("Wrote {out}. Read it, then: labsweep run {out}\n"))?)
    }

    fn for_data(&self, folder: &Path, registry: &Registry) -> Result<String, Exit> {
        let Inspection { mut load, loaded, .. } = self.stated.inspect(&self.data, registry)?;
        let loaded = loaded?;
        let mut remarks = [vec![loaded.summary()], loaded.notes].concat();
        let steps = Plan::new(&loaded.data, &load);
        match &steps {
            Ok(_) if loaded.data.about.grouping == Grouping::Unstated => {
                load.group = vec!["none".into()];
                remarks.push(
                    "CHECK: `group: none` claims that all samples are independent. If some share a \
                     sensor, patient or run,\nname that column instead, or the scores will be too high."
                        .to_owned(),
                );
            }
            Ok(_) => {}
            Err(reason) => remarks.push(format!("Nothing is trained yet: {reason}.")),
        }
        remarks.iter().for_each(|remark| log(remark));
        // Paths count from the experiment file.
        let up = std::env::current_dir()?.join(folder);
        let up = pathdiff::diff_paths(std::env::current_dir()?, up).unwrap_or_default();
        load.change_paths(|path| up.join(path).to_string_lossy().into_owned());
        let (sweep, nodes) = steps.map(|plan| (plan.sweep(), plan.nodes())).unwrap_or_default();
        Ok(format!(
            "{}seed: 1\n\n{sweep}nodes:\n{}{nodes}",
            comment(&remarks.join("\n")),
            node(&load)
        ))
    }
}

/// What suits a dataset as a first experiment.
struct Plan {
    series: bool,
    images: bool,
    gaps: bool,
    thinned: bool,
    equal_lengths: bool,
    /// `None` if parts are held out already.
    folds: Option<usize>,
    classifies: bool,
}

impl Plan {
    fn new(data: &Dataset, load: &Load) -> Result<Self, &'static str> {
        let classes = data.targets.classes();
        let groups = data.lineage.count_groups(&(0..data.len()).collect::<Vec<_>>());
        let series = data.values.shape.form == Form::Series;
        if data.len() == 1 && series {
            return Err(
                "this is one recording. Load several, or cut it at its steps with a `segment` node",
            );
        }
        if classes.len() < 2 {
            return Err(
                "no target was found. Call again with `--set target=COLUMN` or `--set join=LABELS.csv`",
            );
        }
        if data.len() < 6 || groups < 2 {
            return Err("there are too few samples or groups to hold some out");
        }
        let mut counts = HashMap::new();
        data.targets
            .labels
            .iter()
            .flatten()
            .for_each(|label| *counts.entry(label).or_insert(0) += 1);
        let numeric = classes.iter().all(|label| label.quantity.is_some());
        let classifies = !numeric || classes.len() <= MOST_CLASSES.min(data.len() / 3);
        let rarest = counts.into_values().min().filter(|_| classifies).unwrap_or(data.len() / 2);
        let grids = data.times.grids.distinct();
        let ordered = grids.iter().all(|it| {
            it.0.len() > 1 && (it.0.is_sorted_by(|a, b| a < b) || it.0.is_sorted_by(|a, b| a > b))
        });
        let thinned = ordered && grids.iter().any(|grid| grid.0.len() > 2 * MOST_POINTS);
        Ok(Self {
            series,
            images: data.values.shape.form == Form::Images,
            gaps: load.missing == Missing::Keep,
            thinned,
            equal_lengths: thinned || grids.iter().all(|grid| grid.0.len() == grids[0].0.len()),
            folds: (data.parts.names().len() == 1).then_some(rarest.clamp(3, 5).min(groups)),
            classifies,
        })
    }

    fn sweep(&self) -> String {
        let cases = [
            (self.images, "Small CNN: cnn"),
            (self.images, "Baseline: baseline"),
            (!self.series && !self.images, "Small MLP: {type: mlp, hidden: [32]}"),
            (self.equal_lengths && !self.images, "MLP: {type: mlp, hidden: [100, 50]}"),
            (self.series, "GRU: {type: gru, hidden: 32}"),
        ];
        let cases: String =
            cases.iter().filter(|it| it.0).map(|it| format!("      {}\n", it.1)).collect();
        format!("sweep:\n  model:\n    cases:\n{cases}\n")
    }

    fn nodes(&self) -> String {
        let (mut text, mut input) = (String::new(), "data");
        let mut add = |wanted: bool, name, node_type: &str, settings: &str| {
            if wanted {
                text += &format!("  {name}: {{type: {node_type}, input: {input}{settings}}}\n");
                input = name;
            }
        };
        let per = if self.equal_lengths { "feature" } else { "dataset" };
        let task = if self.classifies { "classification" } else { "regression" };
        add(self.gaps && self.series, "filled", "impute", ", method: linear");
        add(self.images, "small", "image", ", steps: {type: resize, width: 96}");
        add(self.thinned, "thinned", "resample", &format!(", points: {MOST_POINTS}"));
        add(
            self.folds.is_some(),
            "folds",
            "split",
            &format!(", folds: {}", self.folds.unwrap_or(0)),
        );
        add(self.gaps && !self.series, "filled", "impute", ", method: median");
        add(!self.images, "scaled", "normalize", &format!(", method: zscore, per: {per}"));
        let epochs = if self.images { 30 } else { 100 };
        add(true, "net", "train", &format!(", task: {task}, model: $model, epochs: {epochs}"));
        add(true, "scores", "evaluate", "");
        add(true, "results", "table", ", rows: model, columns: metric, formats: [md, csv]");
        text
    }
}
