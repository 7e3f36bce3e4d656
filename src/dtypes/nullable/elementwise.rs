//! Elementwise functions, whose result is null where any operand is.

use super::{filled, join, split, takes_any_value, zeroed};
use crate::{Array, DType, Elementwise as F, Kind, Operation, Result, isdtype, logical_or, ones};

pub(super) fn apply(function: F, operands: &[Array]) -> Result<Array> {
    let values = (0..operands.len()).map(|position| harmless(function, operands, position));
    let result = Operation::Elementwise(function).apply(&values.collect::<Result<Vec<_>>>()?)?;
    let mut nulls = operands.iter().filter_map(|operand| split(operand).1);
    let first = nulls.next().expect("an operand is nullable");
    join(&result, &nulls.try_fold(first, logical_or)?)
}

/// An operand's values, with none under a null on which the function could fail: a negative
/// exponent, or with fast math a zero divisor or the least integer over -1.
fn harmless(function: F, operands: &[Array], position: usize) -> Result<Array> {
    let (x, dtype) = (&operands[position], operands[position].dtype().non_nullable());
    if !x.dtype().is_nullable() {
        return Ok(x.clone());
    }
    let divides = matches!(function, F::FloorDivide | F::Remainder);
    if !takes_any_value(&dtype) {
        let is_divisor = position == 1 && (divides || function == F::Divide);
        return if is_divisor { filled(x, ones_in_each_field(dtype)?) } else { zeroed(x) };
    }
    let is_exact = |x: &Array| !isdtype(&x.dtype().non_nullable(), Kind::RealFloating);
    let may_fail = isdtype(&dtype, Kind::Integral)
        && operands.iter().all(is_exact)
        && match position {
            0 => divides && isdtype(&dtype, Kind::SignedInteger) && may_be_minus_one(&operands[1]),
            _ => divides || function == F::Pow,
        };
    if may_fail { filled(x, 1) } else { Ok(split(x).0) }
}

fn may_be_minus_one(x: &Array) -> bool {
    x.size() != Some(1) || x.astype(DType::INT64).and_then(|x| x.item()).unwrap_or(-1_i64) == -1
}

fn ones_in_each_field(dtype: DType) -> Result<Array> {
    let fields = dtype.fields().into_iter().map(|(_, field)| ones_in_each_field(field));
    match &fields.collect::<Result<Vec<_>>>()?[..] {
        [] => ones((), dtype),
        fields => Array::from_fields(dtype, fields),
    }
}
