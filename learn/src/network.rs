//! A trained network: predicting with it, and storing it.

use serde::{Deserialize, Serialize};

use crate::cpu::{self, Pass};
use crate::kernels::{Machine, Matrix};
use crate::layout::Layout;
use crate::loss::softmax;
use crate::{Error, Examples, Host, Inputs, MAX_PARAMETERS, Model};

/// Opens the stored form. Its last byte is the format's version.
const MAGIC: &[u8] = b"LSNET\x01";

#[derive(Debug, Clone)]
pub struct Network {
    pub(crate) design: Design,
    /// In the order of [`Layout::shapes`].
    pub(crate) weights: Vec<Matrix>,
}

/// All of a network but its weights.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Design {
    model: Model,
    channels: usize,
    /// The length of every sample, for a model that takes only one.
    steps: Option<usize>,
    pub outputs: usize,
    classifies: bool,
}

impl Design {
    pub fn new(model: &Model, examples: &Examples) -> Result<Self, Error> {
        let Examples { inputs, targets } = examples;
        if inputs.is_empty() {
            return Err(Error::Data("there are no samples to train on".into()));
        }
        inputs.check()?;
        let design = Self {
            model: model.clone(),
            channels: inputs.channels,
            steps: (!model.is_recurrent()).then(|| inputs.steps(0)),
            outputs: targets.outputs(),
            classifies: targets.are_classes(),
        };
        let parameters = design.layout().parameters();
        if parameters > MAX_PARAMETERS {
            return Err(Error::TooLarge { parameters });
        }
        design.check_shape(inputs)?;
        targets.check(inputs.len())?;
        Ok(design)
    }

    pub fn layout(&self) -> Layout {
        let inputs = self.channels.saturating_mul(self.steps.unwrap_or(1));
        Layout::new(&self.model, inputs, self.outputs)
    }

    pub fn check_validation(&self, Examples { inputs, targets }: &Examples) -> Result<(), Error> {
        let check = || {
            inputs.check()?;
            self.check_shape(inputs)?;
            if (targets.outputs(), targets.are_classes()) != (self.outputs, self.classifies) {
                return Err(Error::Data("the targets are unlike those for training".into()));
            }
            targets.check(inputs.len())
        };
        check().map_err(|error| Error::Data(format!("in the validation part, {error}")))
    }

    fn check_shape(&self, inputs: &Inputs) -> Result<(), Error> {
        if inputs.channels != self.channels {
            return Err(Error::Data(format!(
                "the samples have {} channels or features, but the network was trained on {}",
                inputs.channels, self.channels
            )));
        }
        let Some(steps) = self.steps else { return Ok(()) };
        match (0..inputs.len()).find(|&sample| inputs.steps(sample) != steps) {
            None => Ok(()),
            Some(sample) => Err(Error::Data(format!(
                "an mlp needs equally long samples, but sample {} has {} steps and the first \
                 training sample has {steps}; cut them to one length, or use an lstm or gru",
                sample + 1,
                inputs.steps(sample)
            ))),
        }
    }
}

impl Network {
    /// The number of values that [`Self::predict`] gives for each sample.
    pub fn outputs(&self) -> usize {
        self.design.outputs
    }

    /// A row for each sample: the probability of each class, or the predicted values. A row does
    /// not depend on the other samples.
    pub fn predict(&self, inputs: &Inputs, host: &dyn Host) -> Result<Vec<f32>, Error> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        inputs.check()?;
        self.design.check_shape(inputs)?;
        let machine = Machine::new(host)?;
        let _mode = machine.enter();
        let mut outputs =
            Pass::new(self.design.layout()).predict(machine, &self.weights, inputs)?;
        if self.design.classifies {
            for row in outputs.chunks_mut(self.design.outputs) {
                softmax(row);
            }
        }
        match outputs.iter().position(|output| !output.is_finite()) {
            None => Ok(outputs),
            Some(at) => Err(Error::Data(format!(
                "the prediction for sample {} overflowed; check that it is scaled like the \
                 training samples",
                at / self.design.outputs + 1
            ))),
        }
    }

    /// The magic bytes, a line of JSON that describes the network, and its weights as
    /// little-endian 32-bit floats.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        serde_json::to_writer(&mut bytes, &self.design).expect("settings always serialise");
        bytes.push(b'\n');
        cpu::write_matrices(&self.weights, &mut bytes);
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let read = || {
            let mut parts = bytes.strip_prefix(MAGIC)?.splitn(2, |&byte| byte == b'\n');
            let design: Design = serde_json::from_slice(parts.next()?).ok()?;
            design.model.check().ok()?;
            let (layout, stored) = (design.layout(), parts.next()?);
            // Checked before anything is allocated, as the header may be damaged.
            if layout.parameters().checked_mul(4) != Some(stored.len() as u64)
                || design.steps.is_none() != design.model.is_recurrent()
                || layout.shapes().any(|shape| shape.rows == 0 || shape.columns == 0)
            {
                return None;
            }
            let mut weights = cpu::zeros(&layout);
            cpu::read_matrices(&mut weights, stored).ok()?;
            Some(Self { design, weights })
        };
        read().ok_or(Error::Damaged)
    }
}
