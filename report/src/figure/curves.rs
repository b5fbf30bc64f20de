//! Learning curves and calibration curves.

use super::chart::Series;
use super::{Chart, Entry, Figure, Glyph, Mark, Panel, Scale, Style};
use crate::calibration::{Calibration, Shape, with_unit};
use crate::grid::Facet;
use crate::metrics::mean;
use crate::stats::standard_deviation;
use crate::swept::Runs;
use crate::table::Notation;
use crate::{Result, SpreadKind, Swept};

/// The loss on one part after each epoch of one training.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    pub part: String,
    pub losses: Vec<f64>,
}

impl Chart {
    /// The loss against the epoch, with `part` as a series unless it has another place.
    pub fn learning(&self, histories: &Swept<History>) -> Result<Vec<Figure>> {
        let mut histories = histories.clone();
        histories.add_axis("part", &[], |history| Some(history.part.clone()));
        let grid = histories.grid(&self.selection, &self.placed(), &self.labels)?;
        let mut roles = self.roles(&grid, Vec::new())?;
        let part = grid.dimension("part")?;
        if !roles.all().contains(&part) && grid.varies(part) {
            roles.series.push(part);
        }
        let draw = |_: &Facet<_>, series: &[Series<Runs<History>>]| {
            let on = &series[0].cells[0].1[0].value.part;
            let loss = if grid.varies(part) { "Loss".into() } else { format!("Loss on {on}") };
            let mut panel =
                Panel { x: Scale::titled("Epoch"), y: Scale::titled(loss), ..Panel::default() };
            for series in series {
                let runs = series.cells[0].1;
                // Past the first run to stop early, the mean would jump with each that drops out.
                let epochs = runs.iter().map(|run| run.value.losses.len()).min().unwrap_or(0);
                let losses = |epoch: usize| {
                    (epoch as f64 + 1.0, runs.iter().map(|run| run.value.losses[epoch]).collect())
                };
                let line = self.mean_and_band(&mut panel, series.style, (0..epochs).map(losses));
                // A few epochs get markers, and ticks that do not fall between them.
                if epochs <= 6 {
                    panel.x.ticks =
                        (1..=epochs.max(panel.x.ticks.len())).map(|at| at as f64).collect();
                    panel.marks.push(Mark::Points(line.clone(), series.style));
                }
                panel.marks.push(Mark::Line(line, series.style));
                series.enter(&mut panel, Glyph::Line, "");
            }
            Ok(panel)
        };
        self.compose(&grid, &roles, draw, |facet, figure| {
            let what = if self.spread == SpreadKind::None { "Mean" } else { "Mean ± SD" };
            let runs = grid.describe(facet);
            figure
                .notes
                .extend(runs.map(|runs| format!("{what} over {runs}, up to the first to stop.")));
            figure.notes.extend(histories.describe_failures(&grid, facet));
        })
    }

    /// The mean of some values at each x. A band of their SD goes under all that is drawn so far.
    pub(super) fn mean_and_band(
        &self,
        panel: &mut Panel,
        style: Style,
        points: impl Iterator<Item = (f64, Vec<f64>)>,
    ) -> Vec<(f64, f64)> {
        let (mut line, mut band) = (Vec::new(), Vec::new());
        for (x, values) in points {
            let y = mean(values.iter().copied()).unwrap_or(f64::NAN);
            line.push((x, y));
            band.extend(standard_deviation(&values).map(|sd| (x, y - sd, y + sd)));
        }
        if self.spread != SpreadKind::None && band.len() > 1 {
            panel.marks.insert(0, Mark::Band(band, style));
        }
        line
    }

