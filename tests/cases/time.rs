//! Dates and durations. Expected values are NumPy's.

use onnxarray::TimeUnit::*;
use onnxarray::extensions::*;
use onnxarray::*;

use crate::nullable::hiding;
use crate::paths::cases;

const NAT: i64 = i64::MIN;

fn dates<const N: usize>(texts: [&str; N], unit: TimeUnit) -> Array {
    asarray(texts).unwrap().astype(DType::datetime64(unit)).unwrap()
}

fn spans<const N: usize>(counts: [i64; N], unit: TimeUnit) -> Array {
    asarray(counts).unwrap().astype(DType::timedelta64(unit)).unwrap()
}

#[test]
fn arithmetic_is_numpys() -> Result<()> {
    let (t, s) = (|| spans([-7, 7, NAT, 0], Second), |counts| spans::<4>(counts, Second));
    let day = || dates(["1969-12-31", "NaT"], Second);
    cases! {
        (x = day(), y = dates(["1970"], Millisecond)): subtract(x, y) => spans([-86_400_000, NAT], Millisecond);
        (x = spans([1], Nanosecond), y = day()): add(x, y) => dates(["1969-12-31T00:00:00.000000001", ""], Nanosecond);
        (x = day()): subtract(x, 1) => dates(["1969-12-30T23:59:59", "NaT"], Second);
        (x = t()): divide(x, 2) => s([-3, 3, NAT, 0]);
        (x = t(), y = [-2, 0, 1, 1]): floor_divide(x, y) => s([3, NAT, NAT, 0]);
        (x = t(), y = [i64::MIN]): divide(x, y) => s([0, 0, NAT, 0]);
        (x = t()): multiply(1.5, x) => s([-10, 10, NAT, 0]);
        (x = t()): multiply(x, 1e30) => s([NAT, NAT, NAT, 0]);
        (x = t()): multiply(x, 2) => s([-14, 14, NAT, 0]);
        (x = t()): divide(x, x) => [1.0, 1.0, f64::NAN, f64::NAN];
        (x = t(), y = s([2, 0, 2, NAT])): floor_divide(x, y) => [-4_i64, 0, 0, 0];
        (x = t(), y = s([2, 0, 2, NAT])): remainder(x, y) => s([1, NAT, NAT, NAT]);
        (x = t()): negative(&x.abs()?) => s([-7, -7, NAT, 0]);
        (x = t()): x.less(1) => [true, false, false, true];
        (x = day()): x.not_equal(x) => [false, true];
        (x = t()): maximum(x, 1) => s([1, 7, NAT, 1]);
        (x = spans([-1500, NAT], Millisecond)): x.astype(DType::timedelta64(Second)) => spans([-2, NAT], Second);
        (x = [1.9, f64::NAN]): x.astype(DType::timedelta64(Second)) => spans([1, NAT], Second);
        (x = hiding([1, 2], &[1])): x.astype(DType::timedelta64(Second)) => spans([1, NAT], Second);
        (x = dates(["1970", "1970-01-01T00:00:05"], Second)): arange(x.get(0)?, x.get(1)?, 2, None)?.astype(DType::INT64) => [0_i64, 2, 4];
    }
    assert!(add(day(), day()).is_err() && multiply(day(), 2).is_err() && less(day(), t()).is_err());
    Ok(())
}

#[test]
fn a_number_is_not_divided_by_a_duration() -> Result<()> {
    let span = spans([2, 3], Second);
    let numbers = [asarray([6, 7])?, asarray(true)?, asarray(1.5)?, hiding([6, 7], &[0])];
    for number in numbers.map(Operand::from).iter().chain([&Operand::from(1)]) {
        for result in [divide(number, &span), floor_divide(number, &span), remainder(number, &span)]
        {
            assert_eq!(result.unwrap_err().kind(), ErrorKind::DType, "{number:?}");
        }
    }
    // What `span // 2` leaves over.
    let rest = remainder(&span, 2)?;
    assert_eq!(rest.dtype(), span.dtype());
    assert_eq!(rest.astype(DType::INT64)?.to_vec::<i64>()?, [0, 1]);
    Ok(())
}

