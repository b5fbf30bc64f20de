//! How alike each sample is to its nearest neighbours, as probabilities.

use anyhow::Result;

use super::Point;
use crate::neighbours::{Cloud, Distance, nearest};
use crate::{Host, Matrix};

/// For each sample, its neighbours and those whose neighbour it is, with their joint probabilities.
pub(super) struct Affinities(pub Vec<Vec<(u32, f32)>>);

impl Affinities {
    pub fn of(samples: &Matrix, perplexity: f64, count: usize, host: &dyn Host) -> Result<Self> {
        let all: Vec<_> = (0..samples.height()).collect();
        let own =
            Cloud::new(samples).scan(&all, Distance::SquaredEuclidean, host, |_, squares| {
                let near = nearest(squares, count);
                let beyond = |&at: &usize| f64::from(squares[at]) - f64::from(squares[near[0]]);
                let shares = conditional(&near.iter().map(beyond).collect::<Vec<_>>(), perplexity);
                let joint = |(&at, share): (&usize, f64)| (at as u32, (share / 2.0) as f32);
                near.iter().zip(shares).map(joint).collect::<Vec<_>>()
            })?;
        let mut rows = own.clone();
        for (sample, own) in own.into_iter().enumerate() {
            own.into_iter().for_each(|(at, share)| rows[at as usize].push((sample as u32, share)));
        }
        for row in &mut rows {
            host.check()?;
            row.sort_unstable_by_key(|entry| entry.0);
            row.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 += later.1).is_some());
            row.iter_mut().for_each(|entry| entry.1 /= all.len() as f32);
            // They would pull no point, and arithmetic on denormal numbers is slow.
            row.retain(|entry| entry.1 > 1e-20);
        }
        Ok(Self(rows))
    }

    /// `total` is the sum over all pairs of their closeness on the map, 1 / (1 + distance²).
    pub fn divergence(&self, points: &[Point], total: f64) -> f64 {
        let of_row = |(row, &[x, y]): (&Vec<(u32, f32)>, &Point)| {
            let term = |&(other, joint): &(u32, f32)| {
                let ([a, b], joint) = (points[other as usize], f64::from(joint));
                joint * (joint * total * f64::from(1.0 + (x - a).powi(2) + (y - b).powi(2))).ln()
            };
            row.iter().map(term).sum::<f64>()
        };
        self.0.iter().zip(points).map(of_row).sum()
    }
}

/// Gaussian shares of the neighbours, as narrow as gives this perplexity. `squares` are the squared
/// distances less that of the nearest.
fn conditional(squares: &[f64], perplexity: f64) -> Vec<f64> {
    let (mut low, mut high) = (0.0, f64::INFINITY);
    let mut precision = squares.len() as f64 / squares.iter().sum::<f64>().max(1e-100);
    let mut shares = vec![0.0; squares.len()];
    for _ in 0..100 {
        shares.iter_mut().zip(squares).for_each(|(share, it)| *share = (-precision * it).exp());
        let sum: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= sum);
        let moment = |order| shares.iter().zip(squares).map(|(p, it)| p * it.powi(order)).sum();
        let (mean, second): (f64, f64) = (moment(1), moment(2));
        let excess = sum.ln() + precision * mean - perplexity.ln();
        if excess.abs() < 1e-5 {
            break;
        }
        *(if excess > 0.0 { &mut low } else { &mut high }) = precision;
        // Newton's step on the entropy, if it stays within what is known; or else bisection.
        let newton = precision + excess / (precision * (second - mean * mean));
        let upper = high.min(4.0 * precision);
        precision = if low < newton && newton < upper { newton } else { low.midpoint(upper) };
    }
    shares
}
