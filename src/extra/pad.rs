//! Extending an array at the ends of its axes.

use crate::array::{Array, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{add, clip, maximum, minimum, multiply, remainder, subtract};
use crate::graph::{Op, Var};
use crate::shape::Extents;

/// What [`pad`] adds, shown for `1 2 3`. A scalar converts to the first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Padding {
    /// One value, in the array's dtype: `0 0 | 1 2 3 | 0 0`.
    Constant(Operand),
    /// `1 1 | 1 2 3 | 3 3`.
    Edge,
    /// `3 2 | 1 2 3 | 2 1`.
    Reflect,
    /// `2 1 | 1 2 3 | 3 2`.
    Symmetric,
    /// `2 3 | 1 2 3 | 1 2`.
    Wrap,
}

impl<T: Into<Operand>> From<T> for Padding {
    fn from(value: T) -> Self {
        Self::Constant(value.into())
    }
}

/// The items to add to one axis, as int64 scalars.
struct Margin {
    axis: usize,
    before: Array,
    after: Array,
}

/// Adds items before and after each axis. A width is one size for all axes, or one for each.
///
/// Fails if a width is negative, the constant is not a scalar that fits the dtype, or an empty axis
/// is to be extended with its own items.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([1, 2, 3])?;
/// assert_eq!(extra::pad(&x, 1, 2, 0)?.to_vec::<i32>()?, [0, 1, 2, 3, 0, 0]);
/// assert_eq!(extra::pad(&x, 4, 0, extra::Padding::Reflect)?.to_vec::<i32>()?, [1, 2, 3, 2, 1, 2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn pad(
    x: &Array,
    before: impl Into<Sizes>,
    after: impl Into<Sizes>,
    padding: impl Into<Padding>,
) -> Result<Array> {
    call("pad", &[x], || {
        let (before, after) = (widths(x, &before.into())?, widths(x, &after.into())?);
        let is_zero = |width: &Array| Operand::from(width).integer() == Some(0);
        let margins: Vec<_> = (before.into_iter().zip(after).enumerate())
            .map(|(axis, (before, after))| Margin { axis, before, after })
            .filter(|margin| !is_zero(&margin.before) || !is_zero(&margin.after))
            .collect();
        match padding.into() {
            Padding::Constant(value) => with_constant(x, &margins, &value.to_dtype(&x.dtype())?),
            padding => margins.iter().try_fold(x.clone(), |x, margin| {
                x.gather(&sources(&x, margin, &padding)?, margin.axis)
            }),
        }
    })
}

fn widths(x: &Array, sizes: &Sizes) -> Result<Vec<Array>> {
    let widths = sizes.to_scalars()?;
    let is_natural = |width: &Array| Operand::from(width).integer().is_none_or(|width| width >= 0);
    ensure!(widths.iter().all(is_natural), Value, "a width is negative");
    ensure!(
        [1, x.ndim()].contains(&widths.len()),
        Shape,
        "there are {} widths for {} axes",
        widths.len(),
        x.ndim()
    );
    Ok(widths.into_iter().cycle().take(x.ndim()).collect())
}

fn with_constant(x: &Array, margins: &[Margin], value: &Array) -> Result<Array> {
    ensure!(value.ndim() == 0, Shape, "the constant has shape {}, not ()", value.shape());
    // Joining needs no runtime.
    if !x.is_lazy() || margins.is_empty() {
        return margins.iter().try_fold(x.clone(), |x, Margin { axis, before, after }| {
            let slab = |width| value.expand(&x.sizes_with(*axis..axis + 1, width)?);
            Array::join(&[slab(before)?, x.clone(), slab(after)?], *axis)
        });
    }
    let axes: Extents = margins.iter().map(|margin| margin.axis).collect();
    let amounts = margins
        .iter()
        .map(|margin| &margin.before)
        .chain(margins.iter().map(|margin| &margin.after));
    let amounts = Sizes::from(amounts.collect::<Vec<_>>()).to_vector()?;
    Array::zip_fields(&[x, value], |vars| {
        Var::record(Op::Pad(axes.clone()), &[vars[0], amounts.primitive()?, vars[1]])
    })
}

/// The position that each item of the padded axis comes from. ONNX's own modes are not
/// defined for a margin that is wider than its axis.
fn sources(x: &Array, Margin { axis, before, after }: &Margin, padding: &Padding) -> Result<Array> {
    ensure!(
        !x.shape()[*axis].is(0),
        Value,
        "axis {axis} is empty, so only a constant can extend it"
    );
    let size = x.length(*axis)?;
    let last = subtract(&size, 1)?;
    let offsets = subtract(x.range(&add(&size, add(before, after)?)?)?, before)?;
    let folded = |period: Array, turn: i64| {
        let phase = remainder(&offsets, &period)?;
        minimum(&phase, subtract(subtract(period, turn)?, &phase)?)
    };
    match padding {
        Padding::Reflect => folded(maximum(multiply(last, 2)?, 1)?, 0),
        Padding::Symmetric => folded(multiply(size, 2)?, 1),
        Padding::Wrap => remainder(&offsets, size),
        Padding::Edge | Padding::Constant(_) => clip(&offsets, 0, last),
    }
}
