//! Operators that move items.

use super::Attribute;
use super::wire::Wire;
use crate::element::ElementType::Utf8;
use crate::graph::AxisSlice;
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

/// `(axis, start, end, step)` as ONNX's Slice takes them.
pub(super) type Bounds = (usize, i64, i64, i64);

impl Wire<'_> {
    pub(super) fn expand(self, sizes: Self) -> Self {
        self.node("Expand").with([sizes]).emit()
    }

    /// Without `allowzero`, a size of 0 means "as before". That spares reading the sizes that stay.
    pub(super) fn reshape_to(self, sizes: Self, result: &Shape) -> Self {
        let dims = self.dims();
        let size = |(axis, dim): (usize, &Dim)| match dim.known() {
            Some(size) => (size > 0).then_some(size as i64),
            None => dims.get(axis)?.is_surely(dim).then_some(0),
        };
        if let (None, Some(fixed)) =
            (sizes.tensor(), result.iter().enumerate().map(size).collect::<Option<Vec<_>>>())
        {
            return self.node("Reshape").with([self.builder.numbers(fixed)]).emit();
        }
        self.reshape(sizes)
    }

    pub(super) fn reshape(self, sizes: Self) -> Self {
        let source = ["Reshape", "Squeeze", "Unsqueeze"]
            .into_iter()
            .find_map(|operator| self.made_by(operator));
        source
            .map_or(self, |[source]| source)
            .node("Reshape")
            .with([sizes])
            .int("allowzero", 1)
            .emit()
    }

    pub(super) fn squeeze(self, axes: &[usize]) -> Self {
        self.on_axes("Squeeze", "Unsqueeze", axes)
    }

    pub(super) fn unsqueeze(self, axes: &[usize]) -> Self {
        self.on_axes("Unsqueeze", "Squeeze", axes)
    }

    fn on_axes(self, operator: &'static str, inverse: &str, axes: &[usize]) -> Self {
        if axes.is_empty() {
            return self;
        }
        let axes = self.builder.axes(axes);
        match self.made_by(inverse) {
            Some([source, own]) if own.id == axes.id => source,
            _ => self.node(operator).with([axes]).emit(),
        }
    }

    pub(super) fn concat(parts: &[Self], axis: usize) -> Self {
        let is_empty = |part: &Self| part.shape().is_some_and(|shape| shape[axis].is(0));
        let mut kept = parts.iter().copied().filter(|part| !is_empty(part)).peekable();
        match (kept.next(), kept.peek()) {
            (Some(first), Some(_)) => first.node("Concat").with(kept).axis(axis).emit(),
            (only, _) => only.unwrap_or(parts[0]),
        }
    }

    pub(super) fn transpose(self, axes: impl IntoIterator<Item = usize>) -> Self {
        let axes: Vec<_> = axes.into_iter().map(|axis| axis as i64).collect();
        if axes.is_sorted() {
            return self;
        }
        self.node("Transpose").attribute("perm", Attribute::Ints(axes)).emit()
    }

    pub(super) fn take(self, indices: Self, axis: usize) -> Self {
        if self.element() == Utf8 && self.dims().len() > 1 {
            return self.take_text(indices, axis);
        }
        // The optimizer turns a Gather at a Range into a Slice, which forgives a bad index.
        let indices = if indices.comes_from("Range") { indices.barrier() } else { indices };
        self.node("Gather").with([indices]).axis(axis).emit()
    }

    /// Gather copies only the first text of each slice (1.22 to 1.32). The last axis is no way out,
    /// since 1.32 moves a Gather there before a Transpose.
    fn take_text(self, indices: Self, axis: usize) -> Self {
        let (rank, picked) = (self.dims().len(), indices.dims().len());
        let leading = self.transpose([axis].into_iter().chain(0..axis).chain(axis + 1..rank));
        let taken = leading.node("GatherND").with([indices.unsqueeze(&[picked])]).emit();
        taken.transpose(
            (picked..picked + axis).chain(0..picked).chain(picked + axis..picked + rank - 1),
        )
    }

    pub(super) fn take_along(self, indices: Self, axis: usize) -> Self {
        self.node("GatherElements").with([indices]).axis(axis).emit()
    }

    /// Appends one zero along each of some axes.
    pub(super) fn padded(self, axes: &[usize]) -> Self {
        if axes.is_empty() {
            return self;
        }
        let amounts = self
            .builder
            .literal(Tensor::vector([vec![0_i64; axes.len()], vec![1; axes.len()]].concat()));
        self.node("Pad").with([amounts, self.like(0.0), self.builder.axes(axes)]).emit()
    }

    /// Broadcasts the axes that are empty in `result`. The optimizer drops an Expand to size 0, and
    /// on 1.22 also arithmetic with an empty constant, as if they changed nothing.
    pub(super) fn emptied_like(self, result: &Shape) -> Self {
        if !result.iter().any(|dim| dim.is(0)) {
            return self;
        }
        let dims = self.dims();
        let aligned = (0..dims.len()).rev().zip(result.iter().rev());
        let axes: Vec<_> = aligned
            .filter(|&(axis, dim)| dim.is(0) && !dims[axis].is(0))
            .map(|(axis, _)| axis)
            .collect();
        let shape = axes.iter().fold(dims, |shape, &axis| shape.with(axis, 0));
        self.slice(&axes.iter().map(|&axis| (axis, 0, 0, 1)).collect::<Vec<_>>()).described(&shape)
    }

    pub(super) fn slice(self, bounds: &[Bounds]) -> Self {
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

    /// Slices as Python does.
    pub(super) fn slice_as(self, slices: &[AxisSlice]) -> Self {
        let (dims, mut reversals) = (self.dims(), Vec::new());
        let bounds = slices.iter().map(|slice| {
            let AxisSlice { axis, start, stop, step } = *slice;
            if let Some(size) = dims[axis].known() {
                return resolved(slice, size);
            }
            // Going backward, the runtime moves a start before the axis onto it, and reads the
            // largest stops as "to the front". The mirrored slice of the reversed axis is right.
            if step < 0
                && (start.is_some_and(|start| start < -1)
                    || stop.is_some_and(|stop| stop >= i32::MAX.into()))
            {
                reversals.push((axis, -1, i64::MIN, -1));
                return (
                    axis,
                    start.map_or(0, |start| !start),
                    stop.map_or(i64::MAX, |stop| !stop),
                    step.saturating_neg(),
                );
            }
            let (first, end) = if step > 0 { (0, i64::MAX) } else { (-1, i64::MIN) };
            (axis, start.unwrap_or(first), stop.unwrap_or(end), step)
        });
        let bounds: Vec<_> = bounds.collect();
        self.slice(&reversals).slice(&bounds)
    }
}

fn resolved(slice: &AxisSlice, size: usize) -> Bounds {
    let (first, count) = slice.resolve(size);
    let (first, step) = (first as i64, if count > 1 { slice.step } else { 1 });
    let end = first + (count as i64 - 1) * step + step.signum();
    (slice.axis, first, if end < 0 { i64::MIN } else { end }, step)
}
