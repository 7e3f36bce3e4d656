//! The dtypes beyond ONNX's own, each written on [`CustomDType`](crate::CustomDType).

mod complex;

pub use complex::complex;

pub mod extensions;
mod nullable;
mod time;

pub use time::TimeUnit;

use crate::array::DType;
use crate::element::ElementType;

/// Every dtype of the library that is not nullable.
pub(crate) fn built_in() -> impl Iterator<Item = DType> {
    let times = TimeUnit::ALL.map(|unit| [DType::datetime64(unit), DType::timedelta64(unit)]);
    let others = times.into_iter().chain([[DType::COMPLEX64, DType::COMPLEX128]]).flatten();
    ElementType::ALL.map(DType::primitive).into_iter().chain(others)
}
