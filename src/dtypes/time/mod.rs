//! NumPy's dates and durations. It uses the crate's public interface alone.

mod arithmetic;
mod calendar;
mod text;
mod unit;

use std::fmt;

pub(super) use calendar::year_month_day;
pub use unit::TimeUnit;

use super::nullable::split;
use crate::{
    Array, CustomDType, DType, DTypeSchema, Kind, Operation, Result, floor_divide, isdtype,
    multiply, r#where,
};

/// The count that stands for "not a time".
const NAT: i64 = i64::MIN;

/// Its one field counts units: for a date, since the start of 1970.
#[derive(Clone, Copy, PartialEq)]
struct Time {
    is_date: bool,
    unit: TimeUnit,
}

impl DType {
    /// A date and time without a zone, as a count of units since the start of 1970, or NaT.
    ///
    /// It converts from and to that count, and ISO 8601 text.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let dates = asarray(["2024-03-01", "2024-02-28"])?.astype(DType::datetime64(TimeUnit::Second))?;
    /// assert_eq!((dates.get(0)? - dates.get(1)?).to_string(), "172800 seconds");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn datetime64(unit: TimeUnit) -> Self {
        Self::new(Time { is_date: true, unit })
    }

    /// A duration, as a count of units, or NaT. It converts from and to that count.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let span = asarray(1500)?.astype(DType::timedelta64(TimeUnit::Millisecond))?;
    /// assert_eq!(span.astype(DType::timedelta64(TimeUnit::Second))?.to_string(), "1 seconds");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn timedelta64(unit: TimeUnit) -> Self {
        Self::new(Time { is_date: false, unit })
    }

    /// The unit of a [`datetime64`](Self::datetime64) or a [`timedelta64`](Self::timedelta64).
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(DType::datetime64(TimeUnit::Second).time_unit(), Some(TimeUnit::Second));
    /// assert_eq!(DType::INT64.time_unit(), None);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn time_unit(&self) -> Option<TimeUnit> {
        Time::of(self).map(|time| time.unit)
    }
}

impl Time {
    fn of(dtype: &DType) -> Option<Self> {
        dtype.downcast_ref().copied()
    }

    fn family(self) -> &'static str {
        if self.is_date { "datetime64" } else { "timedelta64" }
    }

    fn counting(self, ticks: Array) -> Result<Array> {
        Array::from_fields(DType::new(self), &[ticks])
    }

    /// Counts as times, with NaT where `is_nat` holds.
    fn counting_unless(self, is_nat: &Array, ticks: Array) -> Result<Array> {
        self.counting(r#where(is_nat, NAT, ticks)?)
    }

    /// Floats are truncated, and are NaT if that does not fit.
    fn counting_floats(self, ticks: &Array) -> Result<Array> {
        let ticks = ticks.astype(DType::FLOAT64)?;
        let fits = ticks.abs()?.less(-(NAT as f64))?;
        self.counting(r#where(&fits, ticks, NAT as f64)?.astype(DType::INT64)?)
    }

    /// Times of this dtype in another unit. A coarser one rounds toward the past.
    fn rescaled(self, x: &Array, unit: TimeUnit) -> Result<Array> {
        let (from, to) = (self.unit.per_second(), unit.per_second());
        let scaled = if to > from {
            multiply(ticks(x), to / from)?
        } else {
            floor_divide(ticks(x), from / to)?
        };
        Self { unit, ..self }.counting_unless(&is_nat(x)?, scaled)
    }

    fn cast_from(self, x: &Array) -> Result<Option<Array>> {
        let from = x.dtype();
        Ok(Some(match Self::of(&from) {
            Some(time) if time.is_date == self.is_date => time.rescaled(x, self.unit)?,
            _ if is_count(&from) => self.counting(x.astype(DType::INT64)?)?,
            _ if isdtype(&from, Kind::RealFloating) => self.counting_floats(x)?,
            _ if from == DType::UTF8 && self.is_date => {
                self.counting(text::parse(x, self.unit)?)?
            }
            _ if from.is_nullable() => match split(&x.astype(DType::new(self).nullable())?) {
                (times, Some(null)) => self.counting_unless(&null, ticks(&times))?,
                (times, None) => times,
            },
            _ => return Ok(None),
        }))
    }

    /// A narrower integer would turn NaT into a time.
    fn cast_to(self, x: &Array, to: &DType) -> Result<Option<Array>> {
        Ok(Some(match to {
            _ if *to == DType::INT64 || *to == DType::BOOL => ticks(x).astype(to.clone())?,
            _ if isdtype(to, Kind::RealFloating) => {
                r#where(&is_nat(x)?, f64::NAN, ticks(x).astype(to.clone())?)?
            }
            _ if *to == DType::UTF8 => text::format(self, x)?,
            _ => return Ok(None),
        }))
    }
}

/// Whether items of a dtype can stand for a number of units.
fn is_count(dtype: &DType) -> bool {
    *dtype == DType::BOOL || isdtype(dtype, Kind::Integral)
}

fn ticks(times: &Array) -> Array {
    times.fields().remove(0)
}

fn is_nat(times: &Array) -> Result<Array> {
    ticks(times).equal(NAT)
}

impl CustomDType for Time {
    fn name(&self) -> String {
        format!("{}[{}]", self.family(), self.unit)
    }

    fn fields(&self) -> Vec<(String, DType)> {
        vec![("ticks".into(), DType::INT64)]
    }

    fn schema(&self) -> DTypeSchema {
        DTypeSchema::new("ndonnx", self.family()).with("unit", self.unit.to_string())
    }

    fn promote(&self, other: &DType) -> Option<DType> {
        let unit = match Self::of(other) {
            Some(other) if other.is_date == self.is_date => self.unit.finer(other.unit),
            None if !self.is_date && is_count(other) => self.unit,
            _ => return None,
        };
        Some(DType::new(Self { unit, ..*self }))
    }

    fn cast(&self, x: &Array, to: &DType) -> Result<Option<Array>> {
        match Self::of(to) {
            Some(target) => target.cast_from(x),
            None => self.cast_to(x, to),
        }
    }

    fn apply(&self, operation: &Operation, operands: &[Array]) -> Result<Option<Array>> {
        match (operation, operands) {
            (Operation::Elementwise(function), [x, y]) => arithmetic::binary(*function, x, y),
            (Operation::Elementwise(function), [x]) => arithmetic::unary(*function, *self, x),
            (_, [x]) => arithmetic::along_axes(operation, *self, x),
            _ => Ok(None),
        }
    }

    fn fmt_item(&self, item: &Array, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = text::format(*self, item).and_then(|text| text.item::<String>());
        f.write_str(&text.map_err(|_| fmt::Error)?)
    }
}
