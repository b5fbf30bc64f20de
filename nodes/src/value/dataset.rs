//! A dataset as separately hashed columns, so that a node reads and writes only those it needs.

use std::collections::BTreeMap;

use anyhow::Result;
use labsweep_data::statistics::mean_and_sd;
use labsweep_data::{
    About, Channel, Dataset, Form, Lineage, Metadata, Parts, Ragged, Shape, TRAIN,
};
use labsweep_data::{Targets, Times, Values};
use labsweep_engine::{Artifact, Context, Output, Report, Rows};
use labsweep_report::table::terminal;
use serde::{Deserialize, Serialize};

use super::Stored;
use super::pictures::Pictures;

/// The metadata that says what is amiss with a sample that was kept all the same.
pub const FLAG: &str = "flag";
const NUMBERS: &str = "numbers";
const _: () = assert!(cfg!(target_endian = "little"), "numbers are stored as they lie in memory");

#[derive(Serialize, Deserialize)]
pub struct Ids(pub Vec<String>);

/// Where each sample's numbers end.
#[derive(Serialize, Deserialize)]
pub struct Ends(pub Vec<usize>);

macro_rules! columns {
    ($($column:ty = $name:literal),*) => {
        $(impl Stored for $column { const NAME: &'static str = $name; })*
    };
}

columns!(
    About = "about",
    Ids = "ids",
    Shape = "shape",
    Ends = "ends",
    Times = "times",
    Targets = "targets",
    Metadata = "metadata",
    Parts = "parts",
    Lineage = "lineage"
);

struct Numbers(Vec<f64>);

impl AsRef<[u8]> for Numbers {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

pub fn read_values(task: &Context, artifact: &Artifact) -> Result<Values> {
    let bytes = task.read(artifact, NUMBERS)?;
    let items = bytes.as_chunks().0.iter().map(|&number| f64::from_le_bytes(number)).collect();
    let numbers = Ragged { ends: Ends::read(task, artifact)?.0, items };
    Ok(Values { shape: Shape::read(task, artifact)?, numbers })
}

pub fn with_values(artifact: Artifact, Values { shape, numbers }: Values) -> Artifact {
    shape.onto(Ends(numbers.ends).onto(artifact)).with(NUMBERS, Numbers(numbers.items))
}

/// The bytes that a dataset's numbers take in memory.
pub fn size(artifact: &Artifact) -> u64 {
    artifact.get(NUMBERS).map_or(0, |blob| blob.size())
}

pub fn read(task: &Context, artifact: &Artifact) -> Result<Dataset> {
    let values = read_values(task, artifact)?;
    let pictures = (values.shape.form == Form::Images).then(|| Pictures::read(task, artifact));
    Ok(Dataset {
        pictures: pictures.transpose()?.map(|it| it.0).unwrap_or_default(),
        about: Stored::read(task, artifact)?,
        ids: Ids::read(task, artifact)?.0,
        values,
        times: Stored::read(task, artifact)?,
        targets: Stored::read(task, artifact)?,
        metadata: Stored::read(task, artifact)?,
        parts: Stored::read(task, artifact)?,
        lineage: Stored::read(task, artifact)?,
    })
}

pub fn write(data: Dataset) -> Artifact {
    let Dataset { about, ids, values, times, targets, metadata, parts, lineage, pictures } = data;
    let artifact = if values.shape.form == Form::Images {
        Pictures(pictures).alone()
    } else {
        Artifact::default()
    };
    let artifact = targets.onto(times.onto(Ids(ids).onto(about.onto(artifact))));
    with_values(lineage.onto(parts.onto(metadata.onto(artifact))), values)
}

/// The columns that say what each sample is, unread: all but its values and times.
pub fn descriptions(artifact: &Artifact) -> Artifact {
    let names = [About::NAME, Ids::NAME, Targets::NAME, Metadata::NAME, Parts::NAME, Lineage::NAME];
    let mut kept = Artifact::default();
    let blobs = artifact.iter().filter(|(name, _)| names.contains(name));
    blobs.for_each(|(name, blob)| kept.insert(name, blob.clone()));
    kept
}

/// Each of a task's inputs.
pub fn read_all(task: &Context) -> Result<Vec<Dataset>> {
    task.inputs().iter().flat_map(|input| &input.output).map(|it| read(task, it)).collect()
}

/// A task's input after a change.
pub fn change(task: &Context, apply: impl FnOnce(&mut Dataset) -> Result<()>) -> Result<Output> {
    let mut data = read(task, task.input())?;
    apply(&mut data)?;
    Ok(write(data).into())
}

/// Gives samples a reason under [`FLAG`], unless they have one.
pub fn flag(data: &mut Dataset, reasons: Vec<Option<String>>) {
    if reasons.iter().any(Option::is_some) {
        let earlier = |at: usize| {
            data.metadata.get(FLAG).map(|it| it[at].clone()).filter(|it| !it.is_empty())
        };
        let flags =
            reasons.into_iter().enumerate().map(|(at, it)| earlier(at).or(it).unwrap_or_default());
        let flags = flags.collect();
        data.metadata.insert(FLAG.to_owned(), flags);
    }
}

/// The samples that a node may be fitted on: those in `train`, or all if it is allowed to leak.
pub fn training_samples(task: &Context, allow_leakage: bool) -> Result<Vec<usize>> {
    let parts = Parts::read(task, task.input())?;
    Ok(if allow_leakage { (0..parts.len()).collect() } else { parts.samples(TRAIN) })
}

/// The values of some samples of a task's input, and nothing else: not even their names.
pub fn view_of(task: &Context, samples: &[usize]) -> Result<Artifact> {
    let Values { mut shape, numbers } = read_values(task, task.input())?;
    shape.channels.fill(Default::default());
    Ok(with_values(Artifact::default(), Values { shape, numbers: numbers.select(samples) }))
}

/// How many samples and groups each part holds, in all and of each class.
pub fn census(parts: &Parts, targets: &Targets, lineage: &Lineage) -> Report {
    /// A target with more values than this is not listed by class.
    const MOST_CLASSES: usize = 50;
    let mut rows = Rows::new(["part", "class", "samples", "synthetic", "groups"]);
    let mut summaries = Vec::new();
    for name in parts.names() {
        let all = parts.samples(name);
        let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &sample in &all {
            targets.labels[sample]
                .iter()
                .for_each(|it| classes.entry(it).or_default().push(sample));
        }
        let (groups, distinct) = (lineage.count_groups(&all), classes.len());
        let of = match targets.labels.distinct().len() > MOST_CLASSES || distinct == 0 {
            true => {
                classes.clear();
                String::new()
            }
            false => format!(", {distinct} classes"),
        };
        summaries.push(format!("{name}: {} samples, {groups} groups{of}", all.len()));
        let classes = classes.iter().map(|(label, samples)| (label.text.as_str(), samples));
        for (class, samples) in [("(all)", &all)].into_iter().chain(classes) {
            let synthetic = samples.iter().filter(|&&sample| lineage.synthetic[sample]).count();
            let counts = [samples.len(), synthetic, lineage.count_groups(samples)];
            rows.push(
                [name.to_owned(), class.to_owned()]
                    .into_iter()
                    .chain(counts.map(|n| n.to_string())),
            );
        }
    }
    Report { notes: vec![summaries.join("; ")], ..rows.into() }
}

/// For `show`: every value as rows, and for series a line about each as text.
pub fn show(output: &Artifact, task: &Context) -> Result<Option<Report>> {
    let mut data = read(task, output)?;
    if data.values.shape.form == Form::Images {
        let sizes = data.pictures.iter().map(|it| it.final_size());
        data.values.numbers = sizes.map(|(width, height)| [width as f64, height as f64]).collect();
        data.values.shape.channels = ["width", "height"].map(Channel::named).into();
    }
    let channels = || data.values.shape.channels.iter().map(|channel| channel.name.clone());
    let headings = ["id", "part", "target"].map(str::to_owned).into_iter();
    let headings: Vec<_> = headings.chain(data.metadata.keys().cloned()).collect();
    let targets = data.targets.texts();
    let describe = |sample: usize| {
        let known = [&data.ids[sample], &data.parts[sample].name, &targets[sample]].into_iter();
        known.chain(data.metadata.values().map(move |column| &column[sample])).cloned()
    };
    let is_series = data.values.shape.form == Form::Series;
    let time = is_series.then(|| data.times.axis.name.clone());
    let mut rows = Rows::new(headings.iter().cloned().chain(time).chain(channels()));
    let statistics = channels().flat_map(|name| [format!("mean {name}"), format!("SD {name}")]);
    let mut summary =
        Rows::new(headings.into_iter().chain(["points".to_owned()]).chain(statistics));
    for sample in 0..data.len() {
        let times = &data.times.grids[sample].0;
        for (step, numbers) in data.values.numbers[sample].chunks(data.values.width()).enumerate() {
            rows.push(
                describe(sample)
                    .chain(times.get(step).into_iter().chain(numbers).map(f64::to_string)),
            );
        }
        if is_series {
            let measured = (0..data.values.width()).flat_map(|channel| {
                let (mean, sd) =
                    mean_and_sd(&data.values.channel(sample, channel).collect::<Vec<_>>());
                [format!("{mean:.3e}"), format!("{sd:.3e}")]
            });
            summary.push(describe(sample).chain([times.len().to_string()]).chain(measured));
        }
    }
    let text =
        if is_series { terminal::columns(&summary.columns, &summary.cells) } else { String::new() };
    let notes = data.about.simulated.then(|| "simulated data".to_owned());
    Ok(Some(Report { text, notes: notes.into_iter().collect(), ..rows.into() }))
}
