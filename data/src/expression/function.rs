//! The functions that an expression can call.

use anyhow::{Result, bail};

use crate::statistics::{mean, mean_and_sd, median};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    /// Of each value; the position in [`EACH`].
    Each(usize),
    /// Of two values; the position in [`BOTH`].
    Both(usize),
    /// Of a whole series; the position in [`WHOLE`].
    Whole(usize),
    If,
    Missing,
    Contains,
}

/// A name, whether the result keeps its argument's unit, and the function.
type Entry<F> = (&'static str, bool, F);
type OfOne = fn(f64) -> f64;
type OfTwo = fn(f64, f64) -> f64;
type OfAll = fn(&[f64]) -> f64;

pub const EACH: [Entry<OfOne>; 17] = [
    ("abs", true, f64::abs),
    ("sqrt", false, f64::sqrt),
    ("exp", false, f64::exp),
    ("ln", false, f64::ln),
    ("log10", false, f64::log10),
    ("log2", false, f64::log2),
    ("sin", false, f64::sin),
    ("cos", false, f64::cos),
    ("tan", false, f64::tan),
    ("atan", false, f64::atan),
    ("degrees", false, f64::to_degrees),
    ("round", true, f64::round),
    ("floor", true, f64::floor),
    ("ceil", true, f64::ceil),
    ("sign", false, |x| if x == 0.0 { 0.0 } else { x.signum() }),
    ("mantissa", false, |x| scientific(x).0),
    ("exponent", false, |x| scientific(x).1),
];

pub const BOTH: [Entry<OfTwo>; 4] = [
    ("min", true, f64::min),
    ("max", true, f64::max),
    ("hypot", true, f64::hypot),
    ("atan2", false, f64::atan2),
];

pub const WHOLE: [Entry<OfAll>; 11] = [
    ("min", true, |all| all.iter().copied().fold(f64::NAN, f64::min)),
    ("max", true, |all| all.iter().copied().fold(f64::NAN, f64::max)),
    ("mean", true, mean),
    ("median", true, median),
    ("sd", true, |all| mean_and_sd(all).1),
    ("sum", true, |all| all.iter().sum()),
    ("first", true, |all| all[0]),
    ("last", true, |all| all[all.len() - 1]),
    ("count", false, |all| all.len() as f64),
    ("any", false, |all| f64::from(all.iter().any(|it| *it != 0.0))),
    ("all", false, |all| f64::from(all.iter().all(|it| *it != 0.0))),
];

/// A number as m × 10^e with 1 ≤ |m| < 10. Going through its digits is exact at powers of ten.
fn scientific(number: f64) -> (f64, f64) {
    let text = format!("{number:e}");
    let read = |piece: &str| piece.parse().unwrap_or(f64::NAN);
    text.split_once('e')
        .map_or((f64::NAN, f64::NAN), |(mantissa, exponent)| (read(mantissa), read(exponent)))
}

impl Function {
    pub fn named(name: &str, arguments: usize) -> Result<Self> {
        let each = EACH.iter().enumerate().map(|(at, it)| (it.0, 1, Self::Each(at)));
        let both = BOTH.iter().enumerate().map(|(at, it)| (it.0, 2, Self::Both(at)));
        let whole = WHOLE.iter().enumerate().map(|(at, it)| (it.0, 1, Self::Whole(at)));
        let others =
            [("if", 3, Self::If), ("missing", 1, Self::Missing), ("contains", 2, Self::Contains)];
        let all: Vec<_> = each.chain(whole).chain(both).chain(others).collect();
        let named = || all.iter().filter(|it| it.0 == name);
        match (named().find(|it| it.1 == arguments), named().next()) {
            (Some(found), _) => Ok(found.2),
            (_, Some((_, count, _))) => {
                bail!("`{name}` is given {arguments} values; give it {count}")
            }
            _ if name == "log" => bail!("`log` has no stated base; write `ln`, `log10` or `log2`"),
            _ => {
                let names: indexmap::IndexSet<_> = all.iter().map(|it| it.0).collect();
                bail!(
                    "there is no function `{name}`; there are {}",
                    Vec::from_iter(names).join(", ")
                )
            }
        }
    }
}
