//! What one cell holds, and how numbers are spelt in a file.

use std::borrow::Cow;

use anyhow::{Result, bail};

use super::Decimal;
use crate::Quantity;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// Stored as a number by a binary format.
    Number(f64),
    /// Without surrounding space. An empty cell is empty text.
    Text(String),
}

pub static EMPTY: Cell = Cell::Text(String::new());

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holds {
    Nothing,
    Number,
    Text,
}

impl Cell {
    pub fn new(text: &str) -> Self {
        Self::Text(trim(text).to_owned())
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Number(number) if number.is_nan() => "".into(),
            Self::Number(number) => {
                // A label that was stored in single precision is 0.1, not 0.10000000149.
                let single = Some(*number as f32).filter(|it| f64::from(*it) == *number);
                let short = single.map(|it| it.to_string()).filter(|it| {
                    it.contains('.') && it.trim_start_matches(['-', '0', '.']).len() < 7
                });
                short.unwrap_or_else(|| number.to_string()).into()
            }
            Self::Text(text) => text.into(),
        }
    }

    /// Judged before the decimal mark is known, so either will do.
    pub fn holds(&self, na: &[String]) -> Holds {
        match self {
            Self::Number(number) if number.is_nan() => Holds::Nothing,
            Self::Number(_) => Holds::Number,
            Self::Text(text) if is_number(text) => Holds::Number,
            Self::Text(text) if is_missing(text, na) => Holds::Nothing,
            Self::Text(_) => Holds::Text,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// Counted from 1 at the top of the file, as an editor shows it.
    pub line: usize,
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn get(&self, column: usize) -> &Cell {
        self.cells.get(column).unwrap_or(&EMPTY)
    }

    pub fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is filled.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn first(&self) -> Cow<'_, str> {
        self.filled().next().unwrap_or(&EMPTY).text()
    }
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(c))
}

/// Whether a label is absent. `none` and `-` are left alone, as they are names of classes too.
pub fn is_blank(text: &str, na: &[String]) -> bool {
    let usual = ["", "NA", "N/A", "#N/A", "NaN", "<NA>", "null"];
    usual.into_iter().chain(na.iter().map(String::as_str)).any(|it| it.eq_ignore_ascii_case(text))
}

/// Whether a measurement is absent.
pub fn is_missing(text: &str, na: &[String]) -> bool {
    is_blank(text, na) || ["-", "--", "–", "—", "?", ".", "None", "n.a."].contains(&text)
}

pub fn is_number(text: &str) -> bool {
    let read = |mark| Notation { mark, grouped: true }.number(text).is_some();
    read(Decimal::Point) || read(Decimal::Comma)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Notation {
    pub mark: Decimal,
    /// Whether the decimal mark is certain, so that the other one can stand between thousands.
    pub grouped: bool,
}

impl Notation {
    pub const PLAIN: Self = Self { mark: Decimal::Point, grouped: false };

    /// Finds the decimal mark from cells of numbers, each with its row. `likely` is the mark that
    /// goes with the file's separator.
    pub fn find<'a>(
        cells: impl Iterator<Item = (usize, &'a str)>,
        likely: Option<Decimal>,
    ) -> Result<Self> {
        let (mut points, mut commas, mut open, mut open_point) = (0, 0, None, false);
        for (line, text) in cells.filter(|(_, text)| text.bytes().any(|b| b == b'.' || b == b',')) {
            let read = |mark| Self { mark, grouped: true }.number(text).is_some();
            match (read(Decimal::Point), read(Decimal::Comma)) {
                (true, false) => points += 1,
                (false, true) => commas += 1,
                (true, true) if text.contains(',') => open = open.or(Some((line, text))),
                (true, true) => open_point = true,
                (false, false) => {}
            }
            if points.max(commas) >= 50 {
                break;
            }
        }
        let mark = if commas > points { Decimal::Comma } else { Decimal::Point };
        Ok(match open {
            _ if points + commas > 0 => Self { mark, grouped: true },
            Some((line, text)) if open_point || likely.is_none() => bail!(
                "row {line}: `{text}` may have a decimal comma or a comma between thousands; \
                 write `decimal: comma` or `decimal: point`"
            ),
            _ => Self { mark: likely.filter(|_| !open_point).unwrap_or(mark), grouped: false },
        })
    }

    pub fn number(self, text: &str) -> Option<f64> {
        let parse = |text: &str| fast_float2::parse(text).ok().filter(|it: &f64| it.is_finite());
        let plain = if self.mark == Decimal::Point { parse(text) } else { None };
        plain.or_else(|| parse(&self.respell(text)?))
    }

    /// The text of a label or title, with a number at its start spelt with a decimal point.
    pub fn label(self, text: &str) -> Cow<'_, str> {
        if !text.contains([',', '−']) {
            return text.into();
        }
        let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        let unit = &text[digits.len()..];
        // `0,5 mM` has one reading, whatever the rest of the file uses.
        let comma = Self { mark: Decimal::Comma, grouped: false };
        let sure = !unit.is_empty() && !is_grouped(digits, ',');
        let number = if sure { comma } else { self }.respell(digits);
        let respelt = number.map(|number| number + unit);
        respelt.filter(|it| Quantity::parse(it).is_some()).map_or(text.into(), Cow::Owned)
    }

    fn respell(self, text: &str) -> Option<String> {
        let (mark, other) = if self.mark == Decimal::Point { ('.', ',') } else { (',', '.') };
        let (sign, text) = match text.strip_prefix(['-', '−']) {
            Some(rest) => ("-", rest),
            None => ("", text.strip_prefix('+').unwrap_or(text)),
        };
        if !text.starts_with(|c: char| c.is_ascii_digit() || c == mark) || text.ends_with(mark) {
            return None;
        }
        let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let between = [other, ' ', '\u{a0}', '\u{202f}', '\'', '’'];
        let mut plain = String::with_capacity(text.len() + 1) + sign;
        match whole.chars().find(|c| between.contains(c)) {
            None => plain += whole,
            Some(c) if c == other && !self.grouped || !is_grouped(whole, c) => return None,
            Some(c) => plain.extend(whole.split(c)),
        }
        if !fraction.is_empty() {
            plain.push('.');
            plain += &fraction[1..];
        }
        Some(plain)
    }
}

fn is_grouped(whole: &str, between: char) -> bool {
    let mut groups = whole.split(between);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let lead = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    groups.next().is_some_and(|first| lead(first) && digits(first))
        && groups.all(|group| group.len() == 3 && digits(group))
}

/// Text cut to a length that suits a message.
pub fn brief(text: &str) -> String {
    let mut letters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = letters.by_ref().take(60).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

/// The first few of some names, for a message.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(12).map(|it| format!("`{}`", brief(it.as_ref()))).collect();
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
