//! Timestamps, which become seconds from the start of their series.

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveDate};

use super::Dates;

const DAY: i64 = 86_400_000_000;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stamp {
    /// The day if the date is read day first, and if month first; 0 for a time without a date.
    days: [i32; 2],
    /// Microseconds from that day's start, in UTC if an offset is stated.
    micros: i64,
}

/// In place of a day, for a date that cannot be read that way round.
const NO_DAY: i32 = i32::MIN;

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        let Some(colon) = text.find(':') else {
            return Some(Self { days: days(text)?, micros: 0 });
        };
        let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let micros = clock(&text[date.len()..])?;
        let date = date.trim_end_matches([' ', 'T', ',', '_']);
        Some(Self { days: if date.is_empty() { [0, 0] } else { days(date)? }, micros })
    }
}

fn whole(text: &str) -> Option<u32> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn days(date: &str) -> Option<[i32; 2]> {
    let mut pieces = date.split(['-', '/', '.', ' ', ',']).filter(|piece| !piece.is_empty());
    let (a, b, c) = (pieces.next()?, pieces.next()?, pieces.next()?);
    let named = |name: &str| {
        let starts =
            |it: &&str| it.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
        Some(MONTHS.iter().position(starts).filter(|_| name.len() >= 3)? as u32 + 1)
    };
    let day = |year: &str, month: Option<u32>, day: &str| {
        let year = match year.len() {
            2 => whole(year)? + 2000,
            4 => whole(year)?,
            _ => return None,
        };
        Some(NaiveDate::from_ymd_opt(year as i32, month?, whole(day)?)?.num_days_from_ce())
    };
    let readings = match (named(a), named(b)) {
        (None, month) if a.len() == 4 => [day(a, month.or(whole(b)), c); 2],
        (Some(month), _) => [day(c, Some(month), b); 2],
        (_, Some(month)) => [day(c, Some(month), a); 2],
        _ if date.contains('.') => [day(c, whole(b), a); 2],
        _ => [day(c, whole(b), a), day(c, whole(a), b)],
    };
    (pieces.next().is_none() && readings != [None; 2])
        .then(|| readings.map(|it| it.unwrap_or(NO_DAY)))
}

fn clock(text: &str) -> Option<i64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let (time, fraction) = text[..end].split_once(['.', ',']).unwrap_or((&text[..end], ""));
    let mut pieces = time.split(':');
    let (mut hours, mut minutes) = (whole(pieces.next()?)?, whole(pieces.next()?)?);
    let seconds = match pieces.next() {
        Some(seconds) => whole(seconds)?,
        None if fraction.is_empty() => 0,
        // A fraction shows that `12:34.5` is minutes and seconds.
        None => std::mem::replace(&mut minutes, std::mem::take(&mut hours)),
    };
    if pieces.next().is_some() || minutes > 59 || seconds > 60 {
        return None;
    }
    let mut micros = 0;
    for digit in fraction.chars().chain(std::iter::repeat('0')).take(6) {
        micros = micros * 10 + i64::from(digit.to_digit(10)?);
    }
    let mut offset = 0;
    for word in text[end..].split_whitespace() {
        match word {
            "AM" | "am" | "a.m." if hours <= 12 => hours %= 12,
            "PM" | "pm" | "p.m." if hours <= 12 => hours = hours % 12 + 12,
            "Z" | "UTC" | "GMT" => {}
            _ => {
                let digits = word.strip_prefix(['+', '-'])?.replace(':', "");
                let stated = i64::from(whole(&digits).filter(|_| [2, 4].contains(&digits.len()))?);
                let ahead =
                    if digits.len() == 2 { stated * 60 } else { stated / 100 * 60 + stated % 100 };
                offset = if word.starts_with('-') { -ahead } else { ahead };
            }
        }
    }
    let minutes = i64::from(hours) * 60 + i64::from(minutes) - offset;
    (minutes * 60 + i64::from(seconds))
        .checked_mul(1_000_000)
        .filter(|it| *it < 1 << 56)?
        .checked_add(micros)
}

/// Which ways round the dates of a whole file can be read.
pub fn orders(stamps: &[Stamp], stated: Option<Dates>) -> Result<Vec<Dates>> {
    let fits = |order: &Dates| stamps.iter().all(|stamp| stamp.days[*order as usize] != NO_DAY);
    let both = [Dates::DayFirst, Dates::MonthFirst].into_iter();
    let orders: Vec<_> =
        both.filter(|order| stated.is_none_or(|it| it == *order)).filter(fits).collect();
    match (orders.is_empty(), stated) {
        (true, Some(_)) => bail!("some dates cannot be read the way round that `dates` says"),
        (true, None) => {
            bail!("some dates have the day first and others the month; write all alike")
        }
        _ if stamps.iter().any(|it| (it.days[0] == 0) != (stamps[0].days[0] == 0)) => {
            bail!("some times have a date and others have none; write all alike")
        }
        _ => Ok(orders),
    }
}

/// The seconds from the earliest of one series' stamps, if all `orders` agree on them.
pub fn elapsed(stamps: impl Iterator<Item = Stamp> + Clone, orders: &[Dates]) -> Result<Vec<f64>> {
    let read = |order: Dates| {
        let micros = stamps.clone().scan(None, move |before: &mut Option<i64>, stamp| {
            let mut now = i64::from(stamp.days[order as usize]) * DAY + stamp.micros;
            // A clock without a date starts again at midnight.
            if let Some(before) = before.filter(|_| stamp.days[0] == 0 && stamp.micros < DAY) {
                now += (before - now + DAY / 2).div_euclid(DAY).max(0) * DAY;
            }
            *before = Some(now);
            Some(now)
        });
        let start = micros.clone().min().unwrap_or(0);
        micros.map(move |now| (now - start) as f64 / 1e6)
    };
    if orders.iter().skip(1).any(|&other| !read(other).eq(read(orders[0]))) {
        bail!(
            "dates such as 01/02/2024 can be read two ways; write `dates: day-first` or \
             `dates: month-first`"
        );
    }
    Ok(read(orders[0]).collect())
}
