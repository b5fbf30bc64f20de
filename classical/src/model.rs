//! The kinds of model, as the user describes them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ensure};
use crate::fitted::State;
use crate::{
    Examples, Fitted, Forest, Host, Knn, Lda, Linear, LinearMethod, MiniRocket, NaiveBayes, Pls,
    Svm, Task, Tree,
};

/// The classical model to fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[schemars(rename = "ClassicalModel")]
pub enum Model {
    /// Support vector machine. It gives scores, and works best on features of like size.
    Svm(Svm),
    /// Random forest: the mean of many decision trees, each grown on a random draw of the samples.
    Forest(Forest),
    /// Nearest neighbours: the vote or the mean of the closest training samples.
    Knn(Knn),
    /// A weighted sum of the features: least squares, ridge, lasso or logistic regression.
    Linear(Linear),
    /// Partial least squares, for many correlated features. For classes it is PLS-DA, with scores.
    Pls(Pls),
    /// Linear discriminant analysis: Gaussian classes that share one covariance.
    Lda(Lda),
    /// One decision tree. The seed decides between questions that are equally good.
    Tree(Tree),
    /// Gaussian naive Bayes: classes within which the features are independent.
    NaiveBayes(NaiveBayes),
    /// MiniRocket: thousands of fixed convolutions, then ridge regression. For series of any length.
    Minirocket(MiniRocket),
}

impl Model {
    /// Its `type`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Svm(_) => "svm",
            Self::Forest(_) => "forest",
            Self::Knn(_) => "knn",
            Self::Linear(_) => "linear",
            Self::Pls(_) => "pls",
            Self::Lda(_) => "lda",
            Self::Tree(_) => "tree",
            Self::NaiveBayes(_) => "naive-bayes",
            Self::Minirocket(_) => "minirocket",
        }
    }

    /// Whether the seed changes what is fitted.
    pub fn is_random(&self) -> bool {
        matches!(self, Self::Forest(_) | Self::Tree(_) | Self::Minirocket(_))
    }

    /// Whether it reads a sample as steps in time, so that a table will not do.
    pub fn needs_series(&self) -> bool {
        matches!(self, Self::Minirocket(_))
    }

    /// Whether its outputs in classification are probabilities. If not, they are scores of any sign.
    pub fn gives_probabilities(&self) -> bool {
        match self {
            Self::Svm(_) | Self::Pls(_) | Self::Minirocket(_) => false,
            Self::Linear(linear) => linear.method != LinearMethod::Ridge,
            Self::Forest(_) | Self::Knn(_) | Self::Lda(_) | Self::Tree(_) | Self::NaiveBayes(_) => {
                true
            }
        }
    }

    /// Refuses a setting that is out of range, or a task that the model cannot do.
    pub fn check(&self, task: Task) -> Result<(), Error> {
        match self {
            Self::Lda(_) | Self::NaiveBayes(_) if task == Task::Regression => {
                Err(self.needs_classes())
            }
            Self::Svm(svm) => svm.check(),
            Self::Forest(forest) => forest.check(),
            Self::Knn(knn) => knn.check(),
            Self::Linear(linear) => linear.check(task),
            Self::Pls(pls) => pls.check(),
            Self::Lda(_) => Ok(()),
            Self::Tree(tree) => tree.as_forest().check(),
            Self::NaiveBayes(bayes) => bayes.check(),
            Self::Minirocket(rocket) => rocket.check(),
        }
    }

    fn needs_classes(&self) -> Error {
        let hint = "use `model: linear` or `model: pls`, or write `task: classification`";
        Error::Task { model: self.name(), task: Task::Regression, hint }
    }

    /// `class_weights` has a weight above 0 for each class; regression ignores it.
    pub fn fit(
        &self,
        examples: &Examples,
        class_weights: Option<&[f64]>,
        seed: u64,
        host: &dyn Host,
    ) -> Result<Fitted, Error> {
        let Examples { inputs, targets } = examples;
        self.check(targets.task())?;
        inputs.check()?;
        ensure(!inputs.is_empty(), || "there are no samples to learn from".into())?;
        let equal = vec![1.0; targets.outputs().min(inputs.len())];
        let goal = targets.goal(inputs.len(), class_weights.unwrap_or(&equal))?;
        let (x, classes) = (|| inputs.features(), || goal.classes().ok_or(self.needs_classes()));
        let mut notes = Vec::new();
        let state = match self {
            Self::Svm(svm) => State::Svm(svm.fit(x()?, goal, &mut notes, host)?),
            Self::Forest(forest) => State::Trees(forest.fit(x()?, goal, seed, host)?),
            Self::Knn(knn) => State::Knn(knn.fit(x()?, goal)?),
            Self::Linear(linear) => State::Affine(linear.fit(x()?, goal, &mut notes, host)?),
            Self::Pls(pls) => State::Affine(pls.fit(x()?, goal, host)?),
            Self::Lda(lda) => State::Affine(lda.fit(x()?, classes()?, host)?),
            Self::Tree(tree) => State::Trees(tree.fit(x()?, goal, seed, host)?),
            Self::NaiveBayes(bayes) => State::Gaussians(bayes.fit(x()?, classes()?)),
            Self::Minirocket(rocket) => State::Rocket(rocket.fit(inputs, goal, seed, host)?),
        };
        host.progress(1.0);
        Ok(Fitted {
            channels: inputs.channels,
            steps: (!self.needs_series()).then(|| inputs.steps(0)),
            outputs: targets.outputs(),
            notes,
            state,
        })
    }
}
