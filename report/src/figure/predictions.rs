//! Figures of predictions: confusion matrices, ROC and precision-recall curves, and parity plots.

use super::chart::{Roles, Series};
use super::{Chart, Entry, Figure, Glyph, Mark, Panel, Scale, Style, text};
use crate::grid::{Facet, Grid};
use crate::metrics::{Metric, Ranking};
use crate::stats::{Line, standard_deviation};
use crate::swept::Runs;
use crate::table::Notation;
use crate::{CLASS, Error, Predictions, Result, Swept};

/// One class against the rest, in one run.
struct Ranked {
    class: String,
    /// Each sample's score for the class, and whether it is of the class.
    samples: Vec<(f64, bool)>,
}

fn pool(runs: &Runs<Predictions>) -> Result<Predictions> {
    Predictions::pool(&runs.iter().map(|run| &run.value).collect::<Vec<_>>())
}

fn describe<T>(all: &Swept<T>, grid: &Grid<Runs<T>>, facet: &Facet<Runs<T>>, figure: &mut Figure) {
    figure
        .notes
        .extend(grid.describe(facet).map(|runs| format!("Predictions pooled over {runs}.")));
    figure.notes.extend(all.describe_failures(grid, facet));
}

impl Chart {
    /// Tiles show counts, and are shaded by their share of the true class.
    pub fn confusion(&self, predictions: &Swept<Predictions>) -> Result<Vec<Figure>> {
        if !self.series.is_empty() {
            return Err(Error::new("a confusion matrix has no series").hint("use `panels`"));
        }
        let grid = predictions.grid(&self.selection, &self.placed(), &self.labels)?;
        let draw = |_: &Facet<_>, series: &[Series<Runs<Predictions>>]| {
            let runs = series[0].cells[0].1;
            let pooled = pool(runs)?;
            let counts = pooled.classified("a confusion matrix")?.confusion().counts;
            let tiles = counts.iter().enumerate().flat_map(|(y, row)| {
                let total = row.iter().sum::<usize>() as f64;
                row.iter().enumerate().map(move |(x, &count)| {
                    let value = (total > 0.0).then(|| 100.0 * count as f64 / total);
                    Mark::Tile { x, y, value, text: count.to_string() }
                })
            });
            let categories: Vec<_> =
                pooled.classes.iter().map(|c| self.labels.value(CLASS, c)).collect();
            let dagger = if runs.iter().any(|run| run.leakage) { "†" } else { "" };
            let [x, y] = [format!("Predicted{dagger}"), "True".into()]
                .map(|title| Scale { categories: categories.clone(), ..Scale::titled(title) });
            Ok(Panel { x, y, square: true, marks: tiles.collect(), ..Panel::default() })
        };
        self.compose(&grid, &self.roles(&grid, Vec::new())?, draw, |facet, figure| {
            figure.shades = Some(("Share of the true class (%)".into(), 0.0, 100.0));
            describe(predictions, &grid, facet, figure);
        })
    }

    pub fn roc(&self, predictions: &Swept<Predictions>) -> Result<Vec<Figure>> {
        self.ranked(
            predictions,
            ["False positive rate", "True positive rate"],
            |panel, series, ranking| {
                let Some(area) = ranking.roc_auc() else { return };
                if panel.marks.is_empty() {
                    panel.marks.push(Mark::Line(vec![(0.0, 0.0), (1.0, 1.0)], Style::GUIDE));
                }
                panel.marks.push(Mark::Line(ranking.roc(), series.style));
                series.enter(panel, Glyph::Line, &format!("AUC {area:.3}"));
            },
        )
    }

    pub fn precision_recall(&self, predictions: &Swept<Predictions>) -> Result<Vec<Figure>> {
        self.ranked(predictions, ["Recall", "Precision"], |panel, series, ranking| {
            let Some(area) = ranking.average_precision() else { return };
            // In steps, whose area is the average precision. Slopes between them cannot be reached.
            let curve = ranking.precision_recall();
            let steps = curve.windows(2).flat_map(|pair| [(pair[0].0, pair[1].1), pair[1]]);
            panel.marks.push(Mark::Line(steps.collect(), series.style));
            series.enter(panel, Glyph::Line, &format!("AP {area:.3}"));
        })
    }

