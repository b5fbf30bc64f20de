//! Draws one panel's marks, axes and ticks into the area that the layout gives it.

use super::canvas::{Anchor, Area, BODY, Canvas, LEADING, Point, SMALL, Type};
use super::ticks::Ruler;
use super::{Colour, Mark, Panel, Segment, Style, text};

const TICK: f64 = 2.5;
/// From an axis to its labels.
pub(super) const LABEL_GAP: f64 = TICK + 2.0;
const LONGEST_SEGMENT_NAME: f64 = 45.0;

/// The lowest and highest x and y of a panel's marks.
pub(super) fn extent(panel: &Panel) -> [Option<(f64, f64)>; 2] {
    let mut extent = [None, None];
    let mut cover = |x: f64, y: f64| {
        for ((range, value), scale) in extent.iter_mut().zip([x, y]).zip([&panel.x, &panel.y]) {
            if value.is_finite() && (value > 0.0 || !scale.log) {
                let (low, high): (f64, f64) = range.unwrap_or((value, value));
                *range = Some((low.min(value), high.max(value)));
            }
        }
    };
    for mark in &panel.marks {
        match mark {
            Mark::Line(points, _) | Mark::Points(points, _) => {
                points.iter().for_each(|p| cover(p.0, p.1))
            }
            Mark::Band(points, _) => {
                points.iter().for_each(|p| [p.1, p.2].into_iter().for_each(|y| cover(p.0, y)))
            }
            Mark::Bar { left, value, .. } => {
                [0.0, *value].into_iter().for_each(|y| cover(*left, y))
            }
            Mark::Whisker { x, low, high, .. } => {
                [*low, *high].into_iter().for_each(|y| cover(*x, y))
            }
            Mark::Level(y, _) => cover(f64::NAN, *y),
            Mark::Threshold(x, _) => cover(*x, f64::NAN),
            Mark::Segment(_) | Mark::Tile { .. } | Mark::Flag { .. } => {}
        }
    }
    extent
}

/// A panel whose rulers and width are settled.
pub(super) struct Frame<'a> {
    pub panel: &'a Panel,
    pub x: Ruler,
    pub y: Ruler,
    pub width: f64,
    /// The room to the left of the plot, into which slanted labels may reach.
    pub gutter: f64,
}

