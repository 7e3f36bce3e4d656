//! Averages of windows whose padding differs from side to side.

use crate::program::{Attribute, Hint, Wire};

/// From opset 19 on, 1.22 may count the padding of another side. So the zeros are added first.
pub(super) fn padded_average(y: Wire<'_>) -> Option<Wire<'_>> {
    let ([x], Attribute::Ints(pads)) = (y.made_by("AveragePool")?, y.attribute("pads")?) else {
        return None;
    };
    if y.builder.target.opset < 19 || pads.iter().all(|&own| own == pads[0]) {
        return None;
    }
    let margins = pads.chunks(pads.len() / 2).flat_map(|side| [&[0, 0], side].concat());
    let padded = x.node("Pad").with([y.builder.numbers(margins)]).shaped(None).emit();
    let mut pool = padded.node("AveragePool").shaped(y.try_dims());
    for name in ["kernel_shape", "strides", "dilations"] {
        if let Some(attribute) = y.attribute(name) {
            pool = pool.attribute(name, attribute);
        }
    }
    Some(pool.hint(Hint::Composite).emit())
}
