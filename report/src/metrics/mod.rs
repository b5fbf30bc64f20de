//! The metrics that score predictions, by scikit-learn's definitions.

mod classes;
mod numbers;
mod ranking;

pub use classes::{Classified, Confusion, OneClass};
pub use numbers::Estimated;
pub use ranking::Ranking;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A measure of how good predictions are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The share of samples given the right class.
    Accuracy,
    /// The mean recall of the classes present, so that a rare class counts as much as a common one.
    BalancedAccuracy,
    /// The mean F1 of all classes that are present or predicted. A class never found counts as 0.
    MacroF1,
    /// The mean precision of all classes that are present or predicted.
    MacroPrecision,
    /// The mean recall of all classes that are present or predicted.
    MacroRecall,
    /// The mean F1 of the classes, weighted by their sizes.
    WeightedF1,
    /// The share of positive samples that are found: recall, or the true positive rate.
    Sensitivity,
    /// The share of negative samples that are cleared: the true negative rate.
    Specificity,
    /// The share of positive calls that are right: the positive predictive value.
    Precision,
    /// The share of negative calls that are right: the negative predictive value.
    Npv,
    /// The harmonic mean of precision and sensitivity for the positive class.
    F1,
    /// The false positive rate: 1 − specificity.
    Fpr,
    /// The false negative rate: 1 − sensitivity.
    Fnr,
    /// Matthews' correlation coefficient: 1 is perfect and 0 is chance, however unequal the classes.
    Mcc,
    /// Cohen's kappa: agreement beyond what the class sizes would give by chance.
    Kappa,
    /// The area under the ROC curve of the positive class, or else the mean of each against the rest.
    RocAuc,
    /// The area under the precision-recall steps of the positive class, or else the mean of all.
    AveragePrecision,
    /// The mean absolute error, in the target's unit.
    Mae,
    /// The mean squared error.
    Mse,
    /// The root of the mean squared error, in the target's unit.
    Rmse,
    /// The coefficient of determination over samples: 1 is perfect, and the true mean scores 0.
    R2,
    /// The mean of |error| / |truth|, as a fraction. Undefined if any true value is zero.
    Mape,
    /// The mean of 2·|error| / (|truth| + |prediction|), as a fraction from 0 to 2.
    Smape,
    /// The mean relative error: another name for `mape`.
    Mre,
    /// The mean of prediction − truth. Zero is best.
    Bias,
    /// The share of predictions within `tolerance` of the truth.
    Within,
    /// The slope of the line through the mean prediction at each true level. One is best.
    LevelSlope,
    /// The R² of the line through the mean prediction at each true level. It hides the scatter
    /// within levels, so report `r2` beside it.
    LevelR2,
}

/// What a model said of some samples, beside the truth.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcomes {
    Classes(Classified),
    Numbers(Estimated),
}

