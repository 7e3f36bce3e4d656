//! The loss of a classifier.

use super::{by_channel, ensure_shape, floats};
use crate::array::{Array, Kind, call, composite};
use crate::error::{Result, ensure};
use crate::extra::log_softmax;
use crate::functions::{take_along_axis, r#where};
use crate::graph::Kernel;
use crate::term::Term;

/// What becomes of the losses of the items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LossReduction {
    /// Their mean. With classes as targets, it is weighted, and leaves out what is ignored.
    #[default]
    Mean,
    /// Their sum.
    Sum,
    /// They stay apart.
    None,
}

/// The options of [`cross_entropy`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Loss {
    weight: Option<Array>,
    ignore_index: i64,
    reduction: LossReduction,
}

impl Default for Loss {
    fn default() -> Self {
        Self { weight: None, ignore_index: -100, reduction: LossReduction::Mean }
    }
}

impl Loss {
    /// The mean, in which all classes weigh the same and a target of -100 is ignored.
    pub fn new() -> Self {
        Self::default()
    }

    /// A weight for each class.
    pub fn weight(self, weight: &Array) -> Self {
        Self { weight: Some(weight.clone()), ..self }
    }

    /// The target that adds no loss.
    pub fn ignore_index(self, ignore_index: i64) -> Self {
        Self { ignore_index, ..self }
    }

    /// What becomes of the losses of the items.
    pub fn reduction(self, reduction: LossReduction) -> Self {
        Self { reduction, ..self }
    }

    fn reduced(&self, losses: Term, mean: impl FnOnce(&Term) -> Term) -> Result<Array> {
        match self.reduction {
            LossReduction::Mean => mean(&losses).array(),
            LossReduction::Sum => losses.array()?.sum(..),
            LossReduction::None => losses.array(),
        }
    }
}

/// The cross entropy of `target` and the softmax of `logits`, whose classes are on axis 1, or on the
/// only axis. The target is a class for each item, or floats of the shape of `logits`.
///
/// It also fails on a class that is out of range.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let loss = nn::cross_entropy(&asarray([[0.0, 0.0]])?, &asarray([1])?, nn::Loss::new())?;
/// assert_eq!(format!("{loss:.4}"), "0.6931");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cross_entropy(logits: &Array, target: &Array, options: Loss) -> Result<Array> {
    call("cross_entropy", &[logits, target], || {
        ensure!(logits.ndim() > 0, Shape, "the logits have rank 0");
        let unit: &[usize] = if logits.ndim() == 1 { &[0] } else { &[] };
        let (logits, target) = (logits.with_unit_axes(unit)?, target.with_unit_axes(unit)?);
        options
            .weight
            .as_ref()
            .map(|own| ensure_shape("weight", own, &logits.dims()[1..2]))
            .transpose()?;
        let of_kind =
            if target.dtype().is(Kind::RealFloating) { of_probabilities } else { of_classes };
        let loss = of_kind(&logits, &target, &options)?;
        if loss.ndim() > 0 { loss.without_unit_axes(unit) } else { Ok(loss) }
    })
}

fn of_probabilities(logits: &Array, target: &Array, options: &Loss) -> Result<Array> {
    ensure_shape("target", target, logits.dims())?;
    let target = target.reshape_as(&logits.dynamic_shape())?;
    composite(None, &floats([Some(logits), Some(&target), options.weight.as_ref()])?, |own| {
        let terms = -Term::from(log_softmax(&own[0], 1)) * &own[1];
        let terms =
            own.get(2).map_or(terms.clone(), |weight| terms * by_channel(weight, logits.ndim()));
        options.reduced(terms.map(|own| own.sum(1)), |losses| losses.map(|own| own.mean(..)))
    })
}

fn of_classes(logits: &Array, target: &Array, options: &Loss) -> Result<Array> {
    ensure_shape("target", target, &logits.dims().spliced(1..2, []))?;
    let mut operands = floats([Some(logits), options.weight.as_ref()])?;
    // A run fails on a target that would only broadcast.
    operands
        .insert(1, target.to_indices()?.reshape_as(&logits.sizes_with(1..2, Array::numbers([]))?)?);
    let reduction = ["mean", "sum", "none"][options.reduction as usize];
    let kernel = Kernel::new("SoftmaxCrossEntropyLoss", 13).text("reduction", reduction);
    composite(kernel.int("ignore_index", options.ignore_index), &operands, |own| {
        let counts = own[1].not_equal(options.ignore_index)?;
        // A negative class would count from the end, so it goes past that.
        let classes = r#where(&counts, r#where(&own[1].less(0)?, own[0].length(1)?, &own[1])?, 0)?;
        let picked = take_along_axis(&log_softmax(&own[0], 1)?, &classes.with_unit_axes(&[1])?, 1)?;
        let (counts, picked) = (Term::from(&counts), -Term::from(picked.without_unit_axes(&[1])));
        let weights =
            own.get(2).map_or(picked.scalar(1.0), |weight| weight.gather(&classes, 0).into());
        let total = |own: &Term| own.map(|own| own.sum(..));
        options.reduced(counts.select(picked * &weights, 0.0), |losses| {
            total(losses) / total(&counts.select(&weights, 0.0))
        })
    })
}
