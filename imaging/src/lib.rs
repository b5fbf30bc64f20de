//! Images: reading them, the steps that prepare them, and finding beads and their chains.
//!
//! A dataset holds each image as a [`Picture`], which only says how to make it. So no more images
//! are ever in memory than are being worked on. Errors here are messages for the user.

mod beads;
mod chains;
mod codec;
mod correlation;
mod morphology;
mod picture;
mod regions;
mod resize;
mod simulate;
mod step;
mod tone;

pub use beads::{Bead, Search};
pub use chains::Linking;
pub use codec::dimensions;
pub use correlation::{Correlation, correlate};
pub use picture::{Origin, Picture};
pub use simulate::Micrographs;
pub use step::{Jitter, Step};
pub use tone::Objects;

/// At six bytes a pixel in colour, and a few copies while it is worked on.
pub const MOST_PIXELS: usize = 200_000_000;

/// Row after row, with the channels of a pixel side by side. It is never empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    /// 1 for grey, or 3 for red, green and blue.
    pub channels: usize,
    /// The value of white: 255 or 65,535.
    pub full: u16,
    pub values: Vec<u16>,
}

impl Image {
    fn row_length(&self) -> usize {
        self.width * self.channels
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, u16> {
        self.values.chunks_exact(self.row_length())
    }

    fn row(&self, y: usize) -> &[u16] {
        &self.values[y * self.row_length()..][..self.row_length()]
    }

    /// Red, green and blue from 0 to 1, as a network reads them.
    pub fn to_rgb(&self) -> Vec<f32> {
        let share = |&value: &u16| f32::from(value) / f32::from(self.full);
        match self.channels {
            1 => self.values.iter().flat_map(|value| [share(value); 3]).collect(),
            _ => self.values.iter().map(share).collect(),
        }
    }
}
