//! ROC and precision-recall curves, and the areas under them.

/// The counts above each threshold on a score, from the strictest threshold down.
#[derive(Debug, Clone)]
pub struct Ranking {
    /// True and false positives, starting from none. Tied scores make one step.
    steps: Vec<(f64, f64)>,
    positives: f64,
    negatives: f64,
}

impl Ranking {
    /// From each sample's score and whether it is positive. `None` without a positive sample.
    pub fn new(samples: impl Iterator<Item = (f64, bool)>) -> Option<Ranking> {
        let mut samples: Vec<_> = samples.collect();
        samples.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut positives, mut negatives) = (0.0, 0.0);
        let mut steps = vec![(0.0, 0.0)];
        for tied in samples.chunk_by(|a, b| a.0 == b.0) {
            let found = tied.iter().filter(|sample| sample.1).count();
            positives += found as f64;
            negatives += (tied.len() - found) as f64;
            steps.push((positives, negatives));
        }
        (positives > 0.0).then_some(Ranking { steps, positives, negatives })
    }

    /// False and true positive rates.
    pub fn roc(&self) -> Vec<(f64, f64)> {
        self.steps.iter().map(|(tp, fp)| (fp / self.negatives, tp / self.positives)).collect()
    }

    /// Recall and precision, starting from (0, 1).
    pub fn precision_recall(&self) -> Vec<(f64, f64)> {
        let steps = self.steps[1..].iter().map(|(tp, fp)| (tp / self.positives, tp / (tp + fp)));
        [(0.0, 1.0)].into_iter().chain(steps).collect()
    }

    pub fn roc_auc(&self) -> Option<f64> {
        let area: f64 = self.steps.windows(2).map(|s| (s[1].1 - s[0].1) * (s[1].0 + s[0].0)).sum();
        (self.negatives > 0.0).then(|| area / (2.0 * self.positives * self.negatives))
    }

    pub fn average_precision(&self) -> Option<f64> {
        let area = self.precision_recall().windows(2).map(|s| (s[1].0 - s[0].0) * s[1].1).sum();
        (self.negatives > 0.0).then_some(area)
    }
}
