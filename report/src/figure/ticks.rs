//! Turns a scale and the values on it into a range, round ticks and their labels.

use super::canvas::BODY;
use super::{Scale, text};
use crate::table::Notation;

/// The widest that a category's label may be, in points.
const LONGEST_LABEL: f64 = 100.0;

#[derive(Debug, Clone)]
pub(super) struct Ruler {
    /// The scale's title, with any power of ten that was taken out of the labels.
    pub title: String,
    low: f64,
    high: f64,
    log: bool,
    pub is_categories: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Ruler {
    /// `length` in points is given if the labels stand side by side, and so can collide.
    pub fn new(scale: &Scale, covered: Option<(f64, f64)>, length: Option<f64>) -> Ruler {
        let Scale { title, log, categories, .. } = scale.clone();
        if !categories.is_empty() {
            let ticks = categories.iter().enumerate();
            let ticks =
                ticks.map(|(at, label)| (at as f64, text::shorten(label, BODY, LONGEST_LABEL)));
            let (first, last) = (-0.5, categories.len() as f64 - 0.5);
            let (low, high) = if length.is_some() { (first, last) } else { (last, first) };
            return Ruler {
                title,
                low,
                high,
                log: false,
                is_categories: true,
                ticks: ticks.collect(),
            };
        }
        let warp = |value: f64| if log { value.log10() } else { value };
        let (low, high) = scale.range.or(covered).map_or((0.0, 1.0), |r| (warp(r.0), warp(r.1)));
        let (low, high) = match (scale.range, high - low) {
            (Some(_), span) if span > 0.0 => (low, high),
            (_, span) if span > 1e-12 * high.abs() => (low - 0.05 * span, high + 0.05 * span),
            _ if low == 0.0 || log => (low - 0.5, high + 0.5),
            _ => (low - 0.1 * low.abs(), high + 0.1 * high.abs()),
        };
        let starts_at_zero =
            !log && scale.from_zero && covered.is_some_and(|c| c.0 == 0.0 && c.1 > 0.0);
        let low = if starts_at_zero && scale.range.is_none() { 0.0 } else { low };
        let plain = Ruler { title, low, high, log, is_categories: false, ticks: Vec::new() };
        let asked = (!scale.ticks.is_empty()).then(|| {
            let inside = scale.ticks.iter().filter(|&&tick| plain.holds(tick));
            let ticks = inside.map(|&tick| (tick, text::minus(&tick.to_string()))).collect();
            Ruler { ticks, ..plain.clone() }
        });
        let round = (1..=7).rev().map(|most| plain.with_ticks(most));
        let mut choices = asked.into_iter().chain(round);
        choices
            .find(|ruler| length.is_none_or(|length| ruler.fits(length)))
            .unwrap_or(plain.with_ticks(1))
    }

    /// How far along a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((if self.log { value.log10() } else { value }) - self.low) / (self.high - self.low)
    }

    pub fn holds(&self, value: f64) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.share(value))
    }

    pub fn widest_label(&self) -> f64 {
        text::widest(self.ticks.iter().map(|tick| &tick.1), BODY)
    }

    fn fits(&self, length: f64) -> bool {
        self.ticks.windows(2).all(|pair| {
            let apart = (self.share(pair[1].0) - self.share(pair[0].0)) * length;
            apart > (text::width(&pair[0].1, BODY) + text::width(&pair[1].1, BODY)) / 2.0 + 3.0
        })
    }

    /// With at most about `most` intervals.
    fn with_ticks(&self, most: usize) -> Ruler {
        let span = self.high - self.low;
        if self.log && span >= 1.0 {
            let stride = (span / most as f64).ceil() as i32;
            let factors: &[f64] = if span < 2.0 && most > 4 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let is_plain = self.low > -4.0 && self.high < 4.0;
            let decades =
                (self.low.floor() as i32..=self.high as i32).filter(|power| power % stride == 0);
            let ticks = decades.flat_map(|power| {
                factors.iter().filter(move |&&factor| is_plain || factor == 1.0).map(
                    move |factor| {
                        let value = factor * 10f64.powi(power);
                        let plain = Notation::Fixed((-power).max(0) as usize).write(value);
                        (value, if is_plain { plain } else { text::power_of_ten(power) })
                    },
                )
            });
            return Ruler {
                ticks: ticks.filter(|tick| self.holds(tick.0)).collect(),
                ..self.clone()
            };
        }
        let [low, high] =
            [self.low, self.high].map(|end| if self.log { 10f64.powf(end) } else { end });
        let least = (high - low) / most as f64;
        let power = least.log10().floor() as i32;
        let steps = [(1.0, power), (2.0, power), (5.0, power)].into_iter();
        let is_enough = |&(factor, power): &(f64, i32)| factor * 10f64.powi(power) >= least * 0.999;
        let (factor, power) = steps.into_iter().find(is_enough).unwrap_or((1.0, power + 1));
        let step = factor * 10f64.powi(power);
        let size = low.abs().max(high.abs()).log10().floor() as i32;
        let taken = if (-3..5).contains(&size) { 0 } else { size.div_euclid(3) * 3 };
        let notation = Notation::Fixed((taken - power).max(0) as usize);
        let ticks =
            ((low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64).map(|at| {
                let value = at as f64 * step;
                (value, text::minus(&notation.write(value / 10f64.powi(taken))))
            });
        let power = text::power_of_ten(taken);
        let title = match self.title.strip_suffix(')').and_then(|title| title.rsplit_once('(')) {
            _ if taken == 0 => self.title.clone(),
            Some((name, unit)) => format!("{name}(×{power} {unit})"),
            None => format!("{} (×{power})", self.title),
        };
        Ruler { title, ticks: ticks.collect(), ..self.clone() }
    }
}
