//! The standard's functions of dtypes.

use onnxarray::Kind;
use pyo3::types::{PyString, PyTuple};

use crate::array::Handle;
use crate::dtype::DTypeObject;
use crate::parameters::choice;
use crate::prelude::*;

/// A dtype, or an array that stands for its own.
struct DTypeOf(ox::DType);

impl FromPyObject<'_, '_> for DTypeOf {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.cast::<Handle>() {
            Ok(x) => Ok(Self(x.get().array().dtype())),
            Err(_) => Ok(Self(object.extract::<DType>()?.0)),
        }
    }
}

/// The items converted to a dtype. With `copy=False`, `x` itself if it has that dtype.
#[pyfunction]
#[pyo3(signature = (x, dtype, /, *, copy=true, device=None))]
#[expect(unused_variables, reason = "reading `device` checks it, and there is only one")]
pub(crate) fn astype<'py>(
    x: Bound<'py, PyAny>,
    dtype: DType,
    copy: bool,
    device: Option<Device>,
) -> PyResult<Bound<'py, Handle>> {
    let array: Array = x.extract()?;
    if !copy
        && array.dtype() == dtype.0
        && let Ok(same) = x.cast()
    {
        return Ok(same.clone());
    }
    compute(&[&array], || ox::astype(&array, dtype.0))?.into_pyobject(x.py())
}

/// Whether promotion can turn one dtype into another.
#[pyfunction]
#[pyo3(signature = (from_, to, /))]
fn can_cast(from_: DTypeOf, to: DType) -> bool {
    ox::can_cast(&from_.0, &to.0)
}

/// Whether a dtype is `kind`, is of the class that `kind` names, or matches any of a tuple.
#[pyfunction]
fn isdtype(dtype: DType, kind: &Bound<'_, PyAny>) -> PyResult<bool> {
    const KINDS: &[(&str, Kind)] = &[
        ("bool", Kind::Bool),
        ("signed integer", Kind::SignedInteger),
        ("unsigned integer", Kind::UnsignedInteger),
        ("integral", Kind::Integral),
        ("real floating", Kind::RealFloating),
        ("complex floating", Kind::ComplexFloating),
        ("numeric", Kind::Numeric),
    ];
    if let Ok(kinds) = kind.cast::<PyTuple>() {
        kinds.iter().try_fold(false, |is_any, kind| Ok(isdtype(dtype.clone(), &kind)? || is_any))
    } else if let Ok(name) = kind.cast::<PyString>() {
        Ok(ox::isdtype(&dtype.0, choice("kind", name.to_str()?, KINDS)?))
    } else {
        Ok(kind.extract::<DType>()?.0 == dtype.0)
    }
}

/// The dtype that promotion gives to arrays, dtypes and scalars.
#[pyfunction]
#[pyo3(signature = (*arrays_and_dtypes))]
fn result_type(arrays_and_dtypes: &Bound<'_, PyTuple>) -> PyResult<DType> {
    let (mut dtypes, mut operands) = (Vec::new(), Vec::new());
    for each in arrays_and_dtypes {
        if each.is_instance_of::<DTypeObject>() {
            dtypes.push(each.extract::<DType>()?.0);
        } else if let Ok(operand) = each.extract::<Operand>() {
            operands.push(operand.clamped());
        } else {
            dtypes.push(each.extract::<DType>()?.0);
        }
    }
    ox::result_type(&dtypes, &operands).map(DType).or_raise()
}

/// The limits of a floating dtype.
#[pyclass(module = "onnxarray", frozen, get_all)]
struct FloatInfo {
    bits: u32,
    eps: f64,
    max: f64,
    min: f64,
    smallest_normal: f64,
    dtype: DType,
}

#[pymethods]
impl FloatInfo {
    fn __repr__(&self) -> String {
        let Self { eps, max, min, dtype, .. } = self;
        format!("finfo(eps={eps:?}, min={min:?}, max={max:?}, dtype={})", dtype.0)
    }
}

/// The limits of a floating dtype, or of an array's.
#[pyfunction]
#[pyo3(signature = (r#type, /))]
fn finfo(r#type: DTypeOf) -> PyResult<FloatInfo> {
    let ox::FloatInfo { bits, eps, max, min, smallest_normal, dtype, .. } =
        ox::finfo(&r#type.0).or_raise()?;
    Ok(FloatInfo { bits, eps, max, min, smallest_normal, dtype: DType(dtype) })
}

/// The limits of an integer dtype.
#[pyclass(module = "onnxarray", frozen, get_all)]
struct IntegerInfo {
    bits: u32,
    max: i128,
    min: i128,
    dtype: DType,
}

#[pymethods]
impl IntegerInfo {
    fn __repr__(&self) -> String {
        format!("iinfo(min={}, max={}, dtype={})", self.min, self.max, self.dtype.0)
    }
}

/// The limits of an integer dtype, or of an array's.
#[pyfunction]
#[pyo3(signature = (r#type, /))]
fn iinfo(r#type: DTypeOf) -> PyResult<IntegerInfo> {
    let ox::IntegerInfo { bits, max, min, dtype, .. } = ox::iinfo(&r#type.0).or_raise()?;
    Ok(IntegerInfo { bits, max, min, dtype: DType(dtype) })
}

exports!(astype, can_cast, finfo, iinfo, isdtype, result_type; FloatInfo, IntegerInfo);
