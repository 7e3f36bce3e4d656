//! The complex dtypes, and making their arrays from two real ones.

use crate::operand::combine;
use crate::prelude::*;

/// The complex numbers with the given parts. It keeps infinities and the signs of zeros.
#[pyfunction]
#[pyo3(signature = (real, imag, /))]
fn complex(real: Operand, imag: Operand) -> PyResult<Array> {
    combine(ox::complex, &real, &imag)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(complex, module)?)?;
    module.add("complex64", DType(ox::DType::COMPLEX64))?;
    module.add("complex128", DType(ox::DType::COMPLEX128))
}
