//! The measured numbers of a dataset, and the times at which they were taken.

use std::hash::{Hash, Hasher};

use anyhow::{Context, Result};
use labsweep_imaging::Picture;
use serde::{Deserialize, Serialize};

use crate::{Coded, Key, Ragged};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// Each sample is one step, whose channels are the table's features.
    Table,
    Series,
    /// Each sample is a picture, and its one number only tells identical ones from others.
    Images,
}

/// A feature of a table, a channel of a series, or a time axis.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    pub unit: Option<String>,
}

impl Channel {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), unit: None }
    }
}

/// What the numbers of each step are. There is at least one channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub form: Form,
    pub channels: Vec<Channel>,
}

impl Shape {
    /// The position of the channel of this name, or else of the only one.
    pub fn choose(&self, name: Option<&str>) -> Result<usize> {
        let is_it = |it: &Channel| {
            name.map_or(self.channels.len() == 1, |name| it.name.eq_ignore_ascii_case(name))
        };
        self.channels.iter().position(is_it).with_context(|| {
            let names: Vec<_> = self.channels.iter().map(|it| format!("`{}`", it.name)).collect();
            format!(
                "the series have the channels {}; name one of them in `channel`",
                names.join(", ")
            )
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Values {
    pub shape: Shape,
    /// Each sample's numbers step by step, channels innermost. A missing value is NaN.
    pub numbers: Ragged<f64>,
}

impl Values {
    pub fn of_pictures(pictures: &[Picture]) -> Self {
        // As many bits as a float holds exactly.
        let mark =
            |it: &Picture| [(u64::from(Key::of(&[&format!("{:?}", it.origin)])) >> 11) as f64];
        let shape = Shape { form: Form::Images, channels: vec![Channel::named("image")] };
        Self { shape, numbers: pictures.iter().map(mark).collect() }
    }

    pub fn width(&self) -> usize {
        self.shape.channels.len()
    }

    pub fn steps(&self, sample: usize) -> usize {
        self.numbers[sample].len() / self.width()
    }

    /// One channel of one sample.
    pub fn channel(&self, sample: usize, channel: usize) -> impl Iterator<Item = f64> + Clone + '_ {
        self.numbers[sample].iter().skip(channel).step_by(self.width()).copied()
    }
}

/// The time, wavelength or cycle of each step of one series.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Grid(pub Vec<f64>);

impl Grid {
    /// Steps counted from 0, for series that come without times.
    pub fn counting(steps: usize) -> Self {
        Self((0..steps).map(|step| step as f64).collect())
    }

    /// The lowest and the highest time; 0 in a table.
    pub fn extent(&self) -> (f64, f64) {
        let first = self.0.first().map_or((0.0, 0.0), |&time| (time, time));
        self.0.iter().fold(first, |(low, high), &time| (low.min(time), high.max(time)))
    }

    fn bits(&self) -> impl Iterator<Item = u64> + '_ {
        self.0.iter().map(|time| time.to_bits())
    }
}

impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        self.bits().eq(other.bits())
    }
}

impl Eq for Grid {}

impl Hash for Grid {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // A few times tell grids apart well enough, and a recording may have millions.
        state.write_usize(self.0.len());
        self.0.iter().step_by(self.0.len() / 32 + 1).for_each(|it| state.write_u64(it.to_bits()));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    pub axis: Channel,
    /// Each sample's grid, which is empty in a table.
    pub grids: Coded<Grid>,
}
