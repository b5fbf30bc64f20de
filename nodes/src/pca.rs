//! The `pca` node.

use anyhow::Result;
use labsweep_data::{About, Channel};
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report, Rows};
use labsweep_features::Matrix;
use labsweep_features::pca::{Components, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::FITTED;
use crate::host::Host;
use crate::value::{Stored, dataset, features};

/// Replaces the features, or the points of equally long series, with their principal components.
///
/// They are fitted on `train`, centred but not scaled, and named `pc1`, `pc2` and so on.
/// `<node>.csv` has the variance that each explains.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pca {
    /// How many components to keep.
    #[schemars(range(min = 1))]
    components: Option<usize>,
    /// In place of `components`, keeps the fewest that explain over this share of the variance.
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    variance: Option<f64>,
    /// Scales each component to an SD of 1.
    whiten: bool,
    /// Fits on every sample, and lets a split follow. Every score after it is marked.
    allow_leakage: bool,
}

impl Stored for Components {
    const NAME: &'static str = "components";
}

impl Node for Pca {
    fn identity() -> (&'static str, u32) {
        ("pca", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        if self.components.is_some() == self.variance.is_some() {
            let message = format!("`{}` must say in one way how much to keep", check.name());
            check.refuse("", message, "give either `components: 10` or `variance: 0.95`");
        }
        let facts = check.input(&[Kind::Table, Kind::Series]).giving(Kind::Table);
        if self.allow_leakage { facts } else { facts.with(FITTED, check.name()) }
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        let bytes = dataset::size(task.input());
        Ok(Cost { seconds: bytes as f64 * 2e-8, bytes: 5 * bytes })
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        let samples = dataset::training_samples(task, self.allow_leakage)?;
        Ok(Some(features::matrix(task, Some(&samples))?.alone()))
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let wanted =
            self.variance.map_or(Wanted::Count(self.components.unwrap_or(1)), Wanted::Share);
        let samples = Matrix::read(task, task.input())?;
        Ok(Host::lend(task, |host| Components::fit(&samples, wanted, host))?.alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (fitted, samples) =
            (Components::read(task, task.fitted())?, features::matrix(task, None)?);
        let scores = Host::lend(task, |host| fitted.project(&samples, self.whiten, host))?;
        let names: Vec<_> = (1..=scores.width).map(|at| format!("pc{at}")).collect();
        let (mut rows, mut sum) =
            (Rows::new(["component", "variance", "share", "cumulative"]), 0.0);
        for (name, variance) in names.iter().zip(&fitted.variances) {
            sum += variance / fitted.total;
            let numbers = [*variance, variance / fitted.total, sum].map(|it| it.to_string());
            rows.push([name].into_iter().chain(&numbers));
        }
        let note =
            format!("{} components explain {:.1}% of the variance", names.len(), 100.0 * sum);
        let mut about = About::read(task, task.input())?;
        if self.allow_leakage {
            about.leak = Some("principal components were fitted on every sample".to_owned());
        }
        let table = features::table(task, names.into_iter().map(Channel::named).collect(), scores);
        Ok(Output { value: about.onto(table), report: Report { notes: vec![note], ..rows.into() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
