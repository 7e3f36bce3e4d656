//! The type and shape of each primitive's result, and the errors that its operands can cause.

use super::sizes::Item;
use super::{Op, Reduction, Var};
use crate::element::ElementType::{self, Bool, I64};
use crate::error::{Result, ensure, error};
use crate::shape::{Dim, Shape, product};
use crate::tensor::Tensor;

pub(super) fn infer(op: &Op, inputs: &[&Var]) -> Result<(ElementType, Shape)> {
    let element = match op {
        Op::Unary(op) if op.is_predicate() => Bool,
        Op::Binary(op) if op.is_comparison() => Bool,
        Op::Cast(to) => *to,
        Op::TopK { .. } => I64,
        Op::Select => inputs[1].element(),
        Op::ArgReduce { .. } | Op::ArgSort { .. } | Op::Shape { .. } | Op::Size | Op::NonZero => {
            I64
        }
        _ => inputs[0].element(),
    };
    Ok((element, shape(op, inputs)?))
}

/// Whether the result is the first operand in every run.
pub(super) fn is_identity(op: &Op, inputs: &[&Var], result: &Shape) -> bool {
    let x = inputs[0];
    match op {
        Op::Cast(to) => x.element() == *to,
        Op::Reshape => {
            result.len() == x.shape().len()
                && x.shape().iter().zip(result.iter()).all(|(a, b)| a.is_surely(b))
        }
        Op::Broadcast => inputs[1].as_shape().is_ok_and(|sizes| x.shape().covers(&sizes)),
        Op::Transpose(axes) => axes.is_sorted(),
        Op::Squeeze(axes) | Op::Unsqueeze(axes) => axes.is_empty(),
        Op::Concat { .. } => inputs.len() == 1,
        Op::Slice(slices) => slices.iter().all(|slice| slice.is_whole(&x.shape()[slice.axis])),
        _ => false,
    }
}

fn shape(op: &Op, inputs: &[&Var]) -> Result<Shape> {
    let x = inputs[0].shape();
    Ok(match op {
        Op::Argument { .. } | Op::Constant(_) | Op::Held(_) | Op::Parameter => {
            unreachable!("leaves have no operands")
        }
        Op::Control(_) | Op::Raw(_) | Op::Output(_) => unreachable!("their types are stated"),
        Op::Deferred => x.clone(),
        Op::Unary(_)
        | Op::Cast(_)
        | Op::CumulativeSum { .. }
        | Op::CumulativeProd { .. }
        | Op::Softmax { .. }
        | Op::ArgSort { .. } => x.clone(),
        Op::TopK { axis, .. } => x.with(*axis, inputs[1].as_shape()?[0].clone()),
        Op::Dft { .. } => x.with(x.len() - 1, 2),
        Op::Pad(axes) => {
            let amounts = inputs[1].as_shape()?;
            axes.iter().enumerate().fold(x.clone(), |shape, (position, &axis)| {
                let parts = [&amounts[position], &x[axis], &amounts[axes.len() + position]];
                shape.with(
                    axis,
                    parts.iter().try_fold(0, |total: usize, part| {
                        Some(total.saturating_add(part.known()?))
                    }),
                )
            })
        }
        Op::Binary(_) => x.broadcast(inputs[1].shape())?,
        Op::Select => x.broadcast(inputs[1].shape())?.broadcast(inputs[2].shape())?,
        Op::Reduce { kind, axes, keepdims } => {
            reduced(x, axes, *keepdims, matches!(kind, Reduction::Extreme(_)))?
        }
        Op::ArgReduce { axis, keepdims, .. } => reduced(x, &[*axis], *keepdims, true)?,
        Op::MatMul => matmul(x, inputs[1].shape())?,
        Op::Shape { start, end } => [end - start].into(),
        Op::Size => Shape::default(),
        Op::Iota => match inputs[0].released().items().remove(0) {
            Item::Number(count) => [count.max(0) as usize].into(),
            Item::Symbolic(dim) => [dim].into(),
        },
        Op::Reshape => reshaped(x, inputs[1])?,
        Op::Broadcast => x.broadcast(&inputs[1].as_shape()?)?,
        Op::Transpose(axes) => axes.iter().map(|&axis| x[axis].clone()).collect(),
        Op::Squeeze(axes) => {
            for &axis in axes {
                ensure!(
                    x[axis].unify(&Dim::Known(1)).is_some(),
                    Shape,
                    "axis {axis} of shape {x} does not have size 1"
                );
            }
            reduced(x, axes, false, false)?
        }
        Op::Unsqueeze(axes) => {
            let mut dims = x.to_vec();
            axes.iter().for_each(|&axis| dims.insert(axis, Dim::Known(1)));
            dims.into()
        }
        Op::Concat { axis } => concatenated(inputs, *axis)?,
        Op::Tile => x
            .iter()
            .zip(inputs[1].as_shape()?.iter())
            .map(|(dim, count)| product([dim, count]))
            .collect(),
        Op::Slice(slices) => slices
            .iter()
            .fold(x.clone(), |shape, slice| shape.with(slice.axis, slice.size(&x[slice.axis]))),
        Op::SliceBetween { axis, .. } => x.with(*axis, Dim::Anonymous),
        Op::Take { axis } => {
            inputs[1].check_indices(x, *axis)?;
            x[..*axis]
                .iter()
                .chain(inputs[1].shape().iter())
                .chain(&x[axis + 1..])
                .cloned()
                .collect()
        }
        Op::TakeAlong { axis } => {
            inputs[1].check_indices(x, *axis)?;
            inputs[1].shape().clone()
        }
        Op::TakePoints => {
            let (depth, points) = inputs[1].shape().split_last().expect("points have a last axis");
            points
                .iter()
                .chain(&x[depth.known().expect("points are stacked coordinates")..])
                .cloned()
                .collect()
        }
        Op::PutAlong { axis, .. } => {
            inputs[1].check_indices(x, *axis)?;
            x.clone()
        }
        Op::Compress { axis } => x.with(*axis, true_count(inputs[1])?),
        Op::NonZero => [Dim::Known(x.len()), true_count(inputs[0])?].into(),
    })
}

