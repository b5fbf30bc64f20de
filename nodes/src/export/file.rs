//! The model file: a line with the format's version, a line with the BLAKE3 of all that follows,
//! a line of JSON that lists the steps, and then their blobs.

use anyhow::{Context as _, Result, ensure};
use labsweep_engine::{Artifact, Digest, Link, Registry};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const EXTENSION: &str = "lsmodel";
const OPENING: &str = "labsweep model ";
const FORMAT: u32 = 1;

/// All the steps from raw files to predictions, fitted.
pub struct Model {
    /// Each after its inputs. The last gives the predictions.
    pub links: Vec<Link>,
    /// That of the target.
    pub unit: Option<String>,
    /// Whether it was trained on simulated data.
    pub simulated: bool,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    unit: Option<String>,
    simulated: bool,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    name: String,
    r#type: String,
    version: u32,
    params: Value,
    seed: Option<u64>,
    inputs: Vec<usize>,
    /// Names and sizes, in the order in which the blobs follow.
    blobs: Vec<(String, usize)>,
}

fn line(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    Some((str::from_utf8(&bytes[..end]).ok()?, &bytes[end + 1..]))
}

impl Model {
    pub(super) fn to_bytes(
        &self,
        read: impl Fn(&Artifact, &str) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let (mut steps, mut stored) = (Vec::new(), Vec::new());
        for Link { name, node_type, params, seed, inputs, fitted, .. } in &self.links {
            for (name, _) in fitted.iter() {
                stored.extend(read(fitted, name)?);
            }
            steps.push(Step {
                name: name.to_string(),
                r#type: node_type.name.to_owned(),
                version: node_type.version,
                params: params.clone(),
                seed: *seed,
                inputs: inputs.clone(),
                blobs: fitted
                    .iter()
                    .map(|(name, it)| (name.to_owned(), it.size() as usize))
                    .collect(),
            });
        }
        let contents = Contents { unit: self.unit.clone(), simulated: self.simulated, steps };
        let body = [serde_json::to_vec(&contents)?, vec![b'\n'], stored].concat();
        Ok([format!("{OPENING}{FORMAT}\n{}\n", Digest::of(&body)).into_bytes(), body].concat())
    }

    pub fn from_bytes(bytes: &[u8], registry: &Registry) -> Result<Self> {
        const DAMAGED: &str = "it is damaged or cut short; copy or export it again";
        const NEWER: &str = "it was written by a newer labsweep; upgrade to use it";
        let rest = bytes.strip_prefix(OPENING.as_bytes()).with_context(|| {
            format!(
                "it is no labsweep model; name the `.{EXTENSION}` file that an `export` node wrote"
            )
        })?;
        let (format, rest) = line(rest).context(DAMAGED)?;
        ensure!(format.parse::<u32>().ok().context(DAMAGED)? <= FORMAT, NEWER);
        let (digest, body) = line(rest).context(DAMAGED)?;
        ensure!(Digest::of(body).to_string() == digest, DAMAGED);
        let (contents, mut stored) = line(body).context(DAMAGED)?;
        let Contents { unit, simulated, steps } =
            serde_json::from_str(contents).context(DAMAGED)?;

        let mut links = Vec::new();
        for Step { name, r#type, version, params, seed, inputs, blobs } in steps {
            let node_type = registry.get(&r#type).cloned().with_context(|| {
                format!("it has a `{type}` step, which this labsweep lacks; use the program that wrote it, or a newer one")
            })?;
            ensure!(version <= node_type.version, NEWER);
            ensure!(inputs.iter().all(|&input| input < links.len()), DAMAGED);
            let mut fitted = Artifact::default();
            for (name, size) in blobs {
                fitted = fitted.with(&name, stored.split_off(..size).context(DAMAGED)?.to_vec());
            }
            let (name, output) = (name.into(), Artifact::default());
            links.push(Link { name, node_type, params, seed, inputs, fitted, output });
        }
        ensure!(!links.is_empty(), DAMAGED);
        Ok(Self { links, unit, simulated })
    }
}
