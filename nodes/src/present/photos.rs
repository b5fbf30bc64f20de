//! Turns images, and what was found in them, into the galleries of a plot.

use anyhow::{Context as _, Result, ensure};
use labsweep_engine::{Artifact, Context};
use labsweep_report::AxisKind;
use labsweep_report::figure::{Chart, Gallery, Photo, Ring, SAMPLE};
use labsweep_schema::suggest;

use super::plot::Drawn;
use crate::value::gathered::Gathered;
use crate::value::pictures::{self, Finds, Found, Pictures};
use crate::value::{Stored, dataset};

const MOST_GALLERIES: usize = 60;
const MOST_PHOTOS: usize = 48;

/// A gallery for each point of the sweep, of its first repeat and fold.
pub fn galleries(
    task: &Context,
    gathered: &Gathered,
    chart: &Chart,
    most: usize,
    dpi: u32,
) -> Result<Vec<Drawn>> {
    let is_first = |at: &[Option<usize>]| {
        let mut counters = gathered.axes.iter().zip(at).filter(|it| it.0.kind != AxisKind::Swept);
        counters.all(|(axis, at)| {
            at.is_none_or(|at| at == 0) || chart.selection.contains_key(&axis.name)
        })
    };
    let points = gathered.points.iter().filter(|point| is_first(&point.0));
    let points: Vec<_> = points.filter_map(|(at, artifact)| Some((at, (*artifact)?))).collect();
    ensure!(
        points.len() <= MOST_GALLERIES,
        "that would be over {MOST_GALLERIES} figures: fix an axis with `where`"
    );
    let drawn = |&(at, artifact): &(&Vec<Option<usize>>, _)| {
        let varies = |index: &usize| points.iter().any(|other| other.0[*index] != at[*index]);
        let labels = (0..at.len())
            .filter(varies)
            .filter_map(|index| Some(&*gathered.axes[index].labels[at[index]?]));
        let labels: Vec<_> = labels.collect();
        let title = chart
            .caption
            .as_deref()
            .into_iter()
            .chain(labels.iter().copied())
            .collect::<Vec<_>>()
            .join(", ");
        let empty = Gallery {
            title: title.clone(),
            columns: chart.columns,
            width: chart.width,
            ..Gallery::default()
        };
        let svg = fill(empty, task, artifact, chart, (most, dpi))?.svg();
        Ok(Drawn { name: labels.iter().map(|label| format!("-{label}")).collect(), title, svg })
    };
    points.iter().map(drawn).collect()
}

fn fill(
    mut gallery: Gallery,
    task: &Context,
    artifact: &Artifact,
    chart: &Chart,
    (most, dpi): (usize, u32),
) -> Result<Gallery> {
    ensure!(
        artifact.get(Pictures::NAME).is_some(),
        "its input has no images: name the `detect` or `chains` node itself"
    );
    let (data, Pictures(pictures)) =
        (dataset::read(task, artifact)?, Stored::read(task, artifact)?);
    let finds = artifact.get(Finds::NAME).map(|_| Finds::read(task, artifact)).transpose()?;
    let find = |id: &String| {
        data.ids
            .iter()
            .position(|it| it == id)
            .with_context(|| format!("there is no image `{id}`: {}", suggest(id, &data.ids)))
    };
    let count = most.min(data.len());
    let samples = match chart.selection.get(SAMPLE) {
        Some(ids) => ids.iter().map(find).collect::<Result<Vec<_>>>()?,
        None => (0..count).map(|at| at * (data.len() - 1) / (count - 1).max(1)).collect(),
    };
    ensure!(samples.len() <= MOST_PHOTOS, "a figure holds at most {MOST_PHOTOS} images");
    let widest = (gallery.cells(samples.len()).1 / 72.0 * f64::from(dpi)) as usize;
    let (targets, nothing) = (data.targets.texts(), Found::default());
    for &sample in &samples {
        let image = pictures::make(task, &pictures[sample])?;
        let (size, width) = ((image.width, image.height), image.width.min(widest.max(1)));
        let Found { beads, links, chains } = finds.as_ref().map_or(&nothing, |it| &it.0[sample]);
        // Only chains of several beads take turns at the colours.
        let mut linked: Vec<_> = links.iter().map(|link| chains[link[0]]).collect();
        linked.sort_unstable();
        linked.dedup();
        let ring = |(at, bead): (usize, &labsweep_imaging::Bead)| {
            let chain = chains.get(at).map_or(Some(0), |chain| linked.binary_search(chain).ok());
            Ring { x: bead.x, y: bead.y, radius: bead.radius, chain }
        };
        let details = [
            Some(targets[sample].clone()),
            finds.as_ref().map(|_| format!("{} found", beads.len())),
        ];
        let details = details.into_iter().flatten().filter(|it| !it.is_empty());
        gallery.photos.push(Photo {
            title: [data.ids[sample].clone()]
                .into_iter()
                .chain(details)
                .collect::<Vec<_>>()
                .join(", "),
            jpeg: image.resize(width, (size.1 * width / size.0).max(1)).to_jpeg()?,
            size,
            rings: beads.iter().enumerate().map(ring).collect(),
            links: links.clone(),
        });
    }
    let is_linked = finds.is_some_and(|it| it.0.iter().any(|found| !found.chains.is_empty()));
    let notes = [
        (samples.len() < data.len())
            .then(|| format!("{} of {} images are shown.", samples.len(), data.len())),
        is_linked
            .then(|| "A chain is joined in one colour, and a single bead is white.".to_owned()),
    ];
    let simulated = data.about.simulated.then(|| "Simulated data.".to_owned());
    gallery.notes = simulated
        .into_iter()
        .chain(notes.into_iter().flatten().filter(|_| !chart.no_notes))
        .collect();
    Ok(gallery)
}
