//! What a node type implements.

use anyhow::{Result, bail};
use labsweep_cache::Artifact;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Check, Context, Facts, Fitting, Report, Request, Wanted};

/// A node's parameters, and what it does with them.
///
/// The struct also derives `Serialize`, `Deserialize` and `JsonSchema`. Its doc comments become
/// the schema, the help and the reference, and its serialised form goes into each task's key. So
/// what a node gives must depend only on its fields and on what the [`Context`] hands it.
pub trait Node: Send + Sync + 'static {
    /// The name after `type:`, and a version to raise whenever the output changes.
    fn identity() -> (&'static str, u32)
    where
        Self: Sized;

    /// Refuses wrong inputs and settings before any work, and says what the node gives.
    fn check(&self, check: &mut Check) -> Facts;

    /// Computes the output. A fitted node applies [`Context::fitted`] here.
    fn run(&self, task: &Context) -> Result<Output>;

    /// All that [`fit`](Self::fit) may see, if this node is fitted. Fitting is keyed on this
    /// alone, so a change to anything else fits nothing again.
    fn training_view(&self, _task: &Context) -> Result<Option<Artifact>> {
        Ok(None)
    }

    /// Computes the fitted state. The only input is the training view.
    fn fit(&self, _task: &Context) -> Result<Artifact> {
        bail!("this node has a training view but cannot be fitted")
    }

    /// The parameter that says only how far fitting goes. Fits that differ in nothing else share
    /// their checkpoints.
    fn rounds_key(&self) -> Option<&'static str> {
        None
    }

    /// Whether it draws on [`Context::seed`], and so runs once for each repeat.
    fn is_random(&self) -> bool {
        false
    }

    /// The files that it reads.
    fn files(&self) -> Vec<Wanted> {
        Vec::new()
    }

    /// The length of the fold axis that it creates.
    fn folds(&self) -> Option<usize> {
        None
    }

    /// Whether its folds are there to choose a model on.
    fn validates(&self) -> bool {
        false
    }

    /// Whether it picks one of its inputs. It then gathers the folds that
    /// [validate](Self::validates), may [ask](Self::ask) for more inputs, and says in
    /// [`CHOSEN`](crate::CHOSEN) which one it picked.
    fn chooses(&self) -> bool {
        false
    }

    /// The parameters that take new values when its chain is fitted in another way, as a JSON object.
    fn adapt(&self, _fitting: Fitting) -> Option<Value> {
        None
    }

    /// The fitting of its inputs, given its own.
    fn input_fitting(&self, own: Fitting) -> Fitting {
        own
    }

    /// What it does with an axis of its input.
    fn gathers(&self, _axis: &str) -> Gather {
        Gather::No
    }

    /// Whether it needs [`Input::node`](crate::Input::node) to tell several inputs apart. Their
    /// names are then part of its key.
    fn names_inputs(&self) -> bool {
        false
    }

    /// The points of its first input that it wants next, along the axes that it gathers
    /// [on request](Gather::OnRequest). The answers so far are the inputs. It is asked again
    /// until it wants nothing more, and then runs.
    fn ask(&self, _task: &Context) -> Result<Vec<Request>> {
        Ok(Vec::new())
    }

    /// Fails if this node is sure to refuse what its input is about to compute from the inputs in
    /// `producer`, so that a mistake shows before a long training and not after it.
    fn vet(&self, _producer: &Context) -> Result<()> {
        Ok(())
    }

    /// What running will take, if that may be more than a moment.
    fn cost(&self, _task: &Context) -> Result<Cost> {
        Ok(Cost::default())
    }

    fn at_prediction(&self) -> AtPrediction {
        AtPrediction::Apply
    }

    /// What it needs of its own output to run [on new data](Context::is_predicting). An exported
    /// model holds that beside the fitted state.
    fn keep(&self, _output: &Artifact, _task: &Context) -> Result<Artifact> {
        Ok(Artifact::default())
    }

    /// Whether it reads [`Context::chain`], which is then part of its key.
    fn reads_chain(&self) -> bool {
        false
    }

    /// The output as `show` prints it. By default, that is its report.
    fn show(&self, _output: &Artifact, _task: &Context) -> Result<Option<Report>> {
        Ok(None)
    }
}

/// What a task gives: a value for later nodes, and a report for the user.
#[derive(Debug, Default)]
pub struct Output {
    pub value: Artifact,
    pub report: Report,
}

impl From<Artifact> for Output {
    fn from(value: Artifact) -> Self {
        Self { value, report: Report::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gather {
    /// It runs once for each value.
    No,
    /// One task takes the input at every value.
    Every,
    /// One task takes the input at the values that [`Node::ask`] names.
    OnRequest,
}

/// An estimate for one core.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub seconds: f64,
    pub bytes: u64,
}

/// What a node does with new, unlabelled data when its chain is used to predict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtPrediction {
    /// It runs. If it would drop samples, it must leave word of each.
    Apply,
    /// Its first input takes its place.
    Skip,
}
