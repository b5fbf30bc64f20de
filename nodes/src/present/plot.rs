//! The `plot` node.

use std::sync::OnceLock;

use anyhow::Result;
use labsweep_data::{About, Form, Shape, TRAIN, VALIDATION};
use labsweep_engine::{Check, Context, Facts, Kind, Node, Output, Report};
use labsweep_report::calibration::Calibration;
use labsweep_report::figure::{self, COLUMN_WIDTHS, Chart, Figure, Format};
use labsweep_report::{CLASS, Selection, SpreadKind, Swept};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::focus::{Focus, Shown, check_kind, check_unused};
use super::{Exhibits, outlooks, photos, presents_a_sweep, signals};
use crate::facts::{DETECTED, FORECAST};
use crate::value::Stored;
use crate::value::forecast::Forecasts;
use crate::value::gathered::Gathered;
use crate::value::model::{History, Predictions};
use crate::value::pictures::Finds;
use crate::value::scores::Scored;

/// Draws scores, predictions, training or signals as a figure at a journal's column width.
///
/// Repeats and folds are gathered. Any other axis that is neither placed nor fixed gives a figure
/// for each of its values, as `<node>-<value>.<format>`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Plot {
    /// What to draw. By default `line` of scores, `forecast` of forecasts, `learning` of another model,
    /// `signals` of series, `images` of images and their finds, `scatter` of a table and `calibration` of curves.
    kind: Option<Drawing>,
    /// The axis along x, for `line`, `bar` and `heatmap`. By default, the one with most values.
    /// For `scatter`, a column, and for `end-points`, the axis of origins.
    x: Option<String>,
    /// The axis along y of a `heatmap`, or the column along y of a `scatter`.
    y: Option<String>,
    /// The axes that tell lines apart. The first sets the colour, and the others the dashes.
    series: Vec<String>,
    /// The axes that tell panels apart. Of two, the last runs across.
    panels: Vec<String>,
    #[serde(flatten)]
    shown: Shown,
    #[serde(flatten)]
    focus: Focus,
    /// What the whiskers or bands show.
    spread: SpreadKind,
    /// The most `signals` to draw of each series in a panel, by default 20. Of forecasts and images, the most
    /// samples, by default 6.
    #[schemars(range(min = 1, max = 1000))]
    most: Option<usize>,
    /// The title along x.
    x_title: Option<String>,
    /// The title along y.
    y_title: Option<String>,
    /// The lowest and highest x.
    #[schemars(length(equal = 2))]
    x_range: Option<Vec<f64>>,
    /// The lowest and highest y, or shade of a `heatmap`.
    #[schemars(length(equal = 2))]
    y_range: Option<Vec<f64>>,
    /// Whether x is logarithmic. By default it is if its values grow by factors.
    x_log: Option<bool>,
    /// Whether y is logarithmic.
    y_log: Option<bool>,
    /// Whether all panels cover the same ranges.
    same_scales: bool,
    /// How many panels stand side by side.
    #[schemars(range(min = 1))]
    columns: Option<usize>,
    /// A column width or millimetres. By default `single` for one panel, and else `double`.
    width: Option<Width>,
    /// In millimetres. By default it follows from the content.
    #[schemars(range(min = 20, max = 1000))]
    height: Option<f64>,
    /// Whether small print says what was averaged. Warnings are always printed.
    notes: bool,
    /// The files to write.
    formats: Vec<Format>,
    /// The resolution of a PNG.
    #[schemars(range(min = 50, max = 1200))]
    dpi: u32,
}

