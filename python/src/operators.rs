//! Python's operators. A list is an array on their right; on their left it keeps its own meaning.
#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own slots trip it when a macro names them")]

use onnxarray::Kind;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::pyclass::CompareOp;

use crate::array::Handle;
use crate::operand::combine;
use crate::prelude::*;
use crate::{elementwise, linear_algebra};

macro_rules! operators {
    ($($function:ident: $forward:ident $reflected:ident $in_place:ident;)+) => {
        #[pymethods]
        impl Handle {$(
            fn $forward(&self, other: Data) -> PyResult<Array> {
                combine(ox::$function, &self.operand(), &other.0)
            }

            fn $reflected(&self, other: Operand) -> PyResult<Array> {
                combine(ox::$function, &other, &self.operand())
            }

            fn $in_place(&self, other: Data) -> PyResult<()> {
                self.update(|x| combine(ox::$function, &Operand::Array(x), &other.0))
            }
        )+}
    };
}

operators! {
    add: __add__ __radd__ __iadd__;
    subtract: __sub__ __rsub__ __isub__;
    divide: __truediv__ __rtruediv__ __itruediv__;
    floor_divide: __floordiv__ __rfloordiv__ __ifloordiv__;
    remainder: __mod__ __rmod__ __imod__;
    bitwise_and: __and__ __rand__ __iand__;
    bitwise_or: __or__ __ror__ __ior__;
    bitwise_xor: __xor__ __rxor__ __ixor__;
    bitwise_left_shift: __lshift__ __rlshift__ __ilshift__;
    bitwise_right_shift: __rshift__ __rrshift__ __irshift__;
}

#[pymethods]
impl Handle {
    /// An integer of rank 0 leaves a list to Python, which repeats it.
    fn __mul__(&self, py: Python<'_>, other: &Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
        let x = self.array();
        let is_count = x.ndim() == 0 && ox::isdtype(&x.dtype(), Kind::Integral);
        match if is_count { other.extract().map(Data) } else { other.extract() } {
            Ok(Data(y)) => combine(ox::multiply, &Operand::Array(x), &y)?.into_py_any(py),
            Err(_) => Ok(py.NotImplemented()),
        }
    }

    fn __rmul__(&self, other: Operand) -> PyResult<Array> {
        combine(ox::multiply, &other, &self.operand())
    }

    fn __imul__(&self, other: Data) -> PyResult<()> {
        self.update(|x| combine(ox::multiply, &Operand::Array(x), &other.0))
    }

    fn __pow__(&self, other: Data, modulus: Option<Operand>) -> PyResult<Array> {
        power(&self.operand(), &other.0, modulus)
    }

    fn __rpow__(&self, other: Operand, modulus: Option<Operand>) -> PyResult<Array> {
        power(&other, &self.operand(), modulus)
    }

    fn __ipow__(&self, other: Data, modulus: Option<Operand>) -> PyResult<()> {
        self.update(|x| power(&Operand::Array(x), &other.0, modulus))
    }

    fn __matmul__(&self, other: Data) -> PyResult<Array> {
        linear_algebra::matmul(self.array(), other.0.into_array()?)
    }

    fn __rmatmul__(&self, other: Array) -> PyResult<Array> {
        linear_algebra::matmul(other, self.array())
    }

    fn __imatmul__(&self, other: Data) -> PyResult<()> {
        self.update(|x| linear_algebra::matmul(x, other.0.into_array()?))
    }

    fn __richcmp__(&self, other: Data, comparison: CompareOp) -> PyResult<Array> {
        let function = match comparison {
            CompareOp::Lt => ox::less,
            CompareOp::Le => ox::less_equal,
            CompareOp::Eq => ox::equal,
            CompareOp::Ne => ox::not_equal,
            CompareOp::Gt => ox::greater,
            CompareOp::Ge => ox::greater_equal,
        };
        combine(function, &self.operand(), &other.0)
    }

    fn __abs__(&self) -> PyResult<Array> {
        elementwise::abs(self.array())
    }

    fn __neg__(&self) -> PyResult<Array> {
        elementwise::negative(self.array())
    }

    fn __pos__(&self) -> PyResult<Array> {
        elementwise::positive(self.array())
    }

    fn __invert__(&self) -> PyResult<Array> {
        elementwise::bitwise_invert(self.array())
    }
}

impl Handle {
    fn operand(&self) -> Operand {
        Operand::Array(self.array())
    }

    fn update(&self, operator: impl FnOnce(Array) -> PyResult<Array>) -> PyResult<()> {
        self.change(|x| in_place_of(&x, operator(x.clone())?))
    }
}

/// The result of an in-place operator, which keeps the array's shape and dtype.
fn in_place_of(x: &Array, result: Array) -> PyResult<Array> {
    let differ = |(a, b): (&ox::Dim, &ox::Dim)| a.known().is_some() && a.known() != b.known();
    if x.ndim() != result.ndim() || x.shape().iter().zip(result.shape().iter()).any(differ) {
        return Err(PyValueError::new_err(refusal("shape", x.shape(), result.shape())));
    }
    let (own, wider) = (x.dtype(), result.dtype());
    let share = |kind| ox::isdtype(&own, kind) && ox::isdtype(&wider, kind);
    if own == wider {
        Ok(result)
    } else if [Kind::Integral, Kind::RealFloating, Kind::ComplexFloating].into_iter().any(share) {
        compute(&[&result], || ox::astype(&result, own))
    } else {
        Err(PyTypeError::new_err(refusal("dtype", &own, &wider)))
    }
}

fn refusal<T: std::fmt::Display>(what: &str, from: &T, to: &T) -> String {
    format!("an in-place operator cannot change the {what} {from} to {to}; write `x = x + y`")
}

fn power(x: &Operand, y: &Operand, modulus: Option<Operand>) -> PyResult<Array> {
    match modulus {
        None => combine(ox::pow, x, y),
        Some(_) => Err(PyTypeError::new_err("pow of arrays takes no modulus")),
    }
}
