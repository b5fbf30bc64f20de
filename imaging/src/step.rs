//! The steps that prepare an image, as the user describes them.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::morphology::Element;
use crate::{Image, Objects};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "ImageStep")]
pub enum Step {
    /// Turns colour into grey: 0.299 red + 0.587 green + 0.114 blue.
    Grey,
    /// Makes each image's darkest value black and its brightest white.
    Stretch,
    /// Makes the objects white and the rest black.
    Threshold {
        /// The grey that divides them, from 0 (black) to 1. By default, Otsu's for each image.
        #[schemars(range(min = 0, max = 1))]
        at: Option<f64>,
        /// Which side of it the objects are on.
        #[serde(default)]
        objects: Objects,
    },
    /// Grows what is bright.
    Dilate(Element),
    /// Shrinks what is bright.
    Erode(Element),
    /// Erodes and then dilates, which removes bright specks.
    Open(Element),
    /// Dilates and then erodes, which closes dark gaps.
    Close(Element),
    /// Fills the holes in white objects.
    FillHoles,
    /// Removes the white objects that touch the border.
    ClearBorder,
    /// Changes the size.
    Resize {
        /// In pixels.
        #[schemars(range(min = 1, max = 10_000))]
        width: usize,
        /// In pixels. By default, the same as `width`.
        #[schemars(range(min = 1, max = 10_000))]
        height: Option<usize>,
    },
    /// What `augment` does to a copy.
    #[schemars(skip)]
    Jitter(Jitter),
}

/// Mirrors an image, and then moves it right and down. Its edge is drawn out to fill the gap.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Jitter {
    pub flip: [bool; 2],
    pub shift: [i64; 2],
}

impl Jitter {
    fn apply(self, image: &Image) -> Image {
        let sources = |axis: usize, length: usize| {
            (0..length).map(move |at| {
                let from = (at as i64 - self.shift[axis]).clamp(0, length as i64 - 1) as usize;
                if self.flip[axis] { length - 1 - from } else { from }
            })
        };
        let channels = image.channels;
        let across = sources(0, image.width).flat_map(|x| x * channels..(x + 1) * channels);
        let (across, mut values) = (Vec::from_iter(across), Vec::with_capacity(image.values.len()));
        for row in sources(1, image.height).map(|y| image.row(y)) {
            values.extend(across.iter().map(|&at| row[at]));
        }
        Image { values, ..*image }
    }
}

impl Step {
    pub fn apply(self, image: Image) -> Result<Image> {
        Ok(match self {
            Self::Grey => image.grey(),
            Self::Stretch => image.stretch(),
            Self::Threshold { at, objects } => image.threshold(at, objects),
            Self::Dilate(element) => image.dilate(element),
            Self::Erode(element) => image.erode(element),
            Self::Open(element) => image.erode(element).dilate(element),
            Self::Close(element) => image.dilate(element).erode(element),
            Self::FillHoles => image.fill_holes()?,
            Self::ClearBorder => image.clear_border()?,
            Self::Resize { width, height } => image.resize(width, height.unwrap_or(width)),
            Self::Jitter(jitter) => jitter.apply(&image),
        })
    }

    /// The width and height that it gives every image, if it sets them.
    pub fn size(self) -> Option<(usize, usize)> {
        let Self::Resize { width, height } = self else { return None };
        Some((width, height.unwrap_or(width)))
    }
}
