//! Pairs up the scores or predictions of two points, and runs the test that suits them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparison, Fetch, Test};
use crate::grid::{Grid, Key, project};
use crate::metrics::{Metric, mean};
use crate::stats::{self, Tested};
use crate::summary::Summary;
use crate::table::Spread;
use crate::{AxisKind, Error, Measured, Predictions, Result, Score};

/// One of the points that are compared.
pub(super) struct Entrant<'a> {
    pub name: String,
    pub key: &'a Key,
    /// `None` unless every run gave a score.
    pub mean: Option<f64>,
    pub leakage: bool,
    pub simulated: bool,
    /// The score for each value of `across`, or else for each repeat and fold, and its first run.
    pub blocks: BTreeMap<Key, (f64, &'a Score)>,
    summary: &'a Summary<'a>,
    is_across: bool,
}

impl<'a> Entrant<'a> {
    pub fn new(
        grid: &Grid<Summary>,
        cells: Vec<(&'a Key, &'a Summary<'a>)>,
        between: &[usize],
        across: &[usize],
    ) -> Entrant<'a> {
        let (key, summary) = cells[0];
        let blocks: BTreeMap<_, _> = if across.is_empty() {
            let is_run =
                |d: &usize| grid.dimensions[*d].kind != AxisKind::Swept && !between.contains(d);
            let runs: Vec<_> = (0..grid.part()).filter(is_run).collect();
            let block =
                |&row: &&'a Score| Some((project(&row.at, &runs), (summary.value_of(row)?, row)));
            summary.rows.iter().filter_map(block).collect()
        } else {
            let block = |cell: &(&Key, &Summary<'a>)| {
                Some((project(cell.0, across), (cell.1.mean()?, cell.1.rows[0])))
            };
            cells.iter().filter_map(block).collect()
        };
        let is_complete = cells.iter().all(|cell| cell.1.is_complete());
        Entrant {
            name: grid.phrase(key, between),
            key,
            mean: mean(blocks.values().map(|block| block.0)).filter(|_| is_complete),
            leakage: cells.iter().any(|cell| cell.1.leakage()),
            simulated: cells.iter().any(|cell| cell.1.simulated()),
            blocks,
            summary,
            is_across: !across.is_empty(),
        }
    }

    fn is_grouped(&self) -> bool {
        self.summary.measured().any(|measured| measured.groups.is_some_and(|g| g < measured.n))
    }
}

pub(super) fn choose(how: &Comparison, entrants: &[&Entrant]) -> Test {
    let is_simple = |e: &&Entrant| {
        e.summary.metric == Metric::Accuracy && e.blocks.len() == 1 && !e.is_grouped()
    };
    match how.test {
        Test::Auto if !how.across.is_empty() => Test::Wilcoxon,
        Test::Auto if entrants.iter().any(|e| e.summary.overlap() > 0.0) => Test::CorrectedT,
        Test::Auto if entrants.iter().all(is_simple) => Test::Mcnemar,
        Test::Auto => Test::Swap,
        chosen => chosen,
    }
}

impl Test {
    /// The heading and decimals of its statistic, if that is more than the difference itself.
    pub(super) fn statistic(self) -> Option<(&'static str, usize)> {
        match self {
            Test::CorrectedT => Some(("t", 2)),
            Test::Wilcoxon => Some(("W", 1)),
            Test::Auto | Test::Mcnemar | Test::Swap => None,
        }
    }

    pub(super) fn describe(
        self,
        grid: &Grid<Summary>,
        entrant: &Entrant,
        how: &Comparison,
    ) -> String {
        let runs = [entrant.summary.rows.iter().map(|row| &row.at).collect()];
        let runs = grid.describe_runs(&runs);
        let over = match &runs {
            _ if entrant.is_across => {
                format!("{} values of {}", entrant.blocks.len(), how.across.join(" and "))
            }
            Some(runs) => runs.clone(),
            None => "one run".into(),
        };
        let unit = if entrant.is_grouped() { "group" } else { "sample" };
        match self {
            Test::CorrectedT if entrant.is_across || entrant.summary.overlap() == 0.0 => {
                format!("Two-sided paired t-test over {over}.")
            }
            Test::CorrectedT => {
                format!("Two-sided corrected resampled t-test (Nadeau–Bengio) over {over}.")
            }
            Test::Wilcoxon => format!("Two-sided Wilcoxon signed-rank test over {over}."),
            Test::Mcnemar => "McNemar's exact test.".into(),
            Test::Auto | Test::Swap => format!(
                "Two-sided paired permutation test, trading predictions {unit} by {unit}{}.",
                runs.map(|runs| format!(", of the mean over {runs}")).unwrap_or_default()
            ),
        }
    }
}

pub(super) struct Pair<'a>(pub &'a Entrant<'a>, pub &'a Entrant<'a>);

pub(super) struct Outcome {
    /// `None` if the scores do not vary enough for the test.
    pub tested: Option<Tested>,
    pub interval: Option<Spread>,
}

