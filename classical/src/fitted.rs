//! A fitted model: its predictions and its saved form.

use serde::{Deserialize, Serialize};

use crate::error::{Error, ensure};
use crate::{Host, Inputs, bayes, forest, knn, linear, minirocket, svm};

/// Opens a saved model. The last byte is the format's version: raise it when a stored type changes.
const HEADER: &[u8] = b"labsweep classical\x01";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    pub(crate) channels: usize,
    /// The length of every sample, unless the model reads any length.
    pub(crate) steps: Option<usize>,
    pub(crate) outputs: usize,
    pub(crate) notes: Vec<String>,
    pub(crate) state: State,
}

/// Variants are stored by position, so new ones go last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum State {
    Knn(knn::Memory),
    Svm(svm::Machine),
    Trees(forest::Trees),
    Affine(linear::Affine),
    Gaussians(bayes::Gaussians),
    Rocket(minirocket::Rocket),
}

impl Fitted {
    /// The number of classes, or 1 in regression.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// What the user should know about the fit, such as that it did not converge.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// [`Self::outputs`] numbers for each sample: its value, or a probability or score for each
    /// class. The predicted class is the first with the highest.
    pub fn predict(&self, inputs: &Inputs, host: &dyn Host) -> Result<Vec<f64>, Error> {
        inputs.check()?;
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let same = |what: &str, fitted: usize, given: usize| {
            ensure(fitted == given, || {
                format!("the model was fitted on {fitted} {what}, and a sample has {given}")
            })
        };
        same("columns", self.channels, inputs.channels)?;
        if let Some(steps) = self.steps {
            (0..inputs.len()).try_for_each(|sample| same("steps", steps, inputs.steps(sample)))?;
        }
        let outputs = match &self.state {
            State::Knn(memory) => memory.predict(inputs.features()?, host),
            State::Svm(machine) => machine.predict(inputs.features()?, host),
            State::Trees(trees) => trees.predict(inputs.features()?, host),
            State::Affine(affine) => affine.predict(inputs.features()?, host),
            State::Gaussians(gaussians) => gaussians.predict(inputs.features()?, host),
            State::Rocket(rocket) => rocket.predict(inputs, self.outputs, host),
        }?;
        ensure(outputs.iter().all(|output| output.is_finite()), || {
            "a prediction overflowed; look for extreme values, or add `normalize`".into()
        })?;
        Ok(outputs)
    }

    /// The header, the model in postcard's format, and a CRC-32 of both.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = postcard::to_extend(self, HEADER.to_vec()).expect("a vector has room");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (content, checksum) = bytes.split_last_chunk().ok_or(Error::Damaged)?;
        let is_intact = crc32fast::hash(content) == u32::from_le_bytes(*checksum);
        let body = content.strip_prefix(HEADER).filter(|_| is_intact).ok_or(Error::Damaged)?;
        postcard::from_bytes(body).map_err(|_| Error::Damaged)
    }
}