impl Default for Plot {
    fn default() -> Self {
        Self {
            kind: None,
            x: None,
            y: None,
            series: Vec::new(),
            panels: Vec::new(),
            shown: Shown::default(),
            focus: Focus::default(),
            spread: SpreadKind::Sd,
            most: None,
            x_title: None,
            y_title: None,
            x_range: None,
            y_range: None,
            x_log: None,
            y_log: None,
            same_scales: true,
            columns: None,
            width: None,
            height: None,
            notes: true,
            formats: vec![Format::Svg, Format::Pdf, Format::Png],
            dpi: 300,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Drawing {
    /// A metric against an axis.
    Line,
    /// A bar for each value of an axis.
    Bar,
    /// A metric as shades over two axes.
    Heatmap,
    /// The loss after each epoch. Its input is a `train` node.
    Learning,
    /// How often each class was taken for each other.
    Confusion,
    /// The true against the false positive rate.
    Roc,
    /// Precision against recall.
    PrecisionRecall,
    /// Each predicted quantity against the true one.
    Predicted,
    /// The mean prediction at each true level, with the line through those.
    Levels,
    /// Held-out series with their forecasts, each in a panel. `where: {sample: …}` picks them.
    Forecast,
    /// The end of their forecasts against the origin.
    EndPoints,
    /// The standards and curve of a `calibrate` node.
    Calibration,
    /// The series of the first input. A second, later one adds its segments and rejected samples.
    Signals,
    /// Images, with what `detect` or `chains` found in them. `where: {sample: …}` picks them.
    Images,
    /// Each sample of a table as a point on the columns `x` and `y`: by default, its first two.
    Scatter,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Width {
    Columns(Columns),
    Millimetres(#[schemars(range(min = 40, max = 1000))] f64),
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Columns {
    /// One column: 89 mm.
    Single,
    /// A column and a half: 136 mm.
    Wide,
    /// Two columns: 183 mm.
    Double,
}

/// A figure that is ready to be converted.
pub(super) struct Drawn {
    /// What tells it from the others of its node.
    pub name: String,
    pub title: String,
    pub svg: String,
}

impl Plot {
    /// An input is `special` if it is a model that forecasts, or a table of what is in images.
    fn drawing(&self, input: Kind, special: bool) -> Drawing {
        self.kind.unwrap_or(match input {
            Kind::Images => Drawing::Images,
            Kind::Table if special => Drawing::Images,
            Kind::Model if special => Drawing::Forecast,
            Kind::Scores => Drawing::Line,
            Kind::Model => Drawing::Learning,
            Kind::Curves => Drawing::Calibration,
            Kind::Table => Drawing::Scatter,
            _ => Drawing::Signals,
        })
    }

    fn chart(&self, selection: Selection) -> Chart {
        let range = |range: &Option<Vec<f64>>| range.as_ref().map(|ends| (ends[0], ends[1]));
        Chart {
            x: self.x.clone(),
            y: self.y.clone(),
            series: self.series.clone(),
            panels: self.panels.clone(),
            columns: self.columns,
            selection,
            labels: self.focus.labels(),
            spread: self.spread,
            x_title: self.x_title.clone(),
            y_title: self.y_title.clone(),
            x_range: range(&self.x_range),
            y_range: range(&self.y_range),
            x_log: self.x_log,
            y_log: self.y_log,
            own_scales: !self.same_scales,
            width: self.width.map(|width| match width {
                Width::Columns(columns) => COLUMN_WIDTHS[columns as usize],
                Width::Millimetres(width) => width,
            }),
            height: self.height,
            caption: self.focus.caption.clone(),
            no_notes: !self.notes,
        }
    }

    fn figures(&self, task: &Context, gathered: Gathered, chart: Chart) -> Result<Vec<Drawn>> {
        let blobs = [
            (Scored::NAME, Kind::Scores),
            (Predictions::NAME, Kind::Model),
            (Swept::<Calibration>::NAME, Kind::Curves),
        ];
        let input = blobs.iter().find(|(blob, _)| task.input().get(blob).is_some());
        let scores = || gathered.scores(task, &self.shown.metrics);
        let input = match input {
            Some(input) => input.1,
            None => match Shape::read(task, task.input())?.form {
                Form::Table => Kind::Table,
                Form::Series => Kind::Series,
                Form::Images => Kind::Images,
            },
        };
        let special =
            if input == Kind::Table && self.x.is_none() { Finds::NAME } else { Forecasts::NAME };
        let figures = match self.drawing(input, task.input().get(special).is_some()) {
            Drawing::Images => {
                return photos::galleries(
                    task,
                    &gathered,
                    &chart,
                    self.most.unwrap_or(6),
                    self.dpi,
                );
            }
            drawing @ (Drawing::Forecast | Drawing::EndPoints) => {
                match outlooks::gather(task, &gathered, &chart, self.most.unwrap_or(6))? {
                    none if none.runs.is_empty() => Vec::new(),
                    outlooks if drawing == Drawing::Forecast => chart.forecasts(&outlooks)?,
                    outlooks => chart.end_points(&outlooks)?,
                }
            }
            Drawing::Line => chart.lines(&scores()?)?,
            Drawing::Bar => chart.bars(&scores()?)?,
            Drawing::Heatmap => chart.heat_maps(&scores()?)?,
            Drawing::Learning => chart.learning(&histories(task, &gathered)?)?,
            Drawing::Confusion => chart.confusion(&gathered.predictions(task)?)?,
            Drawing::Roc => chart.roc(&gathered.predictions(task)?)?,
            Drawing::PrecisionRecall => chart.precision_recall(&gathered.predictions(task)?)?,
            Drawing::Predicted => chart.parity(&gathered.predictions(task)?)?,
            Drawing::Levels => chart.levels(&gathered.predictions(task)?)?,
            Drawing::Calibration => chart.calibration(&Stored::read(task, task.input())?)?,
            Drawing::Signals | Drawing::Scatter => {
                signals::figures(task, gathered, chart, self.most.unwrap_or(20))?
            }
        };
        let drawn = |figure: &Figure| {
            let differs = |entry: &&_| figures.iter().any(|other| !other.scope.contains(entry));
            let name = figure.scope.iter().filter(differs).map(|it| format!("-{}", it.1)).collect();
            Ok(Drawn { name, title: figure.title(), svg: figure.svg()? })
        };
        figures.iter().map(drawn).collect()
    }

    /// Each figure in each format.
    fn report(&self, task: &Context, figures: Vec<Drawn>) -> Result<Report> {
        let jobs =
            (0..figures.len()).flat_map(|at| self.formats.iter().map(move |format| (at, format)));
        let jobs: Vec<_> = jobs.map(|job| (job, OnceLock::new())).collect();
        task.for_each(jobs.len(), &|job| {
            let ((at, format), file) = &jobs[job];
            file.get_or_init(|| format.convert(&figures[*at].svg, self.dpi));
        });
        let mut files = Vec::new();
        for ((at, format), file) in jobs {
            files.push((
                format!("{}.{}", figures[at].name, format.extension()),
                file.into_inner().expect("each job ran")?,
            ));
        }
        let figures = figures.into_iter().map(|it| (it.title, it.svg)).collect();
        Ok(Report {
            files,
            exhibits: Exhibits { figures, ..Exhibits::default() }.to_bytes(),
            ..Report::default()
        })
    }
}

/// The losses of each training. A model that is not trained by epochs has none.
fn histories(task: &Context, gathered: &Gathered) -> Result<Swept<figure::History>> {
    gathered.read(|_, artifact| {
        if artifact.get(History::NAME).is_none() {
            return Ok(Vec::new());
        }
        let (epochs, about) = (History::read(task, artifact)?.epochs, About::read(task, artifact)?);
        let parts = labsweep_data::Parts::read(task, artifact)?;
        let leaks = about.leak.is_some()
            || parts.distinct().iter().any(|it| it.name == VALIDATION && it.leak.is_some());
        let train = (TRAIN, epochs.iter().map(|epoch| epoch.loss).collect::<Vec<_>>(), false);
        let validation =
            (VALIDATION, epochs.iter().filter_map(|it| it.validation_loss).collect(), leaks);
        let curves = [train, validation].into_iter().filter(|curve| !curve.1.is_empty());
        let marked = |(part, losses, leaks): (&str, _, _)| {
            (figure::History { part: part.into(), losses }, leaks, about.simulated)
        };
        Ok(curves.map(marked).collect())
    })
}

impl Node for Plot {
    fn identity() -> (&'static str, u32) {
        ("plot", 1)
    }

    presents_a_sweep!();

    fn check(&self, check: &mut Check) -> Facts {
        use Drawing::*;
        let inputs = check.inputs(&[
            Kind::Scores,
            Kind::Model,
            Kind::Series,
            Kind::Table,
            Kind::Images,
            Kind::Curves,
        ]);
        let drawing = self.drawing(
            inputs[0].kind,
            inputs[0].kind == Kind::Model && inputs[0].get(FORECAST).is_some(),
        );
        let (kind, task, own): (_, _, Option<&[&str]>) = match drawing {
            Line | Bar | Heatmap => (Kind::Scores, None, Some(&["metric", "part"])),
            Learning => (Kind::Model, None, Some(&["part"])),
            Forecast | EndPoints => (Kind::Model, None, Some(&[figure::SAMPLE])),
            Confusion => (Kind::Scores, Some("classification"), Some(&["part"])),
            Roc | PrecisionRecall => (Kind::Scores, Some("classification"), Some(&["part", CLASS])),
            Predicted | Levels => (Kind::Scores, Some("regression"), Some(&["part"])),
            Calibration => (Kind::Curves, None, None),
            Signals => (Kind::Series, None, None),
            Scatter => (Kind::Table, None, None),
            Images if inputs[0].get(DETECTED).is_some() => {
                (Kind::Table, None, Some(&[figure::SAMPLE]))
            }
            Images => (Kind::Images, None, Some(&[figure::SAMPLE])),
        };
        check_kind(check, &inputs, &[kind], task);
        if matches!(drawing, Forecast | EndPoints)
            && check.is_wired()
            && inputs.iter().any(|it| it.get(FORECAST).is_none())
        {
            check.refuse(
                "kind",
                "this `kind` shows forecasts",
                "name a `train` node with `task: forecast`",
            );
        } else if drawing == EndPoints && self.x.is_none() {
            check.refuse("kind", "it needs the axis that sweeps the origin", "name that in `x`");
        }
        if drawing == Calibration {
            check.input(&[Kind::Curves]);
        }
        let [x, y] = [("x", self.x.as_slice()), ("y", self.y.as_slice())];
        self.focus.check(
            check,
            &inputs,
            &[x, y, ("series", &self.series), ("panels", &self.panels)],
            own,
        );
        self.shown.check(check, &inputs, true);
        let is_of_scores = matches!(drawing, Line | Bar | Heatmap);
        check_unused(
            check,
            &[
                ("x", !is_of_scores && !matches!(drawing, Scatter | EndPoints) && self.x.is_some()),
                ("y", !matches!(drawing, Heatmap | Scatter) && self.y.is_some()),
                ("metrics", !is_of_scores && !self.shown.metrics.is_empty()),
                (
                    "series",
                    matches!(drawing, Heatmap | Confusion | Images) && !self.series.is_empty(),
                ),
                ("panels", drawing == Images && !self.panels.is_empty()),
            ],
        );
        for (key, range) in [("x_range", &self.x_range), ("y_range", &self.y_range)] {
            if range.as_ref().is_some_and(|ends| ends[0] >= ends[1]) {
                check.refuse(key, format!("`{key}` must rise"), "write the lowest value first");
            }
        }
        Facts::new(Kind::Files)
    }

    fn run(&self, task: &Context) -> Result<Output> {
        // A `calibrate` node that had nothing to show gives nothing.
        if task.input().iter().next().is_none() {
            return Ok(Output::default());
        }
        self.focus.run(task, &self.shown.part, |gathered, selection| {
            let figures = self.figures(task, gathered, self.chart(selection))?;
            Ok(Output { report: self.report(task, figures)?, ..Output::default() })
        })
    }
}
