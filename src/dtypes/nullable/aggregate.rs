//! Functions of many items. Reductions and running totals skip nulls, and sorting puts them last.

use super::{filled, join, split, takes_any_value, zeroed};
use crate::{
    Array, DType, Kind, Operation, Order, Reduce, Reduction, Result, argsort, divide, expand_dims,
    iinfo, isdtype, logical_not, logical_or, matmul, maximum, moveaxis, multiply, subtract,
    take_along_axis, r#where,
};

pub(super) fn apply(operation: &Operation, x: &Array, null: &Array) -> Result<Option<Array>> {
    let on = |values: Array| operation.apply(&[values]);
    Ok(Some(match *operation {
        Operation::Reduce { kind, ref axes, keepdims } => {
            let over = Reduce::over(&axes[..]).keepdims(keepdims);
            let of_present = match kind {
                Reduction::Sum => return on(zeroed(x)?).map(Some),
                Reduction::Prod => return on(filled(x, 1)?).map(Some),
                Reduction::Any => return on(filled(&x.astype(DType::NBOOL)?, false)?).map(Some),
                Reduction::All => return on(filled(&x.astype(DType::NBOOL)?, true)?).map(Some),
                Reduction::Max | Reduction::Min => on(outdone(x, null, kind, axes)?)?,
                // The dtype is what it would be without nulls, and fails where that would.
                Reduction::Mean => {
                    let dtype = on(zeroed(x)?)?.dtype();
                    mean(&widened(x)?, null, &over)?.astype(dtype)?
                }
                Reduction::Var { correction } => {
                    let dtype = on(zeroed(x)?)?.dtype();
                    variance(&widened(x)?, null, axes, &over, correction)?.astype(dtype)?
                }
            };
            join(&of_present, &null.all(over)?)?
        }
        Operation::ArgMax { axis, keepdims } | Operation::ArgMin { axis, keepdims } => {
            // A null ties with the first item that is there, so it wins only from before that.
            let over = Reduce::over(axis).keepdims(keepdims);
            let position = on(as_first_present(x, null, axis)?)?;
            join(&maximum(position, null.argmin(over.clone())?)?, &null.all(over)?)?
        }
        Operation::CumulativeSum { .. } => join(&on(zeroed(x)?)?, null)?,
        Operation::CumulativeProd { .. } => join(&on(filled(x, 1)?)?, null)?,
        Operation::ArgSort { axis, descending } => {
            // Both sorts are stable, so the second keeps the order of the first.
            let (by_value, axis) = (on(zeroed(x)?)?, axis as isize);
            let nulls = take_along_axis(null, &by_value, axis)?;
            let by_null = argsort(&nulls, Order::along(axis).descending(descending))?;
            take_along_axis(&by_value, &by_null, axis)?
        }
        _ => return Ok(None),
    }))
}

/// The items in a dtype in which their sum neither wraps nor overflows early.
fn widened(x: &Array) -> Result<Array> {
    match x.dtype().non_nullable() {
        dtype if dtype == DType::FLOAT16 || dtype == DType::BFLOAT16 => x.astype(DType::NFLOAT32),
        dtype if dtype == DType::BOOL || isdtype(&dtype, Kind::Integral) => {
            x.astype(DType::NFLOAT64)
        }
        _ => Ok(x.clone()),
    }
}

/// `total / count`, in the total's dtype if that is a float.
fn share(total: &Array, count: &Array) -> Result<Array> {
    let is_float = isdtype(&total.dtype(), Kind::RealFloating);
    divide(total, if is_float { count.astype(total.dtype())? } else { count.clone() })
}

fn count_present(null: &Array, over: &Reduce) -> Result<Array> {
    logical_not(null)?.sum(over.clone())
}

fn mean(x: &Array, null: &Array, over: &Reduce) -> Result<Array> {
    let count = count_present(null, over)?;
    let may_divide_by_zero = takes_any_value(&x.dtype().non_nullable());
    share(&x.sum(over.clone())?, &if may_divide_by_zero { count } else { maximum(count, 1)? })
}

fn variance(
    x: &Array,
    null: &Array,
    axes: &[usize],
    over: &Reduce,
    correction: f64,
) -> Result<Array> {
    let mut deviations = subtract(x, mean(x, null, &Reduce::over(axes).keepdims(true))?)?;
    if isdtype(&x.dtype().non_nullable(), Kind::ComplexFloating) {
        deviations = deviations.abs()?;
    }
    let freedom = subtract(count_present(null, over)?, correction)?;
    let divisor = r#where(&freedom.greater(0)?, freedom, f64::NAN)?;
    share(&multiply(&deviations, &deviations)?.sum(over.clone())?, &divisor)
}

/// The values, with one under each null that no maximum or minimum prefers to the others.
fn outdone(x: &Array, null: &Array, kind: Reduction, axes: &[usize]) -> Result<Array> {
    let (dtype, is_max) = (x.dtype().non_nullable(), kind == Reduction::Max);
    if dtype.fields().is_empty() && dtype != DType::UTF8 {
        return match iinfo(&dtype) {
            Ok(range) => filled(x, if is_max { range.min } else { range.max }),
            _ if dtype == DType::BOOL => filled(x, !is_max),
            _ => filled(x, if is_max { f64::NEG_INFINITY } else { f64::INFINITY }),
        };
    }
    // Without a least or greatest item, any item of the same group will do.
    let (mut values, mut null) = (zeroed(x)?, null.clone());
    for &axis in axes {
        values = as_first_present(&join(&values, &null)?, &null, axis)?;
        null = crate::broadcast_to(
            &null.all(Reduce::over(axis).keepdims(true))?,
            values.dynamic_shape(),
        )?;
    }
    Ok(values)
}

/// The values, with each null replaced by the first item along an axis that is not one.
fn as_first_present(x: &Array, null: &Array, axis: usize) -> Result<Array> {
    let dtype = x.dtype().non_nullable();
    let values = if takes_any_value(&dtype) { split(x).0 } else { zeroed(x)? };
    let first = null.argmin(Reduce::over(axis).keepdims(true))?;
    r#where(null, take_along_axis(&values, &first, axis as isize)?, values)
}

/// The matrix product, which is null where a factor's row or column has a null.
pub(super) fn product(x: &Array, y: &Array) -> Result<Array> {
    let values = matmul(&zeroed(x)?, &zeroed(y)?)?;
    let rows = split(x).1.map(|null| {
        let rows = null.any(-1)?;
        match (x.ndim(), y.ndim()) {
            (1, _) | (_, 1) => Ok(rows),
            _ => expand_dims(&rows, -1),
        }
    });
    let columns = split(y).1.map(|null| match (x.ndim(), y.ndim()) {
        (_, 1) => null.any(-1),
        (1, _) => null.any(-2),
        _ => moveaxis(&expand_dims(&null.any(-2)?, -1)?, -1, -2),
    });
    let mut nulls = rows.into_iter().chain(columns);
    let first = nulls.next().expect("a factor is nullable")?;
    join(&values, &nulls.try_fold(first, |all, next| logical_or(all, next?))?)
}
