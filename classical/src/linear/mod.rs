//! Models whose outputs are weighted sums of the features.

mod affine;
mod descent;
mod lasso;
mod lda;
mod logistic;
mod pls;
mod ridge;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::affine::{Affine, Centred};
pub use self::lda::Lda;
pub use self::pls::Pls;
pub(crate) use self::ridge::ridge_by_leaving_one_out;
use crate::error::{Error, Result, require, require_positive};
use crate::examples::Goal;
use crate::matrix::View;
use crate::{Host, Task};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Linear {
    /// How the weights are found.
    pub method: LinearMethod,
    /// The penalty on large weights in `ridge` and `lasso`.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub alpha: f64,
    /// The inverse of the penalty on large weights in `logistic`.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub c: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LinearMethod {
    /// `logistic` in classification, and `least-squares` in regression.
    Auto,
    /// The least squared error, with no penalty. For regression.
    LeastSquares,
    /// Also penalises the squared weights. In classification it gives scores.
    Ridge,
    /// Also penalises the sizes of the weights, which sets many to zero. For regression.
    Lasso,
    /// Logistic regression, which gives probabilities. For classification.
    Logistic,
}

impl Default for Linear {
    fn default() -> Self {
        Self { method: LinearMethod::Auto, alpha: 1.0, c: 1.0 }
    }
}

impl Linear {
    pub(crate) fn check(&self, task: Task) -> Result<()> {
        require_positive("alpha", self.alpha)?;
        require_positive("c", self.c)?;
        let refuse = |model, hint| Err(Error::Task { model, task, hint });
        match (self.method, task) {
            (LinearMethod::LeastSquares, Task::Classification) => {
                refuse("least-squares", "use `method: logistic` or `method: ridge`")
            }
            (LinearMethod::Lasso, Task::Classification) => {
                refuse("lasso", "use `method: logistic` or `method: ridge`")
            }
            (LinearMethod::Logistic, Task::Regression) => {
                refuse("logistic", "use `method: least-squares`, `ridge` or `lasso`")
            }
            // Whoever sets a penalty and no method would otherwise not get it.
            (LinearMethod::Auto, _) => {
                let allowed = "left out, unless `method` is `ridge` or `lasso`";
                require(self.alpha == 1.0, "alpha", self.alpha, allowed)?;
                let is_used = task == Task::Classification;
                require(is_used || self.c == 1.0, "c", self.c, "left out in regression")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn fit(
        &self,
        samples: View,
        goal: Goal,
        notes: &mut Vec<String>,
        host: &dyn Host,
    ) -> Result<Affine> {
        let data = || Centred::new(samples.to_matrix(), goal, -1.0);
        match (self.method, goal) {
            (LinearMethod::Ridge, _) => ridge::ridge(data(), self.alpha, host),
            (LinearMethod::Lasso, _) => lasso::lasso(data(), self.alpha, notes, host),
            (_, Goal::Classes(classes)) => {
                logistic::logistic(samples, classes, self.c, notes, host)
            }
            (_, Goal::Values(_)) => ridge::ridge(data(), 0.0, host),
        }
    }
}