impl Var {
    /// These indices, unless they are known to be out of range. Within a body, which may never run,
    /// that is an error only when it does.
    pub(crate) fn checked_indices(&self, shape: &Shape, axis: usize) -> Result<Self> {
        match self.check_indices(shape, axis) {
            Ok(()) => Ok(self.clone()),
            Err(error) => self.deferred().ok_or(error),
        }
    }

    /// Checks indices that are known against a size that is known.
    fn check_indices(&self, shape: &Shape, axis: usize) -> Result<()> {
        let (Some(indices), Some(size)) = (self.tensor(), shape[axis].known()) else {
            return Ok(());
        };
        indices.items().iter().try_for_each(|&index| Tensor::position(index, axis, size).map(drop))
    }

    /// What is known of the shape that a vector of sizes stands for.
    pub(crate) fn as_shape(&self) -> Result<Shape> {
        self.items().into_iter().map(size).collect()
    }
}

/// The number of true items, which is known if the mask is.
fn true_count(mask: &Var) -> Result<Dim> {
    let mask = mask.tensor().map(Tensor::dense).transpose()?;
    Ok(mask.map(|mask| mask.items::<bool>().iter().filter(|&&item| item).count()).into())
}

fn size(item: Item) -> Result<Dim> {
    match item {
        Item::Number(size) => usize::try_from(size)
            .map(Dim::Known)
            .map_err(|_| error!(Shape, "size {size} is negative")),
        Item::Symbolic(dim) => Ok(dim),
    }
}

fn reduced(x: &Shape, axes: &[usize], keepdims: bool, needs_items: bool) -> Result<Shape> {
    if let Some(axis) = axes.iter().find(|&&axis| needs_items && x[axis].is(0)) {
        return Err(error!(Value, "axis {axis} of shape {x} is empty, so it has no extreme"));
    }
    let dim = |(axis, dim): (usize, &Dim)| {
        if axes.contains(&axis) { keepdims.then_some(Dim::Known(1)) } else { Some(dim.clone()) }
    };
    Ok(x.iter().enumerate().filter_map(dim).collect())
}

