//! How a window moves over the spatial axes, and the items that it sees.

use crate::array::{Array, Operand};
use crate::error::{Result, ensure};
use crate::extra::{pad, scatter_add};
use crate::functions::{add, floor_divide, multiply, subtract, zeros};
use crate::graph::Kernel;

/// A number for all spatial axes, or one for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PerAxis(Vec<usize>);

impl From<usize> for PerAxis {
    fn from(number: usize) -> Self {
        Self(vec![number])
    }
}

impl<const N: usize> From<[usize; N]> for PerAxis {
    fn from(numbers: [usize; N]) -> Self {
        Self(numbers.into())
    }
}

impl From<Vec<usize>> for PerAxis {
    fn from(numbers: Vec<usize>) -> Self {
        Self(numbers)
    }
}

/// Arithmetic on numbers up to this cannot overflow.
const LARGEST: usize = 1 << 24;

impl PerAxis {
    pub(super) fn resolved(&self, name: &str, count: usize, least: usize) -> Result<Vec<usize>> {
        let given = self.0.len();
        ensure!(
            given == 1 || given == count,
            Shape,
            "the {name} has {given} items for {count} spatial axes"
        );
        let fits = self.0.iter().all(|own| (least..=LARGEST).contains(own));
        ensure!(fits, Value, "the {name} is {:?}, but has to be from {least} to {LARGEST}", self.0);
        Ok(self.0.iter().copied().cycle().take(count).collect())
    }
}

/// The options of a convolution or a pool.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 1, 9, 9], DType::FLOAT32)?;
/// let y = nn::max_pool(&x, 3, nn::Window::new().stride([1, 2]).padding(1))?;
/// assert_eq!(y.shape(), &shape!["N", 1, 9, 5]);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Window {
    pub(super) stride: Option<PerAxis>,
    /// `None` keeps the sizes.
    padding: Option<PerAxis>,
    dilation: PerAxis,
    pub(super) groups: usize,
    pub(super) output_padding: PerAxis,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            stride: None,
            padding: Some(0.into()),
            dilation: 1.into(),
            groups: 1,
            output_padding: 0.into(),
        }
    }
}

impl Window {
    /// No padding, dilation or groups. The stride is 1 in a convolution, and the size in a pool.
    pub fn new() -> Self {
        Self::default()
    }

    /// The step from one window to the next.
    pub fn stride(self, stride: impl Into<PerAxis>) -> Self {
        Self { stride: Some(stride.into()), ..self }
    }

    /// The items that are added at both ends of an axis.
    pub fn padding(self, padding: impl Into<PerAxis>) -> Self {
        Self { padding: Some(padding.into()), ..self }
    }

    /// The padding that keeps each size, for a stride of 1. An odd item goes at the end.
    pub fn same(self) -> Self {
        Self { padding: None, ..self }
    }

    /// The step from one item of a window to the next.
    pub fn dilation(self, dilation: impl Into<PerAxis>) -> Self {
        Self { dilation: dilation.into(), ..self }
    }

    /// The number of groups of channels that a convolution keeps apart.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// The items that a transposed convolution adds at the end of an axis.
    pub fn output_padding(self, padding: impl Into<PerAxis>) -> Self {
        Self { output_padding: padding.into(), ..self }
    }

    /// The movement along each axis of a window that has these sizes, if they are known.
    pub(super) fn slides(&self, sizes: &[Option<usize>]) -> Result<Vec<Slide>> {
        let count = sizes.len();
        ensure!((1..=3).contains(&count), Shape, "there are {count} spatial axes, not 1 to 3");
        ensure!(!sizes.contains(&Some(0)), Shape, "the window is empty");
        let strides = self.stride.as_ref().unwrap_or(&1.into()).resolved("stride", count, 1)?;
        let dilations = self.dilation.resolved("dilation", count, 1)?;
        let extras = self.output_padding.resolved("output padding", count, 0)?;
        let paddings =
            self.padding.as_ref().map(|own| own.resolved("padding", count, 0)).transpose()?;
        let slide = |axis: usize| {
            let (stride, dilation, extra) = (strides[axis], dilations[axis], extras[axis]);
            let total = paddings.as_ref().map(|own| 2 * own[axis]);
            let total =
                total.or_else(|| Some(dilation * (sizes[axis].filter(|_| stride == 1)? - 1)));
            ensure!(
                total.is_some(),
                Value,
                "padding that keeps the sizes needs a stride of 1 and a window of known size"
            );
            let total = total.unwrap_or_default();
            Ok(Slide { stride, dilation, before: total / 2, after: total - total / 2, extra })
        };
        (0..count).map(slide).collect()
    }
}

