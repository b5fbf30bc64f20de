//! Operations that prepare series: cropping, resampling, smoothing, baselines and filling gaps.

mod baseline;
mod crop;
mod crossing;
mod impute;
mod polynomial;
mod resample;
mod smooth;

use anyhow::{Context, Result, bail};

pub use baseline::{Baseline, BaselineMethod, Peaks, Stretch};
pub use crop::Crop;
pub use crossing::above_baseline;
pub use impute::{Fill, Fills, fill_gaps};
pub use resample::{Interpolation, Resample};
pub use smooth::{Smooth, Smoother};

use crate::{Dataset, Grid, Source};

/// Replaces each channel of each sample. `prepare` is given a sample's times, once for each run of
/// samples that share them.
fn each_channel<Plan>(
    data: &mut Dataset,
    mut prepare: impl FnMut(&[f64]) -> Result<Plan>,
    change: impl Fn(&Plan, &[f64], &[f64]) -> Vec<f64>,
) -> Result<()> {
    let (width, mut prepared, mut old) = (data.values.width(), None, Vec::new());
    for sample in 0..data.len() {
        refuse_gaps(data, sample)?;
        let (code, times) = (data.times.grids.code(sample), &data.times.grids[sample].0);
        let plan = match prepared.take().filter(|(known, _)| *known == code) {
            Some((_, plan)) => plan,
            None => prepare(times).with_context(|| format!("sample `{}`", data.ids[sample]))?,
        };
        for channel in 0..width {
            old.clear();
            old.extend(data.values.channel(sample, channel));
            let slots = data.values.numbers.get_mut(sample)[channel..].iter_mut().step_by(width);
            slots.zip(change(&plan, times, &old)).for_each(|(slot, new)| *slot = new);
        }
        prepared = Some((code, plan));
    }
    Ok(())
}

fn refuse_gaps(data: &Dataset, sample: usize) -> Result<()> {
    if data.values.numbers[sample].iter().fold(false, |any, number| any | number.is_nan()) {
        bail!(
            "sample `{}` has missing values; put an `impute` node before this one",
            data.ids[sample]
        );
    }
    Ok(())
}

/// Whether times rise. They may fall instead, as frequencies often do, but may not turn or repeat.
fn rises(times: &[f64]) -> Result<bool> {
    let rising = times.len() < 2 || times[1] > times[0];
    match times.windows(2).find(|pair| pair[0] == pair[1] || (pair[1] > pair[0]) != rising) {
        None => Ok(rising),
        Some(pair) => bail!(
            "its times repeat or turn back at {}; in `load`, write `sort: true` to order them, or \
             `time: none` to count the steps instead",
            pair[0]
        ),
    }
}

fn extent(times: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let empty = (f64::INFINITY, f64::NEG_INFINITY);
    times.into_iter().fold(empty, |(low, high), time| (low.min(time), high.max(time)))
}

/// Notes that only the times `from` to `to` of a sample on the grid `old` are left.
fn narrow(sources: &mut [Source], old: &Grid, (from, to): (f64, f64)) {
    let (first, last) = old.extent();
    // Series that were put end to end no longer map onto their sources, which stay whole.
    let maps =
        |it: &&mut Source| ((it.end - it.start) - (last - first)).abs() <= 1e-9 * (last - first);
    for source in sources.iter_mut().filter(maps) {
        (source.start, source.end) = match source.start == first {
            true => (from, to),
            false => (source.start + (from - first), source.start + (to - first)),
        };
    }
}

fn look_ahead(data: &mut Dataset) {
    (0..data.len()).for_each(|sample| data.lineage.look_ahead(sample, None));
}
