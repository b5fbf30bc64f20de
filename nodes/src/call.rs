//! The `call` node.

use anyhow::{Context as _, Result, bail, ensure};
use labsweep_data::{About, Dataset, Label, TRAIN, Targets};
use labsweep_engine::{Artifact, Check, Context, Facts, Gather, Kind, Node, Output, Report, Rows};
use labsweep_report::table::{Notation, terminal};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{CALLED, FORECAST, TASK};
use crate::value::forecast::Forecasts;
use crate::value::model::Predictions;
use crate::value::{Stored, dataset};

/// Calls each series positive or negative by the end of its forecast, and lists that in `<node>.csv`.
///
/// `evaluate` scores the calls against the samples' targets, as it does a classifier's. The calls
/// of samples without a target are printed.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    /// A forecast that ends above this is positive. By default, the value that best tells the
    /// classes in `train` apart by their measured ends.
    threshold: Option<f64>,
    /// The class of a positive call.
    positive: String,
    /// The class of a negative call. By default, the only other one.
    negative: Option<String>,
    /// The axis that sweeps the origin. A series is then positive from its critical origin: the
    /// first of `running` in a row whose forecasts end above the threshold.
    over: Option<String>,
    /// With `over`, how many origins in a row it takes.
    #[schemars(range(min = 1))]
    running: usize,
    /// With `over`, leaves out the origins after this one, to see how early the calls are right.
    until: Option<f64>,
}

impl Default for Call {
    fn default() -> Self {
        let positive = "positive".to_owned();
        Self { threshold: None, positive, negative: None, over: None, running: 3, until: None }
    }
}

/// What an exported model needs to call new series.
#[derive(Serialize, Deserialize)]
struct Rule {
    threshold: f64,
    positive: Label,
    negative: Label,
}

impl Stored for Rule {
    const NAME: &'static str = "rule";
}

/// What the forecasts of one series come to.
struct Verdict {
    /// By how much the best run of forecasts stays above the threshold.
    margin: f64,
    /// The first and the last origin of the first run that does.
    critical: Option<(f64, f64)>,
}

impl Call {
    fn classes(&self, targets: &Targets) -> Result<(Label, Label)> {
        let classes = targets.classes();
        let find = |key: &str, name: &str| match classes.iter().find(|class| class.is(name)) {
            Some(&class) => Ok(class.clone()),
            // With one class at most, as on a plate of blanks, the other cannot be among them.
            None if classes.len() < 2 => Ok(Label { text: name.to_owned(), quantity: None }),
            None => {
                let hint = suggest(name, classes.iter().map(|class| &class.text));
                bail!("`{key}` is `{name}`, which is no class: {hint}")
            }
        };
        let positive = find("positive", &self.positive)?;
        let others: Vec<_> = classes.iter().filter(|class| ***class != positive).collect();
        let negative = match (&self.negative, &others[..]) {
            (Some(name), _) => find("negative", name)?,
            (None, []) => find("negative", "negative")?,
            (None, [other]) => (**other).clone(),
            (None, _) => bail!("there are {} classes: say which is `negative`", classes.len()),
        };
        ensure!(positive != negative, "`positive` and `negative` are the same class");
        Ok((positive, negative))
    }

    fn rule(&self, data: &Dataset, forecasts: &Forecasts) -> Result<Rule> {
        let (positive, negative) = self.classes(&data.targets)?;
        let end = |sample: usize| {
            let label = data.targets.labels[sample].as_ref();
            let label = label.filter(|it| [&positive, &negative].contains(it))?;
            Some((forecasts.measured(data, sample).at(forecasts.to)?, *label == positive))
        };
        let fitted =
            || best_threshold(data.parts.samples(TRAIN).into_iter().filter_map(end).collect());
        let threshold = self.threshold.or_else(fitted).context(
            "it needs a `threshold`, as `train` has no finished series of both classes to find one on",
        )?;
        Ok(Rule { threshold, positive, negative })
    }

    /// The forecasts at each origin that counts, earliest first.
    fn forecasts(&self, task: &Context) -> Result<Vec<Forecasts>> {
        let mut all = Vec::new();
        for input in task.inputs() {
            let output = input.output.as_ref().context("the forecast at one origin failed")?;
            let is_alike = |name| {
                output.get(name).map(|it| it.digest())
                    == task.input().get(name).map(|it| it.digest())
            };
            ensure!(
                [dataset::Ids::NAME, labsweep_data::Parts::NAME].into_iter().all(is_alike),
                "the samples differ between origins, so `over` must name an axis that sets the origin alone"
            );
            all.push(Forecasts::read(task, output)?);
        }
        all.sort_by(|a, b| a.origin.total_cmp(&b.origin));
        ensure!(
            all.windows(2).all(|pair| pair[0].origin < pair[1].origin),
            "two forecasts have the same origin, so `over` does not name the axis that sets it"
        );
        all.retain(|it| self.until.is_none_or(|until| it.origin <= until));
        ensure!(
            all.len() >= self.run_length(),
            "it takes {} origins in a row, and there are {}: add some, or lower `running`",
            self.run_length(),
            all.len()
        );
        Ok(all)
    }

    fn run_length(&self) -> usize {
        if self.over.is_some() { self.running } else { 1 }
    }

    /// `ends` are origins with their forecasts' ends. `None` while there are too few.
    fn judge(&self, ends: &[(f64, f64)], threshold: f64) -> Option<Verdict> {
        let margin =
            |run: &[(f64, f64)]| run.iter().map(|it| it.1 - threshold).fold(f64::MAX, f64::min);
        let mut runs = ends.windows(self.run_length());
        Some(Verdict {
            margin: runs.clone().map(margin).reduce(f64::max)?,
            critical: runs
                .find(|run| margin(run) > 0.0)
                .map(|run| (run[0].0, run[run.len() - 1].0)),
        })
    }
}

