//! Routes each operation to its formula.

use std::f64::consts::{LN_2, LN_10};

use super::arithmetic::{self, each, swapped};
use super::{ComplexDType, Parts, derivatives, exponential, inverse, logarithm, sequences};
use crate::array::{Array, DType, Elementwise as F, Operation, Reduction};
use crate::error::Result;
use crate::functions::{add, broadcast_shapes};
use crate::term::Term;

/// The largest known whole exponent that is applied by multiplying, as in NumPy.
const MOST_FACTORS: f64 = 100.0;

impl ComplexDType {
    /// Applies an operation to operands that this dtype holds.
    pub(super) fn compute(
        self,
        operation: &Operation,
        operands: &[Array],
    ) -> Result<Option<Array>> {
        let x = &operands[0];
        let on = |x: &Array| operation.apply(std::slice::from_ref(x));
        Ok(Some(match (operation, operands) {
            (&Operation::Elementwise(function), [_]) => {
                return derivatives::unary(function, x, |x| self.unary(function, x));
            }
            (&Operation::Elementwise(function), [_, y]) => return self.binary(function, x, y),
            (Operation::MatMul, [_, y]) => self.bilinear(x, y, |a, b| a.with(b, Array::matmul))?,
            (Operation::Reduce { kind: Reduction::All | Reduction::Any, .. }, _) => {
                on(&x.astype(DType::BOOL)?)?
            }
            (
                Operation::Reduce { kind: Reduction::Sum | Reduction::Mean, .. }
                | Operation::CumulativeSum { .. },
                _,
            ) => self.array(each(&self.parts(x), |part| part.map(on)))?,
            (Operation::Reduce { kind: Reduction::Var { .. }, .. }, _) => {
                add(on(&x.fields()[0])?, on(&x.fields()[1])?)?
            }
            (Operation::Reduce { kind: Reduction::Prod, axes, keepdims }, _) => {
                sequences::prod(x, axes, *keepdims)?
            }
            (&Operation::CumulativeProd { axis }, _) => sequences::cumulative_prod(x, axis)?,
            (&Operation::ArgSort { axis, .. }, _) => sequences::argsort(x, axis, on)?,
            _ => return Ok(None),
        }))
    }

    fn unary(self, function: F, x: &Array) -> Result<Option<Array>> {
        let z = &self.parts(x);
        let (a, b) = (&z.re, &z.im);
        let wide = || Self::Double.parts(x);
        let result = match function {
            F::Abs => return a.hypot(b).array().map(Some),
            F::Imag => return b.array().map(Some),
            F::IsFinite => return (a.isfinite() & b.isfinite()).array().map(Some),
            F::IsInf => return (a.isinf() | b.isinf()).array().map(Some),
            F::IsNan => return (a.isnan() | b.isnan()).array().map(Some),
            F::Real => return a.array().map(Some),
            F::Acos => inverse::acos(&wide()),
            F::Acosh => inverse::acosh(&wide()),
            F::Asin => inverse::asin(&wide()),
            F::Asinh => swapped(&inverse::asin(&swapped(&wide()))),
            F::Atan => swapped(&inverse::atanh(&swapped(&wide()))),
            F::Atanh => inverse::atanh(&wide()),
            F::Conj => Parts::new(a.clone(), -b),
            F::Cos => exponential::cosh(&Parts::new(-b, a.clone())),
            F::Cosh => exponential::cosh(z),
            F::Exp => exponential::exp(z),
            F::Expm1 => exponential::expm1(z),
            F::Log => logarithm::log(&wide()),
            F::Log10 => each(&logarithm::log(&wide()), |part| part / LN_10),
            F::Log1p => logarithm::log1p(&wide()),
            F::Log2 => each(&logarithm::log(&wide()), |part| part / LN_2),
            F::Negative => each(z, |part| -part),
            F::Positive => z.clone(),
            F::Reciprocal => arithmetic::reciprocal(z),
            F::Round => each(z, Term::round),
            F::Sign => arithmetic::sign(z),
            F::Sin => swapped(&exponential::sinh(&swapped(z))),
            F::Sinh => exponential::sinh(z),
            F::Sqrt => arithmetic::sqrt(z),
            F::Square => arithmetic::multiply(z, z),
            F::Tan => swapped(&exponential::tanh(&swapped(z))),
            F::Tanh => exponential::tanh(z),
            _ => return Ok(None),
        };
        self.array(result).map(Some)
    }

