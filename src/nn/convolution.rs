//! Convolutions, each of which is the derivative of the other.

use super::window::{Slide, Window, folded, unfolded};
use super::{by_channel, ensure_shape, floats};
use crate::array::{Array, Derivative, Sizes, call, composite};
use crate::error::{Result, ensure};
use crate::functions::{add, floor_divide, maximum, multiply};
use crate::graph::{Kernel, Tangents};
use crate::shape::Size;

/// Correlates `x`, of shape `(batch, channels, …)`, with each filter of `weight`, of shape
/// `(filters, channels / groups, …)`, and adds a bias for each. The batch axis may be left out.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, weight) = (asarray([[1.0, 2.0, 4.0]])?, asarray([-1.0, 1.0])?.reshape([1, 1, 2])?);
/// assert_eq!(nn::conv(&x, &weight, None, nn::Window::new())?.to_vec::<f64>()?, [1.0, 2.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn conv(x: &Array, weight: &Array, bias: Option<&Array>, window: Window) -> Result<Array> {
    call("conv", &[x, weight], || checked([Some(x), Some(weight), bias], &window, false))
}

/// The transpose of [`conv`]: each item of `x` adds a filter to the result. `weight` has the shape
/// `(channels, filters / groups, …)`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, weight) = (asarray([[1.0, 2.0]])?, asarray([1.0, 10.0])?.reshape([1, 1, 2])?);
/// let y = nn::conv_transpose(&x, &weight, None, nn::Window::new().stride(2))?;
/// assert_eq!(y.to_vec::<f64>()?, [1.0, 10.0, 2.0, 20.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn conv_transpose(
    x: &Array,
    weight: &Array,
    bias: Option<&Array>,
    window: Window,
) -> Result<Array> {
    call("conv_transpose", &[x, weight], || checked([Some(x), Some(weight), bias], &window, true))
}

fn checked(operands: [Option<&Array>; 3], window: &Window, is_transposed: bool) -> Result<Array> {
    let (mut operands, groups) = (floats(operands)?, window.groups);
    let (rank, filters) = (operands[1].ndim(), operands[1].dims().clone());
    ensure!(rank > 2, Shape, "the weight has no spatial axis");
    let lacks_batch = operands[0].ndim() + 1 == rank;
    let unit: &[usize] = if lacks_batch { &[0] } else { &[] };
    operands[0] = operands[0].with_unit_axes(unit)?;
    ensure!(operands[0].ndim() == rank, Shape, "the ranks differ");

    let divides = groups > 0 && filters[0].known().is_none_or(|size| size.is_multiple_of(groups));
    ensure!(divides, Value, "{groups} groups do not divide the weight's {} filters", filters[0]);
    let of_groups = &filters[1] * &Size::of(groups);
    let (taken, given) =
        if is_transposed { (&filters[0], &of_groups) } else { (&of_groups, &filters[0]) };
    let channels = &operands[0].dims()[1];
    ensure!(
        channels.unify(taken).is_some(),
        Shape,
        "the weight takes {taken} channels, not {channels}"
    );
    // A run checks the sizes that are not known here, since the operators trust them.
    if let [_, weight, bias] = &mut operands[..] {
        ensure_shape("bias", bias, std::slice::from_ref(given))?;
        let count =
            if is_transposed { multiply(weight.sizes(1..2), groups)? } else { weight.sizes(0..1) };
        *bias = bias.reshape_as(&count)?;
    }
    if filters[2..].iter().any(|size| size.known().is_none()) {
        let not_empty = maximum(operands[1].sizes(2..rank), 1)?;
        operands[1] = operands[1].reshape_as(&operands[1].sizes_with(2..rank, not_empty)?)?;
    }

    let slides = window.slides(&Vec::from_iter(filters[2..].iter().map(Size::known)))?;
    let limit = |own: &Slide| if is_transposed { own.stride } else { 1 };
    ensure!(
        slides.iter().all(|own| own.extra < limit(own)),
        Value,
        "output padding is for a transposed convolution, and less than its stride"
    );
    Convolution { slides, groups, is_transposed }.apply(&operands)?.without_unit_axes(unit)
}

#[derive(Clone)]
struct Convolution {
    slides: Vec<Slide>,
    groups: usize,
    is_transposed: bool,
}

