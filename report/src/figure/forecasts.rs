//! Forecasts beside what was measured, with their spread over repeats.

use super::chart::Series;
use super::{Chart, Colour, Entry, Figure, Glyph, Mark, Panel, Scale, Style};
use crate::grid::{Facet, Grid};
use crate::swept::Runs;
use crate::{Error, Result, SpreadKind, Swept};

/// The axis that tells series apart.
pub const SAMPLE: &str = "sample";
const MEASURED: Style = Style { colour: Colour::BLACK, dash: 0, marker: 0, faint: true };

/// One forecast of one series.
#[derive(Debug, Clone, PartialEq)]
pub struct Outlook {
    pub sample: String,
    pub measured: Vec<(f64, f64)>,
    pub origin: f64,
    pub forecast: Vec<(f64, f64)>,
    /// What was measured at the forecast's last time, if anything.
    pub truth: Option<f64>,
    pub x_title: String,
    pub y_title: String,
}

impl Chart {
    /// Each series as it was measured, and its forecasts from their origins.
    pub fn forecasts(&self, outlooks: &Swept<Outlook>) -> Result<Vec<Figure>> {
        self.by_sample(outlooks, None, |panel, first, series| {
            (panel.x, panel.y) = (Scale::titled(&first.x_title), Scale::titled(&first.y_title));
            panel.marks.push(Mark::Line(first.measured.clone(), MEASURED));
            for series in series {
                let runs = series.cells[0].1;
                let Outlook { origin, forecast, .. } = &runs[0].value;
                let point = |(step, &(time, _)): (usize, &(f64, f64))| {
                    (
                        time,
                        runs.iter()
                            .filter_map(|run| Some(run.value.forecast.get(step)?.1))
                            .collect(),
                    )
                };
                let seen = first.measured.iter().rfind(|point| point.0 <= *origin);
                let start = seen.map(|&(time, value)| (time, vec![value; runs.len()]));
                self.trace(
                    panel,
                    series,
                    start.into_iter().chain(forecast.iter().enumerate().map(point)),
                );
                let origin = Mark::Threshold(*origin, Style::GUIDE);
                panel.marks.extend((!panel.marks.contains(&origin)).then_some(origin));
            }
            panel.legend.push(Entry {
                text: "Origin".into(),
                style: Style::GUIDE,
                glyph: Glyph::Line,
            });
        })
    }

    /// The end of each forecast against its origin, which the axis `x` sweeps.
    pub fn end_points(&self, outlooks: &Swept<Outlook>) -> Result<Vec<Figure>> {
        let x = self.x.as_deref().ok_or_else(|| Error::new("no axis runs along x"))?;
        self.by_sample(outlooks, Some(x), |panel, first, series| {
            let end = |outlook: &Outlook| outlook.forecast[outlook.forecast.len() - 1];
            panel.x = Scale::titled(format!("Last {} seen", first.x_title));
            panel.y = Scale::titled(format!("Forecast {} at {}", first.y_title, end(first).0));
            panel.marks.extend(first.truth.map(|truth| Mark::Level(truth, MEASURED)));
            for series in series {
                let point = |(_, runs): &(_, &Runs<Outlook>)| {
                    (runs[0].value.origin, runs.iter().map(|run| end(&run.value).1).collect())
                };
                let mut points: Vec<(f64, Vec<f64>)> = series.cells.iter().map(point).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                let line = self.trace(panel, series, points.into_iter());
                panel.marks.push(Mark::Points(line, Style { faint: true, ..series.style }));
            }
        })
    }

    /// Draws the mean of some values at each x, in a band of their SD. Gives that line.
    fn trace(
        &self,
        panel: &mut Panel,
        series: &Series<Runs<Outlook>>,
        points: impl Iterator<Item = (f64, Vec<f64>)>,
    ) -> Vec<(f64, f64)> {
        let line = self.mean_and_band(panel, series.style, points);
        panel.marks.push(Mark::Line(line.clone(), series.style));
        series.enter(panel, Glyph::Line, if series.name.is_empty() { "Forecast" } else { "" });
        line
    }

    /// A panel for each sample, unless that has another place.
    fn by_sample(
        &self,
        outlooks: &Swept<Outlook>,
        along: Option<&str>,
        draw: impl Fn(&mut Panel, &Outlook, &[Series<Runs<Outlook>>]),
    ) -> Result<Vec<Figure>> {
        let mut outlooks = outlooks.clone();
        outlooks.add_axis(SAMPLE, &[], |outlook| Some(outlook.sample.clone()));
        let grid: Grid<_> = outlooks.grid(&self.selection, &self.placed(), &self.labels)?;
        let mut roles =
            self.roles(&grid, Vec::from_iter(along.map(|x| grid.dimension(x)).transpose()?))?;
        let sample = grid.dimension(SAMPLE)?;
        roles.series.retain(|&dimension| dimension != sample);
        if !roles.panels.contains(&sample) {
            roles.panels.push(sample);
        }
        let panel = |_: &Facet<_>, series: &[Series<Runs<Outlook>>]| {
            let first = &series[0].cells[0].1[0].value;
            let mut runs = series.iter().flat_map(|it| &it.cells).flat_map(|cell| cell.1);
            let bits = |point: &(f64, f64)| (point.0.to_bits(), point.1.to_bits());
            if runs
                .any(|run| !run.value.measured.iter().map(bits).eq(first.measured.iter().map(bits)))
            {
                let error = Error::new(format!(
                    "`{}` is not the same series in all these runs",
                    first.sample
                ));
                return Err(
                    error.hint("fix `repeat`, or the axis that changes the data, with `where`")
                );
            }
            let mut panel = Panel::default();
            panel.legend.push(Entry {
                text: "Measured".into(),
                style: MEASURED,
                glyph: Glyph::Line,
            });
            draw(&mut panel, first, series);
            Ok(panel)
        };
        self.compose(&grid, &roles, panel, |facet, figure| {
            let what = if self.spread == SpreadKind::None { "Mean" } else { "Mean ± SD" };
            let runs = facet.cells.iter().map(|cell| cell.1.len()).max().filter(|&runs| runs > 1);
            figure.notes.extend(runs.map(|runs| {
                let is_even = facet.cells.iter().all(|cell| cell.1.len() == runs);
                format!(
                    "{what} over {}{runs} runs that held the sample out.",
                    if is_even { "" } else { "up to " }
                )
            }));
            figure.notes.extend(outlooks.describe_failures(&grid, facet));
        })
    }
}
