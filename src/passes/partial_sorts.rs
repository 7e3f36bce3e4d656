//! Finds the few items at one end of a sort without ordering the others.

use crate::graph::{AxisSlice, Binary, Function, Id, Op};
use crate::tensor::Tensor;

pub(super) fn shorten(function: Function) -> Function {
    if !function.has_any(|op| matches!(op, Op::ArgSort { .. })) {
        return function;
    }
    function.rewrite(|f, id, _| {
        let Op::Slice(slices) = &f[id].op else { return None };
        let (&[slice], source) = (&slices[..], f[id].inputs[0]) else { return None };
        let shortened = match (&f[source].op, &f[source].inputs[..]) {
            (&Op::TakeAlong { axis }, &[x, order])
                if axis == slice.axis && f.is_used_once(source) =>
            {
                let positions = end_of_order(f, order, slice)?;
                f.apply(Op::TakeAlong { axis }, &[x, positions])
            }
            _ => end_of_order(f, source, slice),
        };
        shortened.filter(|&own| f.dims(own) == f.dims(id))
    })
}

/// A slice of `order`, if that is a sort along its axis of which nothing else is needed.
fn end_of_order(f: &mut Function, order: Id, slice: AxisSlice) -> Option<Id> {
    let Op::ArgSort { axis, descending } = f[order].op else { return None };
    if axis != slice.axis || !f.is_used_once(order) {
        return None;
    }
    let (keys, length) = (f[order].inputs[0], Op::Shape { start: axis, end: axis + 1 });
    let end = End::of(slice, f.dims(keys)[axis].known())?;
    let part = f.apply(Op::Slice(vec![slice]), &[keys])?;
    let count = f.apply(length.clone(), &[part])?;
    if end == End::First {
        return f.apply(Op::TopK { axis, descending }, &[keys, count]);
    }
    // Of equal keys the later ones are at the end, so the opposite sort has to meet them first.
    let flip = Op::Slice(vec![AxisSlice { axis, start: None, stop: None, step: -1 }]);
    let flipped = f.apply(flip.clone(), &[keys])?;
    let from_last = f.apply(Op::TopK { axis, descending: !descending }, &[flipped, count])?;
    let (length, one) = (f.apply(length, &[keys])?, f.constant(Tensor::scalar(1_i64)));
    let last = f.apply(Op::Binary(Binary::Subtract), &[length, one])?;
    let positions = f.apply(Op::Binary(Binary::Subtract), &[last, from_last])?;
    f.apply(flip, &[positions])
}

#[derive(PartialEq)]
enum End {
    First,
    Last,
}

impl End {
    /// The end at which a slice takes a fixed number of items, and at most half of a known `length`.
    fn of(slice: AxisSlice, length: Option<usize>) -> Option<Self> {
        let (is_first, is_last) = match length.map(|length| (slice.resolve(length), length)) {
            Some(((_, count), length)) if count == 0 || count > length / 2 => return None,
            Some(((start, count), length)) => (start == 0, start + count == length),
            None => (
                slice.start.unwrap_or(0) == 0 && slice.stop.is_some_and(|stop| stop > 0),
                slice.stop.is_none() && slice.start.is_some_and(|start| start < 0),
            ),
        };
        let end = if is_first { Self::First } else { Self::Last };
        (slice.step == 1 && (is_first || is_last)).then_some(end)
    }
}
