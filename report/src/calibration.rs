//! A sensor's calibration curve, with its sensitivity and limits of detection and quantification.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::metrics::mean;
use crate::stats::{Line, Logistic, standard_deviation};
use crate::table::{Cell, Notation, Pivot, Row, Spread, Table};
use crate::{Error, Result, Swept};

/// The multiples of the noise that define the two limits, as in the ICH Q2 guideline.
const DETECTION: f64 = 3.3;
const QUANTIFICATION: f64 = 10.0;
/// Fewer blanks than this give no usable standard deviation.
const FEWEST_BLANKS: usize = 3;

/// The shape of a calibration curve.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// A straight line.
    #[default]
    Linear,
    /// A straight line against the logarithm of the level, with blanks left out of the fit.
    LogLinear,
    /// The four-parameter logistic (4PL, or Hill) curve of a response that saturates.
    Logistic,
}

/// Responses measured at known levels, and the shape to fit to them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standards {
    pub shape: Shape,
    /// Each sample's level and response. A blank has level zero.
    pub points: Vec<(f64, f64)>,
    pub level: String,
    pub unit: Option<String>,
    pub response: String,
    pub response_unit: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Curve {
    Linear(Line),
    LogLinear(Line),
    Logistic(Logistic),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub standards: Standards,
    pub curve: Curve,
    /// The standard deviation of the blanks, or of the residuals if there are too few blanks.
    pub noise: f64,
    pub noise_is_of_blanks: bool,
    /// `None` if the curve never moves that far from the blank, or there is no blank to move from.
    pub detection_limit: Option<f64>,
    pub quantification_limit: Option<f64>,
}

impl Curve {
    pub fn at(&self, level: f64) -> f64 {
        match self {
            Curve::Linear(line) => line.intercept + line.slope * level,
            Curve::LogLinear(line) => line.intercept + line.slope * level.log10(),
            Curve::Logistic(curve) => curve.at(level),
        }
    }

    /// The slope: per unit of level, per decade, or per unit at the logistic curve's midpoint.
    pub fn sensitivity(&self) -> f64 {
        match self {
            Curve::Linear(line) | Curve::LogLinear(line) => line.slope,
            Curve::Logistic(curve) => {
                (curve.top - curve.bottom) * curve.hill / (4.0 * curve.midpoint)
            }
        }
    }

    /// R², and the standard deviation of the residuals.
    pub fn quality(&self) -> (f64, f64) {
        match self {
            Curve::Linear(line) | Curve::LogLinear(line) => (line.r2, line.residual_sd),
            Curve::Logistic(curve) => (curve.r2, curve.residual_sd),
        }
    }
}

impl Standards {
    pub fn calibrate(self) -> Result<Calibration> {
        let curve = self.curve()?;
        let blanks: Vec<_> = self.points.iter().filter(|p| p.0 == 0.0).map(|p| p.1).collect();
        // Blanks that are all equal were subtracted or rounded away, and say nothing of the noise.
        let are_usable = blanks.len() >= FEWEST_BLANKS && blanks.iter().any(|&b| b != blanks[0]);
        let of_blanks = standard_deviation(&blanks).filter(|_| are_usable);
        let noise = of_blanks.unwrap_or(curve.quality().1);
        let limit = |multiple: f64| {
            let level = match curve {
                Curve::Linear(line) => multiple * noise / line.slope.abs(),
                Curve::LogLinear(line) => {
                    let threshold =
                        mean(blanks.iter().copied())? + (multiple * noise).copysign(line.slope);
                    10f64.powf((threshold - line.intercept) / line.slope)
                }
                Curve::Logistic(curve) => curve.reaching(multiple * noise)?,
            };
            level.is_finite().then_some(level)
        };
        Ok(Calibration {
            curve,
            noise,
            noise_is_of_blanks: of_blanks.is_some(),
            detection_limit: limit(DETECTION),
            quantification_limit: limit(QUANTIFICATION),
            standards: self,
        })
    }

    fn curve(&self) -> Result<Curve> {
        if self.shape != Shape::Linear && self.points.iter().any(|point| point.0 < 0.0) {
            let negative = Error::new("a curve over the logarithm cannot take a negative level");
            return Err(negative.hint("use `curve: linear`"));
        }
        let mut points = self.points.clone();
        if self.shape == Shape::LogLinear {
            points = points.iter().filter(|p| p.0 > 0.0).map(|&(x, y)| (x.log10(), y)).collect();
        }
        let mut levels: Vec<_> = points.iter().map(|point| point.0).collect();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let needed = if self.shape == Shape::Logistic { 4 } else { 2 };
        if levels.len() < needed || points.len() <= needed {
            return Err(Error::new(format!(
                "this curve needs {} samples at {needed} levels, but there are {} at {}",
                needed + 1,
                points.len(),
                levels.len()
            )));
        }
        let curve = match self.shape {
            Shape::Linear => Line::fit(&points).map(Curve::Linear),
            Shape::LogLinear => Line::fit(&points).map(Curve::LogLinear),
            Shape::Logistic => Logistic::fit(&points).map(Curve::Logistic),
        };
        curve.ok_or_else(|| {
            Error::new(
                "the responses do not settle a logistic curve, which must level off at both ends",
            )
            .hint("use `curve: linear` or `curve: log-linear`")
        })
    }
}