/// The movement of a window along one axis.
#[derive(Clone, Copy)]
pub(super) struct Slide {
    pub(super) stride: usize,
    pub(super) dilation: usize,
    pub(super) before: usize,
    pub(super) after: usize,
    /// The output padding of a transposed convolution.
    pub(super) extra: usize,
}

impl Slide {
    /// The distance from the first item of a window of `size` to its last.
    fn reach(&self, size: &Array) -> Result<Array> {
        multiply(subtract(size, 1)?, self.dilation)
    }

    /// The position of each item of a window, for each of `count` windows.
    fn positions(&self, x: &Array, size: &Array, count: &Array) -> Result<Array> {
        let within = multiply(x.range(size)?, self.dilation)?.with_unit_axes(&[1])?;
        add(within, multiply(x.range(count)?, self.stride)?)
    }
}

impl Kernel {
    pub(super) fn sliding(self, slides: &[Slide]) -> Self {
        let each = |field: fn(&Slide) -> usize| slides.iter().map(field);
        let pads = each(|own| own.before).chain(each(|own| own.after));
        let kernel = self.batched().ints("strides", each(|own| own.stride)).ints("pads", pads);
        let is_dilated = slides.iter().any(|own| own.dilation > 1);
        if is_dilated { kernel.ints("dilations", each(|own| own.dilation)) } else { kernel }
    }
}

/// The windows of `x`, in the shape `(batch, channels, sizes…, counts…)`.
pub(super) fn unfolded(x: &Array, sizes: &[Array], slides: &[Slide], fill: f64) -> Result<Array> {
    let margins = |side: fn(&Slide) -> usize| {
        Vec::from_iter([0, 0].into_iter().chain(slides.iter().map(side)))
    };
    let mut windows = pad(x, margins(|own| own.before), margins(|own| own.after), fill)?;
    for (position, (slide, size)) in slides.iter().zip(sizes).enumerate().rev() {
        let (axis, reach) = (position + 2, slide.reach(size)?);
        let spare = subtract(add(x.length(axis)?, slide.before + slide.after)?, add(reach, 1)?)?;
        let fits = Operand::from(&spare).integer().is_none_or(|spare| spare >= 0);
        ensure!(fits, Shape, "the window is longer than the padded axis {axis}");
        let count = add(floor_divide(spare, slide.stride)?, 1)?;
        windows = windows.gather(&slide.positions(x, size, &count)?, axis)?;
    }
    let count = slides.len();
    windows.with_axes_at(
        &Vec::from_iter((0..count).map(|own| 2 + 2 * own)),
        &Vec::from_iter(2..2 + count),
    )
}

/// Adds windows up where they overlap, and cuts the padding off: the transpose of [`unfolded`].
pub(super) fn folded(windows: &Array, slides: &[Slide]) -> Result<Array> {
    let count = slides.len();
    let mut y = windows.with_axes_at(
        &Vec::from_iter(2..2 + count),
        &Vec::from_iter((0..count).map(|own| 2 + 2 * own)),
    )?;
    for (axis, slide) in (2..).zip(slides) {
        let (size, steps) = (y.length(axis)?, y.length(axis + 1)?);
        let last = add(multiply(subtract(&steps, 1)?, slide.stride)?, slide.reach(&size)?)?;
        let length = add(last, 1 + slide.extra)?;
        let fits = Operand::from(&length)
            .integer()
            .is_none_or(|own| own > (slide.before + slide.after) as i128);
        ensure!(fits, Shape, "the padding leaves nothing of axis {axis}");
        let start = zeros(y.sizes_with(axis..axis + 2, length)?, y.dtype())?;
        y = scatter_add(&start, &slide.positions(&y, &size, &steps)?, &y, axis as isize)?;
        y = y.cut(
            axis,
            Some(slide.before as i64),
            (slide.after > 0).then(|| -(slide.after as i64)),
        )?;
    }
    Ok(y)
}
