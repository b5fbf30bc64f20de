//! Several datasets as one: more features for the same samples, or more samples.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::{adopt, channels, merge, refuse_other_times, side_by_side};
use crate::read::samples::{align, align_times, chain_metadata};
use crate::{Coded, Dataset, Grouping, Targets};

/// The features or channels of all `sets`, whose samples are matched by id.
pub fn features(mut sets: Vec<Dataset>, names: &[String]) -> Result<Dataset> {
    let mut all = sets.remove(0);
    for (set, name) in sets.iter_mut().zip(&names[1..]) {
        let places: HashMap<_, _> = set.ids.iter().zip(0..).collect();
        let own: HashSet<_> = all.ids.iter().collect();
        let lone = all
            .ids
            .iter()
            .find(|id| !places.contains_key(id))
            .or(set.ids.iter().find(|id| !own.contains(id)));
        if let Some(id) = lone {
            bail!(
                "sample `{id}` is in only one of the inputs `{}` and `{name}`; drop samples before \
                 the branches part, or write `along: samples` to add samples",
                names[0]
            );
        }
        *set = set.select(&all.ids.iter().map(|id| places[id]).collect::<Vec<_>>());
        align_times(&mut set.times.grids, &set.times.axis, &all.times.axis)?;
        refuse_other_times(&all, set)?;
        for (sample, labels) in all.targets.labels.iter().zip(set.targets.labels.iter()).enumerate()
        {
            if let (Some(own), Some(theirs)) = labels {
                ensure!(
                    own.is(&theirs.text),
                    "sample `{}` is `{}` in one input and `{}` in another",
                    all.ids[sample],
                    own.text,
                    theirs.text
                );
            }
        }
        adopt(&mut all, set)?;
    }
    let sets: Vec<_> = [&all].into_iter().chain(&sets).collect();
    (all.values.shape.channels, all.values.numbers) = (channels(&sets, names), side_by_side(&sets));
    Ok(all)
}

/// The samples of all `sets`, each with its set's name as the metadata `source`.
pub fn samples(mut sets: Vec<Dataset>, names: &[String]) -> Result<Dataset> {
    let mut seen = HashSet::new();
    let clash = !sets.iter().flat_map(|set| &set.ids).all(|id| seen.insert(id));
    refuse_other_splits(&sets)?;
    for (set, name) in sets.iter_mut().zip(names) {
        set.ids.iter_mut().filter(|_| clash).for_each(|id| *id = format!("{name}/{id}"));
        let source = Coded::repeat(name.clone(), set.len());
        set.metadata.entry("source".to_owned()).or_insert(source);
    }
    let metadata =
        chain_metadata(&sets.iter().map(|set| (&set.metadata, set.len())).collect::<Vec<_>>());
    let targets = targets(&sets)?;
    let unstated = sets.iter().any(|set| set.about.grouping == Grouping::Unstated);
    let mut all = Dataset { metadata, targets, ..sets.remove(0) };
    for (mut set, name) in sets.into_iter().zip(&names[1..]) {
        let unlike = || format!("the input `{name}` does not go with `{}`", names[0]);
        align(
            &mut set.values.numbers.items,
            &set.values.shape.channels,
            &all.values.shape.channels,
        )
        .with_context(unlike)?;
        align_times(&mut set.times.grids, &set.times.axis, &all.times.axis).with_context(unlike)?;
        all.ids.extend(set.ids);
        all.pictures.extend(set.pictures);
        all.values.numbers.append(set.values.numbers);
        all.times.grids = Coded::chain([all.times.grids, set.times.grids]);
        all.parts = Coded::chain([all.parts, set.parts]);
        all.lineage.sources.append(set.lineage.sources);
        all.lineage.synthetic.extend(set.lineage.synthetic);
        merge(&mut all.about, &set.about);
    }
    if unstated {
        all.about.grouping = Grouping::Unstated;
    }
    Ok(all)
}

/// Refuses an original that one input holds out and another trains on.
fn refuse_other_splits(sets: &[Dataset]) -> Result<()> {
    let mut earlier = HashMap::new();
    for set in sets {
        let in_time = set.parts.distinct().iter().any(|part| part.in_time || part.leak.is_some());
        let origins = (0..set.len())
            .flat_map(|at| set.lineage.sources[at].iter().map(move |it| (it.origin, at)));
        for (origin, sample) in origins.clone().filter(|_| !in_time) {
            let part = &set.parts[sample].name;
            if let Some(other) = earlier.get(&origin).filter(|other| **other != part) {
                bail!(
                    "the inputs were split differently: `{}` is in `{part}` in one and in `{other}` \
                     in another; branch off after one `split`, or split after this node",
                    set.ids[sample]
                );
            }
        }
        earlier.extend(origins.map(|(origin, sample)| (origin, &set.parts[sample].name)));
    }
    Ok(())
}

fn targets(sets: &[Dataset]) -> Result<Targets> {
    let labelled = || sets.iter().map(|set| &set.targets).filter(|it| !it.classes().is_empty());
    let first = labelled().next().unwrap_or(&sets[0].targets);
    let mut all =
        Targets::from_texts(&first.name, &Coded::chain(sets.iter().map(|set| set.targets.texts())));
    if all.unit.is_none() {
        // Plain numbers whose unit was stated for the whole column.
        let mut units = labelled().filter_map(|it| it.unit.as_ref());
        all.unit = units.next().cloned();
        if let Some((a, b)) = all.unit.as_ref().and_then(|a| Some((a, units.find(|b| *b != a)?))) {
            bail!(
                "the targets of one input are in {a} and those of another in {b}; `relabel` them in one unit"
            );
        }
    }
    Ok(all)
}
