//! Whether the points of a sweep really differ, and which axes matter.

mod chance;
mod importance;
mod pair;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::pair::{Entrant, Pair};
use crate::grid::{Facet, Grid};
use crate::stats::{friedman, holm};
use crate::summary::Summary;
use crate::table::{Cell, Notation, Pivot, Row, Table};
use crate::{Error, Predictions, Result, Score, Scores, Selection};

/// With more entrants than this, only the best is set against each of the others.
const ALL_PAIRS_UP_TO: usize = 5;
const SIGNIFICANCE: f64 = 0.05;

/// A paired test of two models.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    /// The test that suits the design: `wilcoxon` with `across`; `corrected-t` if the held-out
    /// samples change between folds or repeats; `mcnemar` for the accuracy of one run on
    /// independent samples; otherwise `swap`.
    #[default]
    Auto,
    /// The resampled t-test over folds and repeats, with Nadeau and Bengio's correction for
    /// training sets that overlap.
    CorrectedT,
    /// McNemar's exact test on the samples that only one of the two models gets right.
    Mcnemar,
    /// Wilcoxon's signed-rank test over the values of `across`, or else over folds and repeats.
    /// With three models or more, Friedman's test of all of them is given too.
    Wilcoxon,
    /// A permutation test in which the two models trade their predictions group by group.
    Swap,
}

/// Fetches the predictions behind a score, in an order that is the same for the same samples.
/// If it cannot, the comparison fails.
pub type Fetch<'a> = &'a dyn Fn(&Score) -> Option<Predictions>;

/// Which points to set against each other.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comparison {
    /// The axes whose combinations compete: by default all that vary. Others get a table per value.
    pub between: Vec<String>,
    /// Axes such as `dataset`, whose values are the blocks within which scores are paired.
    pub across: Vec<String>,
    /// The one point to set each of the others against.
    pub against: Selection,
    pub test: Test,
}

impl Pivot {
    /// A table of paired tests for each metric and part.
    pub fn comparison(
        &self,
        scores: &Scores,
        how: &Comparison,
        fetch: Fetch,
    ) -> Result<Vec<Table>> {
        let placed: Vec<_> = how.between.iter().chain(&how.across).collect();
        let grid = scores.grid(&self.selection, &placed, &self.labels)?;
        let across = grid.place(&how.across)?;
        let between =
            if how.between.is_empty() { grid.choices(&across) } else { grid.place(&how.between)? };
        if between.iter().chain(&across).any(|&dimension| dimension >= grid.part()) {
            return Err(Error::new("parts and metrics cannot be compared with each other")
                .hint("name axes of the sweep"));
        }
        let facets = grid.facets(&[&between[..], &across].concat());
        self.numbered(facets.iter().map(|facet| {
            let entrants = facet.groups(&between).into_values();
            let entrants = entrants.map(|cells| Entrant::new(&grid, cells, &between, &across));
            let entrants: Vec<_> = entrants.collect();
            self.tests(&grid, facet, how, &entrants, &between, fetch)
        }))
    }

