//! Turns series into the traces of a `signals` plot, marked with what a later node made of them,
//! and the rows of a table into the points of a `scatter` plot.

use std::collections::{HashMap, HashSet};

use anyhow::{Context as _, Result, ensure};
use indexmap::{IndexMap, IndexSet};
use labsweep_data::{About, Channel, Dataset, Form, Key, Label, Lineage, Shape, Source, Targets};
use labsweep_engine::{Artifact, Context};
use labsweep_report::calibration::with_unit;
use labsweep_report::figure::{Chart, Figure, Segment, Trace};
use labsweep_report::table::Notation;
use labsweep_report::{AxisKind, CLASS, Labels, merge_orders};
use labsweep_schema::suggest;

use crate::value::Stored;
use crate::value::dataset::{self, Ids};
use crate::value::gathered::{At, Gathered, INPUT_AXIS};

/// What tells the traces of any dataset apart. Metadata columns join these when they are named.
const TRAITS: [&str; 6] = ["sample", CLASS, "part", "status", "origin", "channel"];
const STATUSES: [&str; 3] = ["kept", "partly rejected", "rejected"];
/// With more classes than this, a legend of them would be no help.
const MOST_CLASSES: usize = 15;

/// What became of the recordings further down the graph.
#[derive(Default)]
struct Fate {
    rejected: HashSet<String>,
    /// The pieces of each original, by id, on the original's own time axis.
    pieces: HashMap<Key, Vec<(String, Segment)>>,
}

impl Fate {
    fn read(task: &Context, artifact: &Artifact) -> Result<Self> {
        let (ids, lineage) = (Ids::read(task, artifact)?.0, Lineage::read(task, artifact)?);
        let (names, removed) =
            (Targets::read(task, artifact)?.texts(), About::read(task, artifact)?.removed);
        let mut fate = Self::default();
        let mut add = |id: &String, Source { origin, start, end, .. }, name: &str, rejected| {
            let segment = Segment { start, end, name: name.to_owned(), rejected };
            fate.pieces.entry(origin).or_default().push((id.clone(), segment));
        };
        for sample in (0..ids.len()).filter(|&sample| !lineage.synthetic[sample]) {
            add(&ids[sample], lineage.sources[sample][0], &names[sample], false);
        }
        for it in &removed {
            add(&it.id, it.source, it.target.as_ref().map_or("", |label| &label.text), true);
        }
        fate.rejected = removed.into_iter().map(|it| it.id).collect();
        Ok(fate)
    }

    /// The segments cut from a sample, on its time axis. Windows of one step make one segment.
    fn segments(&self, data: &Dataset, sample: usize) -> Vec<Segment> {
        let (source, zero) = (data.lineage.sources[sample][0], data.times.grids[sample].0[0]);
        let prefix = format!("{}#", data.ids[sample]);
        let pieces = self.pieces.get(&source.origin).into_iter().flatten();
        let mut pieces: Vec<_> =
            pieces.filter(|it| it.0.starts_with(&prefix)).map(|it| &it.1).collect();
        pieces.sort_by(|a, b| a.start.total_cmp(&b.start));
        let runs = pieces.chunk_by(|a, b| (&a.name, a.rejected) == (&b.name, b.rejected));
        let own = |time: f64| time - source.start + zero;
        runs.map(|run| Segment {
            start: own(run[0].start),
            end: own(run[run.len() - 1].end),
            ..run[0].clone()
        })
        .collect()
    }
}

/// A trace with its value of each trait.
type Described = (Trace, Vec<Option<String>>);

/// The positions of the columns that are named for x and y, or else of the first two others.
fn plane_of(channels: &[Channel], named: &[Option<String>; 2]) -> Result<[usize; 2]> {
    let names = || channels.iter().map(|channel| &channel.name);
    let mut others = (0..channels.len())
        .filter(|&at| !named.iter().flatten().any(|it| *it == channels[at].name));
    let mut find = |name: &Option<String>| match name {
        None => others.next().context("a scatter plot needs two columns"),
        Some(name) => names()
            .position(|it| it == name)
            .with_context(|| format!("there is no column `{name}`: {}", suggest(name, names()))),
    };
    Ok([find(&named[0])?, find(&named[1])?])
}

