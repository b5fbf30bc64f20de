//! Subtracting the slow background under the peaks of a spectrum, or the drift of a recording.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::polynomial::Basis;
use super::{each_channel, extent, look_ahead, rises};
use crate::{Dataset, Refusal};

const MOST_ROUNDS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    /// How the baseline is found.
    pub method: BaselineMethod,
    /// The degree of the polynomial: 0 is an offset, and 1, the default, a straight line.
    #[schemars(range(max = 20))]
    pub order: Option<usize>,
    /// The stretches of time that hold baseline alone, to which `polynomial` is fitted. The default
    /// is the whole series.
    #[serde(default)]
    pub windows: Vec<Stretch>,
    /// How stiff the `als` baseline is; usually 1e2 to 1e9. The default is 1e5.
    #[schemars(range(max = 1e12), extend("exclusiveMinimum" = 0))]
    pub smoothness: Option<f64>,
    /// The weight that `als` gives to points in peaks; usually 0.001 to 0.1. The default is 0.01.
    #[schemars(range(max = 0.5), extend("exclusiveMinimum" = 0))]
    pub asymmetry: Option<f64>,
    /// Which way the peaks point.
    #[serde(default)]
    pub peaks: Peaks,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaselineMethod {
    /// A least-squares polynomial, which removes an offset or a drift.
    Polynomial,
    /// A polynomial that is refitted with the peaks cut off, until it lies under them.
    Modpoly,
    /// Asymmetric least squares: a smooth curve under the peaks.
    Als,
    /// The convex hull from below.
    RubberBand,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Peaks {
    #[default]
    Up,
    Down,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stretch {
    /// Its first time. The default is the start of the series.
    pub from: Option<f64>,
    /// Its last time. The default is the end of the series.
    pub to: Option<f64>,
}

impl Stretch {
    /// Its ends are in it, even if rounding has moved a time a little past one.
    pub(super) fn contains(&self, time: f64) -> bool {
        let slack = 1e-12 * time.abs();
        self.from.is_none_or(|from| time + slack >= from)
            && self.to.is_none_or(|to| time - slack <= to)
    }

    pub(super) fn check(&self, key: &'static str) -> Result<(), Refusal> {
        let ordered = self.from.zip(self.to).is_none_or(|(from, to)| from <= to);
        Refusal::unless(ordered, key, "`from` is above `to`", "write the smaller one as `from`")
    }
}

impl Baseline {
    pub fn check(&self) -> Result<(), Refusal> {
        use BaselineMethod::{Als, Modpoly, Polynomial};
        let belongs = |key, stated: bool, methods: &[BaselineMethod], names| {
            let message = format!("`{key}` has no meaning for this method");
            let hint = format!("remove it, or write `method: {names}`");
            Refusal::unless(!stated || methods.contains(&self.method), key, &message, &hint)
        };
        belongs("order", self.order.is_some(), &[Polynomial, Modpoly], "polynomial")?;
        belongs("windows", !self.windows.is_empty(), &[Polynomial], "polynomial")?;
        belongs("smoothness", self.smoothness.is_some(), &[Als], "als")?;
        belongs("asymmetry", self.asymmetry.is_some(), &[Als], "als")?;
        self.windows.iter().try_for_each(|window| window.check("windows"))
    }

    pub fn apply(&self, data: &mut Dataset) -> Result<()> {
        self.check()?;
        match self.method {
            BaselineMethod::Polynomial => return self.polynomial(data),
            BaselineMethod::Modpoly => {
                self.subtract(data, |times| self.basis(times), |basis, _, old| modpoly(basis, old))?
            }
            BaselineMethod::RubberBand => {
                self.subtract(data, rises, |_, times, old| hull(times, old))?
            }
            BaselineMethod::Als => {
                let (smoothness, asymmetry) =
                    (self.smoothness.unwrap_or(1e5), self.asymmetry.unwrap_or(0.01));
                self.subtract(data, |_| Ok(()), |(), _, old| als(old, smoothness, asymmetry))?;
            }
        }
        look_ahead(data);
        Ok(())
    }

    /// `find` is given a series whose peaks point up.
    fn subtract<Plan>(
        &self,
        data: &mut Dataset,
        prepare: impl FnMut(&[f64]) -> Result<Plan>,
        find: impl Fn(&Plan, &[f64], &[f64]) -> Vec<f64>,
    ) -> Result<()> {
        let sign = if self.peaks == Peaks::Up { 1.0 } else { -1.0 };
        each_channel(data, prepare, |plan, times, old| {
            let upright: Vec<_> = old.iter().map(|value| sign * value).collect();
            old.iter()
                .zip(find(plan, times, &upright))
                .map(|(value, under)| value - sign * under)
                .collect()
        })
    }

    fn basis(&self, times: &[f64]) -> Result<Basis> {
        let (order, mut distinct) = (self.order.unwrap_or(1), times.to_vec());
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        ensure!(
            distinct.len() > order,
            "{} points are too few for a polynomial of order {order}; lower `order`, or check that \
             `windows` are in the unit of the times",
            distinct.len()
        );
        Ok(Basis::new(times, order))
    }

    fn polynomial(&self, data: &mut Dataset) -> Result<()> {
        let inside =
            |time: f64| self.windows.is_empty() || self.windows.iter().any(|it| it.contains(time));
        let prepare = |times: &[f64]| {
            let points: Vec<_> = (0..times.len()).filter(|&at| inside(times[at])).collect();
            let basis = self.basis(&points.iter().map(|&at| times[at]).collect::<Vec<_>>())?;
            let everywhere: Vec<_> = times.iter().flat_map(|&time| basis.at(time, 0)).collect();
            Ok((points, basis, everywhere))
        };
        each_channel(data, prepare, |(points, basis, everywhere), _, old| {
            let fit = basis.fit(&points.iter().map(|&at| old[at]).collect::<Vec<_>>());
            old.iter()
                .zip(everywhere.chunks(fit.len()))
                .map(|(value, at)| value - Basis::value(at, &fit))
                .collect()
        })?;
        for sample in 0..data.len() {
            let grid = &data.times.grids[sample];
            let mut seen = data.lineage.sources[sample].to_vec();
            super::narrow(
                &mut seen,
                grid,
                extent(grid.0.iter().copied().filter(|&time| inside(time))),
            );
            for (source, seen) in data.lineage.sources.get_mut(sample).iter_mut().zip(seen) {
                source.horizon = source.horizon.max(seen.end);
            }
        }
        Ok(())
    }
}

/// After Lieber and Mahadevan-Jansen. It stops when a round moves the curve by under 0.1%.
fn modpoly(basis: &Basis, values: &[f64]) -> Vec<f64> {
    let mut clipped = values.to_vec();
    let mut fit = basis.fit(&clipped);
    for _ in 0..MOST_ROUNDS {
        clipped
            .iter_mut()
            .zip(basis.curve(&fit))
            .for_each(|(value, under)| *value = value.min(under));
        let before = std::mem::replace(&mut fit, basis.fit(&clipped));
        let moved: f64 = fit.iter().zip(&before).map(|(a, b)| (a - b).powi(2)).sum();
        if moved <= 1e-6 * Basis::value(&before, &before) {
            break;
        }
    }
    basis.curve(&fit)
}

/// After Eilers and Boelens: solves (W + λDᵀD)z = Wy, with D the second difference, and weighs the
/// points above z anew, until the weights stay.
fn als(values: &[f64], smoothness: f64, asymmetry: f64) -> Vec<f64> {
    let count = values.len();
    // The diagonal of λDᵀD and the two below it, with two rows of padding at each end.
    let mut bands = vec![[0.0; 3]; count + 4];
    for row in 2..count {
        for (offset, entries) in
            [[1.0, -2.0, 1.0], [4.0, -2.0, 0.0], [1.0, 0.0, 0.0]].iter().enumerate()
        {
            bands[row + offset]
                .iter_mut()
                .zip(entries)
                .for_each(|(sum, it)| *sum += smoothness * it);
        }
    }
    let (mut weights, mut curve) = (vec![1.0; count], vec![0.0; count + 4]);
    // The pivot and the two multipliers of each row of the LDLᵀ factors.
    let mut factors = vec![[0.0; 3]; count + 4];
    for _ in 0..MOST_ROUNDS {
        for at in 2..count + 2 {
            let ([d1, e1, f1], [d2, _, f2]) = (factors[at - 1], factors[at - 2]);
            let pivot = weights[at - 2] + bands[at][0] - e1 * e1 * d1 - f2 * f2 * d2;
            factors[at] = [pivot, (bands[at][1] - e1 * f1 * d1) / pivot, bands[at][2] / pivot];
            curve[at] = weights[at - 2] * values[at - 2] - e1 * curve[at - 1] - f2 * curve[at - 2];
        }
        let mut changed = false;
        for at in (2..count + 2).rev() {
            let [pivot, e, f] = factors[at];
            curve[at] = curve[at] / pivot - f * curve[at + 2] - e * curve[at + 1];
            let weight = if values[at - 2] > curve[at] { asymmetry } else { 1.0 - asymmetry };
            changed |= std::mem::replace(&mut weights[at - 2], weight) != weight;
        }
        if !changed {
            break;
        }
    }
    curve[2..count + 2].to_vec()
}

fn hull(times: &[f64], values: &[f64]) -> Vec<f64> {
    let line = |a: usize, b: usize, at: usize| {
        values[a] + (values[b] - values[a]) * ((times[at] - times[a]) / (times[b] - times[a]))
    };
    let mut corners: Vec<usize> = Vec::new();
    for next in 0..values.len() {
        while matches!(corners[..], [.., a, b] if values[b] >= line(a, next, b)) {
            corners.pop();
        }
        corners.push(next);
    }
    let edges = corners
        .windows(2)
        .flat_map(|pair| (pair[0]..pair[1]).map(move |at| line(pair[0], pair[1], at)));
    edges.chain(values.last().copied()).collect()
}
