//! Dividing what is now `train`, without letting anything held out stay behind in it.

mod deal;
mod time;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};
use petgraph::unionfind::UnionFind;

use crate::leakage::{HeldOut, fingerprint};
use crate::{Dataset, Grouping, Label, Part, Parts, TRAIN};

/// Parts by name, each with its share. `train` comes first.
pub type Shares = Vec<(String, f64)>;

pub enum Rule<'a> {
    Random(Shares),
    /// Holds out one of `folds` parts, which are the same for every `fold`.
    Fold {
        folds: usize,
        fold: usize,
        into: &'a str,
    },
    /// Holds out the samples whose metadata has a listed value in each of these columns.
    Where {
        condition: &'a BTreeMap<String, Vec<String>>,
        into: &'a str,
    },
    /// Earlier samples go to earlier parts: by a column, or else within each recording.
    Time {
        shares: Shares,
        column: Option<&'a str>,
    },
}

pub struct Split<'a> {
    pub rule: Rule<'a>,
    pub seed: u64,
    pub stratify: bool,
    /// Treats every sample as independent, synthetic ones too, and marks the new parts.
    pub allow_leakage: bool,
    /// A part that is dealt as usual, so that the others are the same, and then put back in `train`.
    pub rejoined: Option<&'a str>,
}

pub struct Division {
    /// The part of each sample, or `None` if it has to go.
    pub parts: Vec<Option<Part>>,
    /// Synthetic samples that go because a parent is held out.
    pub orphaned: usize,
    /// Windows that go because they reach across a boundary in time.
    pub straddling: usize,
}

impl Division {
    pub fn kept(&self) -> (Vec<usize>, Parts) {
        let kept = (0..self.parts.len()).filter(|&sample| self.parts[sample].is_some());
        (kept.collect(), self.parts.iter().flatten().cloned().collect())
    }
}

