//! The transforms, of complex signals, of real ones, and back to real ones.

use super::options::{Norm, Step, Transform};
use super::pairs::Direction::{self, Forward, Inverse};
use super::pairs::Pairs;
use crate::array::{Array, call};
use crate::error::{Result, error};

fn along_each(pairs: Pairs, steps: &[Step], direction: Direction, norm: Norm) -> Result<Pairs> {
    steps.iter().rev().try_fold(pairs, |pairs, step| pairs.transformed(step, direction, norm))
}

fn split_last(steps: &[Step]) -> Result<(&Step, &[Step])> {
    steps.split_last().ok_or_else(|| error!(Axis, "it needs at least one axis"))
}

fn of_complex(x: &Array, steps: &[Step], direction: Direction, norm: Norm) -> Result<Array> {
    let signal = Pairs::of(x)?.mirrored(direction)?;
    along_each(signal, steps, direction, norm)?.mirrored(direction)?.to_complex()
}

fn of_real(x: &Array, steps: &[Step], direction: Direction, norm: Norm) -> Result<Array> {
    let (last, others) = split_last(steps)?;
    let half = Pairs::of_real(x)?.transformed(last, direction, norm)?.halved(last.axis)?;
    along_each(half, others, direction, norm)?.mirrored(direction)?.to_complex()
}

fn to_real(x: &Array, steps: &[Step], direction: Direction, norm: Norm) -> Result<Array> {
    let (last, others) = split_last(steps)?;
    let half = along_each(Pairs::of(x)?.mirrored(direction)?, others, direction, norm)?;
    let (whole, last) = half.unhalved(last)?;
    whole.transformed(&last, direction, norm)?.part(0)
}

macro_rules! transforms {
    ($($(#[$doc:meta])+ $name:ident: $kind:ident, $direction:ident, $axes:ident, $x:expr => $real:literal;)+) => {$(
        $(#[$doc])+
        ///
        /// It fails as [every transform](crate::fft) does.
        ///
        /// ```
        /// # use onnxarray::{self as ox, *};
        #[doc = concat!("let y = fft::", stringify!($name), "(&asarray(", stringify!($x), ")?, ..)?;")]
        #[doc = concat!("assert_eq!(format!(\"{:.1}\", real(&y)?), ", stringify!($real), ");")]
        /// # Ok::<(), ox::Error>(())
        /// ```
        pub fn $name(x: &Array, options: impl Into<Transform>) -> Result<Array> {
            let options = options.into();
            call(stringify!($name), &[x], || $kind(x, &options.$axes(x)?, $direction, options.norm))
        }
    )+};
}

transforms! {
    /// The discrete Fourier transform along one axis.
    fft: of_complex, Forward, one_axis, [3.0, 1.0] => "[4.0, 2.0]";
    /// The inverse of [`fft`].
    ifft: of_complex, Inverse, one_axis, [4.0, 2.0] => "[3.0, 1.0]";
    /// The discrete Fourier transform along several axes.
    fftn: of_complex, Forward, many_axes, [[5.0, 1.0], [2.0, 1.0]] => "[[9.0, 5.0],\n [3.0, 3.0]]";
    /// The inverse of [`fftn`].
    ifftn: of_complex, Inverse, many_axes, [[9.0, 5.0], [3.0, 3.0]] => "[[5.0, 1.0],\n [2.0, 1.0]]";
    /// The first `n / 2 + 1` items of the [`fft`] of a real signal. A complex one is an error.
    rfft: of_real, Forward, one_axis, [4.0, 1.0, 2.0, 1.0] => "[8.0, 2.0, 4.0]";
    /// The inverse of [`rfft`]. Unless a length is given, `m` items give a signal of `2 * (m - 1)`.
    irfft: to_real, Inverse, one_axis, [8.0, 2.0, 4.0] => "[4.0, 1.0, 2.0, 1.0]";
    /// The [`rfft`] along the last of several axes, and the [`fft`] along the others.
    rfftn: of_real, Forward, many_axes, [[5.0, 1.0], [2.0, 1.0]] => "[[9.0, 5.0],\n [3.0, 3.0]]";
    /// The inverse of [`rfftn`], with the lengths of [`irfft`] on the last of the axes.
    irfftn: to_real, Inverse, many_axes, [[9.0, 5.0], [3.0, 3.0]] => "[[5.0, 1.0],\n [2.0, 1.0]]";
    /// The real spectrum of a Hermitian signal, given its first half. Lengths are as in [`irfft`].
    hfft: to_real, Forward, one_axis, [4.0, 1.0, 2.0] => "[8.0, 2.0, 4.0, 2.0]";
    /// The inverse of [`hfft`]. A complex spectrum is an error.
    ihfft: of_real, Inverse, one_axis, [8.0, 2.0, 4.0, 2.0] => "[4.0, 1.0, 2.0]";
}
