//! Lays a figure out from the top down: legend, rows of panels, notes. All text is measured first.

use super::canvas::{Anchor, Area, BODY, Canvas, GLYPH, LEADING, Point, SMALL, TITLE, Type};
use super::panel::{Frame, LABEL_GAP, extent};
use super::ticks::Ruler;
use super::{Colour, Entry, Figure, Panel, Scale, text};
use crate::markup::escape;
use crate::{Error, Result};

pub(super) const POINTS_PER_MM: f64 = 72.0 / 25.4;
pub(super) const MARGIN: f64 = 3.0;
/// To the right of each plot, for the half of its last label that may stick out.
const OVERHANG: f64 = 10.0;
const ROW_GAP: f64 = 6.0;
const SMALLEST_PLOT: f64 = 30.0;
const KEY_WIDTH: f64 = 7.0;

pub(super) fn draw(figure: &Figure) -> Result<String> {
    let width = figure.width * POINTS_PER_MM;
    let (mut canvas, mut height, natural) = Page::new(figure, None)?.draw();
    if let Some(wanted) = figure.height {
        let wanted = wanted * POINTS_PER_MM;
        let rows = figure.panels.len().div_ceil(figure.columns) as f64;
        let (mut plot, mut drawn) = (natural, height);
        // A shorter plot may wrap its title and so move the rest, hence the second pass.
        for _ in 0..2 {
            plot += (wanted - drawn) / rows;
            (canvas, drawn, _) = Page::new(figure, Some(plot))?.draw();
        }
        height = drawn.max(wanted);
    }
    Ok(document(&figure.title(), (width, height), canvas))
}

pub(super) fn document(title: &str, (width, height): Point, canvas: Canvas) -> String {
    let (title, family, body) = (escape(title), text::FAMILY, canvas.0);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.2}pt\" height=\"{height:.2}pt\" \
         viewBox=\"0 0 {width:.2} {height:.2}\" font-family=\"{family}\" stroke-linejoin=\"round\" \
         role=\"img\">\n<title>{title}</title>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

struct Page<'a> {
    figure: &'a Figure,
    frames: Vec<Frame<'a>>,
    /// The left edge of each column's plots.
    lefts: Vec<f64>,
    plot: (f64, f64),
    key: Option<Ruler>,
}

impl<'a> Page<'a> {
    fn new(figure: &'a Figure, height: Option<f64>) -> Result<Page<'a>> {
        let Figure { panels, columns, .. } = figure;
        let extents: Vec<_> = panels.iter().map(extent).collect();
        let scale = |panel: &'a Panel, axis: usize| [&panel.x, &panel.y][axis];
        let ruler = |panel: &'a Panel, axis: usize, length| {
            let alike = panels
                .iter()
                .zip(&extents)
                .filter(|p| scale(p.0, axis).title == scale(panel, axis).title);
            let alike = alike.filter(|p| !figure.own_scales || std::ptr::eq(p.0, panel));
            let covered =
                alike.filter_map(|p| p.1[axis]).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            Ruler::new(scale(panel, axis), covered, length)
        };
        let ys: Vec<_> = panels.iter().map(|panel| ruler(panel, 1, None)).collect();
        let key = figure.shades.as_ref().map(|(title, low, high)| {
            Ruler::new(&Scale { range: Some((*low, *high)), ..Scale::titled(title) }, None, None)
        });
        let mut plot = (f64::MAX, f64::MAX);
        let mut gutters = Vec::new();
        // The titles along y wrap to the plots' height, which follows from the room that they leave.
        for _ in 0..3 {
            let gutter = |at: usize| {
                let lines = if has_y_title(figure, at, |at| &ys[at]) {
                    text::wrap(&ys[at].title, TITLE, plot.1).len()
                } else {
                    0
                };
                lines as f64 * TITLE * LEADING + 2.0 + ys[at].widest_label() + LABEL_GAP
            };
            let widest =
                |column| (column..panels.len()).step_by(*columns).map(gutter).fold(0.0, f64::max);
            gutters = (0..*columns).map(widest).collect();
            let key_room = key.as_ref().map_or(0.0, |key| {
                let lines = text::wrap(&key.title, TITLE, plot.1).len() as f64;
                KEY_WIDTH + LABEL_GAP + key.widest_label() + 2.0 + lines * TITLE * LEADING
            });
            let room = figure.width * POINTS_PER_MM
                - 2.0 * MARGIN
                - key_room
                - gutters.iter().sum::<f64>();
            let width = room / *columns as f64 - OVERHANG;
            plot = (width, height.unwrap_or_else(|| natural_height(panels, width)));
            if plot.0.min(plot.1) < SMALLEST_PLOT {
                return Err(Error::new("the panels would be too small to read")
                    .hint("raise `width` or `height`, or show fewer side by side with `columns`"));
            }
        }
        let lefts = gutters.iter().scan(MARGIN, |edge, gutter| {
            let left = *edge + gutter;
            *edge = left + plot.0 + OVERHANG;
            Some(left)
        });
        let frames = panels.iter().zip(ys).enumerate().map(|(at, (panel, y))| Frame {
            panel,
            x: ruler(panel, 0, Some(plot.0)),
            y,
            width: plot.0,
            gutter: gutters[at % columns],
        });
        Ok(Page { figure, lefts: lefts.collect(), frames: frames.collect(), plot, key })
    }

