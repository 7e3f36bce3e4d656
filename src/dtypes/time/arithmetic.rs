//! NumPy's operations on times. NaT spreads as NaN does.

use super::{NAT, Time, is_count, is_nat, ticks};
use crate::{
    Array, DType, Elementwise as F, Error, ErrorKind, Kind, Operation, Reduce, Reduction, Result,
    add, divide, floor_divide, isdtype, logical_and, logical_not, logical_or, multiply, remainder,
    subtract, r#where, zeros_like,
};

pub(super) fn unary(function: F, time: Time, x: &Array) -> Result<Option<Array>> {
    let of_ticks = || Operation::Elementwise(function).apply(&[ticks(x)]);
    Ok(Some(match function {
        F::IsNan => is_nat(x)?,
        F::IsFinite => logical_not(&is_nat(x)?)?,
        F::IsInf => zeros_like(x, DType::BOOL)?,
        // These wrap the least integer to itself.
        F::Abs | F::Negative | F::Positive if !time.is_date => time.counting(of_ticks()?)?,
        F::Sign if !time.is_date => time.counting_unless(&is_nat(x)?, of_ticks()?)?,
        _ => return Ok(None),
    }))
}

pub(super) fn binary(function: F, x: &Array, y: &Array) -> Result<Option<Array>> {
    let (time, other) = match (Time::of(&x.dtype()), Time::of(&y.dtype())) {
        (Some(left), Some(right)) => {
            let unit = left.unit.finer(right.unit);
            let [left, right] = [left, right].map(|time| Time { unit, ..time });
            let (x, y) = (x.astype(DType::new(left))?, y.astype(DType::new(right))?);
            return of_times(function, [left, right], &x, &y);
        }
        (Some(time), None) => (time, y),
        (None, Some(time)) => (time, x),
        (None, None) => return Ok(None),
    };
    let is_first = Time::of(&x.dtype()).is_some();
    match function {
        F::Add | F::Subtract if is_count(&other.dtype()) => {
            let span = other.astype(DType::timedelta64(time.unit))?;
            if is_first { binary(function, x, &span) } else { binary(function, &span, y) }
        }
        F::Multiply if !time.is_date => scaled(time, if is_first { x } else { y }, other, false),
        F::Divide | F::FloorDivide if !time.is_date && is_first => scaled(time, x, y, true),
        // Declining would promote the integer to a duration, and the result would depend on the unit.
        F::Divide | F::FloorDivide | F::Remainder
            if !time.is_date && !is_first && is_count(&x.dtype()) =>
        {
            let message = "it takes two durations here; give the number a unit with astype";
            Err(Error::new(ErrorKind::DType, message))
        }
        _ => Ok(None),
    }
}

/// A function of two times in one unit.
fn of_times(function: F, [left, right]: [Time; 2], x: &Array, y: &Array) -> Result<Option<Array>> {
    let (a, b) = (ticks(x), ticks(y));
    let of_ticks = || Operation::Elementwise(function).apply(&[a.clone(), b.clone()]);
    let any_nat = either(is_nat(x)?, is_nat(y)?)?;
    let (is_alike, are_spans) = (left == right, !left.is_date && !right.is_date);
    let result = |is_date| Time { is_date, ..left };
    Ok(Some(match function {
        F::Add if !(left.is_date && right.is_date) => {
            result(!are_spans).counting_unless(&any_nat, of_ticks()?)?
        }
        F::Subtract if left.is_date || are_spans => {
            result(!is_alike).counting_unless(&any_nat, of_ticks()?)?
        }
        F::Equal | F::Greater | F::GreaterEqual | F::Less | F::LessEqual if is_alike => {
            logical_and(of_ticks()?, logical_not(&any_nat)?)?
        }
        F::NotEqual if is_alike => logical_or(of_ticks()?, any_nat)?,
        F::Minimum if is_alike => left.counting(of_ticks()?)?,
        F::Maximum if is_alike => left.counting_unless(&any_nat, of_ticks()?)?,
        F::Divide if are_spans => r#where(&any_nat, f64::NAN, of_ticks()?)?,
        F::FloorDivide | F::Remainder if are_spans => {
            let is_undefined = either(any_nat, b.equal(0)?)?;
            let divisor = nonzero(&b, &is_undefined)?;
            if function == F::Remainder {
                left.counting_unless(&is_undefined, remainder(a, divisor)?)?
            } else {
                r#where(&is_undefined, 0, floor_divide(a, divisor)?)?
            }
        }
        _ => return Ok(None),
    }))
}

