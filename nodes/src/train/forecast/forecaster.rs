//! A model that has learned to continue curves.

use anyhow::{Result, bail};
use labsweep_classical::{self as classical, Fitted};
use labsweep_data::forecast::{Curve, Forecast, Reader, Windows};
use labsweep_engine::{Artifact, Context};
use labsweep_learn::{self as learn, Network};
use serde_json::json;

use super::{Forecasting, Learner, Train};
use crate::host::Host;
use crate::train::predictor::{CLASSICAL, NETWORK, in_single_precision};
use crate::value::Stored;
use crate::value::model::History;

pub(super) struct Forecaster {
    pub reader: Reader,
    regressor: Regressor,
    pub history: Option<History>,
}

enum Regressor {
    Network(Box<Network>),
    /// One for each output.
    Classical(Vec<Fitted>),
}

impl Stored for Reader {
    const NAME: &'static str = "reader";
}

fn parted(
    Windows { channels, offsets, values, targets }: Windows,
) -> (classical::Inputs, Vec<f64>) {
    (classical::Inputs { channels, offsets, values }, targets)
}

impl Forecasting<'_> {
    pub(super) fn learn(
        self,
        train: &[Curve],
        validation: &[Curve],
        host: &Host,
    ) -> Result<Forecaster> {
        let (forecast, seed) = (self.forecast, host.task.seed());
        let reader = Reader::measure(forecast, train)?;
        let (mut windows, width) = (reader.examples(forecast, train)?, reader.outputs);
        let held = match validation {
            [] => windows.split_off(forecast.validation),
            curves => Some(reader.examples(forecast, curves)?),
        };
        let (regressor, history) = match &self.train.model {
            Learner::Network(model) => {
                let examples = |(inputs, targets): (_, Vec<f64>)| learn::Examples {
                    inputs: in_single_precision(&inputs),
                    targets: learn::Targets::Values {
                        width,
                        values: targets.iter().map(|&it| it as f32).collect(),
                    },
                };
                let (train, held) = (examples(parted(windows)), held.map(parted).map(examples));
                let training = self.train.descent.training(model, None, seed);
                let learn::Trained { network, history, best_epoch } =
                    learn::train(&training, &train, held.as_ref(), host)?;
                (Regressor::Network(network.into()), Some(History { epochs: history, best_epoch }))
            }
            Learner::Classical(model) => {
                let (inputs, targets) = parted(windows);
                let mut examples =
                    classical::Examples { inputs, targets: classical::Targets::Values(Vec::new()) };
                let fit = |output: usize| {
                    let column = targets.iter().skip(output).step_by(width).copied().collect();
                    examples.targets = classical::Targets::Values(column);
                    model.fit(&examples, None, seed, host)
                };
                (Regressor::Classical((0..width).map(fit).collect::<Result<_, _>>()?), None)
            }
            Learner::Simple(_) | Learner::Convolutional(_) => {
                bail!("this model learns no forecast")
            }
        };
        Ok(Forecaster { reader, regressor, history })
    }
}

impl Forecaster {
    pub fn forecast(
        &self,
        forecast: &Forecast,
        pasts: &[Curve],
        host: &Host,
    ) -> Result<Vec<Curve>> {
        self.reader.forecast(forecast, pasts, |windows| {
            let inputs = parted(windows).0;
            Ok(match &self.regressor {
                Regressor::Network(network) => network
                    .predict(&in_single_precision(&inputs), host)?
                    .into_iter()
                    .map(f64::from)
                    .collect(),
                Regressor::Classical(models) => {
                    let columns = models.iter().map(|model| model.predict(&inputs, host));
                    let columns = columns.collect::<Result<Vec<_>, _>>()?;
                    (0..inputs.len()).flat_map(|at| columns.iter().map(move |it| it[at])).collect()
                }
            })
        })
    }

    pub fn write(&self) -> Artifact {
        let state = self.history.iter().fold(self.reader.alone(), |state, it| it.onto(state));
        match &self.regressor {
            Regressor::Network(network) => state.with(NETWORK, network.to_bytes()),
            Regressor::Classical(models) => {
                let each: Vec<_> = models.iter().map(Fitted::to_bytes).collect();
                state.with(CLASSICAL, postcard::to_stdvec(&each).expect("bytes are plain data"))
            }
        }
    }

    pub fn read(task: &Context, from: &Artifact) -> Result<Self> {
        let regressor = if from.get(NETWORK).is_some() {
            Regressor::Network(Network::from_bytes(&task.read(from, NETWORK)?)?.into())
        } else {
            let each: Vec<Vec<u8>> = task.decode(from, CLASSICAL)?;
            Regressor::Classical(
                each.iter().map(|it| Fitted::from_bytes(it)).collect::<Result<_, _>>()?,
            )
        };
        Ok(Self { reader: Stored::read(task, from)?, regressor, history: None })
    }

    pub fn safetensors(&self, settings: &Train) -> Option<Vec<u8>> {
        let Regressor::Network(network) = &self.regressor else { return None };
        let about =
            json!({"model": settings.model, "forecast": settings.forecast, "scales": self.reader});
        Some(network.to_safetensors(about.to_string()))
    }
}
