//! Scaling by the mean and the spread of some axes. `eps` is added to the variance.

use super::{by_channel, ensure_shape, floats};
use crate::array::{Array, call, composite};
use crate::error::{Result, ensure};
use crate::functions::{Reduce, floor_divide, full};
use crate::graph::Kernel;
use crate::shape::Size;
use crate::tensor::Tensor;
use crate::term::Term;

/// An operand, and the optional weight and bias that follow it.
struct Affine {
    x: Array,
    weight: Option<Array>,
    bias: Option<Array>,
}

impl Affine {
    fn new(
        x: &Array,
        [weight, bias]: [Option<&Array>; 2],
        sizes: &[Size],
        eps: f64,
    ) -> Result<Self> {
        ensure!((0.0..).contains(&eps), Value, "eps is {eps}, but has to be 0 or more");
        weight.map(|own| ensure_shape("weight", own, sizes)).transpose()?;
        bias.map(|own| ensure_shape("bias", own, sizes)).transpose()?;
        let mut all = floats([Some(x), weight, bias])?.into_iter();
        let x = all.next().expect("x is given");
        Ok(Self { x, weight: weight.and_then(|_| all.next()), bias: all.next() })
    }

    /// The operands of an operator, which needs a weight, and a bias if `count` is 3.
    fn operands(&self, sizes: &Array, count: usize) -> Result<Vec<Array>> {
        let or = |own: &Option<Array>, neutral| {
            let Some(own) = own else {
                // Stored item by item, it takes no node.
                let repeated = full(sizes, neutral, self.x.dtype())?;
                let stored = repeated.vars()[0].tensor().map(Tensor::dense).transpose()?;
                return Ok(stored.map_or(repeated, Array::constant));
            };
            Ok(own.clone())
        };
        let bias = (count == 3 || self.bias.is_some()).then(|| or(&self.bias, 0));
        [Ok(self.x.clone()), or(&self.weight, 1)].into_iter().chain(bias).collect()
    }

    /// `y` times the weight plus the bias, where those are given. `own` are the operands.
    fn applied(
        &self,
        y: Term,
        own: &[Array],
        placed: impl Fn(&Array) -> Result<Array>,
    ) -> Result<Array> {
        let scaled = if self.weight.is_some() { y * placed(&own[1]) } else { y };
        if self.bias.is_some() { scaled + placed(&own[2]) } else { scaled }.array()
    }
}

fn mean(x: &Term, axes: &[usize]) -> Term {
    x.map(|x| x.mean(Reduce::over(axes).keepdims(true)))
}

fn over_root_mean_square(x: &Term, axes: &[usize], eps: f64) -> Term {
    x / (mean(&(x * x), axes) + eps).sqrt()
}

fn standardized(x: &Term, axes: &[usize], eps: f64) -> Term {
    over_root_mean_square(&(x - mean(x, axes)), axes, eps)
}

/// Standardizes the last axis of `x`, or as many last axes as the weight or the bias has. It then
/// multiplies by the weight and adds the bias.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = nn::layer_norm(&asarray([[1.0, 5.0]])?, None, None, 0.0)?;
/// assert_eq!(y.to_vec::<f64>()?, [-1.0, 1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn layer_norm(
    x: &Array,
    weight: Option<&Array>,
    bias: Option<&Array>,
    eps: f64,
) -> Result<Array> {
    let kernel = Kernel::new("LayerNormalization", 17);
    call("layer_norm", &[x], || along_last(kernel, standardized, x, [weight, bias], eps))
}

/// Like [`layer_norm`], but divides by the root of the mean square, and takes no mean off.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(nn::rms_norm(&asarray([1.0, 7.0])?, None, 0.0)?.to_vec::<f64>()?, [0.2, 1.4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn rms_norm(x: &Array, weight: Option<&Array>, eps: f64) -> Result<Array> {
    let kernel = Kernel::new("RMSNormalization", 23);
    call("rms_norm", &[x], || along_last(kernel, over_root_mean_square, x, [weight, None], eps))
}

