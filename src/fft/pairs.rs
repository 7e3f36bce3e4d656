//! Signals as ONNX transforms them, with the parts of each number on a last axis.
//!
//! There is only a forward transform. The inverse one is that between two conjugations.

use super::options::{Norm, Step};
use crate::array::{Array, DType, Kind, Operand};
use crate::dtypes::complex;
use crate::error::{Result, ensure};
use crate::functions::{
    add, divide, equal, floor_divide, isdtype, logical_or, maximum, multiply, result_type, sqrt,
    stack, subtract, r#where,
};
use crate::graph::Op;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Inverse,
}

/// A float array whose last axis holds a real part, and an imaginary one unless those are all zero.
pub(super) struct Pairs(Array);

impl Pairs {
    pub(super) fn of(x: &Array) -> Result<Self> {
        let dtype = x.dtype();
        if [DType::COMPLEX64, DType::COMPLEX128].contains(&dtype) {
            return stack(&x.fields(), -1).map(Self);
        }
        let is_number = dtype.element().is_some() && isdtype(&dtype, Kind::Numeric);
        ensure!(is_number || dtype == DType::BOOL, DType, "it takes numbers, not {dtype}");
        x.cast(&result_type(&[DType::FLOAT32, dtype], &[])?)?.with_unit_axes(&[x.ndim()]).map(Self)
    }

    pub(super) fn of_real(x: &Array) -> Result<Self> {
        let pairs = Self::of(x)?;
        ensure!(
            pairs.is_real(),
            DType,
            "it takes real numbers, not {}; use fft or fftn",
            x.dtype()
        );
        Ok(pairs)
    }

    pub(super) fn into_array(self) -> Array {
        self.0
    }

    fn is_real(&self) -> bool {
        self.0.shape()[self.0.ndim() - 1].is(1)
    }

    pub(super) fn part(&self, position: usize) -> Result<Array> {
        self.0.gather(&Operand::from(position).to_size()?, self.0.ndim() - 1)
    }

    pub(super) fn to_complex(&self) -> Result<Array> {
        complex(self.part(0)?, if self.is_real() { 0.into() } else { Operand::from(self.part(1)?) })
    }

    /// Conjugates for the inverse direction, and does nothing for the forward one.
    pub(super) fn mirrored(self, direction: Direction) -> Result<Self> {
        if direction == Direction::Forward || self.is_real() {
            return Ok(self);
        }
        multiply(&self.0, Array::numbers([1, -1]).cast(&self.0.dtype())?).map(Self)
    }

    /// Cuts an axis to a length, or pads it with zeros.
    fn resized(self, axis: usize, length: &Array) -> Result<Self> {
        let Self(x) = self;
        let (kept, missing) = match (Operand::from(length).integer(), x.shape()[axis].known()) {
            (Some(length), Some(own)) if length <= own as i128 => {
                return x.cut(axis, None, Some(length as i64)).map(Self);
            }
            (Some(_), Some(own)) => (x.clone(), subtract(length, own)?),
            _ => (x.first(axis, length)?, maximum(subtract(length, x.length(axis)?)?, 0)?),
        };
        let amounts = Array::join(&[Array::numbers([0]), missing.with_unit_axes(&[0])?], 0)?;
        let zero = Array::zero(x.dtype())?;
        let padded = Array::record(Op::Pad([axis][..].into()), &[&kept, &amounts, &zero])?;
        // The reshape only states the length, which then chooses the algorithm.
        padded.reshape_as(&x.sizes_with(axis..axis + 1, length)?).map(Self)
    }

    /// The forward transform, scaled as `direction` is under `norm`.
    pub(super) fn transformed(self, step: &Step, direction: Direction, norm: Norm) -> Result<Self> {
        let length = step.length_or(|| self.0.length(step.axis))?;
        let Self(signal) =
            if step.length.is_some() { self.resized(step.axis, &length)? } else { self };
        let spectrum = Array::record(Op::Dft { axis: step.axis }, &[&signal])?;
        let length = length.cast(&signal.dtype())?;
        Ok(Self(match (norm, direction) {
            (Norm::Ortho, _) => divide(spectrum, sqrt(&length)?)?,
            (Norm::Backward, Direction::Inverse) | (Norm::Forward, Direction::Forward) => {
                divide(spectrum, length)?
            }
            _ => spectrum,
        }))
    }

    /// The frequencies from 0 to half the length, which are all that a real signal needs.
    pub(super) fn halved(self, axis: usize) -> Result<Self> {
        self.0.first(axis, &half_length(&self.0.length(axis)?)?).map(Self)
    }

    /// Undoes [`halved`](Self::halved), as far as the real part of a transform can tell: a frequency
    /// that has a mirror image counts twice, and one that is its own has no imaginary part. Returns
    /// the step that transforms the result.
    pub(super) fn unhalved(self, step: &Step) -> Result<(Self, Step)> {
        let axis = step.axis;
        let length = step.length_or(|| multiply(subtract(self.0.length(axis)?, 1)?, 2))?;
        let Self(half) =
            if step.length.is_some() { self.resized(axis, &half_length(&length)?)? } else { self };
        let later_axes: Vec<_> = (1..half.ndim() - axis).collect();
        let doubled = multiply(half.positions(axis)?.with_unit_axes(&later_axes)?, 2)?;
        let is_own_image = logical_or(equal(&doubled, 0)?, equal(&doubled, &length)?)?;
        let is_real_part = equal(half.positions(half.ndim() - 1)?, 0)?;
        let weighted =
            r#where(&is_own_image, r#where(&is_real_part, &half, 0)?, add(&half, &half)?)?;
        Ok((Self(weighted), Step { axis, length: Some(length) }))
    }
}

pub(super) fn half_length(length: impl Into<Operand>) -> Result<Array> {
    add(floor_divide(length, 2)?, 1)
}
