//! The Gregorian calendar, extended to all years, with a year 0.
//!
//! Counted from the first of March, a leap day is the last day of its year, of its four years and
//! of its four centuries. So periods of `p` days on average start at days `⌊k·p⌋`, and the month
//! lengths from March on repeat every five months, or 153 days.

use super::{NAT, Time, is_nat, ticks};
use crate::{Array, DType, Error, ErrorKind, Result, floor_divide, r#where};

pub(super) const SECONDS_PER_DAY: i64 = 24 * 60 * 60;
/// From the first of March of the year 0 to the start of 1970.
const DAYS_TO_EPOCH: i64 = 719_468;
const DAYS_PER_400_YEARS: i64 = 146_097;
const DAYS_PER_4_YEARS: i64 = 1461;

/// The year, the month from 1 and the day from 1 of dates, as int64. NaT gives its own count.
pub(crate) fn year_month_day(dates: &Array) -> Result<[Array; 3]> {
    let Some(time) = Time::of(&dates.dtype()).filter(|time| time.is_date) else {
        return Err(Error::new(ErrorKind::DType, format!("it takes dates, not {}", dates.dtype())));
    };
    let days = floor_divide(ticks(dates), time.unit.per_second() * SECONDS_PER_DAY)?;
    let is_nat = is_nat(dates)?;
    let [year, month, day] = date_of(&days)?.map(|part| r#where(&is_nat, NAT, part));
    Ok([year?, month?, day?])
}

/// The date that is some int64 days after the start of 1970.
pub(super) fn date_of(days: &Array) -> Result<[Array; 3]> {
    // The number of whole periods, where four have `days_per_four`, and the days that are left.
    let periods = |days: Array, days_per_four: i64| -> Result<_> {
        let quarters = days * 4 + 3;
        Ok((floor_divide(&quarters, days_per_four)?, floor_divide(quarters % days_per_four, 4)?))
    };
    let (centuries, day_of_century) = periods(days + DAYS_TO_EPOCH, DAYS_PER_400_YEARS)?;
    // From here on nothing is negative, and an unsigned division needs no correction.
    let (years, day_of_year) = periods(day_of_century.astype(DType::UINT32)?, DAYS_PER_4_YEARS)?;
    let fifths = day_of_year * 5 + 2;
    let months_from_january = floor_divide(&fifths, 153)? + 2;
    Ok([
        centuries * 100 + years + floor_divide(&months_from_january, 12)?,
        (months_from_january % 12 + 1).astype(DType::INT64)?,
        (floor_divide(fifths % 153, 5)? + 1).astype(DType::INT64)?,
    ])
}

/// The days from the start of 1970 to the first of a month, which may be the 13th.
pub(super) fn days_to_month(year: i128, month: i128) -> i128 {
    let months_from_march = year * 12 + month - 3;
    let (year, month) = (months_from_march.div_euclid(12), months_from_march.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (month * 153 + 2) / 5 - i128::from(DAYS_TO_EPOCH)
}