/// The cut that sorts most ends rightly, in the middle of its gap. Of equals, the widest gap's.
fn best_threshold(mut ends: Vec<(f64, bool)>) -> Option<f64> {
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    let has_both = ends.iter().any(|it| it.1) && ends.iter().any(|it| !it.1);
    let cuts = ends.windows(2).scan(0, |gain, pair| {
        *gain += if pair[0].1 { -1 } else { 1 };
        Some((*gain, pair[1].0 - pair[0].0, pair[0].0.midpoint(pair[1].0)))
    });
    let cuts = cuts.filter(|cut| has_both && cut.1 > 0.0);
    cuts.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|cut| cut.2)
}

impl Node for Call {
    fn identity() -> (&'static str, u32) {
        ("call", 1)
    }

    fn gathers(&self, axis: &str) -> Gather {
        if self.over.as_deref() == Some(axis) { Gather::Every } else { Gather::No }
    }

    fn check(&self, check: &mut Check) -> Facts {
        let facts = check.input(&[Kind::Model]);
        if check.is_wired() && (facts.get(FORECAST).is_none() || facts.get(CALLED).is_some()) {
            check.refuse(
                "input",
                "its input is no forecast",
                "name a `train` node with `task: forecast`",
            );
        }
        match &self.over {
            Some(axis) if check.is_wired() && check.axes().is_empty() => {
                let message = format!("the input of `{}` has no axis `{axis}`", check.name());
                check.refuse("over", message, "name the axis that `origin` is set to");
            }
            None if self.until.is_some() || self.running != Self::default().running => {
                let key = if self.until.is_some() { "until" } else { "running" };
                check.refuse(
                    key,
                    format!("`{key}` needs several origins"),
                    "name their axis in `over`",
                );
            }
            _ => {}
        }
        facts.with(TASK, "classification").with(CALLED, check.name())
    }

    fn keep(&self, output: &Artifact, task: &Context) -> Result<Artifact> {
        Ok(Rule::read(task, output)?.alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (all, data) = (self.forecasts(task)?, dataset::read(task, task.input())?);
        let rule = match task.is_predicting() {
            true => Rule::read(task, task.fitted())?,
            false => self.rule(&data, &all[0])?,
        };
        let mut classes = vec![rule.negative.clone(), rule.positive.clone()];
        classes.sort();
        let mut predictions = Predictions {
            samples: Vec::new(),
            outputs: Vec::new(),
            classes,
            ..Stored::read(task, task.input())?
        };
        let headings = [
            "id",
            "part",
            "target",
            "call",
            "origin",
            "forecast",
            "threshold",
            "critical",
            "decided",
        ];
        let width = headings.len() - if self.over.is_some() { 0 } else { 2 };
        let (mut rows, mut printed) = (Rows::new(headings[..width].iter().copied()), Vec::new());
        let targets = data.targets.texts();
        for sample in 0..data.len() {
            let end = |it: &Forecasts| Some((it.origin, it.curves[sample].as_ref()?.end().1));
            let ends: Vec<_> = all.iter().map_while(end).collect();
            if ends.is_empty() && data.parts[sample].is_train() {
                continue;
            }
            let verdict = self.judge(&ends, rule.threshold);
            let critical = verdict.as_ref().and_then(|it| it.critical);
            let call = match verdict {
                Some(Verdict { margin, .. }) if critical.is_some() || ends.len() == all.len() => {
                    // A tie would go to the first class, and a forecast at the threshold is negative.
                    let margin = if margin == 0.0 { -f64::MIN_POSITIVE } else { margin };
                    let score =
                        |class: &Label| if *class == rule.positive { margin } else { -margin };
                    predictions.outputs.extend(predictions.classes.iter().map(score));
                    predictions.samples.push(sample);
                    if critical.is_some() { &rule.positive.text } else { &rule.negative.text }
                }
                _ => "pending",
            };
            let (origin, forecast) = ends.last().copied().unzip();
            let (first, last) = critical.unzip();
            let cells = |write: fn(f64) -> String| {
                let exact = |number: Option<f64>| number.map(|it| it.to_string());
                let numbers = [
                    exact(origin),
                    forecast.map(write),
                    Some(write(rule.threshold)),
                    exact(first),
                    exact(last),
                ];
                let words = [&data.ids[sample], &data.parts[sample].name, &targets[sample], call]
                    .map(str::to_owned);
                words
                    .into_iter()
                    .chain(numbers.map(Option::unwrap_or_default))
                    .take(width)
                    .collect::<Vec<_>>()
            };
            rows.push(cells(|number| number.to_string()));
            if targets[sample].is_empty() {
                let mut row = cells(|number| Notation::fitting([number]).write(number));
                row.drain(1..3);
                printed.push(row);
            }
        }
        let columns = [&rows.columns[..1], &rows.columns[3..]].concat();
        let text =
            if printed.is_empty() { String::new() } else { terminal::columns(&columns, &printed) };

        let mut value = task.input().clone();
        // Any origin that leaks taints the call.
        for input in task.inputs().iter().flat_map(|input| &input.output) {
            let about = About::read(task, input)?;
            value = if about.leak.is_some() { about.onto(value) } else { value };
        }
        Ok(Output {
            value: rule.onto(predictions.onto(value)),
            report: Report { text, ..rows.into() },
        })
    }
}