fn along_last(
    kernel: Kernel,
    normalized: fn(&Term, &[usize], f64) -> Term,
    x: &Array,
    parameters: [Option<&Array>; 2],
    eps: f64,
) -> Result<Array> {
    let count = parameters[0].or(parameters[1]).map_or(1, Array::ndim);
    ensure!((1..=x.ndim()).contains(&count), Shape, "it cannot normalize the last {count} axes");
    let axes = x.ndim() - count..x.ndim();
    let affine = Affine::new(x, parameters, &x.dims()[axes.clone()], eps)?;
    // The operators need two items at least.
    let is_wide = x.dims()[axes.clone()].iter().any(|size| !size.is(1));
    let kernel = is_wide.then(|| kernel.int("axis", -(count as i64)).float("epsilon", eps));
    composite(kernel, &affine.operands(&x.sizes(axes.clone()), 2)?, |own| {
        let y = normalized(&Term::from(&own[0]), &Vec::from_iter(axes), eps);
        affine.applied(y, own, |own| Ok(own.clone()))
    })
}

fn of_channels(x: &Array, parameters: [Option<&Array>; 2], eps: f64) -> Result<Affine> {
    ensure!(x.ndim() >= 2, Shape, "it takes a batch and channels at least");
    Affine::new(x, parameters, &x.dims()[1..2], eps)
}

/// Standardizes each channel of `x`, of shape `(batch, channels, …)`, by a stored mean and variance,
/// or else by those of `x`. The weight and the bias have an item for each channel.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (mean, variance) = (asarray([1.0])?, asarray([4.0])?);
/// let y = nn::batch_norm(&asarray([[3.0], [5.0]])?, Some((&mean, &variance)), None, None, 0.0)?;
/// assert_eq!(y.to_vec::<f64>()?, [1.0, 2.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn batch_norm(
    x: &Array,
    stored: Option<(&Array, &Array)>,
    weight: Option<&Array>,
    bias: Option<&Array>,
    eps: f64,
) -> Result<Array> {
    call("batch_norm", &[x], || {
        let (mean, variance) = stored.unzip();
        let x = &floats([Some(x), mean, variance])?[0];
        let (affine, rank) = (of_channels(x, [weight, bias], eps)?, x.ndim());
        let (mut operands, placed) =
            (affine.operands(&x.sizes(1..2), 3)?, |own: &Array| by_channel(own, rank));
        let Some((mean, variance)) = stored else {
            let axes = Vec::from_iter((0..rank).filter(|&axis| axis != 1));
            return composite(None, &operands, |own| {
                affine.applied(standardized(&(&own[0]).into(), &axes, eps), own, placed)
            });
        };
        for (role, own) in [("mean", mean), ("variance", variance)] {
            ensure_shape(role, own, &x.dims()[1..2])?;
            operands.push(own.cast(&affine.x.dtype())?);
        }
        composite(
            Kernel::new("BatchNormalization", 15).batched().float("epsilon", eps),
            &operands,
            |own| {
                let [gain, bias, mean, variance] =
                    [1, 2, 3, 4].map(|position| Term::from(placed(&own[position])));
                ((Term::from(&own[0]) - mean) * (gain / (variance + eps).sqrt()) + bias).array()
            },
        )
    })
}

/// Standardizes each of `groups` groups of channels, in each item of the batch. The weight and the
/// bias have an item for each channel.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = nn::group_norm(&asarray([[1.0, 5.0, 8.0, 6.0]])?, 2, None, None, 0.0)?;
/// assert_eq!(y.to_vec::<f64>()?, [-1.0, 1.0, 1.0, -1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn group_norm(
    x: &Array,
    groups: usize,
    weight: Option<&Array>,
    bias: Option<&Array>,
    eps: f64,
) -> Result<Array> {
    call("group_norm", &[x], || {
        let (affine, rank) = (of_channels(x, [weight, bias], eps)?, x.ndim());
        let divides =
            groups > 0 && x.dims()[1].known().is_none_or(|size| size.is_multiple_of(groups));
        ensure!(divides, Value, "{groups} groups do not divide {} channels", x.dims()[1]);
        let kernel =
            Kernel::new("GroupNormalization", 21).batched().int("num_groups", groups as i64);
        composite(kernel.float("epsilon", eps), &affine.operands(&x.sizes(1..2), 3)?, |own| {
            let x = &own[0];
            let split = Array::join(
                &[Array::numbers([groups as i64]), floor_divide(x.sizes(1..2), groups)?],
                0,
            )?;
            let grouped = Term::from(x.reshape_as(&x.sizes_with(1..2, split)?));
            let y = standardized(&grouped, &Vec::from_iter(2..=rank), eps);
            affine.applied(y.map(|y| y.reshape_as(&x.dynamic_shape())), own, |own| {
                by_channel(own, rank)
            })
        })
    })
}
