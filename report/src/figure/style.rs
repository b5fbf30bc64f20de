//! Colours, dashes and markers that stay apart for colour-blind readers and in grey print.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub u32);

/// Okabe and Ito's palette, with the faint yellow last.
const DISTINCT: [u32; 8] =
    [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0xf0e442];
/// Viridis, at nine even steps.
const ORDERED: [u32; 9] =
    [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
const DASHES: [&str; 5] = ["none", "4 2", "1 1.5", "5 1.5 1 1.5", "2 2"];

impl Colour {
    pub const BLACK: Colour = Colour(0);
    pub const WHITE: Colour = Colour(0xffffff);
    pub const GREY: Colour = Colour(0x707070);
    pub const PALE: Colour = Colour(0xe6e6e6);

    /// The shade for a share from 0, dark, to 1, light.
    pub fn shade(share: f64) -> Colour {
        let place = if share.is_finite() { share.clamp(0.0, 1.0) * 8.0 } else { 4.0 };
        let [from, to] = [place.floor(), place.ceil()].map(|at| ORDERED[at as usize].to_be_bytes());
        let mix = |at: usize| {
            f64::from(from[at]) * (1.0 - place.fract()) + f64::from(to[at]) * place.fract()
        };
        Colour(u32::from_be_bytes(std::array::from_fn(|at| mix(at).round() as u8)))
    }

    /// Black or white, whichever reads better on this.
    pub(super) fn ink(self) -> Colour {
        let [_, red, green, blue] = self.0.to_be_bytes().map(f64::from);
        if 0.3 * red + 0.59 * green + 0.11 * blue > 120.0 { Colour::BLACK } else { Colour::WHITE }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    pub colour: Colour,
    /// Which dash pattern; 0 is a solid line.
    pub dash: usize,
    /// Which marker shape; 0 is a circle.
    pub marker: usize,
    /// For one of many lines or points: thinner or smaller, and a little transparent.
    pub faint: bool,
}

impl Style {
    /// For what is there to compare with, such as the line of chance.
    pub const GUIDE: Style = Style { colour: Colour::GREY, dash: 4, marker: 0, faint: true };

    /// One of `count` series. More than the palette holds get shades in order.
    pub fn series(index: usize, count: usize) -> Style {
        let colour = match count <= DISTINCT.len() {
            true => Colour(DISTINCT[index]),
            false => Colour::shade(0.9 * index as f64 / (count - 1) as f64),
        };
        Style { colour, dash: 0, marker: index, faint: false }
    }

    pub(super) fn dashes(self) -> &'static str {
        DASHES[self.dash % DASHES.len()]
    }
}