impl Frame<'_> {
    fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.panel.marks.iter().filter_map(|mark| match mark {
            Mark::Segment(segment) => Some(segment),
            _ => None,
        })
    }

    /// The room that a segment has along x, within the panel.
    fn room(&self, segment: &Segment) -> f64 {
        (self.x.share(segment.end).min(1.0) - self.x.share(segment.start).max(0.0)) * self.width
    }

    fn names_lie_flat(&self) -> bool {
        self.segments().all(|segment| text::width(&segment.name, SMALL) + 2.0 <= self.room(segment))
    }

    /// The height of the segments' names above the plot.
    pub fn headroom(&self) -> f64 {
        let names = self.segments().filter(|s| self.room(s) > SMALL).map(|segment| &segment.name);
        match text::widest(names, SMALL) {
            0.0 => 0.0,
            _ if self.names_lie_flat() => SMALL * LEADING + 1.0,
            widest => widest.min(LONGEST_SEGMENT_NAME) + 3.0,
        }
    }

    /// How far the labels along x are turned, and the height that they take.
    pub fn slant(&self) -> (f64, f64) {
        let (widest, slot) = (self.x.widest_label(), self.width / self.x.ticks.len() as f64);
        let stays_inside = |(at, label): &(f64, String)| {
            0.71 * text::width(label, BODY) < self.gutter + self.x.share(*at) * self.width - 2.0
        };
        if !self.x.is_categories || widest + 2.0 <= slot {
            (0.0, LABEL_GAP + BODY)
        } else if slot > 1.5 * BODY && self.x.ticks.iter().all(stays_inside) {
            (45.0, LABEL_GAP + 0.71 * (widest + BODY))
        } else {
            (90.0, LABEL_GAP + widest)
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Area, shades: (f64, f64)) {
        let at = |(x, y): Point| {
            (
                area.left + self.x.share(x) * area.width,
                area.bottom() - self.y.share(y) * area.height,
            )
        };
        if !self.y.is_categories && !self.panel.square {
            for y in self.y.ticks.iter().map(|tick| at((1.0, tick.0)).1) {
                canvas.stroke([(area.left, y), (area.right(), y)], Colour::PALE, 0.4);
            }
        }
        // A line or marker that lies on the edge is drawn whole.
        let Area { left, top, width, height } = area;
        let bleed =
            Area { left: left - 2.0, top: top - 2.0, width: width + 4.0, height: height + 4.0 };
        let tile_size = self.tile_type_size(area);
        canvas.clipped(bleed, |canvas| {
            self.panel
                .marks
                .iter()
                .for_each(|mark| draw_mark(canvas, mark, area, &at, shades, tile_size));
        });
        self.name_segments(canvas, area);
        for mark in &self.panel.marks {
            if let Mark::Flag { x, y, text } = mark
                && self.x.holds(*x)
                && self.y.holds(*y)
            {
                let (x, y) = at((*x, *y));
                canvas.text((x, y - 4.5), text, Type::new(SMALL, Anchor::Middle));
            }
        }
        self.draw_axes(canvas, area);
    }

    /// The size at which every tile's text fits, if there is a legible one.
    fn tile_type_size(&self, area: Area) -> Option<f64> {
        let texts = self.panel.marks.iter().filter_map(|mark| match mark {
            Mark::Tile { text, .. } => Some(text),
            _ => None,
        });
        let widest = text::widest(texts, 1.0);
        let (width, height) =
            (area.width / self.x.ticks.len() as f64, area.height / self.y.ticks.len() as f64);
        [BODY, SMALL, 5.0]
            .into_iter()
            .find(|size| widest * size + 2.0 <= width && size + 1.0 <= height)
    }

    fn name_segments(&self, canvas: &mut Canvas, area: Area) {
        let lie_flat = self.names_lie_flat();
        for segment in self.segments().filter(|segment| self.room(segment) > SMALL) {
            let x = area.left
                + self.x.share(segment.start).max(0.0) * area.width
                + self.room(segment) / 2.0;
            if lie_flat {
                canvas.text((x, area.top - 4.5), &segment.name, Type::new(SMALL, Anchor::Middle));
            } else {
                let name = text::shorten(&segment.name, SMALL, LONGEST_SEGMENT_NAME);
                canvas.text(
                    (x, area.top - 2.0),
                    &name,
                    Type::new(SMALL, Anchor::Start).turned(90.0),
                );
            }
        }
    }

    fn draw_axes(&self, canvas: &mut Canvas, area: Area) {
        let (left, bottom) = (area.left, area.bottom());
        canvas.stroke(
            [(left, area.top), (left, bottom), (area.right(), bottom)],
            Colour::BLACK,
            0.5,
        );
        // Of categories that stand closer than a line of text, every so many are named.
        let stride = |ruler: &Ruler, length: f64| {
            (ruler.ticks.len() as f64 * BODY / length).ceil().max(1.0) as usize
        };
        let turn = self.slant().0;
        for (value, label) in self.x.ticks.iter().step_by(stride(&self.x, area.width)) {
            let x = left + self.x.share(*value) * area.width;
            canvas.stroke([(x, bottom), (x, bottom + TICK)], Colour::BLACK, 0.5);
            let (drop, anchor) =
                if turn == 0.0 { (BODY / 2.0, Anchor::Middle) } else { (0.5, Anchor::End) };
            canvas.text(
                (x, bottom + LABEL_GAP + drop),
                label,
                Type::new(BODY, anchor).turned(turn),
            );
        }
        for (value, label) in self.y.ticks.iter().step_by(stride(&self.y, area.height)) {
            let y = bottom - self.y.share(*value) * area.height;
            canvas.stroke([(left, y), (left - TICK, y)], Colour::BLACK, 0.5);
            canvas.text((left - LABEL_GAP, y), label, Type::new(BODY, Anchor::End));
        }
    }
}

