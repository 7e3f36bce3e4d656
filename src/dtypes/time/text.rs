//! Times as text, in NumPy's form of ISO 8601.

use super::calendar::{SECONDS_PER_DAY, date_of, days_to_month};
use super::{NAT, Time, TimeUnit, is_nat, ticks};
use crate::{Array, DType, Error, ErrorKind, Result, add, asarray, floor_divide, r#where};

pub(super) fn format(time: Time, x: &Array) -> Result<Array> {
    let text = if time.is_date {
        format_dates(&ticks(x), time.unit)?
    } else {
        ticks(x).astype(DType::UTF8)? + format!(" {}", time.unit.plural())
    };
    r#where(&is_nat(x)?, "NaT", text)
}

fn format_dates(ticks: &Array, unit: TimeUnit) -> Result<Array> {
    let seconds = floor_divide(ticks, unit.per_second())?;
    let [year, month, day] = date_of(&floor_divide(&seconds, SECONDS_PER_DAY)?)?;
    let mut text = r#where(&year.less(0)?, add("-", padded(&-&year, 3)?)?, padded(&year, 4)?)?;
    let (hour, minute) = (floor_divide(&seconds, 3600)? % 24, floor_divide(&seconds, 60)? % 60);
    for (mark, part) in [("-", month), ("-", day), ("T", hour), (":", minute), (":", seconds % 60)]
    {
        text = text + mark + padded(&part, 2)?;
    }
    if unit != TimeUnit::Second {
        text = text + "." + padded(&(ticks % unit.per_second()), unit.decimals())?;
    }
    Ok(text)
}

/// Natural numbers with at least `width` digits.
fn padded(numbers: &Array, width: u32) -> Result<Array> {
    let zeros = (1..width).rev().try_fold(asarray("")?, |zeros, digits| {
        r#where(&numbers.less(10_i64.pow(digits))?, "0".repeat((width - digits) as usize), zeros)
    });
    add(zeros?, numbers.astype(DType::UTF8)?)
}

/// The counts of dates such as `2024-12-31` or `2024-12-31T23:59:59.5`.
pub(super) fn parse(texts: &Array, unit: TimeUnit) -> Result<Array> {
    if texts.is_lazy() {
        let message = "a model cannot read dates from text; make the argument a datetime64";
        return Err(Error::new(ErrorKind::Lazy, message));
    }
    let count = |text: &String| {
        if text.trim().is_empty() || text.trim().eq_ignore_ascii_case("nat") {
            return Ok(NAT);
        }
        let nanoseconds = nanoseconds(text.trim()).ok_or_else(|| {
            Error::new(ErrorKind::Value, format!("{text:?} is not a date like 2024-12-31T23:59:59"))
        })?;
        let count = nanoseconds.div_euclid(10_i128.pow(9 - unit.decimals()));
        i64::try_from(count).ok().filter(|&count| count != NAT).ok_or_else(|| {
            Error::new(ErrorKind::Overflow, format!("{text:?} does not fit datetime64[{unit}]"))
        })
    };
    let counts: Result<Vec<_>> = texts.to_vec::<String>()?.iter().map(count).collect();
    asarray(counts?)?.reshape(texts.dynamic_shape())
}

fn nanoseconds(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (date, clock) = text.split_once(['T', ' ']).map_or((text, None), |(a, b)| (a, Some(b)));
    let (year, month_day) = date.split_once('-').map_or((date, None), |(a, b)| (a, Some(b)));
    let year = sign * digits(year, 1..=15)?;
    let [month, day] = month_day.map_or(Some([1, 1]), |text| pairs(text, '-', [1, 1]))?;
    let (start, end) = (days_to_month(year, month), days_to_month(year, month + 1));
    let has_day = date.matches('-').count() == 2;
    if !(1..=12).contains(&month)
        || !(1..=end - start).contains(&day)
        || clock.is_some() && !has_day
    {
        return None;
    }
    let midnight = (start + day - 1) * i128::from(SECONDS_PER_DAY) * 1_000_000_000;
    Some(midnight + clock.map_or(Some(0), nanoseconds_of_day)?)
}

fn nanoseconds_of_day(clock: &str) -> Option<i128> {
    let clock = clock.strip_suffix('Z').unwrap_or(clock);
    let (whole, fraction) = match clock.split_once('.') {
        Some((whole, fraction)) if whole.len() == "00:00:00".len() => (whole, fraction),
        _ => (clock, "0"),
    };
    let [hour, minute, second] = pairs(whole, ':', [0; 3])?;
    let nanoseconds =
        digits(fraction, 1..=18)? * 1_000_000_000 / 10_i128.pow(fraction.len() as u32);
    (hour < 24 && minute < 60 && second < 60)
        .then_some(((hour * 60 + minute) * 60 + second) * 1_000_000_000 + nanoseconds)
}

/// Numbers of two digits between separators, in place of the first of `numbers`.
fn pairs<const N: usize>(text: &str, separator: char, mut numbers: [i128; N]) -> Option<[i128; N]> {
    for (position, pair) in text.split(separator).enumerate() {
        *numbers.get_mut(position)? = digits(pair, 2..=2)?;
    }
    Some(numbers)
}

fn digits(text: &str, length: std::ops::RangeInclusive<usize>) -> Option<i128> {
    let is_plain = length.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| is_plain)
}