fn matmul(a: &Shape, b: &Shape) -> Result<Shape> {
    ensure!(
        !a.is_empty() && !b.is_empty(),
        Shape,
        "an operand has rank 0; use multiply to scale an array"
    );
    let (a_batch, a_matrix) = a.split_at(a.len().saturating_sub(2));
    let (b_batch, b_matrix) = b.split_at(b.len().saturating_sub(2));
    let (rows, a_inner) = a_matrix.split_at(a_matrix.len() - 1);
    let (b_inner, columns) = b_matrix.split_at(1);
    ensure!(
        a_inner[0].unify(&b_inner[0]).is_some(),
        Shape,
        "the inner sizes {} and {} of shapes {a} and {b} differ",
        a_inner[0],
        b_inner[0]
    );
    let batch = Shape::from(a_batch.to_vec()).broadcast(&b_batch.to_vec().into())?;
    Ok(batch.iter().chain(rows).chain(columns).cloned().collect())
}

fn concatenated(parts: &[&Var], axis: usize) -> Result<Shape> {
    let first = parts[0].shape();
    let mut dims = first.to_vec();
    for shape in parts[1..].iter().map(|part| part.shape()) {
        let mismatch = || error!(Shape, "shapes {first} and {shape} differ outside axis {axis}");
        if shape.len() != dims.len() {
            return Err(mismatch());
        }
        for (i, (total, dim)) in dims.iter_mut().zip(shape.iter()).enumerate() {
            *total = match (&*total, dim) {
                _ if i != axis => total.unify(dim).ok_or_else(mismatch)?,
                (Dim::Known(a), Dim::Known(b)) => Dim::Known(a.saturating_add(*b)),
                (Dim::Known(0), only) | (only, Dim::Known(0)) => only.clone(),
                _ => Dim::Anonymous,
            };
        }
    }
    Ok(dims.into())
}

fn reshaped(x: &Shape, sizes: &Var) -> Result<Shape> {
    let mut items = sizes.items();
    let free = items.iter().position(|item| *item == Item::Number(-1));
    if let Some(free) = free {
        items[free] = Item::Number(1);
        ensure!(!items.contains(&Item::Number(-1)), Shape, "only one size can be -1");
    }
    let target: Shape = items.into_iter().map(size).collect::<Result<_>>()?;
    target.check_size(1)?;

    // Names on both sides cancel, which leaves a known factor and the other symbolic sizes.
    let factor = |shape: &Shape| shape.iter().filter_map(Dim::known).product::<usize>();
    let mut left: Vec<_> = x.iter().filter(|dim| dim.known().is_none()).collect();
    let all_cancel = target.iter().filter(|dim| dim.known().is_none()).all(|dim| {
        left.iter().position(|own| own.is_surely(dim)).map(|found| left.remove(found)).is_some()
    });
    let (have, want) = (factor(x), factor(&target));
    let Some(free) = free else {
        let fits = match (x.count(), target.count()) {
            (Some(have), Some(want)) => have == want,
            (Some(have), None) => have.is_multiple_of(want),
            (None, Some(want)) => want.is_multiple_of(have),
            // Equal names with unequal factors fit only when empty, which no caller means.
            (None, None) => !(all_cancel && left.is_empty()) || have == want,
        };
        ensure!(fits, Shape, "shape {x} cannot be reshaped to {target}");
        return Ok(target);
    };
    ensure!(want != 0, Shape, "a size of -1 is ambiguous beside a size of 0");
    ensure!(
        !left.is_empty() || have.is_multiple_of(want),
        Shape,
        "the items of shape {x} do not divide by the other sizes' product, {want}"
    );
    Ok(match left[..] {
        _ if have == 0 => target.with(free, 0),
        [] if all_cancel => target.with(free, have / want),
        [only] if all_cancel && have == want => target.with(free, only.clone()),
        _ => target.with(free, Dim::Anonymous),
    })
}
