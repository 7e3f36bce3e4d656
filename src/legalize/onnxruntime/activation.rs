//! The functions that neural networks apply between their layers.

use super::kernels;
use crate::lower::float_sum;
use crate::program::{Attribute, Facts, Over, Wire};

/// The last opset that 1.22 loads.
const LAST_OPSET_OF_1_22: u32 = 22;

/// `erf(x) / x - 1` as a polynomial in `x²`, for `|x| ≤ 1`. Like the next, it is a Chebyshev
/// interpolant (mpmath's `chebyfit`) within 2e-17, with its highest power first.
const ERF_CENTRE: [f64; 12] = [
    -7.795898827002142e-10,
    1.3720064546777686e-08,
    -1.6208483801871705e-07,
    1.6447424703317362e-06,
    -1.492473690741966e-05,
    0.00012055294904839707,
    -0.0008548325975389692,
    0.0052239776071164225,
    -0.02686617064323777,
    0.11283791670945006,
    -0.37612638903183543,
    0.12837916709551256,
];
/// `erfc(x) exp(x²)` as a polynomial in `(x - 3) / (x + 3)`, for `1 ≤ x ≤ 6`. Above, `erf` is 1.
const ERF_TAIL: [f64; 15] = [
    1.2801900862962662e-06,
    2.023603179641757e-06,
    -8.008021319412685e-06,
    -1.284889451252353e-05,
    6.406182073530546e-05,
    4.525472635483354e-05,
    -0.0005970623517093284,
    0.0007077464443901538,
    0.004269136347508256,
    -0.024392499318273194,
    0.07166583719774874,
    -0.15011593650078744,
    0.24560380171233195,
    -0.32623356004303716,
    0.17900115118138996,
];

/// The kernels flush small results, and their sums drift. ReduceMax may miss a NaN, which then
/// reaches every result through the sum.
pub(super) fn softmax(y: Wire<'_>) -> Wire<'_> {
    let (x, over) = (y.inputs()[0], Over { axes: &[y.int("axis") as usize], keepdims: true });
    let shifted = x - over.apply("ReduceMax", x);
    let powers = shifted.map("Exp");
    let total = float_sum(powers, over).cast(x.element());
    if y.operator() == "LogSoftmax" { shifted - total.map("Log") } else { powers / total }
}

/// The kernel loses the negative tail.
pub(super) fn sigmoid(x: Wire<'_>) -> Wire<'_> {
    let small = (-x.abs()).map("Exp");
    x.less(0.0).choose(small, x.like(1.0)) / (small + 1.0)
}

/// 1.22 takes the square of the mean from the mean of squares, which cancels unless the mean is 0.
/// It also refuses a width of 1.
pub(super) fn layer_norm(y: Wire<'_>) -> Option<Wire<'_>> {
    let mut inputs = y.inputs();
    let (x, over) = (inputs[0], Over { axes: &[y.dims().len() - 1], keepdims: true });
    let centred = || x - over.apply("ReduceMean", x);
    if kernels::has("LayerNormalization", x.element()) && !y.dims().last()?.is(1) {
        (y.builder.target.opset <= LAST_OPSET_OF_1_22).then_some(())?;
        inputs[0] = centred();
        return Some(y.again(inputs).emit());
    }
    let Attribute::Float(epsilon) = y.attribute("epsilon")? else { return None };
    let centred = centred();
    let normal =
        centred / (over.apply("ReduceMean", centred * centred) + f64::from(epsilon)).sqrt();
    let has_gain = !y
        .builder
        .program()
        .constant(inputs[1].id)
        .is_some_and(|gain| gain.all(&|item| item == 1.0));
    let scaled = if has_gain { normal * inputs[1] } else { normal };
    Some(inputs.get(2).map_or(scaled, |&bias| scaled + bias))
}

/// 1.22 gives 1 for NaN.
pub(super) fn erf_keeping_nan(y: Wire<'_>) -> Option<Wire<'_>> {
    let x = y.inputs()[0];
    x.may_be(Facts::NAN).then(|| x.test("IsNaN").choose(x, x.map("Erf")))
}

pub(super) fn erf(x: Wire<'_>) -> Wire<'_> {
    let (a, square) = (x.abs().minimum(6.0), x * x);
    let centre = x * (polynomial(square, &ERF_CENTRE) + 1.0);
    let rest = (-square).map("Exp") * polynomial((a - 3.0) / (a + 3.0), &ERF_TAIL);
    a.greater(1.0).choose((1.0 - rest) * x.map("Sign"), centre)
}

fn polynomial<'b>(x: Wire<'b>, coefficients: &[f64]) -> Wire<'b> {
    coefficients[1..].iter().fold(x.like(coefficients[0]), |sum, &next| sum * x + next)
}
