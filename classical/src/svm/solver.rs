//! Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin.
//!
//! Classification and regression are one problem: maximise `tᵀβ − ε‖β‖₁ − ½βᵀKβ` over
//! coefficients `β` that sum to zero and lie within their limits. A step raises one coefficient
//! and lowers another.

use super::kernel::Function;
use super::rows::Rows;
use crate::Host;
use crate::error::Result;
use crate::matrix::View;
use crate::simd::vectorized;

/// Stands in for a curvature that is not positive.
const FLAT: f32 = 1e-12;
const STEPS_BETWEEN_SHRINKING: usize = 500;
const FEWEST_TO_SHRINK: usize = 64;

pub(super) struct Solver<'a> {
    pub function: Function,
    pub samples: View<'a>,
    pub epsilon: f64,
    pub tolerance: f64,
    pub host: &'a dyn Host,
}

pub(super) struct Solution {
    pub coefficients: Vec<f64>,
    pub intercept: f64,
    pub converged: bool,
}

/// One entry in each list for each sample of the problem.
#[derive(Default)]
pub(super) struct Problem {
    members: Vec<u32>,
    limits: Vec<[f64; 2]>,
    coefficients: Vec<f64>,
    /// `t − Kβ`.
    residuals: Vec<f64>,
    /// Added to a residual, this is the objective's slope just above the coefficient, or −∞ if it
    /// cannot rise.
    above: Vec<f64>,
    /// The same just below the coefficient, or +∞.
    below: Vec<f64>,
    diagonal: Vec<f32>,
}

/// The members that gain most by rising and by falling, and their slopes. At the optimum the first
/// slope is no higher than the second.
#[derive(Clone, Copy)]
struct Extremes {
    riser: usize,
    highest: f64,
    lowest: f64,
}

impl Solver<'_> {
    /// Each member is a sample, its target and the limits of its coefficient.
    pub fn solve(&self, members: impl Iterator<Item = (u32, f64, [f64; 2])>) -> Result<Solution> {
        let mut problem = Problem::default();
        for (sample, target, limits) in members {
            let own = self.function.own(self.samples.row(sample as usize)) as f32;
            problem.push(sample, limits, 0.0, target, own, self.epsilon);
        }
        // A row of few features is computed about as fast as fresh memory for it is mapped.
        let bytes = self.samples.width.min(64) << 22;
        let mut steps_left = (100 * problem.members.len()).max(10_000_000);
        let ends = self.optimise(&mut problem, self.tolerance, bytes, &mut steps_left)?;
        let free = (0..problem.members.len()).filter(|&it| problem.above[it] == problem.below[it]);
        let slopes: Vec<_> = free.map(|it| problem.residuals[it] + problem.above[it]).collect();
        let intercept = match slopes.len() {
            0 => ends.highest.midpoint(ends.lowest),
            count => slopes.iter().sum::<f64>() / count as f64,
        };
        Ok(Solution { coefficients: problem.coefficients, intercept, converged: steps_left > 0 })
    }

    fn optimise(
        &self,
        problem: &mut Problem,
        tolerance: f64,
        bytes: usize,
        steps_left: &mut usize,
    ) -> Result<Extremes> {
        let members = problem.members.clone();
        let mut rows = Rows::new(self.function, self.samples, &members, bytes);
        let mut ends = problem.extremes();
        let mut steps = 0;
        while ends.highest - ends.lowest >= tolerance && *steps_left > 0 {
            self.host.check()?;
            ends = self.step(problem, &mut rows, ends)?;
            (steps, *steps_left) = (steps + 1, *steps_left - 1);
            if steps % STEPS_BETWEEN_SHRINKING != 0 || members.len() < FEWEST_TO_SHRINK {
                continue;
            }
            // Most coefficients soon settle at a limit. The rest are a smaller problem.
            let active: Vec<_> =
                (0..members.len()).filter(|&it| problem.may_move(it, ends)).collect();
            if active.len() > 1 && 2 * active.len() <= members.len() {
                let mut part = problem.part(&active, self.epsilon);
                let tolerance = tolerance.max((ends.highest - ends.lowest) / 10.0);
                self.optimise(&mut part, tolerance, bytes / 2, steps_left)?;
                self.adopt(problem, &mut rows, &active, &part.coefficients)?;
                ends = problem.extremes();
                steps -= 1;
            }
        }
        Ok(ends)
    }

    fn step(&self, problem: &mut Problem, rows: &mut Rows, ends: Extremes) -> Result<Extremes> {
        let riser = ends.riser;
        rows.fetch(riser, |it| problem.violation(it, ends), self.host)?;
        let faller = problem.partner(ends, rows.get(riser));
        rows.fetch(faller, |it| problem.violation(it, ends), self.host)?;

        let gain = ends.highest - (problem.residuals[faller] + problem.below[faller]);
        let both = f64::from(problem.diagonal[riser]) + f64::from(problem.diagonal[faller]);
        let curvature = (both - 2.0 * f64::from(rows.get(riser)[faller])).max(FLAT.into());
        // The slope jumps at zero, so a step stops there too.
        let (low, high) = (problem.coefficients[riser], problem.coefficients[faller]);
        let ceiling = if low < 0.0 { 0.0 } else { problem.limits[riser][1] };
        let floor = if high > 0.0 { 0.0 } else { problem.limits[faller][0] };
        let step = (gain / curvature).min(ceiling - low).min(high - floor);
        problem.set(riser, if step == ceiling - low { ceiling } else { low + step }, self.epsilon);
        problem.set(faller, if step == high - floor { floor } else { high - step }, self.epsilon);

        let changes = rows.get(riser).iter().zip(rows.get(faller));
        vectorized!(for (residual, (&up, &down)) in problem.residuals.iter_mut().zip(changes) {
            *residual -= step * (f64::from(up) - f64::from(down));
        });
        Ok(problem.extremes())
    }

    /// Takes over the coefficients that a smaller problem has found for the `active` members.
    fn adopt(
        &self,
        problem: &mut Problem,
        rows: &mut Rows,
        active: &[usize],
        coefficients: &[f64],
    ) -> Result<()> {
        let mut changes = vec![0.0; problem.members.len()];
        for (&member, &coefficient) in active.iter().zip(coefficients) {
            changes[member] = coefficient - problem.coefficients[member];
            problem.set(member, coefficient, self.epsilon);
        }
        for &member in active {
            let change = std::mem::take(&mut changes[member]);
            if change != 0.0 {
                self.host.check()?;
                rows.fetch(member, |it| f64::from(u8::from(changes[it] != 0.0)), self.host)?;
                let row = rows.get(member);
                vectorized!(for (residual, &value) in problem.residuals.iter_mut().zip(row) {
                    *residual -= change * f64::from(value);
                });
            }
        }
        Ok(())
    }
}

