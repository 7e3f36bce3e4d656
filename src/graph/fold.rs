//! The primitives that run natively: those with exactly one right answer.
//!
//! Data movement, numeric casts, comparisons, selection, sign bits, and integer and IEEE arithmetic
//! give the same bits here as in a model, so tracing over constants needs no runtime.

use num_traits::{Float, PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};
use smallvec::{SmallVec, smallvec};

use super::{Binary, Op, Type, Unary};
use crate::element::{Primitive, with_type};
use crate::error::Result;
use crate::shape::{Dims, Extents, Size};
use crate::tensor::{Tensor, allocate};

/// Computes a primitive if it is native and its operands are constants.
pub(super) fn fold(op: &Op, inputs: &[&Type], dims: &Dims) -> Result<Option<Tensor>> {
    let x = &inputs[0].dims;
    match op {
        Op::Shape { start, end } => {
            let numbers: Option<_> = x[*start..*end].iter().map(Size::number).collect();
            return Ok(numbers.map(Tensor::vector));
        }
        Op::Size => return Ok(x.count().map(|count| Tensor::scalar(count as i64))),
        _ => {}
    }
    let tensors: Option<SmallVec<[_; 3]>> = inputs.iter().map(|input| input.tensor()).collect();
    tensors.and_then(|tensors| native(op, &tensors, &dims.known()?)).transpose()
}

fn native(op: &Op, inputs: &[&Tensor], shape: &[usize]) -> Option<Result<Tensor>> {
    let x = inputs[0];
    Some(match op {
        Op::Unary(op) => with_type!(x.element(), T;
            integer => integer_unary::<T>(*op, x)?,
            float => float_unary::<T>(*op, x)?,
            bool => x.map(|x: &bool| !x),
            text => return None,
        ),
        Op::Binary(op) if op.is_comparison() => {
            with_type!(x.element(), T => compare::<T>(*op, x, inputs[1], shape))
        }
        Op::Binary(op) => with_type!(x.element(), T;
            integer => integer_binary::<T>(*op, x, inputs[1], shape)?,
            float => float_binary::<T>(*op, x, inputs[1], shape)?,
            bool => logical(*op, x, inputs[1], shape)?,
            text => textual(*op, x, inputs[1], shape),
        ),
        Op::Select => x.select(inputs[1], inputs[2], shape),
        Op::Cast(to) => x.cast(*to),
        Op::Iota => allocate(shape).map(|mut items| {
            items.extend(0..shape[0] as i64);
            Tensor::new(shape, items)
        }),
        Op::Reshape | Op::Squeeze(_) | Op::Unsqueeze(_) => x.reshape(shape),
        Op::Broadcast => Ok(x.clone().broadcast_to(shape)),
        Op::Transpose(axes) => x.transpose(axes),
        Op::Concat { axis } => Tensor::concat(inputs, *axis, shape),
        Op::Tile => tile(x, shape),
        Op::Triangle { diagonal, upper } => triangle(x, *diagonal, *upper),
        Op::Slice(slices) => {
            let mut walks: SmallVec<[_; 4]> = smallvec![(0, 1); shape.len()];
            for slice in slices {
                walks[slice.axis] = (slice.resolve(x.shape()[slice.axis]).0, slice.step);
            }
            x.slice(&walks, shape)
        }
        Op::Take { axis } => x.take(inputs[1], *axis, shape),
        Op::NonZero => x.coordinates(shape),
        Op::TakeAlong { axis } => x.take_along(inputs[1], *axis),
        Op::PutAlong { axis, add: false } => x.put_along(inputs[1], inputs[2], *axis),
        Op::Compress { axis } => inputs[1].dense().and_then(|mask| {
            let kept =
                (0i64..).zip(mask.items::<bool>()).filter(|(_, keep)| **keep).map(|(i, _)| i);
            x.take(&Tensor::vector(kept.collect()), *axis, shape)
        }),
        _ => return None,
    })
}

fn tile(x: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let pairs = || x.shape().iter().zip(shape);
    let spaced: Extents = x.shape().iter().flat_map(|&size| [1, size]).collect();
    let repeated: Extents =
        pairs().flat_map(|(&size, total)| [total / size.max(1), size]).collect();
    x.reshape(&spaced)?.broadcast_to(&repeated).reshape(shape)
}

fn triangle(x: &Tensor, diagonal: i64, upper: bool) -> Result<Tensor> {
    let &[.., rows, columns] = x.shape() else { unreachable!("it is a stack of matrices") };
    let is_kept = |place: usize| {
        let own = (place % columns) as i64 - (place / columns) as i64;
        if upper { own >= diagonal } else { own <= diagonal }
    };
    if x.count() == 0 {
        return Ok(x.clone());
    }
    let mut kept = allocate(&[rows, columns])?;
    kept.extend((0..rows * columns).map(is_kept));
    let zero = with_type!(x.element(), T => Tensor::scalar(T::default()));
    Tensor::new(&[rows, columns], kept).select(x, &zero, x.shape())
}