impl Convolution {
    /// The operands are `x`, the weight and perhaps the bias.
    fn apply(&self, operands: &[Array]) -> Result<Array> {
        let mut kernel = Kernel::new(if self.is_transposed { "ConvTranspose" } else { "Conv" }, 1);
        kernel = kernel.exact().sliding(&self.slides).int("group", self.groups as i64);
        if self.is_transposed {
            kernel = kernel.ints("output_padding", self.slides.iter().map(|own| own.extra));
        }
        let stopped = operands.iter().map(Array::stopped).collect::<Result<Vec<_>>>()?;
        let y = composite(kernel, &stopped, |own| {
            let y = if self.is_transposed {
                self.spread(&own[0], &own[1])
            } else {
                self.gathered(&own[0], &own[1])
            }?;
            own.get(2).map_or(Ok(y.clone()), |bias| add(&y, by_channel(bias, y.ndim())?))
        })?;
        let (own, derivative) =
            (self.clone(), Derivative { name: "conv", identity: 0, is_reverse: true });
        let rule = move |x: &[Array], _: &[Array], ct: &[Option<Array>]| {
            ct[0].as_ref().map_or(Ok(vec![None; x.len()]), |ct| own.pulled(x, ct))
        };
        Ok(derivative.attach(operands, &[y], rule)?.remove(0))
    }

    /// An array with one axis split into the groups and what each has.
    fn grouped(&self, x: &Array, axis: usize) -> Result<Array> {
        let each = floor_divide(x.sizes(axis..axis + 1), self.groups)?;
        x.reshape_as(&x.sizes_with(
            axis..axis + 1,
            Array::join(&[Array::numbers([self.groups as i64]), each], 0)?,
        )?)
    }

    /// The product of each group's filters with its windows.
    fn gathered(&self, x: &Array, weight: &Array) -> Result<Array> {
        let rank = x.ndim();
        let sizes = (2..rank).map(|axis| weight.length(axis)).collect::<Result<Vec<_>>>()?;
        let windows = unfolded(x, &sizes, &self.slides, 0.0)?;
        let columns =
            self.grouped(&windows, 1)?.merged(rank + 1..2 * rank - 1)?.merged(2..rank + 1)?;
        let products = self.grouped(weight, 0)?.merged(2..rank + 1)?.matmul(&columns)?;
        let sizes =
            Sizes::from([x.sizes(0..1), weight.sizes(0..1), windows.sizes(rank..2 * rank - 2)]);
        products.reshape_as(&sizes.to_vector()?)
    }

    /// The windows that each group's items make, added up.
    fn spread(&self, x: &Array, weight: &Array) -> Result<Array> {
        let rank = x.ndim();
        let filters = self.grouped(weight, 0)?.merged(2..rank + 1)?.matrix_transpose()?;
        let products = filters.matmul(&self.grouped(x, 1)?.merged(3..rank + 1)?)?;
        let channels = multiply(weight.sizes(1..2), self.groups)?;
        let sizes = Sizes::from([x.sizes(0..1), channels, weight.sizes(2..rank), x.sizes(2..rank)]);
        folded(&products.reshape_as(&sizes.to_vector()?)?, &self.slides)
    }

    /// The cotangents of the operands.
    fn pulled(&self, operands: &[Array], ct: &Array) -> Result<Tangents<Array>> {
        let (x, weight) = (&operands[0], &operands[1]);
        let slide = |(axis, own): (usize, &Slide)| match (
            x.dims()[axis].known(),
            weight.dims()[axis].known(),
        ) {
            _ if self.is_transposed => Slide { extra: 0, ..*own },
            (Some(length), Some(size)) => {
                let spare = length + own.before + own.after - own.dilation * (size - 1) - 1;
                Slide { extra: spare % own.stride, ..*own }
            }
            // The run cuts off what is too much.
            _ => Slide { after: 0, extra: own.stride - 1, ..*own },
        };
        let slides = (2..).zip(&self.slides).map(slide).collect();
        let back = Self { slides, is_transposed: !self.is_transposed, ..*self };
        let dx = cut_like(back.apply(&[ct.clone(), weight.clone()])?, x)?;
        let dw = if self.is_transposed { self.of_weight(ct, x) } else { self.of_weight(x, ct) }?;
        let db = ct.sum(Vec::from_iter((0..ct.ndim()).filter(|&axis| axis != 1)))?;
        Ok([dx, cut_like(dw, weight)?, db].map(Some).into())
    }

    /// The cotangent of a weight is a convolution too, in which the batch and the channels swap, and
    /// so do the stride and the dilation.
    fn of_weight(&self, long: &Array, short: &Array) -> Result<Array> {
        let swap =
            |own: &Slide| Slide { stride: own.dilation, dilation: own.stride, extra: 0, ..*own };
        let swapped = Self {
            slides: self.slides.iter().map(swap).collect(),
            groups: self.groups,
            is_transposed: false,
        };
        let x = self.grouped(long, 1)?.with_axes_at(&[2, 1, 0], &[0, 1, 2])?.merged(1..3)?;
        swapped.apply(&[x, short.with_axes_at(&[0], &[1])?])?.with_axes_at(&[0], &[1])
    }
}

/// The start of each spatial axis, as long as that of `model`.
fn cut_like(x: Array, model: &Array) -> Result<Array> {
    let cut = |x: Array, axis| x.first(axis, &model.length(axis)?);
    (2..x.ndim()).try_fold(x, cut)?.reshape_as(&model.dynamic_shape())
}