/// As "LOD (nM)".
pub fn with_unit(title: &str, unit: &Option<String>) -> String {
    unit.as_ref().map_or(title.into(), |unit| format!("{title} ({unit})"))
}

impl Calibration {
    /// What to report: a title, a value and perhaps a standard error.
    fn quantities(&self) -> Vec<(String, Cell)> {
        let number = |value: Option<f64>| Cell::of_number(value, Notation::fitting(value));
        let fitted = |value, error| number(Some(value)).with_spread(Some(Spread::Sd(error)));
        let titled = |title| with_unit(title, &self.standards.unit);
        let response = self.standards.response_unit.as_ref().unwrap_or(&self.standards.response);
        let per = |what: &str| format!("Sensitivity ({response} per {what})");
        let unit = self.standards.unit.as_deref().unwrap_or("unit");
        let mut quantities = match self.curve {
            Curve::Linear(line) | Curve::LogLinear(line) => {
                let step = if self.standards.shape == Shape::Linear { unit } else { "decade" };
                vec![
                    (per(step), fitted(line.slope, line.slope_error)),
                    ("Intercept".into(), fitted(line.intercept, line.intercept_error)),
                ]
            }
            Curve::Logistic(curve) => vec![
                (per(&format!("{unit}, at EC50")), number(Some(self.curve.sensitivity()))),
                ("Response at zero".into(), fitted(curve.bottom, curve.errors[0])),
                ("Response at saturation".into(), fitted(curve.top, curve.errors[1])),
                (titled("EC50"), fitted(curve.midpoint, curve.errors[2])),
                ("Hill slope".into(), fitted(curve.hill, curve.errors[3])),
            ],
        };
        let source = if self.noise_is_of_blanks { "blanks" } else { "residuals" };
        let limit =
            |level: Option<f64>| level.map_or(Cell::of_text("undefined"), |_| number(level));
        quantities.extend([
            ("R²".into(), Cell::of_number(self.curve.quality().0, Notation::Fixed(4))),
            (format!("σ (of {source})"), number(Some(self.noise))),
            (titled("LOD"), limit(self.detection_limit)),
            (titled("LOQ"), limit(self.quantification_limit)),
            ("Samples".into(), Cell::of_count(self.standards.points.len())),
        ]);
        quantities
    }
}

impl Pivot {
    /// A column for each calibration. Repeats and folds are listed, not averaged.
    pub fn calibrations(&self, calibrations: &Swept<Calibration>) -> Result<Vec<Table>> {
        let all: Vec<_> = calibrations.axes.iter().map(|axis| &axis.name).collect();
        let grid = calibrations.grid(&self.selection, &all, &self.labels)?;
        let across = grid.unplaced(&[]);
        let facets = grid.facets(&across);
        self.numbered(facets.iter().map(|facet| {
            let columns: Vec<_> =
                facet.cells.iter().map(|cell| cell.1[0].value.quantities()).collect();
            let titles: Vec<Vec<_>> =
                columns.iter().map(|c| c.iter().map(|q| q.0.clone()).collect()).collect();
            let row = |title: String| {
                let cells = columns.iter().zip(&facet.cells).map(|(quantities, (_, runs))| {
                    let own = quantities.iter().find(|quantity| quantity.0 == title);
                    own.map_or(Cell::default(), |own| Cell {
                        simulated: runs[0].simulated,
                        ..own.1.clone()
                    })
                });
                Row { cells: cells.collect(), labels: vec![title] }
            };
            let heading = |key| Some(grid.phrase(key, &across)).filter(|phrase| !phrase.is_empty());
            let mut notes = vec![format!(
                "Fitted values ± standard error. LOD and LOQ are the levels at which the curve is \
                 {DETECTION}σ and {QUANTIFICATION}σ from the blank."
            )];
            notes.extend(calibrations.describe_failures(&grid, facet));
            Ok(Table {
                scope: grid.scope(facet),
                stub: vec!["Quantity".into()],
                columns: facet
                    .cells
                    .iter()
                    .map(|c| vec![heading(c.0).unwrap_or("Value".into())])
                    .collect(),
                rows: crate::merge_orders(titles.iter().map(Vec::as_slice))
                    .into_iter()
                    .map(row)
                    .collect(),
                notes,
                ..Table::default()
            })
        }))
    }
}
