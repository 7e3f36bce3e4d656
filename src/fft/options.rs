//! The arguments that all transforms share.

use crate::array::{Array, Operand, Sizes};
use crate::error::{Result, ensure};
use crate::functions::Axes;
use crate::shape::{Extents, resolve_axis};

/// Which direction of a transform of length `n` is scaled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse is divided by `n`.
    #[default]
    Backward,
    /// Both are divided by `sqrt(n)`.
    Ortho,
    /// The forward transform is divided by `n`.
    Forward,
}

/// The axes, lengths and scaling of a transform. It converts from its axes alone.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// use onnxarray::fft::{Norm, Transform, fft};
/// let spectrum = fft(&asarray([8.0])?, Transform::over(0).lengths(4).norm(Norm::Forward))?;
/// assert_eq!(real(&spectrum)?.to_vec::<f64>()?, [2.0; 4]);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Transform {
    axes: Axes,
    lengths: Option<Sizes>,
    pub(super) norm: Norm,
}

impl Transform {
    /// A transform along some axes. `..` is the last axis for the functions of one axis. For the
    /// others it is all axes, or as many of the last as there are lengths.
    pub fn over(axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), ..Self::default() }
    }

    /// The standard's `n` or `s`: the length of the signal on each axis, to which the input is cut or
    /// padded with zeros. A length of -1 stands for the input's.
    pub fn lengths(self, lengths: impl Into<Sizes>) -> Self {
        Self { lengths: Some(lengths.into()), ..self }
    }

    /// How the result is scaled.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    pub(super) fn one_axis(&self, x: &Array) -> Result<Vec<Step>> {
        let axes = self.axes.listed().unwrap_or(&[-1]);
        ensure!(axes.len() == 1, Axis, "it takes one axis, not {axes:?}");
        self.steps(x, &[resolve_axis(axes[0], x.ndim())?])
    }

    pub(super) fn many_axes(&self, x: &Array) -> Result<Vec<Step>> {
        let axes: Extents = match (self.axes.listed(), &self.lengths) {
            (None, Some(lengths)) => {
                let count = lengths.to_vector()?.size().unwrap_or_default();
                (x.ndim().saturating_sub(count)..x.ndim()).collect()
            }
            _ => self.axes.resolve(x.ndim())?,
        };
        self.steps(x, &axes)
    }

    fn steps(&self, x: &Array, axes: &[usize]) -> Result<Vec<Step>> {
        let Some(lengths) = &self.lengths else {
            return Ok(axes.iter().map(|&axis| Step { axis, length: None }).collect());
        };
        let lengths = lengths.to_scalars()?;
        ensure!(
            lengths.len() == axes.len(),
            Value,
            "there are {} lengths for {} axes",
            lengths.len(),
            axes.len()
        );
        let step = |(&axis, length): (&usize, Array)| {
            let is_whole = Operand::from(&length).integer() == Some(-1);
            Ok(Step { axis, length: Some(if is_whole { x.length(axis)? } else { length }) })
        };
        axes.iter().zip(lengths).map(step).collect()
    }
}

impl<T: Into<Axes>> From<T> for Transform {
    fn from(axes: T) -> Self {
        Self::over(axes)
    }
}

/// The transform along one axis, with the length that was asked for.
pub(super) struct Step {
    pub(super) axis: usize,
    pub(super) length: Option<Array>,
}

impl Step {
    /// The length of the signal, as an int64 scalar.
    pub(super) fn length_or(&self, default: impl FnOnce() -> Result<Array>) -> Result<Array> {
        let length = self.length.clone().map_or_else(default, Ok)?;
        if let Some(known) = Operand::from(&length).integer() {
            ensure!(
                known >= 1,
                Value,
                "the length on axis {} is {known}, and has to be at least 1",
                self.axis
            );
        }
        Ok(length)
    }
}