impl Problem {
    fn push(&mut self, sample: u32, limits: [f64; 2], at: f64, residual: f64, own: f32, eps: f64) {
        self.members.push(sample);
        self.limits.push(limits);
        self.residuals.push(residual);
        self.diagonal.push(own);
        for list in [&mut self.coefficients, &mut self.above, &mut self.below] {
            list.push(0.0);
        }
        self.set(self.members.len() - 1, at, eps);
    }

    fn part(&self, members: &[usize], epsilon: f64) -> Self {
        let mut part = Self::default();
        for &it in members {
            let (at, residual) = (self.coefficients[it], self.residuals[it]);
            part.push(self.members[it], self.limits[it], at, residual, self.diagonal[it], epsilon);
        }
        part
    }

    fn set(&mut self, member: usize, coefficient: f64, epsilon: f64) {
        let [floor, ceiling] = self.limits[member];
        let slope = |is_positive: bool| if is_positive { -epsilon } else { epsilon };
        self.coefficients[member] = coefficient;
        self.above[member] =
            if coefficient < ceiling { slope(coefficient >= 0.0) } else { f64::NEG_INFINITY };
        self.below[member] =
            if coefficient > floor { slope(coefficient > 0.0) } else { f64::INFINITY };
    }

    /// Whether it would gain in a pair with one of the extremes.
    fn may_move(&self, member: usize, ends: Extremes) -> bool {
        let residual = self.residuals[member];
        residual + self.above[member] >= ends.lowest
            || residual + self.below[member] <= ends.highest
    }

    /// How far it is from the optimum: a guess at how soon its row is needed.
    fn violation(&self, member: usize, ends: Extremes) -> f64 {
        let offset = self.residuals[member] - 0.5 * (ends.highest + ends.lowest);
        (offset + self.above[member]).max(-offset - self.below[member])
    }

    /// The low bits of a ranked number, which hold its member's place. A search is then the
    /// maximum of integers, which is vectorised.
    fn place_bits(&self) -> i64 {
        self.members.len().next_power_of_two() as i64 - 1
    }

    fn extremes(&self) -> Extremes {
        let (bits, count) = (self.place_bits(), self.members.len());
        let (residuals, above, below) =
            (&self.residuals[..count], &self.above[..count], &self.below[..count]);
        let [riser, faller] = vectorized!({
            let (mut highest, mut lowest) = (i64::MIN, i64::MAX);
            for at in 0..count {
                highest = highest.max(rank(residuals[at] + above[at]) & !bits | at as i64);
                lowest = lowest.min(rank(residuals[at] + below[at]) & !bits | at as i64);
            }
            [(highest & bits) as usize, (lowest & bits) as usize]
        });
        Extremes {
            riser,
            highest: residuals[riser] + above[riser],
            lowest: residuals[faller] + below[faller],
        }
    }

    /// The member whose fall, with the riser's rise, would gain most if there were no limits.
    fn partner(&self, ends: Extremes, row: &[f32]) -> usize {
        let (count, own) = (row.len(), self.diagonal[ends.riser]);
        let (residuals, below, diagonal) =
            (&self.residuals[..count], &self.below[..count], &self.diagonal[..count]);
        let scale = 1.0 / (ends.highest - ends.lowest);
        let best = vectorized!({
            let mut best = i64::MIN;
            for at in 0..count {
                let slope = ((ends.highest - (residuals[at] + below[at])) * scale) as f32;
                let curvature = own + diagonal[at] - 2.0 * row[at];
                let gain = slope * slope.abs() / if curvature > FLAT { curvature } else { FLAT };
                best = best.max(i64::from(gain.to_bits() as i32) << 32 | at as i64);
            }
            best
        });
        best as u32 as usize
    }
}

/// An integer that sorts as the number does.
#[inline(always)]
fn rank(number: f64) -> i64 {
    let bits = number.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}
