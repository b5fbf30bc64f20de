//! Image files as samples. Only their headers are decoded here.

use anyhow::{Context, Result};
use labsweep_imaging::{Origin, Picture, dimensions};
use rayon::prelude::*;

use super::samples::Samples;
use super::{File, Load};
use crate::{Coded, Grid, Values};

/// Whether a file is named as an image.
pub fn is_image(name: &str) -> bool {
    let extension = name.rsplit_once('.').unwrap_or_default().1.to_lowercase();
    ["png", "jpg", "jpeg", "tif", "tiff"].contains(&&*extension)
}

pub(super) fn read(load: &Load, inputs: &[(&str, File)]) -> Result<(Samples, Vec<Picture>)> {
    let picture = |(_, file): &(&str, File)| {
        let read = || {
            let bytes = std::fs::read(&file.path)?;
            let origin = Origin::File(blake3::hash(&bytes).to_string());
            anyhow::Ok(Picture { origin, size: dimensions(&bytes)?, steps: Vec::new() })
        };
        read().with_context(|| file.path.display().to_string())
    };
    // All are collected, so that the error is the first file's however the work was shared.
    let pictures: Vec<_> = inputs.par_iter().map(picture).collect();
    let pictures = pictures.into_iter().collect::<Result<Vec<_>>>()?;
    let Values { shape, numbers } = Values::of_pictures(&pictures);
    let (grids, named) = (
        Coded::repeat(Grid::default(), inputs.len()),
        vec![None; 1 + load.group.len() + load.id.len()],
    );
    Ok((
        Samples { channels: shape.channels, numbers, grids, named, ..Samples::default() },
        pictures,
    ))
}