    fn tests(
        &self,
        grid: &Grid<Summary>,
        facet: &Facet<Summary>,
        how: &Comparison,
        entrants: &[Entrant],
        between: &[usize],
        fetch: Fetch,
    ) -> Result<Table> {
        let metric = facet.cells[0].1.metric;
        let (mut entrants, incomplete): (Vec<_>, Vec<_>) =
            entrants.iter().partition(|e| e.mean.is_some());
        if entrants.len() < 2 {
            return Err(Error::new("there are fewer than two complete points to compare")
                .hint("sweep over an axis, for instance with `model: baseline` as one case"));
        }
        let merit = |entrant: &Entrant| entrant.mean.map_or(f64::MIN, |mean| metric.merit(mean));
        entrants.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let (pairs, family) = pairs(grid, &entrants, between, &how.against)?;
        let test = pair::choose(how, &entrants);
        let results =
            pairs.iter().map(|pair| pair.test(test, fetch)).collect::<Result<Vec<_>>>()?;
        let p: Vec<_> = results.iter().map(|result| result.tested.map_or(1.0, |t| t.p)).collect();

        let notation = self.notation(metric, facet);
        let rows =
            pairs.iter().zip(results).zip(holm(&p, family)).map(|((pair, result), adjusted)| {
                let Pair(a, b) = pair;
                let score =
                    |e: &Entrant| Cell { leakage: e.leakage, ..Cell::of_number(e.mean, notation) };
                let difference = Cell::of_number(a.mean.zip(b.mean).map(|(a, b)| a - b), notation);
                let p = |p: f64| match result.tested {
                    Some(_) => Cell::of_number(p, Notation::PValue),
                    None => Cell::of_text("undefined"),
                };
                let leakage = a.leakage || b.leakage;
                let mut cells = vec![score(a), score(b)];
                cells.push(Cell { leakage, ..difference.with_spread(result.interval) });
                if let Some((_, decimals)) = test.statistic() {
                    cells.push(Cell::of_number(
                        result.tested.map(|t| t.statistic),
                        Notation::Fixed(decimals),
                    ));
                }
                cells.push(p(result.tested.map_or(1.0, |tested| tested.p)));
                cells.push(Cell { bold: adjusted < SIGNIFICANCE && !self.no_bold, ..p(adjusted) });
                cells.iter_mut().for_each(|cell| cell.simulated = a.simulated || b.simulated);
                Row { labels: vec![a.name.clone(), b.name.clone()], cells }
            });
        let title = self.labels.metric(metric);
        let difference =
            if test == Test::CorrectedT { "A − B [95% interval]" } else { "A − B" };
        let mut columns: Vec<_> =
            ["A", "B", difference].map(|h| vec![title.clone(), h.into()]).into();
        let rest =
            test.statistic().map(|statistic| statistic.0).into_iter().chain(["p", "p (Holm)"]);
        columns.extend(rest.map(|heading| vec![heading.to_string()]));

        let mut notes = vec![test.describe(grid, entrants[0], how)];
        notes.extend(omnibus(&entrants).filter(|_| test == Test::Wilcoxon));
        if family > pairs.len() {
            notes.push(format!(
                "A is the best of {}, so Holm's correction is for all {family} pairs.",
                entrants.len()
            ));
        }
        notes.extend(
            (!self.no_bold).then(|| format!("Adjusted p below {SIGNIFICANCE} is highlighted.")),
        );
        notes.extend(grid.describe_parts(facet));
        if !incomplete.is_empty() {
            let names: Vec<_> = incomplete.iter().map(|entrant| entrant.name.as_str()).collect();
            notes.push(format!("Left out for failed or undefined runs: {}.", names.join("; ")));
        }
        let scope = grid.scope_without_metric(facet);
        let stub = vec!["A".into(), "B".into()];
        Ok(Table { scope, stub, columns, rows: rows.collect(), notes, ..Table::default() })
    }
}

/// The pairs to test, and the size of the family that they were picked from.
fn pairs<'e>(
    grid: &Grid<Summary>,
    ranked: &[&'e Entrant<'e>],
    between: &[usize],
    against: &Selection,
) -> Result<(Vec<Pair<'e>>, usize)> {
    let count = ranked.len();
    if against.is_empty() {
        let firsts = if count <= ALL_PAIRS_UP_TO { count } else { 1 };
        let pairs =
            (0..firsts).flat_map(|a| (a + 1..count).map(move |b| Pair(ranked[a], ranked[b])));
        return Ok((pairs.collect(), count * (count - 1) / 2));
    }
    let mut matching = ranked.to_vec();
    for (name, values) in against {
        let dimension = grid.dimension(name)?;
        let wanted =
            values.iter().map(|value| grid.dimensions[dimension].position(value).map(Some));
        let wanted = wanted.collect::<Result<Vec<_>>>()?;
        matching.retain(|entrant| wanted.contains(&entrant.key[dimension]));
    }
    let [reference] = matching[..] else {
        let axes: Vec<_> =
            between.iter().map(|&d| format!("`{}`", grid.dimensions[d].name)).collect();
        return Err(Error::new(format!(
            "`against` fits {} complete points, not one",
            matching.len()
        ))
        .hint(format!("give a value for each of {} that the point uses", axes.join(", "))));
    };
    let others = ranked.iter().filter(|entrant| entrant.key != reference.key);
    Ok((others.map(|other| Pair(other, reference)).collect(), count - 1))
}

/// Friedman's test over the blocks that all entrants have.
fn omnibus(entrants: &[&Entrant]) -> Option<String> {
    let mut blocks: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    for (block, value) in entrants.iter().flat_map(|entrant| &entrant.blocks) {
        blocks.entry(block).or_default().push(value.0);
    }
    let blocks: Vec<_> =
        blocks.into_values().filter(|block| block.len() == entrants.len()).collect();
    let tested = friedman(&blocks)?;
    let p = Notation::PValue.write(tested.p);
    let p = if p.starts_with('<') { p } else { format!("= {p}") };
    let (count, statistic) = (entrants.len(), tested.statistic);
    Some(format!("Friedman's test of all {count}: χ²({}) = {statistic:.2}, p {p}.", count - 1))
}
