//! The angle of a point, for which ONNX has no operator.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::program::{Hint, Wire};

pub(super) fn atan2<'b>(y: Wire<'b>, x: Wire<'b>) -> Wire<'b> {
    atan2_by(y, x, |ratio| ratio.elementwise("Atan", []).hint(Hint::UnitRange).emit())
}

/// `atan2`, given the arctangent of a ratio from 0 to 1.
pub(crate) fn atan2_by<'b>(y: Wire<'b>, x: Wire<'b>, atan: fn(Wire<'b>) -> Wire<'b>) -> Wire<'b> {
    let (run, rise) = (x.abs(), y.abs());
    // Two zeros and two infinities have no quotient.
    let ratio = run.equal(rise).choose(rise.map("Sign"), run.minimum(rise) / run.maximum(rise));
    let angle = atan(ratio);
    let angle = rise.greater(run).choose(FRAC_PI_2 - angle, angle);
    let is_right = x.is_always(|x| x > 0.0);
    if is_right { angle } else { x.sign_bit().choose(PI - angle, angle) }.copy_sign(y)
}
