//! Figures at a journal's column widths.
//!
//! A [`Chart`] turns results into [`Figure`]s, which are plain data. Each is laid out once, as SVG,
//! with every text measured in the bundled font. PDF and PNG are conversions of that SVG.

mod canvas;
mod chart;
mod convert;
mod curves;
mod forecasts;
mod gallery;
mod layout;
mod panel;
mod predictions;
mod scatter;
mod signals;
mod style;
mod sweep;
pub(crate) mod text;
mod ticks;

pub use chart::Chart;
pub use curves::History;
pub use forecasts::{Outlook, SAMPLE};
pub use gallery::{Gallery, Photo, Ring};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use signals::{Segment, Trace};
pub use style::{Colour, Style};

use crate::Result;

/// A file format for figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Vector graphics whose text can be edited.
    Svg,
    /// Vector graphics with the font embedded.
    Pdf,
    /// Pixels, at `dpi`.
    Png,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Format::Svg => "svg",
            Format::Pdf => "pdf",
            Format::Png => "png",
        }
    }

    /// Converts what [`Figure::svg`] gave.
    pub fn convert(self, svg: &str, dpi: u32) -> Result<Vec<u8>> {
        match self {
            Format::Svg => Ok(svg.into()),
            Format::Pdf => convert::pdf(svg),
            Format::Png => convert::png(svg, dpi),
        }
    }
}

/// The widths in millimetres of one, one and a half, and two columns of a journal.
pub const COLUMN_WIDTHS: [f64; 3] = [89.0, 136.0, 183.0];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Figure {
    /// The titles and values of the axes that are the same throughout.
    pub scope: Vec<(String, String)>,
    /// Not drawn, since a journal sets it. With the scope, it is the SVG's title.
    pub caption: Option<String>,
    pub panels: Vec<Panel>,
    /// How many panels stand side by side.
    pub columns: usize,
    /// Otherwise, scales of one title cover the same range in all panels.
    pub own_scales: bool,
    /// In millimetres. The height follows from the content unless it is given.
    pub width: f64,
    pub height: Option<f64>,
    /// The key to the shades of [`Mark::Tile`]s: its title, and the lowest and highest value.
    pub shades: Option<(String, f64, f64)>,
    /// Drawn in small print at the foot.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Panel {
    pub title: String,
    pub x: Scale,
    pub y: Scale,
    pub square: bool,
    /// Drawn in order.
    pub marks: Vec<Mark>,
    /// Drawn once for the figure if all panels agree, and else over each.
    pub legend: Vec<Entry>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scale {
    pub title: String,
    pub log: bool,
    /// If there are any, they stand at 0, 1, 2 and so on, from the left or from the top.
    pub categories: Vec<String>,
    /// By default, what the marks cover.
    pub range: Option<(f64, f64)>,
    /// Leaves no margin below marks that start at zero, as bars and recordings do.
    pub from_zero: bool,
    /// Where to put ticks if their labels fit.
    pub ticks: Vec<f64>,
}

impl Scale {
    pub fn titled(title: impl Into<String>) -> Scale {
        Scale { title: title.into(), ..Scale::default() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// It breaks at a point that is not finite.
    Line(Vec<(f64, f64)>, Style),
    Points(Vec<(f64, f64)>, Style),
    /// The area between a low and a high value at each x.
    Band(Vec<(f64, f64, f64)>, Style),
    Bar {
        left: f64,
        right: f64,
        value: f64,
        style: Style,
    },
    Whisker {
        x: f64,
        low: f64,
        high: f64,
        colour: Colour,
    },
    /// A line across the whole panel at this y.
    Level(f64, Style),
    /// A line up the whole panel at this x.
    Threshold(f64, Style),
    /// A stretch of x between dashed lines, named above the panel.
    Segment(Segment),
    /// A cell of a heat map, with its text if that fits.
    Tile {
        x: usize,
        y: usize,
        value: Option<f64>,
        text: String,
    },
    /// A short text above a point.
    Flag {
        x: f64,
        y: f64,
        text: String,
    },
}

/// A line of the legend.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub text: String,
    pub style: Style,
    pub glyph: Glyph,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Glyph {
    Line,
    Point,
    LineAndPoint,
    Patch,
}

impl Figure {
    /// The caption and scope as one line; empty if there is neither.
    pub fn title(&self) -> String {
        crate::markup::title(self.caption.as_deref(), &self.scope)
    }

    pub fn svg(&self) -> Result<String> {
        layout::draw(self)
    }
}