    /// The drawing, its height, and the height of one plot.
    fn draw(&self) -> (Canvas, f64, f64) {
        let mut canvas = Canvas::default();
        let right = self.figure.width * POINTS_PER_MM - MARGIN;
        let shared = shared_legend(&self.figure.panels);
        let mut top = MARGIN;
        if let Some(entries) = &shared {
            top += legend(Some(&mut canvas), entries, (self.lefts[0], top), right - self.lefts[0]);
        }
        for first in (0..self.frames.len()).step_by(self.figure.columns) {
            top = self.draw_row(&mut canvas, first, top, shared.is_none()) + ROW_GAP;
        }
        let notes = text::wrap(&self.figure.notes.join(" "), SMALL, right - MARGIN);
        top -= if notes.is_empty() { ROW_GAP } else { ROW_GAP / 2.0 };
        canvas.lines((MARGIN, top), &notes, Type::new(SMALL, Anchor::Start));
        (canvas, top + notes.len() as f64 * SMALL * LEADING + MARGIN, self.plot.1)
    }

    /// Draws the row that starts with panel `first`, and gives its lower edge.
    fn draw_row(&self, canvas: &mut Canvas, first: usize, top: f64, own_legends: bool) -> f64 {
        let (width, height) = self.plot;
        let row = first..self.frames.len().min(first + self.figure.columns);
        let tallest = |size: &dyn Fn(usize) -> f64| row.clone().map(size).fold(0.0, f64::max);
        let title = |at: usize| {
            let letter = char::from_u32('a' as u32 + at as u32)
                .filter(|_| (2..=26).contains(&self.frames.len()));
            let letter = letter.map(|letter| format!("({letter}) ")).unwrap_or_default();
            text::wrap(&(letter + &self.frames[at].panel.title), TITLE, width + OVERHANG / 2.0)
        };
        let entries = |at: usize| if own_legends { &self.frames[at].panel.legend[..] } else { &[] };
        let legends = top + tallest(&|at| title(at).len() as f64 * TITLE * LEADING);
        let names =
            legends + tallest(&|at| legend(None, entries(at), (0.0, 0.0), width + OVERHANG));
        let plots = names + tallest(&|at| self.frames[at].headroom()).max(4.0);
        let x_titles = plots + height + tallest(&|at| self.frames[at].slant().1) + 1.5;
        let mut bottom = x_titles;
        let shades = self.figure.shades.as_ref().map_or((0.0, 1.0), |shades| (shades.1, shades.2));
        for (at, &left) in row.clone().zip(&self.lefts) {
            let frame = &self.frames[at];
            canvas.lines((left, top), &title(at), Type::new(TITLE, Anchor::Start));
            legend(Some(canvas), entries(at), (left, legends), width + OVERHANG);
            frame.draw(canvas, Area { left, top: plots, width, height }, shades);
            let centred = Type::new(TITLE, Anchor::Middle);
            if has_y_title(self.figure, at, |at| &self.frames[at].y) {
                let lines = text::wrap(&frame.y.title, TITLE, height);
                canvas.lines(
                    (left - frame.gutter, plots + height / 2.0),
                    &lines,
                    centred.turned(90.0),
                );
            }
            let below = self.frames.get(at + self.figure.columns);
            if below.is_none_or(|below| below.x.title != frame.x.title) {
                let lines = text::wrap(&frame.x.title, TITLE, width + OVERHANG);
                canvas.lines((left + width / 2.0, x_titles), &lines, centred);
                bottom = bottom.max(x_titles + lines.len() as f64 * TITLE * LEADING);
            }
        }
        if let Some(key) = self.key.as_ref().filter(|_| first == 0) {
            let left = self.lefts[self.lefts.len() - 1] + width + OVERHANG;
            draw_key(canvas, key, Area { left, top: plots, width: KEY_WIDTH, height });
        }
        bottom
    }
}

