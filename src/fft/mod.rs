//! The standard's `fft` extension: discrete Fourier transforms of any length.
//!
//! Arrays of `float32` or `complex64` keep that precision, as do types that `float32` holds. All
//! others are transformed in `float64`. Every transform fails if its array does not hold numbers, if
//! an axis is out of range or repeated, or if a length is known to be less than 1.
//!
//! ```
//! use onnxarray::fft::{Norm, Transform, irfft, rfft};
//!
//! let signal = onnxarray::asarray([1.0, 2.0, 3.0, 4.0])?;
//! let options = Transform::over(-1).norm(Norm::Ortho);
//! let spectrum = rfft(&signal, options.clone())?;
//! assert_eq!(format!("{:.1}", irfft(&spectrum, options)?), "[1.0, 2.0, 3.0, 4.0]");
//! # Ok::<(), onnxarray::Error>(())
//! ```

mod frequencies;
mod options;
mod pairs;
mod short_time;
mod transforms;

pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
pub use options::{Norm, Transform};
pub use short_time::{Frames, stft};
pub use transforms::{fft, fftn, hfft, ifft, ifftn, ihfft, irfft, irfftn, rfft, rfftn};