type Block<'a> = &'a (f64, &'a Score);

impl<'a> Pair<'a> {
    pub fn test(&self, test: Test, fetch: Fetch) -> Result<Outcome> {
        let blocks = self.blocks()?;
        let differences: Vec<_> = blocks.iter().map(|(a, b)| a.0 - b.0).collect();
        let alone = |tested| Outcome { tested, interval: None };
        if matches!(test, Test::CorrectedT | Test::Wilcoxon) && blocks.len() < 2 {
            return Err(Error::new("this test needs several scores of each point").hint(
                "add `folds` to the split or `repeats` to the experiment, or remove `test`",
            ));
        }
        match test {
            Test::CorrectedT => {
                let overlap = self.0.summary.overlap().max(self.1.summary.overlap());
                let overlap = if self.0.is_across { 0.0 } else { overlap };
                let tested = stats::corrected_t(&differences, overlap);
                let interval = tested.and_then(|_| stats::interval(&differences, overlap));
                Ok(Outcome {
                    tested,
                    interval: interval.map(|(low, high)| Spread::Interval(low, high)),
                })
            }
            Test::Wilcoxon => Ok(alone(Some(stats::wilcoxon(&differences)))),
            Test::Mcnemar => self.mcnemar(&self.predictions(&blocks, fetch)?).map(Some).map(alone),
            Test::Auto | Test::Swap => self.swap(&self.predictions(&blocks, fetch)?).map(alone),
        }
    }

    /// Each block of one beside the other's. A point with nothing random in it has no repeats, so
    /// its one score stands beside each repeat of the other.
    fn blocks(&self) -> Result<Vec<(Block<'a>, Block<'a>)>> {
        let is_flipped = self.0.blocks.len() < self.1.blocks.len();
        let (more, fewer) = if is_flipped { (self.1, self.0) } else { (self.0, self.1) };
        let shape = fewer.blocks.keys().next().cloned().unwrap_or_default();
        let samples = |block: Block| block.1.measured.as_ref().map(|m: &Measured| m.samples);
        let paired = more.blocks.iter().map(|(key, own)| {
            let key: Key = key.iter().zip(&shape).map(|(at, used)| used.and(*at)).collect();
            let other = fewer.blocks.get(&key)?;
            (more.is_across || samples(own) == samples(other)).then_some(if is_flipped {
                (other, own)
            } else {
                (own, other)
            })
        });
        paired.collect::<Option<_>>().ok_or_else(|| {
            let (a, b) = (&self.0.name, &self.1.name);
            Error::new(format!(
                "`{a}` and `{b}` were scored on different samples, so cannot be paired"
            ))
            .hint("list in `between` only the axes that come after the split")
        })
    }

    fn predictions(&self, blocks: &[(Block, Block)], fetch: Fetch) -> Result<Vec<Predictions>> {
        let splits = blocks.iter().filter_map(|block| Some(block.0.1.measured.as_ref()?.samples));
        if self.0.is_across || splits.collect::<BTreeSet<_>>().len() > 1 {
            return Err(Error::new("this test needs one set of held-out samples, but they change")
                .hint("remove `test`, or score with `pool: true`"));
        }
        let fetch = |score| fetch(score).ok_or_else(|| Error::new("a score has no predictions"));
        blocks.iter().map(|(a, b)| Predictions::pool(&[&fetch(a.1)?, &fetch(b.1)?])).collect()
    }

    /// Each of `runs` holds the first model's predictions, then the second's.
    fn mcnemar(&self, runs: &[Predictions]) -> Result<Tested> {
        let ([run], Metric::Accuracy, false) = (runs, self.0.summary.metric, self.0.is_grouped())
        else {
            return Err(Error::new(
                "McNemar's test is for the accuracy of one run on independent samples",
            )
            .hint("use `test: swap`, which takes any metric, repeats and groups"));
        };
        let both = run.classified("McNemar's test")?;
        let right: Vec<_> = both.truth.iter().zip(&both.predicted).map(|(a, b)| a == b).collect();
        let (first, second) = right.split_at(right.len() / 2);
        let count = |pattern| first.iter().zip(second).filter(|&pair| pair == pattern).count();
        Ok(stats::mcnemar(count((&true, &false)), count((&false, &true))))
    }

    fn swap(&self, runs: &[Predictions]) -> Result<Option<Tested>> {
        let metric = [self.0.summary.metric];
        let half = runs[0].groups.len() / 2;
        let mut members = runs[0].members();
        members.iter_mut().for_each(|samples| samples.retain(|&sample| sample < half));
        members.retain(|samples| !samples.is_empty());
        Ok(stats::swap_test(members.len(), |traded| {
            let side = |second: bool| -> Vec<usize> {
                let groups = members.iter().zip(traded);
                let shift = |traded: bool| if traded == second { 0 } else { half };
                groups
                    .flat_map(|(samples, &traded)| samples.iter().map(move |s| s + shift(traded)))
                    .collect()
            };
            let (first, second) = (side(false), side(true));
            let differences = runs.iter().map(|run| {
                let score = |samples| run.outcomes.select(samples).score(&metric)[0];
                Some(score(&first)? - score(&second)?)
            });
            mean(differences.collect::<Option<Vec<_>>>()?)
        }))
    }
}