impl Outcomes {
    pub fn len(&self) -> usize {
        match self {
            Outcomes::Classes(outcomes) => outcomes.truth.len(),
            Outcomes::Numbers(outcomes) => outcomes.truth.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each metric's value, or `None` where it is undefined or is for the other kind of task.
    pub fn score(&self, metrics: &[Metric]) -> Vec<Option<f64>> {
        let values: Vec<_> = match self {
            _ if self.is_empty() => vec![None; metrics.len()],
            Outcomes::Classes(outcomes) => {
                let confusion = outcomes.confusion();
                metrics.iter().map(|&metric| outcomes.score(metric, &confusion)).collect()
            }
            Outcomes::Numbers(outcomes) => metrics.iter().map(|&m| outcomes.score(m)).collect(),
        };
        values.into_iter().map(|value| value.filter(|value| value.is_finite())).collect()
    }
}

impl Metric {
    /// The name in an experiment file, and the heading in a table.
    fn names(self) -> (&'static str, &'static str) {
        use Metric::*;
        match self {
            Accuracy => ("accuracy", "Accuracy"),
            BalancedAccuracy => ("balanced_accuracy", "Balanced accuracy"),
            MacroF1 => ("macro_f1", "Macro F1"),
            MacroPrecision => ("macro_precision", "Macro precision"),
            MacroRecall => ("macro_recall", "Macro recall"),
            WeightedF1 => ("weighted_f1", "Weighted F1"),
            Sensitivity => ("sensitivity", "Sensitivity"),
            Specificity => ("specificity", "Specificity"),
            Precision => ("precision", "Precision"),
            Npv => ("npv", "NPV"),
            F1 => ("f1", "F1"),
            Fpr => ("fpr", "FPR"),
            Fnr => ("fnr", "FNR"),
            Mcc => ("mcc", "MCC"),
            Kappa => ("kappa", "Cohen's κ"),
            RocAuc => ("roc_auc", "ROC AUC"),
            AveragePrecision => ("average_precision", "Average precision"),
            Mae => ("mae", "MAE"),
            Mse => ("mse", "MSE"),
            Rmse => ("rmse", "RMSE"),
            R2 => ("r2", "R²"),
            Mape => ("mape", "MAPE"),
            Smape => ("smape", "SMAPE"),
            Mre => ("mre", "MRE"),
            Bias => ("bias", "Bias"),
            Within => ("within", "Within tolerance"),
            LevelSlope => ("level_slope", "Slope of level means"),
            LevelR2 => ("level_r2", "R² of level means"),
        }
    }

    /// The name in an experiment file.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The heading in a table or figure.
    pub fn title(self) -> &'static str {
        self.names().1
    }

    pub fn is_for_classes(self) -> bool {
        use Metric::*;
        !self.has_unit() && !matches!(self, R2 | Mape | Smape | Mre | Within | LevelSlope | LevelR2)
    }

    /// Whether it is in the target's unit (or its square), and so can be of any magnitude.
    pub fn has_unit(self) -> bool {
        use Metric::*;
        matches!(self, Mae | Mse | Rmse | Bias)
    }

    /// Whether it makes sense as a percentage.
    pub fn is_share(self) -> bool {
        use Metric::*;
        !self.has_unit() && !matches!(self, Mcc | Kappa | R2 | LevelSlope | LevelR2)
    }

    pub fn needs_positive(self) -> bool {
        use Metric::*;
        matches!(self, Sensitivity | Specificity | Precision | Npv | F1 | Fpr | Fnr)
    }

    pub fn needs_probabilities(self) -> bool {
        matches!(self, Metric::RocAuc | Metric::AveragePrecision)
    }

    pub fn needs_tolerance(self) -> bool {
        self == Metric::Within
    }

    /// To rank values use [`Metric::merit`], which also knows that a bias is best at zero.
    pub fn higher_is_better(self) -> bool {
        use Metric::*;
        !self.has_unit() && !matches!(self, Fpr | Fnr | Mape | Smape | Mre | LevelSlope)
    }

    /// The least and the most that it can be.
    pub fn bounds(self) -> (f64, f64) {
        use Metric::*;
        match self {
            Bias | LevelSlope => (f64::NEG_INFINITY, f64::INFINITY),
            R2 => (f64::NEG_INFINITY, 1.0),
            Mcc | Kappa => (-1.0, 1.0),
            Mae | Mse | Rmse | Mape | Mre => (0.0, f64::INFINITY),
            Smape => (0.0, 2.0),
            _ => (0.0, 1.0),
        }
    }

    /// A number that is higher for a better value.
    pub fn merit(self, value: f64) -> f64 {
        match self {
            Metric::Bias => -value.abs(),
            Metric::LevelSlope => -(value - 1.0).abs(),
            _ if self.higher_is_better() => value,
            _ => -value,
        }
    }
}

/// The mean, or `None` of nothing.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, n), value| (sum + value, n + 1));
    (count > 0).then(|| sum / count as f64)
}
