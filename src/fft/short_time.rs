//! The transform of each window of a signal.

use super::pairs::Pairs;
use super::{Transform, rfft};
use crate::array::{Array, DType, Operand, call, composite};
use crate::dtypes::complex;
use crate::error::{Result, ensure};
use crate::extra::{Padding, pad};
use crate::functions::{add, floor_divide, multiply, ones, stack, subtract};
use crate::graph::Kernel;

/// The frames of [`stft`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Frames {
    length: usize,
    hop: usize,
    window: Option<Array>,
    is_centred: bool,
}

impl Frames {
    /// Frames of this length, a quarter of it apart, centred, and with a window of ones.
    pub fn of(length: usize) -> Self {
        Self { length, hop: length / 4, window: None, is_centred: true }
    }

    /// The distance from one frame to the next.
    pub fn hop(self, hop: usize) -> Self {
        Self { hop, ..self }
    }

    /// The factors of a frame's items. Fewer than its length are centred among zeros.
    pub fn window(self, window: &Array) -> Self {
        Self { window: Some(window.clone()), ..self }
    }

    /// Whether the signal is reflected at its ends, so that frame `t` is centred on item `t * hop`.
    pub fn centred(self, is_centred: bool) -> Self {
        Self { is_centred, ..self }
    }
}

/// The short-time Fourier transform of real signals on the last axis, as PyTorch has it. That axis
/// becomes two: the `length / 2 + 1` frequencies, and the frames.
///
/// It also fails if the hop is 0, if the window is longer than a frame, or a frame than the signal.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 1600], DType::FLOAT32)?;
/// assert_eq!(fft::stft(&x, fft::Frames::of(400).hop(160))?.shape(), &shape!["N", 201, 11]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn stft(x: &Array, frames: Frames) -> Result<Array> {
    call("stft", &[x], || {
        let Frames { length, hop, window, is_centred } = frames;
        ensure!(x.ndim() > 0, Shape, "the signal has rank 0");
        ensure!(
            length > 0 && hop > 0,
            Value,
            "the length is {length} and the hop {hop}, but neither can be 0"
        );
        let (last, margin) = (x.ndim() - 1, if is_centred { length / 2 } else { 0 });
        let signals = Pairs::of_real(&x.merged(0..last)?)?.into_array();
        let signals = pad(&signals, [0, margin, 0], [0, margin, 0], Padding::Reflect)?;
        ensure!(
            signals.dims()[1].known().is_none_or(|own| own >= length),
            Shape,
            "the signal is shorter than a frame"
        );
        let window = centred(window, length, &signals.dtype())?;

        // As for one transform, other lengths would lose half the digits.
        let kernel = length.is_power_of_two().then(|| Kernel::new("STFT", 17));
        let pairs = composite(kernel, &[signals, Operand::from(hop).to_size()?, window], |own| {
            let x = own[0].without_unit_axes(&[2])?;
            let count = add(floor_divide(subtract(x.length(1)?, length)?, hop)?, 1)?;
            let starts = multiply(x.range(&count)?, hop)?.with_unit_axes(&[1])?;
            let items = x.gather(&add(starts, own[2].positions(0)?)?, 1)?;
            stack(&rfft(&multiply(items, &own[2])?, Transform::over(2))?.fields(), 3)
        })?;
        let part = |which: usize| pairs.gather(&Operand::from(which).to_size()?, 3);
        let spectra = complex(part(0)?, part(1)?)?.matrix_transpose()?;
        spectra.reshape_as(&spectra.sizes_with(0..1, x.sizes(0..last))?)
    })
}

fn centred(window: Option<Array>, length: usize, dtype: &DType) -> Result<Array> {
    let Some(window) = window else { return ones(length, dtype.clone()) };
    let fits = window.ndim() == 1 && window.dims()[0].known().is_none_or(|own| own <= length);
    ensure!(fits, Shape, "the window has shape {}, but a frame has {length} items", window.shape());
    let missing = subtract(length, window.dynamic_size())?;
    let before = floor_divide(&missing, 2)?;
    pad(&window.cast(dtype)?, &before, subtract(missing, &before)?, 0)?.reshape(length)
}
