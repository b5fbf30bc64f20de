//! Figures of scores against the axes of a sweep: lines, bars and heat maps.

use super::chart::{Marked, Roles, Series};
use super::{Chart, Colour, Figure, Glyph, Mark, Panel, Scale, text};
use crate::grid::{Dimension, Facet, Grid};
use crate::summary::Summary;
use crate::table::{self, Notation};
use crate::{Error, Result, Scores};

impl Marked for Summary<'_> {
    fn has(&self, mark: table::Mark) -> bool {
        if mark == table::Mark::Leakage { self.leakage() } else { self.simulated() }
    }
}

/// The values of a dimension that a figure shows, and where along a scale each stands.
struct Places {
    scale: Scale,
    values: Vec<Option<usize>>,
    positions: Vec<f64>,
}

impl Places {
    fn categories(dimension: &Dimension, values: Vec<Option<usize>>) -> Places {
        let categories = values.iter().map(|&at| dimension.label(at).into()).collect();
        let positions = (0..values.len()).map(|at| at as f64).collect();
        Places { scale: Scale { categories, ..Scale::titled(&dimension.title) }, values, positions }
    }

    /// To scale if all the labels are numbers, and by logarithm if they grow by factors.
    fn along(dimension: &Dimension, values: Vec<Option<usize>>) -> Places {
        let number =
            |&at| dimension.label(at).parse().ok().filter(|number: &f64| number.is_finite());
        let Some(positions) = values.iter().map(number).collect::<Option<Vec<f64>>>() else {
            return Places::categories(dimension, values);
        };
        let mut ticks = positions.clone();
        ticks.sort_by(f64::total_cmp);
        let log = ticks.len() > 2
            && ticks[0] > 0.0
            && ticks.windows(2).all(|pair| pair[1] >= 1.9 * pair[0]);
        Places { scale: Scale { log, ticks, ..Scale::titled(&dimension.title) }, values, positions }
    }

    fn index(&self, value: Option<usize>) -> Option<usize> {
        self.values.iter().position(|&known| known == value)
    }
}

fn values_of(facet: &Facet<Summary>, dimension: usize) -> Vec<Option<usize>> {
    facet.keys(&[dimension]).into_iter().map(|key| key[0]).collect()
}

/// The signs after a score: leaky, or short of some runs.
fn signs(summary: &Summary, leak_is_told: bool) -> String {
    let signs = [(summary.leakage() && !leak_is_told, '†'), (!summary.is_complete(), '*')];
    signs.iter().filter(|sign| sign.0).map(|sign| sign.1).collect()
}

impl Chart {
    /// Each metric against `x`. A point that does not use `x` is a line across.
    pub fn lines(&self, scores: &Scores) -> Result<Vec<Figure>> {
        self.against_x(scores, false)
    }

    pub fn bars(&self, scores: &Scores) -> Result<Vec<Figure>> {
        self.against_x(scores, true)
    }

    /// `wanted` names the axes along x and perhaps y. Those not given are the longest that are free.
    fn score_roles(&self, grid: &Grid<Summary>, wanted: &[&Option<String>]) -> Result<Roles> {
        let mut roles = self.roles(grid, Vec::new())?;
        let mut free = grid.choices(&grid.place(&self.placed())?);
        free.sort_by_key(|&dimension| std::cmp::Reverse(grid.dimensions[dimension].labels.len()));
        let mut free = free.into_iter();
        for (name, key) in wanted.iter().zip(["x", "y"]) {
            let missing = Error::new(format!("no axis is left to put along `{key}`"));
            roles.inner.push(match name {
                Some(name) => grid.dimension(name)?,
                None => {
                    free.next().ok_or(missing.hint(format!("name one, as in `{key}: hidden`")))?
                }
            });
        }
        if !roles.all().contains(&grid.metric()) {
            roles.panels.push(grid.metric());
        }
        Ok(roles)
    }

    fn against_x(&self, scores: &Scores, as_bars: bool) -> Result<Vec<Figure>> {
        let grid = scores.grid(&self.selection, &self.placed(), &self.labels)?;
        let roles = self.score_roles(&grid, &[&self.x])?;
        let x = roles.inner[0];
        let draw = |facet: &Facet<Summary>, series: &[Series<Summary>]| {
            let mut values = values_of(facet, x);
            values.retain(|value| as_bars || value.is_some());
            let places = if as_bars { Places::categories } else { Places::along };
            let places = places(&grid.dimensions[x], values);
            let cells = || series.iter().flat_map(|series| &series.cells);
            let metric = series[0].cells[0].1.metric;
            let is_one_metric = cells().all(|cell| cell.1.metric == metric);
            let mut title = if is_one_metric { self.labels.metric(metric) } else { "Score".into() };
            let all_leak = cells().all(|cell| cell.1.leakage());
            title.extend((facet.cells.iter().all(|cell| cell.1.leakage())).then_some('†'));
            let mut panel = Panel {
                x: places.scale.clone(),
                y: Scale { from_zero: as_bars, ..Scale::titled(title) },
                ..Panel::default()
            };
            for series in series {
                let leak_is_told = all_leak || series.cells.iter().all(|cell| cell.1.leakage());
                self.draw_scores(&mut panel, series, (x, &places), as_bars, leak_is_told);
            }
            Ok(panel)
        };
        self.compose(&grid, &roles, draw, |facet, figure| {
            figure.notes.extend(grid.describe_spread(facet, self.spread));
            describe(&grid, facet, figure);
        })
    }

