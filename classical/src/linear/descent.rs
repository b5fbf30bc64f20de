//! L-BFGS, for a smooth convex function whose curvatures are at most about 1.

use std::collections::VecDeque;

use crate::error::Result;
use crate::simd::{add_scaled, dot, vectorized};

const MEMORY: usize = 20;
const MAX_STEPS: usize = 5000;
const MAX_HALVINGS: usize = 30;
/// The largest entry of the gradient that is aimed at, and the one that is accepted.
const AIM: f64 = 1e-9;
const ACCEPTABLE: f64 = 1e-5;

/// A step, the change of the gradient over it, and their product.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// The lowest point found from zero, and whether it is the minimum. `function` gives a point's
/// value and gradient.
pub(super) fn minimise(
    size: usize,
    function: impl Fn(&[f64]) -> Result<(f64, Vec<f64>)>,
) -> Result<(Vec<f64>, bool)> {
    let mut point = vec![0.0; size];
    let (mut value, mut gradient) = function(&point)?;
    let mut history = VecDeque::new();
    let is_within = |gradient: &[f64], limit: f64| gradient.iter().all(|it| it.abs() <= limit);
    'descent: for _ in 0..MAX_STEPS {
        if is_within(&gradient, AIM) {
            break;
        }
        let mut step = vectorized!(direction(&gradient, &history));
        for _ in 0..MAX_HALVINGS {
            let next: Vec<_> = point.iter().zip(&step).map(|(at, step)| at + step).collect();
            let (next_value, next_gradient) = function(&next)?;
            if next_value < value + 1e-4 * dot(&gradient, &step) {
                let mut change = next_gradient.clone();
                add_scaled(&mut change, -1.0, &gradient);
                let curvature = dot(&step, &change);
                if curvature > 0.0 {
                    history.truncate(MEMORY - 1);
                    history.push_front(Secant { step, change, curvature });
                }
                (point, value, gradient) = (next, next_value, next_gradient);
                continue 'descent;
            }
            // What is left to gain is below the value's rounding error.
            if dot(&gradient, &step).abs() < 1e-15 * value {
                break;
            }
            step.iter_mut().for_each(|step| *step *= 0.5);
        }
        break;
    }
    Ok((point, is_within(&gradient, ACCEPTABLE)))
}

/// The two-loop recursion. The newest secant is first.
#[inline(always)]
fn direction(gradient: &[f64], history: &VecDeque<Secant>) -> Vec<f64> {
    let mut direction: Vec<_> = gradient.iter().map(|slope| -slope).collect();
    let mut shares = [0.0; MEMORY];
    for (secant, share) in history.iter().zip(&mut shares) {
        *share = dot(&secant.step, &direction) / secant.curvature;
        add_scaled(&mut direction, -*share, &secant.change);
    }
    if let Some(newest) = history.front() {
        let scale = newest.curvature / dot(&newest.change, &newest.change);
        direction.iter_mut().for_each(|value| *value *= scale);
    }
    for (secant, share) in history.iter().zip(shares).rev() {
        let back = dot(&secant.change, &direction) / secant.curvature;
        add_scaled(&mut direction, share - back, &secant.step);
    }
    direction
}
