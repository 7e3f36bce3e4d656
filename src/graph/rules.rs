//! The type of each primitive's result, and the errors that its operands can cause.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::slice::count_between;
use super::{Contents, Op, Reduction, Type, contents};
use crate::element::ElementType::{self, Bool, I64};
use crate::error::{Result, ensure, error};
use crate::shape::{Dim, Dims, Shape, Size};
use crate::tensor::Tensor;

/// The type of the result, or `None` if that is the first operand in every run.
///
/// A size that no rule gives becomes a symbol. `identity` tells those of this result from others,
/// given the position of the one operand that decides them, if there is such a one.
pub(super) fn infer(
    op: &Op,
    inputs: &[&Type],
    identity: impl FnOnce(Option<usize>) -> u64,
) -> Result<Option<Type>> {
    let (element, mut dims) = (element(op, inputs), dims(op, inputs)?);
    dims.check_size(element.width())?;
    if is_identity(op, inputs, &dims)? {
        return Ok(None);
    }
    if dims.contains(&Size::Unknown) {
        dims = match op {
            Op::Compress { .. } => with_count(dims, identity(Some(1))),
            Op::NonZero => with_count(dims, identity(Some(0))),
            _ => with_symbols(dims, identity(None), 0),
        };
    }
    let mut result = Type::new(element, dims);
    if let Some(sizes) = contents::sizes(op, inputs, &result) {
        result.contents = Contents::Sizes(sizes.into());
    }
    Ok(Some(result))
}

/// All that one mask selects shares the symbol of its count.
fn with_count(dims: Dims, mask: u64) -> Dims {
    dims.resolved(|_| Size::count(mask))
}

/// Gives each unknown size of one output of a node a symbol of its own.
pub(super) fn with_symbols(dims: Dims, node: u64, slot: usize) -> Dims {
    dims.resolved(|axis| Size::symbol(hash_of((node, slot, axis))))
}

