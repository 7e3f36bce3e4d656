//! The angle of a point, for which ONNX has no operator.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::program::{Facts, Hint, Wire};

pub(super) fn atan2<'b>(y: Wire<'b>, x: Wire<'b>) -> Wire<'b> {
    let (rise, run) = (y.abs(), x.abs());
    let angle = acute_angle(rise, run, |ratio| {
        // Two zeros and two infinities have no quotient.
        let may_both_be = |facts| rise.may_be(facts) && run.may_be(facts);
        let ratio = if may_both_be(Facts::ZERO) || may_both_be(Facts::INFINITE) {
            run.equal(rise).choose(rise.map("Sign"), ratio)
        } else {
            ratio
        };
        ratio.elementwise("Atan", []).hint(Hint::UnitRange).emit()
    });
    let is_right = x.is_always(|x| x > 0.0);
    if is_right { angle } else { x.sign_bit().choose(PI - angle, angle) }.signed_as(y)
}

/// The angle of a point in the first quadrant, by an arctangent of ratios from 0 to 1.
pub(crate) fn acute_angle<'b>(
    rise: Wire<'b>,
    run: Wire<'b>,
    atan: impl FnOnce(Wire<'b>) -> Wire<'b>,
) -> Wire<'b> {
    let angle = atan(run.minimum(rise) / run.maximum(rise));
    rise.greater(run).choose(FRAC_PI_2 - angle, angle)
}
