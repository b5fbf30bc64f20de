//! The values on the graph's edges, as named blobs.

pub mod dataset;
pub mod features;
pub mod forecast;
pub mod gathered;
pub mod model;
pub mod pictures;
pub mod scores;

use anyhow::Result;
use labsweep_engine::{Artifact, Context};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value that is stored as one blob under a name of its own.
pub trait Stored: Serialize + DeserializeOwned {
    const NAME: &'static str;

    fn read(task: &Context, artifact: &Artifact) -> Result<Self> {
        task.decode(artifact, Self::NAME)
    }

    /// `artifact` with this value added, or put in place of the one it had.
    fn onto(&self, artifact: Artifact) -> Artifact {
        artifact.with(Self::NAME, postcard::to_stdvec(self).expect("a value is plain data"))
    }

    fn alone(&self) -> Artifact {
        self.onto(Artifact::default())
    }
}