/// A ruler's title holds its power of ten, so it is left out only if the one beside it is the same.
fn has_y_title<'r>(figure: &Figure, at: usize, y: impl Fn(usize) -> &'r Ruler) -> bool {
    at.is_multiple_of(figure.columns) || y(at - 1).title != y(at).title
}

fn natural_height(panels: &[Panel], width: f64) -> f64 {
    let height = |panel: &Panel| match panel.y.categories.len() {
        _ if panel.square => width,
        0 => (0.66 * width).clamp(70.0, 190.0),
        rows => (14.0 * rows as f64).clamp(60.0, 400.0),
    };
    panels.iter().map(height).fold(0.0, f64::max)
}

/// One legend for all panels, unless a style means different things in two of them.
fn shared_legend(panels: &[Panel]) -> Option<Vec<Entry>> {
    let mut shared: Vec<Entry> = Vec::new();
    for entry in panels.iter().flat_map(|panel| &panel.legend) {
        match shared.iter().find(|known| (known.style, known.glyph) == (entry.style, entry.glyph)) {
            Some(known) if known.text != entry.text => return None,
            Some(_) => {}
            None => shared.push(entry.clone()),
        }
    }
    Some(shared)
}

/// Sets entries in one line, or else in even columns, and gives the height that they take.
fn legend(
    mut canvas: Option<&mut Canvas>,
    entries: &[Entry],
    (left, top): Point,
    room: f64,
) -> f64 {
    const GAP: f64 = 8.0;
    let line = BODY * LEADING + 0.5;
    let own = |entry: &Entry| GLYPH + text::width(&entry.text, BODY) + GAP;
    let is_one_line = entries.iter().map(own).sum::<f64>() <= room + GAP;
    let column = entries.iter().map(own).fold(0.0, f64::max);
    let (mut x, mut y, mut bottom) = (0.0, 0.0, 0.0);
    for entry in entries {
        let step = if is_one_line { own(entry) } else { column };
        if x > 0.0 && x + step > room + GAP + 0.01 {
            (x, y) = (0.0, bottom);
        }
        let lines = text::wrap(&entry.text, BODY, room - GLYPH);
        if let Some(canvas) = &mut canvas {
            canvas.glyph((left + x, top + y + BODY * LEADING / 2.0), entry);
            canvas.lines((left + x + GLYPH, top + y), &lines, Type::new(BODY, Anchor::Start));
        }
        (x, bottom) = (x + step, y + lines.len() as f64 * line);
    }
    if entries.is_empty() { 0.0 } else { bottom + 1.0 }
}

/// The bar that shows which shade stands for which value.
fn draw_key(canvas: &mut Canvas, key: &Ruler, area: Area) {
    const STEPS: u32 = 64;
    for step in 0..STEPS {
        let share = f64::from(step) / f64::from(STEPS);
        let rest = Area { height: area.height * (1.0 - share), ..area };
        canvas.rectangle(rest, Colour::shade(share + 0.5 / f64::from(STEPS)));
    }
    for (value, label) in &key.ticks {
        let y = area.bottom() - key.share(*value) * area.height;
        canvas.stroke([(area.right(), y), (area.right() + 2.5, y)], Colour::BLACK, 0.5);
        canvas.text((area.right() + LABEL_GAP, y), label, Type::new(BODY, Anchor::Start));
    }
    let at = (area.right() + LABEL_GAP + key.widest_label() + 2.0, area.top + area.height / 2.0);
    canvas.lines(
        at,
        &text::wrap(&key.title, TITLE, area.height),
        Type::new(TITLE, Anchor::Middle).turned(90.0),
    );
}