    fn binary(self, function: F, x: &Array, y: &Array) -> Result<Option<Array>> {
        broadcast_shapes(&[x.shape().clone(), y.shape().clone()])?;
        let (z, w) = (&self.parts(x), &self.parts(y));
        let are_equal = || z.re.equal(&w.re) & z.im.equal(&w.im);
        let result = match function {
            F::Equal => return are_equal().array().map(Some),
            F::NotEqual => return (!are_equal()).array().map(Some),
            F::Multiply => return self.bilinear(x, y, |a, b| a * b).map(Some),
            F::Add if is_real(x) => Parts::new(&z.re + &w.re, w.im.clone()),
            F::Add if is_real(y) => Parts::new(&z.re + &w.re, z.im.clone()),
            F::Add => Parts::new(&z.re + &w.re, &z.im + &w.im),
            F::Subtract if is_real(x) => Parts::new(&z.re - &w.re, -&w.im),
            F::Subtract if is_real(y) => Parts::new(&z.re - &w.re, z.im.clone()),
            F::Subtract => Parts::new(&z.re - &w.re, &z.im - &w.im),
            F::Divide if is_real(y) => each(z, |part| part / &w.re),
            F::Divide => arithmetic::divide(z, w),
            F::Pow => match small_whole(y)? {
                Some(exponent) => arithmetic::whole_power(z, exponent),
                None => {
                    let wide = |x: &Array| Self::Double.parts(x);
                    let power = |x: &_, y: &_| self.array(logarithm::pow(&wide(x), &wide(y)));
                    return derivatives::power([x.clone(), y.clone()], power).map(Some);
                }
            },
            _ => return Ok(None),
        };
        self.array(result).map(Some)
    }

    /// Extends a product of real arrays to complex ones.
    fn bilinear(self, x: &Array, y: &Array, times: fn(&Term, &Term) -> Term) -> Result<Array> {
        let (z, w) = (&self.parts(x), &self.parts(y));
        self.array(match (is_real(x), is_real(y)) {
            (true, _) => each(w, |part| times(&z.re, part)),
            (_, true) => each(z, |part| times(part, &w.re)),
            _ => arithmetic::product(z, w, times),
        })
    }

    /// The parts of a real or complex array, in this precision.
    fn parts(self, x: &Array) -> Parts {
        let part = |x: &Array| Term::from(x.astype(self.part()));
        match &x.fields()[..] {
            [real, imag] => Parts::new(part(real), part(imag)),
            _ => {
                let real = part(x);
                let imag = real.scalar(0.0);
                Parts::new(real, imag)
            }
        }
    }

    fn array(self, z: Parts) -> Result<Array> {
        self.assemble(&z.re.array()?, &z.im.array()?)
    }
}

fn is_real(x: &Array) -> bool {
    ComplexDType::of(&x.dtype()).is_none()
}

/// The exponent, if it is a known scalar and a small whole number other than zero.
fn small_whole(exponent: &Array) -> Result<Option<i32>> {
    if exponent.is_lazy() || exponent.ndim() > 0 {
        return Ok(None);
    }
    let value: num_complex::Complex64 = exponent.astype(DType::COMPLEX128)?.item()?;
    let is_whole = value.im == 0.0 && value.re.fract() == 0.0;
    Ok((is_whole && (1.0..=MOST_FACTORS).contains(&value.re.abs())).then_some(value.re as i32))
}
