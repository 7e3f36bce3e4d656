//! Sums and products that neither drift nor round integers, and logical reductions.

use super::facts::Facts;
use super::wire::Wire;
use super::{Attribute, loops, order};
use crate::element::ElementType::{F32, F64, I64, U8};
use crate::graph::Reduction;
use crate::shape::product;
use crate::tensor::Tensor;

/// The most floats that are added one after the other, as NumPy does before it goes pairwise.
const SHORT_SUM: usize = 128;

/// Distinct axes to reduce, at least one, and whether they stay with size 1.
#[derive(Clone, Copy)]
pub(super) struct Over<'a> {
    pub(super) axes: &'a [usize],
    pub(super) keepdims: bool,
}

impl Over<'_> {
    pub(super) fn apply<'b>(self, operator: &'static str, x: Wire<'b>) -> Wire<'b> {
        x.node(operator).with([x.builder.axes(self.axes)]).int("keepdims", self.keepdims).emit()
    }

    /// Reduces one axis at a time, with a `step` that leaves its axis with size 1.
    pub(super) fn each<'b>(
        self,
        x: Wire<'b>,
        step: impl Fn(Wire<'b>, usize) -> Wire<'b>,
    ) -> Wire<'b> {
        let kept =
            self.axes.iter().fold(x, |x, &axis| step(x, axis).described(&x.dims().with(axis, 1)));
        if self.keepdims { kept } else { kept.squeeze(self.axes) }
    }

    fn known_count(self, x: Wire<'_>) -> Option<usize> {
        let dims = x.dims();
        product(self.axes.iter().map(|&axis| &dims[axis])).known()
    }

    /// The number of items in each group, in a shape that broadcasts to the result's.
    fn count(self, x: Wire<'_>) -> Wire<'_> {
        match self.known_count(x) {
            Some(count) => x.builder.constant(Tensor::scalar(count as i64)),
            None if self.axes.len() == x.dims().len() => x.node("Size").typed(I64).emit(),
            None => self
                .axes
                .iter()
                .map(|&axis| x.sizes(axis..axis + 1))
                .reduce(|a, b| a * b)
                .expect("there is an axis"),
        }
    }
}

pub(super) fn reduce<'b>(kind: Reduction, x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let element = x.element();
    match kind {
        // 1.22 mistakes an empty list of axes on empty input.
        _ if over.axes.is_empty() => x,
        Reduction::Sum if element.is_float() => float_sum(x, over).cast(element),
        Reduction::Sum => integer_sum(x, over),
        Reduction::Prod if element.is_float() => over.apply("ReduceProd", x),
        Reduction::Prod => over.each(x, integer_product),
        // The optimizer would take the mean of any power for the variance in a norm.
        Reduction::Mean if x.builder.is_fast() => {
            over.apply("ReduceMean", if x.is("Pow") { x.barrier() } else { x })
        }
        // ReduceMean would drift, give 0 for no items, and invite the optimizer to fuse a norm.
        Reduction::Mean => {
            let sum = float_sum(x, over);
            (sum / over.count(x).cast(sum.element())).cast(element)
        }
        Reduction::Extreme(kind) => order::extreme(kind, x, over),
        Reduction::Any => any(x, over),
        Reduction::All => !any(!x, over),
    }
}

/// On booleans ReduceMax is slow, and fails if there are none.
pub(super) fn any<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    over.apply("ReduceMax", x.cast(U8)).greater(0.0)
}

/// A sum whose error does not grow with its length. It may be wider than `x`.
pub(super) fn float_sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    // ReduceSum starts from the first item, so negative zeros would add up to one.
    let from_zero = |x| over.apply("ReduceSum", x) + 0.0;
    if x.builder.is_fast() || over.known_count(x).is_some_and(|count| count <= SHORT_SUM) {
        return from_zero(x);
    }
    if x.element() == F32 {
        return from_zero(x.cast(F64));
    }
    // Adding and removing a number above every partial sum rounds the items to a grid on which they
    // add up exactly. The other sum takes what that leaves, and what is too large to round.
    let bounded = x.clamp(-1e290, 1e290);
    let kept = over.axes.iter().fold(x.dims(), |shape, &axis| shape.with(axis, 1));
    let ceiling = Over { keepdims: true, ..over }.apply("ReduceL1", bounded).described(&kept) * 4.0;
    let high = (bounded + ceiling) - ceiling;
    over.apply("ReduceSum", high) + over.apply("ReduceSum", x - high)
}

/// 1.32 adds integers as floats in ReduceSum, but not in CumSum.
fn integer_sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let is_narrow = |x: Wire<'_>| x.element().width() <= 2;
    let wide = x.cast(I64);
    if is_narrow(x)
        || wide
            .made_by("Cast")
            .is_some_and(|[source]| is_narrow(source) && !source.element().is_float())
    {
        return over.apply("ReduceSum", wide).cast(x.element());
    }
    let last_of_running = |x: Wire<'b>, axis: usize| {
        let padded = if x.dims()[axis].may_be_zero() { x.padded(&[axis]) } else { x };
        cumulative_sum(padded, axis).slice(&[(axis, -1, i64::MAX, 1)])
    };
    over.each(wide, last_of_running).cast(x.element())
}

/// Multiplies all items into one place, since 1.32 multiplies integers as floats in ReduceProd.
fn integer_product(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let places = x.builder.literal(Tensor::scalar(0_i64)).expand(x.sizes(0..x.dims().len()));
    let scatter = ones_across(x, axis).node("ScatterElements").with([places, x]).axis(axis);
    scatter.attribute("reduction", Attribute::Text("mul")).emit()
}

/// Ones in the shape of `x`, with size 1 on an axis.
fn ones_across(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let sizes = [x.sizes(0..axis), x.builder.numbers([1]), x.sizes(axis + 1..x.dims().len())];
    x.like(1.0).expand(Wire::concat(&sizes, 0))
}

pub(super) fn cumulative_sum(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let is_long =
        x.shape().and_then(|shape| shape[axis].known()).is_none_or(|size| size > SHORT_SUM);
    let drifts = x.element() == F32 && is_long && !x.builder.is_fast();
    running("CumSum", if drifts { x.cast(F64) } else { x }, axis).cast(x.element())
}

pub(super) fn cumulative_prod(x: Wire<'_>, axis: usize) -> Wire<'_> {
    if x.builder.target.defines("CumProd", x.element()) {
        return running("CumProd", x, axis);
    }
    let ones = ones_across(x, axis);
    let products =
        |x| loops::accumulate(ones.squeeze(&[axis]), x, axis, |total, item| total * item);
    if x.dims()[axis].may_be_zero() {
        products(Wire::concat(&[ones, x], axis).described(&x.dims().with(axis, None))).slice(&[(
            axis,
            1,
            i64::MAX,
            1,
        )])
    } else {
        products(x)
    }
}

fn running<'b>(operator: &'static str, x: Wire<'b>, axis: usize) -> Wire<'b> {
    let axis = x.builder.literal(Tensor::scalar(axis as i64));
    x.widened_for(operator).node(operator).with([axis]).emit().cast(x.element())
}

/// Whether each group has a NaN, as a float that is NaN if so; `None` if no item can be.
///
/// A sum of magnitudes is NaN for no other reason.
pub(super) fn nan_witness<'b>(x: Wire<'b>, over: Over<'_>) -> Option<Wire<'b>> {
    x.may_be(Facts::NAN).then(|| over.apply("ReduceL1", x))
}
