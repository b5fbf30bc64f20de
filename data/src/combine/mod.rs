//! Putting samples together: in pairs, side by side, or one set after another.

mod concat;
mod pair;

use anyhow::{Result, ensure};

pub use concat::{features, samples};
pub use pair::{Combination, Pair, Unpaired};

use crate::{About, Channel, Dataset, Grid, Grouping, Ragged};

/// What holds for data that is made from both.
fn merge(about: &mut About, other: &About) {
    about.simulated |= other.simulated;
    about.leak = about.leak.take().or_else(|| other.leak.clone());
    if about.grouping == Grouping::Unstated
        || matches!((&about.grouping, &other.grouping), (Grouping::Independent, Grouping::By(_)))
    {
        about.grouping = other.grouping.clone();
    }
}

/// Makes each sample of `data` stem from the sample at the same place in `other` too.
fn adopt(data: &mut Dataset, other: &Dataset) -> Result<()> {
    for sample in 0..data.len() {
        let (own, theirs) = (&data.parts[sample].name, &other.parts[sample].name);
        ensure!(
            own == theirs,
            "the inputs were split differently: `{}` is in `{own}` and `{}` in `{theirs}`; branch \
             off after one `split`, or split after this node",
            data.ids[sample],
            other.ids[sample]
        );
    }
    let part = |(own, theirs): (&crate::Part, &crate::Part)| {
        if own.leak.is_some() { own.clone() } else { theirs.clone() }
    };
    data.parts = data.parts.iter().zip(other.parts.iter()).map(part).collect();
    let mut sources = Ragged::default();
    for (own, theirs) in data.lineage.sources.iter().zip(other.lineage.sources.iter()) {
        sources.push(own.iter().chain(theirs.iter().filter(|it| !own.contains(it))).copied());
    }
    data.lineage.sources = sources;
    data.lineage
        .synthetic
        .iter_mut()
        .zip(&other.lineage.synthetic)
        .for_each(|(own, theirs)| *own |= theirs);
    for (name, texts) in &other.metadata {
        data.metadata.entry(name.clone()).or_insert_with(|| texts.clone());
    }
    if data.targets.labels.iter().all(Option::is_none) {
        data.targets = other.targets.clone();
    }
    merge(&mut data.about, &other.about);
    Ok(())
}

/// Refuses series whose steps do not fall at the same times, give or take a tenth of a step.
fn refuse_other_times(a: &Dataset, b: &Dataset) -> Result<()> {
    for (sample, (Grid(own), Grid(theirs))) in
        a.times.grids.iter().zip(b.times.grids.iter()).enumerate()
    {
        let step = own.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>()
            / own.len().max(1) as f64;
        ensure!(
            own.len() == theirs.len()
                && own.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= step / 10.0),
            "`{}` and `{}` are not measured at the same times; put both on one grid with `resample`",
            a.ids[sample],
            b.ids[sample]
        );
    }
    Ok(())
}

/// The numbers of several datasets with like samples and steps, side by side in each step.
fn side_by_side(sets: &[&Dataset]) -> Ragged<f64> {
    let sample = |sample: usize| {
        let step = move |step: usize| {
            sets.iter().flat_map(move |set| {
                &set.values.numbers[sample][step * set.values.width()..][..set.values.width()]
            })
        };
        (0..sets[0].values.steps(sample)).flat_map(step).copied()
    };
    (0..sets[0].len()).map(sample).collect()
}

/// The channels of several datasets. A name that more than one has is followed by its set's name.
fn channels(sets: &[&Dataset], names: &[String]) -> Vec<Channel> {
    let all = || {
        sets.iter()
            .zip(names)
            .flat_map(|(set, name)| set.values.shape.channels.iter().map(move |it| (it, name)))
    };
    let mut counts = std::collections::HashMap::new();
    all().for_each(|(channel, _)| *counts.entry(&channel.name).or_insert(0) += 1);
    let named = |(channel, set): (&Channel, &String)| match counts[&channel.name] {
        1 => channel.clone(),
        _ => Channel { name: format!("{}_{set}", channel.name), unit: channel.unit.clone() },
    };
    all().map(named).collect()
}