fn compare<T: Primitive>(op: Binary, x: &Tensor, y: &Tensor, shape: &[usize]) -> Result<Tensor> {
    match op {
        Binary::Equal => x.zip(y, shape, T::eq),
        Binary::NotEqual => x.zip(y, shape, T::ne),
        Binary::Less => x.zip(y, shape, T::lt),
        Binary::LessEqual => x.zip(y, shape, T::le),
        Binary::Greater => y.zip(x, shape, T::lt),
        _ => y.zip(x, shape, T::le),
    }
}

fn logical(op: Binary, x: &Tensor, y: &Tensor, shape: &[usize]) -> Option<Result<Tensor>> {
    Some(match op {
        Binary::And => x.zip(y, shape, |a: &bool, b| a & b),
        Binary::Or => x.zip(y, shape, |a: &bool, b| a | b),
        Binary::Xor => x.zip(y, shape, bool::ne),
        _ => return None,
    })
}

fn textual(op: Binary, x: &Tensor, y: &Tensor, shape: &[usize]) -> Result<Tensor> {
    match op {
        Binary::Maximum => x.zip(y, shape, |a: &String, b| a.max(b).clone()),
        Binary::Minimum => x.zip(y, shape, |a: &String, b| a.min(b).clone()),
        _ => x.zip(y, shape, |a: &String, b| a.clone() + b),
    }
}

trait Integer: Primitive + PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg {
    /// Floored quotient and remainder. Both are 0 for a zero divisor, and `MIN / -1` wraps.
    fn div_mod(self, divisor: Self) -> (Self, Self) {
        let zero = Self::zero();
        let Some(quotient) = self.checked_div(&divisor) else {
            return (if divisor == zero { zero } else { self }, zero);
        };
        let remainder = self - quotient * divisor;
        if remainder != zero && (remainder < zero) != (divisor < zero) {
            return (quotient - Self::one(), remainder + divisor);
        }
        (quotient, remainder)
    }
}

impl<T: Primitive + PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg> Integer for T {}

fn integer_unary<T: Integer>(op: Unary, x: &Tensor) -> Option<Result<Tensor>> {
    Some(match op {
        Unary::Abs => x.map(|x: &T| if *x < T::zero() { x.wrapping_neg() } else { *x }),
        Unary::Negative => x.map(T::wrapping_neg),
        Unary::Not => x.map(|x: &T| !*x),
        _ => return None,
    })
}

fn integer_binary<T: Integer>(
    op: Binary,
    x: &Tensor,
    y: &Tensor,
    shape: &[usize],
) -> Option<Result<Tensor>> {
    Some(match op {
        Binary::Add => x.zip(y, shape, T::wrapping_add),
        Binary::Subtract => x.zip(y, shape, T::wrapping_sub),
        Binary::Multiply => x.zip(y, shape, T::wrapping_mul),
        Binary::FloorDivide => x.zip(y, shape, |a: &T, b| a.div_mod(*b).0),
        Binary::Remainder => x.zip(y, shape, |a: &T, b| a.div_mod(*b).1),
        Binary::Maximum => x.zip(y, shape, |a: &T, b| *a.max(b)),
        Binary::Minimum => x.zip(y, shape, |a: &T, b| *a.min(b)),
        Binary::And => x.zip(y, shape, |a: &T, b| *a & *b),
        Binary::Or => x.zip(y, shape, |a: &T, b| *a | *b),
        Binary::Xor => x.zip(y, shape, |a: &T, b| *a ^ *b),
        _ => return None,
    })
}

fn float_unary<T: Primitive + Float>(op: Unary, x: &Tensor) -> Option<Result<Tensor>> {
    Some(match op {
        Unary::Abs => x.map(|x: &T| x.abs()),
        Unary::Negative => x.map(|x: &T| -*x),
        Unary::Sqrt => x.map(|x: &T| x.sqrt()),
        Unary::Reciprocal => x.map(|x: &T| x.recip()),
        Unary::IsNan => x.map(|x: &T| x.is_nan()),
        Unary::IsInf => x.map(|x: &T| x.is_infinite()),
        Unary::IsFinite => x.map(|x: &T| x.is_finite()),
        Unary::SignBit => x.map(|x: &T| x.is_sign_negative()),
        _ => return None,
    })
}

fn float_binary<T: Primitive + Float>(
    op: Binary,
    x: &Tensor,
    y: &Tensor,
    shape: &[usize],
) -> Option<Result<Tensor>> {
    Some(match op {
        Binary::Add => x.zip(y, shape, |a: &T, b| *a + *b),
        Binary::Subtract => x.zip(y, shape, |a: &T, b| *a - *b),
        Binary::Multiply => x.zip(y, shape, |a: &T, b| *a * *b),
        Binary::Divide => x.zip(y, shape, |a: &T, b| *a / *b),
        Binary::CopySign => x.zip(y, shape, |a: &T, b| a.copysign(*b)),
        _ => return None,
    })
}