    /// The standards, the fitted curve and the limit of detection.
    pub fn calibration(&self, calibrations: &Swept<Calibration>) -> Result<Vec<Figure>> {
        // Each fit is drawn with its own standards, so repeats and folds are kept apart.
        let all: Vec<_> = calibrations.axes.iter().map(|axis| &axis.name).collect();
        let grid = calibrations.grid(&self.selection, &all, &self.labels)?;
        let draw = |_: &Facet<_>, series: &[Series<Runs<Calibration>>]| {
            let standards = &series[0].cells[0].1[0].value.standards;
            let log = self.x_log.unwrap_or(standards.shape != Shape::Linear);
            let level = with_unit(&self.labels.title(&standards.level), &standards.unit);
            let (x, y) = (
                Scale { log, ..Scale::titled(level) },
                Scale::titled(with_unit(
                    &self.labels.title(&standards.response),
                    &standards.response_unit,
                )),
            );
            let mut panel = Panel { x, y, ..Panel::default() };
            series.iter().for_each(|series| draw_calibration(&mut panel, series));
            let has = |wanted: fn(&Mark) -> bool| panel.marks.iter().any(wanted);
            let guides = [
                ("LOD", 1, has(|mark| matches!(mark, Mark::Threshold(..)))),
                ("Mean blank", 2, has(|mark| matches!(mark, Mark::Level(..)))),
            ];
            for (text, dash, _) in guides.into_iter().filter(|guide| guide.2) {
                let style = Style { dash, ..Style::GUIDE };
                panel.legend.push(Entry { text: text.into(), style, glyph: Glyph::Line });
            }
            Ok(panel)
        };
        self.compose(&grid, &self.roles(&grid, Vec::new())?, draw, |facet, figure| {
            figure.notes.extend(calibrations.describe_failures(&grid, facet));
        })
    }
}

fn draw_calibration(panel: &mut Panel, series: &Series<Runs<Calibration>>) {
    let Calibration { standards, curve, detection_limit, .. } = &series.cells[0].1[0].value;
    let (style, log) = (series.style, panel.x.log);
    let (shown, blanks): (Vec<_>, Vec<_>) =
        standards.points.iter().partition(|p| p.0 > 0.0 || !log);
    let levels = || shown.iter().map(|point: &(f64, f64)| point.0);
    let (low, high) = (levels().fold(f64::MAX, f64::min), levels().fold(f64::MIN, f64::max));
    let level =
        |share: f64| if log { low * (high / low).powf(share) } else { low + (high - low) * share };
    let line = (0..=200).map(|step| level(f64::from(step) / 200.0)).map(|x| (x, curve.at(x)));
    let blank = mean(blanks.iter().map(|blank| blank.1));
    panel.marks.extend(blank.map(|y| Mark::Level(y, Style { dash: 2, faint: true, ..style })));
    // A limit far outside the standards is extrapolated, and would squeeze them out of sight.
    let is_near = |limit: &f64| *limit <= high && (!log || *limit >= low / 100.0);
    let limit = detection_limit.filter(is_near);
    panel.marks.extend(limit.map(|x| Mark::Threshold(x, Style { dash: 1, faint: true, ..style })));
    panel.marks.push(Mark::Points(shown.clone(), Style { faint: shown.len() > 60, ..style }));
    panel.marks.push(Mark::Line(line.collect(), style));
    let unit = standards.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
    let limit = detection_limit.map(|x| format!(", LOD {}{unit}", Notation::fitting([x]).write(x)));
    series.enter(
        panel,
        Glyph::LineAndPoint,
        &format!("R² {:.3}{}", curve.quality().0, limit.unwrap_or_default()),
    );
}

/// Says how many points a logarithmic scale cannot show.
pub(super) fn note_hidden_points(figure: &mut Figure) {
    let hidden = |panel: &Panel| -> usize {
        let is_hidden = |p: &&(f64, f64)| panel.x.log && p.0 <= 0.0 || panel.y.log && p.1 <= 0.0;
        let count = |mark: &Mark| match mark {
            Mark::Points(points, _) => points.iter().filter(is_hidden).count(),
            _ => 0,
        };
        panel.marks.iter().map(count).sum()
    };
    let count: usize = figure.panels.iter().map(hidden).sum();
    figure
        .notes
        .extend((count > 0).then(|| format!("Left out, as not above zero: {count} points.")));
}
