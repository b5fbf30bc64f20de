//! A cell of a table, and how its number is written.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub content: Content,
    pub bold: bool,
    pub leakage: bool,
    pub simulated: bool,
    /// How many runs gave a value, of how many, if not all did.
    pub survivors: Option<(usize, usize)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// There is no such point.
    #[default]
    Empty,
    Text(String),
    Number(Number),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Number {
    pub value: f64,
    pub spread: Option<Spread>,
    pub notation: Notation,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Spread {
    Sd(f64),
    Interval(f64, f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Notation {
    /// With this many decimals.
    Fixed(usize),
    /// As `1.23e-9`, with this many decimals.
    Scientific(usize),
    /// With three decimals, or as `< 0.001`.
    PValue,
}

/// A warning that travels with a score.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Leakage,
    Simulated,
}

impl Mark {
    pub fn symbol(self) -> char {
        match self {
            Mark::Leakage => '†',
            Mark::Simulated => '‡',
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Mark::Leakage => {
                "Leakage: the scored samples overlap what was fitted, so the score is optimistic."
            }
            Mark::Simulated => "Simulated data.",
        }
    }
}

impl Notation {
    /// A notation that gives each of these values, whatever their unit, about three digits.
    pub fn fitting(values: impl IntoIterator<Item = f64>) -> Notation {
        let sizes = values.into_iter().map(f64::abs).filter(|size| size.is_normal());
        let (low, high) = sizes.fold((f64::MAX, 0.0f64), |(l, h), size| (l.min(size), h.max(size)));
        if high == 0.0 {
            Notation::Fixed(3)
        } else if low < 1e-3 || high >= 1e6 {
            Notation::Scientific(2)
        } else {
            Notation::Fixed((2.0 - low.log10().floor()).max(0.0) as usize)
        }
    }

    pub fn write(self, value: f64) -> String {
        let text = match self {
            Notation::Fixed(decimals) => format!("{value:.decimals$}"),
            Notation::Scientific(_) if value == 0.0 => "0".into(),
            Notation::Scientific(decimals) => format!("{value:.decimals$e}"),
            Notation::PValue if value < 0.001 => "< 0.001".into(),
            Notation::PValue => format!("{value:.3}"),
        };
        // A value that rounds to zero has no sign worth showing.
        match text.strip_prefix('-') {
            Some(size) if size.chars().all(|c| matches!(c, '0' | '.')) => size.into(),
            _ => text,
        }
    }
}

impl Spread {
    pub(crate) fn scaled(self, by: f64) -> Spread {
        match self {
            Spread::Sd(sd) => Spread::Sd(sd * by),
            Spread::Interval(low, high) => Spread::Interval(low * by, high * by),
        }
    }

    /// The lowest and highest value that it covers around `centre`.
    pub fn around(self, centre: f64) -> (f64, f64) {
        match self {
            Spread::Sd(sd) => (centre - sd, centre + sd),
            Spread::Interval(low, high) => (low, high),
        }
    }
}

impl Number {
    /// The value and its spread, with each number passed through `style`.
    pub(crate) fn write(&self, style: impl Fn(String) -> String, plus_minus: &str) -> String {
        let write = |value| style(self.notation.write(value));
        let value = write(self.value);
        match self.spread {
            None => value,
            Some(Spread::Sd(sd)) => format!("{value}{plus_minus}{}", write(sd)),
            Some(Spread::Interval(low, high)) => {
                format!("{value} [{}, {}]", write(low), write(high))
            }
        }
    }
}

impl Cell {
    pub fn of_text(text: impl Into<String>) -> Cell {
        Cell { content: Content::Text(text.into()), ..Cell::default() }
    }

    /// An empty cell if there is no finite value.
    pub fn of_number(value: impl Into<Option<f64>>, notation: Notation) -> Cell {
        let value = value.into().filter(|value| value.is_finite());
        let number = value.map(|value| Content::Number(Number { value, spread: None, notation }));
        Cell { content: number.unwrap_or_default(), ..Cell::default() }
    }

    pub fn of_count(count: usize) -> Cell {
        Cell::of_number(count as f64, Notation::Fixed(0))
    }

    pub fn with_spread(mut self, spread: Option<Spread>) -> Cell {
        if let Content::Number(number) = &mut self.content {
            number.spread = spread;
        }
        self
    }

    pub fn number(&self) -> Option<&Number> {
        match &self.content {
            Content::Number(number) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn has(&self, mark: Mark) -> bool {
        match mark {
            Mark::Leakage => self.leakage,
            Mark::Simulated => self.simulated,
        }
    }

    /// The content alone, as plain text.
    pub(crate) fn body(&self) -> String {
        match &self.content {
            Content::Empty => "–".into(),
            Content::Text(text) => super::one_line(text),
            Content::Number(number) => number.write(|text| text, " ± "),
        }
    }

    /// What follows the content: those of `marks` that it has, and "(4 of 5)".
    pub(crate) fn tail(&self, marks: &[Mark]) -> String {
        let symbols = marks.iter().filter(|&&mark| self.has(mark)).map(|mark| mark.symbol());
        let survivors = self.survivors.map(|(scored, of)| format!(" ({scored} of {of})"));
        symbols.collect::<String>() + &survivors.unwrap_or_default()
    }

    pub(crate) fn text(&self, marks: &[Mark]) -> String {
        self.body() + &self.tail(marks)
    }

    /// How many characters come before the decimal point, by which a column is aligned.
    pub(crate) fn lead(&self) -> Option<usize> {
        let number = self.number()?;
        let text = number.notation.write(number.value);
        Some(text.find('.').unwrap_or(text.len()))
    }
}
