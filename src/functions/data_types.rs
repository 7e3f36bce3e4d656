//! Converting between dtypes, and asking about them.

use half::{bf16, f16};

use crate::array::{Array, DType, Kind, Operand, call, common_dtype};
use crate::element::ElementType::{BF16, F16, F32, F64};
use crate::error::{Result, error};

/// Converts the items. Floats truncate toward zero and integers wrap; a float beyond an integer
/// type's range gives an unspecified number. Numbers and text convert as in NumPy.
///
/// Fails if the dtypes define no conversion, or if a value's text is not such a number.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(astype(&asarray([1.9, -1.9])?, DType::INT8)?.to_vec::<i8>()?, [1, -1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn astype(x: &Array, dtype: DType) -> Result<Array> {
    call("astype", &[x], || x.cast(&dtype))
}

/// Whether promotion alone turns one dtype into another.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert!(can_cast(&DType::UINT8, &DType::INT16) && !can_cast(&DType::INT8, &DType::UINT64));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn can_cast(from: &DType, to: &DType) -> bool {
    common_dtype(from, to).is_ok_and(|common| common == *to)
}

/// Whether a dtype belongs to a class.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert!(isdtype(&DType::UINT8, Kind::Integral) && !isdtype(&DType::BOOL, Kind::Numeric));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn isdtype(dtype: &DType, kind: Kind) -> bool {
    dtype.is(kind)
}

/// The dtype that `dtypes` and `operands`, arrays or weak scalars, promote to.
///
/// Fails if they have none in common, or if there is no dtype and no array.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(result_type(&[DType::INT8, DType::UINT8], &[])?, DType::INT16);
/// assert_eq!(result_type(&[DType::FLOAT32], &[1.5.into()])?, DType::FLOAT32);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn result_type(dtypes: &[DType], operands: &[Operand]) -> Result<DType> {
    let promoted = || {
        let mut strong = dtypes
            .iter()
            .cloned()
            .chain(operands.iter().filter_map(Operand::array).map(Array::dtype));
        let first =
            strong.next().ok_or_else(|| error!(Value, "it needs at least one array or dtype"))?;
        let common = strong.try_fold(first, |common, dtype| common_dtype(&common, &dtype))?;
        operands.iter().try_fold(common, |common, operand| {
            common_dtype(&common, &operand.dtype_beside(&common))
        })
    };
    promoted().map_err(|error| error.context("result_type"))
}

/// The limits of a floating dtype.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The width of a real number.
    pub bits: u32,
    /// The distance from 1 to the next number.
    pub eps: f64,
    /// The greatest finite number.
    pub max: f64,
    /// The least finite number.
    pub min: f64,
    /// The least positive number that has full precision.
    pub smallest_normal: f64,
    /// The real dtype that these describe.
    pub dtype: DType,
}

/// The limits of a real floating dtype, or of a complex one's parts. Fails on other dtypes.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(finfo(&DType::FLOAT16)?.max, 65504.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn finfo(dtype: &DType) -> Result<FloatInfo> {
    let is_floating = dtype.is(Kind::RealFloating) || dtype.is(Kind::ComplexFloating);
    let (element, [eps, max, smallest_normal]) =
        match dtype.tensors().first().filter(|_| is_floating) {
            Some((_, F16)) => (F16, [f16::EPSILON, f16::MAX, f16::MIN_POSITIVE].map(f64::from)),
            Some((_, BF16)) => {
                (BF16, [bf16::EPSILON, bf16::MAX, bf16::MIN_POSITIVE].map(f64::from))
            }
            Some((_, F32)) => (F32, [f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(f64::from)),
            Some((_, F64)) => (F64, [f64::EPSILON, f64::MAX, f64::MIN_POSITIVE]),
            _ => return Err(error!(DType, "finfo: {dtype} is not a floating dtype")),
        };
    Ok(FloatInfo {
        bits: 8 * element.width() as u32,
        eps,
        max,
        min: -max,
        smallest_normal,
        dtype: DType::primitive(element),
    })
}

/// The limits of an integer dtype.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegerInfo {
    /// The width.
    pub bits: u32,
    /// The greatest number.
    pub max: i128,
    /// The least number.
    pub min: i128,
    /// The dtype that these describe.
    pub dtype: DType,
}

/// The limits of an integer dtype. Fails on other dtypes.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(iinfo(&DType::INT8)?.min, -128);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn iinfo(dtype: &DType) -> Result<IntegerInfo> {
    let element = dtype
        .tensors()
        .first()
        .map(|&(_, element)| element)
        .filter(|element| dtype.is(Kind::Integral) && element.is_integer());
    let element = element.ok_or_else(|| error!(DType, "iinfo: {dtype} is not an integer dtype"))?;
    let (min, max) = element.integer_range();
    Ok(IntegerInfo { bits: 8 * element.width() as u32, max, min, dtype: DType::primitive(element) })
}