/// What to call each class, in order. Too many quantities for a legend `may_merge` into ranges.
fn class_names(targets: &Targets, may_merge: bool) -> IndexMap<&Label, String> {
    // One more than the palette has colours, so that ranges get shades in order.
    const RANGES: usize = 9;
    let classes = targets.classes();
    let merges =
        may_merge && classes.len() > MOST_CLASSES && classes.iter().all(|it| it.quantity.is_some());
    let name = |at: usize| {
        let range = at * RANGES / classes.len();
        let [first, next] = [range, range + 1].map(|it| (it * classes.len()).div_ceil(RANGES));
        let ends = [classes[first], classes[next - 1]].map(|it| it.quantity.unwrap_or_default());
        let [low, high] = ends.map(|end| Notation::fitting([end]).write(end));
        format!("{low} to {high} {}", targets.unit.as_deref().unwrap_or_default()).trim_end().into()
    };
    let named = |at: usize| (classes[at], if merges { name(at) } else { classes[at].text.clone() });
    (0..classes.len()).map(named).collect()
}

fn traces(
    data: &Dataset,
    fate: &Fate,
    columns: &[&str],
    (labels, plane): (&Labels, &[Option<String>; 2]),
) -> Result<Vec<Described>> {
    let columns = columns.iter().map(|name| {
        let hint =
            || format!("an axis of the sweep would do too, or one of `{}`", TRAITS.join("`, `"));
        data.column(name).map_err(|error| anyhow::anyhow!("{error}; {}", hint()))
    });
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let title = |Channel { name, unit }: &Channel| with_unit(&labels.title(name), unit);
    let (channels, mut traces) = (&data.values.shape.channels, Vec::new());
    let plane =
        (data.values.shape.form == Form::Table).then(|| plane_of(channels, plane)).transpose()?;
    let classes = class_names(&data.targets, plane.is_some());
    for (sample, id) in data.ids.iter().enumerate() {
        let segments = if plane.is_some() { Vec::new() } else { fate.segments(data, sample) };
        let status = match segments.iter().filter(|segment| segment.rejected).count() {
            _ if fate.rejected.contains(id) => STATUSES[2],
            0 => STATUSES[0],
            some if some < segments.len() => STATUSES[1],
            _ => STATUSES[2],
        };
        for index in plane.map_or(0..channels.len(), |[_, y]| y..y + 1) {
            let (x, along) = match plane {
                Some([x, _]) => (&channels[x], &data.values.numbers[sample][x..=x]),
                None => (&data.times.axis, &data.times.grids[sample].0[..]),
            };
            let (times, channel) = (along.iter().copied(), &channels[index]);
            let trace = Trace {
                points: times.zip(data.values.channel(sample, index)).collect(),
                x_title: title(x),
                y_title: title(channel),
                segments: segments.clone(),
            };
            let traits = [
                id.as_str(),
                data.targets.labels[sample].as_ref().map_or("", |label| &classes[label]),
                &data.parts[sample].name,
                status,
                if data.lineage.synthetic[sample] { "synthetic" } else { "original" },
                &channel.name,
            ];
            let traits =
                traits.into_iter().chain(columns.iter().map(|column| column[sample].as_str()));
            traces.push((
                trace,
                traits.map(|it| Some(it.to_owned()).filter(|it| !it.is_empty())).collect(),
            ));
        }
    }
    Ok(traces)
}