pub(super) fn hash_of(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn element(op: &Op, inputs: &[&Type]) -> ElementType {
    match op {
        Op::Unary(op) if op.is_predicate() => Bool,
        Op::Binary(op) if op.is_comparison() => Bool,
        Op::Cast(to) => *to,
        Op::Select => inputs[1].element,
        Op::ArgReduce { .. } | Op::ArgSort { .. } | Op::TopK { .. } => I64,
        Op::Shape { .. } | Op::Size | Op::NonZero => I64,
        _ => inputs[0].element,
    }
}

fn is_identity(op: &Op, inputs: &[&Type], result: &Dims) -> Result<bool> {
    let x = inputs[0];
    Ok(match op {
        Op::Cast(to) => x.element == *to,
        Op::Claim(_) | Op::Reshape | Op::Tile | Op::SliceBetween { step: 1, .. } => {
            x.dims == *result
        }
        Op::Broadcast => x.dims.covers(&inputs[1].as_dims()?),
        Op::Transpose(axes) => axes.is_sorted(),
        Op::Squeeze(axes) | Op::Unsqueeze(axes) => axes.is_empty(),
        Op::Concat { .. } => inputs.len() == 1,
        Op::Slice(slices) => slices.iter().all(|slice| slice.is_whole(&x.dims[slice.axis])),
        _ => false,
    })
}

fn dims(op: &Op, inputs: &[&Type]) -> Result<Dims> {
    let x = &inputs[0].dims;
    Ok(match op {
        Op::Argument { .. } | Op::Constant(_) | Op::Held(_) | Op::Parameter => {
            unreachable!("leaves have no operands")
        }
        Op::Control(_) | Op::Raw(_) | Op::Derived(_) | Op::Output(_) => {
            unreachable!("their types are stated")
        }
        Op::Deferred
        | Op::StopGradient
        | Op::Unary(_)
        | Op::Clip
        | Op::Cast(_)
        | Op::CumulativeSum { .. }
        | Op::CumulativeProd { .. }
        | Op::Softmax { .. }
        | Op::LayerNorm { .. }
        | Op::Triangle { .. }
        | Op::ArgSort { .. } => x.clone(),
        Op::Claim(shape) => claimed(x, shape)?,
        Op::TopK { axis, .. } => x.with(*axis, &inputs[1].as_dims()?[0]),
        Op::Dft { .. } => x.with(x.len() - 1, 2),
        Op::Pad(axes) => padded(x, axes, &inputs[1].items()?),
        Op::Binary(_) => x.broadcast(&inputs[1].dims)?,
        Op::Select => x.broadcast(&inputs[1].dims)?.broadcast(&inputs[2].dims)?,
        Op::Reduce { kind, axes, keepdims } | Op::ReduceSelected { kind, axes, keepdims, .. } => {
            reduced(x, axes, *keepdims, matches!(kind, Reduction::Extreme(_)))?
        }
        Op::ArgReduce { axis, keepdims, .. } => reduced(x, &[*axis], *keepdims, true)?,
        Op::MatMul | Op::Gemm => matmul(x, &inputs[1].dims)?,
        Op::Shape { start, end } => Dims::of_extents(&[end - start]),
        Op::Size => Dims::default(),
        Op::Iota => match &inputs[0].contents {
            Contents::Held(count) => [Size::Number(count.items()[0]).positive()].into(),
            _ => [inputs[0].items()?[0].positive()].into(),
        },
        Op::Reshape => reshaped(x, inputs[1].items()?)?,
        Op::Broadcast => x.broadcast(&inputs[1].as_dims()?)?,
        Op::Transpose(axes) => axes.iter().map(|&axis| &x[axis]).collect(),
        Op::Squeeze(axes) => squeezed(x, axes)?,
        Op::Unsqueeze(axes) => x.with_unit_axes(axes),
        Op::Concat { axis } => concatenated(inputs, *axis)?,
        Op::Tile => x.iter().zip(inputs[1].as_dims()?.iter()).map(|(a, b)| a * b).collect(),
        Op::Slice(slices) => slices
            .iter()
            .fold(x.clone(), |dims, slice| dims.with(slice.axis, slice.size(&x[slice.axis]))),
        Op::SliceBetween { axis, step } => {
            let (start, stop) = (inputs[1].items()?, inputs[2].items()?);
            x.with(*axis, count_between(&x[*axis], &start[0], &stop[0], *step))
        }
        Op::Take { axis } => {
            inputs[1].check_indices(x, *axis)?;
            x.spliced(*axis..axis + 1, inputs[1].dims.iter().cloned())
        }
        Op::TakeAlong { axis } => {
            inputs[1].check_indices(x, *axis)?;
            inputs[1].dims.clone()
        }
        Op::TakePoints => {
            let (depth, points) = inputs[1].dims.split_last().expect("points have a last axis");
            x.spliced(0..depth.known().expect("points are stacked coordinates"), points.to_vec())
        }
        Op::PutAlong { axis, .. } => {
            inputs[1].check_indices(x, *axis)?;
            x.clone()
        }
        Op::Compress { axis } => x.with(*axis, true_count(inputs[1])?),
        Op::NonZero => [Size::of(x.len()), true_count(inputs[0])?].into(),
    })
}

fn claimed(x: &Dims, shape: &Shape) -> Result<Dims> {
    let mismatch = || error!(Shape, "shape {x} is not {shape}");
    let size = |(own, claim): (&Size, &Size)| match claim {
        Size::Unknown => Ok(own.clone()),
        _ => own.unify(claim).map(|_| claim.clone()).ok_or_else(mismatch),
    };
    if x.len() != shape.len() {
        return Err(mismatch());
    }
    let known_as = |name: &Dim| {
        let sizes = x.iter().zip(shape.iter()).filter(move |(_, dim)| *dim == name);
        sizes.filter_map(|(size, _)| size.known()).collect::<Vec<_>>()
    };
    let mut names = shape.iter().filter(|dim| matches!(dim, Dim::Named(_)));
    if names.any(|name| known_as(name).windows(2).any(|pair| pair[0] != pair[1])) {
        return Err(mismatch());
    }
    x.iter().zip(Dims::of_shape(shape).iter()).map(size).collect()
}

fn padded(x: &Dims, axes: &[usize], amounts: &[Size]) -> Dims {
    let (before, after) = amounts.split_at(axes.len());
    let margins = axes.iter().zip(before.iter().zip(after));
    margins.fold(x.clone(), |dims, (&axis, (before, after))| {
        dims.with(axis, (before + &x[axis] + after).positive())
    })
}

/// The number of true items, which is known if the mask is.
fn true_count(mask: &Type) -> Result<Size> {
    let count = |mask: Tensor| Size::of(mask.items::<bool>().iter().filter(|&&item| item).count());
    let unknown = if mask.dims.is_surely_empty() { Size::ZERO } else { Size::Unknown };
    Ok(mask.tensor().map(Tensor::dense).transpose()?.map_or(unknown, count))
}

fn reduced(x: &Dims, axes: &[usize], keepdims: bool, needs_items: bool) -> Result<Dims> {
    if let Some(axis) = axes.iter().find(|&&axis| needs_items && x[axis].is(0)) {
        return Err(error!(Value, "axis {axis} of shape {x} is empty, so it has no extreme"));
    }
    let size = |(axis, size): (usize, &Size)| {
        if axes.contains(&axis) { keepdims.then_some(Size::ONE) } else { Some(size.clone()) }
    };
    Ok(x.iter().enumerate().filter_map(size).collect())
}

fn squeezed(x: &Dims, axes: &[usize]) -> Result<Dims> {
    if let Some(axis) = axes.iter().find(|&&axis| x[axis].unify(&Size::ONE).is_none()) {
        return Err(error!(Shape, "axis {axis} of shape {x} does not have size 1"));
    }
    reduced(x, axes, false, false)
}

fn matmul(a: &Dims, b: &Dims) -> Result<Dims> {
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
    let batch = Dims::from_iter(a_batch).broadcast(&Dims::from_iter(b_batch))?;
    Ok(batch.iter().chain(rows).chain(columns).collect())
}

fn concatenated(parts: &[&Type], axis: usize) -> Result<Dims> {
    let first = &parts[0].dims;
    let mut sizes = first.to_vec();
    for dims in parts[1..].iter().map(|part| &part.dims) {
        let mismatch = || error!(Shape, "shapes {first} and {dims} differ outside axis {axis}");
        if dims.len() != sizes.len() {
            return Err(mismatch());
        }
        for (own_axis, (total, size)) in sizes.iter_mut().zip(dims.iter()).enumerate() {
            let is_joined = own_axis == axis;
            *total =
                if is_joined { &*total + size } else { total.unify(size).ok_or_else(mismatch)? };
        }
    }
    Ok(sizes.into_iter().collect())
}

fn reshaped(x: &Dims, mut items: Vec<Size>) -> Result<Dims> {
    let free = items.iter().position(|item| item.number() == Some(-1));
    if let Some(free) = free {
        items[free] = Size::ONE;
        ensure!(!items.contains(&Size::Number(-1)), Shape, "only one size can be -1");
    }
    // A size that may turn out to be -1 says nothing of its axis.
    let size = |item: Size| {
        ensure!(item.number().is_none_or(|size| size >= 0), Shape, "size {item} is negative");
        Ok(if item.is_natural() { item } else { Size::Unknown })
    };
    let target: Dims = items.into_iter().map(size).collect::<Result<_>>()?;
    target.check_size(1)?;

    // Equal symbolic sizes on both sides cancel, which leaves these.
    let (mut have, mut want) = (x.to_vec(), target.to_vec());
    want.retain(|size| {
        let twin = have.iter().position(|own| own == size && own.known().is_none());
        twin.map(|found| have.remove(found)).is_none()
    });
    let factor = |sizes: &[Size]| sizes.iter().filter_map(Size::known).product::<usize>();
    let is_known = |sizes: &[Size]| sizes.iter().all(|size| size.known().is_some());
    let Some(free) = free else {
        let fits = match (x.count(), target.count()) {
            (Some(have), Some(want)) => have == want,
            (Some(count), None) => count.is_multiple_of(factor(&want)),
            (None, Some(count)) => count.is_multiple_of(factor(&have)),
            // Equal names with unequal factors fit only when empty, which no caller means.
            (None, None) => !is_known(&have) || !is_known(&want) || factor(&have) == factor(&want),
        };
        ensure!(fits, Shape, "shape {x} cannot be reshaped to {target}");
        return Ok(target);
    };
    let divisor = factor(&want);
    ensure!(divisor != 0, Shape, "a size of -1 is ambiguous beside a size of 0");
    ensure!(
        !is_known(&have) || factor(&have).is_multiple_of(divisor),
        Shape,
        "the items of shape {x} do not divide by the other sizes' product, {divisor}"
    );
    Ok(target.with(free, Size::product(&have).divided(&Size::product(&want))))
}
