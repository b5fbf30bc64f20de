//! Counts a dataset's samples by class and part, for the table of the data.

use std::collections::BTreeSet;

use anyhow::Result;
use labsweep_data::{About, Label, Lineage, Parts, Targets};
use labsweep_engine::{Artifact, Context};
use labsweep_report::Swept;
use labsweep_report::table::{Tally, UNSPLIT};

use crate::value::Stored;
use crate::value::gathered::Gathered;

/// A target with more values than this is counted as a whole.
const MOST_CLASSES: usize = 50;
/// Removals past this many are counted, and named only in the filter's own CSV file.
const MOST_NAMED: usize = 6;

pub fn tallies(task: &Context, gathered: &Gathered) -> Result<Swept<Tally>> {
    gathered.read(|_, artifact| {
        let about = About::read(task, artifact)?;
        Ok(vec![(tally(task, artifact, &about)?, false, about.simulated)])
    })
}

fn tally(task: &Context, artifact: &Artifact, about: &About) -> Result<Tally> {
    let (targets, parts) = (Targets::read(task, artifact)?, Parts::read(task, artifact)?);
    let lineage = Lineage::read(task, artifact)?;
    // A recording that was dropped before it was cut and labelled belongs to no class.
    let removed: Vec<_> = about.removed.iter().filter_map(|it| it.target.as_ref()).collect();
    let classes: BTreeSet<_> =
        targets.classes().into_iter().chain(removed.iter().copied()).collect();
    let classes: Vec<_> =
        classes.iter().copied().filter(|_| classes.len() <= MOST_CLASSES).collect();
    let has_rest = classes.is_empty() || targets.labels.distinct().contains(&None);
    let count = |labels: &mut dyn Iterator<Item = Option<&Label>>| {
        let mut counts = vec![0; classes.len() + usize::from(has_rest)];
        let place = |label: Option<&Label>| classes.binary_search(&label?).ok();
        labels.for_each(|label| counts[place(label).unwrap_or(classes.len())] += 1);
        counts
    };

    let mut tally = Tally::default();
    tally.classes.extend(classes.iter().map(|class| class.text.clone()));
    tally
        .classes
        .extend(has_rest.then(|| if classes.is_empty() { "All" } else { "Unlabelled" }.into()));
    let is_split = parts.distinct().iter().any(|part| !part.is_train());
    for part in parts.names() {
        let (synthetic, original): (Vec<_>, Vec<_>) =
            parts.samples(part).into_iter().partition(|&sample| lineage.synthetic[sample]);
        let name = if is_split { part } else { UNSPLIT };
        let groups = lineage.count_groups(&original);
        tally.groups.extend((groups < original.len()).then(|| (name.to_owned(), groups)));
        for (name, samples) in
            [(name.to_owned(), original), (format!("{name} (synthetic)"), synthetic)]
        {
            let mut labels = samples.iter().map(|&sample| targets.labels[sample].as_ref());
            tally.parts.extend((!samples.is_empty()).then(|| (name, count(&mut labels))));
        }
    }
    if !removed.is_empty() {
        tally.parts.insert("excluded".into(), count(&mut removed.into_iter().map(Some)));
    }
    let named =
        about.removed.iter().take(MOST_NAMED).map(|it| format!("{} ({})", it.id, it.reason));
    let more = about.removed.len().checked_sub(MOST_NAMED + 1).map(|it| format!("{} more", it + 1));
    let named = named.chain(more).collect::<Vec<_>>().join("; ");
    tally.removals = Some(named).filter(|named| !named.is_empty());
    Ok(tally)
}