/// `a | b`, which leaves out a scalar that is known to be false.
fn either(a: Array, b: Array) -> Result<Array> {
    let is_false = |flag: &Array| flag.ndim() == 0 && matches!(flag.item(), Ok(false));
    match (is_false(&a), is_false(&b)) {
        (true, _) => Ok(b),
        (_, true) => Ok(a),
        _ => logical_or(a, b),
    }
}

/// A divisor that is harmless where the result is not used, also with fast math.
fn nonzero(divisor: &Array, is_unused: &Array) -> Result<Array> {
    let is_positive = divisor.ndim() == 0 && divisor.item().is_ok_and(|divisor: i64| divisor > 0);
    if is_positive { Ok(divisor.clone()) } else { r#where(is_unused, 1, divisor) }
}

/// A duration times or over a number, truncated toward zero.
fn scaled(time: Time, x: &Array, number: &Array, divides: bool) -> Result<Option<Array>> {
    if isdtype(&number.dtype(), Kind::RealFloating) {
        let floats = x.astype(DType::FLOAT64)?;
        let scaled = if divides { divide(floats, number)? } else { multiply(floats, number)? };
        return time.counting_floats(&scaled).map(Some);
    }
    if !is_count(&number.dtype()) {
        return Ok(None);
    }
    let (a, b) = (ticks(x), number.astype(DType::INT64)?);
    if !divides {
        return time.counting_unless(&is_nat(x)?, multiply(a, b)?).map(Some);
    }
    let is_undefined = either(is_nat(x)?, b.equal(0)?)?;
    let divisor = nonzero(&b, &is_undefined)?;
    let floored = floor_divide(&a, &divisor)?;
    let went_down = logical_and(floored.less(0)?, multiply(&floored, divisor)?.not_equal(a)?)?;
    time.counting_unless(&is_undefined, add(floored, went_down)?).map(Some)
}

pub(super) fn along_axes(operation: &Operation, time: Time, x: &Array) -> Result<Option<Array>> {
    let on = |ticks: Array| operation.apply(&[ticks]);
    // One less wraps NaT from the least count to the greatest, and keeps the order of the rest.
    let nat_last = || subtract(ticks(x), 1);
    Ok(Some(match *operation {
        Operation::ArgSort { .. } | Operation::ArgMax { .. } => on(nat_last()?)?,
        Operation::ArgMin { .. } => on(ticks(x))?,
        Operation::Reduce { kind, ref axes, keepdims } => {
            let over = Reduce::over(&axes[..]).keepdims(keepdims);
            match kind {
                Reduction::All | Reduction::Any => on(ticks(x))?,
                Reduction::Min => time.counting(on(ticks(x))?)?,
                Reduction::Max => time.counting(add(on(nat_last()?)?, 1)?)?,
                Reduction::Sum if !time.is_date => {
                    time.counting_unless(&is_nat(x)?.any(over)?, on(ticks(x))?)?
                }
                Reduction::Mean if !time.is_date => {
                    let sizes = x.dynamic_shape();
                    let one = crate::asarray(1_i64)?;
                    let count =
                        axes.iter().try_fold(one, |n, &axis| multiply(n, sizes.get(axis)?))?;
                    divide(x.sum(over)?, count)?
                }
                _ => return Ok(None),
            }
        }
        Operation::CumulativeSum { .. } if !time.is_date => {
            time.counting_unless(&on(ticks(x).equal(NAT)?)?.greater(0)?, on(ticks(x))?)?
        }
        _ => return Ok(None),
    }))
}
