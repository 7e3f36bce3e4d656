//! The discrete Fourier transform of any length.
//!
//! The kernel is accurate and fast on powers of two alone. At length 100,000 its relative error is
//! 1e-2 in float32 and 2e-11 in float64, and length 0 kills 1.22.

mod products;

use std::f64::consts::{LN_2, PI};

use crate::element::ElementType::{F32, F64, I64};
use crate::program::{Wire, branch};
use crate::tensor::Tensor;

pub(super) fn dft(y: Wire<'_>) -> Option<Wire<'_>> {
    let inputs = y.inputs();
    let axis = inputs.get(2).map_or_else(|| Some(y.int("axis") as f64), |axis| axis.scalar())?;
    Some(transform(inputs[0], axis as usize).cast(y.element()))
}

fn transform(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let dims = x.dims();
    // Without a batch axis, 1.22 returns a tensor of the wrong rank.
    if dims.len() == 2 {
        return transform(x.unsqueeze(&[0]), 1).squeeze(&[0]);
    }
    let length = x.sizes(axis..axis + 1);
    match dims[axis].known() {
        Some(known) if known.is_power_of_two() => kernel(x, axis, length, false),
        Some(known) if let Some(factors) = products::factors(known) => {
            products::transform(x, axis, &factors)
        }
        Some(_) if x.element() == F32 => kernel(x.cast(F64), axis, length, false),
        Some(known) => {
            let padded = x.builder.numbers([(2 * known - 1).next_power_of_two() as i64]);
            bluestein(x, axis, length, padded)
        }
        None if x.element() == F32 => {
            let filled = length.maximum(1.0);
            cut(
                kernel(extended(x.cast(F64), axis, filled - length, 0), axis, filled, false),
                axis,
                length,
            )
        }
        None => {
            let filled = length.maximum(1.0);
            // An odd number is no power of two but for 1, so rounding cannot tip the logarithm.
            let bits = ((filled + filled - 1.0).cast(F64).map("Log") / LN_2).map("Ceil");
            let padded = bits.like(2.0).zip("Pow", bits).cast(I64);
            let is_power_of_two = padded.equal(length + length);
            branch(
                is_power_of_two,
                F64,
                || kernel(x, axis, length, false),
                || bluestein(x, axis, length, padded),
            )
        }
    }
}

/// The operator itself. `length` is the size of the axis, as a vector.
fn kernel<'b>(x: Wire<'b>, axis: usize, length: Wire<'b>, inverse: bool) -> Wire<'b> {
    let node = if x.builder.target.opset < 20 {
        x.node("DFT").axis(axis)
    } else {
        x.node("DFT").with([length.only_size(), x.builder.literal(Tensor::scalar(axis as i64))])
    };
    if inverse { node.int("inverse", 1) } else { node }.emit()
}

/// Appends zeros along an axis, and as the imaginary parts that are `missing`.
fn extended<'b>(x: Wire<'b>, axis: usize, count: Wire<'b>, missing: i64) -> Wire<'b> {
    let (builder, last) = (x.builder, x.dims().len() - 1);
    let amounts = Wire::concat(&[builder.numbers([0, 0]), count, builder.numbers([missing])], 0);
    x.pad(amounts, x.like(0.0), &[axis, last])
}

fn cut<'b>(x: Wire<'b>, axis: usize, length: Wire<'b>) -> Wire<'b> {
    x.node("Slice").with([x.builder.numbers([0]), length, x.builder.axes(&[axis])]).emit()
}

/// Bluestein's algorithm: the transform is a convolution with a chirp, which transforms of a
/// `padded` length compute. That is a power of two, and at least `2 * length - 1`.
fn bluestein<'b>(x: Wire<'b>, axis: usize, length: Wire<'b>, padded: Wire<'b>) -> Wire<'b> {
    let (builder, dims) = (x.builder, x.dims());
    let last = dims.len() - 1;
    let others: Vec<_> = (0..=last).filter(|&other| other != axis).collect();
    let (cos, sin) = chirp(length.maximum(1.0), padded, &others);
    let conjugator = builder.literal(Tensor::vector(vec![1.0, -1.0]));
    let part = |z: Wire<'b>, part: i64| z.slice(&[(last, part, part + 1, 1)]);
    let times_conjugate = |z: Wire<'b>, real: Wire<'b>, imag: Wire<'b>| {
        let swapped = z.slice(&[(last, -1, i64::MIN, -1)]);
        z.zip("Mul", real).zip("Add", swapped.zip("Mul", imag.zip("Mul", conjugator)))
    };

    let signal = extended(x, axis, padded.zip("Sub", length), dims[last].is(1).into());
    let spectrum = kernel(times_conjugate(signal, cos, sin), axis, padded, false);
    let response = kernel(Wire::concat(&[cos, sin], last), axis, padded, false);
    let filtered = times_conjugate(spectrum, part(response, 0), -part(response, 1));
    cut(times_conjugate(kernel(filtered, axis, padded, true), cos, sin), axis, length)
}

/// The cosine and sine of `π k² / length`, for `k` going out from both ends of `padded` places, with
/// `unit_axes` around them. The angle is reduced in integers, which keeps it exact.
fn chirp<'b>(length: Wire<'b>, padded: Wire<'b>, unit_axes: &[usize]) -> (Wire<'b>, Wire<'b>) {
    let places = padded.like(0.0).node("Range").with([padded.only_size(), padded.like(1.0)]).emit();
    let places = places.unsqueeze(unit_axes);
    let k = places.minimum(padded.zip("Sub", places));
    let steps = (k * k).zip("Add", length).zip("Mod", length.zip("Add", length)).zip("Sub", length);
    let turns = steps.cast(F64).zip("Div", length.cast(F64));
    (((0.5 - turns.map("Abs")) * PI).map("Sin"), (turns * PI).map("Sin"))
}
