//! The `rank` node.

use anyhow::{Context as _, Result, ensure};
use labsweep_classical::{Examples, Inputs, Targets as Goals};
use labsweep_data::statistics::mean_and_sd;
use labsweep_data::{About, Lineage, Parts, TRAIN, Targets};
use labsweep_engine::{
    Artifact, AtPrediction, Check, Context, Cost, Facts, Kind, Node, Output, Rows,
};
use labsweep_features::relief::Relief;
use labsweep_features::{Matrix, permutation};
use labsweep_report::table::{Ranked, Ranking};
use labsweep_schema::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{FITTED, HELD_OUT, RANKED, of_a_predictor};
use crate::host::Host;
use crate::train::{Folds, Predictor, Samples, Train, classes_of};
use crate::value::dataset::{self, Ids};
use crate::value::model::{label, likeliest, quantity};
use crate::value::{Stored, features};

/// Ranks features by how much they tell of the target, and keeps the best.
///
/// It is fitted on the original samples of `train`, and writes the ranking to `<node>.csv`. A `table`
/// of `kind: ranking` sums that up over folds. Each point of equally long series is a feature.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rank {
    /// How to weigh a feature.
    method: Method,
    /// How many of the best features go on. By default, all.
    #[schemars(range(min = 1))]
    keep: Option<usize>,
    /// Lets ReliefF see every sample, and a split follow. Every score after it is marked.
    #[serde(default)]
    allow_leakage: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Method {
    /// ReliefF, for classes: how much more it differs between neighbours of unlike classes.
    Relieff(Relief),
    /// RReliefF, for quantities: how much more it differs between neighbours whose targets differ.
    Rrelieff(Relief),
    /// How much a model's accuracy or R² falls when it is shuffled. The input is a `train` node.
    Permutation(Permutation),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Permutation {
    /// How often each feature is shuffled.
    #[schemars(range(min = 1, max = 10_000))]
    shuffles: usize,
    /// The model is fitted again on so many folds of `train`, and scored on what each holds out.
    #[schemars(range(min = 2, max = 1000))]
    folds: usize,
    /// Scores the model as it is on this held-out part instead. That explains it, but rules out `keep`.
    part: Option<String>,
}

impl Default for Permutation {
    fn default() -> Self {
        Self { shuffles: 5, folds: 5, part: None }
    }
}

/// What ReliefF may see: samples, and their classes' numbers or their quantities.
#[derive(Serialize, Deserialize)]
struct Labelled(Matrix, Vec<f64>);

impl Stored for Labelled {
    const NAME: &'static str = "labelled";
}

#[derive(Serialize, Deserialize)]
struct Weights(Vec<f64>);

impl Stored for Weights {
    const NAME: &'static str = "weights";
}

impl Stored for Ranking {
    const NAME: &'static str = "ranking";
}

impl Permutation {
    /// How much shuffling each feature adds to the count of misses, or to the squared errors.
    fn rises(
        &self,
        Examples { inputs, targets }: &Examples,
        host: &Host,
        predict: impl Fn(&Inputs) -> Result<Vec<f64>> + Sync,
    ) -> Result<Vec<f64>> {
        let (rows, rounds) = ((&inputs.values[..], inputs.sample(0).len()), self.shuffles);
        permutation::importance(rows, (rounds, host.task.seed()), host, |values| {
            let (channels, offsets) = (inputs.channels, inputs.offsets.clone());
            let outputs = predict(&Inputs { channels, offsets, values })?;
            let loss: f64 = match targets {
                Goals::Values(truth) => {
                    outputs.iter().zip(truth).map(|(a, b)| (a - b).powi(2)).sum()
                }
                Goals::Classes { count, index } => {
                    let rows = outputs.chunks(*count).zip(index);
                    rows.filter(|&(row, &class)| likeliest(row) != class as usize).count() as f64
                }
            };
            Ok(-loss)
        })
    }
}

/// The fall in accuracy or R² over the samples of all these sets, each with its rises in loss.
fn falls(sets: Vec<(Examples, Vec<f64>)>) -> Result<Weights> {
    let (mut sums, mut quantities, mut count) = (vec![0.0; sets[0].1.len()], Vec::new(), 0.0);
    for (Examples { inputs, targets }, rises) in sets {
        sums.iter_mut().zip(rises).for_each(|(sum, rise)| *sum += rise);
        count += inputs.len() as f64;
        if let Goals::Values(values) = targets {
            quantities.extend(values);
        }
    }
    let variance = if quantities.is_empty() { 1.0 } else { mean_and_sd(&quantities).1.powi(2) };
    ensure!(variance > 0.0, "the scored samples all have one target, so R² is undefined");
    Ok(Weights(sums.iter().map(|sum| sum / count / variance).collect()))
}

impl Rank {
    /// The part that a model is explained on, if it is not fitted again.
    fn part(&self) -> Option<(&Permutation, &str)> {
        let Method::Permutation(permutation) = &self.method else { return None };
        Some((permutation, permutation.part.as_deref()?))
    }

    fn labelled(&self, task: &Context) -> Result<Labelled> {
        let (input, mut samples) =
            (task.input(), dataset::training_samples(task, self.allow_leakage)?);
        let (ids, targets) = (Ids::read(task, input)?.0, Targets::read(task, input)?);
        let synthetic = Lineage::read(task, input)?.synthetic;
        samples.retain(|&sample| !synthetic[sample]);
        let matrix = features::matrix(task, Some(&samples))?;
        let labels =
            samples.iter().map(|&it| label(&targets, &ids, it)).collect::<Result<Vec<_>>>()?;
        if matches!(self.method, Method::Rrelieff(_)) {
            return Ok(Labelled(matrix, labels.into_iter().map(quantity).collect::<Result<_>>()?));
        }
        let classes = classes_of(&targets, &samples, "`method: rrelieff`")?;
        let number = |label| classes.partition_point(|class| class < label) as f64;
        Ok(Labelled(matrix, labels.into_iter().map(number).collect()))
    }

    fn weights(&self, task: &Context) -> Result<Weights> {
        let Some((permutation, part)) = self.part() else {
            return Weights::read(task, task.fitted());
        };
        let samples = Samples::read(task, &Train::behind(task, task.input())?, task.input())?;
        let examples = samples.examples(&samples.scorable(part)?)?;
        let predictor = Predictor::read(task, task.input())?;
        let rises = Host::lend(task, |host| {
            permutation.rises(&examples, host, |inputs| predictor.predict(inputs, host))
        })?;
        falls(vec![(examples, rises)])
    }
}

impl Node for Rank {
    fn identity() -> (&'static str, u32) {
        ("rank", 1)
    }

    fn is_random(&self) -> bool {
        matches!(self.method, Method::Permutation(_))
    }

    /// No key says how far it goes, but naming one gives a network's folds their checkpoints.
    fn rounds_key(&self) -> Option<&'static str> {
        self.is_random().then_some("epochs")
    }

    fn at_prediction(&self) -> AtPrediction {
        if self.part().is_some() { AtPrediction::Skip } else { AtPrediction::Apply }
    }

    fn check(&self, check: &mut Check) -> Facts {
        let of_model = matches!(self.method, Method::Permutation(_));
        let facts = if of_model {
            of_a_predictor(check)
        } else {
            check.input(&[Kind::Table, Kind::Series])
        };
        if of_model && self.allow_leakage {
            let message = "`permutation` sees only what its model saw";
            check.refuse("allow_leakage", message, "remove `allow_leakage`");
        }
        if let Some((_, part)) = self.part() {
            if self.keep.is_some() {
                let message =
                    format!("features that are chosen on `{part}` would flatter its scores");
                check.refuse("keep", message, "remove `part`, to choose within `train`");
            }
            if check.is_wired() && facts.all(HELD_OUT).all(|held| held != part) {
                let hint = suggest(part, facts.all(HELD_OUT));
                check.refuse("method.part", format!("no part `{part}` is held out"), hint);
            }
        }
        let facts = facts.giving(Kind::Table).with(RANKED, check.name());
        if self.allow_leakage { facts } else { facts.with(FITTED, check.name()) }
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        let bytes = dataset::size(task.input());
        match &self.method {
            Method::Permutation(permutation) => Folds::cost(task, permutation.folds + 1),
            _ => Ok(Cost { seconds: bytes as f64 * 2e-8, bytes: 5 * bytes }),
        }
    }

    fn training_view(&self, task: &Context) -> Result<Option<Artifact>> {
        let Method::Permutation(permutation) = &self.method else {
            return Ok(Some(self.labelled(task)?.alone()));
        };
        features::matrix(task, Some(&Parts::read(task, task.input())?.samples(TRAIN)))?;
        let folds = || Ok(Folds::deal(task, permutation.folds)?.alone());
        permutation.part.is_none().then(folds).transpose()
    }

    fn fit(&self, task: &Context) -> Result<Artifact> {
        let relief = match &self.method {
            Method::Relieff(relief) | Method::Rrelieff(relief) => relief,
            Method::Permutation(permutation) => {
                let sets = Folds::read(task, task.input())?.fit_each(task, false, |unseen| {
                    let rises =
                        permutation.rises(&unseen.examples, unseen.host, |it| unseen.predict(it));
                    Ok((unseen.examples, rises?))
                })?;
                return Ok(falls(sets)?.alone());
            }
        };
        let Labelled(samples, targets) = Stored::read(task, task.input())?;
        let weights = Host::lend(task, |host| match self.method {
            Method::Rrelieff(_) => relief.for_quantities(&samples, &targets, host),
            _ => relief.for_classes(
                &samples,
                &Vec::from_iter(targets.iter().map(|&it| it as usize)),
                host,
            ),
        })?;
        Ok(Weights(weights).alone())
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (samples, columns) = (features::matrix(task, None)?, features::columns(task)?);
        let (Weights(weights), width) = (self.weights(task)?, samples.width);
        ensure!(
            weights.len() == width,
            "the samples have {width} features, and the ranking {}",
            weights.len()
        );
        let keep = Some(self.keep.unwrap_or(width)).filter(|&keep| keep <= width);
        let keep =
            keep.with_context(|| format!("there are only {width} features: lower `keep`"))?;
        let mut order: Vec<_> = (0..width).collect();
        order.sort_by(|&a, &b| (weights[b] + 0.0).total_cmp(&(weights[a] + 0.0)));

        let (mut rows, mut ranked) =
            (Rows::new(["rank", "feature", "importance", "kept"]), Vec::new());
        for (rank, &at) in order.iter().enumerate() {
            let (name, importance, kept) =
                (columns[at].name.clone(), weights[at] + 0.0, rank < keep);
            rows.push([
                (rank + 1).to_string(),
                name.clone(),
                importance.to_string(),
                kept.to_string(),
            ]);
            ranked.push(Ranked { name, importance, kept });
        }
        let mut about = About::read(task, task.input())?;
        if self.allow_leakage && keep < width {
            about.leak = Some("features were chosen by the targets of every sample".to_owned());
        }
        let parts = Parts::read(task, task.input())?;
        let leaks = |(_, part): (_, &str)| {
            about.leak.is_some()
                || parts.distinct().iter().any(|it| it.name == part && it.leak.is_some())
        };
        let ranking = Ranking { features: ranked, leakage: self.part().is_some_and(leaks) };

        order.truncate(keep);
        order.sort_unstable();
        let values =
            samples.view().rows().flat_map(|row| order.iter().map(|&at| row[at])).collect();
        let columns = order.iter().map(|&at| columns[at].clone()).collect();
        let table = features::table(task, columns, Matrix { values, width: keep });
        Ok(Output { value: ranking.onto(about.onto(table)), report: rows.into() })
    }
}
