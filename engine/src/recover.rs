//! Making the producer of a lost blob run again.

use std::collections::HashMap;

use labsweep_cache::{Digest, Error, Record};

use crate::execute::Workshop;
use crate::job::Done;
use crate::{Graph, TaskId};

/// Discards the records that first brought `lost` into the ancestry of `task`, and gives their
/// tasks. Those that only pass the blob on keep their records. If `lost` is itself a record,
/// there is nothing to discard: the next pass finds it missing.
pub(crate) fn clear(
    graph: &Graph,
    workshop: &Workshop,
    keys: &HashMap<TaskId, Digest>,
    task: TaskId,
    lost: Digest,
) -> Result<Vec<TaskId>, Error> {
    let store = workshop.store;
    if !store.discard_blob(&lost)? {
        return Ok(Vec::new());
    }
    let names_it = |record: &Record| record.files().any(|blob| blob.digest() == lost);
    let mut records: HashMap<TaskId, (Done, bool)> = HashMap::new();
    let mut producers = Vec::new();
    for ancestor in graph.ancestry(&[task]) {
        let job = graph.job(ancestor, |input| records.get(&input).map(|(done, _)| *done));
        let key = match keys.get(&ancestor) {
            Some(key) => *key,
            None => Digest::of(job.text(&workshop.hashes).unwrap_or_default().as_bytes()),
        };
        let record = store.record(&key)?;
        // A task that stopped at its fitted state has no record yet to lead to that.
        let fit = match &record {
            Some(record) => record.fit,
            None => workshop.fit_key(&job),
        };
        let fit = fit.map(|fit| store.record(&fit)).transpose()?.flatten().filter(names_it);
        let holds = record.as_ref().is_some_and(names_it);
        let inherited =
            graph.inputs(ancestor).iter().any(|it| records.get(it).is_some_and(|r| r.1));
        if !inherited && (holds || fit.is_some()) {
            fit.map_or(Ok(()), |fit| store.discard_record(&fit.key()))?;
            store.discard_record(&key)?;
            producers.push(ancestor);
        }
        if let Some(record) = record {
            let passes_on = record.output.iter().any(|(_, blob)| blob.digest() == lost);
            records.insert(ancestor, (Done { key, output: record.output.digest() }, passes_on));
        }
    }
    Ok(producers)
}
