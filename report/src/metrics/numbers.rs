//! Metrics of predicted quantities.

use serde::{Deserialize, Serialize};

use super::{Metric, mean};
use crate::stats::Line;

/// True and predicted values, in the same unit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Estimated {
    pub truth: Vec<f64>,
    pub predicted: Vec<f64>,
    /// How near the truth a prediction must be for [`Metric::Within`].
    pub tolerance: Option<f64>,
}

impl Estimated {
    pub fn pairs(&self) -> impl Iterator<Item = (f64, f64)> + '_ {
        self.truth.iter().copied().zip(self.predicted.iter().copied())
    }

    /// Each distinct true value, rising, with its predictions.
    pub fn levels(&self) -> Vec<(f64, Vec<f64>)> {
        let mut pairs: Vec<_> = self.pairs().collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let levels = pairs.chunk_by(|a, b| a.0 == b.0);
        levels.map(|level| (level[0].0, level.iter().map(|pair| pair.1).collect())).collect()
    }

    pub fn level_means(&self) -> Vec<(f64, f64)> {
        self.levels().into_iter().filter_map(|(level, all)| Some((level, mean(all)?))).collect()
    }

    pub(super) fn score(&self, metric: Metric) -> Option<f64> {
        use Metric::*;
        let mean_of = |term: &dyn Fn(f64, f64) -> f64| mean(self.pairs().map(|(y, p)| term(y, p)));
        match metric {
            Mae => mean_of(&|y, p| (p - y).abs()),
            Mse => mean_of(&|y, p| (p - y).powi(2)),
            Rmse => self.score(Mse).map(f64::sqrt),
            // With one true value there is no variance to explain.
            R2 if self.truth.iter().all(|&y| y == self.truth[0]) => None,
            R2 => {
                let centre = mean_of(&|y, _| y)?;
                Some(1.0 - self.score(Mse)? / mean_of(&|y, _| (y - centre).powi(2))?)
            }
            Mape | Mre => mean_of(&|y, p| ((p - y) / y).abs()),
            Smape => mean_of(&|y, p| {
                if y == p { 0.0 } else { 2.0 * (p - y).abs() / (y.abs() + p.abs()) }
            }),
            Bias => mean_of(&|y, p| p - y),
            Within => {
                let tolerance = self.tolerance?;
                mean_of(&|y, p| f64::from((p - y).abs() <= tolerance))
            }
            LevelSlope => Some(Line::fit(&self.level_means())?.slope),
            LevelR2 => Some(Line::fit(&self.level_means())?.r2),
            _ => None,
        }
    }
}
