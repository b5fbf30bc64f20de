//! Metrics of predicted classes.

use serde::{Deserialize, Serialize};

use super::{Metric, Ranking, mean};

/// True and predicted classes, each a position below `classes`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Classified {
    pub classes: usize,
    pub truth: Vec<usize>,
    pub predicted: Vec<usize>,
    /// For each sample, a probability or score for each class. Empty if the model gives none.
    pub probabilities: Vec<f64>,
    pub positive: Option<usize>,
}

impl Classified {
    pub fn confusion(&self) -> Confusion {
        let mut counts = vec![vec![0; self.classes]; self.classes];
        for (&truth, &predicted) in self.truth.iter().zip(&self.predicted) {
            counts[truth][predicted] += 1;
        }
        Confusion { counts }
    }

    /// The samples ranked by their score for `class`, if the model gives scores.
    pub fn ranking(&self, class: usize) -> Option<Ranking> {
        Ranking::new(self.scores_for(class))
    }

    /// Each sample's score for `class`, and whether it is of that class.
    pub fn scores_for(&self, class: usize) -> impl Iterator<Item = (f64, bool)> + '_ {
        let scores = self.probabilities.iter().skip(class).step_by(self.classes);
        scores.zip(&self.truth).map(move |(&score, &truth)| (score, truth == class))
    }

    pub(super) fn score(&self, metric: Metric, confusion: &Confusion) -> Option<f64> {
        use Metric::*;
        let each = || (0..self.classes).map(|class| confusion.of(class));
        let macro_mean = |rate: fn(OneClass) -> Option<f64>| {
            let seen = each().filter(|class| class.support() + class.calls() > 0);
            mean(seen.map(|class| rate(class).unwrap_or(0.0)))
        };
        let ranked = |area: fn(&Ranking) -> Option<f64>| match self.positive {
            Some(class) => area(&self.ranking(class)?),
            None => mean((0..self.classes).filter_map(|class| area(&self.ranking(class)?))),
        };
        let n = self.truth.len() as f64;
        let right = each().map(|class| class.true_positives).sum::<usize>() as f64;
        let dot = |a: fn(OneClass) -> usize, b: fn(OneClass) -> usize| {
            each().map(|class| a(class) as f64 * b(class) as f64).sum::<f64>()
        };
        let chance = || dot(OneClass::support, OneClass::calls);
        match metric {
            Accuracy => Some(right / n),
            BalancedAccuracy => mean(each().filter_map(OneClass::sensitivity)),
            MacroF1 => macro_mean(OneClass::f1),
            MacroPrecision => macro_mean(OneClass::precision),
            MacroRecall => macro_mean(OneClass::sensitivity),
            WeightedF1 => {
                Some(each().filter_map(|c| Some(c.f1()? * c.support() as f64)).sum::<f64>() / n)
            }
            Mcc => {
                let spread = (n * n - dot(OneClass::calls, OneClass::calls))
                    * (n * n - dot(OneClass::support, OneClass::support));
                Some(if spread == 0.0 { 0.0 } else { (right * n - chance()) / spread.sqrt() })
            }
            Kappa => Some((right * n - chance()) / (n * n - chance())),
            RocAuc => ranked(Ranking::roc_auc),
            AveragePrecision => ranked(Ranking::average_precision),
            _ if metric.needs_positive() => confusion.of(self.positive?).score(metric),
            _ => None,
        }
    }
}

/// How often each class was taken for each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Confusion {
    /// Indexed by the true class, then the predicted one.
    pub counts: Vec<Vec<usize>>,
}

impl Confusion {
    /// One class against the rest.
    pub fn of(&self, class: usize) -> OneClass {
        let true_positives = self.counts[class][class];
        let support: usize = self.counts[class].iter().sum();
        let calls: usize = self.counts.iter().map(|row| row[class]).sum();
        let all: usize = self.counts.iter().flatten().sum();
        OneClass {
            true_positives,
            false_negatives: support - true_positives,
            false_positives: calls - true_positives,
            true_negatives: all + true_positives - support - calls,
        }
    }
}

/// The four counts of one class against the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OneClass {
    pub true_positives: usize,
    pub false_positives: usize,
    pub false_negatives: usize,
    pub true_negatives: usize,
}

impl OneClass {
    /// How many samples are of the class.
    pub fn support(self) -> usize {
        self.true_positives + self.false_negatives
    }

    fn calls(self) -> usize {
        self.true_positives + self.false_positives
    }

    fn others(self) -> usize {
        self.true_negatives + self.false_positives
    }

    fn sensitivity(self) -> Option<f64> {
        share(self.true_positives, self.support())
    }

    fn precision(self) -> Option<f64> {
        share(self.true_positives, self.calls())
    }

    fn f1(self) -> Option<f64> {
        share(2 * self.true_positives, self.support() + self.calls())
    }

    /// Accuracy, or any metric that needs a positive class.
    ///
    /// A rate of no samples says nothing about the model, so it is undefined. Making no calls is
    /// the model's own doing, so that scores 0, as in scikit-learn.
    pub fn score(self, metric: Metric) -> Option<f64> {
        let cleared = self.true_negatives + self.false_negatives;
        match metric {
            Metric::Accuracy => {
                share(self.true_positives + self.true_negatives, self.support() + self.others())
            }
            Metric::Sensitivity => self.sensitivity(),
            Metric::Specificity => share(self.true_negatives, self.others()),
            Metric::Precision => self.precision().or(Some(0.0)),
            Metric::Npv => share(self.true_negatives, cleared).or(Some(0.0)),
            Metric::F1 => self.f1(),
            Metric::Fpr => share(self.false_positives, self.others()),
            Metric::Fnr => share(self.false_negatives, self.support()),
            _ => None,
        }
    }
}

fn share(count: usize, of: usize) -> Option<f64> {
    (of > 0).then(|| count as f64 / of as f64)
}
