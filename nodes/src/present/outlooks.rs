//! Gathers the forecasts of a sweep for a plot.

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use labsweep_data::Channel;
use labsweep_engine::Context;
use labsweep_report::Swept;
use labsweep_report::calibration::with_unit;
use labsweep_report::figure::{Chart, Outlook, SAMPLE};

use crate::value::forecast::Forecasts;
use crate::value::gathered::Gathered;
use crate::value::{Stored, dataset};

/// The forecasts of held-out samples: those that the chart selects, or else `most`, evenly picked.
pub fn gather(
    task: &Context,
    gathered: &Gathered,
    chart: &Chart,
    most: usize,
) -> Result<Swept<Outlook>> {
    let title = |Channel { name, unit }: &Channel| with_unit(&chart.labels.title(name), unit);
    let wanted: IndexSet<String> = match chart.selection.get(SAMPLE) {
        Some(named) => named.iter().cloned().collect(),
        None => {
            let ids = gathered.read(|_, artifact| {
                let (ids, parts) = (
                    dataset::Ids::read(task, artifact)?.0,
                    labsweep_data::Parts::read(task, artifact)?,
                );
                let held = ids.into_iter().enumerate().filter(|(at, _)| !parts[*at].is_train());
                Ok(held.map(|it| (it, false, false)).collect())
            })?;
            let mut ids: IndexSet<_> = ids.runs.into_iter().map(|run| run.value).collect();
            ids.sort();
            let count = ids.len().min(most);
            (0..count).map(|at| ids[at * ids.len() / count].1.clone()).collect()
        }
    };
    let mut outlooks = gathered.read(|_, artifact| {
        let (data, forecasts) = (dataset::read(task, artifact)?, Forecasts::read(task, artifact)?);
        let outlook = |sample: usize| {
            let is_wanted = wanted.contains(&data.ids[sample]) && !data.parts[sample].is_train();
            let curve = forecasts.curves[sample].as_ref().filter(|_| is_wanted)?;
            let measured = forecasts.measured(&data, sample);
            let outlook = Outlook {
                sample: data.ids[sample].clone(),
                measured: measured.points(),
                origin: forecasts.origin,
                forecast: curve.points(),
                truth: measured.at(forecasts.to),
                x_title: title(&data.times.axis),
                y_title: title(&data.values.shape.channels[forecasts.channel]),
            };
            let leaks = data.about.leak.is_some() || data.parts[sample].leak.is_some();
            Some((outlook, leaks, data.about.simulated))
        };
        Ok((0..data.len()).filter_map(outlook).collect())
    })?;
    ensure!(
        !outlooks.runs.is_empty()
            || !chart.selection.contains_key(SAMPLE)
            || is_waiting(task, gathered, &wanted)?,
        "no held-out sample has such an id: `labsweep show` on the forecast lists them"
    );
    outlooks.runs.sort_by_key(|run| wanted.get_index_of(&run.value.sample));
    Ok(outlooks)
}

/// Whether a wanted sample is held out, and only has not reached the origin.
fn is_waiting(task: &Context, gathered: &Gathered, wanted: &IndexSet<String>) -> Result<bool> {
    let Some(artifact) = gathered.points.iter().find_map(|point| point.1) else { return Ok(false) };
    let (ids, parts) =
        (dataset::Ids::read(task, artifact)?.0, labsweep_data::Parts::read(task, artifact)?);
    Ok(ids.iter().zip(parts.iter()).any(|(id, part)| wanted.contains(id) && !part.is_train()))
}
