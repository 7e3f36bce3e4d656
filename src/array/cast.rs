//! Conversions between dtypes.

use super::custom::by_precedence;
use super::{Array, DType};
use crate::element::ElementType;
use crate::error::{Result, ensure, error};
use crate::graph::Op;

impl Array {
    pub(crate) fn cast(&self, to: &DType) -> Result<Self> {
        if self.dtype == *to {
            return Ok(self.clone());
        }
        if let (Some(from), Some(to)) = (self.dtype.element(), to.element()) {
            // A value's text never goes through Cast, whose digits and checks ONNX leaves open.
            if [from, to].contains(&ElementType::Utf8) && !self.is_lazy() {
                return Self::record(Op::Cast(to), &[&self.evaluated()?]);
            }
            return Self::record(Op::Cast(to), &[self]);
        }
        for definition in by_precedence([&self.dtype, to]) {
            if let Some(result) = definition.cast(self, to)? {
                ensure!(
                    result.dtype == *to,
                    DType,
                    "the cast of {} to {to} gave {}",
                    self.dtype,
                    result.dtype
                );
                return Ok(result);
            }
        }
        Err(error!(DType, "{} cannot be converted to {to}", self.dtype))
    }

    pub(crate) fn cast_to(&self, element: ElementType) -> Result<Self> {
        self.cast(&DType::primitive(element))
    }
}
