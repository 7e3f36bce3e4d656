//! Sizes that are claimed: a run checks them, and a name that nothing has yet gets its size.

use crate::program::{Hint, Wire};
use crate::shape::Dims;

/// ONNX has no assertion. A Reshape to a size below -1 fails, and one to the same sizes is free.
const NO_SIZE: f64 = -2.0;

pub(super) fn claim<'b>(x: Wire<'b>, stated: &Dims, claimed: &Dims) -> Wire<'b> {
    let (builder, mut wanted) = (x.builder, x.offer_sizes().dims());
    let axes: Vec<_> = (0..claimed.len()).filter(|&axis| claimed[axis] != stated[axis]).collect();
    for &axis in &axes {
        let size = &claimed[axis];
        if size.known().is_some() || builder.source_of(size).is_some() {
            wanted = wanted.with(axis, size);
        } else {
            x.define_size(size, axis);
        }
    }
    if wanted == x.dims() {
        return x;
    }
    let wanted = builder.vector(&wanted).expect("each size is known or has a source");
    let agrees = x.read_sizes(0..claimed.len()).equal(wanted);
    let sizes = agrees.select(wanted, wanted.like(NO_SIZE));
    let reshape = x.node("Reshape").with([sizes]).int("allowzero", 1);
    let checked = reshape.hint(Hint::Claim).emit().described(claimed);
    // What relies on a claimed size alone is then behind the check too.
    for &axis in axes.iter().filter(|&&axis| claimed[axis].known().is_none()) {
        checked.define_size(&claimed[axis], axis);
    }
    checked
}
