//! The `stack` node.

use anyhow::Result;
use labsweep_data::{Channel, Form, Parts, Shape, TRAIN, Targets};
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report};
use labsweep_features::Matrix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{FITTED, of_a_predictor};
use crate::host::Host;
use crate::train::{Folds, Predictor, Samples, Train, headings};
use crate::value::{Stored, dataset, features};

/// Adds the outputs of a `train` node to its data as features, for another model to learn from.
///
/// Held-out samples get that model's outputs. Each training sample gets those of a like model that
/// was fitted without its group, so that they are no better than on new data.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stack {
    /// The folds of `train` that the model is fitted on again, or one for each group if fewer.
    #[schemars(range(min = 2, max = 1000))]
    folds: usize,
    /// With `false`, training samples get the outputs of the model that was fitted on them. No
    /// score leaks, but the next model learns to trust them too much.
    out_of_fold: bool,
    /// Whether a table keeps its own features beside the outputs. Series never do.
    features: bool,
}

impl Default for Stack {
    fn default() -> Self {
        Self { folds: 5, out_of_fold: true, features: true }
    }
}

/// The outputs for one sample.
type Row = Vec<f64>;

/// For each fold, positions among the training samples and their outputs.
#[derive(Serialize, Deserialize)]
struct OutOfFold(Vec<(Vec<usize>, Vec<f64>)>);

impl Stored for OutOfFold {
    const NAME: &'static str = "out of fold";
}

impl Stack {
    /// The outputs for each sample, and their names. A synthetic sample has none if its parents
    /// lie in several folds.
    fn outputs(&self, task: &Context) -> Result<(Vec<Option<Row>>, Vec<String>)> {
        let (model, settings) = (task.input(), Train::behind(task, task.input())?);
        let samples = Samples::read(task, &settings, model)?;
        let mut names = headings(task, model, &samples.legend.classes)?;
        names.extend(names.is_empty().then(|| "prediction".to_owned()));
        // New data is in `train` as well, but has no targets.
        let (parts, targets) = (Parts::read(task, model)?, Targets::read(task, model)?);
        let (train, others): (Vec<_>, Vec<_>) = (0..parts.len()).partition(|&sample| {
            self.out_of_fold && parts[sample].name == TRAIN && targets.labels[sample].is_some()
        });
        let (predictor, inputs) = (Predictor::read(task, model)?, samples.inputs(&others)?);
        let mut found = vec![(others, Host::lend(task, |host| predictor.predict(&inputs, host))?)];
        if !train.is_empty() {
            let folds = OutOfFold::read(task, task.fitted())?.0.into_iter();
            found.extend(folds.map(|(at, rows)| (at.iter().map(|&at| train[at]).collect(), rows)));
        }
        let mut outputs = vec![None; parts.len()];
        for (samples, rows) in found {
            let rows = samples.into_iter().zip(rows.chunks(names.len()));
            rows.for_each(|(sample, row)| outputs[sample] = Some(row.to_vec()));
        }
        Ok((outputs, names))
    }
}

impl Node for Stack {
    fn identity() -> (&'static str, u32) {
        ("stack", 1)
    }

    fn is_random(&self) -> bool {
        self.out_of_fold
    }

    /// No key says how far it goes, but naming one gives it checkpoints.
    fn rounds_key(&self) -> Option<&'static str> {
        Some("epochs")
    }

    fn check(&self, check: &mut Check) -> Facts {
        of_a_predictor(check).giving(Kind::Table).with(FITTED, check.name())
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        if self.out_of_fold { Folds::cost(task, self.folds) } else { Ok(Cost::default()) }
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        self.out_of_fold.then(|| Ok(Folds::deal(task, self.folds)?.alone())).transpose()
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let folds = Folds::read(task, task.input())?.fit_each(task, true, |unseen| {
            Ok((unseen.samples.clone(), unseen.predict(&unseen.examples.inputs)?))
        })?;
        Ok(OutOfFold(folds).alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let ((outputs, names), shape) = (self.outputs(task)?, Shape::read(task, task.input())?);
        let is_kept = self.features && shape.form == Form::Table;
        let own = is_kept.then(|| features::matrix(task, None)).transpose()?;
        let mut columns = if is_kept { shape.channels } else { Vec::new() };
        for mut name in names {
            while columns.iter().any(|column| column.name == name) {
                name.push('\'');
            }
            columns.push(Channel::named(name));
        }
        let mut matrix = Matrix { width: columns.len(), values: Vec::new() };
        for (sample, outputs) in outputs.iter().enumerate() {
            matrix.values.extend(own.iter().flat_map(|own| own.row(sample)));
            matrix.values.extend(outputs.iter().flatten());
            matrix.values.resize((sample + 1) * matrix.width, f64::NAN);
        }
        let mut output = Output::from(features::table(task, columns, matrix));
        let kept: Vec<_> = (0..outputs.len()).filter(|&at| outputs[at].is_some()).collect();
        if kept.len() < outputs.len() {
            output.value = dataset::write(dataset::read(task, &output.value)?.select(&kept));
            output.report.notes.push(format!(
                "dropped {} synthetic samples whose parents lie in several folds",
                outputs.len() - kept.len()
            ));
        }
        Ok(output)
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