#[test]
fn nat_spreads_and_sorts_last() -> Result<()> {
    let t = || spans([i64::MAX, NAT, -7, 0], Second);
    cases! {
        (x = t()): argsort(x, -1) => [2_i64, 3, 0, 1];
        (x = t()): x.reshape([2, 2])?.max(1) => spans([NAT, 0], Second);
        (x = t()): x.reshape([2, 2])?.min(1) => spans([NAT, -7], Second);
        (x = t()): x.reshape([2, 2])?.sum(1) => spans([NAT, -7], Second);
        (x = t()): x.reshape([2, 2])?.mean(1) => spans([NAT, -3], Second);
        (x = t()): x.argmax(..) => 1_i64;
        (x = t()): cumulative_sum(&flip(x, ..)?, ..) => spans([0, -7, NAT, NAT], Second);
        (x = t()): isin(x, x, false) => [true, false, true, true];
        (x = dates(["2024-02-28", "2024-03"], Second)): diff(x, -1) => spans([172_800], Second);
    }
    Ok(())
}

#[test]
fn masked_dates_are_missing() -> Result<()> {
    let x = || hiding(dates(["2999", "2024-12-31", "1000"], Second), &[0, 2]);
    cases! {
        (x = x()): Ok(datetime_to_year_month_day(x)?.2) => [None, Some(31_i64), None];
        (x = x()): subtract(x.max(..)?, x.min(..)?)?.astype(DType::NINT64) => Some(0_i64);
        (x = x()): subtract(x, x)?.mean(..)?.astype(DType::NINT64) => Some(0_i64);
        (x = x()): x.astype(DType::NUTF8) => [None, Some("2024-12-31T00:00:00"), None];
    }
    let texts = hiding(["1970-01-02", "never"], &[1]);
    assert_eq!(texts.astype(DType::datetime64(Second))?.to_string(), "[1970-01-02T00:00:00, NaT]");
    Ok(())
}

#[test]
fn the_calendar_is_right_for_every_day_of_800_years() -> Result<()> {
    let (mut expected, first) = ([const { Vec::new() }; 3], -11_676_096_000_i64);
    for year in 1600..2400_i64 {
        let february = 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        for (month, days) in (1..).zip([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            for day in 1..=days {
                expected.iter_mut().zip([year, month, day]).for_each(|(all, part)| all.push(part));
            }
        }
    }
    let evenings = arange(0, expected[0].len(), 1, None)? * 86_400 + (first + 86_399);
    let (year, month, day) =
        datetime_to_year_month_day(&evenings.astype(DType::datetime64(Second))?)?;
    assert!([year.to_vec::<i64>()?, month.to_vec()?, day.to_vec()?] == expected);
    Ok(())
}

#[test]
fn dates_are_iso_text() -> Result<()> {
    const TEXTS: [&str; 4] =
        ["-146138510344-07-14T16:14:56", "-001-01-01T00:00:00", "36812-02-20T00:36:16", "NaT"];
    assert_eq!(
        get_data(&dates(TEXTS, Second)).to_vec::<i64>()?,
        [-1 << 62, -62_198_755_200, 1 << 40, NAT]
    );
    cases! {
        (x = dates(TEXTS, Second)): x.astype(DType::UTF8) => TEXTS;
        (x = [-1_i64]): x.astype(DType::datetime64(Nanosecond))?.astype(DType::UTF8) => ["1969-12-31T23:59:59.999999999"];
        (x = dates(["2024-12-31", "1900-03-01", "NaT"], Microsecond)): Ok(datetime_to_year_month_day(x)?.0) => [2024, 1900, NAT];
    }
    for text in [
        "1900-02-29",
        "2024-13",
        "2024-1-1",
        "2024T10",
        "2024-01-01T24",
        "2024-01-01T10:00+01",
        "2300",
    ] {
        let error = asarray(text)?.astype(DType::datetime64(Nanosecond)).unwrap_err();
        assert!(error.to_string().contains(&format!("{text:?}")), "{error}");
    }
    Ok(())
}