/// Takes the points of the second input out of `gathered`, and the axes that only they use.
fn take_later<'a>(gathered: &mut Gathered<'a>) -> Result<Vec<(At, &'a Artifact)>> {
    let Some(inputs) = gathered.axes.pop_if(|axis| axis.name == INPUT_AXIS) else {
        return Ok(Vec::new());
    };
    ensure!(inputs.labels.len() == 2, "it takes the series to draw, and at most one later node");
    let mut later = Vec::new();
    gathered.points.retain_mut(|(at, artifact)| {
        let is_first = at.pop() == Some(Some(0));
        later.extend(artifact.filter(|_| !is_first).map(|artifact| (at.clone(), artifact)));
        is_first
    });
    Ok(later)
}

pub fn figures(
    task: &Context,
    mut gathered: Gathered,
    mut chart: Chart,
    most: usize,
) -> Result<Vec<Figure>> {
    let is_table = Shape::read(task, task.input())?.form == Form::Table;
    // Of tables, a second input is one more to draw.
    let later = if is_table { Vec::new() } else { take_later(&mut gathered)? };
    let plane = [chart.x.take(), chart.y.take()];
    // Repeats and folds of a dataset would only hide each other, so the first is shown.
    for axis in gathered.axes.iter().filter(|axis| axis.kind != AxisKind::Swept) {
        if !chart.series.contains(&axis.name) && !chart.panels.contains(&axis.name) {
            chart.selection.entry(axis.name.clone()).or_insert_with(|| axis.labels[..1].to_vec());
        }
    }
    gathered.narrow(&mut chart.selection);
    let is_swept = |name: &str| gathered.axes.iter().any(|axis| axis.name == name);
    let named = chart.series.iter().chain(&chart.panels).chain(chart.selection.keys());
    let named: IndexSet<_> = named.cloned().collect();
    let columns: Vec<_> = named
        .iter()
        .map(String::as_str)
        .filter(|it| !is_swept(it) && !TRAITS.contains(it))
        .collect();

    let mut all = gathered.read(|at, artifact| {
        let agrees =
            |other: &At| at.iter().zip(other).all(|(a, b)| a.is_none() || b.is_none() || a == b);
        let fate = later.iter().find(|it| agrees(&it.0)).map(|it| Fate::read(task, it.1));
        let data = dataset::read(task, artifact)?;
        let traces = traces(
            &data,
            &fate.transpose()?.unwrap_or_default(),
            &columns,
            (&chart.labels, &plane),
        )?;
        Ok(traces.into_iter().map(|trace| (trace, false, data.about.simulated)).collect())
    })?;
    let classes = gathered.read(|_, artifact| {
        let classes = class_names(&Targets::read(task, artifact)?, is_table)
            .into_values()
            .collect::<IndexSet<_>>();
        Ok(vec![(Vec::from_iter(classes), false, false)])
    })?;
    let classes = merge_orders(classes.runs.iter().map(|run| Vec::as_slice(&run.value)));
    for (at, name) in TRAITS.iter().chain(&columns).enumerate().filter(|(_, name)| !is_swept(name))
    {
        let order = if *name == CLASS {
            classes.clone()
        } else {
            STATUSES.iter().chain(&["original"]).map(|it| it.to_string()).collect()
        };
        all.add_axis(name, &order, |trace| trace.1[at].clone());
    }

    let values =
        |name: &str| all.axes.iter().find(|axis| axis.name == name).map_or(0, |it| it.labels.len());
    let is_free = |name: &str| values(name) > 1 && !named.contains(name);
    chart.panels.extend(is_free("channel").then(|| "channel".to_owned()));
    let usual =
        ["status", CLASS].into_iter().find(|name| is_free(name) && values(name) <= MOST_CLASSES);
    chart.series.extend(usual.filter(|_| chart.series.is_empty()).map(str::to_owned));
    let traits = all.axes.len() - gathered.axes.len();
    let all = all.map(|trace| trace.0);
    Ok(if is_table { chart.scatter(&all, traits) } else { chart.signals(&all, traits, most) }?)
}
