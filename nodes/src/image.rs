//! The `image` node.

use anyhow::Result;
use labsweep_engine::{Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report};
use labsweep_imaging::{Origin, Picture, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::pictures::{self, Pictures};
use crate::value::{Stored, dataset};

/// Larger images would fill the disk, and are as quickly made again as read back.
const MOST_CACHED_PIXELS: usize = 1 << 20;

/// Takes each image through some steps: grey, threshold, morphology, fill holes, clear border, resize.
///
/// After a `resize` to a megapixel or less, the results are cached. Otherwise the steps are applied
/// whenever a later node reads an image.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    /// In order, as in `[grey, threshold, {type: dilate, radius: 2}, {type: resize, width: 224}]`.
    #[schemars(length(min = 1, max = 100))]
    steps: Vec<Step>,
}

impl Image {
    fn is_cached(&self) -> bool {
        let size = self.steps.iter().rev().find_map(|step| step.size());
        size.is_some_and(|(width, height)| width * height <= MOST_CACHED_PIXELS)
    }
}

impl Node for Image {
    fn identity() -> (&'static str, u32) {
        ("image", 1)
    }

    fn check(&self, check: &mut Check) -> Facts {
        check.input(&[Kind::Images])
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        if self.is_cached() { pictures::cost(task, self.steps.len()) } else { Ok(Cost::default()) }
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (Pictures(mut all), mut value) =
            (Stored::read(task, task.input())?, task.input().clone());
        all.iter_mut().for_each(|picture| picture.steps.extend(&self.steps));
        if self.is_cached() && !task.is_predicting() {
            let blobs = pictures::each(task, &all, |image| task.spill(image.to_png()?))?;
            value = dataset::write(dataset::read(task, &value)?);
            for (picture, blob) in all.iter_mut().zip(blobs) {
                let hash = blob.digest().to_string();
                // Named in the output, it is kept as long as that is.
                value.insert(&hash, blob);
                *picture = Picture {
                    origin: Origin::File(hash),
                    size: picture.final_size(),
                    steps: Vec::new(),
                };
            }
        } else if let Some(first) = all.first() {
            // Steps that cannot work should fail here, and not in whatever reads the images.
            pictures::each(task, std::slice::from_ref(first), |_| Ok(()))?;
        }
        Ok(Pictures(all).onto(value).into())
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        dataset::show(output, task)
    }
}
