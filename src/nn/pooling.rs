//! The maximum or the mean of each window.

use super::floats;
use super::window::{PerAxis, Window, unfolded};
use crate::array::{Array, Operand, call, composite};
use crate::error::{Result, ensure};
use crate::graph::Kernel;

/// The greatest item of each window of `x`, which has the shape `(batch, channels, …)`. A window
/// that holds a NaN gives NaN. The padding is at most half the window.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([1.0, 3.0, 4.0, 2.0])?.reshape([1, 1, -1])?;
/// let y = nn::max_pool(&x, 2, nn::Window::new())?;
/// assert_eq!(y.to_vec::<f64>()?, [3.0, 4.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn max_pool(x: &Array, size: impl Into<PerAxis>, window: Window) -> Result<Array> {
    call("max_pool", &[x], || pooled(x, size.into(), window, true))
}

/// Like [`max_pool`], for the mean. The padding counts as zeros.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([1.0, 3.0, 4.0, 2.0])?.reshape([1, 1, -1])?;
/// let y = nn::avg_pool(&x, 2, nn::Window::new())?;
/// assert_eq!(y.to_vec::<f64>()?, [2.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn avg_pool(x: &Array, size: impl Into<PerAxis>, window: Window) -> Result<Array> {
    call("avg_pool", &[x], || pooled(x, size.into(), window, false))
}

fn pooled(x: &Array, size: PerAxis, mut window: Window, is_max: bool) -> Result<Array> {
    ensure!(x.ndim() > 2, Shape, "it takes a batch, channels and a spatial axis at least");
    let sizes = size.resolved("size", x.ndim() - 2, 1)?;
    window.stride.get_or_insert(size);
    let slides = window.slides(&Vec::from_iter(sizes.iter().copied().map(Some)))?;
    ensure!(
        window.groups == 1 && slides.iter().all(|own| own.extra == 0),
        Value,
        "a pool has no groups and no output padding"
    );
    let is_narrow = slides.iter().zip(&sizes).all(|(own, size)| 2 * own.after <= *size);
    ensure!(is_narrow, Value, "the padding is more than half the window");

    let is_dilated = slides.iter().any(|own| own.dilation > 1);
    let kernel = if is_max {
        Kernel::new("MaxPool", 1)
    } else {
        // ONNX does not define the result for an axis that is shorter than the window.
        let is_exact = x.dims()[2..].iter().all(|own| own.known().is_some());
        let kernel = Kernel::new("AveragePool", if is_dilated { 19 } else { 1 });
        Kernel { is_exact, ..kernel.int("count_include_pad", 1) }
    };
    composite(
        kernel.sliding(&slides).ints("kernel_shape", sizes.clone()),
        &floats([Some(x)])?,
        |x| {
            let sizes = sizes
                .iter()
                .map(|&size| Operand::from(size).to_size())
                .collect::<Result<Vec<_>>>()?;
            let windows =
                unfolded(&x[0], &sizes, &slides, if is_max { f64::NEG_INFINITY } else { 0.0 })?;
            let within = Vec::from_iter(2..2 + sizes.len());
            if is_max { windows.max(within) } else { windows.mean(within) }
        },
    )
}
