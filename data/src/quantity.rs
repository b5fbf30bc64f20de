//! Numbers with a unit and an SI prefix, such as `10 nM` or `2.5 mg/ml`.

/// Units that take a prefix. Any other is kept whole, so `min` is not a thousandth of `in`.
const PREFIXED: [&str; 18] = [
    "M", "g", "mol", "V", "A", "s", "Hz", "L", "m", "Pa", "Ω", "Ohm", "ohm", "F", "S", "W", "U",
    "IU",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Quantity<'a> {
    digits: &'a str,
    exponent: i32,
    /// The unit as written; empty for a plain number.
    pub unit: &'a str,
    /// The unit without its prefixes.
    pub base: String,
    /// The power of ten that the prefixes stand for.
    pub prefix: i32,
}

impl<'a> Quantity<'a> {
    /// A whole number with a leading zero, such as `012`, is a name and gives `None`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let unit_like = |c: char| c.is_alphabetic() || "%°/".contains(c);
        let number = text.trim_end_matches(unit_like);
        let (number, unit) = (number.trim_end(), &text[number.len()..]);
        let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
        number.parse().ok().filter(|number: &f64| number.is_finite() && !padded)?;
        let (base, prefix) = match unit.split_once('/').map(|(a, b)| (unprefixed(a), unprefixed(b)))
        {
            Some((above, below)) => (format!("{}/{}", above.0, below.0), above.1 - below.1),
            None => (unprefixed(unit).0.to_owned(), unprefixed(unit).1),
        };
        Some(Self { digits, exponent: exponent.parse::<i16>().ok()?.into(), unit, base, prefix })
    }

    /// The number of units with the prefix 10^`prefix`. The point is moved in decimal, so equal
    /// quantities give equal bits.
    pub fn scaled(&self, prefix: i32) -> f64 {
        let text = format!("{}e{}", self.digits, self.exponent + self.prefix - prefix);
        text.parse().unwrap_or(f64::NAN) + 0.0
    }
}

fn unprefixed(unit: &str) -> (&str, i32) {
    let known =
        |unit| if unit == "l" { Some("L") } else { PREFIXED.into_iter().find(|u| *u == unit) };
    let mut letters = unit.chars();
    let power = match letters.next() {
        Some('a') => -18,
        Some('f') => -15,
        Some('p') => -12,
        Some('n') => -9,
        Some('u' | 'µ' | 'μ') => -6,
        Some('m') => -3,
        Some('c') => -2,
        Some('d') => -1,
        Some('k') => 3,
        Some('M') => 6,
        Some('G') => 9,
        _ => 0,
    };
    match known(letters.as_str()) {
        Some(base) if power != 0 => (base, power),
        _ => (known(unit).unwrap_or(unit), 0),
    }
}
