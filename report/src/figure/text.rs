//! Measures and wraps text in the bundled font, which has Arial's metrics.

use std::sync::LazyLock;

use ttf_parser::Face;

use crate::markup::{escape, one_line};

pub(super) const FONT: &[u8] = include_bytes!("../../fonts/LiberationSans-Regular.ttf");
pub(crate) const FAMILY: &str = "Liberation Sans, Arial, Helvetica, sans-serif";

static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(FONT, 0).expect("the font is sound"));

/// Few fonts have all of these, so they are drawn as small, raised, ordinary characters.
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻";
const LEVEL: &str = "0123456789+−";
const RAISED_SIZE: f64 = 0.75;

fn lowered(letter: char) -> Option<char> {
    RAISED.chars().zip(LEVEL.chars()).find(|pair| pair.0 == letter).map(|pair| pair.1)
}

/// As "10⁻⁶".
pub(super) fn power_of_ten(exponent: i32) -> String {
    let raised =
        |digit| LEVEL.chars().zip(RAISED.chars()).find(|pair| pair.0 == digit).map(|p| p.1);
    format!("10{}", minus(&exponent.to_string()).chars().filter_map(raised).collect::<String>())
}

/// A number with a true minus sign.
pub(super) fn minus(number: &str) -> String {
    number.replace('-', "−")
}

pub(super) fn has_glyph(letter: char) -> bool {
    letter.is_ascii() || lowered(letter).is_some() || FACE.glyph_index(letter).is_some()
}

/// A character that the font lacks is taken to be a full em wide, as most are.
pub(crate) fn width(text: &str, size: f64) -> f64 {
    let ems = |letter| {
        let advance = FACE.glyph_index(letter).and_then(|glyph| FACE.glyph_hor_advance(glyph));
        advance.map_or(1.0, |advance| f64::from(advance) / f64::from(FACE.units_per_em()))
    };
    let each =
        |letter| lowered(letter).map_or_else(|| ems(letter), |digit| RAISED_SIZE * ems(digit));
    size * text.chars().map(each).sum::<f64>()
}

pub(super) fn widest<'a>(texts: impl IntoIterator<Item = &'a String>, size: f64) -> f64 {
    texts.into_iter().map(|text| width(text, size)).fold(0.0, f64::max)
}

/// Lines no wider than `room`, broken at spaces where there are any.
pub(super) fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for word in one_line(text).split(' ').filter(|word| !word.is_empty()) {
        if !line.is_empty() && width(&format!("{line} {word}"), size) > room {
            lines.push(std::mem::take(&mut line));
        }
        line.extend((!line.is_empty()).then_some(' '));
        for letter in word.chars() {
            if !line.is_empty() && width(&format!("{line}{letter}"), size) > room {
                lines.push(std::mem::take(&mut line));
            }
            line.push(letter);
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

/// Cuts out the middle of a text that is wider than `room`, as names often differ at their ends.
pub(super) fn shorten(text: &str, size: f64, room: f64) -> String {
    let letters: Vec<_> = one_line(text).chars().collect();
    let keeping = |count: usize| -> String {
        let (start, end) = (&letters[..count.div_ceil(2)], &letters[letters.len() - count / 2..]);
        start.iter().chain((count < letters.len()).then_some(&'…')).chain(end).collect()
    };
    let shorter = (0..=letters.len().min(200)).rev().map(keeping);
    shorter.into_iter().find(|text| width(text, size) <= room).unwrap_or_default()
}

/// The content of an SVG `text` element.
pub(super) fn markup(text: &str, size: f64) -> String {
    let letters: Vec<_> = text.chars().collect();
    let runs = letters.chunk_by(|a, b| lowered(*a).is_some() == lowered(*b).is_some());
    let (rise, small) = (0.35 * size, RAISED_SIZE * size);
    let run = |(at, run): (usize, &[char])| match run
        .iter()
        .map(|&c| lowered(c))
        .collect::<Option<String>>()
    {
        Some(digits) => format!(r#"<tspan dy="-{rise:.2}" font-size="{small}">{digits}</tspan>"#),
        None if at == 0 => escape(&run.iter().collect::<String>()),
        None => {
            format!(r#"<tspan dy="{rise:.2}">{}</tspan>"#, escape(&run.iter().collect::<String>()))
        }
    };
    runs.enumerate().map(run).collect()
}
