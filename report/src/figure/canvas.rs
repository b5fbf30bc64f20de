//! Draws SVG elements, in points from the top left.

use std::fmt::Write;

use super::{Colour, Entry, Glyph, Style, text};

pub(super) type Point = (f64, f64);

/// Type sizes in points. Most journals ask for 6 to 8.
pub(super) const SMALL: f64 = 6.0;
pub(super) const BODY: f64 = 7.0;
pub(super) const TITLE: f64 = 8.0;
/// The height of a line of text, over its size.
pub(super) const LEADING: f64 = 1.25;
/// The room that a legend's glyph takes before its text.
pub(super) const GLYPH: f64 = 19.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

/// How to set a text.
#[derive(Debug, Clone, Copy)]
pub(super) struct Type {
    pub size: f64,
    pub anchor: Anchor,
    /// Degrees anticlockwise.
    pub turn: f64,
    pub colour: Colour,
}

impl Type {
    pub fn new(size: f64, anchor: Anchor) -> Type {
        Type { size, anchor, turn: 0.0, colour: Colour::BLACK }
    }

    pub fn turned(self, turn: f64) -> Type {
        Type { turn, ..self }
    }
}

#[derive(Default)]
pub(super) struct Canvas(pub String);

impl Canvas {
    /// `at` is level with the middle of a capital letter.
    pub fn text(
        &mut self,
        (x, y): Point,
        content: &str,
        Type { size, anchor, turn, colour }: Type,
    ) {
        let anchor = ["start", "middle", "end"][anchor as usize];
        let _ = write!(self.0, r#"<text x="{x:.2}" y="{:.2}" font-size="{size}""#, y + 0.35 * size);
        let _ = write!(self.0, r#" text-anchor="{anchor}" fill="{colour}""#);
        if turn != 0.0 {
            let _ = write!(self.0, r#" transform="rotate({} {x:.2} {y:.2})""#, -turn);
        }
        let _ = writeln!(self.0, ">{}</text>", text::markup(content, size));
    }

    /// Lines of text that start at `top`, or at the left if they are turned upright.
    pub fn lines(&mut self, (x, y): Point, lines: &[String], style: Type) {
        for (at, line) in lines.iter().enumerate() {
            let offset = (at as f64 + 0.5) * LEADING * style.size;
            self.text(
                if style.turn == 0.0 { (x, y + offset) } else { (x + offset, y) },
                line,
                style,
            );
        }
    }

    fn path(&mut self, points: impl IntoIterator<Item = Point>) {
        self.0 += r#"<path d=""#;
        let mut is_drawing = false;
        for (x, y) in points {
            let is_finite = x.is_finite() && y.is_finite();
            if is_finite {
                let _ = write!(self.0, "{}{x:.2} {y:.2}", if is_drawing { 'L' } else { 'M' });
            }
            is_drawing = is_finite;
        }
    }

    pub fn stroke(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour, width: f64) {
        self.path(points);
        let _ = writeln!(self.0, r#"" fill="none" stroke="{colour}" stroke-width="{width}"/>"#);
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, style: Style) {
        let (width, opacity) = if style.faint { (0.5, 0.85) } else { (1.0, 1.0) };
        let (colour, dashes) = (style.colour, style.dashes());
        self.path(points);
        let _ = write!(self.0, r#"" fill="none" stroke="{colour}" stroke-width="{width}""#);
        let _ = writeln!(self.0, r#" stroke-opacity="{opacity}" stroke-dasharray="{dashes}"/>"#);
    }

    pub fn fill(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour, opacity: f64) {
        self.path(points);
        let _ = writeln!(self.0, r#"Z" fill="{colour}" fill-opacity="{opacity}"/>"#);
    }

    pub fn rectangle(&mut self, Area { left, top, width, height }: Area, colour: Colour) {
        let _ = writeln!(
            self.0,
            r#"<rect x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}" fill="{colour}"/>"#
        );
    }

    /// A bar, paler for each dash pattern after the first.
    pub fn patch(&mut self, (x0, y0): Point, (x1, y1): Point, style: Style) {
        let corners = [(x0, y0), (x0, y1), (x1, y1), (x1, y0), (x0, y0)];
        self.fill(corners, style.colour, 1.0 / (1.0 + 1.5 * style.dash as f64));
        self.stroke(corners, style.colour, 0.4);
    }

    /// Markers, open if their line is dashed.
    pub fn markers(&mut self, points: impl IntoIterator<Item = Point>, style: Style) {
        let (r, opacity) = if style.faint { (1.1, 0.5) } else { (1.7, 1.0) };
        let (d, t) = (2.0 * r, 1.25 * r);
        let shape = match style.marker % 5 {
            0 => format!("m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0z"),
            1 => format!("m-{r} -{r}h{d}v{d}h-{d}z"),
            2 => format!("m0 -{t}l{t} {0}h-{0}z", 2.0 * t),
            3 => format!("m0 -{t}l{t} {t}l-{t} {t}l-{t} -{t}z"),
            _ => format!("m0 {t}l{t} -{0}h-{0}z", 2.0 * t),
        };
        self.0 += r#"<path d=""#;
        // Of points that would print on the same spot, one is enough.
        let mut spots = std::collections::HashSet::new();
        for (x, y) in points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()) {
            if spots.insert(((2.0 * x) as i64, (2.0 * y) as i64)) {
                let _ = write!(self.0, "M{x:.2} {y:.2}{shape}");
            }
        }
        let (colour, inside) =
            (style.colour, if style.dash == 0 { style.colour } else { Colour::WHITE });
        let edge = if style.faint && style.dash == 0 { 0.0 } else { 0.6 };
        let _ = writeln!(
            self.0,
            r#"" fill="{inside}" fill-opacity="{opacity}" stroke="{colour}" stroke-width="{edge}"/>"#
        );
    }

    pub fn glyph(&mut self, (x, y): Point, entry: &Entry) {
        let style = Style { faint: entry.style == Style::GUIDE, ..entry.style };
        if matches!(entry.glyph, Glyph::Line | Glyph::LineAndPoint) {
            self.line([(x, y), (x + 16.0, y)], style);
        }
        match entry.glyph {
            Glyph::Point | Glyph::LineAndPoint => self.markers([(x + 8.0, y)], style),
            Glyph::Patch => self.patch((x + 6.0, y - 2.5), (x + 16.0, y + 2.5), style),
            Glyph::Line => {}
        }
    }

    /// Hides what `draw` puts outside `area`. A nested `svg` needs no id, so figures can share a page.
    pub fn clipped(
        &mut self,
        Area { left, top, width, height }: Area,
        draw: impl FnOnce(&mut Canvas),
    ) {
        let _ = writeln!(
            self.0,
            r#"<svg x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}" viewBox="{left:.2} {top:.2} {width:.2} {height:.2}">"#
        );
        draw(self);
        self.0 += "</svg>\n";
    }
}
