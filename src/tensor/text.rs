//! Conversions between text and numbers, as NumPy makes them.

use std::fmt::LowerExp;
use std::num::IntErrorKind::{NegOverflow, PosOverflow};

use half::{bf16, f16};

use super::memory::{ensure_room_for_text, footprint};
use super::{Tensor, allocate};
use crate::element::ElementType::{self, BF16, Bool, F16, F32, F64, Utf8};
use crate::element::Primitive;
use crate::error::{Result, error};

const LONGEST_NUMBER: usize = "-2.2250738585072014e-308".len();

impl ElementType {
    /// The magnitude from which a float of this type is written with an exponent.
    pub(crate) fn positional_limit(self) -> f64 {
        match self {
            F16 | BF16 => 1e3,
            F32 => 1e6,
            _ => 1e16,
        }
    }
}

impl Tensor {
    /// Numbers or booleans as text. A float gets the fewest digits that tell it from all others.
    pub(super) fn to_text(&self) -> Result<Self> {
        let per_item = size_of::<String>() + footprint(LONGEST_NUMBER);
        ensure_room_for_text(self.stored().count().saturating_mul(per_item))?;
        match self.element() {
            Bool => self.map(|&flag: &bool| String::from(if flag { "True" } else { "False" })),
            F16 => self.map(|&x: &f16| float_text(shortest(x, f16::from_f64), x.into(), F16)),
            BF16 => self.map(|&x: &bf16| float_text(shortest(x, bf16::from_f64), x.into(), BF16)),
            F32 => self.map(|&x: &f32| float_text(x, x.into(), F32)),
            F64 => self.map(|&x: &f64| float_text(x, x, F64)),
            ElementType::U64 => self.map(u64::to_string),
            _ => self.cast(ElementType::I64)?.map(i64::to_string),
        }
    }

    /// Text as numbers, or as whether it is not empty.
    pub(super) fn parse(&self, to: ElementType) -> Result<Self> {
        debug_assert_eq!(self.element(), Utf8);
        if to == Bool {
            return self.map(|text: &String| !text.is_empty());
        }
        let wide = if to.is_float() {
            self.try_map(|text| {
                text.trim().parse::<f64>().map_err(|_| error!(Value, "{text:?} is not a number"))
            })
        } else {
            // The bits of a uint64 pass through unchanged.
            self.try_map(|text| parse_integer(text, to).map(|integer| integer as i64))
        };
        wide?.cast(to)
    }

    fn try_map<R: Primitive>(&self, f: impl Fn(&str) -> Result<R>) -> Result<Self> {
        if self.count() == 0 {
            return Ok(Self::empty(R::ELEMENT, self.shape()));
        }
        let mut result = allocate(&self.0.stored)?;
        for text in self.items::<String>() {
            result.push(f(text)?);
        }
        Ok(Self::new(&self.0.stored, result).broadcast_to(self.shape()))
    }
}

fn parse_integer(text: &str, element: ElementType) -> Result<i128> {
    let (least, most) = element.integer_range();
    match text.trim().parse::<i128>() {
        Ok(integer) if (least..=most).contains(&integer) => Ok(integer),
        Err(cause) if !matches!(cause.kind(), PosOverflow | NegOverflow) => {
            Err(error!(Value, "{text:?} is not an integer"))
        }
        _ => Err(error!(Overflow, "{text:?} does not fit {element}")),
    }
}

/// The number with the fewest digits that rounds to `x`.
fn shortest<Half: Copy + PartialEq + Into<f64>>(x: Half, round: fn(f64) -> Half) -> f64 {
    let rounded = |decimals: usize| format!("{:.decimals$e}", x.into()).parse().ok();
    (0..5).filter_map(rounded).find(|&short| round(short) == x).unwrap_or(x.into())
}

fn float_text(shortest: impl LowerExp + ToString, x: f64, element: ElementType) -> String {
    if !x.is_finite() {
        return x.to_string().to_lowercase();
    }
    if x == 0.0 || (1e-4..element.positional_limit()).contains(&x.abs()) {
        return shortest.to_string() + if x.fract() == 0.0 { ".0" } else { "" };
    }
    let scientific = format!("{shortest:e}");
    let (digits, exponent) = scientific.split_once('e').expect("the format has an exponent");
    format!("{digits}e{:+03}", exponent.parse::<i32>().expect("an exponent is an integer"))
}
