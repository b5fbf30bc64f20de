//! The `segment` node.

use anyhow::{Result, ensure};
use labsweep_data::Targets;
use labsweep_data::segment::{self, Boundaries, Detection, Segmentation, Step, read_steps};
use labsweep_engine::{Artifact, Check, Context, Facts, Kind, Node, Output, Report, Rows, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::dataset;

/// More values than this, in all the windows together, are refused.
const MOST_VALUES: usize = 1_000_000_000;

/// Cuts recordings into segments: at listed steps, at detected steps, or into windows.
///
/// A segment stays in its recording's group, and its times start from 0. With `length` beside
/// `steps` or `detect`, each step is cut into windows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Segment {
    /// A list of steps, or a table of them with the columns `file`, `start`, `end` and `label`.
    steps: Option<Steps>,
    /// Finds the steps in the signal itself.
    #[serde(default)]
    detect: Detect,
    /// The time to leave out at the start of each step, as while a sensor settles.
    #[serde(default)]
    #[schemars(range(min = 0))]
    skip: f64,
    /// The points in each window.
    #[schemars(range(min = 1))]
    length: Option<usize>,
    /// The points from the start of one window to the next. By default, `length`.
    #[schemars(range(min = 1))]
    stride: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Steps {
    File(String),
    List(#[schemars(length(min = 1))] Vec<Step>),
}

impl Steps {
    pub fn wanted(&self) -> Option<Wanted> {
        let Self::File(path) = self else { return None };
        Some(Wanted { role: "steps".to_owned(), patterns: vec![path.clone()], side: true })
    }

    pub fn read(&self, task: &Context) -> Result<Vec<Step>> {
        let Self::List(steps) = self else {
            let files = task.files("steps").iter().map(|file| read_steps(&file.path));
            return Ok(files.collect::<Result<Vec<_>>>()?.concat());
        };
        Ok(steps.clone())
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Detect {
    Switch(bool),
    With(Detection),
}

impl Default for Detect {
    fn default() -> Self {
        Self::Switch(false)
    }
}

impl Segment {
    fn detection(&self) -> Option<Detection> {
        match &self.detect {
            Detect::Switch(on) => on.then(Detection::default),
            Detect::With(detection) => Some(detection.clone()),
        }
    }
}

impl Node for Segment {
    fn identity() -> (&'static str, u32) {
        ("segment", 1)
    }

    fn files(&self) -> Vec<Wanted> {
        self.steps.iter().flat_map(Steps::wanted).collect()
    }

    fn check(&self, check: &mut Check) -> Facts {
        match (&self.steps, self.detection(), self.length) {
            (Some(_), Some(_), _) => {
                check.refuse(
                    "detect",
                    "steps are both listed and detected",
                    "remove `steps` or `detect`",
                );
            }
            (None, None, None) => {
                let message = format!("`{}` does not say where to cut", check.name());
                check.refuse("", message, "add `steps`, `detect: true` or `length`");
            }
            (.., None) if self.stride.is_some() => {
                check.refuse("stride", "`stride` needs windows", "add `length`");
            }
            _ => {}
        }
        check.input(&[Kind::Series])
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let data = dataset::read(task, task.input())?;
        let listed = self.steps.as_ref().map(|steps| steps.read(task)).transpose()?;
        ensure!(
            !task.is_predicting() || listed.as_ref().is_none_or(|steps| !steps.is_empty()),
            "it needs the times of the steps: write `--set steps=FILE`, with a column `start`"
        );
        let detection = self.detection();
        let boundaries = match (&listed, &detection) {
            (Some(steps), _) => Boundaries::Listed(steps),
            (_, Some(detection)) => Boundaries::Detected(detection),
            _ => Boundaries::None,
        };
        let windows = self.length.map(|length| (length, self.stride.unwrap_or(length)));
        let (pieces, notes) =
            Segmentation { boundaries, skip: self.skip, windows }.pieces(&data)?;
        let size =
            pieces.iter().map(|piece| piece.points.len()).sum::<usize>() * data.values.width();
        ensure!(
            size <= MOST_VALUES,
            "the segments would hold over {MOST_VALUES} values: raise `stride`"
        );

        let mut segments = segment::cut(&data, &pieces);
        if task.is_predicting() {
            segments.targets = Targets::none(segments.len());
        }
        let mut rows = Rows::new(["id", "recording", "start", "end", "points", "label"]);
        let labels = segments.targets.texts();
        for (at, piece) in pieces.iter().enumerate() {
            let times = &data.times.grids[piece.recording].0[piece.points.clone()];
            let span =
                [times[0], times[times.len() - 1], times.len() as f64].map(|it| it.to_string());
            let names = [&segments.ids[at], &data.ids[piece.recording]];
            rows.push(names.into_iter().chain(&span).chain([&labels[at]]));
        }
        Ok(Output { value: dataset::write(segments), report: Report { notes, ..rows.into() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
