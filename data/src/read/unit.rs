//! Units in column titles, and conversion between them.

use crate::Quantity;

/// The units that take an SI prefix are known to [`Quantity`]; these are the other usual ones.
const OTHERS: [&str; 26] = [
    "%", "°", "°C", "°F", "K", "deg", "rad", "min", "h", "sec", "a.u.", "au", "AU", "RFU", "RU",
    "OD", "ppm", "ppb", "dB", "counts", "cps", "cm-1", "1/cm", "bar", "rpm", "-",
];

/// A unit without its SI prefixes, and their power of ten.
fn reduce(unit: &str) -> (String, i32) {
    let one = format!("1 {unit}");
    Quantity::parse(&one)
        .map_or((unit.to_owned(), 0), |it| (it.base.replace("Ohm", "Ω"), it.prefix))
}

fn is_unit(text: &str) -> bool {
    let known =
        |it: &str| OTHERS.contains(&it) || reduce(it).1 != 0 || reduce(&format!("k{it}")).1 == 3;
    text.len() < 16 && (known(text) || text.split('/').all(known))
}

fn bracketed(text: &str) -> Option<&str> {
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    inside('(', ')').or(inside('[', ']')).map(str::trim)
}

/// The unit that a cell of a units row states.
pub fn stated(cell: &str) -> Option<&str> {
    bracketed(cell).or(is_unit(cell).then_some(cell))
}

/// Divides `Current (µA)`, `Current [µA]` or `Current/µA` into a name and a unit.
pub fn split(title: &str) -> Option<(&str, &str)> {
    let (name, unit) = match title.rfind(['(', '[']).filter(|_| title.ends_with([')', ']'])) {
        Some(open) => (&title[..open], bracketed(&title[open..])?),
        None => title.split_once('/').map(|(name, unit)| (name, unit.trim()))?,
    };
    (!name.trim().is_empty() && is_unit(unit)).then(|| (name.trim(), unit))
}

/// A change of unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Conversion {
    times: f64,
    /// Kept apart because 1000 is exact where 0.001 is not.
    over: f64,
}

impl Conversion {
    pub fn between(from: &str, to: &str) -> Option<Self> {
        let size = |unit: &str| match unit {
            "sec" => ("s".to_owned(), 0, 1.0),
            "min" => ("s".to_owned(), 0, 60.0),
            "h" => ("s".to_owned(), 0, 3600.0),
            _ => (reduce(unit).0, reduce(unit).1, 1.0),
        };
        let (from, to) = (size(from), size(to));
        let power = |exponent: i32| 10f64.powi(exponent.max(0));
        let (times, over) = (from.2 * power(from.1 - to.1), to.2 * power(to.1 - from.1));
        (from.0 == to.0).then_some(Self { times, over })
    }

    pub fn apply(self, number: f64) -> f64 {
        if self.times == self.over { number } else { number * self.times / self.over }
    }
}
