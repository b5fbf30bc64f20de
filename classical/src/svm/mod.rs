//! Support vector machines: C-SVC, one class against one, and ε-SVR.

mod kernel;
mod machine;
mod rows;
mod solver;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::kernel::Function;
pub(crate) use self::machine::Machine;
use self::solver::{Solution, Solver};
use crate::Host;
use crate::error::{
    Result, ensure, require, require_count, require_not_negative, require_positive,
};
use crate::examples::{Classes, Goal};
use crate::matrix::View;

const MAX_DEGREE: usize = 10;
const MAX_CLASSES: usize = 1000;
/// The largest violation of the optimum's conditions that is accepted, as in scikit-learn.
const TOLERANCE: f64 = 1e-3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Svm {
    /// How the likeness of two samples is measured.
    pub kernel: Kernel,
    /// The cost of an error. A higher one follows the training samples more closely.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub c: f64,
    /// The factor γ in `rbf` and `poly`: `scale` or a number.
    pub gamma: Gamma,
    /// The power in `poly`.
    #[schemars(range(min = 1, max = MAX_DEGREE))]
    pub degree: usize,
    /// The constant in `poly`.
    pub coef0: f64,
    /// In regression, errors up to this cost nothing. It is in the target's unit.
    #[schemars(range(min = 0))]
    pub epsilon: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kernel {
    /// `exp(−γ‖a − b‖²)`.
    Rbf,
    /// `a·b`.
    Linear,
    /// `(γ a·b + coef0)^degree`.
    Poly,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Gamma {
    Rule(GammaRule),
    Value(#[schemars(extend("exclusiveMinimum" = 0))] f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GammaRule {
    /// 1 / (the number of features × the variance of all training values).
    Scale,
}

impl Default for Svm {
    fn default() -> Self {
        let gamma = Gamma::Rule(GammaRule::Scale);
        Self { kernel: Kernel::Rbf, c: 1.0, gamma, degree: 3, coef0: 0.0, epsilon: 0.1 }
    }
}

impl Svm {
    pub(crate) fn check(&self) -> Result<()> {
        require_positive("c", self.c)?;
        if let Gamma::Value(gamma) = self.gamma {
            require_positive("gamma", gamma)?;
        }
        require_count("degree", self.degree, MAX_DEGREE)?;
        require(self.coef0.is_finite(), "coef0", self.coef0, "finite")?;
        require_not_negative("epsilon", self.epsilon)
    }

    pub(crate) fn fit(
        &self,
        samples: View,
        goal: Goal,
        notes: &mut Vec<String>,
        host: &dyn Host,
    ) -> Result<Machine> {
        // Centring leaves a linear machine's predictions as they are, and keeps its kernel precise.
        let centre = (self.kernel == Kernel::Linear).then(|| samples.means());
        let centred = centre.as_ref().map(|centre| samples.minus(centre));
        let samples = centred.as_ref().map_or(samples, |it| it.view());
        let function = self.function(samples);
        ensure(function.bound(samples) < 1e30, || {
            "the kernel's values are too large; add `normalize`, or lower `gamma` or `degree`"
                .into()
        })?;
        let solver = Solver { function, samples, epsilon: 0.0, tolerance: TOLERANCE, host };
        let (groups, solutions) = match goal {
            Goal::Classes(classes) => self.separate(classes, &solver)?,
            Goal::Values(values) => {
                (vec![(0..values.len() as u32).collect()], vec![self.follow(values, solver)?])
            }
        };
        if !solutions.iter().all(|solution| solution.converged) {
            notes.push("the SVM stopped before it converged; add `normalize`, or lower `c`".into());
        }
        let machine = Machine::new(function, centre, samples, &groups, &solutions);
        if machine.is_constant() {
            notes.push(format!(
                "every target is within `epsilon` ({}) of one value, so the SVM predicts only \
                 that value; lower `epsilon`",
                self.epsilon
            ));
        }
        Ok(machine)
    }

    fn function(&self, samples: View) -> Function {
        let gamma = || match self.gamma {
            Gamma::Value(gamma) => gamma,
            Gamma::Rule(GammaRule::Scale) => {
                let gamma = 1.0 / (samples.width as f64 * samples.overall_variance());
                if gamma.is_finite() { gamma } else { 1.0 }
            }
        };
        match self.kernel {
            Kernel::Rbf => Function::Rbf { gamma: gamma() },
            Kernel::Linear => Function::LINEAR,
            Kernel::Poly => {
                Function::Poly { gamma: gamma(), coef0: self.coef0, degree: self.degree }
            }
        }
    }

    /// The samples of each class, and a solution for each pair of classes.
    fn separate(
        &self,
        classes: Classes,
        solver: &Solver,
    ) -> Result<(Vec<Vec<u32>>, Vec<Solution>)> {
        ensure(classes.count() <= MAX_CLASSES, || {
            format!("there are {} classes, and an SVM's limit is {MAX_CLASSES}", classes.count())
        })?;
        let groups = classes.members();
        let pairs: Vec<_> = machine::pairs(groups.len()).collect();
        let solutions = solver.host.map_with_progress(pairs.into_iter(), |(first, second)| {
            let [ceiling, floor] = [first, second].map(|class| self.c * classes.weights[class]);
            let positive = groups[first].iter().map(|&sample| (sample, 1.0, [0.0, ceiling]));
            let negative = groups[second].iter().map(|&sample| (sample, -1.0, [-floor, 0.0]));
            solver.solve(positive.chain(negative))
        })?;
        Ok((groups, solutions))
    }

    fn follow(&self, values: &[f64], solver: Solver) -> Result<Solution> {
        let targets = View::new(values, 1);
        let (mean, spread) = (targets.means()[0], targets.overall_variance().sqrt());
        // A fixed tolerance would accept any fit to targets that are small in their unit.
        let tolerance = TOLERANCE * if spread > 0.0 { spread.min(1.0) } else { 1.0 };
        let solver = Solver { epsilon: self.epsilon, tolerance, ..solver };
        let members = (0..).zip(values).map(|(sample, it)| (sample, it - mean, [-self.c, self.c]));
        let solution = solver.solve(members)?;
        Ok(Solution { intercept: solution.intercept + mean, ..solution })
    }
}
