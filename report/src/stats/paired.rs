//! Two-sided tests of whether models differ, and the correction for making several.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{Binomial, ChiSquared, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

use super::corrected_standard_error;
use crate::metrics::mean;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tested {
    pub statistic: f64,
    pub p: f64,
}

/// The corrected resampled t-test of paired differences. With no overlap it is the paired t-test.
pub fn corrected_t(differences: &[f64], overlap: f64) -> Option<Tested> {
    let centre = mean(differences.iter().copied())?;
    let error = corrected_standard_error(differences, overlap)?;
    if differences.iter().all(|&difference| difference == 0.0) {
        return Some(Tested { statistic: 0.0, p: 1.0 });
    }
    // Equal differences give no estimate of their variance, rather than certainty.
    let statistic = (error > 1e-12 * centre.abs()).then(|| centre / error)?;
    let distribution = StudentsT::new(0.0, 1.0, differences.len() as f64 - 1.0).ok()?;
    Some(Tested { statistic, p: 2.0 * distribution.sf(statistic.abs()) })
}

/// McNemar's exact test, from how many samples only the first and only the second model got right.
pub fn mcnemar(only_first: usize, only_second: usize) -> Tested {
    let fewer = only_first.min(only_second);
    let coin = Binomial::new(0.5, (only_first + only_second) as u64).expect("0.5 is a probability");
    Tested { statistic: fewer as f64, p: (2.0 * coin.cdf(fewer as u64)).min(1.0) }
}

/// Each value's rank from 1, ties sharing their mean rank, and Σ(t³ − t) over runs of t ties.
/// Scores such as 0.3 − 0.2 and 0.2 − 0.1 tie, though their last bits differ.
fn ranks(values: &[f64]) -> (Vec<f64>, f64) {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut below, mut ties) = (vec![0.0; values.len()], 0.0, 0.0);
    for tied in order.chunk_by(|&a, &b| values[b] - values[a] <= 1e-12 * values[a].abs()) {
        let count = tied.len() as f64;
        tied.iter().for_each(|&at| ranks[at] = below + (count + 1.0) / 2.0);
        (below, ties) = (below + count, ties + count.powi(3) - count);
    }
    (ranks, ties)
}

/// Wilcoxon's signed-rank test, dropping zeros. It is exact up to 50 differences, with ties too.
pub fn wilcoxon(differences: &[f64]) -> Tested {
    let differences: Vec<_> = differences.iter().copied().filter(|&d| d != 0.0).collect();
    let (ranks, ties) = ranks(&differences.iter().map(|d| d.abs()).collect::<Vec<_>>());
    let n = differences.len() as f64;
    let positive: f64 = ranks.iter().zip(&differences).filter(|r| *r.1 > 0.0).map(|r| r.0).sum();
    let statistic = positive.min(n * (n + 1.0) / 2.0 - positive);
    let tail = if differences.len() <= 50 {
        // The chance of each sum of doubled ranks, which are whole numbers, up to the one seen.
        let mut chances = vec![0.0; (2.0 * statistic) as usize + 1];
        chances[0] = 1.0;
        for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
            for sum in (0..chances.len()).rev() {
                let with = sum.checked_sub(rank).map_or(0.0, |rest| chances[rest]);
                chances[sum] = (chances[sum] + with) / 2.0;
            }
        }
        chances.iter().sum()
    } else {
        let sd = ((n * (n + 1.0) * (2.0 * n + 1.0) - ties / 2.0) / 24.0).sqrt();
        Normal::standard().cdf((statistic - n * (n + 1.0) / 4.0) / sd)
    };
    Tested { statistic, p: (2.0 * tail).min(1.0) }
}

/// Friedman's χ² test that any of three or more models differ, from each block's score of each.
pub fn friedman(blocks: &[Vec<f64>]) -> Option<Tested> {
    let models = blocks.first()?.len();
    let (n, k) = (blocks.len() as f64, models as f64);
    let (mut sums, mut ties) = (vec![0.0; models], 0.0);
    for (ranks, tied) in blocks.iter().map(|block| ranks(block)) {
        sums.iter_mut().zip(ranks).for_each(|(sum, rank)| *sum += rank);
        ties += tied;
    }
    let squares: f64 = sums.iter().map(|sum| (sum - n * (k + 1.0) / 2.0).powi(2)).sum();
    let statistic = 12.0 * squares / (n * k * (k + 1.0) - ties / (k - 1.0));
    let distribution = ChiSquared::new(k - 1.0).ok().filter(|_| models > 2 && blocks.len() > 1)?;
    statistic.is_finite().then(|| Tested { statistic, p: distribution.sf(statistic) })
}

/// Holm's adjusted p-values, as some of a `family` of tests whose others are taken to be 1.
pub fn holm(p: &[f64], family: usize) -> Vec<f64> {
    let mut order: Vec<_> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let (mut adjusted, mut highest) = (vec![0.0; p.len()], 0.0f64);
    for (rank, at) in order.into_iter().enumerate() {
        highest = highest.max(p[at] * (family.max(p.len()) - rank) as f64).min(1.0);
        adjusted[at] = highest;
    }
    adjusted
}

/// The chance of doing as well as `observed` by luck, counting it among the `shuffled` values.
pub fn permutation_p(observed: f64, shuffled: &[f64]) -> f64 {
    let as_good = shuffled.iter().filter(|&&value| value >= observed - 1e-12 * observed.abs());
    (1 + as_good.count()) as f64 / (1 + shuffled.len()) as f64
}

/// The paired permutation test. `difference` scores two models after they have traded their
/// predictions on the marked groups. Every trade is tried for up to 12 groups, and else 4,095.
pub fn swap_test(groups: usize, difference: impl Fn(&[bool]) -> Option<f64>) -> Option<Tested> {
    const ALL_UP_TO: usize = 12;
    let statistic = difference(&vec![false; groups])?;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let trades = (1..1usize << groups.min(ALL_UP_TO)).filter_map(|trade| {
        let is_traded =
            |group| if groups > ALL_UP_TO { random.random() } else { trade >> group & 1 == 1 };
        difference(&(0..groups).map(is_traded).collect::<Vec<_>>()).map(f64::abs)
    });
    Some(Tested { statistic, p: permutation_p(statistic.abs(), &trades.collect::<Vec<_>>()) })
}