    fn draw_scores(
        &self,
        panel: &mut Panel,
        series: &Series<Summary>,
        (x, places): (usize, &Places),
        as_bars: bool,
        leak_is_told: bool,
    ) {
        let (style, (place, count)) = (series.style, series.place);
        let is_categories = !places.scale.categories.is_empty();
        // Series stand side by side within a category, so that their whiskers do not hide each other.
        let slot = if as_bars { 0.8 } else { 0.4 } / count as f64;
        let shift =
            if is_categories { slot * (place as f64 - (count - 1) as f64 / 2.0) } else { 0.0 };
        let mut points = Vec::new();
        for (key, summary) in &series.cells {
            let value = summary.mean().unwrap_or(f64::NAN);
            let reach = summary.spread(self.spread).map(|spread| spread.around(value));
            let Some(at) = places.index(key[x]) else {
                panel.marks.push(Mark::Level(value, style));
                continue;
            };
            let x = places.positions[at] + shift;
            points.push((x, value));
            if as_bars && value.is_finite() {
                panel.marks.push(Mark::Bar {
                    left: x - 0.45 * slot,
                    right: x + 0.45 * slot,
                    value,
                    style,
                });
            }
            let colour = if as_bars { Colour::BLACK } else { style.colour };
            panel.marks.extend(reach.map(|(low, high)| Mark::Whisker { x, low, high, colour }));
            let text = signs(summary, leak_is_told);
            let y = reach.map_or(value, |reach| reach.1);
            panel.marks.extend((!text.is_empty()).then_some(Mark::Flag { x, y, text }));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let glyph = match (as_bars, points.is_empty(), is_categories) {
            (true, ..) => Glyph::Patch,
            (_, true, _) => Glyph::Line,
            (.., true) => Glyph::Point,
            _ => Glyph::LineAndPoint,
        };
        panel
            .marks
            .extend((glyph == Glyph::LineAndPoint).then(|| Mark::Line(points.clone(), style)));
        panel.marks.extend((!as_bars).then_some(Mark::Points(points, style)));
        series.enter(panel, glyph, "");
    }

    /// The mean score at each value of `x` and `y`, in a figure for each metric.
    pub fn heat_maps(&self, scores: &Scores) -> Result<Vec<Figure>> {
        let grid = scores.grid(&self.selection, &self.placed(), &self.labels)?;
        let mut roles = self.score_roles(&grid, &[&self.x, &self.y])?;
        roles.panels.retain(|&dimension| dimension != grid.metric());
        if roles.all().contains(&grid.metric()) || !roles.series.is_empty() {
            return Err(Error::new("a heat map shows one metric, and has no series")
                .hint("put axes of the sweep in `x`, `y` and `panels`"));
        }
        let (x, y) = (roles.inner[0], roles.inner[1]);
        let draw = |facet: &Facet<Summary>, series: &[Series<Summary>]| {
            let [across, down] =
                [x, y].map(|d| Places::categories(&grid.dimensions[d], values_of(facet, d)));
            let means = facet.cells.iter().filter_map(|cell| cell.1.mean());
            let has_unit = facet.cells[0].1.metric.has_unit();
            let notation = if has_unit { Notation::fitting(means) } else { Notation::Fixed(2) };
            let tiles = series[0].cells.iter().filter_map(|(key, summary)| {
                let value = summary.mean();
                let text = value.map_or(String::new(), |value| text::minus(&notation.write(value)));
                let (x, y) = (across.index(key[x])?, down.index(key[y])?);
                Some(Mark::Tile { x, y, value, text: text + &signs(summary, false) })
            });
            Ok(Panel { marks: tiles.collect(), x: across.scale, y: down.scale, ..Panel::default() })
        };
        self.compose(&grid, &roles, draw, |facet, figure| {
            let means = || facet.cells.iter().filter_map(|cell| cell.1.mean());
            let covered = means().reduce(f64::min).zip(means().reduce(f64::max));
            let (low, high) = self.y_range.or(covered).unwrap_or((0.0, 1.0));
            figure.shades = Some((self.labels.metric(facet.cells[0].1.metric), low, high));
            figure.notes.extend(grid.describe_spread(facet, crate::SpreadKind::None));
            describe(&grid, facet, figure);
        })
    }
}

fn describe(grid: &Grid<Summary>, facet: &Facet<Summary>, figure: &mut Figure) {
    figure.notes.extend(grid.describe_parts(facet));
    let short = facet.cells.iter().filter(|cell| !cell.1.is_complete());
    let (some, none): (Vec<&_>, Vec<_>) = short.partition(|cell| cell.1.mean().is_some());
    figure.notes.extend(
        (!some.is_empty()).then(|| "* Some runs failed or left the score undefined.".into()),
    );
    figure.notes.extend(
        (!none.is_empty()).then(|| format!("Left out, as no run gave a score: {}.", none.len())),
    );
}