impl Split<'_> {
    pub fn divide(&self, data: &Dataset) -> Result<Division> {
        let in_time = matches!(self.rule, Rule::Time { .. });
        ensure!(
            data.about.grouping != Grouping::Unstated || in_time || self.allow_leakage,
            "it is not known which samples belong together. In `load`, write `group:` with the \
             column that names the sensor, patient or run, or `group: none` if all are independent"
        );
        let (synthetic, pool): (Vec<_>, Vec<_>) = (data.parts.samples(TRAIN).into_iter())
            .partition(|&sample| data.lineage.synthetic[sample] && !self.allow_leakage);
        ensure!(!pool.is_empty(), "there are no samples in `train` to split");
        let names: Vec<&str> = match &self.rule {
            Rule::Random(shares) | Rule::Time { shares, .. } => {
                shares.iter().map(|(name, _)| name.as_str()).collect()
            }
            Rule::Fold { into, .. } | Rule::Where { into, .. } => vec![TRAIN, into],
        };
        let mut places = self.place(data, &pool)?;
        if let Some(empty) = (0..names.len()).find(|place| !places.contains(&Some(*place))) {
            bail!("no sample is left for `{}`", names[empty]);
        }

        places
            .iter_mut()
            .flatten()
            .filter(|it| Some(names[**it]) == self.rejoined)
            .for_each(|it| *it = 0);

        let leak = self.allow_leakage.then(|| "the split ignores groups and parents".to_owned());
        let part = |place: usize| match place {
            0 => Part::named(TRAIN),
            _ => Part { name: names[place].to_owned(), in_time, leak: leak.clone() },
        };
        let mut parts: Vec<_> = data.parts.iter().cloned().map(Some).collect();
        pool.iter().zip(&places).for_each(|(&sample, place)| parts[sample] = place.map(part));
        let held = pool.iter().zip(&places).filter(|(_, place)| place.is_some_and(|it| it > 0));
        let held: Vec<_> = held.map(|(&sample, _)| sample).collect();
        let held = HeldOut::new(&data.lineage, &held, in_time);
        let mut orphaned = 0;
        for sample in synthetic {
            if held.overlap(&data.lineage.sources[sample]).is_some() {
                (parts[sample], orphaned) = (None, orphaned + 1);
            }
        }
        let straddling = places.iter().filter(|place| place.is_none()).count();
        Ok(Division { parts, orphaned, straddling })
    }

    /// For each of `pool`, the position of its part among the rule's.
    fn place(&self, data: &Dataset, pool: &[usize]) -> Result<Vec<Option<usize>>> {
        let weights = |shares: &Shares| shares.iter().map(|(_, share)| *share).collect::<Vec<_>>();
        let dealt = |shares: &[f64], what: &str| {
            let units = self.units(data, pool);
            let count = units.iter().max().map_or(0, |last| last + 1);
            ensure!(
                count >= shares.len(),
                "{} {what} need at least as many groups, and `train` has {count}",
                shares.len()
            );
            let strata = if self.stratify { strata(data, pool) } else { vec![0; pool.len()] };
            Ok(deal::deal(&units, &strata, shares, self.seed))
        };
        let places = match &self.rule {
            Rule::Random(shares) => dealt(&weights(shares), "parts")?,
            &Rule::Fold { folds, fold, .. } => {
                let places = dealt(&vec![1.0 / folds as f64; folds], "folds")?;
                places.into_iter().map(|place| usize::from(place == fold)).collect()
            }
            Rule::Where { condition, .. } => self.matching(data, pool, condition)?,
            Rule::Time { shares, column } => {
                return time::place(data, pool, &weights(shares), *column);
            }
        };
        Ok(places.into_iter().map(Some).collect())
    }

    /// Numbers the sets of samples that must stay together: groups, joined by identical series.
    fn units(&self, data: &Dataset, pool: &[usize]) -> Vec<usize> {
        let mut joined = UnionFind::new(pool.len());
        let (mut groups, mut series) = (HashMap::new(), HashMap::new());
        for (at, &sample) in pool.iter().enumerate().filter(|_| !self.allow_leakage) {
            for source in &data.lineage.sources[sample] {
                joined.union(at, *groups.entry(source.group).or_insert(at));
            }
            if let Some(fingerprint) = fingerprint(&data.values, sample) {
                joined.union(at, *series.entry(fingerprint).or_insert(at));
            }
        }
        let coded: crate::Coded<usize> = joined.into_labeling().into_iter().collect();
        (0..pool.len()).map(|at| coded.code(at)).collect()
    }

    fn matching(
        &self,
        data: &Dataset,
        pool: &[usize],
        condition: &BTreeMap<String, Vec<String>>,
    ) -> Result<Vec<usize>> {
        let mut places = vec![1; pool.len()];
        for (name, listed) in condition {
            let column = data.column(name)?;
            let is = |text: &str, value: &str| {
                text == value || Label { text: text.to_owned(), quantity: Some(0.0) }.is(value)
            };
            if let Some(value) = listed.iter().find(|v| !column.distinct().iter().any(|t| is(t, v)))
            {
                let some: Vec<_> = column.distinct().iter().take(8).map(String::as_str).collect();
                bail!(
                    "no sample has `{name}` equal to `{value}`; some values: {}",
                    some.join(", ")
                );
            }
            let matches = column.map(|text| listed.iter().any(|value| is(text, value)));
            (0..pool.len()).filter(|&at| !matches[pool[at]]).for_each(|at| places[at] = 0);
        }
        let mut firsts = HashMap::new();
        for (at, unit) in self.units(data, pool).into_iter().enumerate() {
            let first = *firsts.entry(unit).or_insert(at);
            ensure!(
                places[first] == places[at],
                "the condition separates `{}` from `{}`, which are identical or of one group: \
                 hold out whole groups",
                data.ids[pool[first]],
                data.ids[pool[at]]
            );
        }
        Ok(places)
    }
}

/// Each sample's class or, for a target that is nearly continuous, its tenth of the range.
fn strata(data: &Dataset, pool: &[usize]) -> Vec<usize> {
    const BINS: usize = 10;
    let targets = data.targets.select(pool);
    let classes = targets.classes();
    let is_continuous = classes.len() > 2 * BINS
        && classes.len() * 5 > pool.len()
        && classes.iter().all(|class| class.quantity.is_some());
    let stratum = |label: &Option<Label>| match label.as_ref().map(|it| classes.binary_search(&it))
    {
        Some(Ok(rank)) if is_continuous => 1 + rank * BINS / classes.len(),
        Some(Ok(rank)) => 1 + rank,
        _ => 0,
    };
    targets.labels.map(stratum).iter().copied().collect()
}