fn draw_mark(
    canvas: &mut Canvas,
    mark: &Mark,
    area: Area,
    at: &dyn Fn(Point) -> Point,
    (lowest, highest): (f64, f64),
    tile_size: Option<f64>,
) {
    let upright = |x: f64| [area.top, area.bottom()].map(|y| (at((x, 1.0)).0, y));
    match mark {
        Mark::Line(points, style) => {
            canvas.line(thin(points.iter().copied().map(at).collect()), *style)
        }
        Mark::Points(points, style) => canvas.markers(points.iter().copied().map(at), *style),
        Mark::Band(points, style) => {
            let (lows, highs) =
                (points.iter().map(|p| (p.0, p.1)), points.iter().map(|p| (p.0, p.2)));
            let floored = lows.chain(highs.rev()).map(at).map(|(x, y)| (x, y.min(area.bottom())));
            canvas.fill(floored, style.colour, 0.18);
        }
        Mark::Bar { left, right, value, style } => {
            let (x, base) = at((*left, 0.0));
            canvas.patch((x, base.min(area.bottom())), at((*right, *value)), *style);
        }
        Mark::Whisker { x, low, high, colour } => {
            let ((x, low), (_, high)) = (at((*x, *low)), at((*x, *high)));
            canvas.stroke([(x, low.min(area.bottom())), (x, high)], *colour, 0.5);
            for y in [low, high] {
                canvas.stroke([(x - 1.3, y), (x + 1.3, y)], *colour, 0.5);
            }
        }
        Mark::Level(y, style) => {
            canvas.line([area.left, area.right()].map(|x| (x, at((1.0, *y)).1)), *style)
        }
        Mark::Threshold(x, style) => canvas.line(upright(*x), *style),
        Mark::Segment(segment) => {
            let ([a, b], [d, c]) = (upright(segment.start), upright(segment.end));
            if segment.rejected {
                canvas.fill([a, b, c, d], Segment::REJECTED.colour, 0.25);
            }
            canvas.line([a, b], Style::GUIDE);
            canvas.line([d, c], Style::GUIDE);
        }
        Mark::Tile { x, y, value, text } => {
            let (x, y) = (*x as f64, *y as f64);
            let ((left, top), (right, bottom)) = (at((x - 0.5, y - 0.5)), at((x + 0.5, y + 0.5)));
            let shade =
                value.map_or(Colour::PALE, |v| Colour::shade((v - lowest) / (highest - lowest)));
            // Tiles overlap by a hair, or viewers would show seams between them.
            canvas.rectangle(
                Area { left, top, width: right - left + 0.1, height: bottom - top + 0.1 },
                shade,
            );
            let marks = text.trim_start_matches(|c| !"†*".contains(c));
            let (size, text) = tile_size.map_or((5.0, marks), |size| (size, text));
            if !text.is_empty() {
                canvas.text(
                    at((x, y)),
                    text,
                    Type { colour: shade.ink(), ..Type::new(size, Anchor::Middle) },
                );
            }
        }
        Mark::Flag { .. } => {}
    }
}

/// Of the points within each quarter of a point along x, keeps the first, lowest, highest and last.
/// A long recording then prints the same, spikes and all, from a small file.
fn thin(points: Vec<Point>) -> Vec<Point> {
    let column = |point: &Point| point.1.is_finite().then_some((4.0 * point.0) as i64);
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| column(a) == column(b)) {
        let by_height = |a: &usize, b: &usize| run[*a].1.total_cmp(&run[*b].1);
        let ends = [Some(0), (0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height)];
        let mut picks: Vec<_> = ends.into_iter().flatten().chain([run.len() - 1]).collect();
        picks.sort_unstable();
        picks.dedup();
        kept.extend(picks.into_iter().map(|at| run[at]));
    }
    kept
}
