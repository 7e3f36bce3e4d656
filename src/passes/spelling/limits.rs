//! A lower and an upper limit as one primitive.

use crate::graph::Binary::{self, Maximum, Minimum};
use crate::graph::{Function, Id, Op};

pub(super) fn clipped(f: &mut Function, id: Id) -> Option<Id> {
    let [x, low, high] = match limited_twice(f, id, Maximum, Minimum) {
        Some(operands) => operands,
        None => limited_twice(f, id, Minimum, Maximum).map(|[x, high, low]| [x, low, high])?,
    };
    let ascend = f.scalar(low) < f.scalar(high);
    (ascend && f[x].ty.element.is_number()).then(|| f.apply(Op::Clip, &[x, low, high]))?
}

/// What is limited by one known scalar and then by another, and those two.
fn limited_twice(f: &Function, id: Id, first: Binary, second: Binary) -> Option<[Id; 3]> {
    let limited = |id, op| f.either_way(id, op).find(|&[_, limit]| f.scalar(limit).is_some());
    let [inner, second_limit] = limited(id, second)?;
    let [x, first_limit] = limited(inner, first)?;
    Some([x, first_limit, second_limit])
}
