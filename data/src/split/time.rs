//! Splitting in time: earlier samples train, and later ones are held out.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use crate::{Coded, Dataset};

/// For each of `pool`, the position of its part, or `None` if it reaches into a later part.
pub(super) fn place(
    data: &Dataset,
    pool: &[usize],
    shares: &[f64],
    column: Option<&str>,
) -> Result<Vec<Option<usize>>> {
    let mut places = vec![None; pool.len()];
    if let Some(name) = column {
        let times = as_times(name, &data.column(name)?.select(pool))?;
        let spans: Vec<_> = times.into_iter().enumerate().map(|(at, t)| (t, t, at)).collect();
        cut(spans, shares, &mut places);
        return Ok(places);
    }
    let mut recordings: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (at, &sample) in pool.iter().enumerate() {
        let source = data.lineage.sources[sample][0];
        recordings.entry(source.origin).or_default().push((source.start, source.end, at));
    }
    ensure!(
        recordings.len() < pool.len(),
        "`time: true` divides the segments of each recording, and these samples are whole: \
         put `segment` before the split, or write `time:` with a column that orders them"
    );
    recordings.into_values().for_each(|spans| cut(spans, shares, &mut places));
    Ok(places)
}

/// Places each span of a start, an end and a position. Those that start together stay together.
fn cut(mut spans: Vec<(f64, f64, usize)>, shares: &[f64], places: &mut [Option<usize>]) {
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reached = 0.0;
    let start_of_next = |share: &f64| {
        reached += share;
        let first = (reached * spans.len() as f64).round().max(1.0) as usize;
        spans.get(first).map_or(f64::INFINITY, |span| span.0)
    };
    let boundaries: Vec<_> = shares[..shares.len() - 1].iter().map(start_of_next).collect();
    let part = |time: f64| boundaries.iter().filter(|&&boundary| time >= boundary).count();
    for &(start, end, at) in &spans {
        places[at] = Some(part(start)).filter(|&first| first == part(end));
    }
}

/// Numbers as they are, or the ranks of dates that start with the year and so sort as text.
fn as_times(name: &str, column: &Coded<String>) -> Result<Vec<f64>> {
    let number = |text: &String| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    if let Some(numbers) = column.iter().map(number).collect() {
        return Ok(numbers);
    }
    let pattern = |text: &String| text.replace(|c: char| c.is_ascii_digit(), "0");
    let first = pattern(&column[0]);
    let is_date = ["0000-00-00", "0000/00/00"].iter().any(|date| first.starts_with(date));
    if let Some(odd) = column.distinct().iter().find(|text| !is_date || pattern(text) != first) {
        bail!("`{odd}` in `{name}` cannot be put in order: use numbers, or dates as 2025-03-31");
    }
    let mut sorted: Vec<_> = column.distinct().iter().collect();
    sorted.sort();
    Ok(column.iter().map(|text| sorted.partition_point(|other| *other < text) as f64).collect())
}
