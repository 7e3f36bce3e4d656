//! The dtypes beyond ONNX's own, each written on [`CustomDType`](crate::CustomDType).

mod complex;

pub use complex::complex;
