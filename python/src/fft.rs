//! The standard's `fft` extension.

use onnxarray::fft::{Norm, Transform};

use crate::parameters::choice;
use crate::prelude::*;

/// `norm=None` is NumPy's way to write the default.
fn transform(
    axes: ox::Axes,
    lengths: Option<ox::Sizes>,
    norm: Option<&str>,
) -> PyResult<Transform> {
    let norms = [("backward", Norm::Backward), ("ortho", Norm::Ortho), ("forward", Norm::Forward)];
    let norm = norm.map_or(Ok(Norm::Backward), |norm| choice("norm", norm, &norms))?;
    Ok(lengths.into_iter().fold(Transform::over(axes).norm(norm), Transform::lengths))
}

macro_rules! along_one_axis {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = (x, /, *, n=None, axis=-1, norm=Some("backward")))]
        #[pyo3(text_signature = "(x, /, *, n=None, axis=-1, norm='backward')")]
        fn $name(x: Array, n: Option<Operand>, axis: isize, norm: Option<&str>) -> PyResult<Array> {
            let options = transform(axis.into(), n.map(|n| n.clamped().into()), norm)?;
            compute(&[&x], || ox::fft::$name(&x, options))
        }
    )+};
}

along_one_axis! {
    /// The discrete Fourier transform along an axis, which is first cut or padded to length `n`.
    fft;
    /// The inverse of `fft`.
    ifft;
    /// The first `n // 2 + 1` items of the `fft` of a real signal.
    rfft;
    /// The inverse of `rfft`. By default, `m` items give a signal of `n = 2 * (m - 1)`.
    irfft;
    /// The real spectrum of a Hermitian signal, given its first half.
    hfft;
    /// The inverse of `hfft`.
    ihfft;
}

macro_rules! along_many_axes {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = (x, /, *, s=None, axes=None, norm=Some("backward")))]
        #[pyo3(text_signature = "(x, /, *, s=None, axes=None, norm='backward')")]
        fn $name(x: Array, s: Option<Sizes>, axes: Option<Axes>, norm: Option<&str>) -> PyResult<Array> {
            let options = transform(Axes::or_all(axes), s.as_ref().map(Sizes::get), norm)?;
            compute(&[&x], || ox::fft::$name(&x, options))
        }
    )+};
}

along_many_axes! {
    /// The discrete Fourier transform along axes, which are first cut or padded to lengths `s`.
    fftn;
    /// The inverse of `fftn`.
    ifftn;
    /// The `rfft` along the last of the axes, and the `fft` along the others.
    rfftn;
    /// The inverse of `rfftn`.
    irfftn;
}

macro_rules! frequencies_and_shifts {
    ($($frequencies:ident $transform:literal, $shift:ident $place:literal;)+) => {$(
        #[doc = concat!("The frequencies of `", $transform, "` for `n` samples that are `d` apart.")]
        #[pyfunction]
        #[pyo3(signature = (n, /, *, d=Operand::Scalar(1.0.into()), dtype=None, device=None))]
        #[pyo3(text_signature = "(n, /, *, d=1.0, dtype=None, device=None)")]
        fn $frequencies(n: Operand, d: Operand, dtype: Option<DType>, device: Option<Device>) -> PyResult<Array> {
            let _ = device;
            compute(&[&n, &d], || ox::fft::$frequencies(n.clamped(), d.beside(Some(ox::DType::FLOAT64))?, DType::optional(dtype)))
        }

        #[doc = concat!("Moves the zero frequency ", $place, " of axes.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, *, axes=None))]
        fn $shift(x: Array, axes: Option<Axes>) -> PyResult<Array> {
            compute(&[&x], || ox::fft::$shift(&x, Axes::or_all(axes)))
        }
    )+};
}

frequencies_and_shifts! {
    fftfreq "fft", fftshift "to the middle";
    rfftfreq "rfft", ifftshift "back to the start";
}

/// The transform of each frame of real signals, in the shape `(..., frequencies, frames)`.
#[pyfunction]
#[pyo3(signature = (x, /, n_fft, hop_length=None, *, window=None, center=true))]
fn stft(
    x: Array,
    n_fft: usize,
    hop_length: Option<usize>,
    window: Option<Array>,
    center: bool,
) -> PyResult<Array> {
    use onnxarray::fft::Frames;
    let frames = hop_length.into_iter().fold(Frames::of(n_fft).centred(center), Frames::hop);
    let frames = window.iter().fold(frames, |frames, window| frames.window(window));
    compute(&[&x], || ox::fft::stft(&x, frames))
}

exports!(
    stft, fft, fftfreq, fftn, fftshift, hfft, ifft, ifftn, ifftshift, ihfft, irfft, irfftn, rfft,
    rfftfreq, rfftn
);
