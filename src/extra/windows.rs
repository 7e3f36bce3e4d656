//! Sliding windows, and sums of products along a vector of coefficients.

use super::checks::provided;
use super::pad;
use crate::array::{Array, DType, Operand, Sizes, call, common_dtype};
use crate::error::{Result, ensure};
use crate::functions::{
    Axes, add, floor_divide, logical_and, maximum, minimum, multiply, scan, subtract, r#where,
    zeros,
};
use crate::shape::resolve_axis;

/// The most steps that are written out instead of being a loop.
const FEW_STEPS: usize = 16;

/// Folds the slices along the first axis of `items`, each with its position.
fn fold(
    initial: Array,
    items: &Array,
    step: impl Fn(Array, Array, Array) -> Result<Array>,
) -> Result<Array> {
    if let Some(count) = items.shape()[0].known().filter(|&count| count <= FEW_STEPS) {
        return (0..count).try_fold(initial, |state, position| {
            step(state, items.get(position)?, Operand::from(position).to_size()?)
        });
    }
    let body = |state, (item, position)| Ok((step(state, item, position)?, ()));
    Ok(scan(body, initial, (items.clone(), items.positions(0)?))?.0)
}

/// Every window of some sizes along as many axes. The axes of a window come last.
///
/// Unlike NumPy's view, the result is stored. Fails on a bad axis, or if a size is negative or
/// exceeds its axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let windows = extra::sliding_window_view(&asarray([1, 2, 3])?, 2, ..)?;
/// assert_eq!(windows.to_string(), "[[1, 2],\n [2, 3]]");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn sliding_window_view(
    x: &Array,
    sizes: impl Into<Sizes>,
    axes: impl Into<Axes>,
) -> Result<Array> {
    call("sliding_window_view", &[x], || {
        let sizes = sizes.into().to_scalars()?;
        // An axis may repeat.
        let axes = match axes.into().listed() {
            Some(axes) => {
                axes.iter().map(|&axis| resolve_axis(axis, x.ndim())).collect::<Result<_>>()?
            }
            None => Vec::from_iter(0..x.ndim()),
        };
        ensure!(
            sizes.len() == axes.len(),
            Shape,
            "there are {} sizes for {} axes",
            sizes.len(),
            axes.len()
        );
        axes.into_iter().zip(sizes).try_fold(x.clone(), |x, (axis, size)| {
            let spare = subtract(x.length(axis)?, &size)?;
            let fits = logical_and(size.greater_equal(0)?, spare.greater_equal(0)?)?;
            let fault = format!("the window's size is not from 0 to {}", x.shape()[axis]);
            let offsets = provided(&x.range(&size)?, &fits, &fault)?;
            let starts = x.range(&add(spare, 1)?)?.with_unit_axes(&[1])?;
            x.gather(&add(starts, offsets)?, axis)?.with_axes_at(&[axis + 1], &[x.ndim()])
        })
    })
}

/// A polynomial at `x`, by Horner's rule. Its coefficients run from the highest power down.
///
/// Fails if they have rank 0, or if one does not broadcast against `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::polyval(&asarray([2, 0, 1])?, &asarray([0, 3])?)?.to_vec::<i32>()?, [1, 19]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn polyval(coefficients: &Array, x: &Array) -> Result<Array> {
    call("polyval", &[coefficients, x], || {
        ensure!(coefficients.ndim() > 0, Shape, "the coefficients have rank 0");
        let zero = zeros(x.dynamic_shape(), common_dtype(&coefficients.dtype(), &x.dtype())?)?;
        let zero = zero.expand(&coefficients.sizes(1..coefficients.ndim()))?;
        fold(zero, coefficients, |sum, coefficient, _| add(multiply(sum, x)?, coefficient))
    })
}

/// The part of a convolution that [`convolve`] gives, for vectors of `n` and of fewer `m` items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// All `n + m - 1` items.
    #[default]
    Full,
    /// The middle `n`.
    Same,
    /// The `n - m + 1` at which one vector covers the other.
    Valid,
}

/// The discrete convolution of two vectors, summed term by term. Fails if one is empty or no vector.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::convolve(&asarray([1, 2, 3])?, &asarray([1, 10])?, extra::Overlap::Full)?;
/// assert_eq!(y.to_vec::<i32>()?, [1, 12, 23, 30]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn convolve(x: &Array, y: &Array, overlap: Overlap) -> Result<Array> {
    call("convolve", &[x, y], || {
        ensure!(x.ndim() <= 1 && y.ndim() <= 1, Shape, "it takes vectors");
        let dtype = common_dtype(&x.dtype(), &y.dtype())?;
        let is_narrow = [DType::BOOL, DType::FLOAT16, DType::BFLOAT16].contains(&dtype);
        let wide = if is_narrow { DType::FLOAT32 } else { dtype.clone() };
        let (x, y) = (x.cast(&wide)?.flattened()?, y.cast(&wide)?.flattened()?);
        let (n, m) = (x.dynamic_size(), y.dynamic_size());
        let (shorter, length) = (minimum(&n, &m)?, maximum(subtract(add(&n, &m)?, 1)?, 0)?);
        let zero = provided(&zeros(&length, wide)?, &shorter.greater(0)?, "a vector is empty")?;
        let (signal, kernel) = signal_and_kernel(x, y)?;
        let last = subtract(kernel.dynamic_size(), 1)?;
        // A product is padded, and not the signal: an infinite weight would make NaN of the zeros.
        let full = fold(zero, &kernel, |total, weight, lag| {
            add(total, pad(&multiply(&signal, weight)?, &lag, subtract(&last, &lag)?, 0)?)
        })?;
        let margin = subtract(&shorter, 1)?;
        let (first, count) = match overlap {
            Overlap::Full => return full.cast(&dtype),
            Overlap::Same => (floor_divide(margin, 2)?, maximum(n, m)?),
            Overlap::Valid => (margin, add(subtract(maximum(n, m)?, shorter)?, 1)?),
        };
        full.gather(&add(full.range(&count)?, first)?, 0)?.cast(&dtype)
    })
}

/// Two vectors, of which the second is short or at least the shorter: it decides the number of steps.
fn signal_and_kernel(x: Array, y: Array) -> Result<(Array, Array)> {
    match (x.size(), y.size()) {
        (Some(n), Some(m)) if n < m => return Ok((y, x)),
        (Some(_), Some(_)) | (None, Some(..=FEW_STEPS)) => return Ok((x, y)),
        (Some(..=FEW_STEPS), None) => return Ok((y, x)),
        _ => {}
    }
    let (n, m) = (x.dynamic_size(), y.dynamic_size());
    let (is_swapped, both) = (n.less(&m)?, Array::join(&[x, y], 0)?);
    let part = |start: Array, count: Array| both.gather(&add(both.range(&count)?, start)?, 0);
    let signal = part(r#where(&is_swapped, &n, 0)?, maximum(&n, &m)?)?;
    Ok((signal, part(r#where(&is_swapped, 0, &n)?, minimum(&n, &m)?)?))
}
