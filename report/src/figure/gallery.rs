//! Images side by side, with what was found in them drawn on top.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::canvas::{Anchor, Canvas, LEADING, SMALL, TITLE, Type};
use super::layout::{MARGIN, POINTS_PER_MM, document};
use super::{COLUMN_WIDTHS, Colour, text};

/// Those of the palette that show on dark and on light, for neighbouring chains to differ.
const COLOURS: [u32; 5] = [0x56b4e9, 0x009e73, 0xcc79a7, 0xd55e00, 0x0072b2];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Gallery {
    pub title: String,
    pub photos: Vec<Photo>,
    /// How many stand side by side.
    pub columns: Option<usize>,
    /// In millimetres.
    pub width: Option<f64>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Photo {
    pub title: String,
    pub jpeg: Vec<u8>,
    /// The width and height in the pixels that the rings are measured in.
    pub size: (usize, usize),
    pub rings: Vec<Ring>,
    /// Pairs of rings whose centres are joined.
    pub links: Vec<[usize; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ring {
    pub x: f32,
    pub y: f32,
    pub radius: f32,
    /// Rings of one number share a colour. One without is white.
    pub chain: Option<usize>,
}

impl Gallery {
    /// The columns for so many photos, and the width of each in points.
    pub fn cells(&self, photos: usize) -> (usize, f64) {
        let columns =
            self.columns.unwrap_or(if photos == 4 { 2 } else { 3 }).clamp(1, photos.max(1));
        let width = self.width.unwrap_or(COLUMN_WIDTHS[2]) * POINTS_PER_MM;
        (columns, (width - MARGIN) / columns as f64 - MARGIN)
    }

    pub fn svg(&self) -> String {
        let ((columns, cell), mut canvas, mut top) =
            (self.cells(self.photos.len()), Canvas::default(), MARGIN);
        let height = |photo: &Photo| cell * photo.size.1 as f64 / photo.size.0 as f64;
        for row in self.photos.chunks(columns) {
            let titles: Vec<_> =
                row.iter().map(|photo| text::wrap(&photo.title, TITLE, cell)).collect();
            let heading = LEADING * TITLE * titles.iter().map(Vec::len).max().unwrap_or(0) as f64;
            for (at, (photo, title)) in row.iter().zip(&titles).enumerate() {
                let left = MARGIN + at as f64 * (cell + MARGIN);
                canvas.lines((left, top), title, Type::new(TITLE, Anchor::Start));
                photo.draw(&mut canvas.0, (left, top + heading), cell / photo.size.0 as f64);
            }
            top += heading + row.iter().map(height).fold(0.0, f64::max) + MARGIN;
        }
        let width = MARGIN + columns as f64 * (cell + MARGIN);
        let notes = text::wrap(&self.notes.join(" "), SMALL, width - 2.0 * MARGIN);
        canvas.lines((MARGIN, top), &notes, Type::new(SMALL, Anchor::Start));
        document(&self.title, (width, top + LEADING * SMALL * notes.len() as f64 + MARGIN), canvas)
    }
}

impl Photo {
    fn draw(&self, svg: &mut String, (left, top): (f64, f64), scale: f64) {
        let ((width, height), jpeg) = (self.size, STANDARD.encode(&self.jpeg));
        let _ = writeln!(
            svg,
            "<g transform=\"translate({left:.2} {top:.2}) scale({scale:.6})\" fill=\"none\" stroke-width=\"{:.3}\">\n\
             <image width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\" href=\"data:image/jpeg;base64,{jpeg}\"/>",
            0.7 / scale
        );
        let colour =
            |ring: Ring| ring.chain.map_or(Colour::WHITE, |it| Colour(COLOURS[it % COLOURS.len()]));
        for &ring @ Ring { x, y, radius, .. } in &self.rings {
            let _ = writeln!(
                svg,
                r#"<circle cx="{x}" cy="{y}" r="{radius}" stroke="{}"/>"#,
                colour(ring)
            );
        }
        for [a, b] in self.links.iter().map(|link| link.map(|at| self.rings[at])) {
            let _ = writeln!(
                svg,
                r#"<path d="M{} {}L{} {}" stroke="{}"/>"#,
                a.x,
                a.y,
                b.x,
                b.y,
                colour(a)
            );
        }
        svg.push_str("</g>\n");
    }
}