    /// A curve for the positive class, or else for each class against the rest.
    fn ranked(
        &self,
        predictions: &Swept<Predictions>,
        titles: [&str; 2],
        curve: impl Fn(&mut Panel, &Series<Runs<Ranked>>, Ranking),
    ) -> Result<Vec<Figure>> {
        for run in &predictions.runs {
            if run.value.classified("this curve")?.probabilities.is_empty() {
                return Err(Error::new(
                    "this curve needs a model that gives probabilities or scores",
                ));
            }
        }
        let mut ranked = predictions.flat_map(|run| {
            let all = run.classified("").ok();
            let classes = all.map_or(0..0, |all| all.positive.map_or(0..all.classes, |c| c..c + 1));
            let each = classes.filter_map(|class| {
                let samples = all?.scores_for(class).collect();
                Some(Ranked { class: run.classes[class].clone(), samples })
            });
            each.collect::<Vec<_>>()
        });
        let classes =
            crate::merge_orders(predictions.runs.iter().map(|run| &run.value.classes[..]));
        ranked.add_axis(CLASS, &classes, |ranked| Some(ranked.class.clone()));
        let grid = ranked.grid(&self.selection, &self.placed(), &self.labels)?;
        let mut roles = self.roles(&grid, Vec::new())?;
        let class = grid.dimension(CLASS)?;
        if !roles.all().contains(&class) {
            let Roles { series, panels, .. } = &mut roles;
            if series.is_empty() { series } else { panels }.push(class);
        }
        let draw = |_: &Facet<_>, series: &[Series<Runs<Ranked>>]| {
            let [x, y] =
                titles.map(|title| Scale { range: Some((0.0, 1.0)), ..Scale::titled(title) });
            let mut panel = Panel { x, y, square: true, ..Panel::default() };
            for series in series {
                let samples = series.cells[0].1.iter().flat_map(|run| &run.value.samples);
                Ranking::new(samples.copied())
                    .into_iter()
                    .for_each(|r| curve(&mut panel, series, r));
            }
            Ok(panel)
        };
        self.compose(&grid, &roles, draw, |facet, figure| {
            figure.notes.push("Each curve is of one class against the rest.".into());
            describe(&ranked, &grid, facet, figure);
        })
    }

    /// Each predicted quantity against the true one.
    pub fn parity(&self, predictions: &Swept<Predictions>) -> Result<Vec<Figure>> {
        self.against_truth(predictions, None, |panel, series, pooled| {
            let points: Vec<_> = pooled.estimated("this plot")?.pairs().collect();
            let style = Style { faint: points.len() > 60, ..series.style };
            panel.marks.push(Mark::Points(points, style));
            let scores = pooled.outcomes.score(&[Metric::R2, Metric::Rmse]);
            let r2 =
                scores[0].map(|r2| format!("R² {}", text::minus(&Notation::Fixed(3).write(r2))));
            let rmse =
                scores[1].map(|rmse| format!("RMSE {}", Notation::fitting([rmse]).write(rmse)));
            series.enter(
                panel,
                Glyph::Point,
                &Vec::from_iter(r2.into_iter().chain(rmse)).join(", "),
            );
            Ok(())
        })
    }

    /// The mean prediction at each true level, and the line through those.
    pub fn levels(&self, predictions: &Swept<Predictions>) -> Result<Vec<Figure>> {
        let note = "Mean ± SD of the predictions at each level. Slope and R² are of the line through the means.";
        self.against_truth(predictions, Some(note), |panel, series, pooled| {
            let estimated = pooled.estimated("this plot")?;
            let (means, style) = (estimated.level_means(), series.style);
            for ((x, mean), level) in means.iter().copied().zip(estimated.levels()) {
                let Some(sd) = standard_deviation(&level.1) else { continue };
                panel.marks.push(Mark::Whisker {
                    x,
                    low: mean - sd,
                    high: mean + sd,
                    colour: style.colour,
                });
            }
            let detail = Line::fit(&means).map(|Line { slope, intercept, r2, .. }| {
                let line = means.iter().map(|&(x, _)| (x, intercept + slope * x));
                panel.marks.push(Mark::Line(line.collect(), style));
                let [slope, r2] = [slope, r2].map(|it| text::minus(&Notation::Fixed(3).write(it)));
                format!("slope {slope}, R² of means {r2}")
            });
            panel.marks.push(Mark::Points(means, style));
            series.enter(panel, Glyph::LineAndPoint, &detail.unwrap_or_default());
            Ok(())
        })
    }

    /// `add` draws one series, and the ideal line is drawn across all their points.
    fn against_truth(
        &self,
        predictions: &Swept<Predictions>,
        note: Option<&str>,
        add: impl Fn(&mut Panel, &Series<Runs<Predictions>>, Predictions) -> Result<()>,
    ) -> Result<Vec<Figure>> {
        let grid = predictions.grid(&self.selection, &self.placed(), &self.labels)?;
        let log = self.x_log.or(self.y_log).unwrap_or(false);
        let draw = |_: &Facet<_>, series: &[Series<Runs<Predictions>>]| {
            let target = self.labels.title(&series[0].cells[0].1[0].value.target);
            let [x, y] = ["True", "Predicted"]
                .map(|word| Scale { log, ..Scale::titled(format!("{word} {target}")) });
            let mut panel = Panel { x, y, square: true, ..Panel::default() };
            for series in series {
                add(&mut panel, series, pool(series.cells[0].1)?)?;
            }
            let (mut low, mut high) = (f64::MAX, f64::MIN);
            for mark in &panel.marks {
                let Mark::Points(points, _) = mark else { continue };
                for value in points.iter().flat_map(|p| [p.0, p.1]).filter(|&v| v > 0.0 || !log) {
                    (low, high) = (low.min(value), high.max(value));
                }
            }
            panel.marks.extend(
                (low <= high).then(|| Mark::Line(vec![(low, low), (high, high)], Style::GUIDE)),
            );
            panel.legend.push(Entry {
                text: "Ideal".into(),
                style: Style::GUIDE,
                glyph: Glyph::Line,
            });
            Ok(panel)
        };
        self.compose(&grid, &self.roles(&grid, Vec::new())?, draw, |facet, figure| {
            figure.notes.extend(note.map(str::to_owned));
            describe(predictions, &grid, facet, figure);
            super::curves::note_hidden_points(figure);
        })
    }
}
