//! Operators on wires that move items or work along axes.

use super::graph::Attribute;
use super::wire::Wire;
use crate::element::ElementType::I64;
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// `(axis, start, end, step)` as ONNX's Slice takes them.
pub(crate) type Bounds = (usize, i64, i64, i64);

impl Wire<'_> {
    pub(crate) fn expand(self, sizes: Self) -> Self {
        self.node("Expand").with([sizes]).emit()
    }

    pub(crate) fn reshape(self, sizes: Self) -> Self {
        self.node("Reshape").with([sizes]).int("allowzero", 1).emit()
    }

    pub(crate) fn squeeze(self, axes: &[usize]) -> Self {
        self.on_axes("Squeeze", axes, |dims| without(&dims, axes))
    }

    /// Inserts unit axes at ascending positions of the result.
    pub(crate) fn unsqueeze(self, axes: &[usize]) -> Self {
        self.on_axes("Unsqueeze", axes, |dims| dims.with_unit_axes(axes))
    }

    fn on_axes(self, operator: &'static str, axes: &[usize], rule: impl Fn(Dims) -> Dims) -> Self {
        if axes.is_empty() {
            return self;
        }
        self.node(operator).with([self.builder.axes(axes)]).shaped(self.try_dims().map(rule)).emit()
    }

    pub(crate) fn concat(parts: &[Self], axis: usize) -> Self {
        let is_empty = |part: &Self| part.try_dims().is_some_and(|dims| dims[axis].is(0));
        let mut kept = parts.iter().copied().filter(|part| !is_empty(part)).peekable();
        match (kept.next(), kept.peek()) {
            (Some(first), Some(_)) => first.node("Concat").with(kept).axis(axis).emit(),
            (only, _) => only.unwrap_or(parts[0]),
        }
    }

    pub(crate) fn transpose(self, axes: impl IntoIterator<Item = usize>) -> Self {
        let axes: Vec<_> = axes.into_iter().collect();
        if axes.is_sorted() {
            return self;
        }
        let dims = self.try_dims().map(|dims| axes.iter().map(|&axis| &dims[axis]).collect());
        let order = Attribute::Ints(axes.iter().map(|&axis| axis as i64).collect());
        self.node("Transpose").attribute("perm", order).shaped(dims).emit()
    }

    pub(crate) fn take_along(self, indices: Self, axis: usize) -> Self {
        self.node("GatherElements").with([indices]).axis(axis).shaped(indices.try_dims()).emit()
    }

    /// Pads with a scalar. `amounts` has those before each of some axes, and then those after.
    pub(crate) fn pad(self, amounts: Self, fill: Self, axes: &[usize]) -> Self {
        let (Some(known), Some(dims)) = (amounts.tensor(), self.try_dims()) else {
            return self.node("Pad").with([amounts, fill, self.builder.axes(axes)]).emit();
        };
        let mut on_all = vec![0; 2 * dims.len()];
        for (position, &amount) in known.items().iter().enumerate() {
            on_all[position / axes.len() * dims.len() + axes[position % axes.len()]] = amount;
        }
        self.node("Pad").with([self.builder.numbers(on_all), fill]).emit()
    }

    /// Appends one zero along each of some axes.
    pub(crate) fn with_spare(self, axes: &[usize]) -> Self {
        if axes.is_empty() {
            return self;
        }
        let amounts = Tensor::vector([vec![0_i64; axes.len()], vec![1; axes.len()]].concat());
        let dims = axes.iter().fold(self.dims(), |dims, &axis| dims.with(axis, &dims[axis] + 1));
        let padded = self.pad(self.builder.literal(amounts), self.like(0.0), axes);
        padded.described(&dims.resolved(|_| Size::fresh()))
    }

    pub(crate) fn slice(self, bounds: &[Bounds]) -> Self {
        if bounds.is_empty() {
            return self;
        }
        let column = |part: fn(&Bounds) -> i64| self.builder.numbers(bounds.iter().map(part));
        let axes = self.builder.axes(&bounds.iter().map(|bounds| bounds.0).collect::<Vec<_>>());
        let steps = bounds.iter().any(|bounds| bounds.3 != 1).then(|| column(|bounds| bounds.3));
        self.node("Slice")
            .with([column(|bounds| bounds.1), column(|bounds| bounds.2), axes])
            .with(steps)
            .emit()
    }

    /// CumSum or CumProd.
    pub(crate) fn running(self, operator: &'static str, axis: usize) -> Self {
        let axis = self.builder.literal(Tensor::scalar(axis as i64));
        self.node(operator).with([axis]).shaped(self.try_dims()).emit()
    }

    /// ArgMax or ArgMin.
    pub(crate) fn position(self, operator: &'static str, axis: usize, keepdims: bool) -> Self {
        let dims = self.try_dims().map(|dims| Over { axes: &[axis], keepdims }.dims(&dims));
        let node = self.node(operator).axis(axis).int("keepdims", keepdims);
        node.typed(I64).shaped(dims).emit()
    }
}

fn without(dims: &Dims, axes: &[usize]) -> Dims {
    (0..dims.len()).filter(|axis| !axes.contains(axis)).map(|axis| &dims[axis]).collect()
}

/// Distinct axes to reduce, at least one, and whether they stay with size 1.
#[derive(Clone, Copy)]
pub(crate) struct Over<'a> {
    pub(crate) axes: &'a [usize],
    pub(crate) keepdims: bool,
}

impl Over<'_> {
    pub(crate) fn apply<'b>(self, operator: &'static str, x: Wire<'b>) -> Wire<'b> {
        let node =
            x.node(operator).with([x.builder.axes(self.axes)]).int("keepdims", self.keepdims);
        node.shaped(x.try_dims().map(|dims| self.dims(&dims))).emit()
    }

    /// Reduces one axis at a time, with a `step` that leaves its axis with size 1.
    pub(crate) fn each<'b>(
        self,
        x: Wire<'b>,
        step: impl Fn(Wire<'b>, usize) -> Wire<'b>,
    ) -> Wire<'b> {
        let described = |x: Wire<'b>, &axis| step(x, axis).described(&x.dims().with(axis, 1));
        let kept = self.axes.iter().fold(x, described);
        if self.keepdims { kept } else { kept.squeeze(self.axes) }
    }

    /// The number of items in each group, if it is known.
    pub(crate) fn known_count(self, dims: &Dims) -> Option<usize> {
        self.axes.iter().map(|&axis| &dims[axis]).collect::<Dims>().count()
    }

    fn dims(self, dims: &Dims) -> Dims {
        let size = |axis| if self.axes.contains(&axis) { &Size::ONE } else { &dims[axis] };
        if self.keepdims { (0..dims.len()).map(size).collect() } else { without(dims, self.axes) }
    }
}
