//! How to make an image: where it comes from, and the steps that are still to be applied.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Image, Micrographs, Step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub origin: Origin,
    /// The width and height of the origin.
    pub size: (usize, usize),
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// The file whose content has this BLAKE3, in hexadecimal.
    File(String),
    /// The one of these that has this number.
    Simulated { micrographs: Micrographs, seed: u64, number: usize },
}

impl Picture {
    /// `fetch` gives the bytes of a file by its hash.
    pub fn make(&self, fetch: impl FnOnce(&str) -> Result<Vec<u8>>) -> Result<Image> {
        let image = match &self.origin {
            Origin::File(hash) => Image::decode(&fetch(hash)?)?,
            Origin::Simulated { micrographs, seed, number } => micrographs.draw(*seed, *number),
        };
        self.steps.iter().try_fold(image, |image, step| step.apply(image))
    }

    /// The width and height after its steps.
    pub fn final_size(&self) -> (usize, usize) {
        self.steps.iter().rev().find_map(|step| step.size()).unwrap_or(self.size)
    }

    /// The most pixels that it has at any step.
    pub fn pixels(&self) -> usize {
        let sizes = self.steps.iter().filter_map(|step| step.size()).chain([self.size]);
        sizes.map(|(width, height)| width * height).max().unwrap_or_default()
    }
}
