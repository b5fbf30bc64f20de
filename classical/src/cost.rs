//! Estimates of a model's time and memory, for scheduling it.

use crate::{Forest, LinearMethod, Model, Task};

/// How much there is to learn from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    pub samples: usize,
    /// The values of one sample: steps times channels, on average.
    pub features: usize,
    /// The number of classes, or 1 in regression.
    pub outputs: usize,
}

/// Round figures for a recent core. A scheduler needs only the proportions between models.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    /// To fit and then predict as many samples, on one core.
    pub seconds: f64,
    /// At the peak, without the samples themselves.
    pub bytes: u64,
}

impl Model {
    pub fn cost(&self, size: Size) -> Cost {
        let [samples, features, outputs] =
            [size.samples, size.features, size.outputs].map(|it| it as f64);
        let values = samples * features;
        let task = if size.outputs > 1 { Task::Classification } else { Task::Regression };
        let trees = |forest: &Forest| {
            let (trees, depth) = (forest.trees as f64, samples.max(2.0).log2());
            let tried = forest.max_features.of(size.features, task) as f64;
            let seconds = (values + trees * samples * tried * 2.0) * depth * 3e-9;
            (seconds, 4.0 * values + 48.0 * trees * samples)
        };
        let decomposition = |features: f64| {
            let (order, values) = (samples.min(features), samples * features);
            (
                (order + 500.0) * values * 2e-11 + order.powi(3) * 1e-10,
                8.0 * values + 32.0 * order * order,
            )
        };
        let (seconds, bytes) = match self {
            Self::Svm(_) => {
                let rows = (8.0 * samples * samples).min(features.min(64.0) * 8e6);
                (samples * samples * (2e-9 + features * 6e-11), 32.0 * values + rows)
            }
            Self::Forest(forest) => trees(forest),
            Self::Tree(tree) => trees(&tree.as_forest()),
            Self::Knn(_) if size.features < 16 => (samples * features * 1e-6, 24.0 * values),
            Self::Knn(_) => (samples * values * 2e-11, 8.0 * values + 4e6),
            Self::Linear(linear) => match (linear.method, task) {
                (LinearMethod::Lasso | LinearMethod::Logistic, _)
                | (LinearMethod::Auto, Task::Classification) => {
                    (samples * outputs * (features + 30.0) * 1e-7, 16.0 * values)
                }
                _ => decomposition(features),
            },
            Self::Lda(_) => decomposition(features),
            Self::Pls(pls) => (values * pls.components as f64 * 3e-9, 8.0 * values),
            Self::NaiveBayes(_) => (values * outputs * 1e-9, 8.0 * values),
            Self::Minirocket(rocket) => {
                let (seconds, bytes) = decomposition(rocket.features as f64);
                (seconds + values * rocket.features as f64 * 4e-11, bytes + 200.0 * features)
            }
        };
        Cost { seconds, bytes: (bytes + 16.0 * samples * outputs) as u64 }
    }
}
