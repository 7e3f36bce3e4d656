//! The units that times count.

use std::fmt;
use std::str::FromStr;

use crate::{Error, ErrorKind, Result};

/// What a date or a duration counts. As text it is `s`, `ms`, `us` or `ns`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!("ms".parse::<TimeUnit>()?, TimeUnit::Millisecond);
/// assert_eq!(TimeUnit::Nanosecond.to_string(), "ns");
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Dates reach 292 billion years from 1970.
    Second,
    /// Dates reach 292 million years from 1970.
    Millisecond,
    /// Dates reach 292 thousand years from 1970.
    Microsecond,
    /// Dates reach from 1678 to 2261.
    Nanosecond,
}

impl TimeUnit {
    pub(crate) const ALL: [Self; 4] =
        [Self::Second, Self::Millisecond, Self::Microsecond, Self::Nanosecond];

    /// The digits that it has after the seconds' point.
    pub(super) fn decimals(self) -> u32 {
        3 * self as u32
    }

    pub(super) fn per_second(self) -> i64 {
        10_i64.pow(self.decimals())
    }

    pub(super) fn finer(self, other: Self) -> Self {
        if self.decimals() >= other.decimals() { self } else { other }
    }

    pub(super) fn plural(self) -> &'static str {
        ["seconds", "milliseconds", "microseconds", "nanoseconds"][self as usize]
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["s", "ms", "us", "ns"][*self as usize])
    }
}

impl FromStr for TimeUnit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|unit| unit.to_string() == text).ok_or_else(|| {
            Error::new(ErrorKind::DType, format!("the time unit {text:?} is not s, ms, us or ns"))
        })
    }
}
