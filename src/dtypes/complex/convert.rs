//! Making complex arrays, from two real ones or from Rust's numbers, and reading them.

use num_complex::Complex;

use super::ComplexDType;
use crate::array::{Array, DType, Element, Kind, Operand, call};
use crate::error::{Result, ensure, error};
use crate::functions::{asarray, isdtype};

/// The complex numbers with the given parts, which broadcast against each other.
///
/// Unlike `real + imag * i`, it keeps infinities and the signs of zeros. The result is `complex64`
/// if `float32` holds both parts, and otherwise `complex128`. Fails if a part is not a real number.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let z = complex(asarray([3_f32, 0.0])?, 4)?;
/// assert_eq!(z.dtype(), DType::COMPLEX64);
/// assert_eq!(z.abs()?.to_vec::<f32>()?, [5.0, 4.0]);
/// assert_eq!((z * Complex::new(0.0, 1.0)).get(0)?.item::<Complex<f32>>()?, Complex::new(-4.0, 3.0));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn complex(real: impl Into<Operand>, imag: impl Into<Operand>) -> Result<Array> {
    let (real, imag) = (real.into(), imag.into());
    call("complex", &[&real, &imag], || {
        let parts = Operand::resolve_pair(&real, &imag)?;
        let common =
            parts.iter().map(Array::dtype).try_fold(ComplexDType::Single, |common, part| {
                let joined = common.join(&part).filter(|_| !isdtype(&part, Kind::ComplexFloating));
                joined.ok_or_else(|| error!(DType, "the parts are real numbers, not {part}"))
            })?;
        common.assemble(&parts[0], &parts[1])
    })
}

macro_rules! elements {
    ($($part:ty => $dtype:ident),+) => {$(
        impl Element for Complex<$part> {
            fn dtype() -> DType { DType::$dtype }

            fn pack(items: Vec<Self>) -> Result<Array> {
                let (real, imag) = items.iter().map(|item| (item.re, item.im)).unzip();
                Array::from_fields(Self::dtype(), &[<$part>::pack(real)?, <$part>::pack(imag)?])
            }

            fn unpack(array: &Array) -> Result<Vec<Self>> {
                let (found, wanted) = (array.dtype(), Self::dtype());
                ensure!(found == wanted, DType, "an array of {found} cannot be read as {wanted}; convert it with astype");
                let fields = array.fields();
                let parts = fields[0].to_vec()?.into_iter().zip(fields[1].to_vec()?);
                Ok(parts.map(|(real, imag)| Self::new(real, imag)).collect())
            }
        }

        impl From<Complex<$part>> for Operand {
            fn from(scalar: Complex<$part>) -> Self {
                let wide = Complex::<f64>::new(scalar.re.into(), scalar.im.into());
                Self::weak(asarray(wide).expect("one number makes an array"))
            }
        }
    )+};
}

elements!(f32 => COMPLEX64, f64 => COMPLEX128);
